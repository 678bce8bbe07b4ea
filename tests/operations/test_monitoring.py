"""`status`, the logs, and how the command line ends."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo

import awsrel_pg
from tests.support import cli
from tests.support.runs import T, at, first_sync, next_sync, outcomes, problems
from tests.support.syncs import ONE, TWO, queue, sync


def test_check_fails_unless_the_graph_is_that_of_the_synced_rows(db, dsn):
    def check():
        done = cli("status", "--check", "--dsn", dsn, "--format", "json")
        return done.returncode, json.loads(done.stdout)["current"], list(json.loads(done.stdout)["problems"])

    first_sync(db)
    assert check() == (1, False, ["not_built"])
    awsrel_pg.upgrade(dsn)
    assert problems(dsn) == {"not_built"}
    awsrel_pg.run(dsn)
    db.execute("vacuum (freeze, analyze)")
    assert check() == (0, True, [])
    next_sync(db)
    assert check() == (1, False, ["rows_changed"])


def test_an_edit_by_hand_shows_until_a_run_repairs_it(db, dsn):
    first_sync(db)
    awsrel_pg.run(dsn)
    db.execute("delete from aws_resource_relationships where source_column = 'note'")
    assert problems(dsn) == {"edited"}
    awsrel_pg.run(dsn)
    assert problems(dsn) == set()


def test_a_run_of_one_group_vouches_for_that_group_alone(db, dsn):
    sync(db, queue("q", T), group="monday", time=ONE)
    awsrel_pg.run(dsn, sync_group="monday")
    assert problems(dsn) == set()
    sync(db, queue("q", T), group="tuesday", time=TWO)
    awsrel_pg.run(dsn, sync_group="tuesday")
    assert [problems(dsn, sync_group=one) for one in (None, "monday", "tuesday")] == [{"one_group"}] * 2 + [set()]


def test_each_run_is_recorded_but_a_dry_one(db, dsn):
    def fail():
        raise ValueError("hunter2")

    first_sync(db)
    for dry_run in (False, True, False):
        awsrel_pg.run(dsn, skip_tables=["aws_sns_*"], dry_run=dry_run)
    with pytest.raises(ValueError, match="hunter2"):
        awsrel_pg.run(dsn, full=True, progress=at("Writing", fail))
    assert outcomes(dsn, runs=2) == ["unchanged", "failed"]
    shown = csv.DictReader(cli("status", "--dsn", dsn, "--format", "csv").stdout.splitlines())
    assert [(run["outcome"], run["edges"], run["added"], run["settings"], run["error"]) for run in shown] == [
        ("failed", "", "", "full", "ValueError"),
        ("unchanged", "3", "0", "skip_tables=aws_sns_*", ""),
        ("updated", "3", "3", "skip_tables=aws_sns_*", ""),
    ]


def test_json_logs(db, dsn):
    def events(*arguments):
        done = cli(*arguments, "--dsn", make_conninfo(dsn, password="hunter2"), "--log-format", "json")
        assert "hunter2" not in done.stdout + done.stderr
        return [json.loads(line) for line in done.stderr.splitlines()]

    (failure,) = events("coverage")
    assert (failure["level"], failure["event"], failure["exit_code"]) == ("error", "failed", 2)
    first_sync(db)
    log = events("run")
    assert list(dict.fromkeys(one["event"] for one in log)) == ["run_started", "stage", "migrating", "run_finished"]
    assert log[-1]["summary"]["edges"] == 7


def status_into(file, dsn):
    command = [sys.executable, "-m", "awsrel_pg", "status", "--dsn", dsn]
    done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, check=False)
    return done.returncode, done.stderr.partition("\n")[0]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has /dev/full")
def test_output_to_a_full_disk(dsn):
    with Path("/dev/full").open("w") as full:
        assert status_into(full, dsn) == (1, "Error: The system refused: [Errno 28] No space left on device")


def test_a_reader_that_goes_away(dsn):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as closed:
        assert status_into(closed, dsn) == (141, "")
