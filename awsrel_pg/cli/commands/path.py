"""The `path` command."""

from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceArgument, ResourceFilterOptions
from awsrel_pg.cli.terminal import Line, print_lines
from awsrel_pg.cli.trees import arrow, why

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.EXPLORE


def path(
    a: ResourceArgument,
    b: ResourceArgument,
    limit: Annotated[int | None, typer.Option(help="The most resources to search from each end.")] = None,
    *,
    filters: ResourceFilterOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """Show a shortest connection between two resources. The filters narrow each end that they fit.

    Example: awsrel-pg path alias/data private-a --account 111122223333 --region us-east-1
    """
    output.give(awsrel_pg.path(a, b, limit=limit, **filters, **database), print_path)


def print_path(answer: "Answer") -> None:
    lines = [Line(names.located(answer, row), indent="  ") for row in answer.rows[:1]]
    for before, row in pairwise(answer.rows):
        lines.append(Line(names.located(answer, row, before), why(row, before), f"{arrow(row)} "))
    print_lines(lines)
