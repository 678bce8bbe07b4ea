"""The `tables` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.terminal import Span, say

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.BUILD


def tables(
    questions: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUESTION...", help="Commands, such as unused or exposed. Default: all of them."),
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="For unused, only this kind. Repeatable.")
    ] = None,
    tables_json: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Your plugin's tables, as `cloudquery tables` writes them."),
    ] = None,
    *,
    output: OutputOptions,
) -> None:
    """Print the tables that some questions need, as a list for CloudQuery's config.

    It needs no database, so you can ask before the first sync.

    Example: awsrel-pg tables unused --kind volumes
    """
    output.give(awsrel_pg.tables(questions, kinds=kind, tables_json=tables_json or ()), print_tables)


def print_tables(answer: "Answer") -> None:
    say("tables:")
    for row in answer:
        say(Span(row["table"], whole=True), indent="  - ")
