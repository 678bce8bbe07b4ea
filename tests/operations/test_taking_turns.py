"""Runs at once, and the shards of one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import awsrel_pg
from awsrel_pg.demo.estate import load_estate
from tests.support import cli
from tests.support.runs import (
    NEW,
    PATIENCE,
    T,
    at,
    first_sync,
    holding,
    next_sync,
    outcomes,
    paused,
    problems,
    resume,
    wait_until_blocked,
)  # fmt: skip
from tests.support.syncs import ONE, TWO, edges, links, queue, sync


def run_together(dsn, count):
    """No shard writes until all hold their locks, which shows that they run at the same time."""
    together = threading.Barrier(count, timeout=PATIENCE)
    with ThreadPoolExecutor(count) as threads:
        running = [
            threads.submit(awsrel_pg.run, dsn, shard=f"{number}/{count}", progress=at("Writing", together.wait))
            for number in range(1, count + 1)
        ]
    return [one.result() for one in running]


def test_a_second_run_exits_3_or_waits(db, dsn):
    first_sync(db)
    with paused("Committing", "run", "--dsn", dsn) as first, ThreadPoolExecutor() as threads:
        for arguments in ([], ["--shard", "2/2"]):
            second = cli("run", "--dsn", dsn, *arguments)
            assert (second.returncode, "Another run" in second.stderr) == (3, True)
        waiting = threads.submit(awsrel_pg.run, dsn, wait=True)
        wait_until_blocked(db)
        next_sync(db)
        resume(first)
        assert (first.wait(PATIENCE), waiting.result().removed) == (0, 1)
    assert links(db) == NEW


def test_only_shards_that_overlap_keep_each_other_out(db, dsn, outdated):
    def meanwhile():
        with pytest.raises(awsrel_pg.Busy):
            awsrel_pg.run(dsn, shard="2/3")
        awsrel_pg.run(dsn, shard="3/3")

    awsrel_pg.run(dsn, shard="1/2", progress=at("Writing", meanwhile))
    assert outcomes(dsn) == ["updated", "busy", "updated", "updated"]


def test_shards_give_the_whole_table_from_nothing_and_after_their_number_changes(db, dsn):
    for day, count in ((1, 3), (2, 2)):
        load_estate(dsn, day)
        shards = run_together(dsn, count)
        sharded = edges(db)
        assert problems(dsn) == set()
        whole = awsrel_pg.run(dsn, full=True, dry_run=True)
        assert (whole.added, whole.removed) == (0, 0)
        assert (sum(one.rows for one in shards), sum(one.edges for one in shards)) == (whole.rows, len(sharded))
        assert max(one.rows for one in shards) < 1.2 * whole.rows / count
    awsrel_pg.uninstall(dsn)
    awsrel_pg.run(dsn)
    assert edges(db) == sharded


def test_a_failed_shard_is_retried_alone(db, dsn):
    sync(db, *(queue(f"q{number}", T) for number in range(20)))
    awsrel_pg.run(dsn, shard="1/2")
    half = edges(db)
    with pytest.raises(ZeroDivisionError):
        awsrel_pg.run(dsn, shard="2/2", progress=at("Committing", lambda: 1 / 0))
    assert (edges(db), problems(dsn)) == (half, {"shards_missing"})
    awsrel_pg.run(dsn, shard="2/2")
    assert (links(db), problems(dsn)) == ({(f"q{number}", "t") for number in range(20)}, set())


def test_shards_must_agree_on_the_rows_and_the_settings(db, dsn, outdated):
    awsrel_pg.run(dsn, shard="1/2")
    assert problems(dsn) == {"shards_saw_other_rows"}
    awsrel_pg.run(dsn, shard="2/2", types=["arn"])
    assert problems(dsn) == {"shards_had_other_settings"}
    awsrel_pg.run(dsn, shard="2/2")
    assert problems(dsn) == set()


def test_a_shard_refuses_a_mistyped_group_but_not_a_deleted_one(db, dsn):
    sync(db, queue("q", T), group="monday", time=ONE)
    sync(db, queue("q", T), group="tuesday", time=TWO)
    awsrel_pg.run(dsn)
    db.execute("delete from aws_sqs_queues where _cq_sync_group_id = 'monday'")
    with pytest.raises(awsrel_pg.Refused, match="mondy"):
        awsrel_pg.run(dsn, shard="1/2", sync_group="mondy")
    for shard in ("1/2", "2/2"):
        awsrel_pg.run(dsn, shard=shard, sync_group="monday")
    assert edges(db, "_cq_sync_group_id") == {("tuesday",)}


def test_a_run_replaces_a_row_whose_name_another_shard_has_just_changed(db, dsn, outdated):
    """A shard that finishes names keys after their aliases, in every shard's rows."""
    with ThreadPoolExecutor() as threads:
        with holding(dsn, "set local awsrel.writing = on; update awsrel_resources set name = 'lent'"):
            running = threads.submit(awsrel_pg.run, dsn)
            wait_until_blocked(db)
        running.result()
    assert links(db) == NEW
