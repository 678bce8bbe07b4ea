"""The `diff` command."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.terminal import Line, Span, print_lines, say

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.REVIEW


def diff(
    since: Annotated[
        str | None, typer.Option(metavar="RUN|TIME", help="A run's id, a time (UTC unless it says), or '2 days'.")
    ] = None,
    sync_group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Compare the current graph with this sync group.")
    ] = None,
    *,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the links added and removed, by default by the last run that changed any.

    Example: awsrel-pg diff --since '7 days'
    """
    output.give(awsrel_pg.diff(since=since, sync_group=sync_group, **database), print_diff)


def print_diff(answer: "Answer") -> None:
    lines = []
    for rows in grouped(answer, lambda row: (row["table"], row["identifier"], row["account_id"], row["region"])):
        lines.append(Line(names.located(answer, rows[0])))
        for row in rows:
            change = Span(f"{row['change']:<7}", "green" if row["change"] == "added" else "red", whole=True)
            lines.append(Line([change, " → ", names.thing(row, "target_")], names.field(row), "  "))
    print_lines([*lines, Line("")] if lines else [])
    counts = Counter(row["change"] for row in answer)
    say(f"{counts['added']:,} links added, {counts['removed']:,} removed.")
