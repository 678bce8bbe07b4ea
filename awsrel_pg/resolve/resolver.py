"""Resolving a reference to the row that it names, or to the id that the row would have."""

import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from awsrel_pg.aws import ids
from awsrel_pg.aws.arn import Arn
from awsrel_pg.aws.regions import is_region
from awsrel_pg.resolve.arns import ArnMatch, ArnPatterns
from awsrel_pg.resolve.choice import Choice, Chooser, resource_of
from awsrel_pg.resolve.estate import Estate
from awsrel_pg.resolve.identity import row_key
from awsrel_pg.resolve.index import Index
from awsrel_pg.resolve.origin import Origin, Place, home, place_of
from awsrel_pg.resolve.references import (
    ACCOUNT,
    ARN,
    CONTAINERS,
    ID,
    MAX_NAME_LENGTH,
    NAME,
    PARENT,
    REGION,
    Edges,
    Gap,
    Link,
    Reference,
)
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS, REGION_COLUMNS
from awsrel_pg.rules.facts import DEFAULT_KIND, Kind
from awsrel_pg.rules.shapes import Shape

_REMEMBERED = 40_000  # about 1.3 kB each, in every worker
_RESOURCE_TYPE = re.compile(r"/?([A-Za-z][A-Za-z_-]{0,40})[/:]")
# If no row has it, text like this is more likely a variable, the start of a name, or a date.
_UNFINISHED = re.compile(r"[$%#]|[-/]$").search
_NO_ID = re.compile(r"-(?:20[0-3]\d[01]\d[0-3]\d|0{8})$").search
_LONG_ID_DIGITS = 17
_shape = lru_cache(maxsize=None)(Shape)


class Resolver:
    def __init__(self, estate: Estate, index: Index) -> None:
        self._estate, self._catalog = estate, estate.catalog
        self._chooser = Chooser(estate, index)
        self._choose = self._chooser.choose
        self._arn_patterns = ArnPatterns(estate.catalog)
        self._tables_by_kind = estate.catalog.tables_by_kind()
        self._tables_by_prefix = estate.catalog.tables_by_prefix()
        self.resolve = lru_cache(maxsize=_REMEMBERED)(self._resolve)
        self.containers = lru_cache(maxsize=_REMEMBERED // 2)(self._containers)
        self._container = lru_cache(maxsize=_REMEMBERED // 2)(self._container_of)
        self.parent = lru_cache(maxsize=_REMEMBERED // 8)(self._parent)

    def _resolve(self, reference: Reference, place: Place) -> Link:
        """A reference that names no one resource gives neither an edge nor a gap."""
        if reference.type == ARN:
            return self._finished(self._by_arn(reference, place))
        if reference.type == ID:
            return self._finished(self._by_id(reference, place))
        return self._finished(self._by_name(reference, place))

    def _containers(self, origin: Origin, table: str) -> tuple[Edges, bytes, bool]:
        """The edges to a row's account and region, their lookups, and whether either is volatile.

        `table` is set for an account or region row.
        """
        place = origin.place
        wanted = [(ACCOUNT, origin.account_column, place.account), (REGION, origin.region_column, place.region)]
        links = [
            (column, self._container(link_type, place))
            for link_type, column, name in wanted
            if name and place.account and link_type in self._estate.types and CONTAINERS[link_type][1] != table
        ]
        edges = {(column, link.key): link for column, link in links}
        return edges, b"".join([link.lookups for _, link in links]), any(link.is_volatile for _, link in links)

    def _container_of(self, link_type: str, place: Place) -> Link:
        kind, table = CONTAINERS[link_type]
        name, key = place.account, {"account_id": place.account}
        if link_type == REGION:
            name, key = place.region, key | {"region": place.region}
        if choice := self._choose(self._estate.name_key(kind, name, place.account, ""), place):
            return self._finished(Link(link_type, table, choice.target.cq_id, name))
        return self._finished(Link(link_type, table, ids.cq_id(key), name, gap=Gap("no_row", (table,))))

    def _parent(self, tables: tuple[str, ...], is_listed: bool, cq_id: str, place: Place) -> tuple[Link, Place]:
        """The link to a parent in one of the tables, and where the child lives if it has no ARN to say."""
        for table in tables:
            if choice := self._choose(row_key(table, cq_id), place):
                row = choice.target
                # A setting lives where its resource does, and its row often says less: a bucket's has no region.
                lives = home(row.arn, row.account or place.account, row.region or place.region)
                place = place_of(place.group, place.source, place.account, place.region, *lives, place.partition)
                return self._finished(Link(PARENT, table, cq_id, row.identifier or row.arn)), place
        gap = Gap("no_row", tables[:1], place.account, place.region)
        link = Link(PARENT, tables[0], cq_id, cq_id, gap=gap) if is_listed else Link(PARENT, gap=gap)
        return self._finished(link), place

    def _finished(self, link: Link) -> Link:
        link.lookups, self._chooser.lookups = self._chooser.lookups, b""
        link.is_volatile, self._chooser.is_volatile = self._chooser.is_volatile, False
        if link.table:
            link.key = ids.target_key(link.table, link.cq_id, link.identifier)
        return link

    def _by_id(self, reference: Reference, place: Place) -> Link:
        bare_id = reference.value
        prefix, _, digits = bare_id.rpartition("-")
        if choice := self._choose(bare_id, place):
            # A long id is one resource, though each side of a peering lists it under an ARN of its own.
            return _link(ID, Choice(choice.target) if len(digits) == _LONG_ID_DIGITS else choice, place)
        tables = self._tables_by_prefix.get(prefix)
        if not tables or reference.guess or _NO_ID(bare_id):
            return Link(ID)
        if reference.kind in tables:
            tables = (reference.kind,)
        account = reference.account if reference.account.isdigit() else ""
        region = reference.region if reference.region and is_region(reference.region) else ""
        if reference.anywhere and not region:
            return Link(ID, gap=Gap("no_row", tables, name=bare_id))
        facts, arn = self._catalog.tables[tables[0]], None
        if facts.arn:
            shape = _shape(facts.arn)
            is_aws = facts.short_ids_are_aws and len(digits) < _LONG_ID_DIGITS
            scope = {
                "account": "aws" if is_aws else account or place.home_account,
                "region": region or place.home_region,
            }
            if len(others := shape.placeholders - scope.keys()) == 1:
                partition = place.partition or self._estate.partition_of(place.home_region)
                arn = shape.build(partition, scope | dict.fromkeys(others, bare_id))
        columns = {facts.own_arn: arn or "", facts.id_column: bare_id}
        account, region = account or place.account or place.home_account, region or place.region or place.home_region
        return self._without_row(ID, tables, columns, account, region)

    def _by_name(self, reference: Reference, place: Place) -> Link:
        account, region = reference.account or place.home_account, reference.region or place.home_region
        choice = self._choose(self._estate.name_key(reference.kind, reference.value, account, region), place)
        if reference.exact:
            choice = self._exact_choice(reference.exact, choice, account, region, place)
        if choice:
            return _link(NAME, choice, place)
        kind = self._catalog.kinds.get(reference.kind, DEFAULT_KIND)
        if shorter := _shortened(reference, kind):
            return self._by_name(shorter, place)
        if reference.guess:
            return Link(NAME)
        scope = kind.scope
        account = account if scope in ("region", "account") and account.isdigit() else ""
        region = region if scope == "region" and (region == place.home_region or is_region(region)) else ""
        tables = self._tables_by_kind.get(reference.kind, ())
        name = "" if reference.secret or kind.secret else reference.value
        return Link(NAME, gap=Gap("no_row", tables, account, region, name=name))

    def _exact_choice(
        self, exact: Reference, by_name: Choice | None, account: str, region: str, place: Place
    ) -> Choice | None:
        """The row that has the exact name. The plain name's row stands only if it has no other name of that kind."""
        name = exact.value
        if exact.within:
            default = self._choose(self._estate.name_key(exact.within, "true", account, region), place)
            if default is None or default.ambiguous:
                return by_name
            name = f"{(default.target.arn or default.target.identifier).rpartition('/')[2]}/{name}"
        key = self._estate.name_key(exact.kind, name, account, region)
        if by_name and not by_name.ambiguous and key in by_name.target.keys:
            return by_name
        if by_exact_name := self._choose(key, place):
            return by_exact_name
        is_another = by_name and any(other.startswith(f"{exact.kind}|") for other in by_name.target.keys)
        return None if is_another else by_name

    def _by_arn(self, reference: Reference, place: Place) -> Link:
        arn, matches = reference.value, None
        if longer := Arn.parse(reference.longer):
            first_word = reference.longer.split(None, 1)[0]  # An IAM name can hold a comma, but no space.
            for text in (reference.longer, first_word) if len(first_word) > len(arn) else (reference.longer,):
                if choice := self._choose(text, place):
                    return _link(ARN, choice, place)
            if spaced := [one for one in self._arn_patterns.matches(longer) if one.pattern.shape.takes_spaces]:
                arn, matches = reference.longer, spaced
        if len(arn) > MAX_NAME_LENGTH:
            return Link(ARN)
        if choice := self._choose(arn, place):
            return _link(ARN, choice, place)
        parsed = Arn.parse(arn)
        if parsed is None or self._arn_patterns.is_no_resource(parsed):
            return Link(ARN)
        matches = matches or list(self._arn_patterns.matches(parsed))
        partition, service, region, account, resource = parsed
        for match in matches:
            if choice := self._row_for(match, partition, account, region, place):
                return _link(ARN, choice, place)
        if reference.guess:
            return Link(ARN)
        if matches:
            return self._missing(matches, partition, account, region, place)
        if any(mark in arn for mark in "*?{") or not resource.strip(":"):  # AWS's own event rules target a service
            return Link(ARN)
        resource_type = _RESOURCE_TYPE.match(resource)
        return Link(ARN, gap=Gap("unknown_shape", shape=f"{service}:{resource_type[1] if resource_type else ''}"))

    def _row_for(self, match: ArnMatch, partition: str, account: str, region: str, place: Place) -> Choice | None:
        pattern, parts = match
        if name := pattern.name(parts):
            scope = account or place.home_account, region or place.home_region
            return self._choose(self._estate.name_key(pattern.form.to, name, *scope), place)
        if (arn := pattern.arn(partition, parts)) and (choice := self._choose(arn, place)):
            return choice
        return self._choose(bare_id, place, account, region) if (bare_id := pattern.id(parts)) else None

    def _missing(self, matches: list[ArnMatch], partition: str, account: str, region: str, place: Place) -> Link:
        """With no row anywhere, the edge goes to the top-level resource, which is synced more often than its parts."""
        links = []
        for pattern, parts in sorted(matches, key=lambda match: self._catalog.depth(match.pattern.table)):
            if not pattern.shape.takes_spaces and any(map(_UNFINISHED, parts.values())):
                continue
            facts = pattern.facts
            columns = pattern.key(parts) | {facts.own_arn: pattern.arn(partition, parts) or ""}
            if bare_id := pattern.id(parts):
                columns[facts.id_column] = bare_id
            owner = account if account.isdigit() else place.account
            link = self._without_row(ARN, (pattern.table,), columns, owner, region or place.region)
            if link.table:
                return link
            if link.gap and not link.gap.name:  # The form lacks part of the row's own ARN, so it stands as written.
                link.gap = replace(link.gap, name=(pattern.shape.build(partition, parts) or "").rstrip(":/"))
            links.append(link)
        return links[0] if links else Link(ARN)

    def _without_row(
        self, link_type: str, tables: tuple[str, ...], columns: Mapping[str, str], account: str, region: str
    ) -> Link:
        facts, key = self._catalog.tables[tables[0]], self._estate.keys.get(tables[0])
        arn = columns.get(facts.own_arn, "") if facts.own_arn else ""
        gap = Gap("no_row", tables, *(home(arn, "", "") if arn else (account, region)))
        known = {**columns, **dict.fromkeys(ACCOUNT_COLUMNS, account), **dict.fromkeys(REGION_COLUMNS, region)}
        if not key or not all(map(known.get, key)):
            return Link(link_type, gap=replace(gap, name=arn or columns.get(facts.id_column, "")))
        cq_id = ids.cq_id({column: known[column] for column in key})
        named = (known.get(column) for column in (facts.identifier, facts.own_arn, facts.id_column) if column)
        identifier = next(filter(None, named), cq_id)
        return Link(link_type, tables[0], cq_id, identifier, arn, replace(gap, name=identifier))


def _shortened(reference: Reference, kind: Kind) -> Reference | None:
    """The plain name within a longer spelling, such as a function's partial ARN or its name with an alias."""
    for form in kind.forms:
        match = re.fullmatch(form, reference.value)
        if match and match["name"] and match["name"] != reference.value:
            return replace(reference, value=match["name"], **_location(match))
    if kind.qualifier and kind.qualifier in reference.value:
        return replace(reference, value=reference.value.partition(kind.qualifier)[0])
    return None


def _location(match: re.Match[str]) -> dict[str, str]:
    return {group: text for group, text in match.groupdict().items() if text and group in ("account", "region")}


def _link(link_type: str, choice: Choice, place: Place) -> Link:
    target = choice.target
    if choice.ambiguous:
        return Link(link_type, gap=Gap("ambiguous", (target.table,), place.account, place.region))
    return Link(link_type, target.table, target.cq_id, target.identifier or target.arn, resource_of(target))
