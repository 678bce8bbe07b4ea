"""Turning a table's rows into their edges."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter

from msgspec import Struct

from awsrel_pg import globs
from awsrel_pg.resolve.cells import CellFinder, Findings, Position
from awsrel_pg.resolve.choice import Place
from awsrel_pg.resolve.estate import Cells, Estate, home
from awsrel_pg.resolve.identity import Identity, Origin
from awsrel_pg.resolve.names import NameRule, rules_for
from awsrel_pg.resolve.references import ACCOUNT, ARN, CONTAINERS, ID, NAME, PARENT, REGION, Gap, Link, Reference
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules.documents import MAX_CELL_CHARACTERS, TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import Row

Edges = dict[tuple[str, str], Link]  # by source_column and the link's key

_TOO_LARGE = Reference("", "")
_PASSED_OVER = Link("", gap=Gap("too_large"))


class ScannedRow(Struct, gc=False):
    cq_id: str
    cells: Cells
    arn: str
    origin: Origin
    parent: Link | None
    edges: Edges
    gaps: list[tuple[str, Link]]  # each with its source_column


class Scanner:
    """Scans one table's rows, whose cells are `columns`. One that is no source gives rows without edges."""

    def __init__(self, estate: Estate, strings: StringFinder, resolver: Resolver, table: str, *, source: bool) -> None:
        self.identity = Identity(estate, table)
        self._strings, self._cells, self._resolver = strings, CellFinder(strings), resolver
        self._types = estate.types if source else ()
        layout, facts = estate.layouts[table], estate.catalog.tables[table]
        skipped = globs.matcher(estate.skip_columns)
        self._root = Position("", lambda path: skipped(path) or skipped(f"{table}.{path}"))
        unscanned = {facts.own_arn, facts.id_column, *each(facts.unscanned)}
        scanned = [
            position
            for column in (layout.text_columns if {ARN, ID, NAME} & set(self._types) else ())
            if column not in unscanned and not column.startswith("_cq_") and (position := self._root.below(column))
        ]
        rules: dict[str, list[NameRule]] = defaultdict(list)
        for at, rule in rules_for(estate.catalog, table, layout.columns) if NAME in self._types else ():
            compiled = NameRule(at, rule, estate.catalog)
            if self._root.below(compiled.column):
                rules[compiled.column].append(compiled)
        read = {
            column: sorted({c for rule in group for c in rule.columns} & set(layout.columns))
            for column, group in rules.items()
        }
        wanted = [
            *(position.path for position in scanned),
            *(column for columns in read.values() for column in columns),
        ]
        self.columns = tuple(dict.fromkeys([*self.identity.columns, *wanted]))
        self._own_arn = self.columns.index(facts.own_arn) if facts.own_arn in self.columns else None
        self._scanned = [(self.columns.index(position.path), position) for position in scanned]
        self._rules = [(self.columns.index(column), read[column], group) for column, group in rules.items()]
        self._surroundings = lru_cache(maxsize=20_000)(self._surroundings_of)

    def scan(self, rows: Sequence[Cells]) -> list[ScannedRow]:
        return list(map(self._resolve, rows, self._findings(rows))) if rows else []

    def _findings(self, rows: Sequence[Cells]) -> list[Findings]:
        """Works column by column: most columns hold no reference at all, and the rest repeat their values."""
        columns = list(zip(*rows, strict=True))
        found: list[Findings] = [[] for _ in rows]
        own_arns = columns[self._own_arn] if self._own_arn else None
        for index, position in self._scanned:
            distinct: set[str] = set(filter(None, columns[index]))
            together = "\n".join(distinct)
            if (len(together) > MAX_CELL_CHARACTERS or self._strings.may_hold(together)) and columns[index] != own_arns:
                by_cell = {cell: _within_limits(position.path, self._cells.find, cell, position) for cell in distinct}
                _spread(found, list(map(by_cell.get, columns[index])))
        for index, names, rules in self._rules:
            together = "\n".join(set(filter(None, columns[index])))
            if live := [rule for rule in rules if together and rule.needle in together]:
                inputs = list(zip(*(columns[self.columns.index(name)] for name in names), strict=True))
                by_input = {
                    cells: _within_limits(self.columns[index], self._names, live, dict(zip(names, cells, strict=True)))
                    for cells in set(inputs)
                }
                _spread(found, list(map(by_input.get, inputs)))
        return found

    def _names(self, rules: list[NameRule], cells: dict[str, str | None]) -> Findings:
        row, cell = Row(cells), cells[rules[0].column] or ""
        return [finding for rule in rules if rule.needle in cell for finding in rule.find(row, self._root)]

    def _resolve(self, cells: Cells, findings: Findings) -> ScannedRow:
        cq_id, parent_id = cells[0] or "", cells[1]
        arn, origin = self.identity.locate(cells)
        place, containers, container_gaps = self._surroundings(origin)
        edges, gaps, parent = containers.copy(), container_gaps.copy(), None
        table = self.identity.table
        if parent_id:
            parent, row = self._resolver.parent(table, parent_id, place)
            if row and findings and not arn:
                # A setting lives where its resource does, and its row often says less: a bucket's has no region.
                account, region = home(row.arn, row.account or place.account, row.region or place.region)
                if account != place.home_account or region != place.home_region:
                    place = place._replace(home_account=account, home_region=region)
            if PARENT in self._types:
                if parent.table:
                    edges["_cq_parent_id", parent.key] = parent
                if parent.gap:
                    gaps.append(("_cq_parent_id", parent))
        resolve = self._resolver.resolve
        for path, reference in findings:
            link = _PASSED_OVER if reference is _TOO_LARGE else resolve(reference, place)
            if link is None or (link.resource == arn != "") or (link.cq_id == cq_id and link.table == table):
                continue
            if link.table:
                if (path, link.key) in edges:
                    continue
                edges[path, link.key] = link
            if link.gap and (link.gap.reason != "too_large" or (path, link) not in gaps):
                gaps.append((path, link))
        return ScannedRow(cq_id, cells, arn, origin, parent, edges, gaps)

    def _surroundings_of(self, origin: Origin) -> tuple[Place, Edges, list[tuple[str, Link]]]:
        place = Place(
            origin.group, origin.source or "", origin.account, origin.region,
            origin.home_account, origin.home_region, origin.partition,
        )  # fmt: skip
        links = [
            (column, self._resolver.container(link_type, place))
            for link_type, column, value in (
                (ACCOUNT, origin.account_column, origin.account),
                (REGION, origin.region_column, origin.account and origin.region),
            )
            if value and link_type in self._types and CONTAINERS[link_type][1] != self.identity.table
        ]
        return place, {(column, link.key): link for column, link in links}, [entry for entry in links if entry[1].gap]


def merge_rows(rows: list[ScannedRow]) -> list[ScannedRow]:
    """Orders the rows that share one id, newest first, and leaves each edge with the first row that has it."""
    rows.sort(key=lambda row: (row.origin.source or "", [cell or "" for cell in row.cells]))
    rows.sort(key=lambda row: row.origin.time or "", reverse=True)
    seen: set[tuple[str, str]] = set()
    for row in rows:
        row.gaps = [(path, link) for path, link in row.gaps if (path, link.key) not in seen]
        row.edges = {key: link for key, link in row.edges.items() if key not in seen}
        seen.update(row.edges)
    return rows


def _within_limits(column: str, find: Callable[..., Findings], *arguments: object) -> Findings:
    try:
        return find(*arguments)
    except TooLarge:
        return [(column, _TOO_LARGE)]


def _spread(found: list[Findings], additions: list[Findings | None]) -> None:
    for findings, addition in filter(itemgetter(1), zip(found, additions, strict=True)):
        findings += addition or ()
