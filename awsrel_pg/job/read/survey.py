"""A first look at every synced table: which syncs it holds, and whether anything changed since the last run."""

import hashlib
import struct
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct, msgpack
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.job.read.columns import account_and_region, place_number, typed
from awsrel_pg.job.read.summaries import SyncSummary, read_summaries
from awsrel_pg.rules.conventions import own_arn_column

_PLACE = struct.Struct("!iq")  # A place's number, and the checksum of its rows.


class Sync(Struct, frozen=True, gc=False, array_like=True):
    """The rows of one sync in one table; with sync groups, those of one account."""

    group: str
    source: str | None
    time: str | None
    encoded_time: bytes | None
    account: str
    rows: int
    rows_without_id: int
    has_parents: bool
    checksum: int
    places: bytes  # For `place_checksums` to unpack.


class PlaceRows(NamedTuple):
    """The rows of one sync in one account and region, either of which is empty if the table does not say."""

    group: str
    source: str
    time: str
    account: str
    region: str
    rows: int


def packed_places(syncs: Iterable[Sync]) -> bytes:
    return b"".join([sync.places for sync in syncs])


def place_checksums(packed: bytes) -> Iterator[tuple[int, int]]:
    """The number of each account and region, with the checksum of a sync's rows there."""
    return _PLACE.iter_unpack(packed)


def times_by_place(syncs: Iterable[Sync]) -> dict[tuple[str, str, int], str | None]:
    """The sync time of each group, source name and place. None where its rows have several."""
    times: dict[tuple[str, str, int], str | None] = {}
    for sync in syncs:
        for place, _ in place_checksums(sync.places):
            key, time = (sync.group, sync.source or "", place), sync.time or ""
            times[key] = time if times.get(key, time) == time else None
    return times


@dataclass(frozen=True)
class Survey:
    tables: dict[str, SyncedTable]
    syncs: dict[str, list[Sync]]  # of the readable tables that have rows
    summaries: list[SyncSummary]

    @property
    def fingerprint(self) -> str:
        return digest(self.fingerprint_of({name: self.syncs.get(name, []) for name in self.tables}), self.summaries)

    def fingerprint_of(self, syncs: Mapping[str, Iterable[Sync]]) -> str:
        """Of some tables' definitions and some of their rows."""
        checksums = {name: sorted([sync.checksum for sync in held]) for name, held in syncs.items()}
        return digest({self._definitions[name]: held for name, held in checksums.items()})

    @cached_property
    def _definitions(self) -> dict[str, str]:
        """They are text, so that the order of columns counts."""
        return {
            name: repr(
                (name, table.oid, table.columns, table.columns_ever, table.primary_key, table.files, table.readable)
            )
            for name, table in self.tables.items()
        }


def digest(*values: object) -> str:
    """The same for equal values, whatever the order of their sets and mappings."""
    return hashlib.sha256(msgpack.encode(values, order="deterministic")).hexdigest()


def can_matter(table: SyncedTable, named: Collection[str]) -> bool:
    """Another plugin's table matters only as a target: if it has an ARN of its own, or a user's rule has `named` it."""
    return table.name.startswith("aws_") or table.name in named or bool(own_arn_column(table.name, table.columns))


def survey(connection: Connection, tables: Sequence[SyncedTable]) -> Survey:
    filled = [table for table in tables if table.readable and table.bytes]
    results = read_each(connection, [(table, _survey_query(table)) for table in filled])
    syncs = {table.name: [Sync(*row) for row in rows] for table, rows in zip(filled, results, strict=True) if rows}
    sources = {sync.source or "" for name, held in syncs.items() if name.startswith("aws_") for sync in held}
    summaries = read_summaries(connection, tables[0].schema, sources) if tables else []
    return Survey({table.name: table for table in tables}, syncs, summaries)


def rows_by_place(
    connection: Connection, tables: Sequence[SyncedTable], times: Collection[str]
) -> Iterator[tuple[str, PlaceRows]]:
    """The rows of the syncs at some times, each count with its table. Few runs need the places' names."""
    queries = []
    for table in tables:
        account, region = account_and_region(table)
        select = query("syncs/rows_by_place").format(
            table=table.rows, account=account, region=region, times=list(times), **_sync_columns(table)
        )
        queries.append((table, select))
    for table, rows in zip(tables, read_each(connection, queries), strict=True):
        yield from ((table.name, PlaceRows(*row)) for row in rows)


def _survey_query(table: SyncedTable) -> sql.Composable:
    account, region = account_and_region(table)
    # Another file, or a column dropped and added again, can hold other cells at the same positions.
    storage = sql.Literal(int(digest(table.oid, list(table.files.values()), table.columns_ever)[:14], 16))
    return query("run/survey_table").format(
        table=table.rows,
        parent=typed(table, "_cq_parent_id"),
        account=account,
        region=region,
        place=place_number(sql.SQL("account"), sql.SQL("region")),
        has_groups=table.has_groups,
        storage=sql.SQL("{} + (t.tableoid::bigint << 24)").format(storage) if table.partitioned else storage,
        **_sync_columns(table),
    )


def _sync_columns(table: SyncedTable) -> dict[str, sql.SQL]:
    columns = {"group": "_cq_sync_group_id", "source": "_cq_source_name", "time": "_cq_sync_time"}
    return {name: typed(table, column) for name, column in columns.items()}
