"""How values are spelled: as cells of COPY's text format, and as CloudQuery's Go code prints them."""

import json
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any

import msgspec

from awsrel_pg.rules.documents import TooLarge

NULL = b"\\N"
REDACTED = "Redacted by CloudQuery"
UNREADABLE = (RecursionError, msgspec.DecodeError, TooLarge)  # What a JSON value past our limits raises.

CellEdit = Callable[[bytes], bytes]
Json = Any

CELL_END = re.compile(rb"[\t\n]")
ESCAPED = re.compile(rb"\\(.)")
CONTROLS = {b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}

# A fraction stays as it is spelled: as a float it could lose digits.
_DECODER = msgspec.json.Decoder(float_hook=msgspec.Raw)
_ENCODER = msgspec.json.Encoder(order="sorted")


class Content(Enum):
    TEXT = "text"
    BINARY = "binary"
    JSON = "JSON"
    OTHER = "other"


@cache
def content_of(column_type: str) -> Content:
    if re.fullmatch(r"text|character( varying)?(\(\d+\))?", column_type):
        return Content.TEXT
    return {"bytea": Content.BINARY, "json": Content.JSON, "jsonb": Content.JSON}.get(column_type, Content.OTHER)


def unescape(cell: bytes) -> bytes:
    return ESCAPED.sub(lambda found: CONTROLS.get(found[1], found[1]), cell) if b"\\" in cell else cell


def escape(value: bytes) -> bytes:
    return value.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r").replace(b"\t", b"\\t")


def read_binary(cell: bytes) -> bytes:
    return bytes.fromhex(cell.removeprefix(b"\\\\x").decode())


def read_json(cell: bytes) -> Json:
    return _DECODER.decode(unescape(cell))


def read_value(column_type: str, cell: bytes) -> Json:
    """A cell as a JSON document, a list of strings or a string, whichever its type is nearest to."""
    if content_of(column_type) is Content.JSON:
        with suppress(*UNREADABLE):
            return read_json(cell)
    if column_type == "bytea":
        return read_binary(cell).decode(errors="replace")
    text = unescape(cell).decode()
    if column_type.endswith("[]"):
        elements = re.findall(r'"((?:\\.|[^"\\])*)"|([^{},]+)', text)
        return [re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in elements if bare != "NULL"]
    return text


def compact(document: Json) -> bytes:
    """No spaces, keys in byte order, and the two line separators escaped, as Go writes a map."""
    return _ENCODER.encode(document).replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029")


def json_edit(edit: Callable[[Json], Json]) -> CellEdit:
    return lambda cell: escape(compact(edit(read_json(cell))))


def is_marker(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(REDACTED)


def speller(column_type: str) -> Callable[[bytes], str]:
    """Spells a cell as CloudQuery prints it, which is what `drop_rows` compares and `_cq_id` hashes."""
    if column_type == "bytea":
        return lambda cell: b64encode(read_binary(cell)).decode()
    respell = _timestamp if column_type.startswith("timestamp") else RESPELLINGS.get(column_type, str)
    return lambda cell: respell(unescape(cell).decode())


def equals(column_type: str, value: str | None) -> Callable[[bytes], bool]:
    """A test of whether a cell holds the value. JSON is compared by value, since jsonb has lost its spelling."""
    if value is None:
        return lambda cell: cell == NULL
    if content_of(column_type) is not Content.JSON:
        spell = speller(column_type)
        return lambda cell: cell != NULL and spell(cell) == value
    try:
        wanted = _json_value(value.encode())
    except (ValueError, ArithmeticError, RecursionError):
        return lambda _cell: False
    return lambda cell: cell != NULL and _json_value(unescape(cell)) == wanted


def _json_value(text: bytes) -> object:
    def number(digits: str) -> tuple[Decimal]:
        return (Decimal(digits),)  # Without the tuple, 1 would equal true.

    return json.loads(text, parse_int=number, parse_float=number)


def _float(text: str) -> str:
    number = Decimal(text).normalize()
    if not number.is_finite():
        return {"Infinity": "+Inf", "-Infinity": "-Inf"}.get(text, text)
    exponent = number.adjusted()
    return f"{number:f}" if -4 <= exponent < 6 else f"{number.scaleb(-exponent):f}e{exponent:+03d}"


def _timestamp(text: str) -> str:
    return text.removesuffix("+00").replace(" ", "T") + "Z"


def _address(text: str) -> str:
    return text if "/" in text else f"{text}/{128 if ':' in text else 32}"


RESPELLINGS: dict[str, Callable[[str], str]] = {
    "boolean": lambda text: "true" if text == "t" else "false",
    "double precision": _float,
    "real": _float,
    "inet": _address,
}


def upper(text: str) -> str:
    """Go maps each code point to one code point, whatever the locale or its neighbours."""
    return text.upper() if text.isascii() else "".join(map(_upper_char, text))


def lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(char.lower()[0] for char in text)


def change_case(content: Content, change: Callable[[str], str]) -> CellEdit:
    """Changes a whole text, or all the keys and strings of a document."""

    def changed(node: Json) -> Json:
        if isinstance(node, dict):  # Of keys that become equal, the last in byte order wins.
            return {change(key): changed(node[key]) for key in sorted(node)}
        if isinstance(node, list):
            return [changed(element) for element in node]
        return change(node) if isinstance(node, str) else node

    if content is Content.JSON:
        return json_edit(changed)
    return lambda cell: escape(change(unescape(cell).decode()).encode())


@cache
def _upper_char(char: str) -> str:
    # Where Python's uppercase has several characters, Unicode's one-character mapping is the title case, or none.
    return next(mapped for mapped in (char.upper(), char.title(), char) if len(mapped) == 1)
