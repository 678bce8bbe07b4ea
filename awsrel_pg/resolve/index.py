"""The index from keys to target rows: a hash table in one file, which all workers share.

As Python objects it would take a gigabyte for two million rows, in every process. It is built from segments, each of
which holds a few hundred targets, and which a run can store for the next one.
"""

import mmap
import os
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import ExitStack
from functools import cached_property
from hashlib import sha1
from itertools import compress
from typing import IO, NamedTuple
from zlib import crc32

from msgspec import Struct, msgpack
from msgspec.structs import replace

ANY_GROUP = "\0"  # References from other sync groups look under this one.
LOOKUP_BYTES = 4  # A lookup is recorded as the hash of its key.

_LENGTH_BITS = 26  # An extent is a record's offset and its length, in one number.
_REMEMBERED = 150_000

Entry = tuple[int, int]  # A key's hash and a target's digest, which are all that a lookup's checksum depends on.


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
    cq_ids: str  # One for each target, with spaces between them.
    # The rest are packed arrays. This one says where each target's entries end.
    ends: bytes
    # These have an element for each entry: its key's hash, and its target's extent and digest.
    hashes: bytes
    extents: bytes
    digests: bytes

    def entries(self) -> Iterator[Entry]:
        return zip(array("I", self.hashes), array("Q", self.digests), strict=True)


_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Target).decode


def segment(targets: Iterable[tuple[Target, bool]]) -> Segment:
    """Encodes one table's targets, each with whether references from other sync groups may reach it."""
    table, records, extents, digests = "", bytearray(), array("Q"), []
    keys: list[str] = []
    cq_ids, ends = [], array("I")
    for target, shared in targets:
        table, record = target.table, _encode(target)
        own = [target.arn, *target.keys] if target.arn else target.keys
        if target.group or shared:
            own = [group + key for group in (target.group, ANY_GROUP)[: 1 + shared] for key in own]
        keys += own
        cq_ids.append(target.cq_id)
        ends.append(len(keys))
        extents.extend([len(records) << _LENGTH_BITS | len(record)] * len(own))
        digests.append(sha1(record[: -1 - len(target.time)]).digest()[:8] * len(own))
        records += record
    hashes = array("I", map(crc32, map(str.encode, keys)))
    packed = ends.tobytes(), hashes.tobytes(), extents.tobytes(), b"".join(digests)
    return Segment(table, bytes(records), " ".join(cq_ids), *packed)


class _Added(NamedTuple):
    """Where a segment's entries are."""

    first: int
    cq_ids: str
    ends: "array[int]"


class IndexWriter:
    """Builds the file. A removed target's entries stay in their chains, with neither an extent nor a digest."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size = file, 0
        self._hashes, self._extents, self._digests = array("I"), array("Q"), array("Q")
        self._heads, self._following = array("i"), array("i")
        self._added: dict[str, list[_Added]] = defaultdict(list)

    @property
    def tables(self) -> list[str]:
        return list(self._added)

    def add(self, part: Segment, *, without: Set[str] = frozenset()) -> None:
        added = _Added(len(self._hashes), part.cq_ids, array("I", part.ends))
        self._added[part.table].append(added)
        self._hashes.frombytes(part.hashes)
        offset = self._size << _LENGTH_BITS
        self._extents.fromlist([extent + offset for extent in array("Q", part.extents)])
        self._digests.frombytes(part.digests)
        self._size += self._file.write(part.records)
        if without:
            self._remove(added, without)

    def remove(self, table: str, cq_ids: Set[str] | None) -> list[Entry]:
        """Removes some of a table's targets, or with None all of them. Returns their entries."""
        return [entry for added in self._added.get(table, ()) for entry in self._remove(added, cq_ids)]

    def _remove(self, added: _Added, cq_ids: Set[str] | None) -> list[Entry]:
        first, ends, removed = added.first, added.ends, []
        targets = range(len(ends))
        for target in targets if cq_ids is None else compress(targets, map(cq_ids.__contains__, added.cq_ids.split())):
            for entry in range(first + (ends[target - 1] if target else 0), first + ends[target]):
                if self._extents[entry]:
                    removed.append((self._hashes[entry], self._digests[entry]))
                    self._extents[entry] = self._digests[entry] = 0
        return removed

    def chain(self) -> None:
        """Links the entries that were added since the last call to their buckets."""
        if len(self._hashes) > len(self._heads):
            self._heads, self._following = array("i", [-1]) * (2 * len(self._hashes) + 1), array("i")
        first, buckets = len(self._following), len(self._heads)
        self._following += array("i", [-1]) * (len(self._hashes) - first)
        with memoryview(self._heads) as heads, memoryview(self._following) as following:  # Quicker than the arrays.
            for entry, hashed in enumerate(self._hashes[first:], first):
                bucket = hashed % buckets
                following[entry] = heads[bucket]
                heads[bucket] = entry

    def finish(self) -> None:
        self.chain()
        heads = self._heads or array("i", [-1])
        sizes = array("Q", [self._size, len(self._hashes), len(heads)])
        self._file.writelines((self._extents, self._digests, self._hashes, self._following, heads, sizes))
        self._file.flush()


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
        start, entries, buckets = array("Q", mapped[-24:])
        views = []
        with memoryview(mapped) as data:
            for code, count in (("Q", entries), ("Q", entries), ("I", entries), ("i", entries), ("i", buckets)):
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
            if hashes[entry] == hashed and extents[entry]:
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
