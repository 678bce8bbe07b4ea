"""The format of catalog/questions/implied.toml."""

from functools import cache

import msgspec

from awsrel_pg.rules.facts import Fact, OneOrMore
from awsrel_pg.rules.roles import read_questions_file


class Place(Fact, frozen=True, kw_only=True):
    """Where a value stands in a row, and what else must be true there."""

    at: str
    has: OneOrMore = ()  # If given, only a cell that holds one of these texts is read, which saves parsing the others.
    when: dict[str, OneOrMore] = msgspec.field(default_factory=dict)
    unless: dict[str, OneOrMore] = msgspec.field(default_factory=dict)


class Holder(Place, frozen=True, kw_only=True):
    table: str
    key: str = "{}"
    except_key: str = ""
    field: str = ""  # The link's source_column, if that is not where the value stands.


class Target(Place, frozen=True, kw_only=True):
    table: str
    key: str = "{}"
    region: str = ""


class Match(Fact, frozen=True, kw_only=True):
    holders: tuple[Holder, ...]
    targets: tuple[Target, ...]
    table_if_missing: str = ""  # With this, a key that no target has still gives a link, and is stored in clear.


class ImpliedCatalog(Fact, frozen=True, kw_only=True):
    outside_vpcs: tuple[str, ...]
    matches: dict[str, Match]
    endpoints: dict[str, tuple[str | Place, ...]]
    user_data: dict[str, tuple[str, ...]]


@cache
def load_implied_catalog() -> ImpliedCatalog:
    return read_questions_file("implied", ImpliedCatalog)
