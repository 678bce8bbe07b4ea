"""Saying how to find a change's resource in the graph: by its type first, and then by its ARN, id or name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from awsrel_pg.analyses.terraform.catalog import UNKNOWN, Part, Whole, types
from awsrel_pg.analyses.terraform.plan_file import Change, Plan, Values
from awsrel_pg.aws.arn import MAX_ARN_LENGTH, Arn
from awsrel_pg.rules.paths import ParsedRow
from awsrel_pg.rules.templates import Template

# Such an id is the same in every account with which its resource is shared.
UNIQUE_ID = re.compile(r"[a-z][a-z-]*-[0-9a-f]{8}(?:[0-9a-f]{9})?")
_ACCOUNT = re.compile(r"\d{12}")
_PART_TYPE = re.compile(r"_(accepter|association|attachment|configuration|permission|policy|settings?|tag|version)$")

_template = cache(Template)


class Place(NamedTuple):
    account: str | None = None
    region: str | None = None

    @staticmethod
    def of(text: object) -> "Place":
        """Where an ARN is, as far as it says."""
        arn = Arn.parse(text) if isinstance(text, str) else None
        return Place(arn.account if _ACCOUNT.fullmatch(arn.account) else None, arn.region or None) if arn else Place()

    def otherwise(self, other: "Place") -> "Place":
        return Place(self.account or other.account, self.region or other.region)


class Lookup(NamedTuple):
    """One way to find a row. awsrel_plan_matches takes these fields."""

    spelling: str  # an ARN, id or name
    tables: tuple[str, ...]
    account_id: str | None = None
    region: str | None = None
    parent: str | None = None  # an id or name of the row's parent
    only_without_arn: bool = False  # The plan's ARN found nothing, so a row with another ARN is another resource.


class Finder:
    """A plan does not say in which account and region a resource is, so this works it out from the plan's ARNs."""

    def __init__(self, plan: Plan, default: Place) -> None:
        self._plan, self._default = plan, default
        self._providers = [key for key, provider in plan.providers.items() if provider.name in ("aws", "awscc")]
        places: dict[str, set[Place]] = defaultdict(set)
        for change in plan.changes:
            if change.is_aws and isinstance(kind := types().get(change.type), Whole):
                places[self._provider(change)].add(Place.of(change.before.get(kind.arn)))
        self._places = {provider: _agreed(found) for provider, found in places.items()}

    def lookups(self, change: Change, values: Values) -> list[Lookup]:
        """The ways to find a resource, or the parent of a part. The first that finds a row decides."""
        kind = types().get(change.type, UNKNOWN)
        if isinstance(kind, Part):
            spelled = [(_spell(templates, values), table) for table, templates in kind.of.items()]
            found = [self._lookup(spelling, (table,), change, values) for spelling, table in spelled if spelling]
        elif kind is UNKNOWN:
            found = [Lookup(arn, ())] if (arn := _plainly_own_arn(change.type, values)) else []
        else:
            found = self._whole_lookups(kind, change, values)
        return [lookup for lookup in found if all(map(_is_sendable, (lookup.spelling, *lookup[2:5])))]

    def _whole_lookups(self, kind: Whole, change: Change, values: Values) -> list[Lookup]:
        arn = values.get(kind.arn)
        found = [Lookup(arn, kind.table)] if isinstance(arn, str) and Arn.parse(arn) else []
        if (spelling := _spell(kind.id or ("{id}",), values)) and spelling != arn:
            lookup = self._lookup(spelling, kind.table, change, values, Place.of(arn))
            is_doubtful = bool(found) and not kind.id and not UNIQUE_ID.fullmatch(spelling)
            parent = _spell((f"{{{kind.within}}}",), values) if kind.within else None
            found.append(lookup._replace(parent=parent, only_without_arn=is_doubtful))
        return found

    def _lookup(
        self, spelling: str, tables: tuple[str, ...], change: Change, values: Values, stated: Place | None = None
    ) -> Lookup:
        if spelling.startswith(("arn:", "https://")) or UNIQUE_ID.fullmatch(spelling):
            return Lookup(spelling, tables)
        region = values.get("region")  # Version 6 of the provider gives every regional resource one.
        place = (stated or Place()).otherwise(Place(None, region if isinstance(region, str) else None))
        return Lookup(spelling, tables, *place.otherwise(self._provider_place(change)).otherwise(self._default))

    def _provider(self, change: Change) -> str:
        """The provider configuration that manages a resource, or "" if the plan does not say."""
        if len(self._providers) == 1:
            return self._providers[0]
        block = self._plan.block_of(change)
        return block.provider_config_key if block else ""

    def _provider_place(self, change: Change) -> Place:
        provider = self._provider(change)
        if self._providers and not provider:
            return Place()
        configured = self._plan.providers.get(provider)
        expression = (configured.expressions or {}).get("region") if configured else None
        region = expression.get("constant_value") if isinstance(expression, dict) else None
        return Place(None, region if isinstance(region, str) else None).otherwise(self._places.get(provider, Place()))


@cache
def parent_attributes(type_name: str) -> set[str]:
    """The attributes by which a type of part names its parent."""
    kind = types()[type_name]
    templates = [template for each in kind.of.values() for template in each] if isinstance(kind, Part) else []
    return {attribute for template in templates for attribute in _template(template).columns}


def place_named_in(values: Values) -> Place:
    """The account and region on which the ARNs among some attributes agree."""
    return _agreed(map(Place.of, values.values()))


def _agreed(places: Iterable[Place]) -> Place:
    accounts, regions = set(), set()
    for account, region in places:
        accounts.add(account)
        regions.add(region)
    return Place(*(known.pop() if len(known) == 1 else None for known in (accounts - {None}, regions - {None})))


def _spell(templates: Iterable[str], values: Values) -> str:
    """What the first template makes whose attributes all have values."""
    for template in map(_template, templates):
        cells = {name: str(values[name]) for name in template.columns if isinstance(values.get(name), str | int)}
        if spelling := template.first(ParsedRow(cells)):
            return spelling
    return ""


def _plainly_own_arn(type_name: str, values: Values) -> str | None:
    """The `arn` of a type that the catalog lacks, unless it may be that of the resource's parent or target."""
    text = values.get("arn")
    if not isinstance(text, str) or not (arn := Arn.parse(text)) or _PART_TYPE.search(type_name):
        return None
    words = {text, arn.resource, *re.split("[:/]", arn.resource)[-2:]}
    naming = {name for name, value in values.items() if isinstance(value, str) and value in words} - {"arn"}
    last_word = type_name.rpartition("_")[2]
    own = {name for name in naming if name in ("id", "name") or last_word in name.split("_")}
    return text if own and (text == values.get("id") or "name" in own or own == naming) else None


def _is_sendable(text: object) -> bool:
    return not isinstance(text, str) or (len(text) <= MAX_ARN_LENGTH and text.isprintable())
