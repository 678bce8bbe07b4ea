"""The `plan` command."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import Output, WithNotesOption
from awsrel_pg.cli.draw_option import DrawOption, write_drawing
from awsrel_pg.cli.findings import FOUND, Findings, FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions, Format
from awsrel_pg.cli.output import grouped, print_notes
from awsrel_pg.cli.question_options import GroupOption
from awsrel_pg.cli.terminal import Span, heading, say
from awsrel_pg.cli.trees import print_tree
from awsrel_pg.errors import Refused
from awsrel_pg.questions.plan_words import UNCERTAIN, fate, sync_age, verdict
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.plan import PlanImpact
    from awsrel_pg.questions.session import Row

GROUP = Group.REVIEW
FINDING = "address", "action", "temporary", "table", "identifier", "account_id", "region", "effect"
WHERE = "of the resources whose place the plan does not show."


class PlanFormat(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


def plan(
    file: Annotated[str, typer.Argument(help="The output of `terraform show -json PLANFILE`, or - for stdin.")],
    depth: Annotated[int | None, typer.Option(metavar="STEPS", help="Stop after this many steps.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="COUNT", help="The most rows to list.")] = None,
    account: Annotated[str | None, typer.Option(metavar="ID", help=f"The account {WHERE}")] = None,
    region: Annotated[str | None, typer.Option("--region", metavar="REGION", help=f"The region {WHERE}")] = None,
    sync_group: GroupOption = None,
    output_format: Annotated[
        PlanFormat, typer.Option("--format", help="How to print the result. markdown is a pull request comment.")
    ] = PlanFormat.table,
    with_notes: WithNotesOption = False,
    draw: DrawOption = None,
    *,
    findings: FindingsOptions,
    database: DatabaseOptions,
) -> None:
    """List what a Terraform or OpenTofu plan would break outside itself.

    Example: terraform show -json tfplan | awsrel-pg plan - --check

    --check fails on any effect but `degraded`, and on anything that goes but could not be checked.
    """
    if with_notes and output_format in (PlanFormat.csv, PlanFormat.markdown):
        raise Refused(f"--with-notes prints JSON, so it cannot be used with --format {output_format}.")
    source = sys.stdin.buffer if file == "-" else file
    answer = awsrel_pg.plan(
        source, account=account, region=region, sync_group=sync_group, depth=depth, limit=limit, **database
    )
    answer = replace(answer, notes=[*answer.notes, sync_age(answer)])
    if draw:
        from awsrel_pg.graph_files.plan import plan_diagram

        write_drawing(plan_diagram(answer), draw)
    answer = _without_accepted(answer, findings)

    if output_format is PlanFormat.markdown:
        from awsrel_pg.cli.plan_comment import print_comment

        print_comment(answer)
    else:
        Output(Format(output_format), with_notes).give(answer, print_plan)
        if output_format is not PlanFormat.table and not with_notes:
            print_notes(_policy_notes(answer))
            print_notes(f"Not checked: {_named(entry)}. {entry['message']}" for entry in answer.unchecked)
    if findings.check and not answer.passes:
        raise typer.Exit(FOUND)


def _without_accepted(answer: "PlanImpact", findings: Findings) -> "PlanImpact":
    """A baseline that was written with --with-notes accepts what it lists as unchecked too."""
    if findings.baseline is None:
        return answer

    def key(entry: Mapping[str, object]) -> str:
        return repr([entry.get(column) for column in ("address", "action", "message")])

    accepted = set(map(key, findings.accepted_unchecked))
    shown = findings.keyed_by(*FINDING).without_accepted(answer)
    unchecked = [entry for entry in answer.unchecked if key(entry) not in accepted]
    left_out = len(answer.unchecked) - len(unchecked)
    notes = [f"It also accepts {left_out:,} that could not be checked."] if left_out else []
    return replace(shown, unchecked=unchecked, accepted=len(answer) - len(shown) + left_out, notes=shown.notes + notes)


def print_plan(answer: "PlanImpact") -> None:
    say(verdict(answer))
    resources = {resource["id"]: resource for resource in answer.resources}
    is_partial = answer.truncated or answer.accepted
    if_empty = (
        "Nothing that depends on it is listed." if is_partial else "Nothing in the graph is left depending on it."
    )
    for rows in grouped([*answer, *answer.policies], lambda row: row["start_id"]):
        start = resources[rows[0]["start_id"]]
        say()
        say(Span(start["address"], "bold", whole=True), f" {fate(start)}:")
        print_tree(replace(answer, rows=rows), [start], if_empty=if_empty, arrow=lambda _: "←")
        for row in rows:
            if not row["certain"]:
                say("The plan may repoint ", names.thing(row), f", but {UNCERTAIN}.")
            if row["worse_through"]:
                say(names.thing(row), f" is hit hardest through {row['worse_through']}.")
    if answer.unchecked:
        say()
        heading("Not checked")
    for entries in grouped(answer.unchecked, lambda entry: entry["message"]):
        say(entries[0]["message"], indent="  ")
        for entry in entries:
            if entry["address"]:
                say(Span(_named(entry), "bold", whole=True), f" ({entry['action']})", indent="    ")


def _policy_notes(answer: "PlanImpact") -> list[str]:
    addresses = list(dict.fromkeys(row["address"] for row in answer.policies))
    return [f"Policies still name {some(addresses)}. --with-notes lists them."] if addresses else []


def _named(entry: "Row") -> str:
    return str(entry["address"] or "the whole plan") + (" (deposed)" if entry["deposed"] else "")
