"""Finding the rows that a run has to scan.

A row's edges and facts depend on three things: its own cells, what its lookups find in the index of targets, and the
rules. If a table's rules changed, all of it is scanned. Otherwise the search narrows in three steps:

1. The survey says in which places, meaning a table's accounts and regions, any row was written.
2. PostgreSQL compares the digests of the rows in those places with the stored ones.
3. Of the other rows, those that looked up a changed key have their lookups checked again. See dependants.py.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row, SyncedTable
from awsrel_pg.job.read.plan import Plan, TablePlan
from awsrel_pg.job.read.selects import Node, Selection, Selects
from awsrel_pg.job.read.survey import packed_places, place_checksums
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.state import Stored
from awsrel_pg.job.workers.tasks import Tasks
from awsrel_pg.job.write.statements import as_arrays

MAX_ROWS_TO_PICK = 200_000  # If more of a table's rows changed than this, or more than half, all of it is scanned.
MIN_ROWS_TO_PICK = 1_000  # This many are picked out however small the table is.

Places = list[int] | None  # None stands for all.


def _ids_by_group() -> dict[str, set[str]]:
    return defaultdict(set)


@dataclass
class TableChanges:
    """The rows of one table that need a scan, and those that have gone, by sync group."""

    whole_groups: list[str] = field(default_factory=list)  # All their rows need a scan.
    ids: dict[str, set[str]] = field(default_factory=_ids_by_group)  # New rows, and those whose cells changed.
    dependants: dict[str, set[str]] = field(default_factory=_ids_by_group)  # Only what they refer to changed.
    gone: dict[str, set[str]] = field(default_factory=_ids_by_group)


class Listing(NamedTuple):
    """Some stored rows."""

    by_id: list[tuple[str, str, str]]  # A table, a sync group, and ids with commas between them.
    whole: list[tuple[str, str]]  # A table and a sync group.

    @property
    def parameters(self) -> dict[str, object]:
        """The rows as the statements take them."""
        by_id = query("run/rows_by_id").format(**as_arrays(["tables", "groups", "ids"], self.by_id))
        return {"by_id": by_id, **as_arrays(["whole_tables", "whole_groups"], self.whole)}


@dataclass
class Changes:
    tables: dict[str, TableChanges] = field(default_factory=lambda: defaultdict(TableChanges))
    emptied: set[tuple[str, str]] = field(default_factory=set)  # The tables and groups that have no rows left.
    is_new: bool | None = None  # As in a Selection.

    def selections(self, scope: Scope) -> Iterator[Selection]:
        for name, table in self.tables.items():
            if table.whole_groups:
                yield Selection(name, scope.slots, table.whole_groups, is_new=self.is_new)
            if nodes := _nodes(table.ids):
                yield Selection(name, scope.slots, list(table.ids), nodes, is_new=self.is_new)
            if nodes := _nodes(table.dependants):
                yield Selection(name, scope.slots, list(table.dependants), nodes, is_new=False, keeps_facts=True)

    def gone(self) -> Listing:
        by_id = [row for name, table in self.tables.items() for row in _listed(name, table.gone)]
        return Listing(by_id, sorted(self.emptied))

    def with_outdated_facts(self) -> Listing:
        """The rows that have gone, and those whose facts the scan reads again."""
        by_id, whole = [], sorted(self.emptied)
        for name, table in self.tables.items():
            listed = _listed(name, table.ids) + _listed(name, table.gone)
            by_id += [(name, group, ids) for _, group, ids in listed if group not in table.whole_groups]
            whole += [(name, group) for group in table.whole_groups]
        return Listing(by_id, whole)

    def tables_and_groups(self) -> set[tuple[str, str]]:
        """Those in which a row is scanned or has gone."""
        return self.emptied | {
            (name, group)
            for name, table in self.tables.items()
            for group in (*table.whole_groups, *table.ids, *table.dependants, *table.gone)
        }


def _nodes(ids: Mapping[str, set[str]]) -> list[Node]:
    return [(cq_id, group) for group, held in ids.items() for cq_id in held]


def _listed(table: str, ids: Mapping[str, set[str]]) -> list[tuple[str, str, str]]:
    return [(table, group, ",".join(held)) for group, held in ids.items()]


def everything(plan: Plan, *, is_new: bool) -> Changes:
    tables = {name: TableChanges(table.groups_to_scan) for name, table in plan.tables.items()}
    return Changes(tables, is_new=is_new)


def written_places(plan: Plan, stored: Stored) -> dict[str, dict[str, Places]]:
    """Where rows were written or deleted since they were stored, by table and sync group.

    A table that is new, or whose rules changed, is left out: all its rows are scanned anyway.
    """
    written: dict[str, dict[str, Places]] = defaultdict(dict)
    for name, table in plan.tables.items():
        for group in table.groups_to_scan:
            if not stored.has_rules_of(table, group):
                continue
            before = stored.surveys[name, group]
            if before.index_hash != table.index_hash:  # The digest now covers other columns.
                written[name][group] = None
            elif before.places != (places := packed_places(table.syncs_of(group))):
                stored_places = set(place_checksums(before.places))
                if differences := stored_places.symmetric_difference(place_checksums(places)):
                    written[name][group] = _narrowed(table, {place for place, _ in differences}, len(stored_places))
    return written


def _narrowed(table: TablePlan, places: set[int], stored_places: int) -> Places:
    """The places to compare, or None if it is better to compare the whole table."""
    # Rows that share an id have one digest, and may stand in different places.
    return sorted(places) if table.has_unique_ids and 2 * len(places) < stored_places else None


class Comparison:
    """Finds the rows whose own cells changed, or whose table's rules did, and those that have gone."""

    def __init__(self, tasks: Tasks, stored: Stored, scope: Scope, written: dict[str, dict[str, Places]]) -> None:
        self._tasks, self._scope, self._changes = tasks, scope, Changes()
        self.queries: list[tuple[SyncedTable, sql.Composable]] = []
        present: set[tuple[str, str]] = set()
        for name, table in tasks.plan.tables.items():
            present.update((name, group) for group in table.groups_to_scan)
            whole = [group for group in table.groups_to_scan if not stored.has_rules_of(table, group)]
            self._changes.tables[name].whole_groups = whole
            if outdated := [group for group in whole if (name, group) in stored.tables]:
                selects = Selects(table, Selection(name, scope.slots, outdated))
                self.queries.append((table.table, selects.to_compare(None, limit=0)))
            if name in written:
                self.queries.append((table.table, self._of_digests(table, written[name])))
        self._changes.emptied = set(stored.tables - present)

    def changes(self, results: Iterable[list[Row]]) -> Changes:
        """Takes what the queries returned."""
        for (table, _), found in zip(self.queries, results, strict=True):
            changes = self._changes.tables[table.name]
            for group, changed, gone in found:
                if changed is None and group not in changes.whole_groups:
                    changes.whole_groups.append(group)
                if changed:
                    changes.ids[group].update(changed.split(","))
                if gone:
                    changes.gone[group].update(gone.split(","))
        return self._changes

    def _of_digests(self, table: TablePlan, groups: dict[str, Places]) -> sql.Composable:
        name, slots = table.table.name, self._scope.slots
        rows = sum(sync.rows for sync in table.to_scan if sync.group in groups) * slots.share
        limit = min(MAX_ROWS_TO_PICK, max(MIN_ROWS_TO_PICK, int(rows / 2)))
        selects = Selects(table, Selection(name, slots, list(groups)), in_any_group(groups))
        return selects.to_compare(self._tasks.reader(name).columns, limit)


def in_any_group(groups: Mapping[str, Places]) -> Places:
    if None in groups.values():
        return None
    return sorted({place for places in groups.values() for place in places or ()})
