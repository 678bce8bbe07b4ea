"""Which syncs count, and which sync groups are the newest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from awsrel_pg.job.read.survey import Sync
from awsrel_pg.resolve.estate import Groups

Syncs = Mapping[str, list[Sync]]  # by table
Stream = tuple[str, str | None]  # a group and a source name
GroupTimes = dict[tuple[str, str, str], str | None]  # by group, source name and account


def counting(syncs: Syncs, appended: Collection[str]) -> dict[str, list[Sync]]:
    """Drops the syncs that a later one has replaced, in the tables that only ever get rows appended."""
    newest = {table: latest_times(held) for table, held in syncs.items()}
    followed = {
        (sync.group, sync.source, sync.time)
        for table, held in syncs.items()
        for sync in held
        if sync.time != newest[table][sync.group, sync.source]
    }
    # A table's newest sync is followed only where another table shows that a later one found nothing for it.
    counted = {
        table: [sync for sync in held if table not in appended or (sync.group, sync.source, sync.time) not in followed]
        for table, held in syncs.items()
    }
    return {table: held for table, held in counted.items() if held}


def latest_times(syncs: Iterable[Sync]) -> dict[Stream, str | None]:
    return {(sync.group, sync.source): sync.time for sync in sorted(syncs, key=lambda sync: sync.time or "")}


def group_times(syncs: Syncs) -> GroupTimes:
    """When each group last synced each source name's accounts, and its rows without one. Empty without groups."""
    every = sorted((sync for held in syncs.values() for sync in held), key=lambda sync: sync.time or "")
    if not any(sync.group for sync in every):
        return {}
    return {(sync.group, sync.source or "", account): sync.time for sync in every for account in (sync.account, "")}


def groups(times: GroupTimes) -> Groups:
    if len({group for group, _, _ in times}) < 2 or len({source for _, source, _ in times}) < 2:
        return Groups()
    accounts: dict[str, set[str]] = defaultdict(set)
    newest = {}
    for group, source, account in sorted(times, key=lambda scope: (times[scope] or "", scope)):
        if account:
            accounts[group].add(account)
            newest[source, account] = group
    return Groups(
        {group: frozenset(held) for group, held in accounts.items()},
        frozenset((group, source, account) for (source, account), group in newest.items()),
    )
