"""Which syncs count, and which sync groups are current.

Both follow from the synced rows and the sync summaries alone, so that earlier runs never change an edge.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from awsrel_pg.job.read.summaries import SyncSummary
from awsrel_pg.resolve.estate import Groups
from awsrel_pg.rules.roles import listed_role

if TYPE_CHECKING:
    from awsrel_pg.job.read.survey import Sync

Syncs = Mapping[str, list["Sync"]]  # by table
Stream = tuple[str, str | None]  # a group and a source name
Scope = tuple[str, str, str]  # a group, a source name and an account

# A sync that lacks this share of the rows of the one before it looks partial. It is a little under a tenth, so that
# the loss of a tenth of all rows is caught wherever it falls.
LOST_SHARE = 0.08
MANY_ROWS = 10  # Fewer lost rows than this are an ordinary change, whatever their share.
FEW_TABLES = 1 / 3  # A sync with no more than this share of the tables is taken to have asked for no others.


def counting(syncs: Syncs, appended: Collection[str], summaries: Sequence[SyncSummary]) -> dict[str, list["Sync"]]:
    """Drops the syncs that a later one has replaced, in the tables that only ever get rows appended."""
    rows: dict[Stream, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for table, held in syncs.items() if appended else ():
        for sync in held:
            rows[sync.group, sync.source][sync.time or ""][table] += sync.rows
    streams = {
        (group, source): _Appended(by_time, [one for one in summaries if (one.group, one.source) == (group, source)])
        for (group, source), by_time in rows.items()
    }
    counted = {
        table: [
            sync
            for sync in held
            if table not in appended or not streams[sync.group, sync.source].is_replaced(table, sync.time or "")
        ]
        for table, held in syncs.items()
    }
    return {table: held for table, held in counted.items() if held}


class _Appended:
    """One source's syncs in append mode, as the number of rows that each wrote to each table."""

    def __init__(self, rows: Mapping[str, Counter[str]], summaries: Sequence[SyncSummary]) -> None:
        self._rows = rows
        self._summaries = {summary.time: summary for summary in summaries}
        self._newest_first = sorted({*rows, *self._summaries}, reverse=True)
        self._repeats: dict[tuple[str, str], bool] = {}

    def is_replaced(self, table: str, time: str) -> bool:
        for later in self._newest_first:
            if later <= time:
                break
            if self._is_same_shard(time, later) and (
                table in self._rows.get(later, ()) or self._found_empty(table, time, later)
            ):
                return True
        return False

    def _is_same_shard(self, time: str, later: str) -> bool:
        """CloudQuery's shards each sync a share of every table, at a time of their own."""
        one, other = self._summaries.get(time), self._summaries.get(later)
        return one is None or other is None or one.shards != other.shards or one.shard == other.shard

    def _found_empty(self, table: str, time: str, later: str) -> bool:
        """Whether a later sync, which wrote nothing to a table, asked for it.

        Suppose the newest rows in aws_sqs_queues are from Monday, and nearly all of Monday's other tables also have
        rows from Tuesday. Tuesday's sync then found no queues. If only a few have, it did not look for any.
        """
        if (summary := self._summaries.get(later)) and summary.tables:
            return table in summary.tables and table not in summary.failed_tables
        if is_unfinished(later, self._summaries):
            return False
        if (time, later) not in self._repeats:
            before = self._rows[time]
            left_out = before.keys() - self._rows.get(later, {}).keys()
            lost = sum(before[name] for name in left_out)
            self._repeats[time, later] = not has_few_tables(len(before) - len(left_out), len(before)) and (
                len(left_out) == 1 or not is_great_loss(lost, before.total())
            )
        return self._repeats[time, later]


def is_steady(table: str) -> bool:
    """Whether a table's rows say how whole a sync is. The number of events or findings swings from one to the next."""
    return listed_role(table) not in ("record", "listing")


def is_great_loss(lost: int, before: int) -> bool:
    return lost >= max(MANY_ROWS, LOST_SHARE * before)


def has_few_tables(tables: int, out_of: int) -> bool:
    return tables <= FEW_TABLES * out_of


def is_unfinished(time: str, summary_times: Collection[str]) -> bool:
    """Whether a sync left no summary, though an earlier one of its source did."""
    return bool(summary_times) and time not in summary_times and time > min(summary_times)


def latest_times(syncs: Iterable["Sync"]) -> dict[Stream, str | None]:
    return {(sync.group, sync.source): sync.time for sync in sorted(syncs, key=lambda sync: sync.time or "")}


class PartialGroup(NamedTuple):
    """An account for which a source's newest group does not count, so that an older group still does."""

    group: str
    source: str
    account: str
    older_group: str
    fault: str


@dataclass
class SyncGroups:
    """Empty unless the sync uses groups. The account '' stands for a group's rows that have none."""

    times: dict[Scope, str | None] = field(default_factory=dict)
    held_back: set[Scope] = field(default_factory=set)  # They look partial, and so supersede no other.
    partial: list[PartialGroup] = field(default_factory=list)
    confirmed: set[str] = field(default_factory=set)  # The source names whose newest group repeats the last one's loss.

    @cached_property
    def superseded(self) -> set[Scope]:
        """For each source name and account, all but the newest group that looks whole."""
        ranked = sorted(self.times, key=lambda scope: (scope not in self.held_back, self.times[scope] or "", scope))
        return self.times.keys() - {scope[1:]: scope for scope in ranked}.values()

    def for_resolver(self) -> Groups:
        if len({group for group, _, _ in self.times}) < 2 or len({source for _, source, _ in self.times}) < 2:
            return Groups()
        accounts: dict[str, set[str]] = defaultdict(set)
        for group, _, account in self.times:
            if account:
                accounts[group].add(account)
        return Groups(
            {group: frozenset(held) for group, held in accounts.items()},
            frozenset(scope for scope in self.times.keys() - self.superseded if scope[2]),
        )


@dataclass
class _Group:
    """What one source wrote to one sync group."""

    name: str
    times: dict[str, str] = field(default_factory=dict)  # the latest, by account
    rows: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by account and table


def judge_groups(syncs: Syncs, summaries: Sequence[SyncSummary]) -> SyncGroups:
    judged = SyncGroups()
    if not any(sync.group for held in syncs.values() for sync in held):
        return judged
    for source, groups in _groups_by_source(syncs).items():
        judged.times |= {
            (one.name, source, account): time or None for one in groups for account, time in one.times.items()
        }
        _judge(source, groups, [summary for summary in summaries if summary.source == source], judged)
    return judged


def _groups_by_source(syncs: Syncs) -> dict[str, list[_Group]]:
    found: dict[str, dict[str, _Group]] = defaultdict(dict)
    for table, held in syncs.items():
        counts = is_steady(table)
        for sync in held:
            groups, time = found[sync.source or ""], sync.time or ""
            if sync.group not in groups:
                groups[sync.group] = _Group(sync.group)
            group = groups[sync.group]
            if counts:
                group.rows[sync.account][table] += sync.rows
            for account in (sync.account, ""):
                group.times[account] = max(time, group.times.get(account, ""))
    return {
        source: sorted(groups.values(), key=lambda group: (group.times[""], group.name))
        for source, groups in found.items()
    }


def _judge(source: str, groups: Sequence[_Group], summaries: Sequence[SyncSummary], judged: SyncGroups) -> None:
    """Goes through one source's groups from the oldest, and compares each with those that were current before it."""
    current: dict[str, _Group] = {}
    latest: dict[str, _Group] = {}  # each account's newest group so far, whole or not
    partial: dict[str, PartialGroup] = {}
    is_confirming = False
    for group in groups:
        fault = _fault(group, current, latest, summaries)
        is_confirming = not fault and _confirms(group, current, latest)
        before = {latest[account].name: latest[account] for account in group.times if account and account in latest}
        # An account that the last group lacked as well is lost no longer: it has left the sync.
        partial = {account: doubt for account, doubt in partial.items() if doubt.group not in before}
        for older in before.values():
            for account in older.times.keys() - group.times.keys():
                if latest[account] is older and account.isdigit():
                    lost = f"has no rows from account {account}"
                    partial[account] = PartialGroup(group.name, source, account, current[account].name, lost)
        for account in group.times:
            latest[account] = group
            if fault and account in current:
                judged.held_back.add((group.name, source, account))
                partial[account] = PartialGroup(group.name, source, account, current[account].name, fault)
            else:
                current[account] = group
                partial.pop(account, None)
    judged.partial += partial.values()
    if is_confirming:
        judged.confirmed.add(source)


def _fault(
    group: _Group, current: Mapping[str, _Group], latest: Mapping[str, _Group], summaries: Sequence[SyncSummary]
) -> str | None:
    """Why a group should not take the place of the current ones, if it should not."""
    own = [summary for summary in summaries if summary.group == group.name]
    if is_unfinished(group.times[""], {summary.time for summary in summaries}):
        return "has no sync summary, so its sync died or is still running"
    if own and len({summary.shard for summary in own}) < own[-1].shards:
        return f"has not been written by all {own[-1].shards} of its shards"
    accounts = [account for account in group.times if account in current]
    if not any(accounts) and len(group.times) > 1:
        return None  # It is the first group of its accounts.
    lost, before = _loss(group, current, accounts)
    if not is_great_loss(lost, before):
        return None
    tables = {table for account in accounts for table in current[account].rows[account]}
    asked = {table for held in group.rows.values() for table in held}.union(*(summary.tables for summary in own))
    if has_few_tables(len(tables & asked), len(tables)):
        return f"has only {len(tables & asked):,} of the {len(tables):,} tables"
    is_clean = bool(own) and not any(summary.has_other_errors or summary.failed_tables for summary in own)
    if (is_clean and tables <= asked) or _confirms(group, current, latest):
        return None
    return f"lacks {lost:,} of the {before:,} rows"


def _confirms(group: _Group, current: Mapping[str, _Group], latest: Mapping[str, _Group]) -> bool:
    """Whether the group just before this one was held back, and had hardly more rows than this one."""
    accounts = [account for account in group.times if account in current]
    is_second = any(latest[account] is not current[account] for account in accounts)
    return is_second and not is_great_loss(*_loss(group, latest, accounts))


def _loss(group: _Group, earlier: Mapping[str, _Group], accounts: Iterable[str]) -> tuple[int, int]:
    """How many of the earlier groups' rows in some accounts a group lacks, and how many they had."""
    lost = before = 0
    for account in accounts:
        rows = earlier[account].rows[account]
        lost += (rows - group.rows[account]).total()
        before += rows.total()
    return lost, before
