"""The index from keys to target rows: a hash table in one file, which all workers map.

As Python objects it would take a gigabyte for two million rows, in every process.
"""

import mmap
from array import array
from collections.abc import Iterable
from typing import IO
from zlib import crc32

from msgspec import Struct, msgpack

ANY_GROUP = "\0"  # what references from other sync groups look under

_LENGTH_BITS = 26


class Target(Struct, frozen=True, gc=False, array_like=True):
    table: str
    cq_id: str
    identifier: str  # "" if it is the ARN
    arn: str
    group: str
    source: str
    time: str
    account: str
    region: str
    keys: list[str]  # besides the ARN


class Segment(Struct):
    """Encoded targets, with the hash and place of each of their keys."""

    records: bytes
    hashes: "array[int]"
    places: "array[int]"


_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Target).decode


def segment(targets: Iterable[tuple[Target, bool]]) -> Segment:
    """Encodes targets, each with whether references from other sync groups may reach it."""
    records, hashes, places = bytearray(), array("I"), array("Q")
    for target, shared in targets:
        record = _encode(target)
        place = len(records) << _LENGTH_BITS | len(record)
        records += record
        for group in (target.group, ANY_GROUP) if shared else (target.group,):
            for key in (target.arn, *target.keys) if target.arn else target.keys:
                hashes.append(crc32((group + key).encode()))
                places.append(place)
    return Segment(bytes(records), hashes, places)


def write_index(file: IO[bytes], segments: Iterable[Segment]) -> None:
    hashes, places, size = array("I"), array("Q"), 0
    for part in segments:
        hashes += part.hashes
        places.extend(map((size << _LENGTH_BITS).__add__, part.places))
        size += file.write(part.records)
    slots = _slots(len(hashes))
    heads, following = array("i", [-1]) * slots, array("i")
    for entry, hashed in enumerate(hashes):
        following.append(heads[hashed % slots])
        heads[hashed % slots] = entry
    for section in (places, hashes, following, heads, array("Q", [size, len(hashes)])):
        file.write(section)
    file.flush()


class Index:
    def __init__(self, descriptor: int) -> None:
        self._data = data = memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
        size, entries = data[-16:].cast("Q")
        self._places = data[size : size + 8 * entries].cast("Q")
        self._hashes = data[size + 8 * entries : size + 12 * entries].cast("I")
        self._following = data[size + 12 * entries : size + 16 * entries].cast("i")
        self._heads = data[size + 16 * entries : -16].cast("i")
        self._slots = _slots(entries)

    def rows(self, group: str, key: str) -> list[Target]:
        hashed = crc32((group + key).encode())
        found = []
        entry = self._heads[hashed % self._slots]
        while entry >= 0:
            if self._hashes[entry] == hashed:
                start, length = divmod(self._places[entry], 1 << _LENGTH_BITS)
                target = _decode(self._data[start : start + length])
                if (key == target.arn or key in target.keys) and group in (target.group, ANY_GROUP):
                    found.append(target)
            entry = self._following[entry]
        return found


def _slots(entries: int) -> int:
    return 2 * entries + 1
