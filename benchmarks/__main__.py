"""Builds the data in a throw-away PostgreSQL with default settings, and prints each case's ratio."""

import argparse

from awsrel_pg.demo.cluster import throwaway_cluster
from benchmarks import (
    access,
    find,
    findings,
    graph_files,
    job,
    network,
    patterns,
    plan,
    printing,
    questions,
    transform,
    wide,
)
from benchmarks.estate import load_copies
from benchmarks.harness import database

CASES = {
    "speed": job.speed,
    "start-up": job.start_up,
    "patterns": patterns.speed,
    "shards": job.shards,
    "wear": job.wear,
    "scale": job.scale,
    "empty-tables": wide.empty_tables,
    "shapes": wide.shapes,
    "groups": wide.groups,
    "random-ids": wide.random_ids,
    "latency": wide.latency,
    "questions": questions.speed,
    "find": find.speed,
    "access": access.speed,
    "findings": findings.speed,
    "plan": plan.speed,
    "printing": printing.speed,
    "draw": graph_files.speed,
    "network": network.speed,
    "large-vpc": network.large_vpc,
    "many-vpcs": network.many_vpcs,
    "transform": transform.speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; by default all")
    parser.add_argument("--times", type=int, default=100, help="copies of the sample estate; by default 100")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - CASES.keys():
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    with throwaway_cluster() as server, database(server) as estate:
        load_copies(estate, arguments.times)
        for name in arguments.cases or CASES:
            CASES[name](server, estate, arguments.times)


if __name__ == "__main__":
    main()
