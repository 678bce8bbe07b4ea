"""Reading the synced tables from one snapshot, without getting in a sync's way."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import AwsrelError

ATTEMPTS = 3
MAX_STALL_SECONDS = 60  # If we stall this long while holding a synced table's lock, the server ends our session.

T = TypeVar("T")
Row = tuple[Any, ...]

logger = logging.getLogger(__name__)

_NOTHING = sql.SQL("")
_CHECK = 4  # The position of the check among the statements that take the lock.
_UNLOCK = sql.SQL("rollback to savepoint reading; release savepoint reading")  # frees the lock, keeps the snapshot


@dataclass(frozen=True)
class SyncedTable:
    oid: int
    schema: str
    name: str
    columns: dict[str, str]  # name to type, in the table's order
    primary_key: tuple[str, ...]
    partitioned: bool
    files: dict[int, int]  # relation to file node, for the table or each of its partitions
    bytes: int  # 0 only if it has no rows
    toasted: bool  # whether any cell is too large for a page
    readable: bool
    columns_ever: int  # with the dropped ones: a column dropped and added again is empty, though no row changed

    @property
    def has_groups(self) -> bool:
        return "_cq_sync_group_id" in self.columns

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    @property
    def rows(self) -> sql.Composable:
        """What to select from: a table that inherits from this one is a table of its own."""
        return self.identifier if self.partitioned else sql.SQL("only {}").format(self.identifier)

    @cached_property
    def lock_and_check(self) -> sql.SQL:
        """The statements that come before each reading. They are kept as plain SQL, since composing them is slow."""
        unchanged = [
            sql.SQL("pg_catalog.to_regclass({}) = {}::oid").format(self.identifier.as_string(), self.oid),
            *(sql.SQL("pg_catalog.pg_relation_filenode({}) = {}").format(*file) for file in self.files.items()),
        ]
        if self.partitioned:
            unchanged.append(query("same_partitions").format(table=self.oid, partitions=list(self.files)))
        statements = query("lock_synced_table").format(
            table=self.rows, unchanged=sql.SQL(" and ").join(unchanged), stall=f"{MAX_STALL_SECONDS}s"
        )
        return sql.SQL(statements.as_string())


class TableChanged(AwsrelError):
    """A table was dropped, altered or rewritten after the snapshot, which would read it as empty."""


@contextmanager
def snapshot(connection: Connection, exported: str | None = None) -> Iterator[None]:
    """A read-only transaction on a new snapshot, or on one that another connection exported."""
    with connection.transaction():
        begin: list[sql.Composable] = [sql.SQL("set transaction isolation level repeatable read, read only")]
        if exported:
            begin.append(sql.SQL("set transaction snapshot {}").format(exported))
        connection.execute(sql.SQL("; ").join([*begin, query("session_settings")]))
        yield


def discover(connection: Connection, schema: str) -> list[SyncedTable]:
    """Every table with a `_cq_id` but our own, by name."""
    found = connection.execute(query("discover_tables"), {"schema": schema})
    return [
        SyncedTable(
            oid, schema, name, dict(zip(names, types, strict=True)), tuple(key), partitioned,
            dict(zip(relations, nodes, strict=True)), size, toasted, readable, ever,
        )
        for oid, name, names, types, key, partitioned, relations, nodes, size, toasted, readable, ever in found
    ]  # fmt: skip


@contextmanager
def reading(connection: Connection, table: SyncedTable, *, first: sql.Composable = _NOTHING) -> Iterator[None]:
    """Holds one table's lock for one block. Keeping several could deadlock with a sync's DROP TABLE."""
    with _guarded(table.name):
        results = connection.execute(sql.SQL("{}; {}").format(table.lock_and_check, first))
        _require_unchanged(table, results.set_result(_CHECK).fetchall())
        yield
    connection.execute(_UNLOCK)


def views_like_tables(connection: Connection, schema: str) -> list[str]:
    """The views and foreign tables that would be sources if they were tables. No snapshot says whether they changed."""
    return [name for (name,) in connection.execute(query("views_like_tables"), [schema])]


def read_each(connection: Connection, queries: Sequence[tuple[SyncedTable, sql.Composable]]) -> list[list[Row]]:
    """Runs one small query on each table, as `reading` would, but all in one round trip."""
    if not queries:
        return []
    script = sql.SQL("; ").join(part for table, select in queries for part in (table.lock_and_check, select, _UNLOCK))
    with _guarded("a synced table"):
        results = [result.fetchall() for result in connection.execute(script).results() if result.description]
    for (table, _), check in zip(queries, results[::2], strict=True):
        _require_unchanged(table, check)
    return results[1::2]


def _require_unchanged(table: SyncedTable, check: list[Row]) -> None:
    if check != [(True,)]:
        raise _changed(table.name)


def _changed(name: str) -> TableChanged:
    return TableChanged(f"A sync replaced or altered {name} while it was being read.")


@contextmanager
def _guarded(name: str) -> Iterator[None]:
    try:
        yield
    except (errors.UndefinedTable, errors.UndefinedColumn) as error:
        raise _changed(name) from error
    except errors.LockNotAvailable as error:
        raise AwsrelError(
            f"Gave up waiting for {name}, which another session has locked. Try again when it has finished."
        ) from error


def until_stable(attempt: Callable[[], T]) -> T:
    """Starts again, a bounded number of times, when a table changes under the snapshot."""
    for _ in range(ATTEMPTS - 1):
        try:
            return attempt()
        except TableChanged as change:
            logger.warning("%s Starting again.", change, extra={"event": "restarting"})
    try:
        return attempt()
    except TableChanged as change:
        raise TableChanged(f"{change} Gave up after {ATTEMPTS} tries; try again when it has finished.") from change
