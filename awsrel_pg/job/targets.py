"""Building the index of targets, from the segments that earlier runs stored and the rows that have changed since.

Segments are stored only by a run that writes the whole of an estate with at most one sync group, since every stored row
must have been resolved against them. A shard or a run with --sync-group leaves other rows as they were.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from msgspec import msgpack

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.changes import Changes, Places
from awsrel_pg.job.read.plan import Plan, TablePlan
from awsrel_pg.job.read.selects import Selection
from awsrel_pg.job.read.survey import times_by_place
from awsrel_pg.job.settings import Scope, Slots
from awsrel_pg.job.state import Stored
from awsrel_pg.job.workers import binary
from awsrel_pg.job.write.copying import Spool
from awsrel_pg.resolve.index import Segment, segment, write_index

TABLE = "awsrel_detail_targets"
MAX_REPLACED_SHARE = 0.3  # Once patches have replaced this much of a table, it is indexed afresh.
PATCH_COST = 20  # Loading a patch takes as long as loading this many targets.
FEW_PATCHES = 5  # However small a table is, it may have this many.
FEW_PLACES = 40
MAX_COMPARED_TARGETS = 100_000  # With more new targets than this, any key is taken to have changed.

_decode = msgpack.Decoder(Segment).decode


class Targets:
    """What one run does to the index."""

    def __init__(self, plan: Plan, scope: Scope, spool: Spool) -> None:
        self._plan, self._spool = plan, spool
        self._indexed = {name: table for name, table in plan.tables.items() if table.to_index}
        groups = {sync.group for table in plan.tables.values() for sync in table.counting}
        self._is_kept = scope == Scope(Slots(), None) and len(groups) == 1
        self._patched: dict[str, set[str]] = {}  # The tables whose stored segments serve, with the ids that changed.

    def reuse(
        self, connection: Connection, stored: Stored, changes: Changes, written: Mapping[str, Mapping[str, Places]]
    ) -> None:
        """Decides which tables' stored segments only need a patch."""
        if not self._is_kept:
            return
        for name, already in connection.execute(query("run/replaced_targets"), [PATCH_COST]).fetchall():
            table, changed = self._indexed.get(name), changes.tables[name]
            if table is None or not changed.is_listed:
                continue
            (group,) = table.groups_to_scan
            before = stored.surveys.get((name, group))
            if before is None or before.index_hash != table.index_hash:
                continue
            if name in written and _has_mixed_times(table, written[name][group]):
                continue
            ids = changed.ids.get(group, set()) | set(filter(None, changed.gone.get(group, "").strip("{}").split(",")))
            if already + len(ids) <= MAX_REPLACED_SHARE * table.rows + FEW_PATCHES * PATCH_COST:
                self._patched[name] = ids

    def selections(self) -> Iterator[Selection]:
        """The rows that have to be read."""
        for name, table in self._indexed.items():
            groups = sorted({sync.group for sync in table.to_index})
            if name not in self._patched:
                yield Selection(name, Slots(), groups)
            elif self._patched[name]:
                yield Selection(name, Slots(), groups, [(cq_id, groups[0]) for cq_id in self._patched[name]])

    def build(self, connection: Connection, file: IO[bytes], fresh: Iterable[Segment]) -> set[int] | None:
        """Writes the index. Returns the hashes of the keys that now find something else, or None if any may."""
        afresh = sum(table.rows for name, table in self._indexed.items() if name not in self._patched)
        has_stored = bool(self._patched)  # Otherwise another version may have written them, in another format.
        is_compared = has_stored and afresh <= MAX_COMPARED_TARGETS
        before: set[tuple[int, int]] = set()  # The entries of the targets that are replaced, and of the new ones.
        after: set[tuple[int, int]] = set()

        def segments() -> Iterator[Segment]:
            for stored in self._stored(connection, every_table=is_compared) if has_stored else ():
                ids = self._patched.get(stored.table)
                outdated, current = (stored, None) if ids is None else _split(stored, ids)
                if outdated and is_compared:
                    before.update(outdated.entries())
                if current:
                    yield current
            for name, ids in self._patched.items():
                if ids:
                    self._keep(segment([]), name, replaces=ids)
            for new in fresh:
                if self._is_kept:
                    self._keep(new, new.table)
                if is_compared:
                    after.update(new.entries())
                yield new

        write_index(file, segments())
        return {hashed for hashed, _ in before ^ after} if is_compared else None

    def store(self, connection: Connection) -> None:
        if self._is_kept and self._plan.unchanged_groups:  # No row changed, so the stored segments still hold.
            return
        connection.execute(f"delete from {TABLE} where table_name <> all(%s)", [list(self._patched)])
        self._spool.copy(connection, TABLE, ("table_name", "replaces", "segment"), is_binary=True)

    def _stored(self, connection: Connection, *, every_table: bool) -> Iterator[Segment]:
        """The stored segments, without the targets that later ones replaced."""
        select = f"select table_name, replaces, segment from {TABLE} where %s or table_name = any(%s) order by id desc"
        replaced: dict[str, set[str]] = defaultdict(set)
        with connection.cursor(binary=True) as cursor:
            for name, replaces, encoded in cursor.stream(select, [every_table, list(self._patched)]):
                stored = _split(_decode(encoded), replaced[name])[1]
                replaced[name].update(replaces)
                if stored.cq_ids:
                    yield stored

    def _keep(self, kept: Segment, table: str, replaces: Iterable[str] = ()) -> None:
        fields = binary.text(table), binary.texts(list(replaces)), binary.raw(msgpack.encode(kept))
        self._spool.add(TABLE, binary.row_start(len(fields)) + b"".join(fields))


def _split(stored: Segment, ids: set[str]) -> tuple[Segment | None, Segment]:
    return (None, stored) if ids.isdisjoint(stored.cq_ids) else stored.split(ids)


def _has_mixed_times(table: TablePlan, written: Places) -> bool:
    """A stored target takes its sync time from the survey, which cannot give it where one place has several."""
    if written is not None and len(written) <= FEW_PLACES:  # A few are quicker to search for than to read.
        holders = [[sync.source for sync in table.counting if sync.has_place(place)] for place in written]
        return any(len(sources) > len(set(sources)) for sources in holders)
    is_one_sync_each = len(table.counting) == len({sync.source for sync in table.counting})
    return not is_one_sync_each and None in times_by_place(table.counting).values()
