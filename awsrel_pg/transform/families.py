"""Reading all the tables, parents first, and checking each row against its parents and its descendants.

Only one synced table may be locked at a time, so a child table cannot be joined to its parent. What the child needs
to know of the parent's rows goes into a temporary SQLite database instead, which also keeps memory flat.
"""

import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

from awsrel_pg.db.connection import Connection
from awsrel_pg.transform import steps
from awsrel_pg.transform.estate_wide import EstateWide
from awsrel_pg.transform.plan import Column, Hide, TablePlan
from awsrel_pg.transform.planner import Checks
from awsrel_pg.transform.repeats import Hidden, Repeats, Search
from awsrel_pg.transform.rows import Batch, Cells, TableRows
from awsrel_pg.transform.sinks import Sink, discard
from awsrel_pg.transform.values import NULL

SYNC_COLUMNS = ("_cq_sync_time", "_cq_sync_group_id")
# Values of these types are equal by chance all the time, so a removed one is not looked for.
UNSEARCHED_TYPES = ("boolean", "timestamp", "date", "time", "interval", "real", "double precision")


class Inheritance(NamedTuple):
    """What a row's children need to know of it and of its own ancestors."""

    is_dropped: bool = False
    hidden: tuple[Hidden, ...] = ()
    rows: tuple[tuple[str, bytes], ...] = ()  # Each is a synced table's name and a row, as its Search takes it.


NOTHING = Inheritance()
DROPPED = Inheritance(is_dropped=True)


class ParentRows:
    """The inheritance of each row of one table."""

    def __init__(self, table: TablePlan) -> None:
        # In append mode and with sync groups an id recurs in each sync, and its children belong to one of them.
        self.has_unique_ids = table.source.primary_key == ("_cq_id",)
        self._database = sqlite3.connect("")
        self._database.executescript("pragma journal_mode = off; create table row (id, sync, inheritance)")

    def close(self) -> None:
        self._database.close()

    def add(self, ids: Iterable[bytes], syncs: Iterable[bytes], inheritances: Iterable[Inheritance]) -> None:
        rows = (
            (row_id, sync, None if one is DROPPED else pickle.dumps(tuple(one)))
            for row_id, sync, one in zip(ids, syncs, inheritances, strict=False)
            if one != NOTHING or not self.has_unique_ids
        )
        self._database.executemany("insert into row values (?, ?, ?)", rows)

    def find(self, ids: Sequence[bytes], syncs: Sequence[bytes]) -> list[Inheritance]:
        self._database.execute("create index if not exists by_id on row (id, sync)")
        if self.has_unique_ids:
            by_id = self._select(set(ids))
            return [by_id[row_id][0] if row_id in by_id else NOTHING for row_id in ids]
        by_sync = defaultdict(set)
        for row_id, sync in zip(ids, syncs, strict=True):
            by_sync[sync].add(row_id)
        found: dict[tuple[bytes, bytes], Inheritance] = {}
        for sync, wanted in by_sync.items():
            same_sync = self._select(wanted, sync)
            found |= {(row_id, sync): _merged(rows, all) for row_id, rows in same_sync.items()}
            # Failing a parent in its own sync, a child goes if that of any other sync does.
            others = self._select(wanted - same_sync.keys())
            found |= {(row_id, sync): _merged(rows, any) for row_id, rows in others.items()}
        return [found.get(key, NOTHING) for key in zip(ids, syncs, strict=True)]

    def _select(self, ids: set[bytes], sync: bytes | None = None) -> dict[bytes, list[Inheritance]]:
        wanted, in_sync = list(ids - {NULL}), [] if sync is None else [sync]
        statement = f"select id, inheritance from row where id in ({','.join('?' * len(wanted))})"
        found = defaultdict(list)
        for row_id, stored in self._database.execute(statement + " and sync = ?" * len(in_sync), wanted + in_sync):
            found[row_id].append(Inheritance(*pickle.loads(stored)) if stored else DROPPED)
        return found


def _merged(versions: Sequence[Inheritance], goes: Callable[[Iterable[bool]], bool]) -> Inheritance:
    if len(versions) == 1:
        return versions[0]
    if goes(version.is_dropped for version in versions):
        return DROPPED
    hidden = {one for version in versions for one in version.hidden}
    return Inheritance(False, tuple(hidden), tuple({row for version in versions for row in version.rows}))


@dataclass
class Relatives:
    """Ties one table's rows to those of its parent and its children."""

    name: str
    parents: ParentRows | None
    own: ParentRows | None  # None if no child needs anything.
    keeps_rows: bool  # A descendant hides values, which must be looked for in this table's rows.
    searches: dict[str, Search]  # Those of this table and its ancestors, by name, if they are searched.

    @property
    def linking_columns(self) -> list[str]:
        by_sync = any(rows and not rows.has_unique_ids for rows in (self.parents, self.own))
        return ["_cq_id"] * bool(self.own) + ["_cq_parent_id"] * bool(self.parents) + [*SYNC_COLUMNS] * by_sync

    def inherit(self, batch: Batch) -> None:
        """Drops the children of dropped rows, and notes what the others inherit."""
        if self.parents:
            inherited = self.parents.find(batch.cells["_cq_parent_id"], _syncs(batch.cells, "_cq_parent_id"))
            batch.cells["inherited"] = inherited
            batch.drop([one.is_dropped for one in inherited])

    def check(self, batch: Batch, rows: Sequence[bytes]) -> None:
        """Looks for repeats, and records what the table's children need to know."""
        cells = batch.cells
        if search := self.searches.get(self.name):
            search.look_in_all(rows)
        passed_on: Iterable[Inheritance] = cells.get("inherited", repeat(NOTHING))
        if "hidden" in cells or "inherited" in cells or self.keeps_rows:
            passed_on = list(map(self._check_row, rows, cells.get("hidden", repeat(())), passed_on))
        if self.own:
            self.own.add(cells["_cq_id"], _syncs(cells, "_cq_id"), passed_on)
            for dropped in batch.dropped:
                self.own.add(dropped["_cq_id"], _syncs(dropped, "_cq_id"), repeat(DROPPED))

    def _check_row(self, row: bytes, hidden: tuple[Hidden, ...], inherited: Inheritance) -> Inheritance:
        if not (hidden or inherited.hidden or self.keeps_rows):
            return inherited
        search = self.searches.get(self.name)
        if search and (hidden or inherited.hidden) and (listed := search.look(row, hidden + inherited.hidden)):
            hidden = tuple(one for one in hidden if one not in listed)
        for table, ancestor in inherited.rows if hidden else ():
            self.searches[table].look(ancestor, hidden)
        own_row = ((self.name, row),) if search and self.keeps_rows else ()
        return Inheritance(False, inherited.hidden + hidden, inherited.rows + own_row)


def _syncs(cells: Cells, ids: str) -> Sequence[bytes]:
    """For each row, a value that tells its sync from the others."""
    columns = [cells[name] for name in SYNC_COLUMNS if name in cells]
    return list(map(b" ".join, zip(*columns, strict=True))) if columns else [b""] * len(cells[ids])


@dataclass
class Pass:
    """One reading of all the tables, which come in an order that keeps each family together, parents first."""

    reader: Connection
    tables: Sequence[TablePlan]
    checks: Checks
    may_repeat: Callable[[TablePlan, Column], bool]
    row_counts: dict[TablePlan, int] = field(default_factory=dict)
    repeats: Repeats = field(default_factory=dict)

    def run(self, sink: Sink) -> None:
        descendants: dict[TablePlan, list[TablePlan]] = {table: [] for table in self.tables}
        for table in self.tables:
            for ancestor in table.lineage[:-1]:
                descendants[ancestor].append(table)
        estate_wide = EstateWide(self.reader, [] if self.checks.like_cloudquery else self.tables)
        searched = {table: self._searched(table, descendants[table], estate_wide) for table in self.tables}
        parent_rows: dict[TablePlan | None, ParentRows] = {}
        searches: dict[str, Search] = {}
        with ExitStack() as family:
            for table in self.tables:
                if table.parent is None:
                    family.close()
                    searches.clear()
                keeps_rows = any(searched[descendant] for descendant in descendants[table])
                passes_on = any(searched[one] or one.drops_rows for one in table.lineage)
                if descendants[table] and (keeps_rows or passes_on):
                    parent_rows[table] = family.enter_context(closing(ParentRows(table)))
                name = table.source.name
                relatives = Relatives(name, parent_rows.get(table.parent), parent_rows.get(table), keeps_rows, searches)
                rows = TableRows(
                    table, self.checks, searched[table], self._unsearched(table), relatives.linking_columns
                )
                wanted = estate_wide.wanted_in(table)
                has_to_search = any(wanted) or searched[table] or relatives.parents or keeps_rows
                if table.is_published and rows.searched and has_to_search:
                    searches[name] = Search(table, rows.searched, wanted, self.repeats)
                if table.is_published or relatives.own:
                    self._copy(rows, relatives, sink if table.is_published else discard)
        self.checks.settle()

    def _copy(self, rows: TableRows, relatives: Relatives, sink: Sink) -> None:
        is_untouched = rows.is_untouched and relatives.name not in relatives.searches
        count = 0
        with sink(rows.table, rows.written) as write, rows.read(self.reader) as texts:
            for text in texts:
                if not is_untouched:
                    batch = rows.parse(text)
                    relatives.inherit(batch)
                    searched_text = rows.transform(batch)
                    relatives.check(batch, searched_text)
                    text = rows.format(batch, searched_text)
                count += text.count(b"\n")
                write(text)
        self.row_counts[rows.table] = count

    def _unsearched(self, table: TablePlan) -> list[Column]:
        """The published columns that cannot hold a repeat, or are allowed to."""
        if self.checks.like_cloudquery:
            return []
        return [one for one in table.columns if one.is_replaced or not one.origin or self.may_repeat(table, one)]

    def _searched(self, table: TablePlan, descendants: Sequence[TablePlan], estate_wide: EstateWide) -> list[Hide]:
        """The operations whose values are looked for row by row."""
        if self.checks.like_cloudquery:
            return []
        # What an allowlist keeps, its author has looked at. So what it hides is looked for only in other tables.
        has_others = any(one.is_published and not one.has_allowlist for one in (*table.lineage, *descendants))
        return [
            one
            for one in table.operations
            if isinstance(one, Hide) and one.column.origin and not one.column.origin.startswith("_cq_")
            if not one.column.type.startswith(UNSEARCHED_TYPES)
            if has_others or not isinstance(one.step, steps.ObfuscateExcept)
            if one.column not in estate_wide.account_columns
        ]
