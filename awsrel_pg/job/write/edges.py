"""Bringing the stored edges, rows and gaps into line with a scan's output, inside the run's one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.changes import Changes
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.workers.output import EDGE_COLUMNS, GAP_COLUMNS, RESOURCE_COLUMNS, Output
from awsrel_pg.job.write.copying import copy_in_turns, deferred_indexes
from awsrel_pg.job.write.statements import Background, as_arrays, execute, is_quicker_by_index, statement
from awsrel_pg.schema.install import EDGE_TABLE

MIN_WAVE_ROWS = 3_000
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

    def __init__(self, writer: Background, scope: Scope, plan: Plan, changes: Changes) -> None:
        self._writer, self._connection = writer, writer.connection
        self._scope, self._plan, self._changes = scope, plan, changes
        self._added = self._removed = 0
        writer.start(lambda: execute(self._connection, "stage", scope))

    def changed_rows(self, outputs: Iterable[Output]) -> Written:
        """Merges the outputs of the rows that may have changed."""
        tables = self._changes.tables.items()
        gone = [(name, group, ids) for name, table in tables for group, ids in table.gone.items()]
        if gone or self._changes.emptied:
            self._writer.start(partial(self._wave, [], gone=gone, scanned_whole=self._changes.emptied))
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
        self._wave(wave, scanned_whole=[(name, group) for name, table in tables for group in table.whole_groups])
        return self._finish()

    def every_row(self, outputs: Iterable[Output], kept_tables: list[str]) -> Written:
        """Checks every stored edge against a scan of every row, whoever wrote it, but for those of the kept tables."""
        self._writer.wait()
        execute(self._connection, "remove_gaps", self._scope)
        self._wave(outputs, kept_tables=kept_tables)
        return self._finish()

    def _wave(
        self,
        outputs: Iterable[Output],
        *,
        gone: Sequence[tuple[str, str, str]] = (),
        scanned_whole: Sequence[tuple[str, str]] = (),
        kept_tables: list[str] | None = None,
    ) -> None:
        """Stages some outputs and the rows that have gone, and merges them into the stored tables.

        A stored row has gone if it is listed in `gone`, or if no wave has met it though its table and group were
        `scanned_whole`. With `kept_tables` the outputs are those of every row, and every stored edge is checked.
        """
        connection, scope, is_full = self._connection, self._scope, kept_tables is not None
        self._added += copy_in_turns(connection, _new_or_staged(outputs), _COLUMNS, freeze=False)[EDGE_TABLE]
        staged = execute(
            connection,
            "stage_gone",
            scope,
            full=is_full,
            **as_arrays(["gone_tables", "gone_groups", "gone_ids"], gone),
            **as_arrays(["whole_tables", "whole_groups"], scanned_whole),
        )
        ((groups, rows),) = staged.set_result(-1)
        if not rows and not is_full:
            return
        values = {"groups": groups, "by_index": is_quicker_by_index(rows, self._plan), "kept": kept_tables}
        stored = statement("stored_in_scope" if is_full else "stored_of_staged", scope, **values)
        merging = [
            statement(f"merge_{name}", scope, stored=stored, **values) for name in ("edges", "resources", "gaps")
        ]
        results = connection.execute(sql.SQL(";\n").join([*merging, query("run/unstage")])).results()
        _, removed, _, added, *_ = (result.rowcount for result in results)
        self._added, self._removed = self._added + added, self._removed + removed

    def _finish(self) -> Written:
        execute(self._connection, "list_new_rows", self._scope)
        return Written(self._added, self._removed)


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
