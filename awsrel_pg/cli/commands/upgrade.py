"""The `upgrade` command."""

from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions, Format, FormatOption
from awsrel_pg.cli.output import print_rows
from awsrel_pg.cli.terminal import say

GROUP = Group.MANAGE


def upgrade(
    adopt: Annotated[
        bool,
        typer.Option("--adopt", help="Take over the table of CloudQuery's transformer. Remove it from the sync first."),
    ] = False,
    output_format: FormatOption = Format.table,
    *,
    database: DatabaseOptions,
) -> None:
    """Install or upgrade the tables, views and functions, and nothing more. `run` does this by itself.

    Example: awsrel-pg upgrade --adopt
    """
    revision = awsrel_pg.upgrade(**database, adopt=adopt)
    if output_format is Format.table:
        say(f"The schema is up to date, at revision {revision}.")
    else:
        print_rows([{"revision": revision}], ["revision"], output_format)
