"""Keeping the JSON paths that `--skip-columns` names out of the facts."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

import orjson

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.rules import documents
from awsrel_pg.rules.skipped import may_reach


class PartlyRead(Exception):
    """A skipped path would have changed a row's facts. Those that the reader has given are true, but are not all."""


def guarded(reader: Reader, table: str, patterns: Collection[str], is_skipped: Callable[[str], bool]) -> Reader:
    """The reader, made to leave a row unread if its facts depend on a skipped path.

    It cannot simply be given the rest, because a policy without its conditions says something else.
    """
    columns = [
        column
        for column in (*reader.columns, *reader.optional)
        if any(may_reach(pattern, start) for pattern in patterns for start in (column, f"{table}.{column}"))
    ]
    if not columns:
        return reader

    @lru_cache(maxsize=1024)
    def without_skipped(column: str, cell: str | None) -> str | None:
        return _pruned(cell, column, is_skipped) if cell else cell

    def read(row: SyncedRow, facts: Facts) -> None:
        pruned = {column: without_skipped(column, row.text(column)) for column in columns if column in row}
        if all(cell == row.text(column) for column, cell in pruned.items()):
            reader.read(row, facts)
            return
        rest = row.with_cells(pruned)
        if _facts_of(reader, row) == _facts_of(reader, rest):
            reader.read(rest, facts)
        elif reader.keeps_rest:
            reader.read(rest, facts)
            raise PartlyRead
        else:
            raise ValueError("The row's facts depend on a skipped path.")

    return replace(reader, read=read)


def _facts_of(reader: Reader, row: SyncedRow) -> object:
    facts = Facts(set())
    reader.read(row, facts)
    return facts.own, facts.shared


def _pruned(value: Any, path: str, is_skipped: Callable[[str], bool]) -> Any:
    """The value without what is skipped below it. Text that holds JSON stays text, and the same if it loses nothing."""
    if isinstance(value, dict):
        return {
            key: _pruned(member, f"{path}.{key}", is_skipped)
            for key, member in value.items()
            if not is_skipped(f"{path}.{key}")
        }
    if isinstance(value, list):
        return [] if is_skipped(f"{path}[]") else [_pruned(element, f"{path}[]", is_skipped) for element in value]
    if isinstance(value, str):
        try:
            parsed = documents.parse(value)
        except documents.TooLarge as error:
            raise ValueError("A cell is too large to read.") from error
        if parsed is not None and (rest := _pruned(parsed, path, is_skipped)) != parsed:
            return orjson.dumps(rest).decode()
    return value
