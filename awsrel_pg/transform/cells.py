"""Cells as COPY's text format spells them, and JSON as CloudQuery's sources write it."""

import re
from collections.abc import Callable
from enum import Enum
from typing import Any

import msgspec

NULL = b"\\N"

CellEdit = Callable[[bytes], bytes]
Json = Any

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

    @classmethod
    def of(cls, column_type: str) -> "Content":
        if re.fullmatch(r"text|character( varying)?(\(\d+\))?", column_type):
            return cls.TEXT
        return {"bytea": cls.BINARY, "json": cls.JSON, "jsonb": cls.JSON}.get(column_type, cls.OTHER)


def unescape(cell: bytes) -> bytes:
    return ESCAPED.sub(lambda found: CONTROLS.get(found[1], found[1]), cell) if b"\\" in cell else cell


def escape(value: bytes) -> bytes:
    return value.replace(b"\\", b"\\\\").replace(b"\n", b"\\n").replace(b"\r", b"\\r").replace(b"\t", b"\\t")


def read_binary(cell: bytes) -> bytes:
    return bytes.fromhex(cell.removeprefix(b"\\\\x").decode())


def read_json(cell: bytes) -> Json:
    return _DECODER.decode(unescape(cell))


def compact(document: Json) -> bytes:
    """No spaces, keys in byte order, and the two line separators escaped, as Go writes a map."""
    return _ENCODER.encode(document).replace("\u2028".encode(), b"\\u2028").replace("\u2029".encode(), b"\\u2029")


def json_edit(edit: Callable[[Json], Json]) -> CellEdit:
    return lambda cell: escape(compact(edit(read_json(cell))))
