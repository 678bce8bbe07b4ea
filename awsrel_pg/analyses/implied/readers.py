"""The readers that catalog/questions/implied.toml describes."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.implied import REFERENCES, TARGETS
from awsrel_pg.analyses.implied.text import endpoints_in, script_in
from awsrel_pg.resolve.cells import Position
from awsrel_pg.resolve.references import ARN, ID, TYPES, Reference
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules.conditions import Conditions
from awsrel_pg.rules.documents import TooLarge
from awsrel_pg.rules.facts import DEFAULT_KIND, Catalog, each
from awsrel_pg.rules.implied import Holder, Match, Place, Target, load_implied_catalog
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.rules.paths import FieldPath, FoundValue, ParsedRow, keys_to
from awsrel_pg.rules.roles import PREFIX
from awsrel_pg.rules.templates import Template

MAX_NAMED_LENGTH = 600  # An index entry holds about 2,700 bytes.

_NAMES_A_SECRET = re.compile(r"(?i)(?:pass(?:word|wd)?|pwd|secret|token|key)$").search


class ImpliedReference(NamedTuple):
    """A row of awsrel_implied_references, whose definition explains the columns."""

    rule: str
    field: str
    key: bytes | None = None
    other_key: bytes | None = None
    named: str | None = None
    tables: list[str] | None = None
    account: str | None = None
    region: str | None = None
    is_public: bool = False


class ImpliedTarget(NamedTuple):
    key: bytes
    region: str | None


class Finder:
    """Finds the values at one place in a row, and turns each into facts. `facts_of` is also given the value's field."""

    def __init__(
        self,
        place: Place,
        facts_of: Callable[[ParsedRow, FoundValue, str], Iterable[ImpliedReference | ImpliedTarget]],
        templates: Iterable[Template] = (),
    ) -> None:
        self._path = FieldPath(place.at)
        self._conditions = Conditions(place.when, place.unless)
        self._facts_of = facts_of
        self._needles = each(place.has) or (self._path.needle,)
        self.columns = {self._path.column, *self._conditions.columns}.union(*(one.columns for one in templates))

    def may_find(self, synced: SyncedRow) -> bool:
        """A quick test that most rows fail."""
        cell = synced.text(self._path.column)
        return cell is not None and any(map(cell.__contains__, self._needles))

    def find(self, row: ParsedRow, root: Position) -> Iterator[ImpliedReference | ImpliedTarget]:
        if self.columns <= row.cells.keys():  # A column that was not read must not pass for an empty one.
            for found in self._path.find(row):
                if self._conditions.hold(row, found) and (position := root.follow(keys_to(found))):
                    yield from self._facts_of(row, found, position.path)


@lru_cache(maxsize=4096)
def hashed(text: str) -> bytes:
    """The same as awsrel_host_key in SQL. Text that matches no row may be a secret, so only its hash is stored."""
    return hashlib.sha256(text.encode(errors="replace")).digest()[:12]


def _holder(rule: str, match: Match, holder: Holder) -> Finder:
    key, except_key = Template(holder.key), Template(holder.except_key)
    tables = [PREFIX + match.table_if_missing] if match.table_if_missing else None

    def references(row: ParsedRow, found: FoundValue, field: str) -> Iterator[ImpliedReference]:
        excepted = except_key.first(row, found)
        for text in key.values(row, found):
            yield ImpliedReference(
                rule,
                holder.field or field,
                key=hashed(f"{rule} {text}"),
                other_key=hashed(f"{rule} {excepted}") if excepted else None,
                named=text[:MAX_NAMED_LENGTH] if tables else None,
                tables=tables,
            )

    return Finder(holder, references, [key, except_key])


def _target(rule: str, target: Target) -> Finder:
    key, region = Template(target.key), Template(target.region)

    def targets(row: ParsedRow, found: FoundValue, _: str) -> Iterator[ImpliedTarget]:
        for text in key.values(row, found):
            yield ImpliedTarget(hashed(f"{rule} {text}"), region.first(row, found) or None)

    return Finder(target, targets, [key, region])


def _endpoint_references(text: str, field: str, *, is_public: bool = False) -> Iterator[ImpliedReference]:
    hosts, addresses = endpoints_in(text)
    for host in hosts:
        wildcard = f"*.{host.partition('.')[2]}"
        yield ImpliedReference("host_name", field, hashed(host), hashed(wildcard), is_public=is_public)
    for address in addresses:
        yield ImpliedReference("private_address", field, named=address)


def _endpoints(place: Place, *, is_public: bool) -> Finder:
    def references(_: ParsedRow, found: FoundValue, field: str) -> Iterable[ImpliedReference]:
        value, key, around = found
        if type(value) is not str or value.startswith("arn:") or not any(endpoints_in(value)):
            return ()
        # A variable's name is either its key or, as in ECS, a `Name` beside its `Value`.
        name = around[0].get("Name", key) if key == "Value" and around and type(around[0]) is dict else key
        if _NAMES_A_SECRET(str(name)):
            return ()
        return _endpoint_references(value, field, is_public=is_public)

    return Finder(place, references)


class UserData:
    """Finds in a script what the scan would find in any text that is not encoded."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._read = lru_cache(maxsize=64)(self._read_once)  # A template's versions mostly share their script.

    @cached_property
    def _strings(self) -> StringFinder:
        """It is slow to make, and most runs meet no new script."""
        return StringFinder(self._catalog, TYPES)

    @cached_property
    def _tables_by_kind(self) -> dict[str, tuple[str, ...]]:
        return self._catalog.tables_by_kind()

    def references(self, _: ParsedRow, found: FoundValue, field: str) -> list[ImpliedReference]:
        return self._read(found[0], field) if type(found[0]) is str else []

    def _read_once(self, encoded: str, field: str) -> list[ImpliedReference]:
        script = script_in(encoded)
        return [
            *_endpoint_references(script, field),
            *(
                self._reference(one, field)
                for one in self._strings.find(script)
                if not (one.guess or one.secret) and len(one.value) <= MAX_NAMED_LENGTH
            ),
        ]

    def _reference(self, found: Reference, field: str) -> ImpliedReference:
        if found.type in (ARN, ID):
            is_in_bucket = ":s3:::" in found.value
            return ImpliedReference(
                "user_data", field, named=found.value.split("/")[0] if is_in_bucket else found.value
            )
        kind = self._catalog.kinds.get(found.kind, DEFAULT_KIND)
        anywhere = None if kind.scope in ("global", "dns") else ""
        return ImpliedReference(
            "user_data",
            field,
            named=found.value.lower() if kind.is_caseless else found.value,
            tables=list(self._tables_by_kind.get(found.kind, ())),
            account=found.account or anywhere,
            region=found.region or anywhere,
        )


def _finders() -> Iterator[tuple[str, Finder]]:
    implied, catalog = load_implied_catalog(), load_catalog()
    for rule, match in implied.matches.items():
        yield from ((holder.table, _holder(rule, match, holder)) for holder in match.holders)
        yield from ((target.table, _target(rule, target)) for target in match.targets)
    for table, places in implied.endpoints.items():
        for place in places:
            place = Place(at=place) if isinstance(place, str) else place
            yield table, _endpoints(place, is_public=table in implied.outside_vpcs)
    for table, facts in catalog.tables.items():
        for at in (at for rule in facts.refs if rule.to == "environment" for at in each(rule.at)):
            yield table.removeprefix(PREFIX), _endpoints(Place(at=at), is_public=False)
    user_data = UserData(catalog)
    for table, paths in implied.user_data.items():
        yield from ((table, Finder(Place(at=at), user_data.references)) for at in paths)


def _reader(table: str, finders: list[Finder]) -> Reader:
    columns = tuple(sorted(set().union(*(finder.columns for finder in finders))))

    def read(synced: SyncedRow, facts: Facts) -> None:
        useful = [finder for finder in finders if finder.may_find(synced)]
        if not useful:
            return
        row = ParsedRow({column: synced.text(column) for column in columns if column in synced})
        try:
            found = [fact for finder in useful for fact in finder.find(row, synced.root)]
        except TooLarge as error:
            raise ValueError("A cell is too large to read.") from error
        for fact in found:
            facts.add(TARGETS if isinstance(fact, ImpliedTarget) else REFERENCES, *fact)

    return Reader(PREFIX + table, (), read, optional=columns)


@cache
def readers() -> list[Reader]:
    by_table = defaultdict(list)
    for table, finder in _finders():
        by_table[table].append(finder)
    return [_reader(table, finders) for table, finders in by_table.items()]
