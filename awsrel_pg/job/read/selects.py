"""The queries that read a selection of the rows that count."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.queries import query
from awsrel_pg.job.read.columns import as_text, place_of_row, typed
from awsrel_pg.job.read.plan import TablePlan
from awsrel_pg.job.read.survey import Sync
from awsrel_pg.job.settings import Slots
from awsrel_pg.rules.documents import MAX_CELL_CHARACTERS

DIGEST_RANGE = 1 << 63

Node = tuple[str, str]  # An id and a sync group.

_COMMA = sql.SQL(", ")
_ID, _GROUP, _SOURCE, _TIME = "_cq_id", "_cq_sync_group_id", "_cq_source_name", "_cq_sync_time"


class Selection(NamedTuple):
    """Some of a table's rows: those in a range of slots and some sync groups, or only the listed ones."""

    table: str
    slots: Slots
    groups: list[str]
    nodes: list[Node] | None = None
    is_new: bool | None = None  # Whether nothing is stored for them. With None, a scan finds out for each row.
    keeps_facts: bool = False  # Their own cells have not changed, so a scan need not read their facts.


class Selects:
    def __init__(self, plan: TablePlan, selection: Selection, places: list[int] | None = None) -> None:
        self._plan, self._table, self._selection, self._places = plan, plan.table, selection, places
        self._id, self._group, self._time = (typed(plan.table, column) for column in (_ID, _GROUP, _TIME))
        self._place = place_of_row(plan.table)

    def to_index(self, columns: Sequence[str]) -> sql.Composable:
        """Each row's cells, and then its place."""
        cells = _COMMA.join([*map(self._cell, columns), self._place])
        return sql.SQL("select {} from {}").format(cells, self._rows(self._plan.to_index))

    def to_scan(self, columns: Sequence[str]) -> sql.Composable:
        """Each row's cells, whether it is new, its place and its digest. Rows that share an id come together."""
        names = [sql.SQL(f"c{number}") for number in range(len(columns))]
        # OFFSET 0 keeps each cell from being turned into text a second time for the digest.
        return sql.SQL("select t.*, {} from (select {}, {}, {} from {} {} offset 0) t ({}, is_new, place)").format(
            _digest(columns, names, sql.SQL("place")),
            _COMMA.join(map(self._cell, columns)),
            self._is_new(),
            self._place,
            self._rows(self._plan.to_scan),
            sql.SQL("" if self._plan.has_unique_ids else "order by {}, {}").format(self._id, self._group),
            _COMMA.join(names),
        )

    def to_compare(self, columns: Sequence[str] | None, limit: int) -> sql.Composable:
        """Without `columns`, every row counts as changed, and it only remains to find those that have gone."""
        digest = _digest(columns, map(self._cell, columns), self._place) if columns else sql.SQL("null::bigint")
        if not self._plan.has_unique_ids:
            # Which of a node's edges has which sync time, only a scan can tell. Without a digest it counts as changed.
            digest = sql.SQL(
                "case when min({time}) is not distinct from max({time}) and count({time}) in (0, count(*))"
                " then mod(sum({digest}), {range})::bigint end"
            ).format(time=self._time, digest=digest, range=DIGEST_RANGE)
        first_id, last_id = self._selection.slots.ids
        return query("run/compare_rows").format(
            id=self._id,
            group=self._group,
            digest=digest,
            rows=self._rows(self._plan.to_scan),
            by_node=sql.SQL("" if self._plan.has_unique_ids else "group by 1, 2"),
            table=self._table.name,
            groups=self._selection.groups,
            first_id=first_id,
            last_id=last_id,
            places=self._places,
            limit=limit,
        )

    def to_restamp(self) -> sql.Composable:
        """For each sync group and sync time: the rows' ids as an array literal, and their number."""
        return sql.SQL("select {}, {}::text, array_agg({})::text, count(*) from {} group by 1, {}").format(
            self._group,
            self._time,
            self._id,
            self._rows(self._plan.to_scan),
            self._time if _TIME in self._table.columns else sql.SQL("2"),
        )

    def _is_new(self) -> sql.Composable:
        if self._selection.is_new is not None:
            return sql.Literal(self._selection.is_new)
        return sql.SQL(
            "not exists (select from {} r where (r.cq_id, r.table_name, r.sync_group) = ({}, {}, {}))"
        ).format(sql.Identifier(self._table.schema, "awsrel_resources"), self._id, self._table.name, self._group)

    def _cell(self, column: str) -> sql.Composable:
        is_large = self._table.toasted and not column.startswith("_cq_")
        return as_text(self._table, column, MAX_CELL_CHARACTERS + 1 if is_large else None)  # Enough to show the excess.

    def _rows(self, syncs: Sequence[Sync]) -> sql.Composable:
        """The selected rows of some syncs, as `t`."""
        selection = self._selection
        syncs = [sync for sync in syncs if sync.group in selection.groups]
        wanted: list[sql.Composable] = [sql.SQL("t._cq_id is not null")]
        if selection.slots != Slots():
            wanted.append(sql.SQL("{} between {} and {}").format(self._id, *selection.slots.ids))
        if len(syncs) < self._plan.all_syncs:
            wanted.append(self._is_from(syncs))
        if _GROUP in self._table.primary_key:  # The key's index can serve this.
            wanted.append(sql.SQL("t._cq_sync_group_id::text = any({}::text[])").format(selection.groups))
        if self._places is not None:
            wanted.append(sql.SQL("{} = any({}::integer[])").format(self._place, self._places))
        if selection.nodes is not None:
            wanted.append(self._is_one_of(selection.nodes))
        rows = sql.SQL("{} t where {}").format(self._table.rows, sql.SQL(" and ").join(wanted))
        if not self._plan.newest_copy_only:
            return rows
        return query("run/newest_copies").format(group=self._group, time=self._time, rows=rows)

    def _is_from(self, syncs: Iterable[Sync]) -> sql.Composable:
        listed = sorted({(sync.group, sync.source or "", sync.time or "-infinity") for sync in syncs})
        return sql.SQL("({}, coalesce({}, ''), coalesce({}, '-infinity')) in (values {})").format(
            self._group,
            typed(self._table, _SOURCE),
            self._time,
            _COMMA.join(sql.SQL("({}, {}, {}::timestamp)").format(*sync) for sync in listed),
        )

    def _is_one_of(self, nodes: Sequence[Node]) -> sql.Composable:
        ids, groups = map(list, zip(*nodes, strict=True))
        if len(self._selection.groups) == 1:
            return sql.SQL("{} = any({}::uuid[])").format(self._id, ids)
        return sql.SQL("({}, {}) in (select * from unnest({}::uuid[], {}::text[]))").format(
            self._id, self._group, ids, groups
        )


def _digest(columns: Sequence[str], cells: Iterable[sql.Composable], place: sql.Composable) -> sql.Composable:
    """Of all that a row's edges and facts take from it. The sync time is left out, as every sync changes it."""
    kept = [cell for column, cell in zip(columns, cells, strict=True) if column not in (_ID, _GROUP, _TIME)]
    return sql.SQL('(pg_catalog.hash_array_extended(array[({}) collate "C", {}], {}) & {})').format(
        kept[0], _COMMA.join(kept[1:]), place, DIGEST_RANGE - 1
    )
