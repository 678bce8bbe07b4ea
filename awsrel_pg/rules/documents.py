"""The JSON in cells, and in strings inside it: parsing it within limits, and telling IAM policies from the rest."""

import re
from typing import Any
from urllib.parse import unquote

import orjson

MAX_CELL_CHARACTERS = 16_000_000
MAX_DEPTH = 200

_JSON_START = re.compile(r'[\s\ufeff]*(?:(?P<plain>[{\["])|%7[Bb]|%5[Bb])')
_STATEMENT_KEYS = frozenset(["Action", "NotAction", "Principal", "NotPrincipal", "Resource", "NotResource"])
# For a policy that does not parse: cut short, YAML, or part of a script.
_EFFECT = re.compile(r"Effect(?:\W|%[0-9A-Fa-f]{2}){1,24}(?:Allow|Deny)\b")


class TooLarge(Exception):
    """A cell is past the limit on size or nesting."""


def parse(text: str) -> Any:
    """The value that the text spells in JSON, URL-encoded or not, or None if it spells none."""
    start = _JSON_START.match(text)
    if start is None:
        return None
    if len(text) > MAX_CELL_CHARACTERS:
        raise TooLarge
    try:
        return orjson.loads(text[start.start("plain") :] if start["plain"] else unquote(text))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise TooLarge from None
        return None


def is_policy(value: dict[str, Any]) -> bool:
    """Whether an object is an IAM policy or one of its statements. A WAF rule's `Statement` is neither."""
    if "Statement" in value:
        statements = value["Statement"]
        listed = statements if isinstance(statements, list) else [statements]
        return not listed or any(isinstance(statement, dict) and "Effect" in statement for statement in listed)
    return "Effect" in value and not _STATEMENT_KEYS.isdisjoint(value)


def is_policy_text(text: str) -> bool:
    return "Effect" in text and "Action" in text and _EFFECT.search(text) is not None


def is_policy_name(name: str) -> bool:
    return "policy_json" in name.lower()
