"""Bringing the stored edges, rows and gaps into line with a scan's output, inside the run's one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.background import Background
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.changes import Listing
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.workers.output import EDGE_COLUMNS, GAP_COLUMNS, RESOURCE_COLUMNS, Output
from awsrel_pg.job.write.copying import copy_in_turns, deferred_indexes
from awsrel_pg.job.write.statements import execute, is_quicker_by_index, statement
from awsrel_pg.schema.install import EDGE_TABLE

MIN_WAVE_ROWS = 200
MAX_WAVE_BYTES = 32_000_000
ANALYZE_SHARE = 0.1  # The planner's statistics are renewed once this share of the edges is new or gone.

# Where an output's edges, rows and gaps go. History reads what was added from the last two tables.
_STORED = EDGE_TABLE, "awsrel_resources", "awsrel_row_gaps"
_STAGED = "awsrel_staged_edges", "awsrel_staged_resources", "awsrel_staged_gaps"
_ADDED = "awsrel_added_edges", "awsrel_inserted_resources"
_COLUMNS = {
    table: columns
    for tables in (_STORED, _STAGED, _ADDED)
    for table, columns in zip(tables, (EDGE_COLUMNS, RESOURCE_COLUMNS, GAP_COLUMNS), strict=False)
}


class Written(NamedTuple):
    added: int
    removed: int


def fill(connection: Connection, scope: Scope, outputs: Iterable[Output], *, is_new: bool) -> Written:
    """Writes straight to tables that hold none of the scope's rows. `is_new` if this transaction created them."""
    execute(connection, "remove_gaps", scope)
    parts = (part for output in outputs for part in _parts(output, _STORED))
    with deferred_indexes(connection, _STORED[:2] if is_new else ()):
        return Written(copy_in_turns(connection, parts, _COLUMNS, freeze=is_new)[EDGE_TABLE], 0)


class Merge:
    """Writes only what differs from the stored. It does so in waves, while the scan goes on."""

    def __init__(self, writer: Background, scope: Scope, plan: Plan) -> None:
        self._writer, self._connection, self._scope, self._plan = writer, writer.connection, scope, plan
        self._added = self._removed = 0
        writer.start(lambda: execute(self._connection, "stage", scope))

    def start_removing(self, gone: Listing) -> None:
        """Deletes the rows that have gone, which need not wait for the scan."""
        if gone.by_id or gone.whole:
            self._writer.start(partial(self._remove, "list_gone_rows", **gone.parameters))

    def changed_rows(self, outputs: Iterable[Output]) -> Written:
        """Merges the outputs of the rows that may have changed."""
        wave: list[Output] = []
        rows = size = 0
        for output in outputs:
            wave.append(output)
            rows, size = rows + output.rows, size + len(output.edges) + len(output.resources)
            if size > MAX_WAVE_BYTES:
                self._writer.wait()
            if (rows >= MIN_WAVE_ROWS or size > MAX_WAVE_BYTES) and not self._writer.is_busy:
                self._writer.start(partial(self._wave, wave))
                wave, rows, size = [], 0, 0
        self._writer.wait()
        self._wave(wave)
        return Written(self._added, self._removed)

    def every_row(self, outputs: Iterable[Output], kept_tables: list[str]) -> Written:
        """Checks every stored edge against a scan of every row, whoever wrote it, but for those of the kept tables."""
        self._writer.wait()
        execute(self._connection, "remove_gaps", self._scope)
        self._copy(outputs)
        self._remove("list_unmet_rows")
        self._merge("stored_in_scope", kept=kept_tables, **self._described("awsrel_staged_resources"))
        return Written(self._added, self._removed)

    def _wave(self, outputs: Sequence[Output]) -> None:
        self._copy(outputs)
        if not all(output.is_new for output in outputs):
            self._merge("stored_of_staged", **self._described("awsrel_staged_resources"))

    def _copy(self, outputs: Iterable[Output]) -> None:
        self._added += copy_in_turns(self._connection, _new_or_staged(outputs), _COLUMNS, freeze=False)[EDGE_TABLE]

    def _remove(self, listing: str, **values: object) -> None:
        """`listing` is the statement that lists the rows."""
        execute(self._connection, listing, self._scope, **values)
        described = self._described("awsrel_gone_rows")
        self._removed += execute(self._connection, "remove_gone_rows", self._scope, **described).rowcount

    def _merge(self, stored_edges: str, **values: object) -> None:
        """Makes the stored rows equal to the staged. `stored_edges` is the query of the edges to compare."""
        stored = statement(stored_edges, self._scope, **values)
        merging = [
            statement(f"merge_{name}", self._scope, stored=stored, **values) for name in ("edges", "resources", "gaps")
        ]
        results = self._connection.execute(sql.SQL(";\n").join([*merging, query("run/unstage")])).results()
        _, removed, _, added, *_ = (result.rowcount for result in results)
        self._added, self._removed = self._added + added, self._removed + removed

    def _described(self, table: str) -> dict[str, object]:
        """What the statements about a temporary table's rows have to know."""
        described = execute(self._connection, "describe_rows", self._scope, rows=sql.Identifier(table))
        ((groups, rows),) = described.set_result(-1)
        return {"groups": groups, "by_index": is_quicker_by_index(rows, self._plan)}


def analyze(connection: Connection, scope: Scope, written: Written, edges: int) -> None:
    if written.added + written.removed > edges * ANALYZE_SHARE:
        execute(connection, "analyze", scope)


def _parts(output: Output, tables: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    return zip(tables, (output.edges, output.resources, output.gaps), strict=False)


def _new_or_staged(outputs: Iterable[Output]) -> Iterator[tuple[str, bytes]]:
    """A new row has nothing to be compared with, so it is written at once."""
    for output in outputs:
        yield from _parts(output, _STORED if output.is_new else _STAGED)
        if output.is_new:
            yield from _parts(output, _ADDED)
