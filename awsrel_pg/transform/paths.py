"""The entries of `columns`: a column, then perhaps a path into its JSON."""

import re
from dataclasses import dataclass
from enum import Enum

from awsrel_pg.errors import Refused


class Each(Enum):
    ELEMENT = "#"
    DEPTH = "**"  # Any number of levels, or none. Only the catalog's list of secrets uses it.


JsonPath = tuple[str | Each, ...]

GJSON_MODIFIER = re.compile(r"@(this|keys|values|reverse|flatten|ugly|pretty|valid|join|tostr|fromstr|group|dig)(:|$)")
ESCAPE = re.compile(r"\\(.)", re.DOTALL)
# CloudQuery's allowlists escape only the dot. The other three are ours, for keys that would be refused as syntax.
ALLOWLIST_ESCAPE = re.compile(r"\\([.*?|])")


@dataclass(frozen=True)
class Entry:
    text: str
    column: str
    path: JsonPath


def parse_entry(text: str, *, allowlist: bool = False) -> Entry:
    escape = ALLOWLIST_ESCAPE if allowlist else ESCAPE
    column, dot, rest = text.partition(".")
    # Escaped characters are blanked in place, so that what is left is syntax.
    syntax = [column, *(escape.sub("__", rest).split(".") if dot else [])]
    for segment in syntax:
        if feature := _unsupported(segment):
            raise Refused(f'"{text}" has {feature}, which is not supported. Name each key, and escape symbols with \\.')
    path: list[str | Each] = []
    start = 0
    for segment in syntax[1:]:
        path.append(Each.ELEMENT if segment == "#" else escape.sub(r"\1", rest[start : start + len(segment)]))
        start += len(segment) + 1
    return Entry(text, column, tuple(path))


def spell_entry(column: str, path: JsonPath) -> str:
    """The text that `parse_entry` reads as this column and path."""
    segments = (key.value if isinstance(key, Each) else re.sub(r"[^\w:/ -]", r"\\\g<0>", key) for key in path)
    return ".".join([column, *segments])


def _unsupported(segment: str) -> str | None:
    if not segment:
        return "an empty segment"
    if segment.startswith(("#(", "#[")):
        return "a query"
    if "|" in segment:
        return "a pipe"
    if "*" in segment or "?" in segment:
        return "a wildcard"
    if segment.startswith(("[", "{")):
        return "a multipath"
    if GJSON_MODIFIER.match(segment):
        return "a modifier"
    return "a final backslash" if segment.endswith("\\") else None
