"""Choosing among the rows that answer to one key."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from awsrel_pg.resolve.estate import Estate
from awsrel_pg.resolve.index import ANY_GROUP, Index, Target
from awsrel_pg.resolve.origin import Place, home

_REMEMBERED = 10_000


class Choice(Struct, gc=False):
    target: Target
    ambiguous: bool = False
    volatile: bool = False  # Sync times decided it.


def resource_of(target: Target) -> str:
    """What all the rows of one resource have in common."""
    if target.arn:
        return f"{target.arn} {target.parent}" if target.parent else target.arn
    return f"{target.identifier} {target.region} {target.parent}"


class Chooser:
    def __init__(self, estate: Estate, index: Index) -> None:
        self._index, self._groups = index, estate.groups
        self._ranks = {
            name: (estate.catalog.tables[name].secondary, estate.catalog.depth(name), name) for name in estate.layouts
        }
        # Many accounts list one shared resource, and each of them asks for it.
        self._choices: dict[tuple[str, ...], tuple[dict[tuple[str, ...], Choice], bytes]] = {}
        # These two describe the choices made since the caller last reset them.
        self.lookups = b""
        self.is_volatile = False  # Sync times or a group's accounts can change one, and no digest covers those.

    def choose(self, key: str, place: Place, account: str = "", region: str = "") -> Choice | None:
        """The row for a key. `account` and `region`, if given, are where the resource must live."""
        choice = self._choose((key, place.group, account, region), place)
        if choice is None and self._groups.current:
            return self._choose((key, ANY_GROUP, account, region, place.group, place.source), place)
        return choice

    def _choose(self, search: tuple[str, ...], place: Place) -> Choice | None:
        if search not in self._choices:
            key, group, account, region = search[:4]
            rows, lookup = self._index.rows(group, key)
            if account or region:
                rows = [row for row in rows if _lives_in(row, account, region)]
            if group == ANY_GROUP and rows:
                self.is_volatile = True
                rows = [row for row in rows if self._is_reachable(row, place)]
            if len(rows) < 2:
                self.lookups += lookup
                return Choice(rows[0]) if rows else None
            if len(self._choices) > _REMEMBERED:
                self._choices = {asked: known for asked, known in self._choices.items() if len(known[0]) > 100}
            self._choices[search] = self._by_holder(rows), lookup
        by_holder, lookup = self._choices[search]
        choice = by_holder.get((place.account, place.region)) or by_holder.get((place.account,)) or by_holder[()]
        self.lookups += lookup
        self.is_volatile |= choice.volatile or search[1] == ANY_GROUP
        return choice

    def _is_reachable(self, row: Target, place: Place) -> bool:
        held = self._groups.accounts.get(place.group, frozenset())
        return row.source != place.source and held.isdisjoint((row.account, home(row.arn, row.account, "")[0]))

    def _by_holder(self, rows: list[Target]) -> dict[tuple[str, ...], Choice]:
        """The choice for a holder in each account and region that has rows, in each such account, and elsewhere."""
        rows.sort(key=lambda row: (self._ranks[row.table], row.cq_id, row.identifier, row.arn))
        rows.sort(key=lambda row: (self._standing(row), row.time), reverse=True)
        nearby: dict[tuple[str, ...], list[Target]] = defaultdict(list)
        for row in rows:
            for holder in ((row.account, row.region), (row.account,), ()):
                nearby[holder].append(row)
        return {
            holder: Choice(best, _differ([best, *rest]), bool(rest) and self._standing(best) == self._standing(rest[0]))
            for holder, (best, *rest) in nearby.items()
        }

    def _standing(self, row: Target) -> tuple[bool, bool, bool]:
        """What counts before the sync time: being in the usual table, and being the owner's own listing."""
        account, region = home(row.arn, row.account, row.region)
        return not self._ranks[row.table][0], account == row.account, region == row.region


def _lives_in(row: Target, account: str, region: str) -> bool:
    home_account, home_region = home(row.arn, row.account, row.region)
    return account in ("", home_account, row.account) and region in ("", home_region)


def _differ(rows: Iterable[Target]) -> bool:
    return len(set(map(resource_of, rows))) > 1
