"""Bringing the stored edges into line with a run's output, inside the run's one transaction."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

from psycopg import Cursor, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.install import EDGE_TABLE
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job import binary, tally
from awsrel_pg.job.output import EDGE_COLUMNS, GAP_COLUMNS, RESOURCE_COLUMNS, Output
from awsrel_pg.job.plan import Plan
from awsrel_pg.job.settings import Slots
from awsrel_pg.job.state import scope
from awsrel_pg.job.survey import Survey
from awsrel_pg.job.syncs import latest_times

ANALYZE_SHARE = 0.1  # of the edges, once that many are new or gone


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
        self._copy(outputs, EDGE_TABLE, "awsrel_resources", "awsrel_row_gaps", freeze=is_new)
        if indexes:
            self._connection.execute("; ".join(create for _, create in indexes))

    def merge(self, outputs: Iterable[Output], plan: Plan, *, full: bool) -> Changes:
        """Unless `full`, the output holds only the rows that may have changed."""
        self._execute("stage")
        self._copy(outputs, "awsrel_staged_edges", "awsrel_staged_resources", "awsrel_staged_gaps", freeze=False)
        scanned = sorted({(name, sync.group) for name, table in plan.tables.items() for sync in table.to_scan})
        gone = self._execute("stage_gone", full=full, settled=plan.settled, **_columns(["tables", "groups"], scanned))
        ((groups,),) = gone.set_result(-1)
        stored = self._query("stored_in_scope" if full else "stored_of_staged", kept=self.kept_tables, groups=groups)
        results = self._execute("merge_edges", stored=stored)
        *_, removed, _, added = (result.rowcount for result in results.results())
        self._execute("merge_resources", groups=groups)
        self._execute("merge_gaps")
        return Changes(added, removed)

    def analyze(self, changes: Changes, edges: int) -> None:
        if sum(changes) > edges * ANALYZE_SHARE:
            self._execute("analyze")

    def record_survey(self, plan: Plan, sources: Collection[str]) -> None:
        rows = {name: sum(sync.rows for sync in table.counting) for name, table in plan.tables.items()}
        tables = [
            (name, rows.get(name, 0), table.readable, name in sources) for name, table in self._found.tables.items()
        ]
        groups = [(*key, time) for key, time in plan.group_times.items()]
        self._execute(
            "record_survey",
            **_columns(["tables", "rows", "readable", "scanned"], tables),
            **_columns(["groups", "sources", "accounts", "times"], groups),
        )
        if self._appeared:
            self._execute("release_kept", tables=self._appeared)

    def record_slots(self, run_id: int, plan: Plan, fingerprints: tuple[str, str], edits: int | None) -> None:
        groups = _columns(["groups", "fingerprints"], list(plan.group_fingerprints.items()))
        self._execute("record_slots", run=run_id, rows=fingerprints[0], inputs=fingerprints[1], edits=edits, **groups)

    def _copy(self, outputs: Iterable[Output], edges: str, resources: str, gaps: str, *, freeze: bool) -> None:
        """One connection copies to one table at a time, so the edges stream and the rest waits on disk."""
        with tempfile.TemporaryFile() as later_resources, tempfile.TemporaryFile() as later_gaps:

            def edge_data() -> Iterator[bytes]:
                for output in outputs:
                    later_resources.write(output.resources)
                    later_gaps.write(output.gaps)
                    yield output.edges

            self._copy_to(edges, EDGE_COLUMNS, edge_data(), freeze=freeze)
            self._copy_to(resources, RESOURCE_COLUMNS, _chunks(later_resources), freeze=freeze)
            self._copy_to(gaps, GAP_COLUMNS, _chunks(later_gaps), freeze=False)

    def _copy_to(self, table: str, columns: Sequence[str], data: Iterable[bytes], *, freeze: bool) -> None:
        statement = sql.SQL("copy {} ({}) from stdin (format binary, freeze {})").format(
            sql.Identifier(table), sql.SQL(", ").join(map(sql.Identifier, columns)), freeze
        )
        with self._connection.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(binary.START)
            for chunk in data:
                copy.write(chunk)
            copy.write(binary.END)

    def _execute(self, name: str, **values: object) -> Cursor[Row]:
        return self._connection.execute(self._query(name, **values))

    def _query(self, name: str, **values: object) -> sql.Composed:
        """Values go in as literals, which lets a file hold several statements and the planner see the scope."""
        return query(f"run/{name}").format(**scope(self._slots, self._sync_group), **values)


def _columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, list[object]]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, 1 << 20), b"")
