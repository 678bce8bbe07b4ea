"""Turning one table's scanned rows into COPY data."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise, repeat
from operator import add, itemgetter
from typing import TypeVar, cast

from msgspec import Struct, field

from awsrel_pg.aws import ids
from awsrel_pg.job import counts
from awsrel_pg.job.counts import CountedAs
from awsrel_pg.job.read.plan import TablePlan
from awsrel_pg.job.read.selects import DIGEST_RANGE
from awsrel_pg.job.workers import binary
from awsrel_pg.job.workers.facts import FactBatch
from awsrel_pg.resolve.index import Index
from awsrel_pg.resolve.labels import Labels
from awsrel_pg.resolve.origin import Origin
from awsrel_pg.resolve.references import Gap, Link
from awsrel_pg.resolve.scanner import ScannedRow, Scanner
from awsrel_pg.rules.facts import Catalog

EDGE_COLUMNS = (
    "_cq_id", "source_column",
    "source_table", "source_cq_id", "source_identifier",
    "_cq_sync_group_id", "_cq_source_name", "source_account_id", "source_region", "_cq_sync_time",
    "target_table", "relationship_type", "target_cq_id", "target_identifier",
)  # fmt: skip
RESOURCE_COLUMNS = (
    "table_name", "cq_id", "own_arn", "sync_group", "source_name", "account_id", "region",
    "identifier", "name", "aliases", "parent_table", "parent_cq_id", "place", "digest", "lookups", "checksum", "counts",
)  # fmt: skip
GAP_COLUMNS = (
    "source_table", "source_cq_id", "sync_group", "source_column", "has_edge",
    "reason", "target_tables", "target_account_id", "target_region", "arn_shape", "target_name",
)  # fmt: skip

_EDGE_START = binary.row_start(len(EDGE_COLUMNS)) + binary.UUID_LENGTH
_RESOURCE_START = binary.row_start(len(RESOURCE_COLUMNS))
_GAP_START = binary.row_start(len(GAP_COLUMNS))

_NULLS = binary.NULL * 2

T = TypeVar("T")

_first, _second = itemgetter(0), itemgetter(1)
_pack_state, _pack_checksum = struct.Struct("!iiiqi").pack, struct.Struct("!iq").pack  # Each field follows its length.
_text = lru_cache(maxsize=4096)(binary.text)


class Output(Struct):
    edges: bytes = b""
    resources: bytes = b""
    gaps: bytes = b""
    rows: int = 0
    facts: FactBatch = field(default_factory=FactBatch)
    is_new: bool = False  # Nothing is stored for its rows.


class TableOutput:
    """Takes rows whose cells are `columns`, perhaps others, and last the place and the digest.

    It builds a batch column by column, since a Python statement for each field of each edge would take most of a run.
    """

    def __init__(self, plan: TablePlan, scanner: Scanner, index: Index, catalog: Catalog) -> None:
        self._table, self._identity, self._index = plan.table.name, scanner.identity, index
        self._encoded_table = binary.text(self._table)
        self._labels = Labels(scanner.identity, plan.table.columns, scanner.columns, catalog.tables[self._table])
        self.columns = self._labels.columns
        self._times = {sync.time: binary.raw(sync.encoded_time) for sync in plan.to_scan}

    def encode(self, rows: Sequence[ScannedRow], node_sizes: Sequence[int] | None) -> Output:
        """`node_sizes` says how many rows in turn share an id, if any do."""
        who = binary.uuids([row.cq_id for row in rows], after=self._encoded_table)
        arns, origins = binary.each_text([row.arn for row in rows]), [_origin(row.origin) for row in rows]
        described = list(map(b"".join, zip(who, arns, origins, strict=True)))
        edges, counted = self._edges(rows, described)
        gaps = []
        for number, row in enumerate(rows):
            for path, link in row.gaps:
                start = _GAP_START + who[number] + _text(row.origin.place.group) + _text(path)
                gaps.append(start + _gap(link.gap, bool(link.table)))
                if not link.table:
                    counted[number].append(counts.counted_as(link))
        states = list(map(_state, rows, counted))
        scanned = len(rows)
        if node_sizes:
            ends = list(accumulate(node_sizes))
            states = [_merged(states[start:end], rows[start:end]) for start, end in pairwise([0, *ends])]
            rows, described = [rows[end - 1] for end in ends], [described[end - 1] for end in ends]
        return Output(edges, self._resources(rows, described, states), b"".join(gaps), scanned)

    def _edges(self, rows: Sequence[ScannedRow], described: Iterable[bytes]) -> tuple[bytes, list[list[CountedAs]]]:
        """The COPY data, and what each row's edges count as."""
        sizes = [len(row.edges) for row in rows]
        keys = [key for row in rows for key in row.edges]
        links = [link.encoded or _link(link) for row in rows for link in row.edges.values()]
        sources = map(add, described, [self._times[row.origin.time] for row in rows])
        fields = zip(
            repeat(_EDGE_START),
            ids.edge_ids(self._table, _for_each([row.cq_id for row in rows], sizes), keys),
            map(_text, map(_first, keys)),
            _for_each(sources, sizes),
            map(_second, links),
        )
        counted = list(map(_first, links))
        by_row = [counted[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
        return b"".join(chain.from_iterable(fields)), by_row

    def _resources(self, rows: Sequence[ScannedRow], described: Iterable[bytes], states: Sequence["_State"]) -> bytes:
        identifiers = self._identity.identifiers([row.cells for row in rows], [row.arn for row in rows])
        aliases, checksum = self._labels.aliases(rows, identifiers), self._index.checksum
        fields = zip(
            repeat(_RESOURCE_START),
            described,
            binary.each_text(identifiers),
            [binary.text(names[0]) + binary.texts(names) if names else _NULLS for names in aliases],
            [_parent(row.parent_table, row.cells[1]) if row.parent_table else _NULLS for row in rows],
            [
                _pack_state(4, state.place, 8, state.digest, len(state.lookups))
                + state.lookups
                + (binary.NULL if state.is_volatile else _pack_checksum(8, checksum(state.lookups)))
                + _text(counts.spelled(state.counted))
                for state in states
            ],
        )
        return b"".join(chain.from_iterable(fields))


class _State(Struct, gc=False):
    """What tells the next run whether to scan a row again, and what to count if it does not."""

    place: int
    digest: int
    lookups: bytes
    is_volatile: bool  # Sync times can change its edges, so every run that looks at its sync group scans it.
    counted: tuple[CountedAs, ...]


def _state(row: ScannedRow, counted: list[CountedAs]) -> _State:
    place, digest = cast("tuple[int, int]", row.cells[-2:])
    return _State(place, digest, row.lookups, row.is_volatile, (counts.ROW, *counted))


def _merged(states: Sequence[_State], rows: Sequence[ScannedRow]) -> _State:
    """The state of the rows that share one id."""
    if len(states) == 1:
        return states[0]
    return _State(
        states[-1].place,
        sum(state.digest for state in states) % DIGEST_RANGE,
        b"".join(state.lookups for state in states),
        any(state.is_volatile for state in states) or len({row.origin.time for row in rows}) > 1,
        tuple(thing for state in states for thing in state.counted),
    )


def _for_each(values: Iterable[T], times: Iterable[int]) -> Iterator[T]:
    return chain.from_iterable(map(repeat, values, times))


@lru_cache(maxsize=4096)
def _parent(table: str, cq_id: str | None) -> bytes:
    return _text(table) + binary.uuid(cq_id)


@lru_cache(maxsize=20_000)
def _origin(origin: Origin) -> bytes:
    place = origin.place
    return b"".join(map(binary.text, (place.group, origin.source, place.account or None, place.region or None)))


def _link(link: Link) -> tuple[CountedAs, bytes]:
    target = _text(link.table) + _text(link.type) + binary.uuid(link.cq_id) + binary.text(link.identifier)
    link.encoded = counts.counted_as(link), target
    return link.encoded


@lru_cache(maxsize=4096)
def _gap(gap: Gap, has_edge: bool) -> bytes:
    where = (_text(value or None) for value in (gap.account, gap.region, gap.shape, gap.name))
    return b"".join((binary.boolean(has_edge), _text(gap.reason), binary.texts(gap.tables), *where))
