"""The table that lists all of an account's IAM entities in one row. It stands in for IAM's child tables.

A reader cannot tell which other tables are synced, so it gives every fact, and the questions choose those that count.
"""

from typing import Any

import orjson

from awsrel_pg.analyses.access.documents import add_policy, read_document, unreadable
from awsrel_pg.analyses.access.tables import ATTACHMENTS, SETTINGS
from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.aws.arn import MAX_ARN_LENGTH


def _read(row: SyncedRow, facts: Facts) -> None:
    groups = row["group_detail_list"] or ()
    group_arns = {group["GroupName"]: _arn(group["Arn"]) for group in groups}
    for kind, entities in (("User", row["user_detail_list"]), ("Role", row["role_detail_list"]), ("Group", groups)):
        for entity in entities or ():
            holder = _arn(entity["Arn"])
            if kind != "Group":
                facts.add(SETTINGS, "detailed_principal", holder, "")
            for name in entity.get("GroupList") or ():
                facts.add(ATTACHMENTS, holder, group_arns[name])
            for policy in entity.get("AttachedManagedPolicies") or ():
                facts.add(ATTACHMENTS, holder, _arn(policy["PolicyArn"]))
            for policy in entity.get(f"{kind}PolicyList") or ():
                _add_document(facts, holder, "inline", str(policy["PolicyName"]), policy.get("PolicyDocument"))
    for policy in row["policies"] or ():
        for version in policy.get("PolicyVersionList") or ():
            if version.get("IsDefaultVersion"):
                _add_document(facts, _arn(policy["Arn"]), "managed", None, version.get("Document"))


def _arn(text: str) -> str:
    if not text.startswith("arn:") or len(text.encode()) > MAX_ARN_LENGTH:
        raise ValueError("An ARN is malformed or too long.")
    return text


def _add_document(facts: Facts, holder: str, kind: str, name: str | None, written: Any) -> None:
    """AWS gives a document as URL-encoded text."""
    cell = written if isinstance(written, str) else orjson.dumps(written).decode()
    add_policy(facts, holder, kind, name, read_document(cell, False) or unreadable("its document was not synced"))


READER = Reader(
    "aws_iam_account_authorization_details",
    ("user_detail_list", "role_detail_list", "group_detail_list", "policies"),
    _read,
)
