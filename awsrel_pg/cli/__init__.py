"""The command line. Commands parse, call the library and print; they import it late, to start quickly."""

from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import MAX_WIDTH
from awsrel_pg.cli.program import Program
from awsrel_pg.process import tune_interpreter

app = typer.Typer(
    cls=Program,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": MAX_WIDTH},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"awsrel-pg {awsrel_pg.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """What is connected to what, in the AWS resources that CloudQuery syncs into PostgreSQL.

    Try `awsrel-pg demo` first. `awsrel-pg COMMAND -h` lists a command's options.
    """


def main() -> None:
    tune_interpreter()
    app(prog_name="awsrel-pg")
