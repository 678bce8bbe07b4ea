"""The `draw` command."""

from pathlib import Path
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import print_notes
from awsrel_pg.cli.question_options import CentreArgument, NeighbourhoodDepthOption, ResourceFilterOptions
from awsrel_pg.cli.tag_option import TagOption

GROUP = Group.SHARE


def draw(
    resource: CentreArgument = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")] = Path(
        "graph.html"
    ),
    depth: NeighbourhoodDepthOption = None,
    limit: Annotated[int, typer.Option(metavar="COUNT", help="The most resources to draw.")] = 20_000,
    tag: TagOption = None,
    *,
    filters: ResourceFilterOptions,
    database: DatabaseOptions,
) -> None:
    """Draw the graph, or a part of it, as one offline HTML file.

    Example: awsrel-pg draw --account 111122223333 -o graph.html
    """
    written = awsrel_pg.draw(output, resource=resource, depth=depth, limit=limit, tags=tag, **filters, **database)
    print_notes([*written.notes, f"Wrote {written.nodes:,} resources and {written.links:,} links to {output}."])
