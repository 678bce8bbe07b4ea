"""The catalog of `unused`: its kinds and what can use each, and what rows say of their own use."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Literal

from msgspec import field

from awsrel_pg.rules.facts import Catalog, Fact, OneOrMore
from awsrel_pg.rules.roles import PREFIX, Globs, like, read_questions_file


class UnusedKind(Fact, frozen=True, kw_only=True):
    table: str
    used_by: tuple[str, ...]
    also_used_by: tuple[str, ...] = ()
    not_needed: tuple[str, ...] = ()
    exempt: Globs = ()
    stand_ins: tuple[str, ...] = ()
    used_if: Globs = ()
    observers: tuple[str, ...] = ()
    made_from: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    needs_targets: bool = False
    only_each_other: bool = False
    shareable: bool = False
    caveat: str | None = None


class UsageFields(Fact, frozen=True, kw_only=True):
    bytes: str = ""
    gibibytes: str = ""
    created: str = ""
    last_used: str = ""
    last_used_in: str = ""
    needs_last_use: bool = False  # Most of its use shows nowhere else.
    owner: str = ""


class Match(Fact, frozen=True, kw_only=True):
    """Picks some rows of a table, and may take names from each."""

    table: str = ""
    when: dict[str, OneOrMore] = field(default_factory=dict)
    unless: dict[str, OneOrMore] = field(default_factory=dict)
    tags: Globs = ()
    shared_by: str = ""
    value: str = ""


class Sign(Match, frozen=True, kw_only=True):
    kinds: tuple[str, ...]
    verdict: Literal["in_use", "being_deleted", "unsure"]
    why: str = ""
    named_in: str = ""
    unless_named: bool = False
    not_needed: tuple[str, ...] = ()


class Listed(Match, frozen=True, kw_only=True):
    may_be_empty: bool = False


class Usage(Fact, frozen=True, kw_only=True):
    newer_columns: dict[str, str]
    fields: dict[str, UsageFields]
    signs: tuple[Sign, ...]
    lists: dict[str, tuple[Listed, ...]]

    def sources(self, sign: Sign) -> list[Listed]:
        """The entries of a sign's list without whose tables a row that has the sign is not verified."""
        return [one for one in self.lists.get(sign.named_in, ()) if one.table not in sign.not_needed]

    def sources_for(self, kind: str) -> list[Listed]:
        return [one for sign in self.signs if kind in sign.kinds for one in self.sources(sign)]


@cache
def load_kinds() -> dict[str, UnusedKind]:
    return read_questions_file("unused", dict[str, UnusedKind])


@cache
def load_usage() -> Usage:
    return read_questions_file("usage", Usage)


def kind_rows(
    catalog: Catalog, columns: Mapping[str, Collection[str]], signs_skipped: Collection[str]
) -> list[dict[str, object]]:
    """The rows of awsrel_kinds, for a database whose tables have these columns.

    `signs_skipped` names the kinds whose signs of use the run did not read in full.
    """
    never_had, may_lack = _tables_beyond_plugin(catalog, columns)
    rows: list[dict[str, object]] = []
    for name, kind in load_kinds().items():
        needed, optional = _spellings(kind.used_by), _spellings(kind.also_used_by)
        fields = load_usage().fields.get(name, UsageFields())
        if fields.last_used in columns.get(PREFIX + kind.table, ()):
            optional = [names for names in optional if names != [PREFIX + fields.last_used_in]]
        optional += [names for names in needed if may_lack.issuperset(names)]
        rows.append(
            {
                "kind": name,
                "table_name": PREFIX + kind.table,
                "used_by": ["|".join(names) for names in needed if not may_lack.issuperset(names)],
                "also_used_by": ["|".join(names) for names in optional if not never_had.issuperset(names)],
                "exempt": like(kind.exempt),
                "used_if": like(PREFIX + path for path in kind.used_if),
                **{
                    column: [PREFIX + table for table in getattr(kind, column)]
                    for column in ("stand_ins", "observers", "made_from", "includes")
                },
                "needs_targets": kind.needs_targets,
                "only_each_other": kind.only_each_other,
                "is_shareable": kind.shareable,
                "needs_last_use": fields.needs_last_use,
                "signs_skipped": name in signs_skipped,
                "arn_service": catalog.tables[PREFIX + kind.table].arn.partition(":")[0],
                "caveat": kind.caveat,
            }
        )
    return rows


def _spellings(tables: Iterable[str]) -> list[list[str]]:
    return [[PREFIX + one for one in names.split("|")] for names in tables]


def _tables_beyond_plugin(catalog: Catalog, columns: Mapping[str, Collection[str]]) -> tuple[set[str], set[str]]:
    """The absent tables that the synced plugin version never had, and those that it may not have had.

    The catalog knows the tables of two versions. One that falls between them has some of the newer tables.
    """
    oldest = catalog.versions[0]
    newer = {name for name, facts in catalog.tables.items() if facts.keys and oldest not in facts.keys}
    markers = {PREFIX + table: column for table, column in load_usage().newer_columns.items()}
    if all(column in columns[table] for table, column in markers.items() if table in columns):
        return set(), set()
    absent = newer - columns.keys()
    return (absent if absent == newer else set()), absent
