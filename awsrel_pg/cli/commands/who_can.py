"""The `who-can` command."""

from collections import Counter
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
from awsrel_pg.cli.question_options import ResourceFilterOptions
from awsrel_pg.cli.terminal import Line, Phrase, Span, print_lines, say
from awsrel_pg.questions.naming import local_part
from awsrel_pg.text import some

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.SECURITY


def who_can(
    action: Annotated[str, typer.Argument(help=access.ACTION_HELP)],
    resource: Annotated[str, typer.Argument(help="An ARN, id, name or URL. An S3 object's ARN works too.")],
    principal: Annotated[
        str | None, typer.Option(metavar="NAME", help="Explain the decision for this one principal, even a denial.")
    ] = None,
    via_roles: ViaRolesOption = False,
    *,
    filters: ResourceFilterOptions,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List who may do something to a resource, and the policies that say so.

    Example: awsrel-pg who-can s3:GetObject s3://acme-prod-assets-us-east-1/logo.png
    """
    answer = awsrel_pg.who_can(action, resource, principal=principal, via_roles=via_roles, **filters, **database)
    keyed = findings.keyed_by(
        "principal", "resource_arn", "verdict", *access.ACCESS_KEY, counts=lambda row: row["verdict"] != "denied"
    )
    output.give(answer, partial(print_who_can, action=action), keyed)


def print_who_can(answer: "Answer", action: str) -> None:
    assert answer.resource
    counts = Counter(row["verdict"] for row in answer if row["principal_type"] != "unknown")
    total = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(counts.items()))
    part = answer.rows[0]["resource_arn"].removeprefix(answer.resource["identifier"]) if answer.rows else ""
    part = f", {part[1:]}" if part.startswith(("/", ":")) else ""
    say(Span(action, "bold"), " on ", names.located(answer, answer.resource), part, f": {total}" if total else None)
    if not answer.rows:
        say("No policy gives it to any user, role or outsider. The account's root user is never listed.")
    print_lines(line for row in answer for line in _lines(answer, row, action))


def _lines(answer: "Answer", row: "Row", action: str) -> Iterator[Line]:
    if row["principal_type"] == "unknown":
        yield Line(f"Unknown: no policy that was read gives it to anyone, but see {some(row['unread_tables'])}.")
        return
    yield Line([_principal(answer, row), ": ", access.verdict(row)], indent="  ")
    details = [access.chain(row), row["reason"]]
    if row["verdict"] == "unknown":
        details[-1] = f"by what was read, {row['reason']}; but {some(row['unread_tables'])} could allow it"
    elif row["reason"] is None and [one.lower() for one in row["actions"] + row["conditional_actions"]] != [
        action.lower()
    ]:
        details += access.action_lines(row)
    details += row["conditions"]
    yield from (Line(detail, indent="    ") for detail in details if detail)
    for source in row["statements"]:
        yield Line(Span(access.statement(source, row["resource_arn"]), "dim"), indent="    ")


def _principal(answer: "Answer", row: "Row") -> Phrase:
    kind = row["principal_type"]
    if kind == "public":
        return Span("anyone (*)", "bold red")
    if kind == "account":
        return ["account ", Span(names.account(answer, row["account_id"]), "bold")]
    if kind in ("user", "role"):
        name = local_part(row["principal"]).partition("/")[2]
        return [f"{kind} ", Span(name, "bold"), f" in {names.account(answer, row['account_id'])}"]
    return [f"{kind.replace('_', ' ')} ", Span(row["principal"], "bold")]
