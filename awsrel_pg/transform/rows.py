"""Streaming one table's rows through its operations, a batch at a time."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, compress, repeat
from typing import Any

from psycopg import sql

from awsrel_pg.config.validation import blaming
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import reading
from awsrel_pg.errors import Refused
from awsrel_pg.transform.documents import Taken
from awsrel_pg.transform.plan import Column, Edit, Filter, Hide, Operation, TablePlan
from awsrel_pg.transform.planner import Checks
from awsrel_pg.transform.repeats import hidden_values
from awsrel_pg.transform.values import NULL, UNREADABLE

BATCH_BYTES = 128 * 1024

# A batch is held column by column. Under a Column are its cells as the operations leave them, and under its name its
# cells as they were synced. "rest" has the columns that are not split off, and "hidden" what the operations hid.
Cells = dict[Column | str, Sequence[Any]]


class Batch:
    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.dropped: list[Cells] = []

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def drop(self, goes: Sequence[bool]) -> None:
        if any(goes):
            stays = [not one for one in goes]
            self.dropped.append({key: list(compress(cells, goes)) for key, cells in self.cells.items()})
            self.cells = {key: list(compress(cells, stays)) for key, cells in self.cells.items()}


class TableRows:
    """Only the columns that are worked on are read first and split off. The rest of each row stays one string."""

    def __init__(
        self,
        table: TablePlan,
        checks: Checks,
        searched_operations: Sequence[Hide],
        unsearched_columns: Sequence[Column],
        linking_columns: Collection[str],
    ) -> None:
        self.table, self._checks = table, checks
        self._searched_operations, self._unsearched = searched_operations, unsearched_columns
        filters = [one for one in table.operations if isinstance(one, Filter)]
        needed = {*table.columns, *(one.column for one in filters), *(one.column for one in searched_operations)}
        self._operations = [one for one in table.operations if one.column in needed]
        self._links = {one.origin: one for one in table.all_columns if one.origin and one.origin in linking_columns}

        worked_on = [one.column for one in self._operations]
        self._split = list(dict.fromkeys([*worked_on, *self._links.values(), *unsearched_columns]))
        self._split_and_searched = [
            one for one in table.columns if one in self._split and one not in unsearched_columns
        ]
        self._rest = [one for one in table.columns if one not in self._split]

    @property
    def searched(self) -> list[Column]:
        """The columns in the text that `transform` returns."""
        return [*self._split_and_searched, *self._rest]

    @property
    def written(self) -> list[Column]:
        """The columns in the text that `format` returns."""
        return [*self._unsearched, *self.searched]

    @property
    def is_untouched(self) -> bool:
        """Whether the rows that are read can be written as they are."""
        return not self._operations and [*self._split, *self._rest] == self.written and not self._links

    @contextmanager
    def read(self, reader: Connection) -> Iterator[Iterator[bytes]]:
        source = self.table.source
        columns = sql.SQL(", ".join(column.read for column in (*self._split, *self._rest)))
        statement = sql.SQL("copy (select {} from {}) to stdout").format(columns, source.rows)
        with reading(reader, source), reader.cursor().copy(statement) as lines:
            yield _batches(lines)

    def parse(self, text: bytes) -> Batch:
        rows = map(bytes.split, text[:-1].split(b"\n"), repeat(b"\t"), repeat(len(self._split)))
        keys: list[Column | str] = [*self._split, "rest"]
        cells: Cells = dict(zip(keys, zip(*rows, strict=True), strict=False))
        return Batch(cells | {name: cells[column] for name, column in self._links.items()})

    def transform(self, batch: Batch) -> Sequence[bytes]:
        """Applies the operations. Returns the part of each row in which repeats are looked for."""
        for operation in self._operations:
            with blaming(operation.label), self._readable(operation.column):
                self._apply(operation, batch)
        columns = [batch.cells[column] for column in self._split_and_searched]
        return _joined([*columns, batch.cells["rest"]] if self._rest else columns) or [b""] * len(batch)

    def format(self, batch: Batch, searched_text: Sequence[bytes]) -> bytes:
        columns = [batch.cells[column] for column in self._unsearched]
        return b"\n".join([*_joined([*columns, searched_text] if self.searched else columns), b""])

    def _apply(self, operation: Operation, batch: Batch) -> None:
        """Values repeat, as accounts and regions do, so each distinct one is worked on once in a batch."""
        cells = batch.cells[operation.column]
        self._try_on_dropped(operation, batch)
        if isinstance(operation, Filter):
            if matching := set(filter(operation.drops, set(cells))):
                batch.drop([cell in matching for cell in cells])
            return
        distinct = set(cells) - {NULL}
        if isinstance(operation, Edit):
            edited = dict(zip(distinct, map(operation.apply, distinct), strict=True))
        else:
            taken: dict[bytes, Taken] = {cell: [] for cell in distinct}
            edited = {cell: operation.apply(cell, taken[cell]) for cell in distinct}
            if operation in self._searched_operations:
                hidden = {cell: hidden_values(operation, values) for cell, values in taken.items()}
                earlier = batch.cells.get("hidden", repeat(()))
                batch.cells["hidden"] = [one + hidden.get(cell, ()) for one, cell in zip(earlier, cells, strict=False)]
        edited[NULL] = NULL
        batch.cells[operation.column] = list(map(edited.__getitem__, cells))

    def _try_on_dropped(self, operation: Operation, batch: Batch) -> None:
        """A path or a value that only dropped rows have is not misspelt, so the step must see those rows too."""
        if self._checks.like_cloudquery or all(label != operation.label for label, _ in self._checks.unmet):
            return
        for cell in set(chain.from_iterable(rows[operation.column] for rows in batch.dropped)):
            if isinstance(operation, Filter):
                operation.drops(cell)
            elif isinstance(operation, Hide) and not operation.is_whole and cell != NULL:
                operation.apply(cell, [])

    @contextmanager
    def _readable(self, column: Column) -> Iterator[None]:
        try:
            yield
        except UNREADABLE:
            raise Refused(
                f'a value in "{column.name}" of {self.table.source.name} is nested too deeply, or is too long, '
                "to be read. Remove the column."
            ) from None


def _joined(columns: Sequence[Sequence[bytes]]) -> Sequence[bytes]:
    return columns[0] if len(columns) == 1 else list(map(b"\t".join, zip(*columns, strict=True)))


def _batches(lines: Iterable[bytes | bytearray | memoryview]) -> Iterator[bytes]:
    batch = bytearray()
    for line in lines:
        batch += line
        if len(batch) >= BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    if batch:
        yield bytes(batch)
