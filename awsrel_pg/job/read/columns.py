"""Selecting a synced table's cells as text, whatever their types and whichever sync columns it has."""

import re
from collections.abc import Iterable
from functools import lru_cache

from psycopg import sql

from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS, REGION_COLUMNS

_HOLDS_NO_TEXT = re.compile(
    r"(smallint|integer|bigint|numeric|real|double precision|boolean|timestamp|time|date|interval|uuid|bytea"
    r"|inet|cidr|macaddr8?)\b"
)
_SYNC_TYPES = {"_cq_id": "uuid", "_cq_parent_id": "uuid", "_cq_sync_time": "timestamp"}


def text_columns(table: SyncedTable) -> tuple[str, ...]:
    return tuple(name for name, kind in table.columns.items() if not _HOLDS_NO_TEXT.match(kind))


def typed(table: SyncedTable, name: str) -> sql.SQL:
    """A column of the row `t`: a sync column as its proper type, and any other as text. NULL if it is absent."""
    return _typed(name, table.columns.get(name))


def as_text(table: SyncedTable, name: str, max_characters: int | None = None) -> sql.SQL:
    return _as_text(name, table.columns.get(name), max_characters)


# Composing takes longer than PostgreSQL takes to run a small query, so these are made once and kept as plain SQL.
@lru_cache(maxsize=8192)
def _typed(name: str, kind: str | None) -> sql.SQL:
    column = "null" if kind is None else sql.Identifier("t", name).as_string()
    if name == "_cq_sync_group_id":
        return sql.SQL(f"coalesce({column}::text, '')")
    if kind and kind.endswith("[]"):
        return sql.SQL(f"to_json({column})::text")
    return sql.SQL(f"{column}::{_SYNC_TYPES.get(name, 'text')}")


@lru_cache(maxsize=8192)
def _as_text(name: str, kind: str | None, max_characters: int | None) -> sql.SQL:
    text = _typed(name, kind).as_string() + ("::text" if name in _SYNC_TYPES else "")
    return sql.SQL(text if max_characters is None else f"substr({text}, 1, {max_characters})")


def account_and_region(table: SyncedTable) -> tuple[sql.SQL, sql.SQL]:
    """Where the row `t` was synced from, or '' where its table does not say."""

    def first_of(columns: Iterable[str], otherwise: str) -> sql.SQL:
        filled = [f"nullif({typed(table, name).as_string()}, '')" for name in columns if name in table.columns]
        return sql.SQL(f"""coalesce({", ".join([*filled, otherwise])}) collate "C\"""")

    in_arn = f"split_part({typed(table, 'arn').as_string()}, ':', 5), ''"
    return first_of(ACCOUNT_COLUMNS, in_arn), first_of(REGION_COLUMNS, "''")


def place_number(account: sql.SQL, region: sql.SQL) -> sql.SQL:
    """If two places share a number, a run only looks at more rows than it had to."""
    return sql.SQL(f"pg_catalog.hashtext({account.as_string()} || {region.as_string()})")


def place_of_row(table: SyncedTable) -> sql.SQL:
    return place_number(*account_and_region(table))
