"""CloudQuery's naming habits, which the catalog's generator and the learning of unknown tables both lean on."""

import re
from collections.abc import Collection, Sequence

ACCOUNT_COLUMNS = ("request_account_id", "account_id")
REGION_COLUMNS = ("request_region", "region")
CONTEXT_COLUMNS = (*ACCOUNT_COLUMNS, *REGION_COLUMNS)


def singular(word: str) -> str:
    return re.sub(r"(?:(?<=ss)|(?<=us)|(?<=ias)|(?<=x)|(?<=sh)|(?<=tch))es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))


def named_after(table: str, columns: Collection[str], suffix: str) -> str:
    """The column named after the table's own resource, as `job_arn` is in a table of jobs, or ""."""
    own = singular(table)
    return max(
        (column for column in columns if column.endswith(suffix) and own.endswith(f"_{column.removesuffix(suffix)}")),
        key=len,
        default="",
    )


def own_arn_column(table: str, columns: Collection[str]) -> str:
    if "arn" in columns:
        return "arn"
    return "" if "_attached_" in table else named_after(table, columns, "_arn")


def bare_key_column(table: str, key: Sequence[str]) -> str:
    """The id or name that, with the account and region, is a table's whole key, or ""."""
    rest = [column for column in key if column not in CONTEXT_COLUMNS]
    if len(rest) != 1:
        return ""
    return (
        rest[0] if rest[0] in ("id", "name") else named_after(table, rest, "_id") or named_after(table, rest, "_name")
    )
