"""Bringing the stored edges, rows and gaps into line with a scan's output, inside the run's one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.changes import Changes
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.workers.output import EDGE_COLUMNS, GAP_COLUMNS, RESOURCE_COLUMNS, Output
from awsrel_pg.job.write.copying import copy_in_turns, deferred_indexes
from awsrel_pg.job.write.statements import as_arrays, execute, is_quicker_by_index, statement
from awsrel_pg.schema.install import EDGE_TABLE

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


def merge(
    connection: Connection,
    scope: Scope,
    outputs: Iterable[Output],
    plan: Plan,
    changes: Changes,
    kept: list[str] | None,
) -> Written:
    """Writes only what differs from the stored.

    After a full scan every stored edge is checked, but for those of the `kept` tables. Otherwise `kept` is None, and
    the outputs hold only the rows that may have changed.
    """
    execute(connection, "stage", scope)
    copied = copy_in_turns(connection, _new_or_staged(outputs), _COLUMNS, freeze=False)
    gone = [(name, group, ids) for name, table in changes.tables.items() for group, ids in table.gone.items()]
    whole = [(name, group) for name, table in changes.tables.items() for group in table.whole_groups]
    staged = execute(
        connection,
        "stage_gone",
        scope,
        full=kept is not None,
        **as_arrays(["gone_tables", "gone_groups", "gone_ids"], gone),
        **as_arrays(["whole_tables", "whole_groups"], whole + changes.emptied),
    )
    ((groups, rows),) = staged.set_result(-1)
    if not rows and kept is None:
        return Written(copied[EDGE_TABLE], 0)
    values = {"groups": groups, "by_index": is_quicker_by_index(rows, plan), "kept": kept}
    stored = statement("stored_of_staged" if kept is None else "stored_in_scope", scope, **values)
    results = execute(connection, "merge_edges", scope, stored=stored).results()
    *_, removed, _, added = (result.rowcount for result in results)
    execute(connection, "merge_resources", scope, **values)
    execute(connection, "merge_gaps", scope)
    return Written(copied[EDGE_TABLE] + added, removed)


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
