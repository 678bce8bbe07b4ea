"""The `demo` command."""

import shlex
import signal
from dataclasses import replace
from functools import partial
from typing import Annotated

import typer

from awsrel_pg.cli.help import Group

GROUP = Group.BUILD
FUNCTION = "arn:aws:lambda:us-east-1:111122223333:function:api"
QUEUE = "arn:aws:sqs:us-east-1:111122223333:jobs-dlq"
BUCKET = "acme-prod-assets-us-east-1"
ARCHIVE = "acme-prod-archive-us-east-1"
READ = "s3:GetObject"
DATABASE = "arn:aws:rds:us-east-1:111122223333:cluster:ledger"
REGION = "eu-west-1"
ACCOUNT, WEST = "111122223333", "us-west-2"
LINES_SHOWN = 8


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Leave the database up to explore, until Ctrl-C.")] = False,
) -> None:
    """Load a sample estate into a throw-away PostgreSQL, run the job, and ask it a few questions.

    Example: awsrel-pg demo --keep
    """
    from awsrel_pg.demo.cluster import throwaway_cluster

    with throwaway_cluster() as dsn:
        _sync_and_run(dsn)
        _ask(dsn)
        if keep:
            print(f"\nThe database stays up until Ctrl-C. In another terminal:\n\n  psql {shlex.quote(dsn)}")
            print(f"  export AWSREL_DSN={shlex.quote(dsn)}; awsrel-pg draw -o graph.html", flush=True)
            signal.pause()


def _sync_and_run(dsn: str) -> None:
    import awsrel_pg
    from awsrel_pg.cli.commands.run import print_summary
    from awsrel_pg.cli.options import Format
    from awsrel_pg.demo.estate import load_estate

    print("acme is a made-up organisation that CloudQuery synced on two days. The job runs after each sync.")
    for day in (1, 2):
        load_estate(dsn, day)
        summary = awsrel_pg.run(dsn)
    _heading("run", "What the second run did")
    print_summary(summary, Format.table)


def _ask(dsn: str) -> None:
    import awsrel_pg
    from awsrel_pg.cli.answers import Output
    from awsrel_pg.cli.commands.dangling import print_dangling
    from awsrel_pg.cli.commands.diff import print_diff
    from awsrel_pg.cli.commands.exposed import print_exposed
    from awsrel_pg.cli.commands.impact import print_impact
    from awsrel_pg.cli.commands.path import print_path
    from awsrel_pg.cli.commands.reach import print_reach
    from awsrel_pg.cli.commands.show import print_show
    from awsrel_pg.cli.commands.unused import print_unused
    from awsrel_pg.cli.commands.who_can import print_who_can

    changes, loose = awsrel_pg.diff(dsn), awsrel_pg.dangling(dsn, region=REGION)
    _heading("diff", f"What changed overnight? These are {LINES_SHOWN} of the {len(changes)} changes.")
    Output().give(replace(changes, rows=changes.rows[:LINES_SHOWN]), print_diff)
    _heading("unused --kind volumes", "Which volumes does nothing use?")
    Output().give(awsrel_pg.unused(dsn, kinds=["volumes"]), print_unused)
    _heading(f"dangling --region {REGION}", f"What refers to something gone? These are {LINES_SHOWN} of {len(loose)}.")
    Output().give(replace(loose, rows=loose.rows[:LINES_SHOWN]), print_dangling)
    _heading(f"path {BUCKET} {DATABASE}", "How are these two connected?")
    Output().give(awsrel_pg.path(BUCKET, DATABASE, dsn), print_path)
    _heading(f"show {FUNCTION}", "What does this function use, and what uses it?")
    Output().give(awsrel_pg.show(FUNCTION, dsn), print_show)
    _heading(f"impact {QUEUE}", "What breaks without this queue?")
    Output().give(awsrel_pg.impact(QUEUE, dsn), print_impact)
    _heading(f"exposed --account {ACCOUNT} --region {WEST}", "What can the internet reach there?")
    Output().give(awsrel_pg.exposed(dsn, account=ACCOUNT, region=WEST), print_exposed)
    _heading(f"reach internet {DATABASE} --port 5432", "Can it reach the database, and if not, why not?")
    Output().give(awsrel_pg.reach("internet", DATABASE, dsn, port=5432), print_reach)
    _heading(f"who-can {READ} {ARCHIVE}", "Who can read this bucket?")
    Output().give(awsrel_pg.who_can(READ, ARCHIVE, dsn), partial(print_who_can, action=READ))


def _heading(command: str, comment: str) -> None:
    typer.secho(f"\n# {comment}", dim=True)
    typer.secho(f"$ awsrel-pg {command}", bold=True)
