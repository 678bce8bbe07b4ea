"""The `uninstall` command."""

from dataclasses import asdict
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions, Format, FormatOption
from awsrel_pg.cli.output import print_json, print_rows
from awsrel_pg.cli.terminal import say
from awsrel_pg.errors import Refused
from awsrel_pg.text import printable

GROUP = Group.MANAGE


def uninstall(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would be removed, and keep it.")] = False,
    output_format: FormatOption = Format.table,
    *,
    database: DatabaseOptions,
) -> None:
    """Remove the edges, their history and all else that awsrel-pg installed. An adopted table stays.

    Example: awsrel-pg uninstall --yes
    """
    removal = awsrel_pg.uninstall(**database, dry_run=dry_run or not yes)
    if removal.removed and not (yes or dry_run):
        what = "the history, but not the adopted table" if removal.left_adopted_table else "the edges and their history"
        _confirm(f'Remove {len(removal.removed)} objects from schema "{removal.schema}", with {what}?')
        removal = awsrel_pg.uninstall(**database)
    if output_format is Format.json:
        print_json(asdict(removal))
    elif output_format is Format.csv:
        print_rows([{"removed": name} for name in removal.removed], ["removed"], output_format)
    else:
        left = " The adopted table stays." if removal.left_adopted_table else ""
        verb = "Would remove" if dry_run else "Removed"
        say(f'{verb} {len(removal.removed)} objects from schema "{removal.schema}".{left}')


def _confirm(question: str) -> None:
    try:
        typer.confirm(printable(question), abort=True, err=True)
    except typer.Abort:
        raise Refused("Nothing was removed. Answer y, or pass --yes.") from None
