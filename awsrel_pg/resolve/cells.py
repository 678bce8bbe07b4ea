"""Finding the references that need no rule, wherever they stand in a cell."""

from collections.abc import Callable, Iterable
from typing import Any

import orjson

from awsrel_pg.aws import policies
from awsrel_pg.resolve.references import Reference
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules import documents
from awsrel_pg.rules.documents import MAX_DEPTH, MAX_REFERENCES, TooLarge

Findings = list[tuple[str, Reference]]  # The references found in a row, each with its source_column.

TOO_LARGE = Reference("", "")  # Stands for all the references in a cell that is past the limits.

MAX_PATH_LENGTH = 2048
_REMEMBERED_KEYS = 2_000
_REMEMBERED_STRINGS = 30_000
# Most entries of a large map near the top, such as a template's resources, hold no reference. Each is tested as a
# whole before it is walked.
_MAP_KEYS, _MAP_DEPTH = 50, 4
_NESTED = (dict, list)


class Position:
    """A column or a JSON path below one. It remembers the positions below it, since rows repeat their keys."""

    __slots__ = ("_is_skipped", "_known", "path")

    def __init__(self, path: str, is_skipped: Callable[[str], bool]) -> None:
        self.path = path
        self._is_skipped = is_skipped
        self._known: dict[str | None, Position | None] = {}

    def below(self, key: str | None) -> "Position | None":
        """The position under a key, or under None for a list's elements. None if it is not to be scanned."""
        try:
            return self._known[key]
        except KeyError:
            path = f"{self.path}[]" if key is None else f"{self.path}.{_spelled(key)}" if self.path else key
            skipped = self._is_skipped(path) or policies.is_policy_name(key or "")
            if len(self._known) > _REMEMBERED_KEYS:
                self._known.clear()
            position = self._known[key] = None if skipped else Position(path[:MAX_PATH_LENGTH], self._is_skipped)
            return position

    def follow(self, keys: Iterable[str | None]) -> "Position | None":
        position: Position | None = self
        for key in keys:
            position = position and position.below(key)
        return position


def _spelled(key: str) -> str:
    if "://" in key and ("@" in key or "?" in key):  # a URL that may hold a password or a token
        return "*"
    return key.replace("\0", "")  # PostgreSQL's text cannot hold a NUL, which JSON inside a string can


class CellFinder:
    def __init__(self, strings: StringFinder) -> None:
        self._strings = strings
        self._in_short_string: dict[str, list[Reference]] = {}

    def find(self, distinct: Iterable[str | None], column: Position) -> dict[str | None, Findings]:
        """The references in each of a column's cells. One test of all the cells together rules out most columns."""
        cells = list(filter(None, distinct))
        together = "\n".join(cells)
        by_cell: dict[str | None, Findings] = {}
        if len(together) > documents.MAX_CELL_CHARACTERS or self._strings.may_hold(together):
            for cell in cells:
                found = by_cell[cell] = []
                try:
                    if len(cell) > documents.MAX_CELL_CHARACTERS:
                        raise TooLarge
                    self._in_string(cell, column, 0, found)
                except TooLarge:
                    by_cell[cell] = [(column.path, TOO_LARGE)]
        return by_cell

    def _in_string(self, text: str, position: Position, depth: int, found: Findings) -> None:
        references = self._in_short_string.get(text)
        if references is None:
            references = self._strings.whole(text)
            if references is None and self._strings.may_hold(text):
                if (value := documents.parse(text)) is not None:
                    self._in_values([(position, value)], depth + 1, found)
                    return
                references = self._strings.find(policies.without_policies(text))
            if len(text) < 256:
                if len(self._in_short_string) > _REMEMBERED_STRINGS:
                    self._in_short_string.clear()
                self._in_short_string[text] = references or []
        for reference in references or ():
            found.append((position.path, reference))
        if len(found) > MAX_REFERENCES:
            raise TooLarge

    def _in_values(self, values: list[tuple[Position, Any]], depth: int, found: Findings) -> None:
        """Walks JSON level by level. Much of a scan's time goes here, so strings known to hold nothing are skipped."""
        remembered = self._in_short_string.get
        while values:
            if depth > MAX_DEPTH:
                raise TooLarge
            deeper: list[tuple[Position, Any]] = []
            for position, value in values:
                kind = type(value)
                if kind is str:
                    self._in_string(value, position, depth, found)
                elif kind is dict:
                    if ("Statement" in value or "Effect" in value) and policies.is_policy(value):
                        continue
                    is_map = len(value) > _MAP_KEYS and depth <= _MAP_DEPTH
                    for key, member in filter(self._may_hold, value.items()) if is_map else value.items():
                        if not key.isalnum() and (below := position.below(key)):
                            deeper.append((below, key))  # some maps are keyed by ARNs or ids
                        if member and (remembered(member, True) if type(member) is str else type(member) in _NESTED):
                            below = position.below(key)
                            if below:
                                deeper.append((below, member))
                elif kind is list and (below := position.below(None)):
                    for element in value:
                        deeper.append((below, element))
            values = deeper
            depth += 1

    def _may_hold(self, entry: tuple[str, Any]) -> bool:
        try:
            return self._strings.may_hold(orjson.dumps(entry).decode())
        except orjson.JSONEncodeError:  # nested too deeply, which the walk reports
            return True
