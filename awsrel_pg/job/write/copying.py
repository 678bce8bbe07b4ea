"""Sending COPY data. A connection copies to one table at a time, so the data for the others has to wait."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.workers import binary

CHUNK_BYTES = 1 << 20
BUFFERED_BYTES = 8 << 20  # For each table. Each COPY costs a few round trips.


def copy_to(
    connection: Connection,
    table: str,
    columns: Sequence[str],
    chunks: Iterable[bytes],
    *,
    is_binary: bool,
    freeze: bool = False,
) -> int:
    """Returns the number of rows. Only the transaction that made a table may `freeze` them."""
    statement = sql.SQL("copy {} ({}) from stdin (format {}, freeze {})").format(
        sql.Identifier(table),
        sql.SQL(", ").join(map(sql.Identifier, columns)),
        sql.SQL("binary" if is_binary else "text"),
        freeze,
    )
    with connection.cursor() as cursor:
        with cursor.copy(statement) as copy:
            for chunk in _framed(chunks, is_binary):
                copy.write(chunk)
        return cursor.rowcount


def _framed(chunks: Iterable[bytes], is_binary: bool) -> Iterator[bytes]:
    if is_binary:
        yield binary.START
    yield from chunks
    if is_binary:
        yield binary.END


def copy_in_turns(
    connection: Connection, parts: Iterable[tuple[str, bytes]], columns: Mapping[str, Sequence[str]], *, freeze: bool
) -> Counter[str]:
    """Copies binary data to several tables as it arrives, and counts each one's rows."""
    waiting: dict[str, list[bytes]] = defaultdict(list)
    sizes: Counter[str] = Counter()
    rows: Counter[str] = Counter()

    def flush(table: str) -> None:
        del sizes[table]
        rows[table] += copy_to(connection, table, columns[table], waiting.pop(table), is_binary=True, freeze=freeze)

    for table, data in parts:
        if data:
            waiting[table].append(data)
            sizes[table] += len(data)
            if sizes[table] > BUFFERED_BYTES:
                flush(table)
    for table in list(waiting):
        flush(table)
    return rows


class Spool(ExitStack):
    """Keeps COPY data in a temporary file for each table, until it can be written."""

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, IO[bytes]] = {}

    def __contains__(self, table: str) -> bool:
        return table in self._files

    def add(self, table: str, data: bytes) -> None:
        if table not in self._files:
            self._files[table] = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._files[table].write(data)

    def copy(self, connection: Connection, table: str, columns: Sequence[str], *, is_binary: bool) -> None:
        if file := self._files.get(table):
            file.seek(0)
            copy_to(connection, table, columns, iter(partial(file.read, CHUNK_BYTES), b""), is_binary=is_binary)


@contextmanager
def deferred_indexes(connection: Connection, tables: Sequence[str]) -> Iterator[None]:
    """Builds the tables' indexes after the block has filled them. It would block readers, so the tables must be new."""
    indexes = connection.execute(query("run/deferred_indexes"), [list(tables)]).fetchall() if tables else []
    if indexes:
        connection.execute("; ".join(drop for drop, _ in indexes))
    yield
    if indexes:
        connection.execute("; ".join(create for _, create in indexes))
