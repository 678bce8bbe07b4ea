"""The sensitive columns that `cloudquery tables` lists in __tables.json."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from awsrel_pg.config.files import read_text
from awsrel_pg.errors import Refused

MAX_CHARACTERS = 50_000_000


class Listed(msgspec.Struct):
    name: str
    sensitive_columns: list[str] | None = None
    relations: "list[Listed] | None" = None


def read_sensitive(paths: Sequence[Path]) -> dict[str, list[str]]:
    """Every listed table, children included, with its sensitive columns and paths."""
    sensitive: dict[str, list[str]] = {}
    for path in paths:
        try:
            tables = msgspec.json.decode(read_text(path, MAX_CHARACTERS), type=list[Listed])
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refused(f"{path} is not the __tables.json that `cloudquery tables` writes: {error}.") from None
        while tables:
            table = tables.pop()
            sensitive.setdefault(table.name, []).extend(table.sensitive_columns or [])
            tables += table.relations or []
    return sensitive
