"""The arguments and options that the questions share."""

from pathlib import Path
from typing import Annotated

import typer

RESOURCE_HELP = "An ARN, id, name, URL or host name."

ResourceArgument = Annotated[str, typer.Argument(help=RESOURCE_HELP)]
AccountOption = Annotated[str | None, typer.Option("--account", metavar="ID", help="Look only in this account.")]
RegionOption = Annotated[str | None, typer.Option("--region", metavar="REGION", help="Look only in this region.")]
TableOption = Annotated[str | None, typer.Option("--table", metavar="TABLE", help="The resource is in this table.")]
GroupOption = Annotated[
    str | None, typer.Option("--sync-group", metavar="GROUP", help="Ask this sync group, not the current graph.")
]


def connection_string(dsn: str | None, config: list[Path] | None) -> str:
    """Imports the config reader only when there is a config to read."""
    if not config:
        return dsn or ""
    from awsrel_pg.config.dsn import choose_dsn

    return choose_dsn(dsn, config)
