"""Taking values out of synced rows, so that one of the wrong shape makes the row unread and not the run fail."""

from typing import Any

import orjson

from awsrel_pg.analyses.facts import SyncedRow

MAX_NAME_BYTES = 2048  # An ARN's limit, and less than an index entry can hold.


def document(row: SyncedRow, column: str) -> Any:
    """A column of JSON or a list, also where the destination stored it as text."""
    text = row.text(column)
    return orjson.loads(text) if text else None


def is_true(value: object) -> bool:
    return str(value).lower() == "true"


def name(value: object) -> str:
    """An id, ARN or name that a fact needs."""
    if not isinstance(value, str) or not value or len(value.encode()) > MAX_NAME_BYTES:
        raise ValueError("An id is missing, or is not text of a sane length.")
    return value


def optional_name(value: object) -> str | None:
    return name(value) if value else None


def own_id(row: SyncedRow, column: str) -> str:
    """A row's EC2 id, which is also the end of its ARN."""
    return name(row.text(column) or row.arn.rpartition("/")[2])


def dns_stage(host_name: object) -> str:
    """The stage that traffic for a DNS name passes."""
    return "name " + name(host_name).lower().removesuffix(".").removeprefix("dualstack.").replace("\\052", "*")
