"""The `dangling` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import FilterOptions
from awsrel_pg.cli.terminal import Phrase, Span, print_table, say
from awsrel_pg.questions.naming import type_name

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.REVIEW
KEY = ("table", "identifier", "account_id", "region", "source_column", "target_table", "target_identifier")
HEADINGS = {
    "claimable": "A stranger could claim what these point at",
    "pending_deletion": "These use something that is about to be deleted",
    None: "These refer to something that is gone",
}


def dangling(
    include_uncertain: Annotated[
        bool, typer.Option("--include-uncertain", help="Also list targets that may only be out of the sync's sight.")
    ] = False,
    mentions: Annotated[
        bool, typer.Option("--mentions", help="Also list mere mentions, such as a tag or a snapshot's source.")
    ] = False,
    *,
    filters: FilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the references to things that are gone, or about to be deleted.

    Example: awsrel-pg dangling --account 111122223333
    """
    answer = awsrel_pg.dangling(include_uncertain=include_uncertain, mentions=mentions, **filters, **database)
    output.give(answer, print_dangling, findings.keyed_by(*KEY))


def print_dangling(answer: "Answer") -> None:
    if not answer.rows:
        say("No reference is known to dangle.")
    for number, rows in enumerate(grouped(answer, lambda row: row["risk"])):
        if number:
            say()
        risk = rows[0]["risk"]
        say(Span(f"{HEADINGS[risk]}: {len(rows):,}", "bold red" if risk else "bold"))
        print_table(
            [
                {
                    "resource": names.thing(row),
                    "account": names.account(answer, row["account_id"]),
                    "region": row["region"],
                    "to be deleted" if risk == "pending_deletion" else "gone": _target(row),
                    "field": names.field(row),
                }
                for row in rows
            ]
        )


def _target(row: "Row") -> Phrase:
    types = " or ".join(dict.fromkeys(map(type_name, row["target_table"].split(" or "))))
    return [
        Span(types, "cyan"),
        " ",
        names.label(row, "target_") if row["target_identifier"] else "(its name may be a secret)",
        row["gone_since"] and f", since {row['gone_since']:%Y-%m-%d}",
        row["doubt"] and Span(f" (uncertain: {row['doubt']})", "yellow"),
    ]
