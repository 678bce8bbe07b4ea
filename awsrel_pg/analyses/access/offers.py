"""Ways into a resource whose permissions are not synced or not evaluated, such as a RAM share.

Each is an offer, with a name of its own. The setting `offered_by` ties a resource to the offer, and `offered_to` ties
the offer to a party. `entered_by` is a way in whose parties no table gives. The questions report all three as doubts.
"""

from awsrel_pg.analyses.access import parties
from awsrel_pg.analyses.access.tables import SETTINGS
from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.aws.arn import MAX_ARN_LENGTH

_ENDED = ("DISASSOCIATED", "EXPIRED", "FAILED", "REJECTED", "REVOKED", "UNAVAILABLE")


def readers() -> list[Reader]:
    association = ("resource_share_arn", "associated_entity", "association_type")
    return [
        Reader("aws_ram_resources", ("resource_share_arn", "arn"), _read_ram_resource, ("status",)),
        Reader("aws_ram_principals", ("resource_share_arn", "id"), _read_ram_principal),
        Reader("aws_ram_resource_share_associations", association, _read_ram_association, ("status",)),
        Reader("aws_ec2_vpc_endpoint_service_permissions", ("service_id", "principal"), _read_endpoint_service),
        Reader("aws_redshift_endpoint_authorizations", ("cluster_arn", "grantee"), _read_redshift_endpoint),
        Reader("aws_wellarchitected_workload_shares", ("workload_arn", "shared_with"), _read_workload, ("status",)),
        Reader("aws_lambda_function_url_configs", ("function_arn", "auth_type"), _read_function_url),
        Reader("aws_s3_access_grants", ("grant_scope", "grantee", "arn"), _read_access_grant),
        Reader("aws_s3_access_points", ("bucket", "arn"), _read_access_point),
        Reader("aws_s3_multi_region_access_points", ("regions", "arn"), _read_multi_region_access_point),
    ]


def _add(facts: Facts, setting: str, subject: str | None, value: str | None) -> None:
    if not subject or not value or len(subject.encode()) > MAX_ARN_LENGTH or len(value.encode()) > MAX_ARN_LENGTH:
        raise ValueError("An identifier is empty or too long.")
    facts.add(SETTINGS, setting, subject, value)


def _offer(facts: Facts, resource: str | None, offer: str, principal: str | None) -> None:
    _add(facts, "offered_by", resource, offer)
    _add(facts, "offered_to", offer, _party(principal))


def _party(principal: str | None) -> str | None:
    if not principal:
        return None
    if ":organizations:" in principal:  # the organisation or one of its units
        return f"organization:{principal.split('/')[1]}"
    return parties.named_in_principal("Service" if principal.endswith(".amazonaws.com") else "AWS", principal)


def partition(row: SyncedRow) -> str:
    return "aws-cn" if row.region.startswith("cn-") else "aws-us-gov" if row.region.startswith("us-gov-") else "aws"


def _ram_share(row: SyncedRow) -> str | None:
    return (arn := row.text("resource_share_arn")) and f"RAM share {arn}"


def _read_ram_resource(row: SyncedRow, facts: Facts) -> None:
    if row.text("status") not in _ENDED:
        _add(facts, "offered_by", row.text("arn"), _ram_share(row))


def _read_ram_principal(row: SyncedRow, facts: Facts) -> None:
    _add(facts, "offered_to", _ram_share(row), _party(row.text("id")))


def _read_ram_association(row: SyncedRow, facts: Facts) -> None:
    if row.text("status") in _ENDED:
        return
    if row.text("association_type") == "RESOURCE":
        _add(facts, "offered_by", row.text("associated_entity"), _ram_share(row))
    elif row.text("association_type") == "PRINCIPAL":
        _add(facts, "offered_to", _ram_share(row), _party(row.text("associated_entity")))


def _read_endpoint_service(row: SyncedRow, facts: Facts) -> None:
    service = row.text("service_id")
    arn = service and f"arn:{partition(row)}:ec2:{row.region}:{row.account}:vpc-endpoint-service/{service}"
    _offer(facts, arn, f"the allowed principals of endpoint service {service}", row.text("principal"))


def _read_redshift_endpoint(row: SyncedRow, facts: Facts) -> None:
    cluster = row.text("cluster_arn")
    _offer(facts, cluster, f"the endpoint authorisations of {cluster}", row.text("grantee"))


def _read_workload(row: SyncedRow, facts: Facts) -> None:
    if row.text("status") not in _ENDED:
        workload = row.text("workload_arn")
        _offer(facts, workload, f"the shares of {workload}", row.text("shared_with"))


def _read_function_url(row: SyncedRow, facts: Facts) -> None:
    """The function's own policy decides about its own URL. An alias's policy is not synced."""
    arn = row.text("function_arn") or ""
    if row.text("auth_type") == "NONE" and arn.count(":") > 6:
        _offer(facts, arn, f"the URL of {arn}, which needs no signature", parties.EVERYONE)


def _read_access_grant(row: SyncedRow, facts: Facts) -> None:
    bucket = (row.text("grant_scope") or "").removeprefix("s3://").partition("/")[0].rstrip("*")
    grantee, offer = row["grantee"], f"S3 access grant {row.text('arn')}"
    _add(facts, "offered_by", _bucket_arn(row, bucket), offer)
    is_iam = grantee["GranteeType"] == "IAM"  # The others are users and groups of our own Identity Center.
    _add(facts, "offered_to", offer, _party(grantee["GranteeIdentifier"]) if is_iam else f"account:{row.account}")


def _read_access_point(row: SyncedRow, facts: Facts) -> None:
    _add(facts, "entered_by", _bucket_arn(row, row.text("bucket")), f"access point {row.text('arn')}")


def _read_multi_region_access_point(row: SyncedRow, facts: Facts) -> None:
    for region in row["regions"] or ():
        _add(facts, "entered_by", _bucket_arn(row, region["Bucket"]), f"access point {row.text('arn')}")


def _bucket_arn(row: SyncedRow, name: str | None) -> str | None:
    return name and f"arn:{(row.text('arn') or '').split(':')[1]}:s3:::{name}"
