"""Streaming the rows that count, in batches, through a server-side cursor."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import islice

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row, SyncedTable, reading
from awsrel_pg.job.columns import as_text, typed
from awsrel_pg.job.plan import TablePlan
from awsrel_pg.job.settings import Slots
from awsrel_pg.job.survey import Sync
from awsrel_pg.rules.documents import MAX_CELL_CHARACTERS

FETCH_ROWS = 50_000  # for each round trip; they arrive in chunks, so this does not bound our memory
BATCH_ROWS = 2_000
BATCH_CHARACTERS = 4_000_000
LARGE_ROW_CHUNK = 8

Batches = AbstractContextManager[Iterator[list[Row]]]

_GROUP = "_cq_sync_group_id"
_COMMA = sql.SQL(", ")


def rows_to_index(connection: Connection, plan: TablePlan, slots: Slots, columns: Sequence[str]) -> Batches:
    cells = _COMMA.join(_cell(plan.table, column) for column in columns)
    return _batches(
        connection, plan.table, sql.SQL("select {} from {}").format(cells, _rows(plan, plan.to_index, slots))
    )


def rows_to_scan(
    connection: Connection, plan: TablePlan, slots: Slots, columns: Sequence[str], stored: bool, group: str | None
) -> Batches:
    """Each row ends with its stored digest and with NULL. A stored row that has gone ends with its id instead.

    Rows that share an id come together, if the table can have any.
    """
    table = plan.table
    cells = [_cell(table, column) for column in columns]
    source = _rows(plan, plan.to_scan, slots)
    if stored:
        cells[columns.index(_GROUP)] = sql.SQL("coalesce(r.sync_group, {})").format(typed(table, _GROUP))
        cells.append(sql.SQL("r.digest, case when t._cq_id is null then r.cq_id::text end"))
        source = sql.SQL(
            "{} full join (select * from {} where table_name = {} and cq_id between {} and {} and {}) r"
            " on (r.cq_id, r.sync_group) = ({}, {})"
        ).format(
            source,
            sql.Identifier(table.schema, "awsrel_resources"),
            table.name,
            *slots.ids,
            group is None or sql.SQL("sync_group = {}").format(group),
            typed(table, "_cq_id"),
            typed(table, _GROUP),
        )
    else:
        cells.append(sql.SQL("null, null"))
    order = sql.SQL("") if has_unique_ids(table) else sql.SQL("order by t._cq_id, {}").format(columns.index(_GROUP) + 1)
    return _batches(connection, table, sql.SQL("select {} from {} {}").format(_COMMA.join(cells), source, order))


def has_unique_ids(table: SyncedTable) -> bool:
    return set(table.primary_key) - {_GROUP} == {"_cq_id"}


def _cell(table: SyncedTable, column: str) -> sql.Composable:
    cell = as_text(table, column)
    if table.toasted and not column.startswith("_cq_"):
        return sql.SQL("substr({}, 1, {})").format(cell, MAX_CELL_CHARACTERS + 1)  # enough to show it is too large
    return cell


def _rows(plan: TablePlan, syncs: list[Sync], slots: Slots) -> sql.Composable:
    """The rows of some syncs within some slots, as `t`."""
    table = plan.table
    group, source, time = (typed(table, column) for column in (_GROUP, "_cq_source_name", "_cq_sync_time"))
    wanted: sql.Composable = sql.SQL("t._cq_id is not null")
    if slots != Slots():
        wanted = sql.SQL("{} between {} and {}").format(typed(table, "_cq_id"), *slots.ids)
    if len(syncs) < plan.all_syncs:
        listed = sorted({(sync.group, sync.source or "", sync.time or "-infinity") for sync in syncs})
        wanted = sql.SQL("{} and ({}, coalesce({}, ''), coalesce({}, '-infinity')) in (values {})").format(
            wanted, group, source, time, _COMMA.join(sql.SQL("({}, {}, {}::timestamp)").format(*one) for one in listed)
        )
    rows = sql.SQL("{} t where {}").format(table.rows, wanted)
    if not plan.newest_copy_only:
        return sql.SQL("(select * from {}) t").format(rows)
    return sql.SQL(
        "(select * from (select *, rank() over (partition by t._cq_id, {} order by {} desc nulls last) as _awsrel_age"
        " from {}) t where _awsrel_age = 1) t"
    ).format(group, time, rows)


def _batches(connection: Connection, table: SyncedTable, select: sql.Composable) -> Batches:
    return closing(_fetch(connection, table, select))  # a stream left open keeps the connection locked


def _fetch(connection: Connection, table: SyncedTable, select: sql.Composable) -> Generator[list[Row], None, None]:
    declare = sql.SQL("declare awsrel_rows no scroll cursor for {}").format(select)
    fetch = sql.SQL("fetch {} from awsrel_rows").format(FETCH_ROWS)
    with reading(connection, table, first=declare), connection.cursor() as cursor:
        fetched = FETCH_ROWS
        while fetched == FETCH_ROWS:
            fetched = 0
            rows = cursor.stream(fetch, size=LARGE_ROW_CHUNK if table.toasted else BATCH_ROWS)
            try:
                while batch := _large_rows(rows) if table.toasted else list(islice(rows, BATCH_ROWS)):
                    fetched += len(batch)
                    yield batch
            finally:
                rows.close()  # type: ignore[attr-defined]


def _large_rows(rows: Iterator[Row]) -> list[Row]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum(len(cell) for cell in row if type(cell) is str)
        if size > BATCH_CHARACTERS or len(batch) == BATCH_ROWS:
            break
    return batch
