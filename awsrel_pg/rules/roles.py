"""What catalog/questions says of each table: what its rows are, and what its fields mean."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Literal, TypeVar

import msgspec

from awsrel_pg import globs
from awsrel_pg.rules.facts import Catalog, Fact, each

PREFIX = "aws_"

Role = Literal["resource", "part", "record", "listing"]
Globs = tuple[str, ...]
Fields = dict[str, Globs]  # source_column globs, by table glob
T = TypeVar("T")


class Roles(Fact, frozen=True, kw_only=True):
    resources: Globs
    parts: Globs
    records: Globs
    listings: Globs


class Meanings(Fact, frozen=True, kw_only=True):
    uses: Fields
    used_by: Fields
    mutual: Fields
    mention: Fields


class Effects(Fact, frozen=True, kw_only=True):
    launched_from: Fields
    listens_to: Fields
    admits: Fields
    breaks: Fields
    stops_receiving: Fields
    cannot_launch: Fields
    degraded: Fields
    sends_to: Fields
    serves: Fields
    serves_within: Fields
    by_needed_table: dict[Literal["listens_to", "cannot_launch", "degraded"], Globs]


class Shared(Fact, frozen=True, kw_only=True):
    shared_tables: Globs
    shared_fields: Fields


class Facts(Fact, frozen=True, kw_only=True):
    roles: Roles
    meanings: Meanings
    effects: Effects
    shared: Shared


@cache
def load_facts() -> Facts:
    return Facts(
        roles=read_questions_file("tables", Roles),
        meanings=read_questions_file("fields", Meanings),
        effects=read_questions_file("effects", Effects),
        shared=read_questions_file("gaps", Shared),
    )


def role_of(table: str, catalog: Catalog, parents: Mapping[str, tuple[str, ...]]) -> Role:
    """`parents` holds what the rows showed of tables that the catalog does not know."""
    lineage = [table]
    while parent := next((one for one in parents_of(lineage[-1], catalog, parents) if one not in lineage), None):
        lineage.append(parent)
    role: Role = "resource"
    for name in reversed(lineage):
        if listed := listed_role(name):
            role = listed
        elif role in ("resource", "part") and name != lineage[-1]:
            role = "resource" if catalog.tables[name].own_arn else "part"
    return role


def parents_of(table: str, catalog: Catalog, learned: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    known = catalog.tables[table].parent if table in catalog.tables else ""
    return learned.get(table) or ((known,) if known else ())


def table_rows(
    catalog: Catalog, parents: Mapping[str, tuple[str, ...]], columns: Mapping[str, tuple[str, ...]]
) -> list[dict[str, object]]:
    """The rows of awsrel_table_facts, for the synced tables, which are those in `parents`.

    Any other table matters only as the target of references that find no row, and only if it is unusual.
    """
    facts = load_facts()
    effects = msgspec.structs.asdict(facts.effects)
    losses = effects.pop("by_needed_table")
    unusual = (*facts.roles.listings, *facts.shared.shared_tables, *chain(*losses.values()))
    fields = msgspec.structs.asdict(facts.meanings) | effects | {"shared_fields": facts.shared.shared_fields}
    described = {PREFIX + key for held in fields.values() for key in held}
    absent_children = defaultdict(list)
    for name, table in sorted(catalog.tables.items()):
        is_missed = name not in parents and table.parent in parents and (table.refs or name in described)
        is_in_every_version = len(table.keys) == len(catalog.versions)
        if is_missed and is_in_every_version and role_of(name, catalog, parents) in ("resource", "part"):
            absent_children[table.parent].append(name)
    return [
        {
            "table_name": name,
            "role": role_of(name, catalog, parents),
            "parents": parents_of(name, catalog, parents),
            "secondary": table.secondary,
            "id_prefixes": each(table.id_prefix),
            "shared": matches(facts.shared.shared_tables, name),
            "absent_children": absent_children.get(name, []),
            "effect_of_loss": next((effect for effect, tables in losses.items() if matches(tables, name)), None),
            **{column: like(globs_for(name, held)) if name in parents else [] for column, held in fields.items()},
            # Some of these globs are for every table. A walk passes over the edges of a table that has none of them.
            "sends_to": like(_within(columns.get(name, ()), globs_for(name, facts.effects.sends_to))),
        }
        for name, table in sorted(catalog.tables.items())
        if name in parents or table.secondary or table.id_prefix or matches(unusual, name)
    ]


def _within(columns: tuple[str, ...], paths: list[str]) -> list[str]:
    """The globs that could match a field of one of the columns."""
    return [
        path
        for path in paths
        if path.startswith(columns) or any(column.startswith(path.partition("*")[0]) for column in columns)
    ]


def globs_for(table: str, fields: Fields) -> list[str]:
    short = table.removeprefix(PREFIX)
    return [
        path
        for key, paths in fields.items()
        if key == short or ("*" in key and matches((key,), table))
        for path in paths
    ]


def matches(patterns: Globs, table: str) -> bool:
    return _matcher(patterns)(table.removeprefix(PREFIX))


def like(patterns: Iterable[str]) -> list[str]:
    """Globs as patterns for SQL's LIKE."""
    return [pattern.replace("_", r"\_").replace("*", "%") for pattern in patterns]


_matcher = cache(globs.matcher)


@cache
def listed_role(table: str) -> Role | None:
    roles = load_facts().roles
    lists: dict[Role, Globs] = {
        "resource": roles.resources,
        "part": roles.parts,
        "record": roles.records,
        "listing": roles.listings,
    }
    return next((role for role, patterns in lists.items() if matches(patterns, table)), None)


def read_questions_file(name: str, into: type[T]) -> T:
    file = files("awsrel_pg") / "catalog" / "questions" / f"{name}.toml"
    return msgspec.convert(tomllib.loads(file.read_text(encoding="utf-8")), into)
