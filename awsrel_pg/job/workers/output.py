"""Turning one table's scanned rows into COPY data."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, compress, count, pairwise, repeat
from operator import add, itemgetter
from typing import TypeVar, cast

from msgspec import Struct, field

from awsrel_pg.aws import ids
from awsrel_pg.job import tally
from awsrel_pg.job.derive import FactBatch
from awsrel_pg.job.read.plan import TablePlan
from awsrel_pg.job.read.selects import DIGEST_RANGE, Node
from awsrel_pg.job.read.syncs import latest_times
from awsrel_pg.job.write import binary
from awsrel_pg.resolve.choice import VOLATILE
from awsrel_pg.resolve.index import Index
from awsrel_pg.resolve.labels import Labels
from awsrel_pg.resolve.origin import Origin
from awsrel_pg.resolve.references import Gap, Link
from awsrel_pg.resolve.scanner import ScannedRow, Scanner
from awsrel_pg.rules.facts import Table

EDGE_COLUMNS = (
    "_cq_id", "source_column",
    "source_table", "source_cq_id", "source_identifier",
    "_cq_sync_group_id", "_cq_source_name", "source_account_id", "source_region", "_cq_sync_time",
    "target_table", "relationship_type", "target_cq_id", "target_identifier",
)  # fmt: skip
RESOURCE_COLUMNS = (
    "table_name", "cq_id", "own_arn", "sync_group", "source_name", "account_id", "region",
    "identifier", "name", "aliases", "parent_table", "parent_cq_id", "pinned", "digest", "lookups", "answers", "tally",
)  # fmt: skip
GAP_COLUMNS = (
    "source_table", "source_cq_id", "sync_group", "source_column", "has_edge",
    "reason", "target_tables", "target_account_id", "target_region", "arn_shape", "target_name",
)  # fmt: skip

_EDGE_START = binary.row_start(len(EDGE_COLUMNS)) + binary.UUID_LENGTH
_EDGE_FIELDS = 5  # the pieces that an edge's columns are joined from
_RESOURCE_START = binary.row_start(len(RESOURCE_COLUMNS))
_GAP_START = binary.row_start(len(GAP_COLUMNS))

_NULLS = binary.NULL * 2

T = TypeVar("T")

_first, _second = itemgetter(0), itemgetter(1)
_pack_state, _pack_answers = struct.Struct("!i?iqi").pack, struct.Struct("!iq").pack  # each field after its length
_text = lru_cache(maxsize=4096)(binary.text)


class Output(Struct):
    edges: bytes = b""
    resources: bytes = b""  # one without a digest has gone
    gaps: bytes = b""
    counts: Counter[str] = field(default_factory=Counter)
    facts: FactBatch = field(default_factory=FactBatch)
    is_new: bool = False  # nothing is stored for its rows


class TableOutput:
    """Takes rows whose cells are `columns` and then the digest.

    It builds a batch column by column, since a Python statement for each field of each edge would take most of a run.
    """

    def __init__(self, plan: TablePlan, scanner: Scanner, index: Index, facts: Table) -> None:
        self._table, self._identity, self._answers = plan.table.name, scanner.identity, index.answers
        self._encoded_table = binary.text(self._table)
        self._labels = Labels(scanner.identity, plan.table.columns, scanner.columns, facts)
        self.columns = self._labels.columns
        latest = latest_times(plan.to_scan)
        self._older = {sync[:3] for sync in plan.to_scan if sync.time != latest[sync.group, sync.source]}
        self._times = {sync.time: binary.raw(sync.encoded_time) for sync in plan.to_scan}

    def encode(self, rows: Sequence[ScannedRow], node_sizes: Sequence[int] | None) -> Output:
        """`node_sizes` says how many rows in turn share an id, if any do."""
        who = binary.uuids([row.cq_id for row in rows], after=self._encoded_table)
        arns, origins = binary.each_text([row.arn for row in rows]), [_origin(row.origin) for row in rows]
        described = list(map(b"".join, zip(who, arns, origins, strict=True)))
        edges, tallies = self._edges(rows, described)
        gaps = []
        for place in compress(count(), [row.gaps for row in rows]):
            group = _text(rows[place].origin.place.group)
            for path, link in rows[place].gaps:
                gaps.append(_GAP_START + who[place] + group + _text(path) + _gap(link.gap, bool(link.table)))
                tallies[place] += "" if link.table else tally.letter(link)
        states = [
            _State(cast(int, row.cells[-1]), row.lookups, letters, bool(self._older) and self._is_older(row.origin))
            for row, letters in zip(rows, tallies, strict=True)
        ]
        if node_sizes:
            ends = list(accumulate(node_sizes))
            states = [_merged(states[end - size : end]) for end, size in zip(ends, node_sizes, strict=True)]
            rows, described = [rows[end - 1] for end in ends], [described[end - 1] for end in ends]
        return Output(edges, self._resources(rows, described, states), b"".join(gaps), tally.count(tallies))

    def gone(self, nodes: Iterable[Node]) -> Output:
        rows = (
            {"table_name": _text(self._table), "cq_id": binary.uuid(one), "sync_group": _text(group)}
            for one, group in nodes
        )
        fields = (_RESOURCE_START + b"".join(row.get(name, binary.NULL) for name in RESOURCE_COLUMNS) for row in rows)
        return Output(resources=b"".join(fields))

    def _edges(self, rows: Sequence[ScannedRow], described: Iterable[bytes]) -> tuple[bytes, list[str]]:
        """The COPY data, and each row's tally."""
        counts = [len(row.edges) for row in rows]
        keys = [key for row in rows for key in row.edges]
        links = [link.encoded or _link(link) for row in rows for link in row.edges.values()]
        sources = map(add, described, [self._times[row.origin.time] for row in rows])
        fields = [_EDGE_START] * (_EDGE_FIELDS * len(keys))
        fields[1::_EDGE_FIELDS] = ids.edge_ids(self._table, _for_each([row.cq_id for row in rows], counts), keys)
        fields[2::_EDGE_FIELDS] = map(_text, map(_first, keys))
        fields[3::_EDGE_FIELDS] = _for_each(sources, counts)
        fields[4::_EDGE_FIELDS] = map(_second, links)
        letters = "".join(map(_first, links))
        return b"".join(fields), [tally.ROW + letters[start:end] for start, end in pairwise([0, *accumulate(counts)])]

    def _resources(self, rows: Sequence[ScannedRow], described: Iterable[bytes], states: Sequence["_State"]) -> bytes:
        identifiers = self._identity.identifiers([row.cells for row in rows], [row.arn for row in rows])
        aliases = self._labels.aliases(rows, identifiers)
        fields = zip(
            repeat(_RESOURCE_START),
            described,
            binary.each_text(identifiers),
            [binary.text(names[0]) + binary.texts(names) if names else _NULLS for names in aliases],
            [_parent(row.parent_table, row.cells[1]) if row.parent_table else _NULLS for row in rows],
            [
                # An empty answers column has the row scanned again in every run.
                _pack_state(1, state.pinned, 8, state.digest, len(state.lookups))
                + state.lookups
                + (binary.NULL if VOLATILE in state.lookups else _pack_answers(8, self._answers(state.lookups)))
                + _text(state.letters)
                for state in states
            ],
        )
        return b"".join(chain.from_iterable(fields))

    def _is_older(self, origin: Origin) -> bool:
        return (origin.place.group, origin.source, origin.time) in self._older


class _State(Struct, gc=False):
    """What tells the next run whether to scan a row again."""

    digest: int
    lookups: bytes
    letters: str
    pinned: bool


def _merged(states: Sequence[_State]) -> _State:
    if len(states) == 1:
        return states[0]
    pinned = any(state.pinned for state in states)
    return _State(
        sum(state.digest for state in states) % DIGEST_RANGE,
        # If one row is pinned, the others' edges get no new sync time in bulk.
        b"".join(state.lookups for state in states) + VOLATILE * pinned,
        "".join(state.letters for state in states),
        pinned,
    )


def _for_each(values: Iterable[T], counts: Iterable[int]) -> Iterator[T]:
    return chain.from_iterable(map(repeat, values, counts))


@lru_cache(maxsize=4096)
def _parent(table: str, cq_id: str | None) -> bytes:
    return _text(table) + binary.uuid(cq_id)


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
    where = (_text(value or None) for value in (gap.account, gap.region, gap.shape, gap.name))
    return b"".join((binary.boolean(has_edge), _text(gap.reason), binary.texts(gap.tables), *where))
