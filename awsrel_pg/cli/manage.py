"""The commands that manage what we install."""

from dataclasses import asdict
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.options import ConfigOption, DsnOption, Format, FormatOption, SchemaOption
from awsrel_pg.cli.output import print_json, print_rows
from awsrel_pg.config.dsn import choose_dsn
from awsrel_pg.errors import Refused
from awsrel_pg.text import printable


def upgrade(
    adopt: Annotated[
        bool,
        typer.Option("--adopt", help="Take over the table of CloudQuery's transformer. Remove it from the sync first."),
    ] = False,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Install or upgrade the tables, views and functions, and nothing more. `run` does this by itself.

    Example: awsrel-pg upgrade --adopt
    """
    revision = awsrel_pg.upgrade(choose_dsn(dsn, config or []), schema=schema, adopt=adopt)
    print_rows([{"revision": revision}], ["revision"], output_format)


def uninstall(
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
    output_format: FormatOption = Format.table,
) -> None:
    """Remove the edges, their history and all else that awsrel-pg installed. An adopted table stays.

    Example: awsrel-pg uninstall --yes
    """
    dsn = choose_dsn(dsn, config or [])
    removal = awsrel_pg.uninstall(dsn, schema=schema, dry_run=not yes)
    if removal.removed and not yes:
        what = "the history, but not the adopted table" if removal.left_adopted_table else "the edges and their history"
        _confirm(f'Remove {len(removal.removed)} objects from schema "{removal.schema}", with {what}?')
        removal = awsrel_pg.uninstall(dsn, schema=schema)
    if output_format is Format.json:
        print_json(asdict(removal))
    elif output_format is Format.csv:
        print_rows([{"removed": name} for name in removal.removed], ["removed"], output_format)
    else:
        left = " The adopted table stays." if removal.left_adopted_table else ""
        print(printable(f'Removed {len(removal.removed)} objects from schema "{removal.schema}".{left}'))


def _confirm(question: str) -> None:
    try:
        typer.confirm(printable(question), abort=True, err=True)
    except typer.Abort:
        raise Refused("Nothing was removed. Answer y, or pass --yes.") from None
