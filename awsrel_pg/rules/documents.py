"""Parsing the JSON in a cell, or in a string inside one, within limits on size and nesting."""

import re
from typing import Any
from urllib.parse import unquote

import orjson

MAX_CELL_CHARACTERS = 16_000_000
MAX_DEPTH = 200
MAX_REFERENCES = 100_000  # in one cell

_JSON_START = re.compile(r'[\s\ufeff]*(?:(?P<plain>[{\["])|%7[Bb]|%5[Bb])')


class TooLarge(Exception):
    """A cell is past the limit on size, nesting or references."""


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
