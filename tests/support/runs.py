"""Holding a run at a chosen point, and looking at what it leaves."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

import awsrel_pg
from tests.support.syncs import ONE, TWO, queue, sync, topic

ROOT = Path(__file__).parents[2]
PATIENCE = 60  # seconds after which a test counts as hung

T, U = topic("t"), topic("u")
OLD, NEW = {("q", "t")}, {("q", "u")}
OUR_SESSIONS = "select from pg_stat_activity where application_name = 'awsrel-pg' and datname = current_database()"


def first_sync(db):
    sync(db, queue("q", T), T, U, time=ONE)


def next_sync(db):
    sync(db, queue("q", U), T, U, time=TWO)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_until_blocked(db, sessions=1):
    wait_until(lambda: db.execute(f"{OUR_SESSIONS} and wait_event_type = 'Lock'").rowcount >= sessions)


def wait_until_gone(db):
    """With our sessions go their locks."""
    wait_until(lambda: not db.execute(OUR_SESSIONS).rowcount)


@contextmanager
def holding(dsn, statement):
    """Another session's transaction, which commits when the block ends."""
    with psycopg.connect(dsn) as other:
        other.execute(statement)
        yield other


def at(stage, action, times=1):
    """A progress callback that acts when the run reaches a stage."""
    left = iter(range(times))
    return lambda message: message.startswith(stage) and next(left, None) is not None and action()


@contextmanager
def paused(stage, *arguments):
    command = [sys.executable, Path(__file__).with_name("paused_cli.py"), stage, *arguments, "--verbose"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "paused\n"
            yield process
        finally:
            process.kill()


def resume(process):
    print(file=process.stdin, flush=True)


def outcomes(dsn, **options):
    return [run.outcome for run in reversed(awsrel_pg.status(dsn, **options).runs)]


def problems(dsn, **options):
    return set(awsrel_pg.status(dsn, **options).problems)


def objects(db, schema="public"):
    """Everything in a schema, with the triggers on its tables."""
    found = db.execute(
        """
        with held as (
            select classid, objid from pg_depend
                where (refclassid, refobjid) = ('pg_namespace'::regclass, %(n)s::regnamespace)
            union select tableoid, oid from pg_class where relnamespace = %(n)s::regnamespace and relkind = 'i'
            union select t.tableoid, t.oid from pg_trigger t join pg_class c on c.oid = tgrelid
                where relnamespace = %(n)s::regnamespace and not tgisinternal
        )
        select type, identity from held, pg_identify_object(classid, objid, 0)""",
        {"n": schema},
    )
    return set(found)
