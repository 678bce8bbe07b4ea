"""What each row adds to a run's summary. It is stored with the row, so that a row which is not scanned still counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from awsrel_pg.resolve.references import CONTAINERS, TYPES, Link

NAMES = ("rows", *TYPES, "unjoined", "unjoined_accounts", "unresolved", "cells_too_large")

CountedAs = tuple[str, ...]  # Some of the names.

ROW: CountedAs = ("rows",)


def counted_as(link: Link) -> CountedAs:
    if not link.table:
        return ("cells_too_large",) if link.gap and link.gap.reason == "too_large" else ("unresolved",)
    if not link.gap:
        return (link.type,)
    return (link.type, "unjoined", "unjoined_accounts") if link.type in CONTAINERS else (link.type, "unjoined")


@lru_cache(maxsize=1024)
def spelled(things: tuple[CountedAs, ...]) -> str:
    """The counts as they are stored: a number for each of the names."""
    counts = Counter(name for thing in things for name in thing)
    return " ".join(str(counts[name]) for name in NAMES)


def total(stored: Iterable[tuple[str, int]]) -> Counter[str]:
    """Adds up stored counts, each given with the number of rows that have them."""
    counts: Counter[str] = Counter()
    for numbers, rows in stored:
        for name, number in zip(NAMES, numbers.split(), strict=True):
            counts[name] += int(number) * rows
    return counts


def in_summary(summary: Mapping[str, Any]) -> Counter[str]:
    """The totals that a run recorded."""
    return Counter({name: summary["by_type"].get(name, 0) if name in TYPES else summary[name] for name in NAMES})
