"""Giving each edge its source row's new `_cq_sync_time`, without scanning the row."""

from collections import defaultdict
from collections.abc import Mapping

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row, read_each
from awsrel_pg.job.changes import Places, in_any_group
from awsrel_pg.job.read.plan import Plan, TablePlan
from awsrel_pg.job.read.selects import Selection, Selects
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.write.statements import as_arrays, is_quicker_by_index, statement


def restamping(
    reader: Connection, plan: Plan, scope: Scope, written: Mapping[str, Mapping[str, Places]]
) -> sql.Composed:
    """The statements that restamp the edges of the rows in the places that were written."""
    rows = sum(plan.tables[name].rows for name, groups in written.items() if in_any_group(groups) is None)
    is_large = not is_quicker_by_index(rows, plan)
    by_source, by_row = [], []
    for name, groups in written.items():
        table, places = plan.tables[name], in_any_group(groups)
        # Where each source name has one sync time, reading all the edges once is quicker than listing many rows.
        if is_large and places is None and (times := _only_times(table, groups)):
            by_source += [(name, group, source, time) for (group, source), time in times.items()]
        else:
            by_row.append(
                (table.table, Selects(table, Selection(name, scope.slots, list(groups)), places).to_restamp())
            )

    listed: list[Row] = []
    for (synced, _), found in zip(by_row, read_each(reader, by_row), strict=True):
        listed += [(synced.name, *row) for row in found]
    statements = []
    if by_source:
        arrays = as_arrays(["tables", "groups", "sources", "times"], by_source)
        statements.append(statement("restamp_sources", scope, **arrays))
    if listed:
        by_index = is_quicker_by_index(sum(count for *_, count in listed), plan)
        arrays = as_arrays(["tables", "groups", "times", "ids"], listed)
        statements.append(statement("restamp_rows", scope, by_index=by_index, **arrays))
    return sql.SQL(";\n").join(statements)


def _only_times(table: TablePlan, groups: Mapping[str, Places]) -> dict[tuple[str, str], str | None]:
    """The sync time of each group and source name. Empty if one of them has several."""
    times = defaultdict(set)
    for sync in table.to_scan:
        if sync.group in groups:
            times[sync.group, sync.source or ""].add(sync.time)
    if any(len(held) > 1 for held in times.values()):
        return {}
    return {key: held.pop() for key, held in times.items()}
