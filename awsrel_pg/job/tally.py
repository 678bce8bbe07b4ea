"""What each row adds to a run's summary, as a letter for each thing, so that an unchanged row needs no scan."""

from collections import Counter
from collections.abc import Iterable

from awsrel_pg.resolve.references import TYPES, Link

ROW = "."

_EDGES = dict(zip(TYPES, "ainpcr", strict=True))  # in capitals if the edge joins nothing
_OTHERS = {"rows": ROW, "unresolved": "?", "too_large": "#"}


def letter(link: Link) -> str:
    if link.table:
        return _EDGES[link.type].upper() if link.gap else _EDGES[link.type]
    return _OTHERS["too_large" if link.gap and link.gap.reason == "too_large" else "unresolved"]


def count(tallies: Iterable[str]) -> Counter[str]:
    letters = "".join(tallies)
    counts = Counter({name: letters.count(letter) for name, letter in (_EDGES | _OTHERS).items()})
    for name, letter in _EDGES.items():
        unjoined = letters.count(letter.upper())
        counts.update({name: unjoined, "unjoined": unjoined})
    return counts
