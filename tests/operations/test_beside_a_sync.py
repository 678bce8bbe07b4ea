"""A sync never fails because of a run, and a run never takes a table for empty because of a sync."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.db.connection import connect
from awsrel_pg.db.snapshot import snapshot
from tests.support.runs import (
    NEW,
    OLD,
    T,
    U,
    at,
    first_sync,
    holding,
    next_sync,
    problems,
    wait_until_blocked,
)  # fmt: skip
from tests.support.syncs import edges, links, queue, sync

REFILL = """
    create table refilled (like aws_sqs_queues including all);
    insert into refilled table aws_sqs_queues;
    drop table aws_sqs_queues;
    alter table refilled rename to aws_sqs_queues"""


@pytest.fixture(autouse=True)
def impatient_sync(db):
    db.execute("set lock_timeout = '5s'")


def test_rows_written_during_a_run_wait_for_the_next(db, dsn):
    first_sync(db)
    awsrel_pg.run(dsn, jobs=2, progress=at("Indexing", lambda: next_sync(db)))
    assert (links(db), problems(dsn)) == (OLD, {"rows_changed"})
    awsrel_pg.run(dsn)
    assert (links(db), problems(dsn)) == (NEW, set())


def test_a_write_that_commits_after_the_run_is_noticed(db, dsn, outdated):
    with holding(dsn, "delete from aws_sqs_queues"):
        awsrel_pg.run(dsn)
        assert (links(db), problems(dsn)) == (NEW, set())
    assert problems(dsn) == {"rows_changed"}


@pytest.mark.parametrize(
    ("change", "jobs", "expected"),
    [
        pytest.param(REFILL, 1, NEW, id="refilled"),
        pytest.param(REFILL, 2, NEW, id="refilled, with workers"),
        pytest.param("alter table aws_sqs_queues alter note type varchar(999)", 1, NEW, id="rewritten"),
        pytest.param("alter table aws_sqs_queues rename note to remark", 1, NEW, id="column renamed"),
        pytest.param("alter table aws_sqs_queues add later text", 1, NEW, id="column added"),
        pytest.param("create table aws_later (_cq_id uuid)", 1, NEW, id="table added"),
        pytest.param("drop table aws_sqs_queues", 1, set(), id="dropped"),
    ],
)
def test_a_table_that_changes_during_a_run(db, dsn, outdated, change, jobs, expected):
    awsrel_pg.run(dsn, jobs=jobs, progress=at("Indexing", lambda: db.execute(change)))
    assert links(db) == expected


def test_a_table_replaced_while_the_run_waits_to_look_at_it(db, dsn, outdated):
    with ThreadPoolExecutor() as threads:
        with holding(dsn, REFILL):
            running = threads.submit(awsrel_pg.run, dsn)
            wait_until_blocked(db)
        running.result()
    assert links(db) == NEW


def test_a_table_that_keeps_changing(db, dsn, outdated):
    with pytest.raises(awsrel_pg.AwsrelError, match=r"aws_sqs_queues.*Gave up after 3 tries"):
        awsrel_pg.run(dsn, progress=at("Indexing", lambda: db.execute(REFILL), times=9))
    assert edges(db) == outdated


def test_a_sync_that_drops_two_tables_does_not_deadlock_with_a_run(db, dsn, outdated):
    """The run waits for the one, and so must not be holding the other."""
    with ThreadPoolExecutor() as threads:
        with holding(dsn, "set lock_timeout = '5s'") as other:
            lock = at("Indexing", lambda: other.execute("lock aws_sqs_queues"))
            running = threads.submit(awsrel_pg.run, dsn, progress=lock)
            wait_until_blocked(db)
            other.execute(f"drop table aws_sns_topics; {REFILL}")
        running.result()
    assert (links(db), edges(db, "source_table")) == (NEW, {("aws_sqs_queues",)})


@pytest.mark.parametrize(
    ("stage", "table", "message"),
    [("Indexing", "aws_sqs_queues", "waiting for aws_sqs_queues"), ("Writing", "awsrel_kinds", "waiting for a lock")],
)
def test_waits_for_locks_end(db, dsn, outdated, stage, table, message):
    hurried = make_conninfo(dsn, options="-c lock_timeout=50ms")
    with holding(dsn, "select") as other, pytest.raises(awsrel_pg.AwsrelError, match=message):
        awsrel_pg.run(hurried, progress=at(stage, lambda: other.execute(f"lock {table}")))
    assert edges(db) == outdated


def test_by_default_lock_waits_are_bounded_and_statements_are_not(dsn):
    with connect(make_conninfo(dsn, options="-c statement_timeout=1min")) as connection, snapshot(connection):
        limits = connection.execute("select current_setting('lock_timeout'), current_setting('statement_timeout')")
        assert limits.fetchone() == ("30s", "0")


def test_a_column_dropped_and_added_again_is_a_change(db, dsn):
    first_sync(db)
    awsrel_pg.run(dsn)
    db.execute("alter table aws_sqs_queues drop note, add note text")
    awsrel_pg.run(dsn)
    assert links(db) == set()


class TestPartitions:
    @pytest.fixture(autouse=True)
    def partitioned(self, db):
        sync(db, queue("q", T), queue("r", U), append=True)
        db.execute(f"""
            alter table aws_sqs_queues rename to flat;
            create table aws_sqs_queues (like flat) partition by list (note);
            create table aws_sqs_queues_t partition of aws_sqs_queues for values in ('{T.cells["arn"]}');
            create table aws_sqs_queues_u partition of aws_sqs_queues default;
            insert into aws_sqs_queues table flat;
            drop table flat""")

    def test_they_are_read_once(self, db, dsn):
        assert awsrel_pg.run(dsn).rows == 2
        assert links(db, "source_table") == {("q", "t", "aws_sqs_queues"), ("r", "u", "aws_sqs_queues")}

    def test_one_detached_during_a_run_is_not_read_as_empty(self, db, dsn):
        detach = "alter table aws_sqs_queues detach partition aws_sqs_queues_u"
        awsrel_pg.run(dsn, progress=at("Indexing", lambda: db.execute(detach)))
        assert edges(db, "source_table", "target_identifier", where="source_column = 'note'") == {
            ("aws_sqs_queues", T.cells["arn"]),
            ("aws_sqs_queues_u", U.cells["arn"]),
        }
