"""The index from keys to target rows: a hash table in one file, which all workers share.

As Python objects it would take a gigabyte for two million rows, in every process. It is built from segments, each of
which holds a few hundred targets, and which a run can store for the next one.
"""

import mmap
import os
import sys
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from hashlib import sha1
from itertools import chain, compress, repeat
from typing import IO, NamedTuple
from zlib import crc32

from msgspec import Struct, msgpack
from msgspec.structs import replace

ANY_GROUP = "\0"  # References from other sync groups look under this one.
LOOKUP_BYTES = 4  # A lookup is recorded as the hash of its key.

_LENGTH_BITS = 26  # An extent is a record's offset and its length, in one number.
_REMEMBERED = 150_000


class Target(Struct, frozen=True, gc=False, array_like=True):
    table: str
    cq_id: str
    identifier: str  # Empty if it is the ARN.
    arn: str
    parent: str  # Its parent's id if it has no ARN, or the cell that tells it from another resource with its ARN.
    group: str
    source: str
    account: str
    region: str
    keys: list[str]  # Besides the ARN.
    place: int  # The survey's number for its account and region.
    time: str  # Last, so that the digest can leave it out.


class Segment(Struct, gc=False):
    """Some targets of one table. It has an entry for each key of each target."""

    table: str
    records: bytes
    cq_ids: list[str]  # One for each target.
    entry_counts: list[int]
    # Packed arrays, with an element for each entry: its key's hash, and its target's extent and digest.
    hashes: bytes
    extents: bytes
    digests: bytes

    def entries(self) -> Iterator[tuple[int, int]]:
        """Each entry's hash and digest, which are all that a lookup's checksum depends on."""
        return zip(array("I", self.hashes), array("Q", self.digests), strict=True)

    def split(self, cq_ids: Collection[str]) -> tuple["Segment", "Segment"]:
        """The targets that have one of the ids, and the rest."""
        matches = list(map(cq_ids.__contains__, self.cq_ids))
        return self._only(matches), self._only([not match for match in matches])

    def _only(self, wanted: list[bool]) -> "Segment":
        by_entry = list(chain.from_iterable(map(repeat, wanted, self.entry_counts)))
        arrays = {"hashes": "I", "extents": "Q", "digests": "Q"}
        packed = {
            name: array(code, compress(array(code, getattr(self, name)), by_entry)).tobytes()
            for name, code in arrays.items()
        }
        counts = list(compress(self.entry_counts, wanted))
        return replace(self, cq_ids=list(compress(self.cq_ids, wanted)), entry_counts=counts, **packed)


_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Target).decode


def segment(targets: Iterable[tuple[Target, bool]]) -> Segment:
    """Encodes one table's targets, each with whether references from other sync groups may reach it."""
    table, records, extents, digests = "", bytearray(), array("Q"), []
    keys: list[str] = []
    cq_ids, entry_counts = [], []
    for target, shared in targets:
        table, record = target.table, _encode(target)
        own = [target.arn, *target.keys] if target.arn else target.keys
        if target.group or shared:
            own = [group + key for group in (target.group, ANY_GROUP)[: 1 + shared] for key in own]
        keys += own
        cq_ids.append(target.cq_id)
        entry_counts.append(len(own))
        extents.extend([len(records) << _LENGTH_BITS | len(record)] * len(own))
        digests.append(sha1(record[: -1 - len(target.time)]).digest()[:8] * len(own))
        records += record
    hashes = array("I", map(crc32, map(str.encode, keys)))
    return Segment(table, bytes(records), cq_ids, entry_counts, hashes.tobytes(), extents.tobytes(), b"".join(digests))


def write_index(file: IO[bytes], segments: Iterable[Segment]) -> None:
    hashes, extents, digests, size = array("I"), array("Q"), bytearray(), 0
    for part in segments:
        hashes.frombytes(part.hashes)
        extents.extend(map((size << _LENGTH_BITS).__add__, array("Q", part.extents)))
        digests += part.digests
        size += file.write(part.records)
    buckets = 2 * len(hashes) + 1
    heads, following = array("i", [-1]) * buckets, array("i")
    for entry, bucket in enumerate(map(buckets.__rmod__, hashes)):
        following.append(heads[bucket])
        heads[bucket] = entry
    file.writelines((extents, digests, hashes, following, heads, array("Q", [size, len(hashes)])))
    file.flush()


class _Table(NamedTuple):
    """The hash table, whose entries are chained by bucket."""

    extents: "memoryview[int]"
    digests: "memoryview[int]"
    hashes: "memoryview[int]"
    following: "memoryview[int]"
    heads: "memoryview[int]"


class Index(ExitStack):
    """Reads the file, which must be complete by the first lookup. Closing it unmaps the file.

    A stored target's sync time may be out of date, so `sync_time` gives the present one.
    """

    def __init__(self, descriptor: int, sync_time: Callable[[Target], str] = lambda target: target.time) -> None:
        super().__init__()
        self._descriptor = descriptor  # Records are read, not mapped, so that they count against no process's memory.
        self._sync_time = sync_time
        self._digests: dict[int, int] = {}

    @cached_property
    def _table(self) -> _Table:
        mapped = self.enter_context(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ))
        start, entries = array("Q", mapped[-16:])
        views = []
        with memoryview(mapped) as data:
            for code, count in (("Q", entries), ("Q", entries), ("I", entries), ("i", entries), ("i", 2 * entries + 1)):
                end = start + array(code).itemsize * count
                views.append(self.enter_context(data[start:end].cast(code)))  # type: ignore[call-overload]
                start = end
        return _Table(*views)

    def rows(self, group: str, key: str) -> tuple[list[Target], bytes]:
        """The rows under a key, and the lookup as `checksum` takes it."""
        extents, _, hashes, following, heads = self._table
        hashed = crc32((group + key).encode())
        found = []
        entry = heads[hashed % len(heads)]
        while entry >= 0:
            if hashes[entry] == hashed:
                start, length = divmod(extents[entry], 1 << _LENGTH_BITS)
                target = _decode(os.pread(self._descriptor, length, start))
                if (key == target.arn or key in target.keys) and group in (target.group, ANY_GROUP):
                    found.append(target)
            entry = following[entry]
        if len(found) > 1:  # Only a choice between rows looks at their times.
            found = [replace(target, time=self._sync_time(target)) for target in found]
        return found, hashed.to_bytes(LOOKUP_BYTES, sys.byteorder)

    def checksum(self, lookups: bytes) -> int:
        """Sums up all that some lookups find, but for sync times. While it stays the same, so do their results."""
        total, known = 0, self._digests
        for hashed in array("I", lookups):
            total += known[hashed] if hashed in known else self._digest(hashed)
        return total % (1 << 63)

    def _digest(self, hashed: int) -> int:
        _, digests, hashes, following, heads = self._table
        total, entry = 0, heads[hashed % len(heads)]
        while entry >= 0:
            if hashes[entry] == hashed:
                total += digests[entry]
            entry = following[entry]
        if len(self._digests) > _REMEMBERED:
            self._digests.clear()
        self._digests[hashed] = total
        return total
