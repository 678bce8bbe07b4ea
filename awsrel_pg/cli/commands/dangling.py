"""The `dangling` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import FilterOptions
from awsrel_pg.cli.terminal import Phrase, print_table, say
from awsrel_pg.questions.naming import type_name

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.REVIEW
KEY = ("table", "identifier", "account_id", "region", "source_column", "target_table", "target_identifier")


def dangling(
    include_uncertain: Annotated[
        bool, typer.Option("--include-uncertain", help="Also list targets that may be another account's.")
    ] = False,
    *,
    filters: FilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the references to things that are gone.

    Example: awsrel-pg dangling --account 111122223333
    """
    answer = awsrel_pg.dangling(include_uncertain=include_uncertain, **filters, **database)
    output.give(answer, print_dangling, findings.keyed_by(*KEY))


def print_dangling(answer: "Answer") -> None:
    if not answer.rows:
        say("No reference is known to dangle.")
    print_table(
        [
            {
                "resource": names.thing(row),
                "account": names.account(answer, row["account_id"]),
                "region": row["region"],
                "gone": _target(row),
                "field": names.field(row),
            }
            for row in answer
        ]
    )


def _target(row: "Row") -> Phrase:
    named = (
        names.thing(row, "target_")
        if row["target_identifier"]
        else f"{type_name(row['target_table'])} (name not stored)"
    )
    return [named, None if row["certain"] else " (uncertain)"]
