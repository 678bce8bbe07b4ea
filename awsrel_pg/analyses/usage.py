"""What rows say of their own use, and when each resource was last seen in use. `unused` reads both."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache

from awsrel_pg import globs
from awsrel_pg.analyses.facts import Analysis, Changes, Facts, FactTable, Reader, SyncedRow
from awsrel_pg.analyses.tags import as_object
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.rules.conditions import Conditions
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.roles import PREFIX
from awsrel_pg.rules.templates import Field, Template
from awsrel_pg.rules.unused import Listed, Match, Sign, UsageFields, load_kinds, load_usage

USAGE = FactTable(
    "awsrel_usage",
    (
        "kind",
        "in_use",
        "is_being_deleted",
        "doubts",
        "size_bytes",
        "created_at",
        "last_used_at",
        "shown_by",
        "shown_here_by",
    ),
    keeps_previous=True,
)
NAMES = FactTable("awsrel_detail_usage_names", ("list", "name", "why"))

_MAX_NAME_LENGTH = 300
_MAX_BYTES = 2**63 - 1
_ACCOUNT_OR_ORGANISATION = re.compile(r'(?<=[":])\d{12}(?=[":\\])|(?<=")o-[a-z0-9]{10,32}')


class _Matcher:
    def __init__(self, match: Match) -> None:
        self._conditions = Conditions(match.when, match.unless) if match.when or match.unless else None
        self._value = Template(match.value)
        self._is_wanted_tag = globs.matcher(match.tags) if match.tags else None
        self._key_prefixes = tuple(tag.removesuffix("*") for tag in match.tags if tag.endswith("/*"))
        self._needles = [tag.partition("*")[0] for tag in match.tags]
        self.columns = self._value.columns | (self._conditions.columns if self._conditions else set())
        self.columns |= {"tags"} if match.tags else set()
        self._shared_by = match.shared_by
        self.columns |= {match.shared_by, "account_id"} if match.shared_by else set()

    def names(self, row: ParsedRow) -> list[str]:
        """The names that a matching row gives, or one empty name if it is to give none. Empty if it does not match."""
        if self._shared_by:
            named = set(_ACCOUNT_OR_ORGANISATION.findall(row.cells[self._shared_by] or ""))
            if named <= {row.cells["account_id"]}:
                return []
        names = [""]
        if self._is_wanted_tag:
            cell = row.cells["tags"] or ""
            tags = as_object(cell) if any(needle in cell for needle in self._needles) else {}
            names = [self._name_in(key, value) for key, value in tags.items() if self._is_wanted_tag(key)]
        if names and self._value.fields:
            names = self._value.values(row)
        return names if names and (not self._conditions or self._conditions.hold(row, (None, None, None))) else []

    def _name_in(self, key: str, value: str) -> str:
        return key.rpartition("/")[2] if key.startswith(self._key_prefixes) else value


class _Kind:
    """Reads what one table's rows say about one kind."""

    def __init__(self, name: str, signs: Sequence[Sign], fields: UsageFields) -> None:
        self.name, self._needs_last_use = name, fields.needs_last_use
        self._in_use = [_Matcher(sign) for sign in signs if sign.verdict == "in_use"]
        self._being_deleted = [_Matcher(sign) for sign in signs if sign.verdict == "being_deleted"]
        self._unsure = [
            (sign, _Matcher(sign), load_usage().sources(sign)) for sign in signs if sign.verdict == "unsure"
        ]
        self._unsure.sort(key=lambda one: one[0].unless_named)
        self._unit = 2**30 if fields.gibibytes else 1
        self._size, self._created, self._last_used, self._owner = (
            Field(at) if at else None
            for at in (fields.gibibytes or fields.bytes, fields.created, fields.last_used, fields.owner)
        )
        self.columns = {
            field.path.column
            for field in (self._size, self._created, self._last_used, self._owner)
            if field and field.path
        }
        self.columns = self.columns.union(
            *(one.columns for one in self._in_use + self._being_deleted), *(one.columns for _, one, _ in self._unsure)
        )

    def read(self, synced: SyncedRow, row: ParsedRow, facts: Facts) -> None:
        owner = _first(self._owner, row)
        is_being_deleted = any(one.names(row) for one in self._being_deleted)
        if (
            is_being_deleted
            or (owner and synced.account and owner != synced.account)
            or any(one.names(row) for one in self._in_use)
        ):
            facts.add(USAGE, self.name, True, is_being_deleted, None, None, None, None, None, None)
            return
        doubts, has_names = [], False
        sources: list[Listed] = []
        for sign, matcher, own_sources in self._unsure:
            if not (names := matcher.names(row)) or (sign.unless_named and has_names):
                continue
            if sign.named_in:
                has_names = True
                sources += own_sources
                for name in set(names):
                    facts.add(NAMES, sign.named_in, name[:_MAX_NAME_LENGTH], sign.why)
            else:
                doubts.append(sign.why)
        if (
            self._needs_last_use
            and self._last_used
            and self._last_used.path
            and self._last_used.path.column not in synced
        ):
            doubts.append("its last use is not synced")
        sizes = self._size.values(row) if self._size else []
        size = min(sum(map(int, sizes)) * self._unit, _MAX_BYTES) if sizes else None
        created, last_used = _moment(_first(self._created, row)), _moment(_first(self._last_used, row))
        if doubts or size is not None or created or last_used or sources:
            shown_by = _tables(sources), _tables(one for one in sources if not one.may_be_empty)
            facts.add(USAGE, self.name, False, False, doubts or None, size, created, last_used, *shown_by)


def _tables(sources: Iterable[Listed]) -> list[str] | None:
    return sorted({PREFIX + one.table for one in sources}) or None


def _first(field: Field | None, row: ParsedRow) -> str | None:
    return next(iter(field.values(row)), None) if field else None


def _moment(text: str | None) -> datetime | None:
    """CloudWatch Logs counts milliseconds. Go writes the year 1 for a time that is not set."""
    if not text:
        return None
    moment = datetime.fromtimestamp(int(text) / 1000, UTC) if text.isdigit() else datetime.fromisoformat(text)
    return None if moment.year == 1 else moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC)


def _reader(table: str, kinds: Sequence[_Kind], listed: Sequence[tuple[str, _Matcher]]) -> Reader:
    columns = sorted(set().union(*(kind.columns for kind in kinds), *(matcher.columns for _, matcher in listed)))

    def read(synced: SyncedRow, facts: Facts) -> None:
        row = ParsedRow({column: synced.text(column) for column in columns})
        try:
            for kind in kinds:
                kind.read(synced, row, facts)
            for list_name, matcher in listed:
                for name in set(matcher.names(row)):
                    name = name.removesuffix("/32")
                    if "/" not in name:  # A wider range of addresses says nothing about one of them.
                        facts.add(NAMES, list_name, name[:_MAX_NAME_LENGTH], None)
        except TooLarge:
            raise ValueError("A cell is too large to read.") from None

    return Reader(table, (), read, optional=tuple(columns))


@cache
def _kinds_by_table() -> dict[str, list[_Kind]]:
    usage, by_table = load_usage(), defaultdict(list)
    for name, kind in load_kinds().items():
        signs: dict[str, list[Sign]] = {kind.table: []} if name in usage.fields else {}
        for sign in usage.signs:
            if name in sign.kinds:
                signs.setdefault(sign.table or kind.table, []).append(sign)
        for table, held in signs.items():
            fields = usage.fields.get(name) if table == kind.table else None
            by_table[PREFIX + table].append(_Kind(name, held, fields or UsageFields()))
            if fields and fields.last_used_in:
                by_table[PREFIX + fields.last_used_in].append(_Kind(name, (), UsageFields(last_used=fields.last_used)))
    return dict(by_table)


@cache
def _readers() -> list[Reader]:
    listed = defaultdict(list)
    for name, matches in load_usage().lists.items():
        for match in matches:
            listed[PREFIX + match.table].append((name, _Matcher(match)))
    kinds = _kinds_by_table()
    return [_reader(table, kinds.get(table, ()), listed[table]) for table in sorted({*kinds, *listed})]


def kinds_with_skipped_signs(columns: Mapping[str, Collection[str]], skip_columns: Collection[str]) -> set[str]:
    """The kinds for which --skip-columns hides a column that could show use. `columns` are each synced table's."""
    if not skip_columns:
        return set()
    is_skipped = globs.matcher(skip_columns)
    read = [(kind.name, table, kind.columns) for table, kinds in _kinds_by_table().items() for kind in kinds]
    read += [
        (kind, PREFIX + source.table, _Matcher(source).columns)
        for kind in load_kinds()
        for source in load_usage().sources_for(kind)
    ]
    return {
        kind
        for kind, table, names in read
        if any(is_skipped(name) or is_skipped(f"{table}.{name}") for name in names & set(columns.get(table, ())))
    }


def _link(connection: Connection, changes: Changes) -> None:
    connection.execute(query("usage/named_doubts"))
    connection.execute(query("usage/former_uses").format(pass_id=changes.pass_id))


ANALYSIS = Analysis("usage", (USAGE, NAMES), _readers, link=_link)
