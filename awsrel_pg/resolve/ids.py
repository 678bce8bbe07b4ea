"""CloudQuery's `_cq_id`: a version-5 UUID of the SHA-256 of a row's key."""

from collections.abc import Mapping
from hashlib import sha1, sha256
from uuid import UUID

_NAMESPACE = bytes(16)
_KEPT_BITS = ~(0xF << 76 | 0x3 << 62)
_VERSION_BITS = 0x5 << 76 | 0x2 << 62


def cq_id(key: Mapping[str, str | None]) -> str:
    """The id of a row with this key, whose values are spelled as CloudQuery prints them."""
    text = "".join(name + ("(null)" if value is None else value) for name, value in sorted(key.items()))
    return str(UUID(bytes=_hashed(text)))


def edge_id(source_table: str, source_cq_id: str, source_column: str, target_key: str) -> bytes:
    """`cq_id` of an edge's six key columns, already in name order because it runs for every edge."""
    return _hashed(f"source_column{source_column}source_cq_id{source_cq_id}source_table{source_table}{target_key}")


def target_key(table: str, target_cq_id: str, identifier: str) -> str:
    """The target's half of an edge's key."""
    return f"target_cq_id{target_cq_id}target_identifier{identifier}target_table{table}"


def _hashed(text: str) -> bytes:
    digest = sha1(_NAMESPACE + sha256(text.encode()).digest(), usedforsecurity=False).digest()
    return (int.from_bytes(digest[:16]) & _KEPT_BITS | _VERSION_BITS).to_bytes(16)
