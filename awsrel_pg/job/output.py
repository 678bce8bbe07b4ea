"""Turning one table's scanned rows into COPY data, for those whose edges are not already stored."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha1
from operator import attrgetter, itemgetter
from typing import cast

from msgspec import Struct, field, msgpack

from awsrel_pg.db.snapshot import Row
from awsrel_pg.job import binary
from awsrel_pg.job.labels import Labels
from awsrel_pg.job.plan import TablePlan
from awsrel_pg.job.settings import Slots
from awsrel_pg.job.syncs import latest_times
from awsrel_pg.resolve.estate import SYNC_COLUMNS
from awsrel_pg.resolve.identity import Origin
from awsrel_pg.resolve.ids import edge_id
from awsrel_pg.resolve.references import Gap
from awsrel_pg.resolve.scanner import ScannedRow, Scanner

EDGE_COLUMNS = (
    "_cq_id", "source_column",
    "source_cq_id", "source_identifier",
    "source_table", "_cq_sync_group_id", "_cq_source_name", "source_account_id", "source_region", "_cq_sync_time",
    "target_table", "target_cq_id", "target_identifier", "relationship_type",
)  # fmt: skip
RESOURCE_COLUMNS = (
    "cq_id", "arn", "table_name", "sync_group", "source_name", "account_id", "region",
    "identifier", "name", "aliases", "parent_table", "parent_cq_id", "pinned", "digest",
)  # fmt: skip
GAP_COLUMNS = (
    "first_slot", "last_slot", "sync_group", "source_table", "source_column", "reason", "target_tables",
    "target_account_id", "target_region", "arn_shape", "has_edge", "reference_count", "example_cq_id",
)  # fmt: skip

_EDGE_START = binary.row_start(len(EDGE_COLUMNS)) + binary.UUID_LENGTH
_RESOURCE_START = binary.row_start(len(RESOURCE_COLUMNS))
_MAX_GAPS = 20_000

_pack = msgpack.Encoder().encode
_type_of = attrgetter("type")
_text = lru_cache(maxsize=4096)(binary.text)


class Output(Struct):
    edges: bytes = b""
    resources: bytes = b""  # one without a digest has gone
    gaps: bytes = b""
    counts: Counter[str] = field(default_factory=Counter)  # of rows, of edges by type, and of what joined nothing


class TableOutput:
    """Takes rows whose cells are `columns`. `salt` changes with the catalog and code, which the digest relies on."""

    def __init__(self, plan: TablePlan, scanner: Scanner, slots: Slots, salt: str) -> None:
        self._table, self._identity, self._slots, self._salt = plan.table.name, scanner.identity, slots, salt
        self._labels = Labels(scanner.identity, plan.table.columns)
        self.columns = tuple(dict.fromkeys([*scanner.columns, *self._labels.columns]))
        self._label_places = [self.columns.index(column) for column in self._labels.columns]
        # Everything that the stored row is made of, but for the sync time, which changes with every sync.
        places = [1, 3, *range(len(SYNC_COLUMNS), len(self._identity.columns)), *self._label_places]
        self._described_by = itemgetter(*places)
        self._latest = latest_times(plan.to_scan)
        self._encoded_times = {sync.time: binary.raw(sync.encoded_time) for sync in plan.to_scan}
        self._origins = lru_cache(maxsize=20_000)(self._origin)
        self._gaps: dict[tuple[str, str, Gap | None, bool], tuple[int, str]] = {}

    def encode(self, nodes: Iterable[Sequence[ScannedRow]], gone: Iterable[Row]) -> Output:
        """A node is the rows that share an id: nearly always one."""
        edges: list[bytes] = []
        resources = [self._gone(cells[-1], cells[2]) for cells in gone]
        types: list[str] = []
        counts: Counter[str] = Counter()
        rows = 0
        for node in nodes:
            described: list[object] = [self._salt]
            pinned = False
            for row in node:
                rows += 1
                own_time, row_types = self._origins(row.origin)[2], list(map(_type_of, row.edges.values()))
                described += self._described_by(row.cells), own_time, list(row.edges), row_types
                types += row_types
                pinned = pinned or own_time is not None
                if row.gaps:
                    self._note_gaps(row)
            first = node[0]
            described.append(first.parent and first.parent.table)
            if len(node) > 1 and pinned:  # the edges of its latest row will not be given their new time in bulk
                described.append([row.origin.time for row in node])
            digest = int.from_bytes(sha1(_pack(described), usedforsecurity=False).digest()[:8], signed=True)
            if digest != cast(Row, first.cells)[-2]:
                for row in node:
                    self._add_edges(row, edges)
                resources.append(self._resource(first, pinned, digest))
        counts.update(types, rows=rows)
        output = Output(b"".join(edges), b"".join(resources), counts=counts)
        return self.finish(output) if len(self._gaps) > _MAX_GAPS else output

    def finish(self, output: Output) -> Output:
        """Adds the gaps noted so far."""
        rows = []
        for (group, path, gap, has_edge), (count, example) in self._gaps.items():
            assert gap is not None
            output.counts["too_large" if gap.reason == "too_large" else "unjoined" if has_edge else "unresolved"] += (
                count
            )
            rows += [
                binary.row_start(len(GAP_COLUMNS)),
                *(binary.integer(slot, 2) for slot in self._slots),
                *map(_text, (group, self._table, path, gap.reason)),
                binary.texts(gap.tables),
                *(_text(value or None) for value in (gap.account, gap.region, gap.shape)),
                binary.boolean(has_edge),
                binary.integer(count, 8),
                binary.uuid(example),
            ]
        self._gaps.clear()
        output.gaps = b"".join(rows)
        return output

    def _note_gaps(self, row: ScannedRow) -> None:
        cq_id = row.cq_id
        for path, link in row.gaps:
            key = row.origin.group, path, link.gap, link.table != ""
            count, example = self._gaps.get(key, (0, cq_id))
            self._gaps[key] = count + 1, example if example < cq_id else cq_id

    def _origin(self, origin: Origin) -> tuple[bytes, bytes, str | None]:
        """The fields that a resource and its edges share; the sync time; and that time as text unless the latest."""
        shared = (self._table, origin.group, origin.source, origin.account or None, origin.region or None)
        is_latest = origin.time == self._latest[origin.group, origin.source]
        return b"".join(map(_text, shared)), self._encoded_times[origin.time], None if is_latest else origin.time or ""

    def _add_edges(self, row: ScannedRow, edges: list[bytes]) -> None:
        shared, time, _ = self._origins(row.origin)
        table, cq_id = self._table, row.cq_id
        source = binary.uuid(cq_id) + binary.text(row.arn or None) + shared + time
        for (path, key), link in row.edges.items():
            if not link.encoded:
                link.encoded = (
                    _text(link.table) + binary.uuid(link.cq_id) + binary.text(link.identifier) + _text(link.type)
                )
            edges += _EDGE_START, edge_id(table, cq_id, path, key), _text(path), source, link.encoded

    def _resource(self, row: ScannedRow, pinned: bool, digest: int) -> bytes:
        cells = row.cells
        identifier: str | None = self._identity.identifier(cells, row.arn)
        if identifier == row.cq_id:
            identifier = None
        name, aliases = self._labels.read(cells, tuple([cells[i] for i in self._label_places]), row.arn, identifier)
        parent_table = (row.parent and row.parent.table) or None
        return b"".join(
            [
                _RESOURCE_START,
                binary.uuid(row.cq_id),
                binary.text(row.arn or None),
                self._origins(row.origin)[0],
                binary.text(identifier),
                binary.text(name),
                binary.texts(aliases) if aliases else binary.NULL,
                _text(parent_table),
                binary.uuid(cells[1] if parent_table else None),
                binary.boolean(pinned),
                binary.integer(digest, 8),
            ]
        )

    def _gone(self, cq_id: str, group: str) -> bytes:
        known = {"cq_id": binary.uuid(cq_id), "table_name": _text(self._table), "sync_group": _text(group)}
        return _RESOURCE_START + b"".join(known.get(column, binary.NULL) for column in RESOURCE_COLUMNS)
