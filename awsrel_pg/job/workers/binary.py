"""Fields in COPY's binary format. Edges share most of theirs, so each is encoded once and the rows are joined."""

from collections.abc import Iterable, Sequence

START = b"PGCOPY\n\xff\r\n\0" + bytes(8)
END = b"\xff\xff"
NULL = b"\xff\xff\xff\xff"
UUID_LENGTH = (16).to_bytes(4)

_TEXT_OID = 25


def row_start(fields: int) -> bytes:
    return fields.to_bytes(2)


def raw(value: bytes | None) -> bytes:
    return NULL if value is None else len(value).to_bytes(4) + value


def text(value: str | None) -> bytes:
    if value is None:
        return NULL
    encoded = value.encode()
    return len(encoded).to_bytes(4) + encoded


def uuid(value: str | None) -> bytes:
    return NULL if value is None else UUID_LENGTH + bytes.fromhex(value.replace("-", ""))


def each_text(values: Iterable[str]) -> list[bytes]:
    """Many at once, with NULL for an empty one."""
    return [len(value).to_bytes(4) + value if value else NULL for value in map(str.encode, values)]


def uuids(values: Iterable[str], *, after: bytes) -> list[bytes]:
    """Many at once, each after another field."""
    start, packed = after + UUID_LENGTH, bytes.fromhex("".join(values).replace("-", ""))
    return [start + packed[place : place + 16] for place in range(0, len(packed), 16)]


def boolean(value: bool) -> bytes:
    return b"\0\0\0\1\1" if value else b"\0\0\0\1\0"


def texts(values: Sequence[str]) -> bytes:
    # Dimensions, whether it has NULLs, the elements' type; then the one dimension's length and first subscript.
    return raw(b"".join([_ARRAY_START, len(values).to_bytes(4), b"\0\0\0\1", *map(text, values)]))


_ARRAY_START = b"".join(number.to_bytes(4) for number in (1, 0, _TEXT_OID))
