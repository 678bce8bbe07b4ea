"""The derive stage: the analyses' facts are read while the rows are scanned, and stored once the edges are."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import IO, Any

import orjson
from msgspec import Struct, field
from psycopg import sql
from psycopg.adapt import Dumper

from awsrel_pg import globs
from awsrel_pg.analyses import all_analyses
from awsrel_pg.analyses.facts import (
    UNREADABLE,
    Changes,
    Facts,
    FactTable,
    Reader,
    SharedTable,
    SyncedRow,
    Values,
    decoder,
)
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.resolve.scanner import ScannedRow
from awsrel_pg.rules.facts import Catalog

UNREAD_ROWS = FactTable("awsrel_unread_rows", ("analysis",), keeps_previous=True)

_ROW_COLUMNS = ("row_table", "row_id", "row_group", "row_scope")


class FactBatch(Struct):
    """The facts of some scanned rows, by the name of their table."""

    own: dict[str, list[Values]] = field(default_factory=dict)
    shared: list[tuple[str, Hashable, list[Values]]] = field(default_factory=list)


def readable_columns(table: SyncedTable, skip_columns: Collection[str]) -> set[str]:
    is_skipped = globs.matcher(skip_columns)
    return {name for name in table.columns if not is_skipped(name) and not is_skipped(f"{table.name}.{name}")}


def _readers_of(table: str, columns: Collection[str]) -> Iterator[tuple[str, Reader]]:
    for analysis in all_analyses():
        for reader in analysis.readers():
            if reader.table == table or (
                "*" in reader.table and globs.matcher([reader.table])(table) and set(reader.columns) & set(columns)
            ):
                yield analysis.name, reader


class FactReader:
    """Runs the readers of one synced table, on rows whose cells are `columns`: those given, then any more it needs."""

    def __init__(
        self,
        table: SyncedTable,
        readable: Collection[str] | None,
        given: Sequence[str],
        known: set[tuple[SharedTable, Hashable]],
    ) -> None:
        """`readable` is None for a table that the run skips."""
        self._table, self._known = table.name, known
        self._readers = [] if readable is None else list(_readers_of(table.name, readable))
        wanted = [
            name
            for _, reader in self._readers
            for name in (*reader.columns, *reader.optional)
            if name in (readable or ())
        ]
        self.columns = tuple(dict.fromkeys([*given, *wanted]))
        self._decoders = {name: (self.columns.index(name), decoder(table.columns[name])) for name in wanted}

    def read(self, rows: Iterable[ScannedRow]) -> FactBatch:
        batch, facts = FactBatch(own=defaultdict(list)), Facts(self._known)
        for scanned in rows if self._readers else ():
            place = scanned.origin.place
            row = SyncedRow(
                self._table, self._decoders, scanned.cells, arn=scanned.arn, account=place.account, region=place.region
            )
            for analysis, reader in self._readers:
                before = len(facts.own)
                try:
                    reader.read(row, facts)
                except UNREADABLE:
                    facts.own[before:] = [(UNREAD_ROWS, (analysis,))]
            if facts.own:
                start = self._table, row.cq_id, place.group, f"{place.group}\t{place.source}\t{place.account}"
                for table, values in facts.own:
                    batch.own[table.name].append(start + values)
                facts.own.clear()
        batch.shared = [(table.name, key, values) for table, key, values in facts.shared]
        return batch


class FactWriter(ExitStack):
    """Keeps the scan's facts on disk until they can be written, since a connection copies to one table at a time."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = connection
        self._waiting: dict[str, IO[bytes]] = defaultdict(self._new_file)
        self._keys: dict[str, set[Hashable]] = defaultdict(set)

    def _new_file(self) -> IO[bytes]:
        return self.enter_context(tempfile.TemporaryFile())

    def keep(self, batch: FactBatch) -> None:
        for table, rows in batch.own.items():
            pickle.dump(rows, self._waiting[table])
        for table, key, rows in batch.shared:
            if key not in self._keys[table]:
                self._keys[table].add(key)
                pickle.dump([(key, *values) for values in rows], self._waiting[table])

    def write(self, pass_id: int, catalog: Catalog, *, is_everything: bool) -> None:
        """Replaces the facts of the rows in awsrel_changed_rows, then lets each analysis link them."""
        started = self._connection.execute(query("derive/begin").format(pass_id=pass_id))
        ((changed_tables, groups_turned),) = started.set_result(-1)
        tables = [UNREAD_ROWS, *(table for analysis in all_analyses() for table in analysis.tables)]
        shrunk = self._remove([table for table in tables if isinstance(table, FactTable)], pass_id)
        for table in tables:
            if isinstance(table, SharedTable):
                self._remove_shared(table)
            if table.name in self._waiting:
                self._copy(table, pass_id)
        for table in tables:
            if isinstance(table, SharedTable) and any(user in shrunk for user, _ in table.used_by):
                self._remove_unused(table)
        self._analyze([table.name for table in tables if table.name in self._waiting])
        changes = Changes(pass_id, frozenset(changed_tables), is_everything or groups_turned, catalog)
        for analysis in all_analyses():
            if analysis.link:
                analysis.link(self._connection, changes)

    def _remove(self, tables: Sequence[FactTable], pass_id: int) -> set[FactTable]:
        """Returns the tables from which a fact was deleted."""
        statements = [
            query("derive/remove_facts").format(
                table=sql.Identifier(table.name), pass_id=pass_id, keeps_previous=table.keeps_previous
            )
            for table in tables
        ]
        results = self._connection.execute(sql.SQL(";\n").join(statements)).results()
        return {table for table, result in zip(tables, results, strict=True) if result.rowcount}

    def _remove_shared(self, table: SharedTable) -> None:
        """A stored key's rows are replaced, because a newer reader may make others of the same content."""
        if keys := list(self._keys[table.name]):
            names = sql.Identifier(table.name), sql.Identifier(table.columns[0])
            self._connection.execute(sql.SQL("delete from {} where {} = any({})").format(*names, keys))

    def _remove_unused(self, table: SharedTable) -> None:
        unused = [
            sql.SQL("not exists (select from {} f where f.{} = s.{})").format(
                *map(sql.Identifier, (user.name, column, table.columns[0]))
            )
            for user, column in table.used_by
        ]
        statement = sql.SQL("delete from {} s where {}")
        self._connection.execute(statement.format(sql.Identifier(table.name), sql.SQL(" and ").join(unused)))

    def _copy(self, table: FactTable | SharedTable, pass_id: int) -> None:
        is_own = isinstance(table, FactTable)
        columns = ("added_in", *_ROW_COLUMNS, *table.columns) if is_own else table.columns
        statement = sql.SQL("copy {} ({}) from stdin").format(
            sql.Identifier(table.name), sql.SQL(", ").join(map(sql.Identifier, columns))
        )
        start = (pass_id,) if is_own else ()
        with self._connection.cursor() as cursor:
            cursor.adapters.register_dumper(dict, _JsonDumper)
            cursor.adapters.register_dumper(str, _TextDumper)
            with cursor.copy(statement) as copy:
                for rows in _unpickled(self._waiting[table.name]):
                    for values in rows:
                        copy.write_row(start + values)

    def _analyze(self, tables: Sequence[str]) -> None:
        for (statement,) in self._connection.execute(query("derive/stale_statistics"), [tables]).fetchall():
            self._connection.execute(statement)


def record_inputs(
    connection: Connection, tables: Mapping[str, SyncedTable], sources: Collection[str], skip_columns: Collection[str]
) -> None:
    """Notes which of the tables and columns that each analysis wants were there to be read."""
    wanted: dict[tuple[str, str], set[str]] = defaultdict(set)
    for analysis in all_analyses():
        for reader in analysis.readers():
            if "*" not in reader.table:
                wanted[analysis.name, reader.table].update(reader.columns)
    connection.execute("delete from awsrel_fact_inputs")
    with connection.cursor().copy("copy awsrel_fact_inputs from stdin") as copy:
        for (name, table), columns in wanted.items():
            if table not in tables:
                copy.write_row((name, table, "absent", []))
            elif table not in sources:
                copy.write_row((name, table, "skipped" if tables[table].readable else "unreadable", []))
            else:
                copy.write_row((name, table, "read", sorted(columns - readable_columns(tables[table], skip_columns))))


def _unpickled(file: IO[bytes]) -> Iterator[list[Values]]:
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


# PostgreSQL's text cannot hold a NUL, which JSON inside a string can spell.
class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "").encode()


class _JsonDumper(Dumper):
    def dump(self, obj: dict[str, Any]) -> bytes:
        # Escaped backslashes are set aside first, or the text `\u0000` would lose its end.
        return orjson.dumps(obj).replace(b"\\\\", b"\0").replace(b"\\u0000", b"").replace(b"\0", b"\\\\")
