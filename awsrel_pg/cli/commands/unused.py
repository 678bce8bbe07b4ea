"""The `unused` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import FilterOptions
from awsrel_pg.cli.terminal import Phrase, Span, print_table, say
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.REVIEW


def unused(
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Only this kind, such as volumes. Repeatable.")
    ] = None,
    include_left_out: Annotated[
        bool, typer.Option("--include-left-out", help="Also list, as unverified, the kinds that would be left out.")
    ] = False,
    *,
    filters: FilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the volumes, addresses, security groups, keys and the like that nothing uses.

    Example: awsrel-pg unused --kind volumes --format csv
    """
    answer = awsrel_pg.unused(kinds=kind, include_left_out=include_left_out, **filters, **database)
    output.give(answer, print_unused, findings.keyed_by("table", "identifier", "account_id", "region"))


def print_unused(answer: "Answer") -> None:
    if not answer.rows:
        say("Nothing unused was found.")
    print_table(
        [
            {
                "resource": names.thing(row),
                "account": names.account(answer, row["account_id"]),
                "region": row["region"],
                "status": _status(row),
            }
            for row in answer
        ]
    )


def _status(row: "Row") -> Phrase:
    status: list[Phrase] = ["unused" if row["verified"] else Span("UNVERIFIED", "yellow")]
    if row["empty_tables"]:
        status.append(f"; no rows there in {some(row['empty_tables'])}")
    if row["unread_tables"]:
        status.append(f"; not fully read: {some(row['unread_tables'])}")
    if row["mentions"]:
        status.append(f"; mentioned by {row['mentions']}")
    return status
