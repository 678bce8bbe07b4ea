"""Printing effects, and the summary that comes before a list of them."""

from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from awsrel_pg.cli import names
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.terminal import Span, print_table
from awsrel_pg.questions.effects import EFFECTS, totals

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

MAX_LISTED = 8  # services or accounts in one line of the summary
STYLES = {"breaks": "bold red", "stops_receiving": "yellow", "cannot_launch": "magenta", "degraded": "blue"}


def effect_words(effect: str) -> Span:
    return Span(EFFECTS[effect], STYLES.get(effect, "dim"), whole=True)


def print_summary(answer: "Answer") -> None:
    """One line for each effect, with the services and accounts that it hits."""
    print_table(
        [
            {
                "Effect": effect_words(rows[0]["effect"]),
                "Resources": f"{sum(row['count'] for row in rows):,}",
                "Services": _counted(rows, lambda row: row["service"]),
                "Accounts": _counted(rows, lambda row: names.account(answer, row["account_id"]) or "unknown"),
            }
            for rows in grouped(totals(answer), lambda row: row["effect"])
        ]
    )


def _counted(rows: list["Row"], name_of: Callable[["Row"], str]) -> str:
    counts: Counter[str] = Counter()
    for row in rows:
        counts[name_of(row)] += row["count"]
    listed = ", ".join(f"{name}: {count:,}" for name, count in counts.most_common(MAX_LISTED))
    return listed + (f" and {len(counts) - MAX_LISTED} more" if len(counts) > MAX_LISTED else "")
