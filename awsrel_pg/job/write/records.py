"""The record of each run, whether it finished or not."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from psycopg.types.json import Jsonb

from awsrel_pg.db import transactions
from awsrel_pg.db.connection import Connection, connect
from awsrel_pg.db.queries import query
from awsrel_pg.errors import AwsrelError, Busy, Refused
from awsrel_pg.job.request import Request
from awsrel_pg.job.summary import Summary
from awsrel_pg.schema import install
from awsrel_pg.text import printable


def record_success(connection: Connection, request: Request, summary: Summary) -> int:
    """Returns the run's id."""
    return _record(connection, request, "unchanged" if summary.unchanged else "updated", asdict(summary))


def record_duration(connection: Connection, run_id: int, seconds: float) -> None:
    """History needs the run's id, so some of the work follows its record."""
    connection.execute(
        "update awsrel_runs set summary = summary || %s where id = %s", [Jsonb({"seconds": seconds}), run_id]
    )


def record_failure(request: Request, schema: str, error: BaseException) -> None:
    """On a connection of its own, since the run's may be what failed. The first failure is the one to report."""
    outcomes = {Busy: "busy", Refused: "refused", KeyboardInterrupt: "interrupted", SystemExit: "interrupted"}
    # Only our own messages are known to quote no cell.
    cause = printable(str(error).partition("\n")[0]) if isinstance(error, AwsrelError) else type(error).__name__
    outcome = outcomes.get(type(error), "failed")
    summary = {"error": None if outcome == "interrupted" else cause, "seconds": request.seconds()}
    with suppress(AwsrelError), connect(request.dsn) as connection, transactions.writing(connection, schema):
        connection.execute("set local lock_timeout = '1s'")
        if install.installed_revision(connection, schema):
            _record(connection, request, outcome, summary)


def _record(connection: Connection, request: Request, outcome: str, summary: dict[str, Any]) -> int:
    values = [request.started, outcome, *request.slots, Jsonb(request.described()), Jsonb(summary)]
    (run_id,) = connection.execute(query("run/record_run"), values).fetchone() or ()
    return int(run_id)
