"""Loading catalog/terraform, whose files say what their fields mean. Tables get their `aws_` prefix here."""

import tomllib
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import Struct, convert

from awsrel_pg import globs

Texts = tuple[str, ...]


class Whole(Struct, frozen=True, forbid_unknown_fields=True):
    """A type that is a whole resource."""

    table: Texts = ()
    arn: str = "arn"
    id: Texts = ()
    within: str | None = None
    name: Texts = ()
    inline: Texts = ()
    pinned_by: Texts = ()
    takes: Texts = ()
    followers: Texts = ()
    only_follower: Texts = ()
    removable: Texts = ()
    stale: Texts = ()
    kept: bool = False
    deploys: bool = False


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    """A type that configures or connects other resources."""

    of: dict[str, Texts] = {}
    each: dict[str, str] = {}
    fields: Texts = ()
    removable: Texts = ()
    harmless: bool = False


class Child(Struct, frozen=True, forbid_unknown_fields=True):
    """A child table whose rows use other resources."""

    parent: str
    uses: Texts


UNKNOWN = Whole()  # stands for any type that the catalog lacks


@cache
def types() -> dict[str, Whole | Part]:
    known: dict[str, Whole | Part] = {}
    for name, entry in _read("resources").items():
        entry |= {key: _each(entry.get(key, ())) for key in ("id", "name")}
        for key in ("table", "inline", "pinned_by", "followers", "only_follower"):
            entry[key] = [f"aws_{table}" for table in _each(entry.get(key, ()))]
        known[f"aws_{name}"] = convert(entry, Whole)
    for name, entry in _read("parts").items():
        entry["of"] = {f"aws_{table}": _each(templates) for table, templates in entry.get("of", {}).items()}
        known[f"aws_{name}"] = convert(entry, Part)
    return known


@cache
def field_matcher(patterns: Texts) -> Callable[[str], bool]:
    """A test of whether a `table.source_column` is among some globs of the catalog."""
    return globs.matcher(f"aws_{pattern}" for pattern in patterns)


@cache
def notification_fields() -> Texts:
    return tuple(_read("links")["notifications"])


@cache
def derived_fields() -> dict[str, str]:
    """The table from whose references AWS fills each field."""
    return {f"aws_{field}": f"aws_{table}" for field, table in _read("links")["derived"].items()}


@cache
def counted_lists() -> dict[str, Texts]:
    """By table, the columns in which several parts can each name the same resource."""
    return {f"aws_{table}": tuple(columns) for table, columns in _read("links")["counted"].items()}


@cache
def children() -> dict[str, Child]:
    return {
        f"aws_{table}": Child(f"aws_{entry['parent']}", tuple(f"aws_{used}" for used in entry["uses"]))
        for table, entry in _read("links")["children"].items()
    }


def _each(value: str | Texts) -> Texts:
    return (value,) if isinstance(value, str) else value


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("awsrel_pg") / f"catalog/terraform/{name}.toml").read_text(encoding="utf-8"))
