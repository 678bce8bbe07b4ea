"""The `impact` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.effects import print_summary
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import RESOURCE_HELP, ResourceFilterOptions
from awsrel_pg.cli.terminal import say
from awsrel_pg.cli.trees import print_tree

if TYPE_CHECKING:
    from awsrel_pg.questions.walks import Impact

GROUP = Group.EXPLORE


def impact(
    resources: Annotated[list[str], typer.Argument(metavar="RESOURCE...", help=f"{RESOURCE_HELP} Give one or more.")],
    depth: Annotated[int | None, typer.Option(metavar="STEPS", help="Stop after this many steps.")] = None,
    mentions: Annotated[
        bool, typer.Option("--mentions", help="Also list what names it in a tag, a description or the like.")
    ] = False,
    past_effects: Annotated[
        bool, typer.Option("--past-effects", help="Go on where the effect stops, to what is linked but not affected.")
    ] = False,
    limit: Annotated[int | None, typer.Option(metavar="COUNT", help="The most resources to list.")] = None,
    draw: DrawOption = None,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List what would be affected if some resources were lost, and how badly.

    Example: awsrel-pg impact arn:aws:sqs:us-east-1:111122223333:jobs
    """
    answer = awsrel_pg.impact(
        resources, depth=depth, mentions=mentions, past_effects=past_effects, limit=limit, **filters, **database
    )
    if draw:
        from awsrel_pg.graph_files.impact import impact_diagram

        write_drawing(impact_diagram(answer), draw)
    key = "table", "identifier", "account_id", "region", "effect"
    output.give(answer, print_impact, findings.keyed_by(*key, counts=lambda row: row["effect"] != "none"))


def print_impact(answer: "Impact") -> None:
    them = "it" if len(answer.resources) == 1 else "them"
    if count := sum(row["effect"] not in ("none", "named_in_policy") for row in answer):
        depend = "resource depends" if count == 1 else "resources depend"
        say("At least " * answer.truncated, f"{count:,} {depend} on {them}.")
        say()
        print_summary(answer)
        say()
    print_tree(answer, answer.resources, if_empty=f"Nothing in the graph depends on {them}.", arrow=lambda _: "←")
