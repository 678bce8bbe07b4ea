"""Running the analyses' readers on scanned rows, and turning their facts into COPY data."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from io import BytesIO
from typing import Any

import orjson
from msgspec import Struct
from psycopg import Copy, DataError
from psycopg.adapt import Dumper
from psycopg.copy import FileWriter

from awsrel_pg import globs
from awsrel_pg.analyses import all_analyses
from awsrel_pg.analyses.facts import UNREADABLE, Facts, FactTable, Reader, SharedTable, SyncedRow, Values, decoder
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.job.read.plan import TablePlan
from awsrel_pg.job.workers.skipping import PartlyRead, guarded
from awsrel_pg.resolve.cells import Position
from awsrel_pg.resolve.scanner import ScannedRow

ROW_COLUMNS = ("row_table", "row_id", "row_group", "row_scope")  # These start each row of a fact table.
UNREAD_ROWS = FactTable("awsrel_unread_rows", ("analysis",), keeps_previous=True)


class FactBatch(Struct):
    """The facts of some scanned rows in COPY's text format, by the name of their table."""

    own: dict[str, bytes] = {}
    shared: list[tuple[str, Hashable, bytes]] = []  # Each with its key.


def readable_columns(table: SyncedTable, skip_columns: Collection[str]) -> set[str]:
    is_skipped = _skip_test(table.name, skip_columns)
    return {name for name in table.columns if not is_skipped(name)}


def _skip_test(table: str, skip_columns: Collection[str]) -> Callable[[str], bool]:
    matches = globs.matcher(skip_columns)
    return lambda path: matches(path) or matches(f"{table}.{path}")


def readers_of(table: str, columns: Collection[str]) -> Iterator[tuple[str, Reader]]:
    """The readers of a table that has these columns, each with the name of its analysis."""
    by_table = _readers_by_table()
    yield from by_table.get(table, ())
    for analysis, reader in by_table["*"]:
        if not set(reader.columns).isdisjoint(columns) and globs.matcher([reader.table])(table):
            yield analysis, reader


@cache
def _readers_by_table() -> dict[str, list[tuple[str, Reader]]]:
    """Those whose table is a glob are under `*`."""
    readers: dict[str, list[tuple[str, Reader]]] = defaultdict(list)
    for analysis in all_analyses():
        for reader in analysis.readers():
            readers["*" if "*" in reader.table else reader.table].append((analysis.name, reader))
    return readers


class FactReader:
    """Runs the readers of one synced table, on rows whose cells are `columns`: those given, then any more it needs."""

    def __init__(
        self,
        connection: Connection,
        plan: TablePlan,
        skip_columns: Collection[str],
        given: Sequence[str],
        known: set[tuple[SharedTable, Hashable]],
    ) -> None:
        self._table, self._known = plan.table.name, known
        readable = readable_columns(plan.table, skip_columns)
        is_skipped = _skip_test(self._table, skip_columns)
        self._readers = [
            (analysis, guarded(reader, self._table, skip_columns, is_skipped) if skip_columns else reader)
            for analysis, reader in (readers_of(self._table, readable) if plan.is_source else ())
        ]
        wanted = [name for _, reader in self._readers for name in (*reader.columns, *reader.optional)]
        types = {name: plan.table.columns[name] for name in wanted if name in readable}
        self.columns = tuple(dict.fromkeys([*given, *types]))
        self._decoders = {name: (self.columns.index(name), decoder(kind)) for name, kind in types.items()}
        self._root = Position("", is_skipped)
        self._cursor = connection.cursor()  # It only lends its adapters, and sends nothing.
        self._cursor.adapters.register_dumper(dict, _JsonDumper)
        self._cursor.adapters.register_dumper(list, _ArrayDumper)

    def read(self, rows: Iterable[ScannedRow]) -> FactBatch:
        own: dict[str, list[Values]] = defaultdict(list)
        facts = Facts(self._known)
        for scanned in rows if self._readers else ():
            place = scanned.origin.place
            row = SyncedRow(
                self._table,
                self._decoders,
                scanned.cells,
                arn=scanned.arn,
                account=place.account,
                region=place.region,
                root=self._root,
            )
            for analysis, reader in self._readers:
                before = len(facts.own)
                try:
                    reader.read(row, facts)
                except PartlyRead:
                    facts.add(UNREAD_ROWS, analysis)
                except UNREADABLE:
                    facts.own[before:] = [(UNREAD_ROWS, (analysis,))]
            if facts.own:
                start = self._table, row.cq_id, place.group, f"{place.group}\t{place.source}\t{place.account}"
                for table, values in facts.own:
                    own[table.name].append(start + values)
                facts.own.clear()
        return FactBatch(
            {table: self._encode(found) for table, found in own.items()},
            [(table.name, key, self._encode([(key, *one) for one in found])) for table, key, found in facts.shared],
        )

    def _encode(self, rows: Sequence[Values]) -> bytes:
        try:
            return self._as_copy_data(rows)
        except DataError:  # PostgreSQL's text cannot hold a NUL, which JSON inside a string can spell.
            return self._as_copy_data(_without_nul(rows))

    def _as_copy_data(self, rows: Iterable[Values]) -> bytes:
        data = BytesIO()
        with Copy(self._cursor, writer=FileWriter(data)) as copy:
            for row in rows:
                copy.write_row(row)
        return data.getvalue()


def _without_nul(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\0", "")
    return type(value)(map(_without_nul, value)) if type(value) in (list, tuple) else value


class _ArrayDumper(Dumper):
    """psycopg's own searches each list for its type, which COPY does not need, and is far slower."""

    def dump(self, obj: list[str | int | None]) -> bytes:
        elements = [
            "NULL" if element is None else '"' + str(element).replace("\\", "\\\\").replace('"', '\\"') + '"'
            for element in obj
        ]
        return b"{%s}" % ",".join(elements).replace("\0", "").encode()


class _JsonDumper(Dumper):
    def dump(self, obj: dict[str, Any]) -> bytes:
        # Escaped backslashes are set aside first, or the text `\u0000` would lose its end.
        return orjson.dumps(obj).replace(b"\\\\", b"\0").replace(b"\\u0000", b"").replace(b"\0", b"\\\\")
