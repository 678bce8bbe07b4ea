"""Reading from a row who it is, where it lives, and under which keys it can be found."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from operator import itemgetter

from msgspec import Struct

from awsrel_pg.resolve.estate import SYNC_COLUMNS, Cells, Estate, home, own_arn
from awsrel_pg.resolve.index import Target
from awsrel_pg.resolve.references import MAX_NAME_LENGTH
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS, REGION_COLUMNS
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import Row
from awsrel_pg.rules.templates import Template

MAX_NAMES = 10_000  # for one row

_NOT_REGIONS = ("global", "aws-global")


class Origin(Struct, frozen=True, gc=False, eq=False):
    """The sync, account and region of a row, and the columns that gave the last two."""

    group: str
    source: str | None
    time: str | None
    account: str
    region: str
    account_column: str
    region_column: str
    home_account: str
    home_region: str
    partition: str


def row_key(table: str, cq_id: str) -> str:
    return f"{table}#{cq_id}"


class Identity:
    """Reads one table's rows, whose cells are `columns`, followed by any others."""

    def __init__(self, estate: Estate, table: str, kinds: Collection[str] | None = None) -> None:
        self.table = table
        self._estate = estate
        self._facts = facts = estate.catalog.tables[table]
        present = set(estate.layouts[table].columns)
        context = present - set(each(facts.not_context))
        self._account_columns = [column for column in ACCOUNT_COLUMNS if column in context]
        self._region_columns = [column for column in REGION_COLUMNS if column in context]
        self._names = [
            (kind, template)
            for kind, texts in facts.names.items()
            for template in map(Template, each(texts))
            if (kinds is None or kind in kinds) and template.columns <= present
        ]
        self._is_parent = any(table in layout.parents for layout in estate.layouts.values())
        own = [column for column in (facts.own_arn, facts.id_column, facts.identifier) if column in present]
        named = sorted(column for _, template in self._names for column in template.columns)
        context_columns = [*self._account_columns, *self._region_columns]
        self.columns = tuple(dict.fromkeys([*SYNC_COLUMNS, *context_columns, *own, *named]))
        self.is_target = bool(self._names or (own and facts.target))
        self.is_indexed = self.is_target or self._is_parent
        self._context = itemgetter(*range(2, len(SYNC_COLUMNS) + len(context_columns)))
        self._arn, self._id, self._identifier = (
            self.columns.index(column) if column in present else 0
            for column in (facts.own_arn, facts.id_column, facts.identifier)
        )
        self._origins = lru_cache(maxsize=20_000)(self._origin)

    def locate(self, cells: Cells) -> tuple[str, Origin]:
        """The row's own ARN, or "", and its origin."""
        arn = own_arn(cells[self._arn]) if self._arn else ""
        return arn, self._origins(self._context(cells), *arn.split(":", 5)[1:5])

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
            keys = [name_key(kind, name, origin.home_account, origin.home_region) for kind, name in self.names(cells)]
            if by_own and (own_id := self.own_id(cells)):
                keys.append(own_id[:MAX_NAME_LENGTH])
            if self._is_parent:
                keys.append(row_key(self.table, cq_id))
            identifier, source, found_by = self.identifier(cells, arn), origin.source or "", arn if by_own else ""
            target = Target(
                self.table, cq_id, "" if identifier == found_by else identifier, found_by,
                origin.group, source, origin.time or "", origin.account, origin.region, keys,
            )  # fmt: skip
            yield target, bool(current) and (origin.group, source, origin.account) in current

    def _origin(self, context: Cells, *arn_start: str) -> Origin:
        group, source, time, *cells = context
        filled = dict(zip([*self._account_columns, *self._region_columns], cells, strict=True))
        in_arn = home(":".join(["arn", *arn_start, ""]) if arn_start else "", "", "")
        (account, account_column), (region, region_column) = (
            next(
                ((value, column) for column in columns if (value := filled[column]) and value not in _NOT_REGIONS),
                (fallback, self._facts.own_arn),
            )
            for columns, fallback in zip((self._account_columns, self._region_columns), in_arn, strict=True)
        )
        partition = arn_start[0] if arn_start else self._estate.partition_of(region)
        return Origin(
            group or "", source, time, account, region, account_column, region_column,
            in_arn[0] or account, in_arn[1] or region, partition,
        )  # fmt: skip
