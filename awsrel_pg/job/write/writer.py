"""Bringing the stored edges into line with a run's output, inside the run's one transaction."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, NamedTuple

from psycopg import Cursor, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job import tally
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.survey import Survey
from awsrel_pg.job.read.syncs import latest_times
from awsrel_pg.job.settings import Slots
from awsrel_pg.job.state import scope
from awsrel_pg.job.workers.output import EDGE_COLUMNS, GAP_COLUMNS, RESOURCE_COLUMNS, Output
from awsrel_pg.job.write import binary
from awsrel_pg.schema.install import EDGE_TABLE

ANALYZE_SHARE = 0.1  # of the edges, once that many are new or gone

Part = tuple[str, bytes]  # a table and COPY data for it

_STORED = EDGE_TABLE, "awsrel_resources", "awsrel_row_gaps"
_STAGED = "awsrel_staged_edges", "awsrel_staged_resources", "awsrel_staged_gaps"
_ADDED = "awsrel_added_edges"
_NEW_ROWS = "awsrel_new_resources"
_COLUMNS = {_ADDED: EDGE_COLUMNS, _NEW_ROWS: RESOURCE_COLUMNS} | {
    table: columns
    for tables in (_STORED, _STAGED)
    for table, columns in zip(tables, (EDGE_COLUMNS, RESOURCE_COLUMNS, GAP_COLUMNS), strict=True)
}


class Changes(NamedTuple):
    added: int
    removed: int


class Writer:
    def __init__(
        self, connection: Connection, found: Survey, slots: Slots, sync_group: str | None, kept: Collection[str]
    ) -> None:
        self._connection, self._found, self._slots, self._sync_group = connection, found, slots, sync_group
        self.kept_tables = [name for name in kept if name not in found.tables]
        self._appeared = [name for name in kept if name in found.tables]
        connection.execute(query("run/writer_settings"))

    @contextmanager
    def retiming(self, plan: Plan) -> Iterator[None]:
        """Has the server give all edges their table's latest sync time, while the block does other work."""
        latest = [
            (name, group, source, time)
            for name, table in plan.tables.items()
            for (group, source), time in latest_times(table.to_scan).items()
        ]
        with self._connection.pipeline():
            try:
                self._execute("retime", **_columns(["tables", "groups", "sources", "times"], latest))
                yield
            except BaseException:
                self._connection.cancel_safe()
                raise

    def settled_counts(self, plan: Plan) -> Counter[str]:
        tallies = self._execute("settled_tallies", settled=plan.settled) if plan.settled else ()
        counts: Counter[str] = Counter()
        for letters, rows in tallies:
            counts.update({name: count * rows for name, count in tally.count([letters]).items()})
        return counts

    def fill(self, outputs: Iterable[Output], *, is_new: bool) -> None:
        """Writes straight to tables that hold none of the run's rows. `is_new` if this transaction created them."""
        indexes = self._connection.execute(query("run/indexes")).fetchall() if is_new else []
        # Nobody else can see a new table, so its indexes can wait until it is full.
        if indexes:
            self._connection.execute("; ".join(drop for drop, _ in indexes))
        self._execute("remove_gaps")
        parts = (part for output in outputs for part in _parts(output, _STORED))
        self._copy(parts, streamed=EDGE_TABLE, frozen=_STORED[:2] if is_new else ())
        if indexes:
            self._connection.execute("; ".join(create for _, create in indexes))

    def merge(self, outputs: Iterable[Output], plan: Plan, *, full: bool) -> Changes:
        """Unless `full`, the output holds only the rows that may have changed."""
        self._execute("stage")
        copied = self._copy(_new_or_staged(outputs), streamed=_STAGED[0] if full else EDGE_TABLE)
        scanned = sorted({(name, sync.group) for name, table in plan.tables.items() for sync in table.to_scan})
        gone = self._execute("stage_gone", full=full, settled=plan.settled, **_columns(["tables", "groups"], scanned))
        ((groups,),) = gone.set_result(-1)
        stored = self._query("stored_in_scope" if full else "stored_of_staged", kept=self.kept_tables, groups=groups)
        results = self._execute("merge_edges", stored=stored)
        *_, removed, _, added = (result.rowcount for result in results.results())
        self._execute("merge_resources", groups=groups)
        self._execute("merge_gaps")
        return Changes(copied[EDGE_TABLE] + added, removed)

    def analyze(self, changes: Changes, edges: int) -> None:
        if sum(changes) > edges * ANALYZE_SHARE:
            self._execute("analyze")

    def record_survey(self, plan: Plan, sources: Collection[str]) -> None:
        rows = {name: sum(sync.rows for sync in table.counting) for name, table in plan.tables.items()}
        tables = [
            (name, rows.get(name, 0), table.readable, name in sources) for name, table in self._found.tables.items()
        ]
        self._execute(
            "record_survey",
            **_columns(["tables", "rows", "readable", "scanned"], tables),
        )
        if self._appeared:
            self._execute("release_kept", tables=self._appeared)

    def record_slots(self, run_id: int, plan: Plan, fingerprints: tuple[str, str], edits: int | None) -> None:
        groups = _columns(["groups", "fingerprints"], list(plan.group_fingerprints.items()))
        self._execute("record_slots", run=run_id, rows=fingerprints[0], inputs=fingerprints[1], edits=edits, **groups)

    def _copy(self, parts: Iterable[Part], *, streamed: str, frozen: Collection[str] = ()) -> Counter[str]:
        """One connection copies to one table at a time, so the others' data waits on disk. Counts each one's rows."""
        with ExitStack() as files:
            waiting: dict[str, IO[bytes]] = defaultdict(lambda: files.enter_context(tempfile.TemporaryFile()))

            def streamed_data() -> Iterator[bytes]:
                for table, data in parts:
                    if table == streamed:
                        yield data
                    elif data:
                        waiting[table].write(data)

            rows = Counter({streamed: self._copy_to(streamed, streamed_data(), freeze=streamed in frozen)})
            for table, file in waiting.items():
                rows[table] = self._copy_to(table, _chunks(file), freeze=table in frozen)
        return rows

    def _copy_to(self, table: str, data: Iterable[bytes], *, freeze: bool) -> int:
        statement = sql.SQL("copy {} ({}) from stdin (format binary, freeze {})").format(
            sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, _COLUMNS[table])), freeze
        )
        with self._connection.cursor() as cursor:
            with cursor.copy(statement) as copy:
                copy.write(binary.START)
                for chunk in data:
                    copy.write(chunk)
                copy.write(binary.END)
            return cursor.rowcount

    def _execute(self, name: str, **values: object) -> Cursor[Row]:
        return self._connection.execute(self._query(name, **values))

    def _query(self, name: str, **values: object) -> sql.Composed:
        """Values go in as literals, which lets a file hold several statements and the planner see the scope."""
        return query(f"run/{name}").format(**scope(self._slots, self._sync_group), **values)


def _parts(output: Output, tables: Sequence[str]) -> Iterator[Part]:
    return zip(tables, (output.edges, output.resources, output.gaps), strict=True)


def _new_or_staged(outputs: Iterable[Output]) -> Iterator[Part]:
    """A new row has nothing to be compared with, so its edges are written while the scan goes on."""
    for output in outputs:
        yield from _parts(output, _STORED if output.is_new else _STAGED)
        if output.is_new:
            yield _ADDED, output.edges
            yield _NEW_ROWS, output.resources


def _columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, list[object]]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, 1 << 20), b"")
