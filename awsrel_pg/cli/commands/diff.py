"""The `diff` command."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import RESOURCE_HELP, AccountOption, RegionOption, TableOption
from awsrel_pg.cli.terminal import Line, Phrase, Span, heading, print_lines, print_table, say
from awsrel_pg.questions.naming import type_name

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.REVIEW
KEY = ("change", "table", "identifier", "account_id", "region", "target_table", "target_identifier")
COLOURS = {"added": "green", "created": "green", "removed": "red", "deleted": "red", "dangles": "bold red"}


def diff(
    resource: Annotated[
        str | None, typer.Argument(help=f"Only this resource's changes, even if it was deleted. {RESOURCE_HELP}")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="RUN|TIME", help="A run's id, a time (UTC unless it says), or '2 days'.")
    ] = None,
    sync_group: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Compare the current graph with this sync group.")
    ] = None,
    resources: Annotated[
        bool, typer.Option("--resources", help="List the resources created and deleted, in place of the links.")
    ] = False,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    *,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the links that were added and removed, or the resources that were created and deleted.

    Without --since, it shows the last run that changed any.

    Example: awsrel-pg diff --since '7 days' --account 111122223333
    """
    answer = awsrel_pg.diff(
        since=since,
        sync_group=sync_group,
        resources=resources,
        resource=resource,
        account=account,
        region=region,
        table=table,
        **database,
    )
    output.give(answer, print_resources if resources else print_diff, findings.keyed_by(*KEY))


def print_resources(answer: "Answer") -> None:
    _print_summary(answer.rows, "resource", "created", "deleted")
    print_lines(Line([_word(row["change"]), " ", names.located(answer, row), _doubt(row)]) for row in answer)


def print_diff(answer: "Answer") -> None:
    links = _distinct_links(answer)
    _print_summary(links, "link", "added", "removed")
    if not links:
        say("--resources lists the resources that were created or deleted.")
    lines = []
    for rows in grouped(links, lambda row: (row["table"], row["identifier"], row["account_id"], row["region"])):
        holder = names.located(answer, rows[0])
        if change := rows[0]["resource_change"]:
            targets: list[Phrase] = [
                [", " if number else "", _target(answer, row), Span(f" ({names.field(row)})", "dim")]
                for number, row in enumerate(rows)
            ]
            verb = ", linked to " if change == "created" else ", which was linked to "
            lines.append(Line([_word(change), " ", holder, _doubt(rows[0]), verb, targets]))
        else:
            lines.append(Line([_word("changed"), " ", holder]))
            for same_field in grouped(rows, lambda row: (row["source_table"], row["source_column"])):
                lines += _field_lines(answer, same_field)
    print_lines(lines)


def _distinct_links(answer: "Answer") -> list["Row"]:
    """One row for each pair of resources, however many fields of either name the other.

    It is the row of the resource that came or went, if either did, and of its own plainest field.
    """

    def pair(row: "Row") -> object:
        ends = (
            (row["table"], row["identifier"], row["cq_id"]),
            (row["target_table"], row["target_identifier"], row["target_cq_id"]),
        )
        return row["change"], frozenset(ends)

    def plainness(row: "Row") -> tuple[bool, bool, bool, int]:
        return (
            not row["resource_change"],
            not row["dangles"],
            row["source_table"] != row["table"],
            len(row["source_column"]),
        )

    best = [min(rows, key=plainness) for rows in grouped(answer, pair)]
    return sorted(
        best, key=lambda row: (not row["resource_change"], row["table"], row["identifier"], row["change"] == "added")
    )


def _field_lines(answer: "Answer", rows: list["Row"]) -> list[Line]:
    """A field that lost one target and gained another was repointed, which is one change."""
    if [row["change"] for row in rows] == ["removed", "added"] and not rows[0]["dangles"]:
        old, new = rows
        return [
            Line([_word("repointed"), " ", _target(answer, old), " → ", _target(answer, new)], names.field(new), "  ")
        ]
    return [
        Line(
            [_word("dangles" if row["dangles"] else row["change"]), " ", _target(answer, row), _doubt(row)],
            names.field(row),
            "  ",
        )
        for row in rows
    ]


def _print_summary(changed: list["Row"], noun: str, *changes: str) -> None:
    counts = Counter(row["change"] for row in changed)
    first, second = changes
    heading(f"{counts[first]:,} {noun}{'s' * (counts[first] != 1)} {first}, {counts[second]:,} {second}.")
    by_type = sorted(grouped(changed, lambda row: row["table"]), key=len, reverse=True)
    if len(by_type) > 1:
        print_table(
            [
                {"type": type_name(rows[0]["table"])}
                | {change: f"{sum(row['change'] == change for row in rows):,}" for change in changes}
                for rows in by_type
            ]
        )
    if changed:
        say()


def _word(change: str) -> Span:
    return Span(change, COLOURS.get(change, "yellow"))


def _target(answer: "Answer", row: "Row") -> Phrase:
    target = {column: row[f"target_{column}"] for column in ("table", "identifier", "name", "account_id", "region")}
    return [names.located(answer, target, row), " (deleted)" if row["target_change"] == "deleted" else None]


def _doubt(row: "Row") -> Phrase:
    return None if row["certain"] else Span(" (uncertain: the sync looks partial there)", "yellow")
