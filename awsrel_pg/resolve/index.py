"""The index from keys to target rows: a hash table in one file, which all workers share.

As Python objects it would take a gigabyte for two million rows, in every process.
"""

import mmap
import os
import sys
from array import array
from collections.abc import Iterable
from functools import lru_cache
from hashlib import sha1
from typing import IO
from zlib import crc32

from msgspec import Struct, msgpack

ANY_GROUP = "\0"  # what references from other sync groups look under

_LENGTH_BITS = 26
_REMEMBERED = 150_000


class Target(Struct, frozen=True, gc=False, array_like=True):
    table: str
    cq_id: str
    identifier: str  # "" if it is the ARN
    arn: str
    parent: str  # Its parent's id if it has no ARN, or the cell that tells it from another resource with its ARN.
    group: str
    source: str
    account: str
    region: str
    keys: list[str]  # besides the ARN
    time: str  # last, so that the digest can leave it out


class Segment(Struct):
    """Encoded targets, with the hash of each of their keys, and the place and digest of its target."""

    records: bytes
    hashes: "array[int]"
    places: "array[int]"
    digests: bytes


_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Target).decode


def segment(targets: Iterable[tuple[Target, bool]]) -> Segment:
    """Encodes targets, each with whether references from other sync groups may reach it."""
    records, places, digests = bytearray(), array("Q"), []
    keys: list[str] = []
    for target, shared in targets:
        record = _encode(target)
        own = [target.arn, *target.keys] if target.arn else target.keys
        if target.group or shared:
            own = [group + key for group in (target.group, ANY_GROUP)[: 1 + shared] for key in own]
        keys += own
        places.extend([len(records) << _LENGTH_BITS | len(record)] * len(own))
        digests.append(sha1(record[: -1 - len(target.time)]).digest()[:8] * len(own))
        records += record
    return Segment(bytes(records), array("I", map(crc32, map(str.encode, keys))), places, b"".join(digests))


def write_index(file: IO[bytes], segments: Iterable[Segment]) -> None:
    hashes, places, digests, size = array("I"), array("Q"), bytearray(), 0
    for part in segments:
        hashes += part.hashes
        places.extend(map((size << _LENGTH_BITS).__add__, part.places))
        digests += part.digests
        size += file.write(part.records)
    slots = _slots(len(hashes))
    heads, following = array("i", [-1]) * slots, array("i")
    for entry, slot in enumerate(map(slots.__rmod__, hashes)):
        following.append(heads[slot])
        heads[slot] = entry
    file.writelines((places, digests, hashes, following, heads, array("Q", [size, len(hashes)])))
    file.flush()


class Index:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor  # records are read, not mapped, so that they count against no process's memory
        data = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
        size, entries = data[-16:].cast("Q")
        self._places = data[size : size + 8 * entries].cast("Q")
        self._digests = data[size + 8 * entries : size + 16 * entries].cast("Q")
        self._hashes = data[size + 16 * entries : size + 20 * entries].cast("I")
        self._following = data[size + 20 * entries : size + 24 * entries].cast("i")
        self._heads = data[size + 24 * entries : -16].cast("i")
        self._slots = _slots(entries)
        self._digest = lru_cache(maxsize=_REMEMBERED)(self._digest_of)

    def rows(self, group: str, key: str) -> tuple[list[Target], bytes]:
        """The rows under a key, and the lookup as `answers` takes it."""
        hashed = crc32((group + key).encode())
        found = []
        entry = self._heads[hashed % self._slots]
        while entry >= 0:
            if self._hashes[entry] == hashed:
                start, length = divmod(self._places[entry], 1 << _LENGTH_BITS)
                target = _decode(os.pread(self._descriptor, length, start))
                if (key == target.arn or key in target.keys) and group in (target.group, ANY_GROUP):
                    found.append(target)
            entry = self._following[entry]
        return found, hashed.to_bytes(4, sys.byteorder)

    def answers(self, lookups: bytes) -> int:
        """A checksum of all that some lookups find, but for sync times. While it stays, so do their results."""
        return sum(map(self._digest, memoryview(lookups).cast("I"))) % (1 << 63)

    def _digest_of(self, hashed: int) -> int:
        total, entry = 0, self._heads[hashed % self._slots]
        while entry >= 0:
            if self._hashes[entry] == hashed:
                total += self._digests[entry]
            entry = self._following[entry]
        return total


def _slots(entries: int) -> int:
    return 2 * entries + 1
