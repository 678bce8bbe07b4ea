"""The option `--draw FILE`, which writes a question's answer as a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awsrel_pg.cli.output import print_notes
from awsrel_pg.graph_files.files import require_writable

if TYPE_CHECKING:
    from awsrel_pg.graph_files.diagram import Diagram


def _writable(path: Path | None) -> Path | None:
    if path:
        require_writable(path)
    return path


DrawOption = Annotated[
    Path | None,
    typer.Option("--draw", metavar="FILE", callback=_writable, help="Also draw the answer, as one offline HTML file."),
]


def write_drawing(diagram: "Diagram", path: Path) -> None:
    diagram.write(path)
    print_notes([f"Drew the answer in {path}."])
