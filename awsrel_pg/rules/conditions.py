"""A catalog rule's `when` and `unless`."""

from collections.abc import Callable, Mapping
from functools import cache

from awsrel_pg import globs
from awsrel_pg.rules.facts import OneOrMore, each
from awsrel_pg.rules.paths import FoundValue, ParsedRow
from awsrel_pg.rules.templates import Field


class Conditions:
    """Each is a field and globs for its value. A field that has no value counts as the empty text."""

    def __init__(self, when: Mapping[str, OneOrMore], unless: Mapping[str, OneOrMore]) -> None:
        self._tests = [
            (Field(field), caseless_matcher(patterns), wanted)
            for conditions, wanted in ((when, True), (unless, False))
            for field, patterns in conditions.items()
        ]
        self.columns = {field.path.column for field, _, _ in self._tests if field.path and field.path.column}

    def hold(self, row: ParsedRow, found: FoundValue) -> bool:
        for field, matches, wanted in self._tests:
            if any(map(matches, field.values(row, found) or [""])) != wanted:
                return False
        return True


@cache
def caseless_matcher(patterns: OneOrMore) -> Callable[[str], bool]:
    matches = globs.matcher(pattern.lower() for pattern in each(patterns))
    return lambda text: matches(text.lower())
