"""The effects of losing a resource, in words and in totals."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

# Worst first, as awsrel_effect_rank orders them.
EFFECTS = {
    "breaks": "breaks",
    "stops_receiving": "stops receiving",
    "cannot_launch": "cannot launch",
    "degraded": "degraded",
    "named_in_policy": "named in policy",
    "none": "no effect",
}


def totals(rows: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """How many resources have each effect, in each service and account. The worst and largest come first."""
    counts = Counter(
        (row["effect"], row["table"].partition("_")[2].partition("_")[0], row["account_id"]) for row in rows
    )
    return [
        {"effect": effect, "service": service, "account_id": account_id, "count": count}
        for wanted in EFFECTS
        for (effect, service, account_id), count in counts.most_common()
        if effect == wanted
    ]


def in_a_sentence(rows: Iterable[Mapping[str, Any]]) -> str:
    """Such as "breaks: 3, degraded: 2"."""
    counts = Counter(row["effect"] for row in rows)
    return ", ".join(f"{words}: {counts[effect]:,}" for effect, words in EFFECTS.items() if counts[effect])
