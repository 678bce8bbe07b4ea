"""Saying why two resources of a walk are linked."""

import re
from collections.abc import Iterable, Mapping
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
    meaning, is_outgoing = row.get("meaning"), row.get("direction") == "outgoing"
    if meaning == "named_in_policy":
        first, *others = row["fields"]
        return f"{row['source_column']}: {first}" + (f" and {len(others)} more" if others else "")
    words = reason(previous_table if is_outgoing else row["table"], row["source_table"], row["source_column"])
    if row.get("implied"):
        words = IMPLIED[row["implied"]].format(field=words)
    elif row["source_column"] == PARENT_COLUMN:
        words = "its parent" if is_outgoing else "belongs to it"
    elif count := _other_fields(row.get("fields") or ()):
        words += f" and {count} other field{'s' * (count > 1)}"
    return words + (f" ({meaning})" if meaning in ("mention", "record") else "")


def _other_fields(fields: Iterable[str]) -> int:
    """How many there are besides the first, not counting repeats of one, as in each version of a function."""
    last_words = {field.rpartition(".")[2] for field in fields} - {PARENT_COLUMN}
    return max(0, len({re.sub(r"[\W_]", "", word.lower()) for word in last_words}) - 1)
