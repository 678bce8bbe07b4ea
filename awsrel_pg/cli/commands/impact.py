"""The `impact` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceArgument, ResourceFilterOptions
from awsrel_pg.cli.terminal import say
from awsrel_pg.cli.trees import print_tree

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.EXPLORE


def impact(
    resource: ResourceArgument,
    depth: Annotated[int | None, typer.Option(help="Stop after this many steps.")] = None,
    mentions: Annotated[bool, typer.Option("--mentions", help="Also follow tags, descriptions and the like.")] = False,
    limit: Annotated[int | None, typer.Option(help="The most resources to list.")] = None,
    *,
    filters: ResourceFilterOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List everything that depends on a resource, directly or not.

    Example: awsrel-pg impact subnet-8b09e3100cffd547a
    """
    answer = awsrel_pg.impact(resource, depth=depth, mentions=mentions, limit=limit, **filters, **database)
    output.give(answer, print_impact)


def print_impact(answer: "Answer") -> None:
    print_tree(answer, "Nothing in the graph depends on it.")
    if answer.rows:
        count = "At least " * answer.truncated + f"{len(answer):,}"
        say()
        say(f"{count} {'resource depends' if len(answer) == 1 else 'resources depend'} on it.")
