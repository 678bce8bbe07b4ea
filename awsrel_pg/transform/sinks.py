"""Where transformed rows go on their way to the copy, or instead of it."""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from awsrel_pg.transform.plan import Column, TablePlan
from awsrel_pg.transform.values import NULL

MAX_PENDING_BATCHES = 32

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


@contextmanager
def in_background(sink: Sink) -> Iterator[Sink]:
    """Feeds a sink from a thread, so that the next table is read while the target finishes one and builds its key."""
    pending: deque[Future[Any]] = deque()

    def wait(leaving: int) -> None:
        while pending and (len(pending) > leaving or pending[0].done()):
            if error := pending.popleft().exception():
                pending.clear()  # Whatever follows fails only because of this.
                raise error

    def submit(work: Callable[[], Any]) -> Future[Any]:
        wait(MAX_PENDING_BATCHES)
        pending.append(thread.submit(work))
        return pending[-1]

    @contextmanager
    def background_sink(table: TablePlan, columns: Sequence[Column]) -> Iterator[Write]:
        write = submit(lambda: open_table.enter_context(sink(table, columns)))
        yield lambda batch: submit(lambda: write.result()(batch))
        submit(open_table.close)

    with ExitStack() as open_table:
        thread = ThreadPoolExecutor(max_workers=1)
        try:
            yield background_sink
            wait(0)
        except Exception:
            wait(0)  # An earlier table's failure comes first.
            raise
        finally:
            thread.shutdown(cancel_futures=True)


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
