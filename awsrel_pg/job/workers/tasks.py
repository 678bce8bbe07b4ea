"""The two passes over a selection of rows. They run the same in the main process and in a worker."""

from collections.abc import Hashable, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from awsrel_pg.analyses.facts import SharedTable
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job.read.cursor import batches
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.selects import Selection, Selects
from awsrel_pg.job.read.survey import times_by_place
from awsrel_pg.job.workers.facts import FactReader
from awsrel_pg.job.workers.output import Output, TableOutput
from awsrel_pg.resolve.cells import CellFinder
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.index import Index, Segment, Target, segment
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.resolve.scanner import ScannedRow, Scanner, merge_rows
from awsrel_pg.resolve.strings import StringFinder


class TableReader(NamedTuple):
    """All that reads one table's rows."""

    scanner: Scanner
    output: TableOutput
    facts: FactReader

    @property
    def columns(self) -> tuple[str, ...]:
        return self.facts.columns


class Tasks(ExitStack):
    """Reads through a connection that is in the run's snapshot. The index file is complete before any scan."""

    def __init__(self, connection: Connection, plan: Plan, index_descriptor: int) -> None:
        super().__init__()
        self.connection, self.plan, self._estate = connection, plan, plan.estate
        self.index = self.enter_context(Index(index_descriptor, self._sync_time))
        self._readers: dict[str, TableReader] = {}
        self._times: dict[str, dict[tuple[str, str, int], str | None]] = {}
        self._shared_facts: set[tuple[SharedTable, Hashable]] = set()
        connection.execute("set local work_mem = '64MB'; set local cursor_tuple_fraction = 1")

    def index_rows(self, selection: Selection) -> Iterator[Segment]:
        identity, plan = Identity(self._estate, selection.table, self.plan.kinds), self.plan.tables[selection.table]
        select = Selects(plan, selection).to_index(identity.columns)
        with batches(self.connection, plan.table, select) as found:
            for rows in found:
                yield segment(identity.targets(rows, [row[-1] for row in rows]))

    def scan_rows(self, selection: Selection) -> Iterator[Output]:
        plan, reader = self.plan.tables[selection.table], self.reader(selection.table)
        select = Selects(plan, selection).to_scan(reader.columns)
        with batches(self.connection, plan.table, select) as found:
            for batch in found if plan.has_unique_ids else _whole_nodes(found):
                for is_new, cells in _new_and_stored(batch):
                    rows, node_sizes = reader.scanner.scan(cells), None
                    if not plan.has_unique_ids:
                        rows, node_sizes = _by_node(rows)
                    output = reader.output.encode(rows, node_sizes)
                    output.is_new = is_new
                    if not selection.keeps_facts:
                        output.facts = reader.facts.read(rows)
                    yield output

    def reader(self, name: str) -> TableReader:
        if name not in self._readers:
            plan, estate = self.plan.tables[name], self._estate
            scanner = Scanner(estate, self._finder, self._resolver, name, source=plan.is_source)
            output = TableOutput(plan, scanner, self.index, estate.catalog)
            # With these in the digest too, a stored target is out of date only if its row's digest has changed.
            indexed = Identity(estate, name, self.plan.kinds).columns
            given = tuple(dict.fromkeys([*output.columns, *indexed]))
            facts = FactReader(self.connection, plan, estate.skip_columns, given, self._shared_facts)
            self._readers[name] = TableReader(scanner, output, facts)
        return self._readers[name]

    @cached_property
    def _finder(self) -> CellFinder:
        return CellFinder(StringFinder(self._estate.catalog, self._estate.types))

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._estate, self.index)

    def _sync_time(self, target: Target) -> str:
        if target.table not in self._times:
            self._times[target.table] = times_by_place(self.plan.tables[target.table].counting)
        surveyed = self._times[target.table].get((target.group, target.source, target.place))
        return target.time if surveyed is None else surveyed


def _new_and_stored(batch: list[Row]) -> list[tuple[bool, list[Row]]]:
    """The rows for which nothing is stored, and the others, if there are any."""
    parts = [(True, [row for row in batch if row[-3]]), (False, [row for row in batch if not row[-3]])]
    return [(is_new, rows) for is_new, rows in parts if rows]


def _node(cells: Row) -> Row:
    cq_id, _parent_id, sync_group = cells[:3]
    return cq_id, sync_group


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
