"""Reading from a row who it is, where it lives, and under which keys it can be found."""

from collections.abc import Collection, Iterable, Iterator

from awsrel_pg.resolve.estate import SYNC_COLUMNS, Cells, Estate, own_arn
from awsrel_pg.resolve.index import Target
from awsrel_pg.resolve.origin import Origin, origin_of
from awsrel_pg.resolve.references import MAX_NAME_LENGTH
from awsrel_pg.rules.conventions import CONTEXT_COLUMNS
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import Row
from awsrel_pg.rules.templates import Template

MAX_NAMES = 10_000  # for one row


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
        named = sorted(column for _, template in self._names for column in template.columns)
        self.columns = tuple(dict.fromkeys([*SYNC_COLUMNS, *context_columns, *own, *named]))
        self.is_target = bool(facts.names or (own and facts.target))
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

    def own_id(self, cells: Cells) -> str:
        return (self._id and cells[self._id]) or ""

    def identifier(self, cells: Cells, arn: str) -> str:
        named = (self._identifier and cells[self._identifier]) or arn or self.own_id(cells)
        return named if named and len(named) <= MAX_NAME_LENGTH else cells[0] or ""

    def names(self, cells: Cells) -> list[tuple[str, str]]:
        """The row's names, each with its kind."""
        if not self._names:
            return []
        row = Row(dict(zip(self.columns, cells, strict=False)))
        try:
            names = [(kind, name) for kind, template in self._names for name in template.values(row)]
        except TooLarge:  # the scan reports the cell
            return []
        return [name for name in names[:MAX_NAMES] if len(name[1]) <= MAX_NAME_LENGTH]

    def targets(self, rows: Iterable[Cells]) -> Iterator[tuple[Target, bool]]:
        """Each row as a target, with whether references from other sync groups may reach it."""
        name_key, current, by_own = self._estate.name_key, self._estate.groups.current, self._facts.target
        for cells in rows:
            cq_id = cells[0] or ""
            arn, origin = self.locate(cells)
            place, keys = origin.place, []
            if self._names:
                keys = [name_key(kind, name, place.home_account, place.home_region) for kind, name in self.names(cells)]
            if by_own and self._id and (own_id := cells[self._id]):
                keys.append(own_id[:MAX_NAME_LENGTH])
            if self._is_parent:
                keys.append(row_key(self.table, cq_id))
            identifier, found_by = self.identifier(cells, arn), arn if by_own else ""
            target = Target(
                self.table, cq_id, "" if identifier == found_by else identifier, found_by,
                place.group, place.source, place.account, place.region, keys, origin.time or "",
            )  # fmt: skip
            yield target, (place.group, place.source, place.account) in current
