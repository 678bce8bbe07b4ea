"""Reading the synced tables from one snapshot, without getting in a sync's way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import AwsrelError

ATTEMPTS = 3

T = TypeVar("T")


@dataclass(frozen=True)
class SyncedTable:
    oid: int
    schema: str
    name: str
    columns: dict[str, str]  # name to type, in the table's order
    primary_key: tuple[str, ...]
    partitioned: bool
    files: dict[int, int]  # relation to file node, for the table or each of its partitions
    bytes: int
    readable: bool

    @property
    def identifier(self) -> sql.Identifier:
        return sql.Identifier(self.schema, self.name)

    @property
    def rows(self) -> sql.Composable:
        """What to select from: a table that inherits from this one is a table of its own."""
        return self.identifier if self.partitioned else sql.SQL("only {}").format(self.identifier)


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
            dict(zip(relations, nodes, strict=True)), size, readable,
        )
        for oid, name, names, types, key, partitioned, relations, nodes, size, readable in found
    ]  # fmt: skip


@contextmanager
def reading(connection: Connection, table: SyncedTable) -> Iterator[None]:
    """Holds one table's lock for one block. Keeping several could deadlock with a sync's DROP TABLE."""
    changed = TableChanged(f"{table.name} kept changing while it was read. Try again when the sync has finished.")
    unchanged = sql.SQL(" and ").join(
        [
            sql.SQL("pg_catalog.to_regclass({}) = {}::oid").format(table.identifier.as_string(), table.oid),
            *(sql.SQL("pg_catalog.pg_relation_filenode({}) = {}").format(*file) for file in table.files.items()),
        ]
    )
    try:
        cursor = connection.execute(
            sql.SQL("savepoint reading; lock table {} in access share mode; select {}").format(table.rows, unchanged)
        )
        while cursor.nextset():
            pass
        if cursor.fetchone() != (True,):
            raise changed
        yield
    except (errors.UndefinedTable, errors.UndefinedColumn) as error:
        raise changed from error
    except errors.LockNotAvailable as error:
        raise AwsrelError(
            f"Gave up waiting for {table.name}, which another session has locked. Try again when it has finished."
        ) from error
    # Unlike RELEASE alone, this frees the lock. The snapshot stays.
    connection.execute("rollback to savepoint reading; release savepoint reading")


def until_stable(attempt: Callable[[], T]) -> T:
    """Starts again, a bounded number of times, when a table changes under the snapshot."""
    for _ in range(ATTEMPTS - 1):
        try:
            return attempt()
        except TableChanged:
            continue
    return attempt()
