"""What `obfuscate_sensitive_columns` hides: the catalog's list of secrets, and what __tables.json marks."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec

from awsrel_pg.config.files import read_text
from awsrel_pg.errors import Refused
from awsrel_pg.globs import matcher
from awsrel_pg.transform.paths import Each, Entry, parse_entry

MAX_CHARACTERS = 50_000_000
ONLY_URLS = "://"  # After a column's name in the catalog: its other values are no secret.

Lists = Mapping[str, list[str]]  # The columns and paths of each table.


@dataclass(frozen=True)
class Sensitive:
    marked: Lists  # From --tables-json, by table name.
    built_in: Lists  # From the catalog, by a glob that may match any part of a table's name.

    def knows(self, table: str) -> bool:
        return table in self.marked or (bool(self.built_in) and "aws_" in table)

    def built_in_entries(self, table: str) -> list[Entry]:
        """A table that the sync renamed, or that someone copied to `aws_lambda_functions_old`, is covered too."""
        return [_entry(text) for glob, texts in self.built_in.items() if _within(glob)(table) for text in texts]

    def marked_entries(self, table: str) -> list[Entry]:
        return [parse_entry(text) for text in self.marked.get(table, [])]


@cache
def built_in() -> Lists:
    text = (files("awsrel_pg") / "catalog" / "sensitive.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, list[str]])


class Listed(msgspec.Struct):
    name: str
    sensitive_columns: list[str] | None = None
    relations: "list[Listed] | None" = None


def read_sensitive(paths: Sequence[Path]) -> Lists:
    """Every table that the files list, children included, with its sensitive columns and paths."""
    marked: dict[str, list[str]] = {}
    for path in paths:
        try:
            tables = msgspec.json.decode(read_text(path, MAX_CHARACTERS), type=list[Listed])
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refused(f"{path} is not the __tables.json that `cloudquery tables` writes: {error}.") from None
        while tables:
            table = tables.pop()
            marked.setdefault(table.name, []).extend(table.sensitive_columns or [])
            tables += table.relations or []
    return marked


@cache
def _within(glob: str) -> Callable[[str], bool]:
    return matcher([f"*{glob}*"])


def _entry(text: str) -> Entry:
    column, *segments = text.removesuffix(ONLY_URLS).split(".")
    return Entry(text, column, tuple(Each(segment) if segment in ("#", "**") else segment for segment in segments))
