"""Times `find` through SQL, Python and the command, on acme and on many copies of it."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial

import awsrel_pg
from awsrel_pg.db.connection import connect
from benchmarks.estate import load_copies
from benchmarks.harness import awsrel, database, report_growth
from benchmarks.questions import ROUNDS, medians

# Each query gives a text for acme, which is the first copy. The last two cases must read every row.
_OF_ONE_ROW = "select {} from {} where account_id = '111122223333' and region = 'us-east-1' order by 1 limit 1"
CASES = {
    "an IP address": "select '203.0.113.9'",
    "a host name": _OF_ONE_ROW.format("endpoint ->> 'Address'", "aws_rds_instances"),
    "a queue's URL": _OF_ONE_ROW.format("replace(url, 'sqs.', 'sqs-fips.')", "aws_sqs_queues"),
    "a deleted resource": "select min(target_name) from awsrel_row_gaps where has_edge and target_name like '%:sqs:%'",
    "a part of a name": "select 'checko'",
    "a tag": "select 'Name=bastion'",
}
# The copies repeat acme's addresses, so one instance gets an address of its own.
GIVE_AN_ADDRESS = f"""
update aws_ec2_instances set public_ip_address = '203.0.113.9'
where arn = ({_OF_ONE_ROW.format("arn", "aws_ec2_instances")})
"""


def speed(server: str, estate: str, times: int) -> None:
    with database(server) as small, database(server, like=estate) as large:
        load_copies(small, 1)
        for dsn in (small, large):
            with connect(dsn) as connection:
                connection.execute(GIVE_AN_ADDRESS)
            awsrel(dsn, "run")
        compare(small, large, times)


def compare(small_dsn: str, large_dsn: str, times: int) -> None:
    with connect(small_dsn) as small, connect(large_dsn) as large:
        for case, query in CASES.items():
            ((text,),) = small.execute(query)
            if not (awsrel_pg.find(text, small_dsn).rows and awsrel_pg.find(text, large_dsn).rows):
                raise AssertionError(f"Nothing was found for {case}: {text}")
            ways: dict[str, Callable[[], object]] = {}
            for size, dsn, connection in (("small", small_dsn, small), ("large", large_dsn, large)):
                command = [sys.executable, "-m", "awsrel_pg", "find", text, "--dsn", dsn]
                ways[f"SQL {size}"] = partial(connection.execute, "select * from awsrel_search(%s)", [text])
                ways[f"Python {size}"] = partial(awsrel_pg.find, text, dsn)
                ways[f"the command {size}"] = partial(subprocess.run, command, capture_output=True, check=True)
            seconds = medians(ways, ROUNDS)
            for way in ("SQL", "Python", "the command"):
                name = f"find {case} through {way}, acme {times} times against 1"
                report_growth(name, 1000 * seconds[f"{way} large"], 1000 * seconds[f"{way} small"], "ms")
