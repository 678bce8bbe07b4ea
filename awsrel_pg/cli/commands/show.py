"""The `show` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceArgument, ResourceFilterOptions
from awsrel_pg.cli.trees import print_tree

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.EXPLORE


def show(
    resource: ResourceArgument,
    depth: Annotated[int | None, typer.Option(metavar="STEPS", help="How many steps to go.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="COUNT", help="The most lines to list.")] = None,
    *,
    filters: ResourceFilterOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """Show what a resource refers to, and what refers to it.

    Example: awsrel-pg show app --table iam_roles --account 111122223333
    """
    output.give(awsrel_pg.show(resource, depth=depth, limit=limit, **filters, **database), print_show)


def print_show(answer: "Answer") -> None:
    assert answer.resource is not None
    print_tree(answer, [answer.resource], if_empty="Nothing refers to it, and it refers to nothing.")
