"""What a catalog file may say. docs/catalog.md explains each field."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from awsrel_pg.aws.regions import REGION_PATTERN

OneOrMore = str | tuple[str, ...]


def each(value: OneOrMore) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def any_of(texts: Iterable[str]) -> str:
    """A regular expression for any of the texts, which tries the longest first."""
    return "|".join(map(re.escape, sorted(set(texts), key=lambda text: (-len(text), text))))


class Fact(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Kind(Fact, frozen=True, kw_only=True):
    """A kind of name, and where AWS makes it unique."""

    scope: Literal["region", "account", "global", "dns"] = "region"
    ignore_case: bool = False
    secret: bool = False  # People paste a secret where such a name belongs, so one that matches no row is not stored.
    qualifier: str = ""  # If no row has a name, what precedes this text in the name is looked up.
    forms: tuple[str, ...] = ()  # Regular expressions for longer spellings, with groups name, account and region.

    @property
    def is_caseless(self) -> bool:
        return self.ignore_case or self.scope == "dns"


DEFAULT_KIND = Kind()
ID_KIND = "id"  # a rule's `to` for a prefixed id whose account or region stands beside it


class Name(Fact, frozen=True, kw_only=True):
    """How to read a name of one kind. The fields but `to` and `guess` are templates."""

    to: str
    value: str = ""
    account: str = ""
    region: str = ""
    guess: bool = False  # The value may well be something else, so `coverage` does not report a miss.
    secret: bool = False  # The value may be a secret, so one that matches no row is not stored.


class Exact(Fact, frozen=True, kw_only=True):
    """A second name for a rule's target, which tells namesakes apart."""

    to: str
    value: str = "{}"
    within: str = ""  # A kind whose row named `true` is the default of its region. That row's id starts the name.


class Rule(Name, frozen=True, kw_only=True):
    """A field that holds a name. With `by`, `to` is a list of options, and the value of `by` picks among them."""

    at: OneOrMore
    find: str = ""  # a regular expression, for a text with names in it
    by: str = ""
    when: dict[str, OneOrMore] = {}
    unless: dict[str, OneOrMore] = {}
    exact: Exact | None = None
    table: str = ""  # For an id whose prefix several tables use, the one that this field means.
    anywhere: bool = False  # The id may be of any region, so one with no row gives no edge.


class Option(Name, frozen=True, kw_only=True):
    on: OneOrMore
    but: OneOrMore = ()


class Url(Name, frozen=True, kw_only=True):
    """A host name or URL that says what it names."""

    host: str
    has: str = ""
    path: str = ""
    schemes: OneOrMore = ()


class Form(Fact, frozen=True, kw_only=True):
    """Another ARN that stands for a table's resource: a variant spelling, or a part of it."""

    match: str
    to: str = ""
    value: str = "{name}"
    key: dict[str, str] = {}


class Table(Fact, frozen=True, kw_only=True):
    parent: str = ""
    keys: dict[str, tuple[str, ...]] = {}  # by plugin version
    incremental: bool = False
    own_arn: str = ""
    arn: str = ""
    forms: tuple[str | Form, ...] = ()
    id_column: str = ""
    id_prefix: OneOrMore = ()
    long_ids: bool = False  # The ids never have 8 digits, so `backup-20240301` is not one.
    short_ids_are_aws: bool = False  # Only AWS's own resources have 8 digits, so their ARN's account is `aws`.
    identifier: str = ""
    unique_within: str = ""  # A column that tells apart two resources with one ARN.
    target: bool = True
    secondary: bool = False
    not_context: OneOrMore = ()
    unscanned: OneOrMore = ()
    prefixes: OneOrMore = ()  # Globs for the paths whose text is only the start of what it stands for.
    names: dict[str, OneOrMore] = {}
    match_only: OneOrMore = ()  # The kinds among `names` that rules look up, but that nobody would type.
    label: OneOrMore = ()  # Templates for what to call a row. The first that gives a text is used.
    refs: tuple[Rule, ...] = ()


class Partition(Fact, frozen=True, kw_only=True):
    regions: str
    domains: tuple[str, ...]


class Catalog(Fact, frozen=True, kw_only=True):
    versions: tuple[str, ...] = ()  # oldest first
    partitions: dict[str, Partition] = {}
    tables: dict[str, Table] = {}  # a name with `*` holds rules for every table that matches
    kinds: dict[str, Kind] = {}
    choices: dict[str, tuple[Option, ...]] = {}
    urls: tuple[Url, ...] = ()
    domains: tuple[str, ...] = ()
    not_resources: tuple[str, ...] = ()
    secret_choices: tuple[str, ...] = ()  # The lists of choices in which every choice is `secret`.
    copy_columns: tuple[tuple[str, ...], ...] = ()  # An unknown table with all of one set only copies other tables.

    def tables_by_kind(self) -> dict[str, tuple[str, ...]]:
        """The tables whose rows have each kind of name, the usual one first."""
        return self._tables_by(lambda table: table.names)

    def tables_by_prefix(self) -> dict[str, tuple[str, ...]]:
        """The tables whose rows' ids have each prefix, the usual one first."""
        return self._tables_by(lambda table: each(table.id_prefix))

    def _tables_by(self, keys: Callable[[Table], Iterable[str]]) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for name, table in sorted(self.tables.items(), key=lambda item: (item[1].secondary, item[0])):
            for key in keys(table):
                found[key] = (*found.get(key, ()), name)
        return found

    def aws_domains(self) -> list[str]:
        return [domain for partition in self.partitions.values() for domain in partition.domains]

    def host_pattern(self, url: Url) -> str:
        """A URL rule's `host`, with `<aws>` and `<region>` written out."""
        macros = {"aws": any_of(self.aws_domains()), "region": REGION_PATTERN}
        return re.sub(r"(?<!\?P)<(aws|region)>", lambda macro: f"(?:{macros[macro[1]]})", url.host)

    def depth(self, table: str) -> int:
        parent = self.tables[table].parent if table in self.tables else ""
        return 1 + self.depth(parent) if parent else 0
