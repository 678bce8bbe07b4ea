"""The `find` command."""

from typing import TYPE_CHECKING, Annotated

import typer

import awsrel_pg
from awsrel_pg.cli import names
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.question_options import ResourceFilterOptions
from awsrel_pg.cli.tag_option import TagOption
from awsrel_pg.cli.terminal import Phrase, Span, print_table, say

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.EXPLORE

_TAGS_SHOWN = 5


def find(
    text: Annotated[
        str | None, typer.Argument(help="An IP address, a CIDR range, a host name, an ARN, or a part of a name or id.")
    ] = None,
    tag: TagOption = None,
    limit: Annotated[int | None, typer.Option(metavar="COUNT", help="The most resources to list.")] = None,
    *,
    filters: ResourceFilterOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """List the resources that have an IP address, a host name, a part of a name or a tag.

    Example: awsrel-pg find 10.14.2.4
    """
    output.give(awsrel_pg.find(text, tags=tag, limit=limit, **filters, **database), print_find)


def print_find(answer: "Answer") -> None:
    if not answer.rows:
        say("No synced resource matches.")
    lines = [
        {
            "resource": names.thing(row),
            "account": names.account(answer, row["account_id"]),
            "region": row["region"],
            "state": Span("gone or not synced", "red") if row["missing"] else row["state"],
            "matched": _matched(row),
            "tags": _tags(row),
        }
        for row in answer
    ]
    filled = {heading for line in lines for heading, cell in line.items() if cell}
    print_table([{heading: cell for heading, cell in line.items() if heading in filled} for line in lines])


def _matched(row: "Row") -> Phrase:
    """What matched, unless the resource's name already shows it."""
    matched, how = row["matched"], row["matched_by"]
    if (
        how in ("tag", "table")
        or matched in (row["name"] or "")
        or (how.endswith("name") and matched in row["identifier"])
    ):
        return None
    return [
        "points at " if how == "record value" else None,
        Span(matched, whole=True),
        Span(f" on {row['interface_id']}", "dim") if row["interface_id"] not in (None, row["name"]) else None,
        None if row["certain"] else Span(" (by its subnet and security groups)", "yellow"),
    ]


def _tags(row: "Row") -> str:
    """The user's own tags come before AWS's. The name is shown already."""
    keys = sorted((key for key in row["tags"] or {} if key != "Name"), key=lambda key: (key.startswith("aws:"), key))
    shown = ", ".join(f"{key}={row['tags'][key]}" for key in keys[:_TAGS_SHOWN])
    return f"{shown} and {len(keys) - _TAGS_SHOWN} more" if len(keys) > _TAGS_SHOWN else shown
