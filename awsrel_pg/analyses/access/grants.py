"""ACLs, KMS grants and shared snapshots, each as the policy that would give the same access."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from awsrel_pg.analyses.access.catalog import catalog
from awsrel_pg.analyses.access.documents import Document, normalise
from awsrel_pg.analyses.access.parties import ACCOUNT_ID

ALL_USERS = "http://acs.amazonaws.com/groups/global/AllUsers"
AUTHENTICATED_USERS = "http://acs.amazonaws.com/groups/global/AuthenticatedUsers"
FULL_CONTROL = "FULL_CONTROL"


@lru_cache(maxsize=1024)
def acl_document(permissions: str, permission: str, grantee: str) -> Document:
    """`permissions` is the table of grants.toml that says what each permission allows."""
    allowed = catalog("grants")[permissions]
    actions = [one for each in allowed.values() for one in each] if permission == FULL_CONTROL else allowed[permission]
    statement = {"Sid": permission, "Action": actions}
    if grantee == ALL_USERS:
        statement |= {"Principal": "*"}
    elif grantee == AUTHENTICATED_USERS:
        statement |= {"Principal": "*", "Condition": {"StringNotEquals": {"aws:PrincipalType": "Anonymous"}}}
    elif service := catalog("grants")["acl_services"].get(grantee):
        statement |= {"Principal": {"Service": service}}
    else:
        statement |= {"Principal": {"CanonicalUser": grantee}}
    return _allowing([statement])


def grant_document(grantee: str, operations: Sequence[str], constraints: dict[str, Any]) -> Document:
    context = (constraints.get("EncryptionContextSubset") or {}) | (constraints.get("EncryptionContextEquals") or {})
    condition = {"StringEquals": {f"kms:EncryptionContext:{key}": value for key, value in context.items()}}
    if constraints.get("SourceArn"):
        condition["ArnLike"] = {"aws:SourceArn": constraints["SourceArn"]}
    is_account = grantee.startswith("arn:") or ACCOUNT_ID.fullmatch(grantee) or grantee.isupper()
    grant = {"Sid": "grant", "Principal": {"AWS" if is_account else "Service": grantee}}
    # A constraint does not limit these two operations, which take no encryption context.
    free = [f"kms:{name}" for name in operations if name in ("DescribeKey", "RetireGrant")]
    limited = [f"kms:{name}" for name in operations if f"kms:{name}" not in free]
    statements = [grant | {"Action": free}, grant | {"Action": limited, "Condition": condition}]
    return _allowing([statement for statement in statements if statement["Action"]])


def share_document(cells: Sequence[Any], actions: Sequence[str]) -> Document | None:
    statements = [_shared_with(text) | {"Sid": "share", "Action": list(actions)} for text in _recipients(list(cells))]
    return _allowing(statements) if statements else None


def _recipients(value: Any) -> Iterator[str]:
    """Each service nests them in its own way, but they are always `all`, an account's id or an organisation's ARN."""
    if isinstance(value, str):
        if value.lower() == "all" or ACCOUNT_ID.fullmatch(value) or ":organizations:" in value:
            yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _recipients(inner)


def _shared_with(recipient: str) -> dict[str, Any]:
    if ":organizations:" not in recipient:
        return {"Principal": {"AWS": "*" if recipient.lower() == "all" else recipient}}
    _, organization, *unit = recipient.split("/")
    if unit:
        paths = {"aws:PrincipalOrgPaths": f"{organization}/*/{unit[0]}/*"}
        return {"Principal": "*", "Condition": {"ForAnyValue:StringLike": paths}}
    return {"Principal": "*", "Condition": {"StringEquals": {"aws:PrincipalOrgID": organization}}}


def _allowing(statements: list[dict[str, Any]]) -> Document:
    return normalise({"Statement": [{"Effect": "Allow"} | one for one in statements]}, has_principals=True)
