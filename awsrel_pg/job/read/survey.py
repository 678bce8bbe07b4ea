"""A first look at every synced table: which syncs it holds, and whether anything changed since the last run."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import msgpack
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.job.read.columns import typed
from awsrel_pg.job.read.summaries import SyncSummary, read_summaries
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS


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
        rows = [sorted(map(msgpack.encode, held)) for held in syncs.values()]
        return digest(repr(described), rows)  # as text, so that the order of columns counts


def digest(*values: object) -> str:
    """The same for equal values, whatever the order of their sets and mappings."""
    return hashlib.sha256(msgpack.encode(values, order="deterministic")).hexdigest()


def survey(connection: Connection, tables: Sequence[SyncedTable]) -> Survey:
    filled = [table for table in tables if table.readable and table.bytes]
    results = read_each(connection, [(table, _survey_query(table)) for table in filled])
    syncs = {table.name: [Sync(*row) for row in rows] for table, rows in zip(filled, results, strict=True) if rows}
    sources = {sync.source or "" for name, held in syncs.items() if name.startswith("aws_") for sync in held}
    summaries = read_summaries(connection, tables[0].schema, sources) if tables else []
    return Survey({table.name: table for table in tables}, syncs, summaries)


def _survey_query(table: SyncedTable) -> sql.Composable:
    account: sql.Composable = sql.SQL("''::text")
    if "_cq_sync_group_id" in table.columns:
        account = sql.SQL("coalesce(nullif({}, ''), nullif({}, ''), split_part({}, ':', 5), '')").format(
            *(typed(table, column) for column in (*ACCOUNT_COLUMNS, "arn"))
        )
    return query("run/survey_table").format(
        table=table.rows,
        group=typed(table, "_cq_sync_group_id"),
        source=typed(table, "_cq_source_name"),
        time=typed(table, "_cq_sync_time"),
        parent=typed(table, "_cq_parent_id"),
        account=account,
    )
