"""Each source name's syncs, and what they and their summaries give cause to doubt."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from awsrel_pg.db.connection import Connection
from awsrel_pg.job.read import syncs
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.summaries import SyncSummary
from awsrel_pg.job.read.survey import rows_by_place

ABANDONED_AFTER = timedelta(days=8)  # Even a weekly sync would have run again.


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
    rows_by_time: Counter[str] = field(default_factory=Counter)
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
        first_asked = {summary.tables: summary.time for summary in reversed(self.summaries)}
        for summary in sorted(distinct.values(), key=lambda summary: summary.time):
            if edited := next((one for one, time in first_asked.items() if _replaces(one, time, summary)), None):
                # It still speaks for the rows that it left behind.
                left = summary._replace(tables=(summary.tables - edited).intersection(self.newest))
                last |= {(table, summary.shard): left for table in left.tables}
            else:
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
            message = f"{self.describe(time)} left no summary, so it died or is still running"
            doubts.append(Doubt(self.name, "unfinished", message, time))
        if short := [held[0] for held in by_table.values() if len(held) < held[0].shards]:
            message = f"not all {short[0].shards} shards of {self.describe(short[0].time)} have left a summary"
            doubts.append(Doubt(self.name, "unfinished", message, short[0].time))
        if doubts:
            by_table.clear()
        for (table, _), summary in last.items():
            if not summary.is_clean_for(table):
                where = f" in {table}" if table in summary.failed_tables else ""
                is_everywhere = not where and summary.tables.issuperset(self.newest if summary.tables else ())
                message = f"{self.describe(summary.time)} had errors{where}"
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

    def describe(self, time: str) -> str:
        return f'the sync of source "{self.name}" at {time[:16]} UTC'


def _replaces(tables: frozenset[str], first_asked: str, earlier: SyncSummary) -> bool:
    """Whether a list of tables is an earlier sync's config after an edit, so that what it leaves out has left the sync.

    A list that was already in use belongs to a second schedule, which runs beside that sync.
    """
    return (
        first_asked > earlier.time
        and bool(earlier.tables)
        and syncs.has_few_tables(len(earlier.tables - tables), len(earlier.tables))
    )


def current_sources(plan: Plan) -> list[Source]:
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
                source.rows_by_time[sync.time] += sync.rows
                source.newest[table] = max(sync.time, source.newest.get(table, ""))
                for key in (table, sync.account or table) if is_refreshed else ():
                    source.refreshed[key] = max(sync.time, source.refreshed.get(key, ""))
    held_back = {(group.group, group.source) for group in plan.sync_groups.partial}
    current = {(group, source) for group, source, _ in plan.sync_groups.times.keys() - superseded}
    past = {(group, source) for group, source, _ in superseded} - current - held_back
    for summary in plan.survey.summaries:
        if (summary.group, summary.source) not in past:
            named(summary.source).summaries.append(summary)
    return _without_abandoned(list(sources.values()))


def _without_abandoned(sources: list[Source]) -> list[Source]:
    """A source that was renamed or removed has no rows left, but its last summary stays for ever."""
    times = {source.name: datetime.fromisoformat(source.latest) for source in sources if source.latest}
    return [
        source
        for source in sources
        if source.newest or not source.summaries or max(times.values()) - times[source.name] < ABANDONED_AFTER
    ]


def group_doubts(groups: syncs.SyncGroups) -> Iterator[Doubt]:
    has_accounts = {(one.group, one.source) for one in groups.partial if one.account}
    for group, source, account, older, fault in groups.partial:
        if account or (group, source) not in has_accounts:
            message = f'sync group "{group}" {fault}, so group "{older}" still counts'
            time = groups.times[group, source, ""]
            yield Doubt(source, "group_partial", message, time, account_id=account or None, sync_group=group)


def sync_sizes(source: Source, earlier: Mapping[str, int], plan: Plan) -> dict[str, int]:
    """How many rows a source's last two syncs wrote. `earlier` is the last run's answer, since rows get overwritten."""
    sizes = Counter(dict.fromkeys(sorted(source.rows_by_time)[-2:], 0))
    for table, held in plan.survey.syncs.items():
        for sync in held if table.startswith("aws_") and len(sizes) > 1 else ():
            if sync.time and sync.time in sizes and (sync.source or "") == source.name:
                sizes[sync.time] += sync.rows
    return {time: max(rows, source.rows_by_time[time], earlier.get(time, 0)) for time, rows in sizes.items()}


def half_written(reader: Connection, source: Source, sizes: Mapping[str, int], plan: Plan) -> Iterator[Doubt]:
    """Without summaries, a sync that died shows as one that replaced some of the last one's rows, and left many."""
    if len(sizes) < 2 or source.summaries or plan.sync_groups.times:
        return
    previous, newest = sorted(sizes)
    replaced = sizes[previous] - source.rows_by_time[previous]
    if not syncs.is_great_loss(replaced, sizes[previous]):
        return
    if syncs.has_few_tables(len(source.tables_by_time[newest]), len(source.newest)):
        return
    rows: dict[str, Counter[str]] = {previous: Counter(), newest: Counter()}  # by account
    rewritten = [
        plan.tables[table]
        for table in source.newest
        if syncs.is_steady(table) and not plan.estate.catalog.tables[table].incremental
    ]
    counting = {(one.table.name, sync.source or "", sync.time) for one in rewritten for sync in one.counting}
    for table, place in rows_by_place(reader, [one.table for one in rewritten], rows):
        if place.source == source.name and (table, place.source, place.time) in counting:
            rows[place.time][place.account] += place.rows
    # An account that it never touched may be another sync's.
    left = sum(rows[previous][account] for account in rows[newest] if account)
    if syncs.is_great_loss(left, left + rows[newest].total()):
        message = f"{source.describe(newest)} did not reach {left:,} rows of the one before it"
        yield Doubt(source.name, "unfinished", message, newest)


def losses_in_earlier_sync(reader: Connection, plan: Plan) -> list[dict[str, object]]:
    """What each source's newest sync lost, where appended rows or sync groups still hold the one before it."""
    times: dict[str, set[str]] = defaultdict(set)
    for table, held in plan.survey.syncs.items():
        for sync in held if table.startswith("aws_") else ():
            times[sync.source or ""].add(sync.time or "")
    last_two = {source: sorted(held)[-2:] for source, held in times.items() if len(held) > 1}
    signs: dict[str, dict[tuple[str, str, str | None, str], int]] = defaultdict(dict)  # by table, and then by sync
    for table, held in plan.survey.syncs.items() if last_two else ():
        counting = set(plan.tables[table].counting) if table in plan.tables else set()
        for sync in held if table not in plan.estate.copies else ():
            source = sync.source or ""
            previous, newest = last_two.get(source, ("none", "none"))
            counts = sync in counting and (sync.group, source, sync.account) not in plan.sync_groups.superseded
            if sync.time == (newest if counts else previous):
                signs[table][sync.group, source, sync.time, sync.account] = -1 if counts else 1
    losing = [plan.survey.tables[table] for table, held in signs.items() if 1 in held.values()]
    lost: Counter[tuple[str, str, str, str]] = Counter()
    for table, place in rows_by_place(reader, losing, {time for two in last_two.values() for time in two if time}):
        account = place.account if plan.survey.tables[table].has_groups else ""
        sign = signs[table].get((place.group, place.source, place.time, account), 0)
        lost[table, place.source, place.account, place.region] += sign * place.rows
    return [
        {"table_name": table, "source_name": source, "account_id": account, "region": region, "lost": rows}
        for (table, source, account, region), rows in (+lost).items()
        if account
    ]
