"""The `can` command."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import access, names
from awsrel_pg.cli.access import ViaRolesOption
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import ResourceFilterOptions
from awsrel_pg.cli.terminal import Line, Span, print_lines, say
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.SECURITY
RESOURCES_SHOWN = 5


def can(
    principal: Annotated[str, typer.Argument(help="A user or role, or a function, task or instance that has a role.")],
    action: Annotated[
        str | None, typer.Option("--action", metavar="ACTION", help=f"Only this. {access.ACTION_HELP}")
    ] = None,
    via_roles: ViaRolesOption = False,
    show_all: Annotated[
        bool, typer.Option("--all", help=f"List every resource, not {RESOURCES_SHOWN} for each service and level.")
    ] = False,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the resources that a user or role may act on, by service and level of access.

    Example: awsrel-pg can arn:aws:iam::111122223333:role/app --action write
    """
    answer = awsrel_pg.can(principal, action=action, via_roles=via_roles, **filters, **database)
    keyed = findings.keyed_by("principal_arn", "identifier", *access.ACCESS_KEY)
    output.give(answer, partial(print_can, shown=None if show_all else RESOURCES_SHOWN), keyed)


def print_can(answer: "Answer", shown: int | None = RESOURCES_SHOWN) -> None:
    if not answer.rows:
        say("No policy lets it do that to any synced resource.")
    elif answer.rows[0]["service"] is None:
        say(f"Unknown: no policy that was read gives it access, but see {some(answer.rows[0]['unread_tables'])}.")
    else:
        say(Span(answer.rows[0]["principal_arn"], "bold"), f" may act on {_resources(answer.rows)}.")
        groups = grouped(answer, lambda row: (row["service"], row["access_level"]))
        print_lines(line for rows in groups for line in _lines(answer, rows, shown))


def _resources(rows: list["Row"]) -> str:
    count = len({row["identifier"] for row in rows})
    return f"{count:,} resource{'s' * (count != 1)}"


def _lines(answer: "Answer", rows: list["Row"], shown: int | None) -> Iterator[Line]:
    yield Line([Span(f"{rows[0]['service']} {rows[0]['access_level']}", "bold"), f": {_resources(rows)}"])
    beside = {"account_id": rows[0]["principal_arn"].split(":")[4], "region": None}
    for row in rows[:shown]:
        what = [names.located(answer, row, beside), [": ", access.verdict(row)] if not row["actions"] else None]
        yield Line(list(what), "; ".join(access.action_lines(row)), indent="  ")
        yield from (Line(detail, indent="    ") for detail in (access.chain(row), *row["conditions"]) if detail)
    if shown and len(rows) > shown:
        yield Line(Span(f"and {len(rows) - shown:,} more, which --all lists", "dim"), indent="  ")
