"""Finding the rows that have not changed themselves, but whose lookups in the index would now find something else."""

import struct
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, compress, count
from typing import NamedTuple

from awsrel_pg.aws.ids import uuid_text
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.changes import Changes
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope
from awsrel_pg.job.state import Stored
from awsrel_pg.job.write.statements import as_arrays
from awsrel_pg.resolve.index import LOOKUP_BYTES, Index


class StoredLookups(NamedTuple):
    """What some rows of one table and sync group looked up. The last four fields are packed, in the rows' order."""

    table: str
    group: str
    is_volatile: bool  # Their edges can change though no key does.
    cq_ids: bytes
    lengths: bytes  # Of each row's part of `lookups`.
    lookups: bytes
    checksums: bytes


def stored_lookups(connection: Connection, plan: Plan, scope: Scope, stored: Stored) -> list[StoredLookups]:
    """Those of the tables and groups whose rules are as they were. Any other is scanned whole."""
    wanted = [
        (name, group)
        for name, table in plan.tables.items()
        for group in table.groups_to_scan
        if stored.has_rules_of(table, group)
    ]
    if not wanted:
        return []
    select = query("run/stored_lookups").format(**as_arrays(["tables", "groups"], wanted), **scope.parameters)
    with connection.cursor(binary=True) as cursor:
        return [StoredLookups(*row) for row in cursor.stream(select)]


def add_dependants(
    changes: Changes, stored: Iterable[StoredLookups], index: Index, changed_keys: set[int] | None
) -> None:
    """`changed_keys` is None if any key may have changed."""
    for name, group, is_volatile, ids, lengths, lookups, packed_checksums in stored:
        table, hashes = changes.tables[name], array("I", lookups)
        if group in table.whole_groups:
            continue
        keys = None if is_volatile else changed_keys
        if keys is not None and keys.isdisjoint(hashes):
            continue
        ends = [0, *accumulate(_numbers("i", lengths))]
        checksums, changed = _numbers("q", packed_checksums), {*table.ids.get(group, ()), *table.gone.get(group, ())}
        for row in range(len(checksums)) if keys is None else _rows_that_looked_up(keys, hashes, ends):
            if is_volatile or index.checksum(lookups[ends[row] : ends[row + 1]]) != checksums[row]:
                cq_id = uuid_text(ids[16 * row : 16 * row + 16])
                if cq_id not in changed:
                    table.dependants[group].add(cq_id)


def _rows_that_looked_up(keys: set[int], hashes: Iterable[int], ends: list[int]) -> set[int]:
    offsets = compress(count(0, LOOKUP_BYTES), map(keys.__contains__, hashes))
    return {bisect_right(ends, offset) - 1 for offset in offsets}


def _numbers(code: str, packed: bytes) -> tuple[int, ...]:
    """Unpacks what PostgreSQL's send functions wrote."""
    return struct.unpack(f"!{len(packed) // struct.calcsize(code)}{code}", packed)
