"""CloudQuery's `_cq_id`: a version-5 UUID of the SHA-256 of a row's key."""

from collections.abc import Iterable, Mapping
from hashlib import sha1, sha256
from operator import itemgetter
from struct import iter_unpack

_NAMESPACE = bytes(16)
_WITH_VERSION = bytes(byte & 0x0F | 0x50 for byte in range(256))
_WITH_VARIANT = bytes(byte & 0x3F | 0x80 for byte in range(256))
_digest = type(sha256()).digest


def cq_id(key: Mapping[str, str | None]) -> str:
    """The id of a row with this key, whose values are spelled as CloudQuery prints them."""
    text = "".join([name + ("(null)" if value is None else value) for name, value in sorted(key.items())])
    digits = _hashed([text])[0].hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def target_key(table: str, target_cq_id: str, identifier: str) -> str:
    """The target's half of an edge's key."""
    return f"target_cq_id{target_cq_id}target_identifier{identifier}target_table{table}"


def edge_ids(table: str, source_cq_ids: Iterable[str], edges: Iterable[tuple[str, str]]) -> list[bytes]:
    """What `cq_id` would give for many edges from one table, each given as its source_column and `target_key`."""
    return _hashed(
        [
            f"source_column{column}source_cq_id{source}source_table{table}{target}"
            for source, (column, target) in zip(source_cq_ids, edges, strict=True)
        ]
    )


def _hashed(keys: Iterable[str]) -> list[bytes]:
    """The ids of many keys at once, with no Python step for each."""
    names = map(_NAMESPACE.__add__, map(_digest, map(sha256, map(str.encode, keys))))
    digests = bytearray().join(map(_digest, map(sha1, names)))
    digests[6::20] = digests[6::20].translate(_WITH_VERSION)
    digests[8::20] = digests[8::20].translate(_WITH_VARIANT)
    return list(map(itemgetter(0), iter_unpack("16s4x", digests)))
