"""A first look at every synced table: which syncs it holds, and whether anything changed since the last run."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import msgpack
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.job.read.columns import account_and_region, place_number, typed
from awsrel_pg.job.read.summaries import SyncSummary, read_summaries
from awsrel_pg.rules.conventions import own_arn_column


class Sync(NamedTuple):
    """The rows of one sync in one table; with sync groups, those of one account."""

    group: str
    source: str | None
    time: str | None
    encoded_time: bytes | None
    account: str
    rows: int
    rows_without_id: int
    has_parents: bool
    checksum: str
    places: str  # A line for each account and region: its number, a checksum, its rows, the account and the region.

    def rows_by_place(self) -> dict[tuple[str, str], int]:
        """By account and region, either of which is empty if the table does not say."""
        lines = (line.split("\t") for line in self.places.split("\n"))
        return {(account, region): int(rows) for _, _, rows, account, region in lines}

    def has_place(self, number: int) -> bool:
        return self.places.startswith(f"{number}\t") or f"\n{number}\t" in self.places


def place_lines(syncs: Iterable[Sync]) -> str:
    return "\n".join(sync.places for sync in syncs)


def place_of_line(line: str) -> int:
    return int(line.partition("\t")[0])


def times_by_place(syncs: Iterable[Sync]) -> dict[tuple[str, str, int], str | None]:
    """The sync time of each group, source name and place. None where its rows have several."""
    times: dict[tuple[str, str, int], str | None] = {}
    for sync in syncs:
        for line in sync.places.split("\n"):
            key, time = (sync.group, sync.source or "", place_of_line(line)), sync.time or ""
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
        described = [
            (name, table.oid, table.columns, table.columns_ever, table.primary_key, table.files, table.readable)
            for name, table in self.tables.items()
            if name in syncs
        ]
        rows = [sorted(msgpack.encode(sync._replace(places="")) for sync in held) for held in syncs.values()]
        return digest(repr(described), rows)  # as text, so that the order of columns counts


def digest(*values: object) -> str:
    """The same for equal values, whatever the order of their sets and mappings."""
    return hashlib.sha256(msgpack.encode(values, order="deterministic")).hexdigest()


def can_matter(table: SyncedTable, named: Collection[str]) -> bool:
    """Another plugin's table matters only as a target: if it has an ARN of its own, or a user's rule has `named` it."""
    return table.name.startswith("aws_") or table.name in named or bool(own_arn_column(table.name, table.columns))


def survey(connection: Connection, tables: Sequence[SyncedTable]) -> Survey:
    """Enough to tell whether anything changed. Only a table with sync groups has its places told apart."""
    syncs = _syncs(connection, [table for table in tables if table.readable and table.bytes], by_place=False)
    sources = {sync.source or "" for name, held in syncs.items() if name.startswith("aws_") for sync in held}
    summaries = read_summaries(connection, tables[0].schema, sources) if tables else []
    return Survey({table.name: table for table in tables}, syncs, summaries)


def with_places(connection: Connection, found: Survey) -> Survey:
    """The same survey with every table's places, which take twice as long to count."""
    tables = [found.tables[name] for name in found.syncs if not _has_groups(found.tables[name])]
    return replace(found, syncs=found.syncs | _syncs(connection, tables, by_place=True))


def _has_groups(table: SyncedTable) -> bool:
    return "_cq_sync_group_id" in table.columns


def _syncs(connection: Connection, tables: Sequence[SyncedTable], *, by_place: bool) -> dict[str, list[Sync]]:
    results = read_each(connection, [(table, _survey_query(table, by_place or _has_groups(table))) for table in tables])
    return {table.name: [Sync(*row) for row in rows] for table, rows in zip(tables, results, strict=True) if rows}


def _survey_query(table: SyncedTable, by_place: bool) -> sql.Composable:
    account, region = account_and_region(table) if by_place else (sql.SQL("''::text"), sql.SQL("''::text"))
    # Another file, or a column dropped and added again, can hold other cells at the same positions.
    storage = sql.Literal(int(digest(table.oid, list(table.files.values()), table.columns_ever)[:14], 16))
    return query("run/survey_table").format(
        table=table.rows,
        group=typed(table, "_cq_sync_group_id"),
        source=typed(table, "_cq_source_name"),
        time=typed(table, "_cq_sync_time"),
        parent=typed(table, "_cq_parent_id"),
        account=account,
        region=region,
        place=place_number(sql.SQL("account"), sql.SQL("region")),
        has_groups=_has_groups(table),
        storage=sql.SQL("{} + (t.tableoid::bigint << 24)").format(storage) if table.partitioned else storage,
    )
