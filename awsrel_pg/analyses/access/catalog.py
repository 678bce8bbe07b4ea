"""Loading catalog/access, whose files say what their fields mean."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import Struct, convert


class Source(Struct, frozen=True, forbid_unknown_fields=True):
    """A synced table that holds policies, or says with whom something is shared."""

    table: str
    kind: str
    of: tuple[str, ...]
    columns: tuple[str, ...]
    holder: str = "arn"
    name: str | None = None
    service: str | None = None
    regional: bool = False
    covers_service: bool = False
    summary: str | None = None
    by_name: bool = False
    required: bool = False
    actions: tuple[str, ...] = ()


@cache
def catalog(name: str) -> dict[str, Any]:
    return tomllib.loads((files("awsrel_pg") / f"catalog/access/{name}.toml").read_text(encoding="utf-8"))


@cache
def policy_sources() -> list[Source]:
    by_kind = catalog("policies") | {"share": catalog("grants")["shares"]}
    sources = []
    for kind, tables in by_kind.items():
        for table, fields in tables.items():
            described = [f"aws_{name}" for name in fields.get("of", table).split()]
            sources.append(convert(fields | {"table": f"aws_{table}", "kind": kind, "of": described}, Source))
    return sources
