"""Upgrades, downgrades, repairs and removal."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

import awsrel_pg
from awsrel_pg.schema.revisions import revisions
from tests.support import cli
from tests.support.runs import (
    NEW,
    OLD,
    PATIENCE,
    ROOT,
    at,
    first_sync,
    holding,
    objects,
    outcomes,
    problems,
    wait_until_blocked,
)  # fmt: skip
from tests.support.syncs import edges, links

HEAD = revisions()[-1]
VERSION = {("table", "public.awsrel_version"), ("index", "public.awsrel_version_pkc")}
USERS_OWN = """
    create view mine as select * from aws_resource_relationships;
    create index by_column on aws_resource_relationships (source_column);
    grant select on aws_resource_relationships to public"""


@pytest.fixture
def alembic(dsn, monkeypatch):
    monkeypatch.setenv("AWSREL_DSN", dsn)
    return Config(toml_file=ROOT / "pyproject.toml")


def users_own(db):
    return db.execute("""
        select (select count(*) from mine), to_regclass('by_column') is not null,
               has_table_privilege('public', 'aws_resource_relationships', 'select')""").fetchone()


def test_alembic_installs_from_the_checkout(db, dsn):
    db.execute("create schema other")
    arguments = ["-x", f"dsn={dsn}", "-x", "schema=other", "upgrade", "head"]
    subprocess.run([sys.executable, "-m", "alembic", *arguments], cwd=ROOT, check=True)
    assert (awsrel_pg.status(dsn, schema="other").revision, objects(db)) == (HEAD, set())


def test_each_downgrade_undoes_its_upgrade(db, alembic):
    states = {"base": VERSION}
    for revision in revisions():
        command.upgrade(alembic, revision)
        states[revision] = objects(db)
    for revision in list(states)[-2::-1]:
        command.downgrade(alembic, revision)
        assert objects(db) == states[revision]


@pytest.mark.parametrize("revision", revisions())
def test_a_populated_database_is_upgraded_from_each_revision(db, dsn, outdated, alembic, revision):
    whole = objects(db)
    command.downgrade(alembic, revision)
    db.execute(USERS_OWN)
    assert (edges(db), problems(dsn)) == (outdated, {"rows_changed" if revision == HEAD else "old_revision"})
    awsrel_pg.run(dsn)
    assert (links(db), problems(dsn)) == (NEW, set())
    assert objects(db) - whole == {("view", "public.mine"), ("index", "public.by_column")}
    assert users_own(db) == (7, True, True)
    assert [row["identifier"].rpartition(":")[2] for row in awsrel_pg.show("q", dsn)] == ["u"]


def test_a_run_on_unchanged_rows_fills_what_an_upgrade_added(db, dsn, alembic):
    first_sync(db)
    awsrel_pg.run(dsn)
    command.downgrade(alembic, revisions()[0])
    awsrel_pg.upgrade(dsn)
    assert problems(dsn) == {"old_revision", "edited"}  # The older revision had no trigger to notice an edit.
    awsrel_pg.run(dsn)
    assert [row["identifier"].rpartition(":")[2] for row in awsrel_pg.show("q", dsn)] == ["t"]


def test_upgrades_at_once(db, dsn):
    with ThreadPoolExecutor() as threads:
        with holding(dsn, "create table awsrel_runs ()") as other:  # holds the first in the middle of its migration
            running = [threads.submit(cli, "upgrade", "--dsn", dsn, "--format", "json") for _ in range(3)]
            wait_until_blocked(db, 3)
            other.rollback()
        assert [json.loads(one.result(PATIENCE).stdout) for one in running] == [[{"revision": HEAD}]] * 3


def test_a_newer_database_is_refused(db, dsn, outdated, alembic):
    db.execute("update awsrel_version set version_num = '9999_future'")
    for function in (awsrel_pg.run, awsrel_pg.upgrade, awsrel_pg.status, awsrel_pg.uninstall, awsrel_pg.coverage):
        with pytest.raises(awsrel_pg.Refused, match="newer than this awsrel-pg"):
            function(dsn)
    with pytest.raises(CommandError, match="newer"):
        command.upgrade(alembic, "head")
    assert edges(db) == outdated


def test_a_forced_migration_can_drop_every_synced_table(db, outdated):
    db.execute("drop table aws_sqs_queues, aws_sns_topics")
    assert edges(db) == outdated


def test_a_users_view_with_one_of_our_names_is_not_replaced(db, dsn):
    db.execute("create view aws_resource_adjacency as select 1")
    with pytest.raises(awsrel_pg.Refused, match="already has a view aws_resource_adjacency"):
        awsrel_pg.upgrade(dsn)
    assert awsrel_pg.uninstall(dsn).removed == []


class TestDroppedByHand:
    def test_upgrade_restores_all_but_tables(self, db, dsn, outdated):
        whole = objects(db)
        db.execute("""
            drop view awsrel_edge_ends cascade; drop index awsrel_edges_by_target;
            drop function awsrel_note_edit cascade;
            delete from aws_resource_relationships where source_table = 'aws_sns_topics'""")
        with pytest.raises(awsrel_pg.Refused, match=r"has lost index awsrel_edges_by_target.*upgrade` restores"):
            awsrel_pg.run(dsn)
        assert (problems(dsn), awsrel_pg.upgrade(dsn), objects(db)) == ({"damaged"}, HEAD, whole)
        assert (awsrel_pg.run(dsn).edges, len(edges(db)), outcomes(dsn)) == (7, 7, ["updated", "refused", "updated"])

    @pytest.mark.parametrize("table", ["aws_resource_relationships", "awsrel_runs", "awsrel_version"])
    def test_a_table_calls_for_uninstall(self, db, dsn, outdated, table):
        db.execute(f"drop table {table} cascade")
        for function in (awsrel_pg.run, awsrel_pg.upgrade):
            with pytest.raises(awsrel_pg.Refused, match=f"has lost table {table}.*uninstall"):
                function(dsn)
        assert problems(dsn) == {"damaged"}
        awsrel_pg.uninstall(dsn)
        awsrel_pg.run(dsn)
        assert links(db) == NEW


class TestUninstall:
    def test_it_removes_exactly_what_was_installed(self, db, dsn):
        first_sync(db)
        db.execute("create table awsrel_transform_key (key bytea); create view awsrel_mine as select 1")
        before = objects(db)
        awsrel_pg.run(dsn)
        for answer in ("", "n\n"):
            declined = cli("uninstall", "--dsn", dsn, input=answer)
            assert (declined.returncode, "--yes" in declined.stderr, links(db)) == (2, True, OLD)
        assert cli("uninstall", "--dsn", dsn, "--dry-run", "--yes").stdout.startswith("Would remove")
        assert awsrel_pg.status(dsn).revision
        assert cli("uninstall", "--dsn", dsn, input="y\n").returncode == 0
        assert objects(db) == before
        assert awsrel_pg.uninstall(dsn).removed == []

    @pytest.mark.parametrize("source", ["aws_resource_relationships", "aws_resource_adjacency", "awsrel_show('q')"])
    def test_a_users_view_stops_it(self, db, dsn, source):
        awsrel_pg.upgrade(dsn)
        db.execute(f"create view mine as select * from {source}")
        before = objects(db)
        with pytest.raises(awsrel_pg.Refused, match="view mine depends on"):
            awsrel_pg.uninstall(dsn)
        assert objects(db) == before

    def test_a_run_stops_it(self, db, dsn, outdated):
        def uninstall():
            with pytest.raises(awsrel_pg.Busy):
                awsrel_pg.uninstall(dsn)

        awsrel_pg.run(dsn, progress=at("Looking", uninstall))
        assert links(db) == NEW


def test_default_privileges_do_not_reach_a_function_that_runs_as_its_owner(db, dsn, role):
    db.execute(f"alter default privileges grant execute on functions to {role('analyst')}")
    awsrel_pg.upgrade(dsn)
    may = "select has_function_privilege('analyst', oid, 'execute') from pg_proc where prosecdef"
    assert db.execute(may).fetchall() == [(False,)]
