"""The catalog's regular expressions and templates, rewritten so that SQL can apply them."""

import re
from typing import NamedTuple

from awsrel_pg.rules.templates import Template

_MAX_BOUND = 255  # PostgreSQL's limit on a repetition count.

_TOKEN = re.compile(
    r"""\\.
    | \[\^?\]?(?:\\.|[^\]\\])*\]
    | \(\?P<(?P<name>\w+)>
    | \(\?(?P<flags>[aisu]+)(?P<scope>[:)])
    | \((?:\?>|(?!\?))
    | \{(?P<least>\d*),(?P<most>\d*)\}\+?
    | [*+?}]\+""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {r"\b": r"\y", r"\B": r"\Y"}

# Each filter of a template as a pattern whose one group is what the filter keeps. TEXT is the filter's argument.
_FILTERS = {
    "after": r"^(?:(?:(?!TEXT).)*TEXT)?(.*)$",
    "before": r"^((?:(?!TEXT).)*)",
    "last": r"^(?:.*TEXT)?(.*)$",
    "trim": r"^(.*(?=TEXT)|(?!.*TEXT).*)",
    "split": r"^\s*((?:(?!TEXT).)*(?!TEXT)\S)",  # A question names one resource, so only the first part counts.
    "strip": r"^[TEXT]*(.*[^TEXT])",
    "prefix": r"^TEXT(.*)",
    "region": r"^arn:(?:[^:]*:){2}([^:]*):[^:]*:",
    "account": r"^arn:(?:[^:]*:){3}([^:]*):",
}

# A literal text, or a group's position followed by the patterns of its filters. awsrel_fill puts the parts together.
TemplatePart = str | list[int | str]


class PostgresRegex(NamedTuple):
    text: str
    groups: list[str]  # PostgreSQL has no named groups, so these are the names in order.


def translate(pattern: str) -> PostgresRegex:
    """A Python regular expression in PostgreSQL's dialect. What that lacks is left for PostgreSQL to refuse."""
    groups: list[str] = []
    flags: set[str] = set()

    def rewrite(token: re.Match[str]) -> str:
        text = token[0]
        if token["name"]:
            groups.append(token["name"])
            return "("
        if token["flags"]:  # PostgreSQL takes flags only for the whole pattern.
            flags.update(token["flags"])
            return "(?:" if token["scope"] == ":" else ""
        if token["least"] is not None:
            most = token["most"] if int(token["most"] or 0) <= _MAX_BOUND else ""
            return f"{{{token['least'] or 0},{most}}}"
        if text[0] in "\\[":
            return _ESCAPES.get(text, text)
        return "(?:" if text[0] == "(" else text[0]  # Nothing backtracks there, so nothing need be possessive.

    rewritten = _TOKEN.sub(rewrite, pattern)
    return PostgresRegex(f"(?i){rewritten}" if "i" in flags else rewritten, groups)


def template_parts(text: str, groups: list[str]) -> list[TemplatePart] | None:
    """A template over a pattern's groups, or None if it needs one that the pattern lacks."""
    template = Template(text)
    parts: list[TemplatePart] = [template.literals[0]]
    for field, literal in zip(template.fields, template.literals[1:], strict=True):
        if field.path is None or field.path.steps or field.path.column not in groups:
            return None
        filters = [_FILTERS[name].replace("TEXT", re.escape(argument)) for name, argument in field.filters]
        parts += [groups.index(field.path.column) + 1, *filters], literal
    return [part for part in parts if part] or None
