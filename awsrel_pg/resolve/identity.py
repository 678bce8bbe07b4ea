"""Reading from a row who it is, where it lives, and under which keys it can be found."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import itemgetter

from awsrel_pg.resolve.estate import SYNC_COLUMNS, Cells, Estate, own_arn
from awsrel_pg.resolve.index import Target
from awsrel_pg.resolve.origin import Origin, origin_of
from awsrel_pg.resolve.references import MAX_NAME_LENGTH
from awsrel_pg.rules.conventions import CONTEXT_COLUMNS
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.templates import Template

MAX_NAMES = 10_000  # of one kind, for one row


def row_key(table: str, cq_id: str) -> str:
    return f"{table}#{cq_id}"


class Identity:
    """Reads one table's rows, whose cells are `columns` and then any others. It reads only `kinds` of name."""

    def __init__(self, estate: Estate, table: str, kinds: Collection[str]) -> None:
        self.table = table
        self._estate = estate
        self._facts = facts = estate.catalog.tables[table]
        present = set(estate.layouts[table].columns)
        context_columns = [name for name in CONTEXT_COLUMNS if name in present and name not in each(facts.not_context)]
        self._origin_columns = ",".join([*context_columns, facts.own_arn])
        self._names = [
            (kind, template)
            for kind, texts in facts.names.items()
            for template in map(Template, each(texts))
            if kind in kinds and template.columns <= present
        ]
        self._is_parent = any(table in layout.parents for layout in estate.layouts.values())
        own = [column for column in (facts.own_arn, facts.id_column, facts.identifier) if column in present]
        spelled = Template(facts.identifier)  # a bare column has no fields
        self._spelled = spelled if spelled.fields and spelled.columns <= present else None
        named = sorted(column for _, template in self._names for column in template.columns)
        within = [facts.unique_within] if facts.unique_within in present else []
        named += sorted(spelled.columns & present)
        self.columns = tuple(dict.fromkeys([*SYNC_COLUMNS, *context_columns, *own, *named, *within]))
        self._within = self.columns.index(within[0]) if within else 0
        self.keys_described = [kind for kind, _ in self._names], self._is_parent  # What differs between estates.
        self.is_target = bool(facts.names or (own and facts.target))
        self.is_named = self.is_target or bool(own)
        self.id_column = facts.id_column
        self.is_indexed = bool(self._names or (own and facts.target) or self._is_parent)
        self._context = slice(2, len(SYNC_COLUMNS) + len(context_columns))
        self._arn, self._id, self._identifier = (
            self.columns.index(column) if column in present else 0
            for column in (facts.own_arn, facts.id_column, facts.identifier)
        )

    def locate(self, cells: Cells) -> tuple[str, Origin]:
        """The row's own ARN, or "", and its origin."""
        if self._arn and (arn := own_arn(cells[self._arn])):
            _, partition, _, region, account, _ = arn.split(":", 5)
            return arn, origin_of(self._origin_columns, cells[self._context], partition, region, account)
        return "", origin_of(self._origin_columns, cells[self._context])

    def identifiers(self, rows: Sequence[Cells], arns: Iterable[str]) -> list[str]:
        """What names each row in target_identifier, or "" if only its `_cq_id` can."""
        first, last = self._identifier, self._id
        if self._spelled:
            arns = ["".join(names[:1]) for names in self._values(self._spelled, rows)]
        named = [
            (first and cells[first]) or arn or (last and cells[last]) for cells, arn in zip(rows, arns, strict=True)
        ]
        return [name if name and len(name) <= MAX_NAME_LENGTH else "" for name in named]

    def names(self, rows: Sequence[Cells]) -> Iterator[tuple[str, list[list[str]]]]:
        """Each kind of name, with each row's names of it."""
        return ((kind, self._values(template, rows)) for kind, template in self._names)

    def _values(self, template: Template, rows: Sequence[Cells]) -> list[list[str]]:
        read = {column: self.columns.index(column) for column in template.columns}
        if template.whole_column:
            column = map(itemgetter(*read.values()), rows)
            return [[cell] if cell and len(cell) <= MAX_NAME_LENGTH else [] for cell in column]
        if template.joins_columns:
            places = [read[field.path.column] for field in template.fields if field.path]
            filled = zip(*(map(itemgetter(place), rows) for place in places), strict=True)
            texts = (all(cells) and template.format(*cells) for cells in filled)
            return [[text] if text and len(text) <= MAX_NAME_LENGTH else [] for text in texts]
        return [_names(template, {name: cells[place] for name, place in read.items()}) for cells in rows]

    def targets(self, rows: Sequence[Cells], place_numbers: Iterable[int]) -> Iterator[tuple[Target, bool]]:
        """Each row as a target, with whether references from other sync groups may reach it."""
        located, by_own, current = list(map(self.locate, rows)), self._facts.target, self._estate.groups.current
        keys = [[row_key(self.table, cells[0] or "")] if self._is_parent else [] for cells in rows]
        if by_own and self._id:
            for own, cells in zip(keys, rows, strict=True):
                if own_id := cells[self._id]:
                    own.append(own_id[:MAX_NAME_LENGTH])
        for kind, names in self.names(rows):
            for own, (_, origin), values in zip(keys, located, names, strict=True):
                for value in values:
                    own.append(self._estate.name_key(kind, value, origin.place.home_account, origin.place.home_region))
        identifiers = self.identifiers(rows, [arn for arn, _ in located])
        described = zip(rows, located, identifiers, keys, place_numbers, strict=True)
        for cells, (arn, origin), identifier, own, place_number in described:
            cq_id, place, found_by = cells[0] or "", origin.place, arn if by_own else ""
            target = Target(
                self.table, cq_id, "" if identifier == found_by != "" else identifier or cq_id, found_by,
                (self._within and cells[self._within]) or ("" if arn else cells[1] or ""),
                place.group, place.source, place.account, place.region, own, place_number, origin.time or "",
            )  # fmt: skip
            yield target, bool(current) and (place.group, place.source, place.account) in current


def _names(template: Template, cells: dict[str, str | None]) -> list[str]:
    try:
        return [name for name in template.values(ParsedRow(cells))[:MAX_NAMES] if len(name) <= MAX_NAME_LENGTH]
    except TooLarge:  # the scan reports the cell
        return []
