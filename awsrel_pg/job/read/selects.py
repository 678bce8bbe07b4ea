"""The queries that read the rows that count, within a range of slots."""

from collections.abc import Iterable, Sequence

from psycopg import sql

from awsrel_pg.db.queries import query
from awsrel_pg.job.read.columns import as_text, typed
from awsrel_pg.job.read.plan import TablePlan
from awsrel_pg.job.read.survey import Sync
from awsrel_pg.job.read.syncs import latest_times
from awsrel_pg.job.settings import Slots
from awsrel_pg.rules.documents import MAX_CELL_CHARACTERS

DIGEST_RANGE = 1 << 63

Node = tuple[str, str]  # an id and a sync group

_COMMA = sql.SQL(", ")
_ID, _GROUP, _SOURCE, _TIME = "_cq_id", "_cq_sync_group_id", "_cq_source_name", "_cq_sync_time"


class Selects:
    def __init__(self, plan: TablePlan, slots: Slots, columns: Sequence[str]) -> None:
        self._plan, self._table, self._slots, self._columns = plan, plan.table, slots, columns
        self._id, self._group, self._source, self._time = (
            typed(plan.table, column) for column in (_ID, _GROUP, _SOURCE, _TIME)
        )
        self.has_unique_ids = set(plan.table.primary_key) - {_GROUP} == {_ID}

    def to_index(self) -> sql.Composable:
        cells = _COMMA.join(map(self._cell, self._columns))
        return sql.SQL("select {} from {}").format(cells, self._rows(self._plan.to_index))

    def to_scan(self, salt: int, only: Sequence[Node] | None) -> sql.Composable:
        """Each row's cells and then its digest. Rows that share an id come together."""
        rows = self._rows(self._plan.to_scan)
        if only is not None:
            rows = sql.SQL("{} where ({}, {}) in (select * from unnest({}::uuid[], {}::text[]))").format(
                rows, self._id, self._group, *map(list, zip(*only, strict=True))
            )
        names = [sql.Identifier(f"c{place}") for place in range(len(self._columns))]
        # OFFSET 0 keeps each cell from being turned into text a second time for the digest.
        return sql.SQL("select {}, {} from (select {}, {} from {} {} offset 0) t ({}, own_time)").format(
            _COMMA.join(names),
            self._digest(names, sql.SQL("own_time"), salt),
            _COMMA.join(map(self._cell, self._columns)),
            self._own_time(),
            rows,
            sql.SQL("" if self.has_unique_ids else "order by {}, {}").format(self._id, self._group),
            _COMMA.join(names),
        )

    def to_compare(self, salt: int) -> sql.Composable:
        digest = self._digest(map(self._cell, self._columns), self._own_time(), salt)
        if not self.has_unique_ids:
            digest = sql.SQL("mod(sum({}), {})::bigint").format(digest, DIGEST_RANGE)
        first_id, last_id = self._slots.ids
        return query("run/compare_rows").format(
            id=self._id,
            group=self._group,
            digest=digest,
            rows=self._rows(self._plan.to_scan),
            by_node=sql.SQL("" if self.has_unique_ids else "group by 1, 2"),
            resources=sql.Identifier(self._table.schema, "awsrel_resources"),
            table=self._table.name,
            first_id=first_id,
            last_id=last_id,
            groups=sorted({sync.group for sync in self._plan.to_scan}),
        )

    def _cell(self, column: str) -> sql.Composable:
        cell = as_text(self._table, column)
        if self._table.toasted and not column.startswith("_cq_"):
            return sql.SQL("substr({}, 1, {})").format(cell, MAX_CELL_CHARACTERS + 1)  # enough to show it is too large
        return cell

    def _digest(self, cells: Iterable[sql.Composable], own_time: sql.Composable, salt: int) -> sql.Composable:
        """Of all that a row's edges take from it. The latest sync time is left out, as every sync changes it."""
        kept = [cell for column, cell in zip(self._columns, cells, strict=True) if column not in (_ID, _GROUP, _TIME)]
        return sql.SQL('(pg_catalog.hash_array_extended(array[({}) collate "C", {}], {}) & {})').format(
            own_time, _COMMA.join(kept), salt, DIGEST_RANGE - 1
        )

    def _own_time(self) -> sql.Composable:
        """The row's sync time, unless it is the table's latest."""
        syncs = self._plan.to_scan
        latest = {(*stream, time) for stream, time in latest_times(syncs).items()}
        if all(sync[:3] in latest for sync in syncs):
            return sql.SQL("null::text")
        return sql.SQL("case when not {} then coalesce({}::text, '') end").format(self._is_from(latest), self._time)

    def _is_from(self, syncs: Iterable[tuple[str, str | None, str | None]]) -> sql.Composable:
        listed = sorted({(group, source or "", time or "-infinity") for group, source, time in syncs})
        return sql.SQL("({}, coalesce({}, ''), coalesce({}, '-infinity')) in (values {})").format(
            self._group,
            self._source,
            self._time,
            _COMMA.join(sql.SQL("({}, {}, {}::timestamp)").format(*sync) for sync in listed),
        )

    def _rows(self, syncs: Sequence[Sync]) -> sql.Composable:
        """The rows of some syncs, as `t`."""
        wanted: list[sql.Composable] = [sql.SQL("t._cq_id is not null")]
        if self._slots != Slots():
            wanted.append(sql.SQL("{} between {} and {}").format(self._id, *self._slots.ids))
        if len(syncs) < self._plan.all_syncs:
            wanted.append(self._is_from(sync[:3] for sync in syncs))
            if _GROUP in self._table.primary_key:  # said again in a way that the key's index can serve
                groups = sorted({sync.group for sync in syncs})
                wanted.append(sql.SQL("t._cq_sync_group_id::text = any({}::text[])").format(groups))
        rows = sql.SQL("{} t where {}").format(self._table.rows, sql.SQL(" and ").join(wanted))
        if not self._plan.newest_copy_only:
            return sql.SQL("(select * from {}) t").format(rows)
        return query("run/newest_copies").format(group=self._group, time=self._time, rows=rows)
