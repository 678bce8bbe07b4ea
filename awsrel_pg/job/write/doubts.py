"""Noting when the rows were synced, and where a partial sync may have left some out."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from psycopg import Cursor
from psycopg.types.json import Jsonb

from awsrel_pg.job.read import syncs
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.summaries import SyncSummary

FEW_ROWS = 3  # A table that loses fewer than this in one place, even its last ones, has had an ordinary change.


class Doubt(NamedTuple):
    source_name: str
    reason: str
    message: str
    sync_time: str | None
    table_name: str | None = None
    account_id: str | None = None
    sync_group: str | None = None


@dataclass
class Source:
    """One source name's current rows and its sync summaries."""

    name: str
    tables_by_time: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    newest: dict[str, str] = field(default_factory=dict)  # by table
    # When each table or account was last synced. An incremental table may rightly get no new rows.
    refreshed: dict[str, str] = field(default_factory=dict)
    summaries: list[SyncSummary] = field(default_factory=list)

    @property
    def latest(self) -> str | None:
        return max([*self.tables_by_time, *(summary.time for summary in self.summaries)], default=None)

    def last_summaries(self) -> dict[tuple[str, int], SyncSummary]:
        """The latest summary of each table and shard."""
        last: dict[tuple[str, int], SyncSummary] = {}
        distinct = {(summary.tables, summary.shard): summary for summary in self.summaries}
        for summary in sorted(distinct.values(), key=lambda summary: summary.time):
            last |= {(table, summary.shard): summary for table in summary.tables or self.newest}
        shards = {table: summary.shards for (table, _), summary in sorted(last.items(), key=lambda item: item[1].time)}
        return {(table, shard): summary for (table, shard), summary in last.items() if summary.shards == shards[table]}

    def judge(self) -> tuple[set[str], list[Doubt]]:
        """The tables that its summaries vouch for, and the doubts that they raise."""
        last, doubts = self.last_summaries(), []
        by_table: dict[str, list[SyncSummary]] = defaultdict(list)
        for (table, _), summary in last.items():
            by_table[table].append(summary)
        for time in self._unfinished(by_table):
            message = f"{self._sync(time)} left no summary, so it died or is still running"
            doubts.append(Doubt(self.name, "unfinished", message, time))
        if short := [held[0] for held in by_table.values() if len(held) < held[0].shards]:
            message = f"not all {short[0].shards} shards of {self._sync(short[0].time)} have left a summary"
            doubts.append(Doubt(self.name, "unfinished", message, short[0].time))
        if doubts:
            by_table.clear()
        for (table, _), summary in last.items():
            if not summary.is_clean_for(table):
                where = f" in {table}" if table in summary.failed_tables else ""
                is_everywhere = not where and summary.tables.issuperset(self.newest if summary.tables else ())
                message = f"{self._sync(summary.time)} had errors{where}"
                doubts.append(Doubt(self.name, "errors", message, summary.time, None if is_everywhere else table))
        clean = {
            table for table, held in by_table.items() if all(one.tables and one.is_clean_for(table) for one in held)
        }
        return clean, list(dict.fromkeys(doubts))

    def covered(self) -> dict[str, str]:
        """When a finished sync last covered most tables, under the key '', and when each other was covered since."""
        finished = {summary.time for summary in self.summaries}
        covered = {time: held for time, held in self.tables_by_time.items() if not syncs.is_unfinished(time, finished)}
        covered |= {summary.time: set(summary.tables) for summary in self.summaries if summary.tables}
        times: dict[str, str] = {}
        for time in sorted(covered, reverse=True):
            if not syncs.has_few_tables(len(covered[time]), len(self.newest)):
                return times | {"": time}
            times = dict.fromkeys(covered[time], time) | times
        return times

    def _unfinished(self, by_table: dict[str, list[SyncSummary]]) -> list[str]:
        finished = {summary.time for summary in self.summaries}
        return sorted(
            {
                time
                for table, time in self.newest.items()
                if syncs.is_unfinished(time, finished) and all(one.time < time for one in by_table.get(table, ()))
            }
        )

    def _sync(self, time: str) -> str:
        return f'the sync of source "{self.name}" at {time[:16]} UTC'


class DoubtWriter:
    """`execute` runs a query of sql/queries/ by its name."""

    def __init__(self, execute: Callable[..., Cursor[Any]], plan: Plan) -> None:
        self._execute, self._plan, self._sources = execute, plan, _sources(plan)
        self._clean_tables: dict[str, set[str]] = {}
        self._doubts = list(_group_doubts(plan.sync_groups))
        for source in self._sources:
            self._clean_tables[source.name], doubts = source.judge()
            self._doubts += doubts

    def write_sources(self) -> None:
        described = [
            {
                "source_name": source.name,
                "oldest_sync": min(source.refreshed.values(), default=None),
                "newest_sync": max(source.newest.values(), default=None),
                "covered": source.covered(),
                "clean_tables": sorted(self._clean_tables[source.name]),
            }
            for source in self._sources
        ]
        self._execute("syncs/sources", sources=Jsonb(described), has_summaries=bool(self._plan.survey.summaries))

    def write_doubts(self, *, pass_id: int, is_shard: bool) -> None:
        """The rows that left the graph in this run must already be in its history."""
        ((has_losses,),) = self._execute(
            "syncs/losses",
            latest=Jsonb({source.name: source.latest for source in self._sources}),
            before_history=Jsonb([]),
            confirmed=sorted(self._plan.sync_groups.confirmed),
            pass_id=pass_id,
            is_shard=is_shard,
        ).set_result(-1)
        if has_losses:
            self._execute(
                "syncs/loss_doubts", few_rows=FEW_ROWS, many_rows=syncs.MANY_ROWS, lost_share=syncs.LOST_SHARE
            )
        if self._doubts or has_losses:
            stated = Jsonb([doubt._asdict() for doubt in self._doubts])
            self._execute("syncs/stated_doubts", doubts=stated, pass_id=pass_id)


def _sources(plan: Plan) -> list[Source]:
    sources: dict[str, Source] = {}

    def named(name: str) -> Source:
        return sources.get(name) or sources.setdefault(name, Source(name))

    superseded, facts = plan.sync_groups.superseded, plan.estate.catalog.tables
    for table, planned in plan.tables.items():
        is_refreshed = not (table in facts and facts[table].incremental)
        for sync in planned.counting if planned.is_source else ():
            if (sync.group, sync.source or "", sync.account) in superseded:
                continue
            source = named(sync.source or "")
            if sync.time:
                source.tables_by_time[sync.time].add(table)
                source.newest[table] = max(sync.time, source.newest.get(table, ""))
                for key in (table, sync.account or table) if is_refreshed else ():
                    source.refreshed[key] = max(sync.time, source.refreshed.get(key, ""))
    held_back = {(group.group, group.source) for group in plan.sync_groups.partial}
    current = {(group, source) for group, source, _ in plan.sync_groups.times.keys() - superseded}
    past = {(group, source) for group, source, _ in superseded} - current - held_back
    for summary in plan.survey.summaries:
        if (summary.group, summary.source) not in past:
            named(summary.source).summaries.append(summary)
    return list(sources.values())


def _group_doubts(groups: syncs.SyncGroups) -> Iterator[Doubt]:
    has_accounts = {(one.group, one.source) for one in groups.partial if one.account}
    for group, source, account, older, fault in groups.partial:
        if account or (group, source) not in has_accounts:
            message = f'sync group "{group}" {fault}, so group "{older}" still counts'
            time = groups.times[group, source, ""]
            yield Doubt(source, "group_partial", message, time, account_id=account or None, sync_group=group)
