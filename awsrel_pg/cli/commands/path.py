"""The `path` command."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.effects import effect_words
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceArgument, ResourceFilterOptions
from awsrel_pg.cli.terminal import Line, Span, print_lines, say
from awsrel_pg.cli.trees import reference_arrow
from awsrel_pg.questions.link_words import link_words

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.EXPLORE


def path(
    a: ResourceArgument,
    b: ResourceArgument,
    directed: Annotated[bool, typer.Option("--directed", help="Show only how A depends on B.")] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="COUNT", help="The most resources to search from each end.")
    ] = None,
    draw: DrawOption = None,
    *,
    filters: ResourceFilterOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """Show a shortest connection between two resources.

    A filter applies to both ends, except where it would leave an end with no match.

    Example: awsrel-pg path cdn.prod.acme.example ledger-1 --account 111122223333
    """
    answer = awsrel_pg.path(a, b, directed=directed, limit=limit, **filters, **database)
    if draw:
        from awsrel_pg.graph_files.impact import path_diagram

        write_drawing(path_diagram(answer), draw)
    output.give(answer, print_path)


def print_path(answer: "Answer") -> None:
    effect = answer.rows[-1]["effect"] if answer.rows else None  # Only a directed path has one.
    lines = [Line(names.located(answer, row), indent="  ") for row in answer.rows[:1]]
    for before, row in pairwise(answer.rows):
        thing = [names.located(answer, row, before), Span(" [only shared]", "yellow") if row["shared"] else None]
        lines.append(Line(thing, link_words(row, before["table"]), f"{'→' if effect else reference_arrow(row)} "))
    print_lines(lines)
    if effect:
        say("If the last of these is lost, the effect on the first is: ", effect_words(effect), ".")
