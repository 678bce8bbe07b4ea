"""The `demo` command."""

import shlex
import signal
from contextlib import chdir
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated

import typer

import awsrel_pg
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.program import Program
from awsrel_pg.cli.terminal import Span, say

GROUP = Group.BUILD
PROD = "--account 111122223333 --region us-east-1"

# What happens at acme on the morning after its second sync, and the command that someone runs about it.
STORY = [
    ("Last night's sync has finished, so the graph is brought up to date.", "run"),
    ("A function called exporter has appeared. What was it connected to?", f"diff exporter --table functions {PROD}"),
    ("Someone wants to delete the queue legacy-jobs. Does anything still need it?", f"impact legacy-jobs {PROD}"),
    ("Their Terraform plan deletes the alarm too, and replaces another queue. What would it break?", "plan plan.json"),
    ("An alert says that 10.10.1.4 tried to connect to the orders database. What is that?", "find 10.10.1.4"),
    ("Can the internet reach that instance?", f"exposed --table instances {PROD}"),
    (
        "It can. Could the instance have reached the database?",
        f"reach 10.10.1.4 orders --table rds_instances --port 5432 {PROD}",
    ),
    ("It could not. And who may read the archive bucket?", "who-can s3:GetObject acme-prod-archive-us-east-1"),
    ("Finally, is there anything to clean up?", "unused --kind network_interfaces,db_snapshots --account 111122223333"),
]


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Leave the database up to explore, until Ctrl-C.")] = False,
) -> None:
    """Load a sample estate into a throw-away PostgreSQL, and ask it the main questions.

    Example: awsrel-pg demo --keep
    """
    from awsrel_pg.demo.cluster import throwaway_cluster
    from awsrel_pg.demo.estate import load_estate

    with throwaway_cluster() as dsn, as_file(files("awsrel_pg.demo") / "plan.json") as plan:
        say("acme is a made-up organisation with three AWS accounts. Loading two nights of its CloudQuery syncs...")
        load_estate(dsn, 1)
        awsrel_pg.run(dsn)
        load_estate(dsn, 2)
        with chdir(plan.parent):
            for event, command in STORY:
                say()
                say(Span(event, "green"), indent="# ")
                say(Span(f"$ awsrel-pg {command}", "bold", whole=True))
                _run_command(command, dsn)
        say()
        if keep:
            _wait_for_ctrl_c(dsn, plan)
        else:
            say("To ask your own questions, run the demo again with --keep. docs/cookbook.md has more to try.")


def _run_command(line: str, dsn: str) -> None:
    name, *arguments = shlex.split(line)
    command = Program().get_command(None, name)
    with command.make_context(name, [*arguments, "--dsn", dsn]) as context:
        command.invoke(context)


def _wait_for_ctrl_c(dsn: str, plan: Path) -> None:
    say("The database stays up until Ctrl-C. In another terminal, try these, or those in docs/cookbook.md:")
    print(f"\n  export AWSREL_DSN={shlex.quote(dsn)}")
    print(f"  awsrel-pg plan {shlex.quote(str(plan))} --draw plan.html")
    print('  awsrel-pg draw -o graph.html\n  psql "$AWSREL_DSN"', flush=True)
    signal.pause()
