"""The `demo` command."""

import shlex
import signal
from dataclasses import replace
from typing import Annotated

import typer

FUNCTION = "arn:aws:lambda:us-east-1:111122223333:function:api"
QUEUE = "arn:aws:sqs:us-east-1:111122223333:jobs-dlq"
BUCKET = "acme-prod-assets-us-east-1"
DATABASE = "arn:aws:rds:us-east-1:111122223333:cluster:ledger"
REGION = "eu-west-1"
LINES_SHOWN = 8


def demo(
    keep: Annotated[bool, typer.Option("--keep", help="Leave the database up to explore, until Ctrl-C.")] = False,
) -> None:
    """Load a sample estate into a throw-away PostgreSQL, run the job, and ask it a few questions."""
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
    from awsrel_pg.cli.options import Format
    from awsrel_pg.cli.run import print_summary
    from awsrel_pg.demo.estate import load_estate

    print("acme is a made-up organisation that CloudQuery synced on two days. The job runs after each sync.")
    for day in (1, 2):
        load_estate(dsn, day)
        summary = awsrel_pg.run(dsn)
    _heading("run", "What the second run did")
    print_summary(summary, Format.table)


def _ask(dsn: str) -> None:
    import awsrel_pg
    from awsrel_pg.cli import answers

    changes, loose = awsrel_pg.diff(dsn), awsrel_pg.dangling(dsn, region=REGION)
    _heading("diff", f"What changed overnight? These are {LINES_SHOWN} of the {len(changes)} changes.")
    answers.print_diff(replace(changes, rows=changes.rows[:LINES_SHOWN]))
    _heading("unused --kind volumes", "Which volumes does nothing use?")
    answers.print_unused(awsrel_pg.unused(dsn, kinds=["volumes"]))
    _heading(f"dangling --region {REGION}", f"What refers to something gone? These are {LINES_SHOWN} of {len(loose)}.")
    answers.print_dangling(replace(loose, rows=loose.rows[:LINES_SHOWN]))
    _heading(f"path {BUCKET} {DATABASE}", "How are these two connected?")
    answers.print_path(awsrel_pg.path(BUCKET, DATABASE, dsn))
    _heading(f"show {FUNCTION}", "What does this function use, and what uses it?")
    answers.print_show(awsrel_pg.show(FUNCTION, dsn))
    _heading(f"impact {QUEUE}", "What breaks without this queue?")
    answers.print_impact(awsrel_pg.impact(QUEUE, dsn))


def _heading(command: str, comment: str) -> None:
    typer.secho(f"\n# {comment}", dim=True)
    typer.secho(f"$ awsrel-pg {command}", bold=True)
