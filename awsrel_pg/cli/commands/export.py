"""The `export` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import print_notes
from awsrel_pg.cli.question_options import (
    CentreArgument,
    NeighbourhoodDepthOption,
    ResourceFilterOptions,
)
from awsrel_pg.cli.tag_option import TagOption

GROUP = Group.SHARE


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
    depth: NeighbourhoodDepthOption = None,
    records: Annotated[bool, typer.Option("--records", help="Include events, findings and other records.")] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="COUNT", help="The most resources. Default: 50,000 in a neighbourhood.")
    ] = None,
    tag: TagOption = None,
    *,
    filters: ResourceFilterOptions,
    database: DatabaseOptions,
) -> None:
    """Write the graph, or a part of it, for another tool.

    Example: awsrel-pg export --account 111122223333 -o prod.graphml
    """
    output = None if output == Path("-") else output
    written = awsrel_pg.export(
        output or sys.stdout,
        format=file_format,
        resource=resource,
        depth=depth,
        records=records,
        limit=limit,
        tags=tag,
        **filters,
        **database,
    )
    print_notes(written.notes)
    if output:
        print_notes([f"Wrote {written.nodes:,} resources and {written.links:,} links to {output}."])
