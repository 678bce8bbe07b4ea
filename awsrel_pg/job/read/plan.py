"""Deciding what to read: which tables, and which of their rows."""

import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.snapshot import SyncedTable, read_each
from awsrel_pg.job.read import syncs
from awsrel_pg.job.read.columns import as_text, text_columns, typed
from awsrel_pg.job.read.survey import Survey, Sync, digest
from awsrel_pg.job.request import Request
from awsrel_pg.resolve.estate import Estate, Layout
from awsrel_pg.resolve.identity import Identity
from awsrel_pg.resolve.learn import SAMPLE_ROWS, Sample, learn, sample_columns
from awsrel_pg.resolve.names import kinds_in_use
from awsrel_pg.rules.facts import Catalog
from awsrel_pg.text import some

RARE_SHARE = 0.02
MAX_SAMPLED_CHARACTERS = 4096

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TablePlan:
    table: SyncedTable
    is_source: bool
    newest_copy_only: bool
    counting: list[Sync]  # The syncs whose rows count.
    to_index: list[Sync]
    to_scan: list[Sync]
    all_syncs: int
    rules_hash: str  # Changes with anything besides its rows and lookups that the table's edges and facts depend on.
    index_hash: str  # Changes with that, and with the keys under which its rows are indexed.

    @cached_property
    def rows(self) -> int:
        return sum(sync.rows for sync in self.counting)

    @property
    def has_unique_ids(self) -> bool:
        return set(self.table.primary_key) - {"_cq_sync_group_id"} == {"_cq_id"}

    @cached_property
    def groups_to_scan(self) -> list[str]:
        return sorted({sync.group for sync in self.to_scan})

    def syncs_of(self, group: str) -> list[Sync]:
        return [sync for sync in self.counting if sync.group == group]


@dataclass(frozen=True)
class Plan:
    estate: Estate
    kinds: frozenset[str]  # The kinds of name that anything could look up.
    tables: dict[str, TablePlan]  # Those that have rows which count.
    survey: Survey
    sync_groups: syncs.SyncGroups
    group_fingerprints: dict[str, str]  # Of the rules and the rows, for each sync group in the run's scope.
    unchanged_groups: list[str]  # Their fingerprint equals the stored one, so the run passes over them.

    @cached_property
    def groups(self) -> set[str]:
        """Every sync group that has rows which count, whatever the run's scope."""
        return {sync.group for table in self.tables.values() for sync in table.counting}

    @cached_property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def make_plan(
    connection: Connection, found: Survey, sources: Collection[str], request: Request, stored_groups: Collection[str]
) -> Plan:
    """`stored_groups` are the fingerprints of the sync groups as earlier runs left them."""
    settings, catalog = request.settings, request.catalog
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
    rules_hash = digest(
        request.code_fingerprint, estate.catalog, estate.keys, bool(current), estate.types, estate.skip_columns
    )

    def is_shared(sync: Sync) -> bool:
        return (sync.group, sync.source or "", sync.account) in current

    common = digest(rules_hash, estate.layouts, estate.copies, sorted(sources))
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
    changed_groups = {group for group, fingerprint in fingerprints.items() if fingerprint not in stored_groups}
    tables = {}
    for name, held in counting.items():
        identity = Identity(estate, name, kinds)
        is_stored = identity.is_indexed or identity.is_target or name in sources
        own_rules = digest(rules_hash, estate.layouts[name].parents, repr(found.tables[name].columns), name in sources)
        tables[name] = TablePlan(
            found.tables[name],
            is_source=name in sources,
            newest_copy_only=name in appended and name in incremental,
            counting=held,
            to_index=[
                sync for sync in held if identity.is_indexed and (sync.group in changed_groups or is_shared(sync))
            ],
            to_scan=[sync for sync in held if is_stored and sync.group in changed_groups],
            all_syncs=len(found.syncs[name]),
            rules_hash=own_rules,
            index_hash=digest(own_rules, identity.keys_described),
        )
    unchanged_groups = sorted(fingerprints.keys() - changed_groups)
    return Plan(estate, kinds, tables, found, sync_groups, fingerprints, unchanged_groups)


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


def _sample_query(table: SyncedTable, columns: list[str], held: Collection[Sync]) -> sql.Composable:
    latest = max((sync.time for sync in held), key=lambda time: time or "")
    rows = sql.SQL("select * from {} t where t._cq_id is not null and {} is not distinct from {}").format(
        table.rows, typed(table, "_cq_sync_time"), latest
    )
    # To find the few rows of a small sync in the order of the ids would visit all the others.
    is_rare = sum(sync.rows for sync in held if sync.time == latest) < RARE_SHARE * sum(sync.rows for sync in held)
    return sql.SQL("select {} from ({} {}) t order by t._cq_id, {} limit {}").format(
        sql.SQL(", ").join(as_text(table, column, MAX_SAMPLED_CHARACTERS) for column in columns),
        rows,
        sql.SQL("offset 0" if is_rare else ""),
        sql.SQL(", ").join(range(1, len(columns) + 1)),
        SAMPLE_ROWS,
    )
