"""Made-up synced rows, and the real resolver run on them without a database."""

import json
import tempfile
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from awsrel_pg.aws import ids
from awsrel_pg.resolve.cells import CellFinder
from awsrel_pg.resolve.estate import Layout
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.index import Index, IndexWriter, segment
from awsrel_pg.resolve.learn import SAMPLE_ROWS, Sample, learn, sample_columns
from awsrel_pg.resolve.names import kinds_in_use
from awsrel_pg.resolve.references import ACCOUNT, REGION
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.resolve.scanner import Scanner
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules.load import load_catalog

A, B, C = "111122223333", "444455556666", "777788889999"
R, R2 = "us-east-1", "eu-west-1"

catalog = cache(load_catalog)


class Row(NamedTuple):
    table: str
    cells: dict

    @property
    def node(self):
        return self.table, self.cells["_cq_id"]


class Edge(NamedTuple):
    source: tuple
    column: str
    type: str
    target: tuple
    identifier: str


class Graph(NamedTuple):
    edges: set
    gaps: set  # source, column and gap
    arns: dict  # each node's source_identifier

    def links(self, source):
        """The column and target of a row's edges, without those to its account and region."""
        return {(e.column, e.target) for e in self.edges if e.source == source.node and e.type not in (ACCOUNT, REGION)}


def row(table, /, parent=None, keyed_by=None, **cells):
    """A row with the `_cq_id` that the newest plugin would give it. An unknown table needs `keyed_by`."""
    key = keyed_by or next(reversed(catalog().tables[table].keys.values())) or cells
    own = {"_cq_id": ids.cq_id({column: as_text(cells.get(column)) for column in key})}
    return Row(table, own | ({"_cq_parent_id": parent.cells["_cq_id"]} if parent else {}) | cells)


def as_text(value):
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def resolve(*rows, rule_files=(), **settings):
    known = catalog(tuple(rule_files))
    tables = {}
    for table, cells in rows:
        tables.setdefault(table, []).append({"_cq_sync_group_id": ""} | {k: as_text(v) for k, v in cells.items()})

    def read(table, columns):
        return [tuple(map(cells.get, columns)) for cells in tables[table]]

    samples = {}
    for table, held in tables.items():
        columns = tuple(dict.fromkeys(column for cells in held for column in cells))
        layout = Layout(table, columns, columns)
        sampled = ["_cq_id", *sample_columns(known, layout)]
        first = sorted(read(table, sampled), key=str)[:SAMPLE_ROWS]
        has_parents = any(cells.get("_cq_parent_id") for cells in held)
        samples[table] = Sample(layout, [dict(zip(sampled, cells, strict=True)) for cells in first], has_parents)
    estate = replace(learn(known, samples), **settings)
    sources = [table for table in tables if table.startswith("aws_") and table not in estate.copies]
    kinds = kinds_in_use(estate, sources)
    with tempfile.TemporaryFile() as file:
        identities = [Identity(estate, table, kinds) for table in tables]
        indexed = [(one, read(one.table, one.columns)) for one in identities if one.is_indexed]
        writer = IndexWriter(file)
        for identity, held in indexed:
            writer.add(segment(identity.targets(held, [0] * len(held))))
        writer.finish()
        with Index(file.fileno()) as index:
            return _scan(estate, Resolver(estate, index), sources, read)


def _scan(estate, resolver, sources, read):
    finder, graph = CellFinder(StringFinder(estate.catalog, estate.types)), Graph(set(), set(), {})
    for table in sources:
        scanner = Scanner(estate, finder, resolver, table, source=True)
        for found in scanner.scan(read(table, scanner.columns)):
            node = table, found.cq_id
            graph.arns[node] = found.arn or None
            graph.gaps.update((node, column, link.gap) for column, link in found.gaps)
            graph.edges.update(
                Edge(node, column, link.type, (link.table, link.cq_id), link.identifier)
                for (column, _), link in found.edges.items()
            )
    return graph
