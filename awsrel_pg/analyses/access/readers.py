"""Which synced rows say something about access, and the facts that each gives."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import orjson

from awsrel_pg.analyses.access import authorization_details, grants, offers
from awsrel_pg.analyses.access.catalog import Source, catalog, policy_sources
from awsrel_pg.analyses.access.documents import Document, add_policy, read_document, resource_named, unreadable
from awsrel_pg.analyses.access.tables import ATTACHMENTS, NAMES, PRINCIPALS, SETTINGS
from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.aws.arn import MAX_ARN_LENGTH

BUCKETS, USERS, ROLES = "aws_s3_buckets", "aws_iam_users", "aws_iam_roles"
GUARDRAILS = ("SERVICE_CONTROL_POLICY", "RESOURCE_CONTROL_POLICY")


class Input(NamedTuple):
    """A reader, with what the questions must know to say when its table was missed."""

    reader: Reader
    kind: str
    describes: tuple[str, ...]
    needs_one: tuple[str, ...] = ()  # Any one of these columns is enough.
    service: str | None = None
    is_required: bool = False


@cache
def inputs() -> list[Input]:
    """The tables without which an answer may be wrong."""
    found = [_input_of(source) for source in policy_sources()]
    for entity, table in (("user", USERS), ("role", ROLES)):
        read = partial(_read_principal, f"{entity}_id")
        found.append(
            Input(Reader(table, ("arn", "permissions_boundary"), read, (f"{entity}_id",)), "principal", (table,))
        )
    for table, columns, describes in (
        ("aws_iam_user_groups", ("user_arn", "arn"), USERS),
        ("aws_iam_user_attached_policies", ("user_arn", "policy_arn"), USERS),
        ("aws_iam_group_attached_policies", ("group_arn", "policy_arn"), USERS),
        ("aws_iam_role_attached_policies", ("role_arn", "policy_arn"), ROLES),
    ):
        found.append(Input(Reader(table, columns, partial(_read_attachment, *columns)), "attachment", (describes,)))
    acl, grant = ("bucket_arn", "grantee_id", "permission"), ("key_arn", "grantee_principal", "operations")
    block = ("bucket_arn", "public_access_block_configuration")
    return [
        *found,
        Input(Reader("aws_s3_bucket_grants", acl, _read_bucket_acl), "acl", (BUCKETS,)),
        Input(
            Reader("aws_kms_key_grants", grant, _read_grant, ("grant_id", "constraints")), "grant", ("aws_kms_keys",)
        ),
        Input(Reader("aws_s3_bucket_public_access_blocks", block, _read_bucket_block), "block", (BUCKETS,)),
        Input(
            Reader("aws_s3_accounts", ("ignore_public_acls", "restrict_public_buckets"), _read_account_block),
            "block",
            (BUCKETS,),
        ),
    ]


@cache
def readers() -> list[Reader]:
    return [
        *(one.reader for one in inputs()),
        *offers.readers(),
        authorization_details.READER,
        Reader("aws_s3_bucket_ownership_controls", ("bucket_arn", "object_ownership"), _read_ownership),
        Reader("aws_s3_bucket_object_grants", ("bucket_arn", "object_key", "grantee_id", "permission"), _read_object),
        Reader("aws_ec2_images", ("arn", "public", "owner_id"), _read_image),
        Reader("aws_ec2_snapshot_block_public_access_states", ("state",), _read_snapshot_block),
        Reader("aws_eks_clusters", ("identity",), _read_cluster),
        Reader("aws_organizations", ("id",), _read_organization),
        Reader("aws_organizations_accounts", ("arn",), _read_member),
        Reader("aws_organizations_roots", ("arn",), _read_root),
        Reader("aws_organizations_account_parents", ("id", "parent_id"), _read_parent),
        Reader("aws_organizations_organizational_unit_parents", ("id", "parent_id"), _read_parent),
    ]


def _input_of(source: Source) -> Input:
    columns = source.columns if source.regional else (source.holder, *source.columns)
    if source.table == "aws_iam_policy_versions":
        columns += ("is_default_version",)
    optional = tuple(filter(None, (source.name, source.summary)))
    if source.table == "aws_organizations_policies":
        optional += ("type",)
    reader = Reader(source.table, columns, partial(_read_share if source.actions else _read_policy, source), optional)
    return Input(reader, source.kind, source.of, source.columns, source.service, source.required)


def _key(row: SyncedRow, column: str) -> str:
    """A cell that is indexed. A row without it is reported as unread."""
    text = row.text(column)
    if not text or len(text.encode()) > MAX_ARN_LENGTH:
        raise ValueError(f"The row's {column} is empty or too long.")
    return text


def _is_true(row: SyncedRow, column: str) -> bool:
    return row.text(column) == "true"


def _add_names(facts: Facts, holder: str, column: str, name: str | None, document: Document) -> None:
    if document.names and ":iam::aws:policy/" not in holder:  # AWS's own policies name nothing of ours.
        itself = resource_named(holder)
        for named, written, sid, element in document.names:
            if named != itself:
                facts.add(NAMES, named, written, column, name, sid, element)


def _read_policy(source: Source, row: SyncedRow, facts: Facts) -> None:
    if source.holder not in row and not source.regional:  # The questions name the missing column.
        return
    if row.text("is_default_version") == "false" or row.text("type") not in (None, *GUARDRAILS):
        return
    for column, name, document in _documents(source, row):
        holder, service_arn = _area(source, row) if source.regional else (_key(row, source.holder), "")
        add_policy(facts, holder, source.kind, name, document)
        if source.covers_service:
            add_policy(facts, service_arn, source.kind, name, document._replace(problem=None))
        _add_names(facts, holder, column, name, document)
        if row.text("type") and any(not one.is_allow or one.actions != ["%"] for one in document.statements):
            facts.add(SETTINGS, "guardrail", holder, row.text("type"))


def _area(source: Source, row: SyncedRow) -> tuple[str, str]:
    """What stands for a service's resources in an account and region, and the ARN for its actions that are on none."""
    partition, account, region = offers.partition(row), row.account, row.region
    # A delegated account can read the organisation's policy too, so only its ARN says whose it is.
    if source.summary and (arn := (row[source.summary] or {}).get("Arn")):
        _, partition, _, region, account, _ = arn.split(":", 5)
    return f"{source.service}:{account}:{region}", f"arn:{partition}:{source.service}:{region}:{account}:*"


def _documents(source: Source, row: SyncedRow) -> Iterator[tuple[str, str | None, Document]]:
    """The column, name and content of each policy in a row."""
    name = row.text(source.name) if source.name else None
    has_principals = source.kind in ("trust", "resource") or source.table == "aws_ec2_vpc_endpoints"
    for column in source.columns:
        cell = row.text(column)
        if cell and source.by_name:
            for own_name, policy in (orjson.loads(cell) or {}).items():
                if document := read_document(orjson.dumps(policy).decode(), has_principals):
                    yield column, own_name, document
        elif cell and (document := read_document(cell, has_principals)):
            yield column, name, document
            return
    if source.kind == "inline":
        yield source.columns[0], name, unreadable("its document was not synced")


def _read_principal(id_column: str, row: SyncedRow, facts: Facts) -> None:
    boundary = (row["permissions_boundary"] or {}).get("PermissionsBoundaryArn")
    facts.add(PRINCIPALS, _key(row, "arn"), row.text(id_column), str(boundary) if boundary else None)


def _read_attachment(holder: str, attached: str, row: SyncedRow, facts: Facts) -> None:
    facts.add(ATTACHMENTS, _key(row, holder), _key(row, attached))


def _read_share(source: Source, row: SyncedRow, facts: Facts) -> None:
    if document := grants.share_document([row[column] for column in source.columns], source.actions):
        add_policy(facts, _key(row, source.holder), "share", None, document)


def _read_image(row: SyncedRow, facts: Facts) -> None:
    """An image's own row says that it is public, even where its launch permissions are not synced."""
    if _is_true(row, "public") and row.text("owner_id") == row.account:
        actions = catalog("grants")["shares"]["ec2_image_launch_permissions"]["actions"]
        if document := grants.share_document(["all"], actions):
            add_policy(facts, _key(row, "arn"), "share", None, document)


def _read_grant(row: SyncedRow, facts: Facts) -> None:
    key, name = _key(row, "key_arn"), row.text("grant_id")
    document = grants.grant_document(_key(row, "grantee_principal"), row["operations"] or (), row["constraints"] or {})
    add_policy(facts, key, "grant", name, document)


def _read_bucket_acl(row: SyncedRow, facts: Facts) -> None:
    grantee, permission = _key(row, "grantee_id"), _key(row, "permission")
    add_policy(facts, _key(row, "bucket_arn"), "acl", None, grants.acl_document("bucket_acl", permission, grantee))
    if permission == grants.FULL_CONTROL and "/" not in grantee:
        facts.add(SETTINGS, "full_control", row.account, grantee)


def _read_object(row: SyncedRow, facts: Facts) -> None:
    """Only public grants are kept, because every object also has one for its owner."""
    if (grantee := row.text("grantee_id")) in (grants.ALL_USERS, grants.AUTHENTICATED_USERS):
        document = grants.acl_document("object_acl", _key(row, "permission"), grantee)
        add_policy(facts, _key(row, "bucket_arn"), "object_acl", row.text("object_key"), document)


def _read_ownership(row: SyncedRow, facts: Facts) -> None:
    if row.text("object_ownership") == "BucketOwnerEnforced":
        facts.add(SETTINGS, "acls_disabled", _key(row, "bucket_arn"), "")


def _read_bucket_block(row: SyncedRow, facts: Facts) -> None:
    if blocked := _blocked_by(row.text("public_access_block_configuration") or "null"):
        facts.add(SETTINGS, "public_access_block", _key(row, "bucket_arn"), blocked)


@lru_cache(maxsize=64)
def _blocked_by(configuration: str) -> str:
    flags = orjson.loads(configuration) or {}
    return _blocked(flags.get("IgnorePublicAcls"), flags.get("RestrictPublicBuckets"))


def _blocked(acls: bool | None, policies: bool | None) -> str:
    """The block's other two flags only refuse new ACLs and policies, and leave in force those that exist."""
    return " ".join(["acls"] * bool(acls) + ["policies"] * bool(policies))


def _read_account_block(row: SyncedRow, facts: Facts) -> None:
    if blocked := _blocked(_is_true(row, "ignore_public_acls"), _is_true(row, "restrict_public_buckets")):
        facts.add(SETTINGS, "public_access_block", row.account, blocked)


def _read_snapshot_block(row: SyncedRow, facts: Facts) -> None:
    if row.text("state") == "block-all-sharing":
        facts.add(SETTINGS, "public_access_block", f"ec2:{row.account}:{row.region}", "snapshots")


def _read_cluster(row: SyncedRow, facts: Facts) -> None:
    if issuer := ((row["identity"] or {}).get("Oidc") or {}).get("Issuer"):
        facts.add(SETTINGS, "cluster_issuer", issuer.removeprefix("https://")[:255], "")


def _read_organization(row: SyncedRow, facts: Facts) -> None:
    facts.add(SETTINGS, "described_organization", row.account, _key(row, "id"))


def _read_member(row: SyncedRow, facts: Facts) -> None:
    _, organization, account = _key(row, "arn").split("/")
    facts.add(SETTINGS, "listed_organization", account, organization)


def _read_root(row: SyncedRow, facts: Facts) -> None:
    """Only a member of an organisation can list its root."""
    facts.add(SETTINGS, "organization", row.account, _key(row, "arn").split("/")[1])


def _read_parent(row: SyncedRow, facts: Facts) -> None:
    facts.add(SETTINGS, "parent", _key(row, "id"), _key(row, "parent_id"))
