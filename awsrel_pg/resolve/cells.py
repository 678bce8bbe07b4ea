"""Finding the references that need no rule, wherever they stand in a cell."""

from collections.abc import Callable, Iterable
from typing import Any

from awsrel_pg.resolve.references import Reference
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules import documents
from awsrel_pg.rules.documents import MAX_DEPTH, TooLarge

Findings = list[tuple[str, Reference]]  # each with its source_column

MAX_PATH_LENGTH = 2048
_REMEMBERED_KEYS = 2_000
_REMEMBERED_STRINGS = 60_000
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
            # PostgreSQL's text cannot hold a NUL, which JSON inside a string can.
            path = f"{self.path}[]" if key is None else f"{self.path}.{key}".replace("\0", "") if self.path else key
            skipped = self._is_skipped(path) or documents.is_policy_name(key or "")
            if len(self._known) > _REMEMBERED_KEYS:
                self._known.clear()
            position = self._known[key] = None if skipped else Position(path[:MAX_PATH_LENGTH], self._is_skipped)
            return position

    def follow(self, keys: Iterable[str | None]) -> "Position | None":
        position: Position | None = self
        for key in keys:
            position = position and position.below(key)
        return position


class CellFinder:
    def __init__(self, strings: StringFinder) -> None:
        self._strings = strings
        self._in_short_string: dict[str, list[Reference]] = {}

    def worth_reading(self, cells: Iterable[str | None]) -> Iterable[str]:
        """A column's distinct cells, or none if one look at them all shows that they hold no reference."""
        distinct = set(filter(None, cells))
        together = "\n".join(distinct)
        return distinct if len(together) > documents.MAX_CELL_CHARACTERS or self._strings.may_hold(together) else ()

    def find(self, cell: str, column: Position) -> Findings:
        if (references := self._in_short_string.get(cell)) is not None:
            return [(column.path, reference) for reference in references]
        if len(cell) > documents.MAX_CELL_CHARACTERS:
            raise TooLarge
        found: Findings = []
        self._in_string(cell, column, 0, found)
        return found

    def _in_string(self, text: str, position: Position, depth: int, found: Findings) -> None:
        references = self._strings.whole(text)
        if references is None:
            references = []
            if self._strings.may_hold(text):
                if (value := documents.parse(text)) is not None:
                    self._in_values([(position, value)], depth + 1, found)
                    return
                if not documents.is_policy_text(text):
                    references = self._strings.find(text)
        for reference in references:
            found.append((position.path, reference))
        if len(text) < 256:
            if len(self._in_short_string) > _REMEMBERED_STRINGS:
                self._in_short_string.clear()
            self._in_short_string[text] = references

    def _in_values(self, values: list[tuple[Position, Any]], depth: int, found: Findings) -> None:
        """Walks level by level. Much of a scan's time is spent here, on strings already seen to hold nothing."""
        remembered = self._in_short_string.get
        while values:
            if depth > MAX_DEPTH:
                raise TooLarge
            deeper: list[tuple[Position, Any]] = []
            for position, value in values:
                kind = type(value)
                if kind is str:
                    references = remembered(value)
                    if references is None:
                        self._in_string(value, position, depth, found)
                    else:
                        for reference in references:
                            found.append((position.path, reference))
                elif kind is dict:
                    if ("Statement" in value or "Effect" in value) and documents.is_policy(value):
                        continue
                    for key, member in value.items():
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
