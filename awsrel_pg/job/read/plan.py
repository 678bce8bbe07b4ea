"""Deciding what to read: which tables, which of their rows, and in which pieces."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace
from psycopg import sql

from awsrel_pg import globs
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job.read import syncs
from awsrel_pg.job.read.columns import as_text, text_columns, typed
from awsrel_pg.job.read.survey import Survey, Sync, digest
from awsrel_pg.job.request import Request
from awsrel_pg.job.settings import Settings, Slots
from awsrel_pg.resolve.estate import Estate, Layout
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.learn import SAMPLE_ROWS, Sample, learn, sample_columns
from awsrel_pg.resolve.names import kinds_in_use
from awsrel_pg.rules.facts import Catalog
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.text import some

PIECES_PER_JOB = 3

logger = logging.getLogger(__name__)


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
    survey: Survey
    sync_groups: syncs.SyncGroups
    salt: str  # a fingerprint of all that the edges depend on, but for the rows
    group_fingerprints: dict[str, str]  # of that and their rows, for the sync groups in the run's scope
    settled: list[str]  # the groups among them whose stored edges are known to be right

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
        raise AwsrelError(
            f"Privileges or row-level security hide {some(hidden)} from this role.\n"
            "Grant it SELECT, and BYPASSRLS where needed, or leave them out with --skip-tables."
        )
    return {table.name for table in sources}


def make_plan(
    connection: Connection, found: Survey, sources: Collection[str], request: Request, stored_groups: Collection[str]
) -> Plan:
    """`stored_groups` are the fingerprints of the sync groups as earlier runs left them."""
    settings, catalog = request.settings, load_catalog(request.settings.rules)
    incremental = {name for name, facts in catalog.tables.items() if facts.incremental}
    appended = {name for name, table in found.tables.items() if not table.primary_key}
    counting = syncs.counting(found.syncs, appended - incremental, found.summaries)
    learned = learn(catalog, _samples(connection, found, counting, catalog))
    if learned.copies:
        logger.info("Passing over %s, whose rows only copy other tables'.", some(learned.copies))
        counting = {name: held for name, held in counting.items() if name not in learned.copies}
    sync_groups = syncs.judge_groups(counting, found.summaries)
    estate = replace(
        learned,
        groups=sync_groups.for_resolver(),
        types=settings.types,
        skip_columns=settings.skip_columns,
    )
    kinds = kinds_in_use(estate, [name for name in counting if name in sources])
    current = estate.groups.current
    salt = digest(
        request.code_fingerprint, estate.catalog, estate.keys, bool(current), estate.types, estate.skip_columns
    )

    def is_shared(sync: Sync) -> bool:
        return (sync.group, sync.source or "", sync.account) in current

    common = digest(salt, estate.layouts, estate.copies, sorted(sources))
    shared = found.fingerprint_of({name: list(filter(is_shared, held)) for name, held in counting.items()})
    accounts = {account for _, _, account in current}
    fingerprints = {
        # Other groups matter only to one that lacks some of their accounts.
        group: digest(
            common, found.fingerprint_of(held), accounts <= estate.groups.accounts.get(group, frozenset()) or shared
        )
        for group, held in _by_group(counting).items()
        if settings.sync_group in (None, group)
    }
    unsettled = {group for group, fingerprint in fingerprints.items() if fingerprint not in stored_groups}
    tables = {}
    for name, held in counting.items():
        identity = Identity(estate, name, kinds)
        is_stored = identity.is_indexed or identity.is_target or name in sources
        tables[name] = TablePlan(
            found.tables[name],
            is_source=name in sources,
            newest_copy_only=name in appended and name in incremental,
            counting=held,
            to_index=[sync for sync in held if identity.is_indexed and (sync.group in unsettled or is_shared(sync))],
            to_scan=[sync for sync in held if is_stored and sync.group in unsettled],
            all_syncs=len(found.syncs[name]),
        )
    settled = sorted(fingerprints.keys() - unsettled)
    return Plan(estate, kinds, tables, found, sync_groups, salt, fingerprints, settled)


def _by_group(counting: syncs.Syncs) -> dict[str, dict[str, list[Sync]]]:
    groups: dict[str, dict[str, list[Sync]]] = defaultdict(lambda: defaultdict(list))
    for name, held in counting.items():
        for sync in held:
            groups[sync.group][name].append(sync)
    return groups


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
