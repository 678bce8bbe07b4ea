"""Streaming a query's rows in batches, through a server-side cursor."""

from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from itertools import islice
from operator import length_hint
from typing import cast

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row, SyncedTable, reading

FETCH_ROWS = 50_000  # for each round trip; they arrive in chunks, so this does not bound our memory
BATCH_ROWS = 500
BATCH_CHARACTERS = 4_000_000
LARGE_ROW_CHUNK = 8

Batches = AbstractContextManager[Iterator[list[Row]]]


def batches(connection: Connection, table: SyncedTable, select: sql.Composable) -> Batches:
    return closing(_fetch(connection, table, select))  # A stream left open keeps the connection locked.


def _fetch(connection: Connection, table: SyncedTable, select: sql.Composable) -> Generator[list[Row]]:
    large = table.toasted  # A row can then be so large that each batch must be measured.
    declare = sql.SQL("declare awsrel_rows no scroll cursor for {}").format(select)
    fetch = sql.SQL("fetch {} from awsrel_rows").format(FETCH_ROWS)
    with reading(connection, table, first=declare), connection.cursor(binary=True) as cursor:
        fetched = FETCH_ROWS
        while fetched == FETCH_ROWS:
            fetched = 0
            stream = cursor.stream(fetch, size=LARGE_ROW_CHUNK if large else BATCH_ROWS)
            with closing(cast("Generator[Row]", stream)) as rows:
                while batch := _measured(rows) if large else list(islice(rows, BATCH_ROWS)):
                    fetched += len(batch)
                    yield batch


def _measured(rows: Iterator[Row]) -> list[Row]:
    batch, size = [], 0
    for row in islice(rows, BATCH_ROWS):
        batch.append(row)
        size += sum(map(length_hint, row))
        if size > BATCH_CHARACTERS:
            break
    return batch
