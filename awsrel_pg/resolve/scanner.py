"""Turning a table's rows into their edges."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from awsrel_pg import globs
from awsrel_pg.resolve.cells import TOO_LARGE, CellFinder, Findings, Position
from awsrel_pg.resolve.estate import Cells, Estate
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.labels import computed_kinds
from awsrel_pg.resolve.names import NameRule, rules_for, type_of
from awsrel_pg.resolve.origin import Origin
from awsrel_pg.resolve.references import ARN, CONTAINERS, ID, NAME, PARENT, Edges, Gap, Link, Reference
from awsrel_pg.resolve.resolver import Resolver
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import ParsedRow

_PASSED_OVER = Link("", gap=Gap("too_large"))
_NO_EDGES: tuple[Edges, bytes, bool] = {}, b"", False


class ScannedRow(Struct, gc=False):
    cq_id: str
    cells: Cells
    arn: str
    origin: Origin
    parent_table: str
    edges: Edges
    gaps: list[tuple[str, Link]]  # Each with its source_column. A missing account or region is not listed.
    lookups: bytes
    is_volatile: bool


class Scanner:
    """Scans one table's rows, whose cells are `columns`. If the table is not a `source`, its rows get no edges."""

    def __init__(self, estate: Estate, finder: CellFinder, resolver: Resolver, table: str, *, source: bool) -> None:
        self.identity = Identity(estate, table, computed_kinds(estate.catalog, table))
        self._finder, self._resolver, self._is_source = finder, resolver, source
        self._types = estate.types if source else ()
        layout, facts = estate.layouts[table], estate.catalog.tables[table]
        skipped = globs.matcher(estate.skip_columns)
        listed = rules_for(estate.catalog, table, layout.columns)
        self._has_id_rules = any(type_of(rule) == ID for _, rule in listed)
        self._is_prefix = globs.matcher(each(facts.prefixes)) if facts.prefixes else None
        unscanned = {facts.own_arn, facts.id_column, *each(facts.unscanned)}

        def is_skipped(path: str) -> bool:
            return skipped(path) or skipped(f"{table}.{path}")

        self._root = Position("", is_skipped)
        scanned_root = Position("", lambda path: path in unscanned or is_skipped(path))
        scanned = [
            position
            for column in (layout.text_columns if {ARN, ID, NAME} & set(self._types) else ())
            if not column.startswith("_cq_") and (position := scanned_root.below(column))
        ]
        rules: dict[str, list[NameRule]] = defaultdict(list)
        for at, rule in listed:
            compiled = NameRule(at, rule, estate.catalog) if type_of(rule) in self._types else None
            if compiled and self._root.below(compiled.column):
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
        self._parents = layout.parents, layout.parents == (facts.parent,)
        self._own_container = table if any(table == name for _, name in CONTAINERS.values()) else ""

    def scan(self, rows: Sequence[Cells]) -> list[ScannedRow]:
        return list(map(self._resolve, rows, self._findings(rows))) if rows else []

    def _findings(self, rows: Sequence[Cells]) -> list[Findings]:
        """Works column by column: most columns hold no reference at all, and the rest repeat their values."""
        columns = list(zip(*rows, strict=True))
        found: list[Findings] = [[] for _ in rows]
        own_arns = columns[self._own_arn] if self._own_arn else ()
        distinct_arns = set(own_arns) - {None}
        for index, position in self._scanned:
            cells: Sequence[str | None] = columns[index]
            distinct = set(cells)
            if not distinct.isdisjoint(distinct_arns):  # many tables repeat the row's own ARN in a second column
                cells = [None if cell == own else cell for cell, own in zip(cells, own_arns, strict=True)]
                distinct = set(cells)
            if by_cell := self._finder.find(distinct, position):
                _spread(found, list(map(by_cell.get, cells)))
        for index, names, rules in self._rules:
            together = "\n".join(set(filter(None, columns[index])))
            if live := [rule for rule in rules if together and rule.needle in together]:
                inputs = list(zip(*(columns[self.columns.index(name)] for name in names), strict=True))
                by_input = {one: self._names(live, dict(zip(names, one, strict=True))) for one in set(inputs)}
                by_rule = list(map(by_input.get, inputs))
                if self._has_id_rules:
                    _drop_ids_that_rules_found(found, by_rule)
                _spread(found, by_rule)
        if is_prefix := self._is_prefix:
            return [[(path, _as_guess(one) if is_prefix(path) else one) for path, one in row] for row in found]
        return found

    def _names(self, rules: list[NameRule], cells: dict[str, str | None]) -> Findings:
        row, cell = ParsedRow(cells), cells[rules[0].column] or ""
        try:
            return [finding for rule in rules if rule.needle in cell for finding in rule.find(row, self._root)]
        except TooLarge:
            return [(rules[0].column, TOO_LARGE)]

    def _resolve(self, cells: Cells, findings: Findings) -> ScannedRow:
        cq_id, resolver = cells[0] or "", self._resolver
        arn, origin = self.identity.locate(cells)
        place, parent_table, gaps = origin.place, "", []
        edges, lookups, is_volatile = resolver.containers(origin, self._own_container) if self._is_source else _NO_EDGES
        edges = edges.copy()
        if cells[1]:
            parent, parents_place = resolver.parent(*self._parents, cells[1], place)
            place, parent_table = place if arn else parents_place, parent.table
            lookups += parent.lookups
            is_volatile |= parent.is_volatile
            if PARENT in self._types:
                if parent.table:
                    edges["_cq_parent_id", parent.key] = parent
                if parent.gap:
                    gaps.append(("_cq_parent_id", parent))
        if findings:
            resolve, table, looked_up = resolver.resolve, self.identity.table, [lookups]
            for path, reference in findings:
                if reference is TOO_LARGE:
                    gaps += [] if (path, _PASSED_OVER) in gaps else [(path, _PASSED_OVER)]
                    continue
                if reference.value == arn:
                    continue
                link = resolve(reference, place)
                looked_up.append(link.lookups)
                is_volatile |= link.is_volatile
                if link.table:
                    is_own = link.resource == arn != "" or (link.cq_id == cq_id and link.table == table)
                    if is_own or (path, link.key) in edges:
                        continue
                    edges[path, link.key] = link
                if link.gap:
                    gaps.append((path, link))
            lookups = b"".join(dict.fromkeys(looked_up))
        return ScannedRow(cq_id, cells, arn, origin, parent_table, edges, gaps, lookups, is_volatile)


def merge_rows(rows: list[ScannedRow]) -> list[ScannedRow]:
    """Leaves each edge of the rows that share one id with the newest row that has it. That row comes last."""
    if len(rows) == 1:
        return rows
    rows.sort(key=lambda row: (row.origin.source or "", [str(cell) for cell in row.cells]))
    rows.sort(key=lambda row: row.origin.time or "", reverse=True)
    seen: set[tuple[str, str]] = set()
    for row in rows:
        row.gaps = [(path, link) for path, link in row.gaps if (path, link.key) not in seen]
        row.edges = {key: link for key, link in row.edges.items() if key not in seen}
        seen.update(row.edges)
    return rows[::-1]


def _as_guess(reference: Reference) -> Reference:
    return reference if reference is TOO_LARGE else replace(reference, guess=True)


def _drop_ids_that_rules_found(found: list[Findings], by_rule: list[Findings | None]) -> None:
    """An id is found with no rule too. Where a rule says where its target lives, only the rule's finding stays."""
    for findings, ruled in zip(compress(found, by_rule), filter(None, by_rule), strict=True):
        if ids := {(path, one.value) for path, one in ruled if one.type == ID}:
            findings[:] = [(path, one) for path, one in findings if (path, one.value) not in ids]


def _spread(found: list[Findings], additions: list[Findings | None]) -> None:
    for findings, addition in zip(compress(found, additions), filter(None, additions), strict=True):
        findings += addition
