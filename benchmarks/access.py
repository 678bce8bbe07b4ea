"""Times the access questions on a made-up organisation, and on one with ten times its roles in the same accounts."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from psycopg import sql

import awsrel_pg
from awsrel_pg.db.connection import connect
from benchmarks.harness import awsrel, database, report_growth

ROLES = 3600
ROUNDS = 5
OBJECT = "arn:aws:s3:::b3/reports/1.csv"
ADMINISTRATOR = "arn:aws:iam::100000000003:role/r3"

QUERIES = {
    "who-can": f"awsrel_who_can('{OBJECT}', 's3:GetObject')",
    "who-can read": "awsrel_who_can('b3', 'read')",
    "can, for an administrator": f"awsrel_can('{ADMINISTRATOR}')",
    "shared": "awsrel_shared()",
}


def speed(server: str, _estate: str, _times: int) -> None:
    few, many = _measure(server, ROLES), _measure(server, 10 * ROLES)
    for case in few:
        report_growth(f"{case}, ten times the roles", 1000 * many[case], 1000 * few[case], "ms")


def _measure(server: str, roles: int) -> dict[str, float]:
    script = (Path(__file__).with_name("shapes") / "principals.sql").read_text(encoding="utf-8")
    with database(server) as dsn, connect(dsn) as connection:
        connection.execute(sql.SQL(script).format(roles=roles))
        awsrel(dsn, "run")
        ways: dict[str, Callable[[], object]] = {
            case: partial(connection.execute, f"select * from {call}") for case, call in QUERIES.items()
        }
        ways["who-can through Python"] = partial(awsrel_pg.who_can, "s3:GetObject", OBJECT, dsn)
        seconds = {case: median(_seconds(way) for _ in range(ROUNDS)) for case, way in ways.items()}
        seconds["who-can through the CLI"] = awsrel(dsn, "who-can", "s3:GetObject", OBJECT, "--format", "json").seconds
    return seconds


def _seconds(way: Callable[[], object]) -> float:
    start = time.perf_counter()
    way()
    return time.perf_counter() - start
