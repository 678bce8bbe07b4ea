"""Choosing among the rows that answer to one key."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from awsrel_pg.resolve.estate import Estate, home
from awsrel_pg.resolve.index import ANY_GROUP, Index, Target

_REMEMBERED = 10_000


class Place(NamedTuple):
    """Where a reference is held: everything about its holder that can change what it resolves to."""

    group: str
    source: str
    account: str
    region: str
    home_account: str
    home_region: str
    partition: str


class Choice(NamedTuple):
    target: Target
    ambiguous: bool


def resource_of(target: Target) -> str:
    """What all the rows of one resource have in common."""
    return target.arn or f"{target.identifier} {target.region}"


class Chooser:
    def __init__(self, estate: Estate, index: Index) -> None:
        self._index, self._groups, self._catalog = index, estate.groups, estate.catalog
        self._ranks = {
            name: (estate.catalog.tables[name].secondary, estate.catalog.depth(name), name) for name in estate.layouts
        }
        # Many accounts list one shared resource, and each of them asks for it.
        self._crowds: dict[tuple[str, ...], dict[tuple[str, ...], Choice]] = {}

    def choose(self, key: str, place: Place, account: str = "", region: str = "") -> Choice | None:
        """The row for a key. `account` and `region`, if given, are where the resource must live."""
        choice = self._choose(place.group, key, place, account, region)
        if choice is None and self._groups.current:
            return self._choose(ANY_GROUP, key, place, account, region)
        return choice

    def _choose(self, group: str, key: str, place: Place, account: str, region: str) -> Choice | None:
        question = (group, key, account, region, *(place[:2] if group == ANY_GROUP else ()))
        crowd = self._crowds.get(question)
        if crowd is None:
            rows = self._index.rows(group, key)
            if account or region:
                rows = [row for row in rows if _lives_in(row, account, region)]
            if group == ANY_GROUP:
                rows = [row for row in rows if self._is_reachable(row, place)]
            if len(rows) < 2:
                return Choice(rows[0], False) if rows else None
            if len(self._crowds) > _REMEMBERED:
                self._crowds = {asked: crowd for asked, crowd in self._crowds.items() if len(crowd) > 100}
            crowd = self._crowds[question] = self._by_holder(rows)
        return crowd.get((place.account, place.region)) or crowd.get((place.account,)) or crowd[()]

    def _is_reachable(self, row: Target, place: Place) -> bool:
        held = self._groups.accounts.get(place.group, frozenset())
        return row.source != place.source and held.isdisjoint((row.account, home(row.arn, row.account, "")[0]))

    def _by_holder(self, rows: list[Target]) -> dict[tuple[str, ...], Choice]:
        """The choice for a holder in each account and region that has rows, in each such account, and elsewhere."""
        rows.sort(key=lambda row: (self._ranks[row.table], row.cq_id, row.identifier, row.arn))
        rows.sort(key=lambda row: (*_is_owners(row), row.time), reverse=True)
        rows.sort(key=lambda row: self._ranks[row.table][0])
        nearby: dict[tuple[str, ...], list[Target]] = defaultdict(list)
        for row in rows:
            for holder in ((row.account, row.region), (row.account,), ()):
                nearby[holder].append(row)
        return {holder: Choice(near[0], _differ(near)) for holder, near in nearby.items()}


def _is_owners(row: Target) -> tuple[bool, bool]:
    account, region = home(row.arn, row.account, row.region)
    return account == row.account, region == row.region


def _lives_in(row: Target, account: str, region: str) -> bool:
    home_account, home_region = home(row.arn, row.account, row.region)
    return account in ("", home_account, row.account) and region in ("", home_region)


def _differ(rows: Iterable[Target]) -> bool:
    return len(set(map(resource_of, rows))) > 1
