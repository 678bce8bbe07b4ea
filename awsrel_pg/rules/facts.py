"""What a catalog file may say. docs/catalog.md explains each field."""

from typing import Literal

from msgspec import Struct

OneOrMore = str | tuple[str, ...]


def each(value: OneOrMore) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


class Fact(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Kind(Fact, frozen=True, kw_only=True):
    """A kind of name, and where AWS makes it unique."""

    scope: Literal["region", "account", "global", "dns"] = "region"
    ignore_case: bool = False
    qualifier: str = ""  # if no row has a name, what precedes this in it names the owner


DEFAULT_KIND = Kind()
ID_KIND = "id"  # a rule's `to` for a prefixed id whose account or region stands beside it


class Name(Fact, frozen=True, kw_only=True):
    """How to read a name of one kind. The fields but `to` and `guess` are templates."""

    to: str
    value: str = ""
    account: str = ""
    region: str = ""
    guess: bool = False  # the value may well be something else, so a miss is no gap


class Rule(Name, frozen=True, kw_only=True):
    """A field that holds a name. With `by`, `to` is a list of options, and the value of `by` picks among them."""

    at: OneOrMore
    find: str = ""  # a regular expression, for a text with names in it
    by: str = ""
    when: dict[str, OneOrMore] = {}
    unless: dict[str, OneOrMore] = {}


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
    long_ids: bool = False  # never 8 digits, so `backup-20240301` is no id
    identifier: str = ""
    target: bool = True
    secondary: bool = False
    not_context: OneOrMore = ()
    unscanned: OneOrMore = ()
    names: dict[str, OneOrMore] = {}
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

    def tables_by_kind(self) -> dict[str, tuple[str, ...]]:
        """The tables whose rows have each kind of name, the usual one first."""
        found: dict[str, tuple[str, ...]] = {}
        for name, table in sorted(self.tables.items(), key=lambda item: (item[1].secondary, item[0])):
            for kind in table.names:
                found[kind] = (*found.get(kind, ()), name)
        return found

    def depth(self, table: str) -> int:
        parent = self.tables[table].parent if table in self.tables else ""
        return 1 + self.depth(parent) if parent else 0
