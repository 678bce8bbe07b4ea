"""Every command, through PgBouncer in transaction mode."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from psycopg import pq
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.config import load
from awsrel_pg.transform import transform
from tests.support.runs import NEW, first_sync, next_sync, objects, problems, wait_until
from tests.support.syncs import edges, links
from tests.transform.support import step, transformer

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")

pytestmark = pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")


@pytest.fixture
def pooled(db):
    with ExitStack() as cleanup:

        def start(size, wait_seconds=120):
            directory = cleanup.enter_context(tempfile.TemporaryDirectory())
            Path(directory, "pgbouncer.ini").write_text(
                f"[databases]\npooled = host={db.info.host} port={db.info.port} dbname={db.info.dbname} "
                f"user={db.info.user}\n[pgbouncer]\nunix_socket_dir = {directory}\nauth_type = any\n"
                f"pool_mode = transaction\ndefault_pool_size = {size}\nquery_wait_timeout = {wait_seconds}\n"
                "server_round_robin = 1\n"
            )
            user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
            if user:
                shutil.chown(directory, user)
            command = [PGBOUNCER, "--quiet", "pgbouncer.ini"]
            cleanup.callback(cleanup.enter_context(subprocess.Popen(command, cwd=directory, user=user)).kill)
            dsn = make_conninfo(host=directory, port=6432, dbname="pooled", user="any")
            wait_until(lambda: pq.PGconn.ping(dsn.encode()) == pq.Ping.OK)
            return dsn

        yield start


@pytest.mark.parametrize("size", [2, 20])
def test_every_command(db, pooled, tmp_path, monkeypatch, size):
    monkeypatch.setattr("awsrel_pg.job.workers.pool.JOIN_SECONDS", 1 if size == 2 else 60)
    dsn = pooled(size)
    first_sync(db)
    before = objects(db)
    awsrel_pg.upgrade(dsn)
    awsrel_pg.run(dsn, jobs=2)
    next_sync(db)
    for shard in ("1/2", "2/2"):
        awsrel_pg.run(dsn, shard=shard)
    assert (links(db), problems(dsn)) == (NEW, set())

    for answer in (awsrel_pg.show("u", dsn), awsrel_pg.impact("u", dsn)):
        assert [row["table"] for row in answer] == ["aws_sqs_queues"]
    assert [row["table"] for row in awsrel_pg.path("q", "u", dsn)] == ["aws_sqs_queues", "aws_sns_topics"]
    for question in (awsrel_pg.unused, awsrel_pg.dangling, awsrel_pg.diff, awsrel_pg.coverage):
        assert question(dsn).rows == question(db.info.dsn).rows
    awsrel_pg.export(tmp_path / "graph.csv", dsn)
    awsrel_pg.draw(tmp_path / "graph.html", dsn)
    assert all(":u" in (tmp_path / name).read_text() for name in ("graph.csv", "graph.html"))

    awsrel_pg.uninstall(dsn)
    assert objects(db) == before
    with psycopg.connect(dsn) as one, psycopg.connect(dsn) as two:
        left = """
            select name from pg_settings where source = 'session' and name !~ '^(application|client_enc|transaction)'
            union all select locktype from pg_locks where locktype = 'advisory'
            union all select relname from pg_class where relpersistence = 't'
            union all select name from pg_prepared_statements"""
        assert [session.execute(left).fetchall() for session in (one, two)] == [[], []]


@pytest.mark.parametrize("removed", ["note", "arn"], ids=["ids kept", "ids re-keyed"])
def test_transform_in_a_pool_of_two(db, pooled, tmp_path, removed):
    first_sync(db)
    (tmp_path / "hide.yml").write_text(json.dumps(transformer([step("remove_columns", "aws_sqs_queues", removed)])))
    summary = transform(load([tmp_path / "hide.yml"]), dsn=pooled(2), to_schema="published")
    assert summary.rekeyed == (removed == "arn")
    (published,) = db.execute("select to_jsonb(q) from published.aws_sqs_queues q").fetchone()
    assert published.keys() & {"arn", "note"} == {"arn", "note"} - {removed}


def test_a_pool_of_one_is_a_clear_failure(db, pooled, outdated):
    with pytest.raises(awsrel_pg.AwsrelError, match="PgBouncer had no connection to spare"):
        awsrel_pg.run(pooled(1, wait_seconds=0.5))
    assert edges(db) == outdated
