"""Saying why two resources of a walk are linked."""

from collections.abc import Mapping
from typing import Any

from awsrel_pg.questions.naming import reason

PARENT_COLUMN = "_cq_parent_id"

# By the rules' names in the `implied` column.
IMPLIED = {
    "default_key": "default key",
    "host_name": "host name in {field}",
    "interface_owner": "owner of the network interface",
    "main_route_table": "main route table of the VPC",
    "private_address": "private address in {field}",
    "shared_with": "shared through {field}",
    "transit_gateway_attachment": "attachment that carries the VPC's routes",
    "user_data": "named in user data",
}


def link_words(row: Mapping[str, Any], previous_table: str) -> str:
    """The field or rule that links a row to the one before it, whose table is `previous_table`."""
    if row["meaning"] == "named_in_policy":
        first, *others = row["fields"]
        return f"{row['source_column']}: {first}" + (f" and {len(others)} more" if others else "")
    holder_table = previous_table if row["direction"] == "outgoing" else row["table"]
    words = reason(holder_table, row["source_table"], row["source_column"])
    if row.get("implied"):
        words = IMPLIED[row["implied"]].format(field=words)
    elif row["source_column"] == PARENT_COLUMN:
        words = "its parent" if row["direction"] == "outgoing" else "belongs to it"
    elif count := sum(not field.endswith(PARENT_COLUMN) for field in row.get("fields") or [words]) - 1:
        words += f" and {count} other field{'s' * (count > 1)}"
    return words + (f" ({row['meaning']})" if row["meaning"] in ("mention", "record") else "")
