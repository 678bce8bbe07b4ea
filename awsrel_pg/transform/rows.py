"""Streaming a table from the source to the target. Only transformed rows are sent on."""

import select
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from psycopg import sql

from awsrel_pg.config.validation import blaming
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import reading
from awsrel_pg.errors import Refused
from awsrel_pg.transform.cells import NULL
from awsrel_pg.transform.plan import Column, Edit, Filter, TablePlan

BATCH_BYTES = 128 * 1024

Row = list[bytes]


def copy_rows(reader: Connection, writer: Connection, table: TablePlan, target: sql.Identifier) -> int:
    """Returns the number of rows written."""
    compared = [operation.column for operation in table.operations if isinstance(operation, Filter)]
    columns = list(dict.fromkeys([*table.columns, *compared]))
    operations = [operation for operation in table.operations if operation.column in columns]
    read = sql.SQL("copy (select {} from {}) to stdout").format(
        sql.SQL(", ").join(column.read for column in columns), table.source.rows
    )
    names = sql.SQL(", ").join(sql.Identifier(column.name) for column in table.columns)
    written = writer.cursor()
    with (
        reading(reader, table.source),
        written.copy(sql.SQL("copy {} ({}) from stdin").format(target, names)) as sink,
        reader.cursor().copy(read) as source,
    ):
        for batch in _batches(source):
            sink.write(_transformed(batch, table, columns, operations) if operations else batch)
            while writer.pgconn.flush():  # libpq would otherwise buffer, without limit, what a slow target has not read
                select.select([], [writer], [])
    return written.rowcount


def split_rows(text: bytes) -> list[Row]:
    return [line.split(b"\t") for line in text.split(b"\n")[:-1]]


def _batches(lines: Iterable[bytes | bytearray | memoryview]) -> Iterator[bytes]:
    batch = bytearray()
    for line in lines:
        batch += line
        if len(batch) >= BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _transformed(batch: bytes, table: TablePlan, columns: list[Column], operations: Sequence[Edit | Filter]) -> bytes:
    rows = split_rows(batch)
    for operation in operations:
        with blaming(operation.step):
            try:
                rows = _applied(operation, rows, columns.index(operation.column))
            except (RecursionError, msgspec.DecodeError):
                raise Refused(
                    f'a value in "{operation.column.name}" of {table.source.name} is nested too deeply, or has too '
                    "long a number, to be read. Remove the column."
                ) from None
    if len(columns) > len(table.columns):
        rows = [row[: len(table.columns)] for row in rows]
    return b"\n".join([*map(b"\t".join, rows), b""])


def _applied(operation: Edit | Filter, rows: list[Row], position: int) -> list[Row]:
    """Values repeat, as accounts and regions do, so each distinct one is worked on once in a batch."""
    cells = {row[position] for row in rows}
    if isinstance(operation, Filter):
        dropped = set(filter(operation.drops, cells))
        return [row for row in rows if row[position] not in dropped]
    edited = {cell: cell if cell == NULL else operation.apply(cell) for cell in cells}
    for row in rows:
        row[position] = edited[row[position]]
    return rows
