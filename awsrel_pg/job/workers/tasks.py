"""The two passes over a piece of a table. They run the same in the main process and in a worker."""

import hashlib
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job import tally
from awsrel_pg.job.derive import FactReader, readable_columns
from awsrel_pg.job.read.cursor import batches
from awsrel_pg.job.read.plan import Piece, Plan, TablePlan
from awsrel_pg.job.read.selects import Node, Selects
from awsrel_pg.job.workers.output import Output, TableOutput
from awsrel_pg.resolve.cells import CellFinder
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.index import Index, Segment, segment
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.resolve.scanner import ScannedRow, Scanner, merge_rows
from awsrel_pg.resolve.strings import StringFinder

MAX_ROWS_TO_PICK = 200_000  # with more changed rows than this in a piece, all of it is scanned


@dataclass(frozen=True)
class Briefing:
    plan: Plan
    compare: bool  # whether what earlier runs stored can be trusted


class _Part(NamedTuple):
    """Rows of a piece that need a scan."""

    nodes: list[Node] | None  # None for all
    is_new: bool = False


class Tasks:
    """Reads through a connection that is in the run's snapshot. The index file is complete before any scan."""

    def __init__(self, connection: Connection, briefing: Briefing, index_descriptor: int) -> None:
        self._connection, self._briefing, self._index_descriptor = connection, briefing, index_descriptor
        self._plan, self._estate = briefing.plan, briefing.plan.estate
        self._shared_facts: set[Any] = set()
        connection.execute("set local work_mem = '64MB'; set local cursor_tuple_fraction = 1")

    def index(self, piece: Piece) -> Iterator[Segment]:
        identity, plan = Identity(self._estate, piece.table, self._plan.kinds), self._plan.tables[piece.table]
        select = Selects(plan, piece.slots, identity.columns).to_index()
        with batches(self._connection, plan.table, select, large=plan.table.toasted) as found:
            for rows in found:
                yield segment(identity.targets(rows))

    def scan(self, piece: Piece) -> Iterator[Output]:
        plan = self._plan.tables[piece.table]
        scanner = Scanner(self._estate, self._finder, self._resolver, piece.table, source=plan.is_source)
        output = TableOutput(plan, scanner, self._index, self._estate.catalog.tables[piece.table])
        readable = readable_columns(plan.table, self._estate.skip_columns) if plan.is_source else None
        facts = FactReader(plan.table, readable, output.columns, self._shared_facts)
        selects, salt = Selects(plan, piece.slots, facts.columns), self._salt(plan, facts.columns)
        parts = (yield from self._compare(plan, selects, salt, output)) if self._briefing.compare else [_Part(None)]
        for nodes, is_new in parts:
            with batches(self._connection, plan.table, selects.to_scan(salt, nodes), large=plan.table.toasted) as found:
                for batch in found if selects.has_unique_ids else _whole_nodes(found):
                    rows = scanner.scan(batch)
                    encoded = output.encode(rows, None) if selects.has_unique_ids else output.encode(*_by_node(rows))
                    encoded.is_new, encoded.facts = is_new, facts.read(rows)
                    yield encoded

    def _compare(
        self, plan: TablePlan, selects: Selects, salt: int, output: TableOutput
    ) -> Generator[Output, None, list[_Part]]:
        """Reports the rows that have gone and counts those that need no scan. Returns the rest.

        A row needs none if its cells are the same, and so is all that its references found, or failed to find.
        """
        new: list[Node] = []
        changed: list[Node] = []
        counts: Counter[str] = Counter()
        answers, select = self._index.answers, selects.to_compare(salt)
        with batches(self._connection, plan.table, select, large=False) as found:
            for batch in found:
                gone, tallies = [], []
                for cq_id, group, has_gone, stored, lookups, letters in batch:
                    if stored is not None and stored == answers(lookups):
                        tallies.append(letters)
                    elif has_gone:
                        gone.append((cq_id, group))
                    elif len(stale := new if lookups is None else changed) <= MAX_ROWS_TO_PICK:
                        stale.append((cq_id, group))
                counts += tally.count(tallies)
                if gone:
                    yield output.gone(gone)
        if len(new) + len(changed) > MAX_ROWS_TO_PICK or ((new or changed) and not counts):
            return [_Part(None, is_new=not changed and not counts)]
        yield Output(counts=counts)
        return [part for part in (_Part(new, is_new=True), _Part(changed)) if part.nodes]

    def _salt(self, plan: TablePlan, columns: tuple[str, ...]) -> int:
        """Goes into each row's digest, so that a change to anything else that its edges depend on changes that too."""
        own = repr((self._plan.salt, self._estate.layouts[plan.table.name].parents, plan.is_source, columns))
        return int.from_bytes(hashlib.sha256(own.encode()).digest()[:7])

    @cached_property
    def _finder(self) -> CellFinder:
        return CellFinder(StringFinder(self._estate.catalog, self._estate.types))

    @cached_property
    def _index(self) -> Index:
        return Index(self._index_descriptor)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._estate, self._index)


def _node(cells: Row) -> Row:
    return cells[0], cells[2]


def _by_node(rows: list[ScannedRow]) -> tuple[list[ScannedRow], list[int]]:
    """The rows with those that share an id merged, and how many each id has."""
    nodes = [merge_rows(list(node)) for _, node in groupby(rows, lambda row: _node(row.cells))]
    return [row for node in nodes for row in node], list(map(len, nodes))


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
