"""Deciding what to read: which tables, which of their rows, and in which pieces."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace
from psycopg import sql

from awsrel_pg import globs
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job import syncs
from awsrel_pg.job.columns import as_text, text_columns, typed
from awsrel_pg.job.settings import Settings, Slots
from awsrel_pg.job.survey import Survey, Sync
from awsrel_pg.resolve.estate import Estate, Layout
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.learn import SAMPLE_ROWS, Sample, learn, sample_columns
from awsrel_pg.resolve.names import kinds_in_use
from awsrel_pg.rules.facts import Catalog

PIECES_PER_JOB = 3


@dataclass(frozen=True)
class TablePlan:
    table: SyncedTable
    is_source: bool
    newest_copy_only: bool
    counting: list[Sync]
    to_index: list[Sync]
    to_scan: list[Sync]
    all_syncs: int


class Piece(NamedTuple):
    table: str
    slots: Slots


@dataclass(frozen=True)
class Plan:
    estate: Estate
    kinds: frozenset[str]
    tables: dict[str, TablePlan]
    group_times: dict[tuple[str, str, str], str | None]

    def pieces_to_index(self, jobs: int) -> list[Piece]:
        return _pieces([one.table for one in self.tables.values() if one.to_index], Slots(), jobs)

    def pieces_to_scan(self, slots: Slots, jobs: int) -> list[Piece]:
        return _pieces([one.table for one in self.tables.values() if one.to_scan], slots, jobs)


def source_tables(schema: str, tables: Collection[SyncedTable], settings: Settings) -> set[str]:
    """The tables to scan. Going on without them all would delete edges that are still true."""
    if not any(table.name.startswith("aws_") for table in tables):
        raise Refused(
            f'Schema "{schema}" has no aws_* table with a _cq_id. Sync first, or name the right one with --schema.'
        )
    is_skipped = globs.matcher(settings.skip_tables)
    sources = [table for table in tables if table.name.startswith("aws_") and not is_skipped(table.name)]
    if hidden := [table.name for table in sources if not table.readable]:
        more = f" and {len(hidden) - 5} more" if len(hidden) > 5 else ""
        raise AwsrelError(
            f"Privileges or row-level security hide {', '.join(hidden[:5])}{more} from this role.\n"
            "Grant it SELECT, and BYPASSRLS where needed, or leave them out with --skip-tables."
        )
    return {table.name for table in sources}


def make_plan(
    connection: Connection, found: Survey, sources: Collection[str], catalog: Catalog, settings: Settings
) -> Plan:
    incremental = {name for name, facts in catalog.tables.items() if facts.incremental}
    appended = {name for name, table in found.tables.items() if not table.primary_key}
    counting = syncs.counting(found.syncs, appended - incremental)
    estate = replace(
        learn(catalog, _samples(connection, found, counting, catalog)),
        groups=syncs.groups(counting),
        types=settings.types,
        skip_columns=settings.skip_columns,
    )
    kinds = kinds_in_use(estate, [name for name in counting if name in sources])
    tables = {}
    for name, held in counting.items():
        identity = Identity(estate, name, kinds)
        in_scope = [sync for sync in held if settings.sync_group in (None, sync.group)]
        reachable = [
            sync
            for sync in held
            if settings.sync_group in (None, sync.group)
            or (sync.group, sync.source or "", sync.account) in estate.groups.current
        ]
        tables[name] = TablePlan(
            found.tables[name],
            is_source=name in sources,
            newest_copy_only=name in appended and name in incremental,
            counting=held,
            to_index=reachable if identity.is_indexed else [],
            to_scan=in_scope if identity.is_indexed or identity.is_target or name in sources else [],
            all_syncs=len(found.syncs[name]),
        )
    return Plan(estate, kinds, tables, syncs.group_times(counting))


def _samples(connection: Connection, found: Survey, counting: syncs.Syncs, catalog: Catalog) -> dict[str, Sample]:
    """The rows with the lowest ids in each table's latest sync, so that the order of rows cannot matter."""
    samples = {
        name: Sample(Layout(name, tuple(table.columns), text_columns(table)), [], False)
        for name, table in found.tables.items()
        if table.readable
    }
    columns = {name: ["_cq_id", *sample_columns(catalog, samples[name].layout)] for name in counting}
    queries = [
        (found.tables[name], _sample_query(found.tables[name], columns[name], held)) for name, held in counting.items()
    ]
    for name, rows in zip(counting, read_each(connection, queries), strict=True):
        samples[name].rows = [dict(zip(columns[name], row, strict=True)) for row in rows]
        samples[name].has_parents = any(sync.has_parents for sync in counting[name])
    return samples


def _sample_query(table: SyncedTable, columns: list[str], held: Iterable[Sync]) -> sql.Composable:
    return sql.SQL(
        "select {} from {} t where t._cq_id is not null and {} is not distinct from {} order by t._cq_id, {} limit {}"
    ).format(
        sql.SQL(", ").join(sql.SQL("left({}, 4096)").format(as_text(table, column)) for column in columns),
        table.rows,
        typed(table, "_cq_sync_time"),
        max((sync.time for sync in held), key=lambda time: time or ""),
        sql.SQL(", ").join(range(1, len(columns) + 1)),
        SAMPLE_ROWS,
    )


def _pieces(tables: list[SyncedTable], slots: Slots, jobs: int) -> list[Piece]:
    """Largest first, and none so large that the other workers would wait for it."""
    share = sum(table.bytes for table in tables) / (jobs * PIECES_PER_JOB if jobs > 1 else 1)
    parts = [(table, slots.split(math.ceil(table.bytes / share))) for table in tables]
    parts.sort(key=lambda part: part[0].bytes / len(part[1]), reverse=True)
    return [Piece(table.name, part) for table, split in parts for part in split]
