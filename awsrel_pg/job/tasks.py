"""The two passes over a piece of a table. They run the same in the main process and in a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job import reader
from awsrel_pg.job.output import Output, TableOutput
from awsrel_pg.job.plan import Piece, Plan
from awsrel_pg.job.settings import Slots
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.index import Index, Segment, segment
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.resolve.scanner import ScannedRow, Scanner, merge_rows
from awsrel_pg.resolve.strings import StringFinder


@dataclass(frozen=True)
class Briefing:
    plan: Plan
    slots: Slots
    sync_group: str | None
    trust_digests: bool
    salt: str


class Tasks:
    """Reads through a connection that is in the run's snapshot. The index file is complete before any scan."""

    def __init__(self, connection: Connection, briefing: Briefing, index_descriptor: int) -> None:
        self._connection, self._briefing, self._index_descriptor = connection, briefing, index_descriptor
        self._plan, self._estate = briefing.plan, briefing.plan.estate
        connection.execute("set local work_mem = '64MB'; set local cursor_tuple_fraction = 1")

    def index(self, piece: Piece) -> Iterator[Segment]:
        identity, plan = Identity(self._estate, piece.table, self._plan.kinds), self._plan.tables[piece.table]
        with reader.rows_to_index(self._connection, plan, piece.slots, identity.columns) as batches:
            for rows in batches:
                yield segment(identity.targets(rows))

    def scan(self, piece: Piece) -> Iterator[Output]:
        briefing, plan = self._briefing, self._plan.tables[piece.table]
        scanner = Scanner(self._estate, self._strings, self._resolver, piece.table, source=plan.is_source)
        output = TableOutput(plan, scanner, briefing.slots, briefing.salt)
        unique, stored, group = reader.has_unique_ids(plan.table), briefing.trust_digests, briefing.sync_group
        with reader.rows_to_scan(self._connection, plan, piece.slots, output.columns, stored, group) as batches:
            for batch in batches if unique else _whole_nodes(batches):
                rows = scanner.scan([cells for cells in batch if cells[-1] is None])
                gone = [cells for cells in batch if cells[-1] is not None]
                yield output.encode(zip(rows) if unique else _nodes(rows), gone)
        yield output.finish(Output())

    @cached_property
    def _strings(self) -> StringFinder:
        return StringFinder(self._estate.catalog, self._estate.types)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._estate, Index(self._index_descriptor))


def _node(cells: Row) -> Row:
    return cells[0] or cells[-1], cells[2]


def _nodes(rows: list[ScannedRow]) -> Iterator[list[ScannedRow]]:
    return (merge_rows(list(node)) for _, node in groupby(rows, lambda row: _node(row.cells)))


def _whole_nodes(batches: Iterator[list[Row]]) -> Iterator[list[Row]]:
    """The same rows, cut so that those which share an id are in one batch."""
    held: list[Row] = []
    for batch in batches:
        cut, last = len(batch), _node(batch[-1])
        while cut and _node(batch[cut - 1]) == last:
            cut -= 1
        if cut:
            yield held + batch[:cut]
            held = []
        held += batch[cut:]
    yield held
