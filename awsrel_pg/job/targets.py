"""Building the index of targets, from the segments that earlier runs stored and the rows that have changed since.

Segments are stored only by a run that writes the whole of an estate with at most one sync group, since every stored row
must have been resolved against them. A shard or a run with --sync-group leaves other rows as they were.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

from msgspec import msgpack

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.changes import Changes, Places
from awsrel_pg.job.read.plan import Plan, TablePlan
from awsrel_pg.job.read.selects import Selection
from awsrel_pg.job.read.survey import place_checksums
from awsrel_pg.job.settings import Scope, Slots
from awsrel_pg.job.state import Stored
from awsrel_pg.job.workers import binary
from awsrel_pg.job.write.copying import Spool
from awsrel_pg.resolve.index import Entry, IndexWriter, Segment, segment

TABLE = "awsrel_detail_targets"
MAX_REPLACED_SHARE = 0.3  # Once patches have replaced this much of a table, it is indexed afresh.
PATCH_COST = 20  # Loading a patch takes as long as loading this many targets.
FEW_PATCHES = 5  # However small a table is, it may have this many.
MAX_COMPARED_TARGETS = 100_000  # With more new targets than this, any key is taken to have changed.

_decode = msgpack.Decoder(Segment).decode


class Targets:
    """What one run does to the index. A run calls the methods in their order here."""

    def __init__(self, plan: Plan, scope: Scope, spool: Spool, file: IO[bytes]) -> None:
        self._plan, self._spool, self.writer = plan, spool, IndexWriter(file)
        self._indexed = {name: table for name, table in plan.tables.items() if table.to_index}
        self._is_kept = scope == Scope(Slots(), None) and len(plan.groups) == 1
        self._reusable: set[str] = set()  # The tables whose stored segments have the keys that this run would give.
        self._patch_costs: Counter[str] = Counter()  # What each table's stored patches cost, counted in targets.
        self._patched: dict[str, set[str]] = {}  # The tables whose stored segments serve, with the ids that changed.

    def load(self, connection: Connection, stored: Stored) -> None:
        """Adds the stored segments, without the targets that later ones replaced."""
        for (name, _), survey in stored.surveys.items() if self._is_kept else ():
            table = self._indexed.get(name)
            if table and table.groups_to_scan and survey.index_hash == table.index_hash:
                self._reusable.add(name)
        if not self._reusable:  # Another version may have written them, in another format.
            return
        replaced: dict[str, set[str]] = defaultdict(set)
        with connection.cursor(binary=True) as cursor:
            select = f"select table_name, replaces, segment from {TABLE} order by id desc"
            for name, replaces, encoded in cursor.stream(select):
                if replaces:
                    replaced[name].update(replaces)
                    self._patch_costs[name] += len(replaces) + PATCH_COST
                else:
                    self.writer.add(_decode(encoded), without=replaced[name])

    def choose_patches(self, changes: Changes, written: Mapping[str, Mapping[str, Places]]) -> None:
        """Decides which tables' stored segments only need a patch."""
        for name in self._reusable.intersection(self.writer.tables):
            table, changed = self._indexed[name], changes.tables[name]
            (group,) = table.groups_to_scan
            if changed.whole_groups or (name in written and _has_mixed_times(table, written[name][group])):
                continue
            ids = {*changed.ids.get(group, ()), *changed.gone.get(group, ())}
            if self._patch_costs[name] + len(ids) <= MAX_REPLACED_SHARE * table.rows + FEW_PATCHES * PATCH_COST:
                self._patched[name] = ids

    def selections(self) -> Iterator[Selection]:
        """The rows that have to be read."""
        for name, table in self._indexed.items():
            groups = sorted({sync.group for sync in table.to_index})
            if name not in self._patched:
                yield Selection(name, Slots(), groups)
            elif self._patched[name]:
                yield Selection(name, Slots(), groups, [(cq_id, groups[0]) for cq_id in self._patched[name]])

    def build(self, fresh: Iterable[Segment]) -> set[int] | None:
        """Finishes the index. Returns the hashes of the keys that now find something else, or None if any may."""
        afresh = sum(table.rows for name, table in self._indexed.items() if name not in self._patched)
        is_compared = bool(self._patched) and afresh <= MAX_COMPARED_TARGETS
        before: set[Entry] = set()  # The entries of the targets that are replaced, and of the new ones.
        after: set[Entry] = set()
        for name in self.writer.tables:
            ids = self._patched.get(name)
            removed = self.writer.remove(name, ids) if ids or ids is None else []
            before.update(removed if is_compared else ())
            if ids:
                self._keep(segment([]), name, replaces=ids)
        for new in fresh:
            self.writer.add(new)
            after.update(new.entries() if is_compared else ())
            if self._is_kept:
                self._keep(new, new.table)
        self.writer.finish()
        del self.writer  # It holds the whole table, which the scan reads from the file.
        return {hashed for hashed, _ in before ^ after} if is_compared else None

    def store(self, connection: Connection) -> None:
        if self._is_kept and self._plan.unchanged_groups:  # No row changed, so the stored segments still hold.
            return
        connection.execute(f"delete from {TABLE} where table_name <> all(%s)", [list(self._patched)])
        self._spool.copy(connection, TABLE, ("table_name", "replaces", "segment"), is_binary=True)

    def _keep(self, kept: Segment, table: str, replaces: Iterable[str] = ()) -> None:
        fields = binary.text(table), binary.texts(list(replaces)), binary.raw(msgpack.encode(kept))
        self._spool.add(TABLE, binary.row_start(len(fields)) + b"".join(fields))


def _has_mixed_times(table: TablePlan, written: Places) -> bool:
    """A stored target takes its sync time from the survey, which cannot give it where one place has several."""
    places_by_source: dict[str | None, set[int]] = defaultdict(set)
    for sync in table.counting if len(table.counting) > 1 else ():
        places = dict(place_checksums(sync.places)).keys()
        held = places if written is None else places & written
        if not places_by_source[sync.source].isdisjoint(held):
            return True
        places_by_source[sync.source].update(held)
    return False
