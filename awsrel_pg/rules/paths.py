"""Paths into a row, such as `container_definitions[].Environment[Name=TABLE].Value`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from awsrel_pg import globs
from awsrel_pg.aws.policies import is_policy
from awsrel_pg.rules.documents import MAX_DEPTH, TooLarge, parse

# A value that a path found, the key or column that it stands under (None in a list), and the value that holds it.
# It is a plain tuple because a scan makes millions.
FoundValue = tuple[Any, str | None, "FoundValue | None"]

_START = re.compile(r"\.+|\w+")
_STEP = re.compile(r'\.(?:"(?P<quoted>[^"]+)"|(?P<key>[^.\[\]"]+))|\[(?:(?P<field>[^=\]]+)=(?P<equals>[^\]]*))?\]')


class Step(NamedTuple):
    """`key` is a glob over an object's keys, `**` for any depth, or None for a list's elements."""

    key: str | None
    field: str | None = None
    equals: str | None = None


class ParsedRow:
    """One row's cells, as text, with the JSON in them parsed at most once."""

    __slots__ = ("_parsed", "cells")

    def __init__(self, cells: Mapping[str, str | None]) -> None:
        self.cells = cells
        self._parsed: dict[str, Any] = {}

    def opened(self, value: Any) -> Any:
        """The value, or the JSON inside it if it is a string. A policy reads as empty."""
        while type(value) is str:
            if value not in self._parsed:
                self._parsed[value] = parse(value)
            value = self._parsed[value]
        return None if type(value) is dict and is_policy(value) else value


class FieldPath:
    """A path from a column or, after leading dots, from an object around the value that a rule matched."""

    def __init__(self, text: str) -> None:
        start = _START.match(text)
        if start is None:
            raise ValueError(f"`{text}` must start with a column or a dot")
        self.levels_up = start[0].count(".")
        self.column = "" if self.levels_up else start[0]
        self.steps: list[Step] = []
        position = start.end() - bool(self.levels_up)
        while position < len(text):
            step = _STEP.match(text, position)
            if step is None:
                raise ValueError(f"cannot read the path `{text}` from `{text[position:]}` on")
            self.steps.append(Step(step["quoted"] or step["key"], step["field"], step["equals"]))
            position = step.end()
        self._moves = [_move(step) for step in self.steps]

    @property
    def needle(self) -> str:
        """Text that a cell must hold for the path to find anything in it."""
        words = [word for step in self.steps for word in re.findall(r"[\w:-]+", step.key or step.equals or "", re.A)]
        return max(reversed(words), key=len, default="")

    def find(self, row: ParsedRow, matched: FoundValue | None = None) -> list[FoundValue]:
        start = (row.cells.get(self.column), self.column, None) if self.column else _around(matched, self.levels_up)
        if start is None or start[0] is None:
            return []
        values = [start]
        for move in self._moves:
            values = move(row, values)
        return values


def keys_to(found: FoundValue | None) -> list[str | None]:
    """The column and keys that lead to a value, with None for each list."""
    keys = []
    while found is not None:
        _, key, found = found
        keys.append(key)
    return keys[::-1]


def key_around(found: FoundValue | None, levels: int) -> str | None:
    """The key that a value, or the object so many levels around it, stands under. Lists do not count."""
    found = _around(found, levels)
    while found is not None and found[1] is None:
        found = found[2]
    return found[1] if found else None


def _around(found: FoundValue | None, levels: int) -> FoundValue | None:
    while found is not None and levels:
        levels -= found[1] is not None
        found = found[2]
    return found


def _move(step: Step) -> Callable[[ParsedRow, list[FoundValue]], list[FoundValue]]:
    """A function that takes the step from many values at once. Only text needs `opened`, so the rest skip the call."""
    key, field, equals = step
    matches = globs.matcher([key]) if key and "*" in key else None

    def elements(row: ParsedRow, values: list[FoundValue]) -> list[FoundValue]:
        return [
            (element, None, found)
            for found in values
            if type(value := found[0]) is list or type(value := row.opened(value)) is list
            for element in value
            if field is None or (type(element) is dict and element.get(field) == equals)
        ]

    def member(row: ParsedRow, values: list[FoundValue]) -> list[FoundValue]:
        return [
            (inner, key, found)
            for found in values
            if type(value := row.opened(found[0]) if type(found[0]) is str else found[0]) is dict
            and (inner := value.get(key)) is not None
            and not is_policy(value)
        ]

    def members(row: ParsedRow, values: list[FoundValue]) -> list[FoundValue]:
        return [
            (value[name], name, found)
            for found in values
            if type(value := row.opened(found[0])) is dict
            for name in filter(matches, value)
            if value[name] is not None
        ]

    def descendants(row: ParsedRow, values: list[FoundValue]) -> list[FoundValue]:
        return [inner for found in values for inner in _descendants(row, found)]

    return elements if key is None else descendants if key == "**" else members if matches else member


def _descendants(row: ParsedRow, found: FoundValue) -> Iterator[FoundValue]:
    pending = [(found, 0)]
    while pending:
        found, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise TooLarge
        value = row.opened(found[0])
        if type(value) is dict:
            yield found
            pending += [((member, key, found), depth + 1) for key, member in value.items()]
        elif type(value) is list:
            pending += [((element, None, found), depth + 1) for element in value]
