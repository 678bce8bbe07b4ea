"""Selecting a synced table's cells as text, whatever their types and whichever sync columns it has."""

import re
from collections.abc import Iterable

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


def typed(table: SyncedTable, name: str) -> sql.Composable:
    """A column of the row `t`: a sync column as its proper type, and any other as text. NULL if it is absent."""
    column = sql.Identifier("t", name) if name in table.columns else sql.NULL
    if name == "_cq_sync_group_id":
        return sql.SQL("coalesce({}::text, '')").format(column)
    if table.columns.get(name, "").endswith("[]"):
        return sql.SQL("to_json({})::text").format(column)
    return sql.SQL("{}::{}").format(column, sql.SQL(_SYNC_TYPES.get(name, "text")))


def as_text(table: SyncedTable, name: str) -> sql.Composable:
    return sql.SQL("{}::text").format(typed(table, name)) if name in _SYNC_TYPES else typed(table, name)


def account_and_region(table: SyncedTable) -> tuple[sql.Composable, sql.Composable]:
    """Where the row `t` was synced from, or '' where its table does not say."""

    def first_of(columns: Iterable[str], *otherwise: sql.Composable) -> sql.Composable:
        filled = [sql.SQL("nullif({}, '')").format(typed(table, name)) for name in columns if name in table.columns]
        return sql.SQL("""coalesce({}) collate "C\"""").format(
            sql.SQL(", ").join([*filled, *otherwise, sql.Literal("")])
        )

    in_arn = sql.SQL("split_part({}, ':', 5)").format(typed(table, "arn"))
    return first_of(ACCOUNT_COLUMNS, in_arn), first_of(REGION_COLUMNS)


def place_number(account: sql.Composable, region: sql.Composable) -> sql.Composable:
    """If two places share a number, a run only looks at more rows than it had to."""
    return sql.SQL("pg_catalog.hashtext({} || {})").format(account, region)


def place_of_row(table: SyncedTable) -> sql.Composable:
    return place_number(*account_and_region(table))
