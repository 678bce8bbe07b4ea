"""Finding the rows that a run has to scan.

A row's edges and facts depend on three things: its own cells, what its lookups find in the index of targets, and the
rules. If a table's rules changed, all of it is scanned. Otherwise the search narrows in three steps:

1. The survey says in which places, meaning a table's accounts and regions, any row was written.
2. PostgreSQL compares the digests of the rows in those places with the stored ones.
3. Of the other rows, those that looked up a changed key have the checksum of their lookups taken again.
"""

import struct
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate, compress, count
from uuid import UUID

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import read_each
from awsrel_pg.job.read.plan import Plan, TablePlan
from awsrel_pg.job.read.selects import Selection, Selects
from awsrel_pg.job.read.survey import place_lines, place_of_line
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.state import Stored
from awsrel_pg.job.workers.tasks import Tasks
from awsrel_pg.resolve.index import LOOKUP_BYTES, Index

MAX_ROWS_TO_PICK = 200_000  # If more of a table's rows changed than this, or more than half, all of it is scanned.
MIN_ROWS_TO_PICK = 1_000  # This many are picked out however small the table is.

Places = list[int] | None  # None stands for all.


@dataclass
class TableChanges:
    """The rows of one table that need a scan, by sync group."""

    new_groups: list[str] = field(default_factory=list)  # All their rows do, and none of them is stored.
    whole_groups: list[str] = field(default_factory=list)  # All their rows do. A stored row that is not met has gone.
    ids: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    gone: dict[str, str] = field(default_factory=dict)  # The ids that no longer have a row, as an array literal.

    @property
    def is_listed(self) -> bool:
        """Whether `ids` and `gone` name every row that changed."""
        return not self.new_groups and not self.whole_groups


@dataclass
class Changes:
    tables: dict[str, TableChanges] = field(default_factory=lambda: defaultdict(TableChanges))
    emptied: list[tuple[str, str]] = field(default_factory=list)  # The tables and groups that have no rows left.

    def selections(self, scope: Scope) -> Iterator[Selection]:
        for name, table in self.tables.items():
            if table.new_groups:
                yield Selection(name, scope.slots, table.new_groups, is_new=True)
            if table.whole_groups:
                yield Selection(name, scope.slots, table.whole_groups)
            if nodes := [(cq_id, group) for group, ids in table.ids.items() for cq_id in ids]:
                yield Selection(name, scope.slots, list(table.ids), nodes)


def everything(plan: Plan, *, is_new: bool) -> Changes:
    changes = Changes()
    for name, table in plan.tables.items():
        (changes.tables[name].new_groups if is_new else changes.tables[name].whole_groups).extend(table.groups_to_scan)
    return changes


def written_places(plan: Plan, stored: Stored) -> dict[str, dict[str, Places]]:
    """Where rows were written or deleted since they were stored, by table and sync group.

    A table that is new, or whose rules changed, is left out: all its rows are scanned anyway.
    """
    written: dict[str, dict[str, Places]] = defaultdict(dict)
    for name, table in plan.tables.items():
        for group in table.groups_to_scan:
            before = stored.surveys.get((name, group))
            if before is None or before.rules_hash != table.rules_hash:
                continue
            if before.index_hash != table.index_hash:  # The digest now covers other columns.
                written[name][group] = None
            elif lines := _different_lines(before.places, place_lines(table.syncs_of(group))):
                written[name][group] = _narrowed(table, {place_of_line(line) for line in lines}, before.places)
    return written


def _different_lines(one: str, other: str) -> set[str]:
    return set() if one == other else set(one.split("\n")) ^ set(other.split("\n"))


def _narrowed(table: TablePlan, places: set[int], stored_lines: str) -> Places:
    """The places to compare, or None if it is better to compare the whole table."""
    # Rows that share an id have one digest, and may stand in different places.
    if not table.has_unique_ids or len(places) > stored_lines.count("\n") // 2:
        return None
    return sorted(places)


def changed_rows(tasks: Tasks, stored: Stored, scope: Scope, written: dict[str, dict[str, Places]]) -> Changes:
    """The rows whose own cells changed, or whose table's rules did."""
    plan, changes = tasks.plan, Changes()
    present = {(name, group) for name, table in plan.tables.items() for group in table.groups_to_scan}
    changes.emptied = sorted(stored.tables - present)
    for name, group in sorted(present):
        before = stored.surveys.get((name, group))
        if (name, group) not in stored.tables:
            changes.tables[name].new_groups.append(group)
        elif before is None or before.rules_hash != plan.tables[name].rules_hash:
            changes.tables[name].whole_groups.append(group)

    comparisons = []
    for name, groups in written.items():
        table, reader = plan.tables[name], tasks.reader(name)
        places = in_any_group(groups)
        rows = sum(sync.rows for sync in table.to_scan if sync.group in groups) * scope.slots.share
        limit = min(MAX_ROWS_TO_PICK, max(MIN_ROWS_TO_PICK, int(rows / 2)))
        selects = Selects(table, Selection(name, scope.slots, list(groups)), places)
        comparisons.append((table.table, selects.to_compare(reader.columns, limit)))

    for name, found in zip(written, read_each(tasks.connection, comparisons), strict=True):
        table_changes = changes.tables[name]
        for group, still_stored, changed, gone in found:
            if not still_stored and in_any_group(written[name]) is None:
                table_changes.new_groups.append(group)
            elif changed is None:
                table_changes.whole_groups.append(group)
                continue
            elif changed:
                table_changes.ids[group].update(changed.split(","))
            if gone:
                table_changes.gone[group] = gone
    return changes


def in_any_group(groups: Mapping[str, Places]) -> Places:
    if None in groups.values():
        return None
    return sorted({place for places in groups.values() for place in places or ()})


def add_dependants(
    changes: Changes, connection: Connection, plan: Plan, scope: Scope, index: Index, changed_keys: set[int] | None
) -> None:
    """Adds the rows whose lookups would now find something else. `changed_keys` is None if any key may have changed."""
    wanted = [
        (name, group)
        for name, table in plan.tables.items()
        for group in table.groups_to_scan
        if group not in (*changes.tables[name].new_groups, *changes.tables[name].whole_groups)
    ]
    if not wanted:
        return
    tables, groups = map(list, zip(*wanted, strict=True))
    select = query("run/stored_lookups").format(tables=tables, groups=groups, **scope.parameters)
    with connection.cursor(binary=True) as cursor:
        for name, group, is_volatile, ids, lengths, lookups, checksums in cursor.stream(select):
            ends = [0, *accumulate(_numbers("i", lengths))]  # Where each row's part of `lookups` ends.
            stored = _numbers("q", checksums)
            for row in range(len(ends) - 1) if is_volatile else _rows_that_looked_up(changed_keys, lookups, ends):
                if is_volatile or index.checksum(lookups[ends[row] : ends[row + 1]]) != stored[row]:
                    changes.tables[name].ids[group].add(str(UUID(bytes=ids[16 * row : 16 * row + 16])))


def _rows_that_looked_up(keys: set[int] | None, lookups: bytes, ends: list[int]) -> set[int] | range:
    """The positions of the rows that looked up one of the keys."""
    if keys is None:
        return range(len(ends) - 1)
    hits = compress(count(0, LOOKUP_BYTES), map(keys.__contains__, array("I", lookups)))
    return {bisect_right(ends, offset) - 1 for offset in hits}


def _numbers(code: str, packed: bytes) -> tuple[int, ...]:
    """Unpacks what PostgreSQL's send functions wrote."""
    return struct.unpack(f"!{len(packed) // struct.calcsize(code)}{code}", packed)
