"""The `shared` command."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import access, names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import FilterOptions
from awsrel_pg.cli.terminal import Line, Span, print_lines, say
from awsrel_pg.questions.naming import type_name

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.SECURITY

HEADINGS = {
    "public": "Public",
    "account": "Account {}",
    "role": "Role {}",
    "user": "User {}",
    "organization": "Organisation {}",
    "identity_provider": "Identity provider {}",
    "canonical_user": "The account with the canonical id {}",
    "unique_id": "The user or role with the id {}",
    "source_account": "AWS services acting for account {}",
    "source_organization": "Requests that come from organisation {}",
    "source_bucket": "S3 acting for the bucket {}, which is not synced",
    "access_point": "Access points of account {}",
    "vpc_account": "Anyone in the VPCs of account {}",
    "network": "Anyone at {}",
    "unknown": "Unknown",
}
# The policies in these tables cover a whole service, of which a row's `table` is only one type.
SERVICES = {"aws_organization_resource_policies": "The organisation", "aws_xray_resource_policies": "Anything in X-Ray"}


def shared(
    new: Annotated[bool, typer.Option("--new", help="Only what the last sync opened or widened.")] = False,
    *,
    filters: FilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List what is public, or open to an account, organisation or identity provider outside the synced ones.

    Example: awsrel-pg shared --check --baseline accepted.json
    """
    answer = awsrel_pg.shared(new=new, **filters, **database)
    keyed = findings.keyed_by("identifier", "shared_with", "verdict", "actions", "conditions", "any_subject")
    output.give(answer, partial(print_shared, new=new), keyed)


def print_shared(answer: "Answer", new: bool = False) -> None:
    if all(row["shared_with_type"] == "unknown" for row in answer):
        subject = "Nothing that was read" if answer.rows else "Nothing"
        say(f"{subject} {'was opened by the last sync' if new else 'is shared outside the synced accounts'}.")
    groups = grouped(answer, lambda row: (row["shared_with_type"], row["shared_with"]))
    print_lines(line for rows in groups for line in _lines(answer, rows))


def _lines(answer: "Answer", rows: list["Row"]) -> Iterator[Line]:
    kind = rows[0]["shared_with_type"]
    title = HEADINGS[kind].format(names.account(answer, rows[0]["shared_with"]))
    yield Line(
        [Span(title, "bold red" if kind == "public" else "bold"), ", in our organisation" * rows[0]["in_organization"]]
    )
    for row in rows:
        if kind == "unknown":
            what = names.located(answer, row) if row["cq_id"] else f"Any {type_name(row['table'])}"
            yield Line(SERVICES.get(row["identifier"], what), row["conditions"][0], indent="  ")
            continue
        yield Line(names.located(answer, row), access.some_actions(row["actions"]), indent="  ")
        if row["any_subject"]:
            yield Line(Span("ANY SUBJECT: no condition says whose token it must be", "bold red"), indent="    ")
        yield from (Line(condition, indent="    ") for condition in row["conditions"])
