"""Ways of syncing that could make a run slow. Each is timed against building the same graph from nothing."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from awsrel_pg.db.connection import connect
from benchmarks.estate import ACCOUNT, for_each_table, load_copies, sync_again
from benchmarks.harness import awsrel, database, report_growth

LATER = "update {table} set _cq_sync_time = _cq_sync_time + interval '1 day'"
SECONDS = "coalesce(abs(hashtext({account})) % 3600, 0)"
STAGGERED = f"update {{table}} set _cq_sync_time = _cq_sync_time + {SECONDS} * interval '1 second'"
OWN_SOURCES = STAGGERED + ", _cq_source_name = concat('aws_', {account})"
NEW_IDS = LATER + ", _cq_id = md5(_cq_id::text)::uuid, _cq_parent_id = md5(_cq_parent_id::text)::uuid"
REPLACE_HUB = """
    update aws_ec2_vpcs set _cq_id = md5(arn)::uuid
    where _cq_id = (select _cq_id from aws_ec2_vpcs order by 1 limit 1)"""
RULE = '[tables."aws_*"]\nrefs = [{ at = "tags.alerts", to = "sns_topic" }]'
SHARDS = 4

Change = Callable[[str], None]


def speed(server: str, estate: str, times: int) -> None:
    def unchanged(_dsn: str) -> None:
        pass

    cases: dict[str, tuple[Change, Change]] = {
        "Each account under its own source name and time": (_each_table(OWN_SOURCES), _each_table(LATER)),
        "Each account at its own time": (_each_table(STAGGERED), _each_table(LATER)),
        "An account added": (
            _each_table(f"delete from {{table}} where {{account}} = '{ACCOUNT}'"),
            lambda dsn: sync_again(dsn, f"{{account}} = '{ACCOUNT}'", copies=1),
        ),
        "An account removed": (unchanged, _each_table(f"delete from {{table}} where {{account}} = '{ACCOUNT}'")),
        "A run in the middle of a sync": (unchanged, _each_table(LATER + " where _cq_id < '80000000" + "0" * 24 + "'")),
        "A new id for every row": (unchanged, _each_table(NEW_IDS)),
    }
    for case, (prepare, change) in cases.items():
        with database(server, like=estate) as dsn:
            prepare(dsn)
            awsrel(dsn, "run")
            change(dsn)
            _compare(case, dsn)
    with database(server, like=estate) as dsn, tempfile.TemporaryDirectory() as folder:
        awsrel(dsn, "run")
        Path(folder, "rules.toml").write_text(RULE, encoding="utf-8")
        _compare("A changed rule file", dsn, "--rules", f"{folder}/rules.toml")
        _compare("`--full`", dsn, "--full")
    with database(server, like=estate) as dsn:
        slowest = max(awsrel(dsn, "run", "--shard", f"{shard + 1}/{SHARDS}").seconds for shard in range(SHARDS))
        report_growth(f"The slowest of a first run's {SHARDS} shards", slowest, _from_nothing(dsn))
    with database(server, like=estate) as dsn:
        awsrel(dsn, "upgrade")
        _compare("A first run after `upgrade`", dsn)
    with database(server) as dsn, connect(dsn) as connection:
        load_copies(dsn, 1)
        connection.execute((Path(__file__).with_name("shapes") / "one_hub.sql").read_bytes())
        awsrel(dsn, "run")
        for_each_table(connection, LATER)
        connection.execute(REPLACE_HUB)
        _compare("A hub whose target gets a new id", dsn)


def _each_table(statement: str) -> Change:
    def change(dsn: str) -> None:
        with connect(dsn) as connection:
            for_each_table(connection, statement)

    return change


def _compare(case: str, dsn: str, *arguments: str) -> None:
    report_growth(case, awsrel(dsn, "run", *arguments).seconds, _from_nothing(dsn, *arguments))


def _from_nothing(dsn: str, *arguments: str) -> float:
    awsrel(dsn, "uninstall", "--yes")
    return awsrel(dsn, "run", *arguments).seconds
