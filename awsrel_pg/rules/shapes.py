"""ARN shapes, such as `lambda:{region}:{account}:function:{name}`, which both match and build ARNs."""

import re
from collections.abc import Mapping
from functools import cached_property

from awsrel_pg.aws.regions import REGION_PATTERN

# No class takes a wildcard or a template variable: those name no single resource.
_NEVER = r"*?{}<>"
_CLASSES = {
    "": rf"[^\s/:,{_NEVER}]+",
    "/": rf"[^\s:,{_NEVER}]+",
    "+": rf"[^\s,{_NEVER}]+",
    "~": r"[^*\n]+",
}
_NAMED = {"region": REGION_PATTERN, "account": r"\d{12}|aws"}
_PLACEHOLDER = re.compile(r"\{(?:\*|(?P<name>[a-z_][a-z0-9_]*)(?:(?P<kind>[/+~]?)|:(?P<length>\d+)))\}")


class Shape:
    """An ARN without its `arn:partition:`. docs/catalog.md lists the placeholders."""

    def __init__(self, text: str) -> None:
        literal = _PLACEHOLDER.sub("", text)
        if "{" in literal or "}" in literal:
            raise ValueError(f"`{text}` has a malformed placeholder")
        if literal.count(":") < 3 or text.startswith(("arn:", "{")):
            raise ValueError(f"`{text}` must be service:region:account:resource, without arn:partition:")
        names = [found["name"] for found in _PLACEHOLDER.finditer(text) if found["name"]]
        if len(names) != len(set(names)):
            raise ValueError(f"`{text}` repeats a placeholder")
        self.text = text
        self.service = text.partition(":")[0]
        self.placeholders = set(names)
        self.takes_spaces = "~}" in text
        self.needle = max(_PLACEHOLDER.sub("\n", text).split("\n")[1:] or [""], key=len)  # Text that each match holds.
        self.template = _PLACEHOLDER.sub(lambda found: f"{{{found['name']}}}" if found["name"] else "", text)

    @cached_property
    def pattern(self) -> str:
        pattern, position = "", 0
        for found in _PLACEHOLDER.finditer(self.text):
            pattern += re.escape(self.text[position : found.start()]) + _placeholder_pattern(found)
            position = found.end()
        return pattern + re.escape(self.text[position:])

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    def match(self, rest: str) -> dict[str, str] | None:
        found = self._compiled.fullmatch(rest)
        return found.groupdict() if found else None

    def build(self, partition: str, values: Mapping[str, str]) -> str | None:
        """The whole ARN, or None if a value is missing."""
        if all(map(values.get, self.placeholders)):
            return f"arn:{partition}:{self.template.format_map(values)}"
        return None


def _placeholder_pattern(found: re.Match[str]) -> str:
    name = found["name"]
    if not name:
        return ".*"
    body = rf"[A-Za-z0-9]{{{found['length']}}}" if found["length"] else _NAMED.get(name, _CLASSES[found["kind"]])
    return f"(?P<{name}>{body})"
