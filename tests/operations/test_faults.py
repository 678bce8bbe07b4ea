"""No fault may lose an edge, show half a graph, or leave a process or a lock behind."""

import os
import resource
import signal
import subprocess

import psycopg
import pytest
from psycopg import pq

import awsrel_pg
from awsrel_pg.demo.cluster import throwaway_cluster
from tests.support import cli
from tests.support.runs import (
    NEW,
    OLD,
    OUR_SESSIONS,
    PATIENCE,
    at,
    first_sync,
    holding,
    next_sync,
    objects,
    outcomes,
    paused,
    resume,
    wait_until,
    wait_until_blocked,
    wait_until_gone,
)  # fmt: skip
from tests.support.syncs import edges, links

# Where to pause, what to lock there so that the run then waits inside a statement, and the jobs.
STAGES = {
    "survey": ("Looking", "lock aws_sns_topics", 1),
    "new sync time": ("Looking", "lock aws_resource_relationships in share mode", 1),
    "reading": ("Indexing", "lock aws_sqs_queues", 1),
    "workers reading": ("Indexing", "lock aws_sqs_queues", 2),
    "last write": ("Writing", "lock awsrel_slots in share mode", 1),
}


@pytest.mark.parametrize(
    ("stage", "stop"),
    [
        *((stage, signal.SIGTERM) for stage in STAGES),
        ("workers reading", signal.SIGKILL),
        ("last write", signal.SIGKILL),
        ("workers reading", signal.SIGINT),
    ],
)
def test_a_signal(db, dsn, outdated, stage, stop):
    pause_at, lock, jobs = STAGES[stage]
    db.execute(f"alter database {db.info.dbname} set lock_timeout = '1h'")
    with paused(pause_at, "run", "--dsn", dsn, "--jobs", str(jobs)) as process, holding(dsn, lock):
        resume(process)
        wait_until_blocked(db)
        process.send_signal(stop)
        _, log = process.communicate(timeout=PATIENCE)  # the workers hold the same pipe, so they have gone too
        wait_until_gone(db)
    assert edges(db) == outdated
    if stop == signal.SIGKILL:
        assert outcomes(dsn) == ["updated"]
    else:
        assert (process.returncode, log.splitlines()[-1]) == (128 + stop, f"Error: Stopped by {stop.name}.")
        assert outcomes(dsn) == ["updated", "interrupted"]
    assert "Traceback" not in log
    awsrel_pg.run(dsn)
    assert links(db) == NEW


def test_a_signal_stops_a_run_whose_server_does_not_answer(db, dsn, outdated):
    with paused("Committing", "run", "--dsn", dsn) as process:
        (backend,) = db.execute(OUR_SESSIONS.replace("select", "select min(pid)")).fetchone()
        os.kill(backend, signal.SIGSTOP)
        try:
            process.terminate()
            assert process.wait(PATIENCE) == 128 + signal.SIGTERM
        finally:
            os.kill(backend, signal.SIGCONT)
    wait_until_gone(db)
    assert edges(db) == outdated


def test_a_first_run_that_is_killed_leaves_nothing(db, dsn):
    first_sync(db)
    before = objects(db)
    with paused("Committing", "run", "--dsn", dsn) as process:
        process.kill()
    assert objects(db) == before
    awsrel_pg.run(dsn)
    assert links(db) == OLD


def test_readers_see_the_old_graph_until_the_commit(db, dsn, outdated):
    db.execute("set lock_timeout = '5s'")
    seen = []
    awsrel_pg.run(dsn, progress=lambda _: seen.append(edges(db) == outdated))
    assert set(seen) == {True}
    assert links(db) == NEW


def test_a_worker_that_dies(db, dsn, outdated, monkeypatch):
    workers, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: workers.append(start(*a, **k)) or workers[-1])
    with pytest.raises(awsrel_pg.AwsrelError, match="worker process died"):
        awsrel_pg.run(dsn, jobs=2, progress=at("Indexing", lambda: [worker.kill() for worker in workers]))
    assert [worker.returncode for worker in workers] == [-signal.SIGKILL] * 2
    wait_until_gone(db)
    assert (edges(db), outcomes(dsn)) == (outdated, ["updated", "failed"])


@pytest.mark.parametrize(
    ("stage", "jobs", "sessions"),
    [
        pytest.param("Indexing", 1, "limit 1", id="writer, early"),
        pytest.param("Committing", 1, "limit 1", id="writer, late"),
        pytest.param("Indexing", 1, "offset 1", id="reader"),
        pytest.param("Indexing", 2, "offset 2", id="workers"),
    ],
)
def test_a_terminated_backend(db, dsn, outdated, stage, jobs, sessions):
    def terminate():
        wait_until(lambda: db.execute(f"{OUR_SESSIONS} and xact_start is not null").rowcount == (4 if jobs > 1 else 2))
        chosen = f"{OUR_SESSIONS.replace('select', 'select pid')} order by backend_start {sessions}"
        db.execute(f"select pg_terminate_backend(pid, {PATIENCE}000) from ({chosen}) chosen")

    with pytest.raises(awsrel_pg.AwsrelError, match="The connection was lost"):
        awsrel_pg.run(dsn, jobs=jobs, progress=at(stage, terminate))
    wait_until_gone(db)
    assert (edges(db), outcomes(dsn)) == (outdated, ["updated", "failed"])
    awsrel_pg.run(dsn)
    assert links(db) == NEW


def test_a_server_that_crashes_and_restarts():
    with throwaway_cluster() as dsn:
        with psycopg.connect(dsn, autocommit=True) as db:
            first_sync(db)
            awsrel_pg.run(dsn)
            next_sync(db)
            before = edges(db)

            def crash():
                """When a backend is killed the server ends all the others, and recovers from its log."""
                with psycopg.connect(dsn) as victim:
                    os.kill(victim.info.backend_pid, signal.SIGKILL)
                    victim.close()
                with pytest.raises(psycopg.OperationalError):
                    db.execute(f"select pg_sleep({PATIENCE})")
                wait_until(lambda: pq.PGconn.ping(dsn.encode()) == pq.Ping.OK)

            with pytest.raises(awsrel_pg.AwsrelError, match="The connection was lost"):
                awsrel_pg.run(dsn, progress=at("Committing", crash))
        with psycopg.connect(dsn, autocommit=True) as db:
            assert edges(db) == before
            awsrel_pg.run(dsn)
            assert (links(db), outcomes(dsn)) == (NEW, ["updated", "failed", "updated"])


def test_no_room_for_temporary_files(db, dsn, outdated):
    done = cli("run", "--dsn", dsn, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)))
    assert (done.returncode, "set TMPDIR" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert edges(db) == outdated
