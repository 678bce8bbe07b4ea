"""The command line. Commands parse, call the library and print; they import it late, to start quickly."""

import typer

from awsrel_pg.cli.demo import demo
from awsrel_pg.cli.graph_files import draw, export
from awsrel_pg.cli.manage import uninstall, upgrade
from awsrel_pg.cli.program import Program
from awsrel_pg.cli.questions import coverage, dangling, diff, impact, path, show, unused
from awsrel_pg.cli.run import run
from awsrel_pg.cli.status import status
from awsrel_pg.cli.transform import transform

app = typer.Typer(
    cls=Program,
    help="What is connected to what, in the AWS resources that CloudQuery syncs into PostgreSQL.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(run)
for question in (show, impact, path, unused, dangling, diff, coverage, export, draw):
    app.command()(question)
app.command()(transform)
app.command()(status)
app.command()(upgrade)
app.command()(uninstall)


def main() -> None:
    app(prog_name="awsrel-pg")
