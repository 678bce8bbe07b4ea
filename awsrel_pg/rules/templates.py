"""Templates that spell a name from a row's fields, such as `{cluster_arn|last:/}/{service_name}`."""

import re
from collections.abc import Callable
from itertools import islice, product

from awsrel_pg.aws.arn import Arn
from awsrel_pg.rules.paths import FieldPath, FoundValue, ParsedRow, key_around

MAX_COMBINATIONS = 10_000


FILTERS: dict[str, Callable[[str, str], list[str]]] = {
    "after": lambda value, text: value.split(text, 1)[-1:],
    "before": lambda value, text: value.split(text, 1)[:1],
    "last": lambda value, text: value.rsplit(text, 1)[-1:],
    "trim": lambda value, text: value.rsplit(text, 1)[:1],
    "split": lambda value, text: [part.strip() for part in value.split(text)],
    "strip": lambda value, text: [value.strip(text)],
    "prefix": lambda value, text: [value.removeprefix(text)] if value.startswith(text) else [],
    "region": lambda value, _: [arn.region] if (arn := Arn.parse(value)) else [],
    "account": lambda value, _: [arn.account] if (arn := Arn.parse(value)) else [],
}


class Field:
    """A path, or nothing for the matched value, or `@` for its key or one around it; then any filters."""

    def __init__(self, text: str) -> None:
        self._source, *filters = text.split("|")
        self.is_matched_value, self.is_matched_key = not self._source, self._source == "@"
        self.path = FieldPath(self._source) if self._source and self._source.lstrip(".") != "@" else None
        self.filters: list[tuple[str, str]] = []  # Each filter's name and argument.
        for name, _, argument in (text.partition(":") for text in filters):
            if name not in FILTERS:
                raise ValueError(f"`{name}` is no filter; there are {', '.join(FILTERS)}")
            if not argument and name not in ("region", "account"):
                raise ValueError(f"the filter `{name}` needs a text, as in `{name}:/`")
            self.filters.append((name, argument))

    def values(self, row: ParsedRow, matched: FoundValue | None = None) -> list[str]:
        if self.path is None:
            values = _texts(key_around(matched, self._source.count(".")) if self._source else matched and matched[0])
        elif self.path.steps:
            values = [text for spot in self.path.find(row, matched) for text in _texts(spot[0])]
        else:
            values = _texts(row.cells.get(self.path.column))
        for name, argument in self.filters:
            values = [result for value in values for result in FILTERS[name](value, argument) if result]
        return values


class Template:
    """Gives one text for each combination of its fields' values, and none if a field is empty."""

    def __init__(self, text: str) -> None:
        parts = re.split(r"\{([^{}]*)\}", text)
        if any("{" in literal or "}" in literal for literal in parts[::2]):
            raise ValueError(f"the braces in `{text}` do not match")
        self.literals = parts[::2]  # The texts before, between and after the fields.
        self._format = "{}".join(self.literals)
        self.fields = [Field(field) for field in parts[1::2]]
        self.columns = {field.path.column for field in self.fields if field.path and field.path.column}
        self.whole_column = self.columns == {text[1:-1]} and self._format == "{}"
        self.joins_columns = bool(self.columns) and self.columns.issuperset(parts[1::2])  # no paths and no filters
        self.format = self._format.format

    def values(self, row: ParsedRow, matched: FoundValue | None = None) -> list[str]:
        if self._format == "{}":
            return self.fields[0].values(row, matched)
        combinations = product(*(field.values(row, matched) for field in self.fields))
        return [self.format(*values) for values in islice(combinations, MAX_COMBINATIONS)]

    def first(self, row: ParsedRow, matched: FoundValue | None = None) -> str:
        return next(iter(self.values(row, matched)), "") if self._format else ""


def _texts(value: object) -> list[str]:
    if isinstance(value, str):
        return (
            [value.replace("\0", "")] if value else []
        )  # JSON inside a string can spell a NUL, which text cannot hold.
    return [str(value).lower()] if isinstance(value, int) else []
