"""Times unused, dangling and diff after a second sync, on many copies of acme against one.

They look at the whole estate, so the figure is the time for each copy. Under 1, it grows no faster than the rows.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from psycopg import sql

import awsrel_pg
from awsrel_pg.db.connection import connect
from benchmarks.estate import load_copies
from benchmarks.harness import awsrel, database, report_growth
from benchmarks.questions import medians as medians

ROUNDS = 3
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "unused": ("unused", {}),
    "unused, every kind": ("unused", {"include_left_out": True}),
    "dangling": ("dangling", {}),
    "diff": ("diff", {}),
    "diff --resources": ("diff", {"resources": True}),
}


def speed(server: str, estate: str, times: int) -> None:
    with database(server) as small, database(server, like=estate) as large:
        load_copies(small, 1)
        seconds = []
        for dsn, copies in ((small, 1), (large, times)):
            awsrel(dsn, "run")
            load_copies(dsn, copies, day=2)
            awsrel(dsn, "run")
            seconds.append(_measure(dsn))
    one, many = seconds
    for case in one:
        report_growth(f"{case}, for each of {times} copies", 1000 * many[case] / times, 1000 * one[case], "ms")


def _measure(dsn: str) -> dict[str, float]:
    ways: dict[str, Callable[[], object]] = {}
    with connect(dsn) as connection:
        for case, (question, options) in CASES.items():
            arguments = sql.SQL(", ").join(sql.SQL("{} => true").format(sql.Identifier(name)) for name in options)
            call = sql.SQL("select * from {}({})").format(sql.Identifier(f"awsrel_{question}"), arguments)
            flags = [f"--{name.replace('_', '-')}" for name in options]
            command = [sys.executable, "-m", "awsrel_pg", question, *flags, "--dsn", dsn]
            ways[f"{case} through sql"] = partial(connection.execute, call)
            ways[f"{case} through python"] = partial(getattr(awsrel_pg, question), dsn, **options)
            ways[f"{case} through cli"] = partial(subprocess.run, command, capture_output=True, check=True)
        return medians(ways, ROUNDS)
