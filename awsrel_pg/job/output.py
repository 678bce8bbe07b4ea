"""Turning one table's scanned rows into COPY data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import cast

from msgspec import Struct, field

from awsrel_pg.job import binary, tally
from awsrel_pg.job.labels import Labels
from awsrel_pg.job.plan import TablePlan
from awsrel_pg.job.selects import DIGEST_RANGE, Node
from awsrel_pg.job.syncs import latest_times
from awsrel_pg.resolve import ids
from awsrel_pg.resolve.choice import VOLATILE
from awsrel_pg.resolve.index import Index
from awsrel_pg.resolve.origin import Origin
from awsrel_pg.resolve.references import Gap, Link
from awsrel_pg.resolve.scanner import ScannedRow, Scanner

EDGE_COLUMNS = (
    "_cq_id", "source_column",
    "source_table", "source_cq_id", "source_identifier",
    "_cq_sync_group_id", "_cq_source_name", "source_account_id", "source_region", "_cq_sync_time",
    "target_table", "relationship_type", "target_cq_id", "target_identifier",
)  # fmt: skip
RESOURCE_COLUMNS = (
    "table_name", "cq_id", "arn", "sync_group", "source_name", "account_id", "region",
    "identifier", "name", "aliases", "parent_table", "parent_cq_id", "pinned", "digest", "lookups", "answers", "tally",
)  # fmt: skip
GAP_COLUMNS = (
    "source_table", "source_cq_id", "sync_group", "source_column", "has_edge",
    "reason", "target_tables", "target_account_id", "target_region", "arn_shape",
)  # fmt: skip

_EDGE_START = binary.row_start(len(EDGE_COLUMNS)) + binary.UUID_LENGTH
_EDGE_PARTS = 5
_RESOURCE_START = binary.row_start(len(RESOURCE_COLUMNS))
_GAP_START = binary.row_start(len(GAP_COLUMNS))

_text = lru_cache(maxsize=4096)(binary.text)


class Output(Struct):
    edges: bytes = b""
    resources: bytes = b""  # one without a digest has gone
    gaps: bytes = b""
    counts: Counter[str] = field(default_factory=Counter)


class TableOutput:
    """Takes rows whose cells are `columns` and then the digest."""

    def __init__(self, plan: TablePlan, scanner: Scanner, index: Index) -> None:
        self._table, self._identity, self._answers = plan.table.name, scanner.identity, index.answers
        self._encoded_table = binary.text(self._table)
        self._labels = Labels(scanner.identity, plan.table.columns, scanner.columns)
        self.columns = self._labels.columns
        latest = latest_times(plan.to_scan)
        self._older = {sync[:3] for sync in plan.to_scan if sync.time != latest[sync.group, sync.source]}
        self._times = {sync.time: binary.raw(sync.encoded_time) for sync in plan.to_scan}

    def encode(self, nodes: Iterable[Sequence[ScannedRow]]) -> Output:
        """A node is the rows that share an id: nearly always one."""
        edges: list[bytes] = []
        keys: list[str] = []
        gaps: list[bytes] = []
        resources, tallies = [], []
        for node in nodes:
            letters, digest, lookups = [], 0, b""
            for row in node:
                who = self._encoded_table + binary.uuid(row.cq_id)
                described = who + binary.text(row.arn or None) + _origin(row.origin)
                source = described + self._times[row.origin.time]
                keys += ids.edge_keys(self._table, row.cq_id, row.edges)
                letters.append(tally.ROW)
                for (path, _), link in row.edges.items():
                    letter, target = link.encoded or _link(link)
                    edges += _EDGE_START, b"", _text(path), source, target
                    letters.append(letter)
                for path, link in row.gaps:
                    gaps += (
                        _GAP_START,
                        who,
                        _text(row.origin.place.group),
                        _text(path),
                        _gap(link.gap, bool(link.table)),
                    )
                    letters.append("" if link.table else tally.letter(link))
                digest += cast(int, row.cells[-1])
                lookups += row.lookups
            tallies.append("".join(letters))
            resources.append(self._resource(node, described, digest, lookups, tallies[-1]))
        edges[1::_EDGE_PARTS] = ids.hashed(keys)
        return Output(b"".join(edges), b"".join(resources), b"".join(gaps), tally.count(tallies))

    def gone(self, nodes: Iterable[Node]) -> Output:
        rows = (
            {"table_name": _text(self._table), "cq_id": binary.uuid(one), "sync_group": _text(group)}
            for one, group in nodes
        )
        fields = (_RESOURCE_START + b"".join(row.get(name, binary.NULL) for name in RESOURCE_COLUMNS) for row in rows)
        return Output(resources=b"".join(fields))

    def _resource(
        self, node: Sequence[ScannedRow], described: bytes, digest: int, lookups: bytes, letters: str
    ) -> bytes:
        row = node[-1]
        identifier: str | None = self._identity.identifier(row.cells, row.arn)
        if identifier == row.cq_id:
            identifier = None
        aliases = self._labels.aliases(row.cells, row.arn, identifier)
        pinned = bool(self._older) and any(self._is_older(one.origin) for one in node)
        # If one row of a node is pinned, its other rows' edges get no new sync time in bulk.
        rescan = VOLATILE in lookups or (pinned and len(node) > 1)
        return b"".join(
            (
                _RESOURCE_START,
                described,
                binary.text(identifier),
                binary.text(aliases[0]) + binary.texts(aliases) if aliases else binary.NULL * 2,
                _text(row.parent_table) + binary.uuid(row.cells[1]) if row.parent_table else binary.NULL * 2,
                binary.boolean(pinned),
                binary.bigint(digest % DIGEST_RANGE),
                binary.raw(lookups),
                binary.NULL if rescan else binary.bigint(self._answers(lookups)),
                _text(letters),
            )
        )

    def _is_older(self, origin: Origin) -> bool:
        return (origin.place.group, origin.source, origin.time) in self._older


@lru_cache(maxsize=30_000)
def _origin(origin: Origin) -> bytes:
    place = origin.place
    return b"".join(map(binary.text, (place.group, origin.source, place.account or None, place.region or None)))


def _link(link: Link) -> tuple[str, bytes]:
    target = _text(link.table) + _text(link.type) + binary.uuid(link.cq_id) + binary.text(link.identifier)
    link.encoded = tally.letter(link), target
    return link.encoded


@lru_cache(maxsize=4096)
def _gap(gap: Gap, has_edge: bool) -> bytes:
    where = (_text(value or None) for value in (gap.account, gap.region, gap.shape))
    return b"".join((binary.boolean(has_edge), _text(gap.reason), binary.texts(gap.tables), *where))
