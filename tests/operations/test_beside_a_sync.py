"""A sync never fails because of a run, and a run never takes a table for empty because of a sync."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.db.connection import connect
from awsrel_pg.db.snapshot import snapshot
from tests.support.runs import (
    NEW,
    OLD,
    PATIENCE,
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
            create table aws_sqs_other_queues partition of aws_sqs_queues default;
            insert into aws_sqs_queues table flat;
            drop table flat""")

    def test_they_are_read_once(self, db, dsn):
        assert awsrel_pg.run(dsn).rows == 2
        assert links(db, "source_table") == {("q", "t", "aws_sqs_queues"), ("r", "u", "aws_sqs_queues")}

    def test_one_detached_during_a_run_is_not_read_as_empty(self, db, dsn):
        detach = "alter table aws_sqs_queues detach partition aws_sqs_other_queues"
        awsrel_pg.run(dsn, progress=at("Indexing", lambda: db.execute(detach)))
        assert edges(db, "source_table", "target_identifier", where="source_column = 'note'") == {
            ("aws_sqs_queues", T.cells["arn"]),
            ("aws_sqs_other_queues", U.cells["arn"]),
        }


@pytest.mark.parametrize("cell_characters", [10, 100_000], ids=["between statements", "while the server sends"])
@pytest.mark.parametrize("is_local", [False, True], ids=["TCP", "Unix socket"])
def test_a_stalled_run_lets_go_of_its_table(db, dsn, monkeypatch, cell_characters, is_local):
    if is_local:
        dsn = make_conninfo(dsn, host=db.execute("show unix_socket_directories").fetchone()[0])
    sync(db, queue("q", T), T)
    db.execute(f"""
        insert into aws_sqs_queues (_cq_id, arn, note)
        select md5(n::text)::uuid, 'q' || n, repeat('x', {cell_characters}) from generate_series(1, 600) n""")
    monkeypatch.setattr("awsrel_pg.db.snapshot.MAX_STALL_SECONDS", 1)
    monkeypatch.setattr("awsrel_pg.job.read.cursor.BATCH_CHARACTERS", 1000)
    db.execute(f"set lock_timeout = '{PATIENCE}s'")
    held = "select from pg_locks where relation = 'aws_sqs_queues'::regclass"

    def alter_while_held(message):
        if message.startswith("Scanned") and db.execute(held).rowcount:
            db.execute("alter table aws_sqs_queues add later text")

    with pytest.raises(awsrel_pg.AwsrelError, match="The connection was lost"):
        awsrel_pg.run(dsn, jobs=1, progress=alter_while_held)
    assert db.execute("select later from aws_sqs_queues").rowcount == 601


def test_a_half_detached_partition_is_left_out(db, dsn):
    sync(db, queue("q", T), queue("detached", T), T)
    db.execute("""
        alter table aws_sqs_queues rename to rows;
        create table aws_sqs_queues (like rows) partition by list (right(arn, 1));
        create table stays partition of aws_sqs_queues for values in ('q');
        create table leaves partition of aws_sqs_queues for values in ('d');
        insert into aws_sqs_queues table rows;
        drop table rows;
        set lock_timeout = '100ms'""")
    with holding(dsn, "select from aws_sqs_queues"), pytest.raises(psycopg.errors.LockNotAvailable):
        db.execute("alter table aws_sqs_queues detach partition leaves concurrently")
    assert db.execute("select from pg_inherits where inhdetachpending").rowcount == 1
    awsrel_pg.run(dsn)
    assert (links(db), problems(dsn)) == (OLD, set())


def test_a_view_among_the_tables_is_named(db, dsn):
    first_sync(db)
    db.execute("create view aws_sqs_recent_queues as table aws_sqs_queues")
    assert awsrel_pg.run(dsn).ignored_views == ["aws_sqs_recent_queues"]


def test_another_plugins_table_matters_only_if_it_can_be_a_target(db, dsn):
    first_sync(db)
    awsrel_pg.run(dsn)
    db.execute("create table gcp_disks as select gen_random_uuid() as _cq_id, 'd' as name")
    assert (problems(dsn), awsrel_pg.run(dsn).unchanged) == (set(), True)
    db.execute("create table other_things as select gen_random_uuid() as _cq_id, 'arn:aws:x:::thing/1' as arn")
    assert problems(dsn) == {"rows_changed"}


def test_literals_and_names_are_spelled_the_same_on_every_server(db, dsn):
    first_sync(db)
    old_ways = make_conninfo(dsn, options="-c standard_conforming_strings=off -c quote_all_identifiers=on")
    awsrel_pg.run(old_ways)
    next_sync(db)
    awsrel_pg.run(old_ways)
    assert (links(db), problems(old_ways)) == (NEW, set())
    assert awsrel_pg.show("q", old_ways).rows == awsrel_pg.show("q", dsn).rows != []
    db.execute("set standard_conforming_strings = off")
    assert db.execute("select from awsrel_show(%s)", [U.cells["arn"]]).rowcount == 1
