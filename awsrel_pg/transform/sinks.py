"""Where transformed rows go when they do not go straight into the copy."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from typing import IO

from awsrel_pg.transform.plan import Column, TablePlan
from awsrel_pg.transform.values import NULL

# A sink takes a table's rows, as batches of COPY's text format with the given columns.
Write = Callable[[bytes], object]
Sink = Callable[[TablePlan, Sequence[Column]], AbstractContextManager[Write]]


@contextmanager
def discard(_table: TablePlan, _columns: Sequence[Column]) -> Iterator[Write]:
    yield lambda _batch: None


@contextmanager
def check_key(table: TablePlan, columns: Sequence[Column]) -> Iterator[Write]:
    """For a dry run: refuses the rows that the copy's primary key would, and discards the others."""
    positions = [columns.index(column) for column in table.key]

    def write(batch: bytes) -> None:
        rows = (line.split(b"\t") for line in batch.split(b"\n")[:-1])
        keys = [[row[position] for position in positions] for row in rows]
        if any(NULL in key for key in keys):
            raise table.key_refusal(is_null=True)
        try:
            seen.executemany("insert into seen values (?)", ([b"\t".join(key)] for key in keys))
        except sqlite3.IntegrityError:
            raise table.key_refusal(is_null=False) from None

    if not (table.key and table.key_steps):
        yield lambda _batch: None
        return
    with closing(sqlite3.connect("")) as seen:  # A temporary file, so that memory stays flat.
        seen.execute("create table seen (key primary key) without rowid")
        yield write


@dataclass
class Spool:
    """Holds the rows back in a file until all have passed the checks.

    Rows that are rolled back stay in a database's files and write-ahead log, where its owner can read them.
    """

    file: IO[bytes]
    tables: list[tuple[TablePlan, Sequence[Column], list[int]]] = field(default_factory=list)  # With batches' sizes.

    @contextmanager
    def sink(self, table: TablePlan, columns: Sequence[Column]) -> Iterator[Write]:
        sizes: list[int] = []
        self.tables.append((table, columns, sizes))
        yield lambda batch: sizes.append(self.file.write(batch))

    def replay(self, sink: Sink) -> None:
        self.file.seek(0)
        for table, columns, sizes in self.tables:
            with sink(table, columns) as write:
                for size in sizes:
                    write(self.file.read(size))
