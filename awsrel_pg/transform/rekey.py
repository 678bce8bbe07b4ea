"""Replacing the ids that would give a hidden value away.

`_cq_id` is an unsalted hash of a row's key, so anyone can test guesses at a key column against it.
"""

import hmac
import re
import uuid
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice

from psycopg import sql

from awsrel_pg.aws.ids import cq_id
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, reading
from awsrel_pg.transform.cells import NULL
from awsrel_pg.transform.plan import TablePlan
from awsrel_pg.transform.rows import split_rows
from awsrel_pg.transform.spelling import speller

ID_COLUMNS = ("_cq_id", "_cq_parent_id")
NEVER_IN_A_KEY = ("_cq_id", "_cq_sync_time", "_cq_source_name", "_cq_sync_group_id")
LIKELY_IN_A_KEY = re.compile(r"(?:^|_)(?:(arn|account_id|region|hash)|id|name|type|key|version)$")
MAX_KEY_COLUMNS = 8
MAX_GUESSES = 200_000

Row = dict[str, str | None]


def revealing_table(reader: Connection, tables: Sequence[TablePlan]) -> TablePlan | None:
    """The first table with hashed ids that cannot be shown to be independent of what the table loses."""
    for table in tables:
        lost = {column.origin for column in table.all_columns if column.lost} & set(table.source.columns)
        if lost := lost.difference(NEVER_IN_A_KEY):
            key: Sequence[str] | None = table.source.primary_key
            for row in _hashed_rows(reader, table.source):
                key = _key_of(row, key or ())
                if key is None or not lost.isdisjoint(key):
                    return table
    return None


def rekey(tables: Sequence[TablePlan], key: bytes) -> None:
    def keyed(cell: bytes) -> bytes:
        # Version 4 says that the id cannot be computed from the row.
        return str(uuid.UUID(bytes=hmac.digest(key, cell, "sha256")[:16], version=4)).encode()

    for table in tables:
        for column in table.columns:
            if column.origin in ID_COLUMNS:
                table.edit("Re-keying", column, keyed)
                column.record("rekeyed", [], lost=False)


def _hashed_rows(reader: Connection, table: SyncedTable) -> list[Row]:
    """Each row as the texts that CloudQuery hashes, the likely key columns first."""
    names = sorted(table.columns, key=_unlikeliness)
    statement = query("transform/hashed_rows").format(
        columns=sql.SQL(", ").join(map(sql.Identifier, names)),
        rows=table.rows,
        sync=sql.SQL("_cq_sync_time" if "_cq_sync_time" in names else "()"),
    )
    with reading(reader, table), reader.cursor().copy(statement) as copy:
        rows = split_rows(b"".join(copy))
    return [{name: _hashed(cell, table.columns[name]) for name, cell in zip(names, row, strict=True)} for row in rows]


def _unlikeliness(name: str) -> int:
    likely = LIKELY_IN_A_KEY.search(name)
    return 2 if not likely else 0 if likely[1] else 1


def _hashed(cell: bytes, column_type: str) -> str | None:
    if cell == NULL:
        return None
    text = speller(column_type)(cell)
    return re.sub(r"\.\d+", "", text) if column_type.startswith("timestamp") else text


def _key_of(row: Row, first_guess: Sequence[str]) -> Sequence[str] | None:
    names = [name for name in row if name not in NEVER_IN_A_KEY]
    guesses = islice(chain([[name for name in first_guess if name in names]], _subsets(names)), MAX_GUESSES)
    return next((key for key in guesses if cq_id({name: row[name] for name in key}) == row["_cq_id"]), None)


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    """Every small set, then every set of the first few names, of one more, and so on."""
    for size in (1, 2, 3):
        yield from combinations(names, size)
    for count, last in enumerate(names):
        for size in range(3, MAX_KEY_COLUMNS):
            yield from ((*others, last) for others in combinations(names[:count], size))
