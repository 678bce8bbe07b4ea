"""The main job on copies of acme."""

from statistics import median

from awsrel_pg.db.connection import connect
from benchmarks import baseline
from benchmarks.estate import ACCOUNT, load_copies, sync_again
from benchmarks.harness import REPEATS, awsrel, database, python, report, report_growth, report_speed

ALTERNATIONS = 20
SHARDS = 4


def speed(server: str, estate: str, times: int) -> None:
    """A first run, and a run after each kind of sync, each beside the baseline."""
    cases = (
        "First run",
        "After a sync of one account",
        "After a sync of one table",
        "After a whole sync",
        "After no sync",
    )
    rounds = []
    for _ in range(REPEATS):
        with database(server, like=estate) as dsn:
            first = awsrel(dsn, "run").seconds
            load_copies(dsn, times, day=2)
            whole, idle = awsrel(dsn, "run").seconds, awsrel(dsn, "run").seconds
        with database(server, like=estate) as dsn:
            awsrel(dsn, "run")
            written = baseline.measure(dsn)
            sync_again(dsn, f"{{account}} = '{ACCOUNT}'", copies=1)
            account = awsrel(dsn, "run").seconds
            sync_again(dsn, "true", copies=times, tables="aws_ec2_instances")
            table = awsrel(dsn, "run").seconds
        rounds.append([(first, written.first), *((seconds, written.next) for seconds in (account, table, whole, idle))])
    report(f"acme {times} times", f"{written.edges:,} edges", "")
    for case, pairs in zip(cases, zip(*rounds, strict=True), strict=True):
        report_speed(case, *sorted(pairs, key=lambda pair: pair[1] / pair[0])[REPEATS // 2])


def start_up(_server: str, _estate: str, _times: int) -> None:
    commands = ("-m", "awsrel_pg", "--help"), ("-c", "import typer, psycopg")
    ours, imports = (median(python(*command).seconds for _ in range(7)) for command in commands)
    report_growth("--help against importing typer and psycopg", ours, imports)


def scale(server: str, estate: str, times: int) -> None:
    with database(server, like=estate) as dsn:
        small = awsrel(dsn, "run")
    with database(server) as dsn:
        load_copies(dsn, 10 * times)
        large = awsrel(dsn, "run")
        load_copies(dsn, 10 * times, day=2)
        following = awsrel(dsn, "run")
    report_growth("First run on ten times the rows", large.seconds, small.seconds)
    report("  its peak memory", f"{large.megabytes:.0f} MiB", f"against {small.megabytes:.0f} MiB")
    report("  the run after its next sync", f"{following.seconds:.1f} s", f"{following.megabytes:.0f} MiB")


def wear(server: str, estate: str, times: int) -> None:
    """Alternates the two days, with autovacuum as the server has it."""
    runs = []
    with database(server, like=estate) as dsn, connect(dsn) as connection:
        for number in range(ALTERNATIONS):
            if number:
                load_copies(dsn, times, day=1 + number % 2)
            seconds = awsrel(dsn, "run").seconds
            ((megabytes,),) = connection.execute(
                "select sum(pg_total_relation_size(oid))::float / 2^20 from pg_class"
                " where relkind = 'r' and relname ~ '^awsrel_|^aws_resource_relationships$'"
            )
            runs.append((seconds, megabytes))
    report_growth(
        f"Median of the last 5 of {ALTERNATIONS} runs, against run 2", median(run[0] for run in runs[-5:]), runs[1][0]
    )
    report_growth("  size on disk", runs[-1][1], runs[1][1], "MiB")


def shards(server: str, estate: str, _times: int) -> None:
    seconds = []
    for count in (1, SHARDS):
        with database(server, like=estate) as dsn:
            awsrel(dsn, "upgrade")
            seconds.append(awsrel(dsn, "run", "--shard", f"1/{count}").seconds)
    report_growth(f"One shard of {SHARDS} against all, indexes in place", seconds[1], seconds[0])
