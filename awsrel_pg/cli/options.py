"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypedDict

import typer

from awsrel_pg.cli.option_sets import OptionSet


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


DsnOption = Annotated[
    str | None,
    typer.Option(
        "--dsn",
        metavar="DSN",
        envvar="AWSREL_DSN",
        help="PostgreSQL connection string. Without it: --config, then libpq's PG* variables.",
    ),
]
ConfigOption = Annotated[
    list[Path] | None, typer.Option("--config", help="Your CloudQuery YAML, as a file or directory. Repeatable.")
]
SchemaOption = Annotated[
    str | None,
    typer.Option("--schema", help="The schema that CloudQuery syncs into. Default: the connection's current one."),
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]


class Database(TypedDict):
    dsn: str
    schema: str | None


def _database(dsn: DsnOption = None, config: ConfigOption = None, schema: SchemaOption = None) -> Database:
    if config:  # the config reader is slow to import
        from awsrel_pg.config.dsn import choose_dsn

        dsn = choose_dsn(dsn, config)
    return {"dsn": dsn or "", "schema": schema}


DatabaseOptions = Annotated[Database, OptionSet(_database)]
