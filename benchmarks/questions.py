"""Times the questions on acme and on many copies of it, and a walk over the adjacency view against a DISTINCT one."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

from psycopg import sql

import awsrel_pg
from awsrel_pg.db.connection import Connection, connect
from awsrel_pg.questions.session import Row
from benchmarks.estate import load_copies
from benchmarks.harness import awsrel, database, report_growth, report_speed

HOME = {"account": "111122223333", "region": "us-east-1"}  # of acme itself, which is the first copy
ROUNDS = 7
RESOURCES = (
    ("worker", "lambda_functions"),
    ("alias/data", "kms_aliases"),
    ("public-a", "ec2_subnets"),
    ("api", "elbv2_target_groups"),
    ("nat-606d1fb8877e02866", "ec2_nat_gateways"),
)

DEFAULT_ROUTE_TABLE = """
select t.arn
from aws_ec2_route_tables t
join aws_ec2_vpcs v using (vpc_id)
where v.is_default and t.associations @> '[{"Main": true}]' and (t.account_id, t.region) = (%(account)s, %(region)s)
"""

DISTINCT_VIEW = """
create temporary view distinct_adjacency as
select distinct a_table, a_cq_id, b_table, b_cq_id
from aws_resource_relationships_undirected
where relationship_type not in ('account_reference', 'region_reference')
"""
THREE_HOPS = sql.SQL("""
with recursive reached (table_name, cq_id, hops) as (
    select {table}::text, {cq_id}::uuid, 0
    union
    select a.b_table, a.b_cq_id, r.hops + 1
    from reached r
    join {view} a on (a.a_table, a.a_cq_id) = (r.table_name, r.cq_id)
    where r.hops < 3
)
select count(distinct (table_name, cq_id)) from reached
""")


class Case(NamedTuple):
    question: str
    resources: list[Row]
    directed: bool = False


def speed(server: str, estate: str, times: int) -> None:
    with database(server) as small, database(server, like=estate) as large:
        load_copies(small, 1)
        for dsn in (small, large):
            awsrel(dsn, "run")
        seconds = _measure(small, large)
    for way in (name.removesuffix("_small") for name in seconds if name.endswith("_small")):
        case = f"{way.replace('_', ' through ')}, acme {times} times against 1"
        report_growth(case, 1000 * seconds[f"{way}_large"], 1000 * seconds[f"{way}_small"], "ms")
    report_speed("Three hops, against a DISTINCT view", seconds["walk_adjacency"], seconds["walk_distinct"])


def _measure(small_dsn: str, large_dsn: str) -> dict[str, float]:
    """Median seconds, as `show_sql_small`, `path_cli_large` and so on, and `walk_adjacency` and `walk_distinct`."""
    function, key, subnet, target_group, gateway = (
        awsrel_pg.show(name, small_dsn, table=table, account=HOME["account"], region=HOME["region"]).resource or {}
        for name, table in RESOURCES
    )
    cases = {
        "show": Case("show", [function]),
        "impact": Case("impact", [key]),
        "impact of three": Case("impact", [key, subnet, gateway]),
        "impact over a main route table": Case("impact", [_main_route_table(small_dsn)]),
        "needs": Case("needs", [target_group]),
        "path": Case("path", [key, subnet]),
        "directed path": Case("path", [target_group, gateway], directed=True),
    }
    seconds: dict[str, float] = {}
    with connect(small_dsn) as small, connect(large_dsn) as large:
        for name, case in cases.items():
            ways = {
                f"{name}_{way}_{size}": ask
                for size, dsn, connection in (("small", small_dsn, small), ("large", large_dsn, large))
                for way, ask in _ways_to_ask(case, dsn, connection).items()
            }
            seconds |= medians(ways, ROUNDS)
        return seconds | _walks(large, function["table"], function["cq_id"])


def _main_route_table(dsn: str) -> Row:
    """That of a default VPC, whose subnets are linked to it only by implication."""
    with connect(dsn) as connection:
        ((arn,),) = connection.execute(DEFAULT_ROUTE_TABLE, HOME)
    return {"identifier": arn}


def _ways_to_ask(case: Case, dsn: str, connection: Connection) -> dict[str, Callable[[], object]]:
    names = [resource["identifier"] for resource in case.resources]
    is_list = case.question == "impact" and len(names) > 1
    in_sql = [sql.SQL("resources => {}").format(names)] if is_list else [sql.Literal(name) for name in names]
    options = {"directed": True} if case.directed else {}
    call = sql.SQL("select * from {}({})").format(
        sql.Identifier(f"awsrel_{case.question}"),
        sql.SQL(", ").join([*in_sql, *[sql.SQL("directed => true")] * case.directed]),
    )
    command = [sys.executable, "-m", "awsrel_pg", case.question, *names, *["--directed"] * case.directed, "--dsn", dsn]
    return {
        "sql": partial(connection.execute, call),
        "python": partial(getattr(awsrel_pg, case.question), *([names] if is_list else names), dsn, **options),
        "cli": partial(subprocess.run, command, capture_output=True, check=True),
    }


def _walks(connection: Connection, table: str, cq_id: str) -> dict[str, float]:
    def walk(view: str) -> None:
        found = connection.execute(THREE_HOPS.format(table=table, cq_id=cq_id, view=sql.Identifier(view))).fetchall()
        counts.update(found)

    counts: set[tuple[object, ...]] = set()
    connection.execute(DISTINCT_VIEW)
    seconds = medians({"walk_adjacency": partial(walk, "aws_resource_adjacency")}, ROUNDS)
    seconds |= medians({"walk_distinct": partial(walk, "distinct_adjacency")}, 1)
    if len(counts) != 1:
        raise AssertionError(f"The two views reach different numbers of rows: {counts}")
    return seconds


def medians(ways: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The ways take turns, so that a busy moment slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, way in ways.items():
            start = time.perf_counter()
            way()
            times[name].append(time.perf_counter() - start)
    return {name: median(taken) for name, taken in times.items()}
