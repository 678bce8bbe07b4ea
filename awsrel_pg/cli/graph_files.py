"""The commands that write the graph to a file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.answers import print_notes
from awsrel_pg.cli.options import ConfigOption, DsnOption, SchemaOption
from awsrel_pg.cli.question_options import (
    RESOURCE_HELP,
    AccountOption,
    GroupOption,
    RegionOption,
    TableOption,
    connection_string,
)

CentreArgument = Annotated[str | None, typer.Argument(help=f"Take only its neighbourhood. {RESOURCE_HELP}")]
DepthOption = Annotated[int | None, typer.Option("--depth", help="How far the neighbourhood reaches. Default: 1 step.")]


def export(
    resource: CentreArgument = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A file, or a directory for neo4j. Default: stdout.")
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="csv, jsonl, graphml, dot, mermaid or neo4j. Default: by the file's suffix; csv on stdout.",
        ),
    ] = None,
    depth: DepthOption = None,
    records: Annotated[bool, typer.Option("--records", help="Include events, findings and other records.")] = False,
    limit: Annotated[int | None, typer.Option(help="The most resources. Default: 50,000 in a neighbourhood.")] = None,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
) -> None:
    """Write the graph, or a neighbourhood, account or region of it, for another tool.

    Example: awsrel-pg export --account 111122223333 -o prod.graphml
    """
    output = None if output == Path("-") else output
    written = awsrel_pg.export(
        output or sys.stdout, connection_string(dsn, config), schema=schema, format=file_format,
        resource=resource, depth=depth, records=records, limit=limit,
        account=account, region=region, table=table, sync_group=sync_group,
    )  # fmt: skip
    print_notes([*written.notes, *([_wrote(written, output)] if output else [])])


def draw(
    resource: CentreArgument = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")] = Path("graph.html"),
    depth: DepthOption = None,
    limit: Annotated[int, typer.Option(help="The most resources to draw.")] = 20_000,
    account: AccountOption = None,
    region: RegionOption = None,
    table: TableOption = None,
    sync_group: GroupOption = None,
    dsn: DsnOption = None,
    config: ConfigOption = None,
    schema: SchemaOption = None,
) -> None:
    """Draw the graph, or a neighbourhood, account or region of it, as one offline HTML file.

    Example: awsrel-pg draw --account 111122223333 -o graph.html
    """
    written = awsrel_pg.draw(
        output, connection_string(dsn, config), schema=schema, resource=resource, depth=depth, limit=limit,
        account=account, region=region, table=table, sync_group=sync_group,
    )  # fmt: skip
    print_notes([*written.notes, _wrote(written, output)])


def _wrote(written: "awsrel_pg.Written", output: Path) -> str:
    return f"Wrote {written.nodes:,} resources and {written.links:,} links to {output}."
