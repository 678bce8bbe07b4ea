"""The `needs` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.effects import print_summary
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceArgument, ResourceFilterOptions
from awsrel_pg.cli.terminal import say
from awsrel_pg.cli.trees import print_tree

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer

GROUP = Group.EXPLORE


def needs(
    resource: ResourceArgument,
    depth: Annotated[int | None, typer.Option(metavar="STEPS", help="Stop after this many steps.")] = None,
    past_effects: Annotated[
        bool, typer.Option("--past-effects", help="Also list what it is linked to but could lose with no effect.")
    ] = False,
    limit: Annotated[int | None, typer.Option(metavar="COUNT", help="The most resources to list.")] = None,
    draw: DrawOption = None,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List what a resource, such as a DNS name or a service, depends on.

    --check fails if it needs something that is gone or not synced.

    Example: awsrel-pg needs www.prod.acme.example
    """
    answer = awsrel_pg.needs(resource, depth=depth, past_effects=past_effects, limit=limit, **filters, **database)
    if draw:
        from awsrel_pg.graph_files.impact import needs_diagram

        write_drawing(needs_diagram(answer), draw)
    key = "table", "identifier", "account_id", "region", "missing"
    output.give(answer, print_needs, findings.keyed_by(*key, counts=lambda row: row["missing"]))


def print_needs(answer: "Answer") -> None:
    assert answer.resource is not None
    if answer.rows:
        count = sum(row["effect"] != "none" for row in answer)
        needed = "at least " * answer.truncated + f"{count:,} resource{'s' * (count != 1)}"
        say(f"It needs {needed}. The effect is what happens to it if that resource is lost.")
        say()
        print_summary(answer)
        say()
    print_tree(answer, [answer.resource], if_empty="It needs nothing else in the graph.", arrow=lambda _: "→")
