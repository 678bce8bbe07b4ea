"""CloudQuery's `_cq_id`: a version-5 UUID of the SHA-256 of a row's key."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import sha1, sha256
from itertools import chain, combinations, islice
from operator import itemgetter
from struct import iter_unpack

SpelledRow = Mapping[str, str | None]  # Each column's value as CloudQuery prints it, `_cq_id` included.

_NEVER_IN_A_KEY = ("_cq_id", "_cq_sync_time", "_cq_source_name", "_cq_sync_group_id")
_SCOPE_COLUMNS = ("request_account_id", "account_id", "request_region", "region")
_LIKELY_IN_A_KEY = re.compile(r"(?:^|_)(?:(?P<likeliest>arn|account_id|region|hash)|id|name|type|key|version)$")
_MAX_KEY_COLUMNS = 8

_NAMESPACE = bytes(16)
_WITH_VERSION = bytes(byte & 0x0F | 0x50 for byte in range(256))
_WITH_VARIANT = bytes(byte & 0x3F | 0x80 for byte in range(256))
_digest = type(sha256()).digest


def cq_id(key: Mapping[str, str | None]) -> str:
    """The id of a row with this key, whose values are spelled as CloudQuery prints them."""
    text = "".join([name + ("(null)" if value is None else value) for name, value in sorted(key.items())])
    return uuid_text(_hashed([text])[0])


def uuid_text(packed: bytes) -> str:
    digits = packed.hex()
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def is_key(columns: Collection[str], rows: Sequence[SpelledRow]) -> bool:
    """Whether the rows' ids are computed from these columns."""
    # One row is proof enough, and another's key may have lost a NUL after it was hashed.
    return any(cq_id({column: row[column] for column in columns}) == row["_cq_id"] for row in rows)


def find_key(
    rows: Sequence[SpelledRow], columns: Iterable[str], *, first_guess: Iterable[str] = (), max_guesses: int
) -> tuple[str, ...] | None:
    """Those of the columns that the rows' ids are computed from, sorted, or None if so many guesses all fail."""
    candidates = sorted((column for column in columns if column not in _NEVER_IN_A_KEY), key=_unlikeliness)
    guesses = chain([tuple(column for column in first_guess if column in candidates)], _possible_keys(candidates))
    return next((tuple(sorted(key)) for key in islice(guesses, max_guesses) if key and is_key(key, rows)), None)


def _unlikeliness(column: str) -> int:
    likely = _LIKELY_IN_A_KEY.search(column)
    return 2 if not likely else 0 if likely["likeliest"] else 1


def _possible_keys(columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Most keys are an account, a region and one or two other columns, so those come first."""
    scope = [column for column in columns if column in _SCOPE_COLUMNS]
    scopes = [chosen for size in range(len(scope) + 1) for chosen in combinations(scope, size)]
    others = [column for column in columns if column not in scope]
    small = (chosen for size in (0, 1, 2) for chosen in combinations(others, size))
    # Then come the larger sets of the first three columns, of the first four, and so on.
    large = (
        (*chosen, last)
        for count, last in enumerate(others)
        for size in range(2, _MAX_KEY_COLUMNS)
        for chosen in combinations(others[:count], size)
    )
    return (chosen + in_scope for chosen in chain(small, large) for in_scope in scopes)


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
