"""Ways in that no synced policy shows: RAM shares, endpoint services, access points, and aliases' policies."""

import pytest

import awsrel_pg
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, root

OURS = "o-ours123456"


def ram_share(account, name, resources, principals):
    share = f"arn:aws:ram:{REGION}:{account.id}:resource-share/{name}"
    for resource in resources:
        account.add("ram_resources", region=REGION, arn=resource, resource_share_arn=share)
    for principal in principals:
        account.add("ram_principals", region=REGION, id=principal, resource_share_arn=share)


def subnet(account, number):
    arn = f"arn:aws:ec2:{REGION}:{account.id}:subnet/subnet-0000000{number}"
    account.add("ec2_subnets", region=REGION, arn=arn, subnet_id=arn.partition("/")[2])
    return arn


def function_with_alias(name, auth_type):
    arn = f"arn:aws:lambda:{REGION}:{A.id}:function:{name}"
    parent = A.add("lambda_functions", region=REGION, arn=arn, policy_document=None)
    A.add("lambda_function_aliases", parent, region=REGION, arn=f"{arn}:live", function_arn=arn)
    A.add("lambda_function_versions", parent, region=REGION, function_arn=f"{arn}:3", version="3")
    A.add("lambda_function_url_configs", parent, region=REGION, function_arn=f"{arn}:live", auth_type=auth_type)
    return arn


def access_point(name, bucket):
    arn = f"arn:aws:s3:{REGION}:{A.id}:accesspoint/{name}"
    A.add("s3_access_points", region=REGION, arn=arn, bucket=bucket.rpartition(":")[2])


ESTATE = Estate()
A, B = ESTATE.account(), ESTATE.account()
ESTATE.organization(OURS, [A.id, B.id])
for own in (A, B):
    own.role(trust=[allow("sts:AssumeRole", None, principal=aws(own.root))])
# A management account lists these for its members, whether or not they are synced.
ESTATE.add("computeoptimizer_enrollment_statuses", account_id=OUTSIDER, status="Active")

OUTSIDE, INSIDE, ENDED = subnet(A, 1), subnet(A, 2), subnet(A, 3)
ram_share(A, "out", [OUTSIDE], [OUTSIDER, B.id, "arn:aws:organizations::1:ou/o-theirs1234/ou-aaaa-22222222"])
ram_share(A, "in", [INSIDE], [B.id, f"arn:aws:organizations::{A.id}:organization/{OURS}"])
ram_share(A, "to-us", [f"arn:aws:ec2:{REGION}:{OUTSIDER}:subnet/subnet-00000009"], ["888888888888"])
for entity, kind, status in [(ENDED, "RESOURCE", "ASSOCIATED"), (OUTSIDER, "PRINCIPAL", "DISASSOCIATED")]:
    cells = {"associated_entity": entity, "association_type": kind, "status": status}
    A.add("ram_resource_share_associations", resource_share_arn=f"arn:aws:ram:{REGION}:{A.id}:share/old", **cells)

OPEN, SIGNED = function_with_alias("open", "NONE"), function_with_alias("signed", "AWS_IAM")
SERVICE = f"arn:aws:ec2:{REGION}:{A.id}:vpc-endpoint-service/vpce-svc-0aaaaaaaa"
for principal in ("*", root(OUTSIDER), B.root):
    A.add("ec2_vpc_endpoint_service_permissions", region=REGION, service_id="vpce-svc-0aaaaaaaa", principal=principal)

DELEGATES = allow(principal="*", when={"StringEquals": {"s3:DataAccessPointAccount": A.id}})
DELEGATING, NO_ACCESS_POINT, PLAIN, GRANTED = A.bucket(DELEGATES), A.bucket(DELEGATES), A.bucket(), A.bucket()
access_point("one", DELEGATING)
access_point("two", PLAIN)
PARTNER = f"arn:aws:iam::{OUTSIDER}:role/partner"
A.add(
    "s3_access_grants",
    arn=f"arn:aws:s3:{REGION}:{A.id}:access-grants/default/grant/1",
    grant_scope=f"s3://{GRANTED.rpartition(':')[2]}/reports/*",
    grantee={"GranteeType": "IAM", "GranteeIdentifier": PARTNER},
)
WORKLOAD = f"arn:aws:wellarchitected:{REGION}:{A.id}:workload/w"
for account, status in [(OUTSIDER, "ACCEPTED"), ("888888888888", "REVOKED")]:
    A.add("wellarchitected_workload_shares", region=REGION, workload_arn=WORKLOAD, shared_with=account, status=status)
CLUSTER = f"arn:aws:redshift:{REGION}:{A.id}:cluster:c"
A.add("redshift_endpoint_authorizations", region=REGION, cluster_arn=CLUSTER, grantee=OUTSIDER)
STREAM = f"arn:aws:kinesis:{REGION}:{A.id}:stream/s"
A.add("kinesis_streams", region=REGION, arn=STREAM)


def findings(answer):
    return {(row["identifier"], row["shared_with_type"], row["shared_with"]) for row in answer if row["cq_id"]}


def test_shared_lists_what_is_offered_outside(module_dsn):
    answer = awsrel_pg.shared(module_dsn)
    assert findings(answer) == {
        (OUTSIDE, "account", OUTSIDER),
        (OUTSIDE, "organization", "o-theirs1234"),
        (f"{OPEN}:live", "public", "*"),
        (SERVICE, "public", "*"),
        (SERVICE, "account", OUTSIDER),
        (WORKLOAD, "account", OUTSIDER),
        (CLUSTER, "account", OUTSIDER),
        (GRANTED, "role", PARTNER),
        (DELEGATING, "unknown", "(unknown)"),
    }
    assert {row["table"] for row in answer if row["identifier"] == OUTSIDE} == {"aws_ec2_subnets"}
    assert any("aws_kinesis_streams" in note for note in answer.notes)


@pytest.mark.parametrize(
    ("action", "resource", "table"),
    [
        ("ec2:RunInstances", OUTSIDE, "aws_ram_resources"),
        ("lambda:InvokeFunction", f"{SIGNED}:live", "aws_lambda_function_aliases"),
        ("lambda:InvokeFunction", f"{SIGNED}:3", "aws_lambda_function_versions"),
        ("s3:GetObject", GRANTED, "aws_s3_access_grants"),
        ("s3:GetObject", PLAIN, "aws_s3_access_points"),
        ("kinesis:GetRecords", STREAM, "aws_kinesis_streams"),
    ],
)
def test_who_can_does_not_deny_what_it_cannot_see(synced, action, resource, table):
    asked = "select verdict, unread_tables from awsrel_who_can(%s, %s, for_principal => %s)"
    assert synced.execute(asked, [resource, action, OUTSIDER]).fetchall() == [("unknown", [table])]


def test_a_share_is_unknown_without_its_principals_and_new_only_once(dsn):
    estate = Estate()
    a = estate.account()
    a.queue(allow(principal=aws(a.root)))
    first, second = subnet(a, 1), subnet(a, 2)
    ram_share(a, "first", [first], [OUTSIDER])
    estate.sync(dsn)
    ram_share(a, "second", [second], [OUTSIDER])
    estate.sync(dsn, time="2024-03-02 01:00:00")
    assert findings(awsrel_pg.shared(dsn, new=True)) == {(second, "account", OUTSIDER)}
    estate.sync(dsn, without=["ram_principals"], time="2024-03-03 01:00:00")
    assert findings(awsrel_pg.shared(dsn)) == {(arn, "unknown", "(unknown)") for arn in (first, second)}


def test_a_child_table_that_cannot_be_empty_is_a_gap(dsn):
    estate = Estate()
    a = estate.account()
    trust = [allow("sts:AssumeRole", None, principal=aws(a.root))]
    a.role(name="aws-service-role/support.amazonaws.com/AWSServiceRoleForSupport", trust=trust)
    role, bucket = a.role(trust=trust), a.bucket()
    estate.rows["s3_bucket_grants"].clear()
    (row,) = awsrel_pg.who_can("s3:ListBucket", bucket, estate.sync(dsn), principal=role)
    assert row["verdict"] == "unknown"
    assert row["unread_tables"] == ["aws_iam_role_attached_policies", "aws_s3_bucket_grants"]
