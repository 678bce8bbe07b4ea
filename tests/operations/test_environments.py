"""Privileges, names, time zones and locales."""

import re

import pytest
from psycopg import sql
from psycopg.conninfo import make_conninfo

import awsrel_pg
from tests.support import cli
from tests.support.rows import Row
from tests.support.runs import NEW, OLD, ROOT, T, first_sync, next_sync, objects, problems
from tests.support.syncs import ONE, TWO, edges, links, queue, sync

DOCUMENTED_SQL = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)
FOR_THE_JOB, FOR_READERS, FOR_DETAILS = [block for block in DOCUMENTED_SQL if "grant" in block]


class TestPrivileges:
    @pytest.fixture
    def as_role(self, db, dsn, role):
        name = db.info.dbname
        for one in ("syncer", "awsrel", "analyst"):
            role(one)
        db.execute(f"revoke all on database {name} from public; revoke all on schema public from public")
        db.execute("grant usage, create on schema public to syncer; set role syncer")
        sync(db, queue("q", T))
        db.execute("reset role")
        db.execute((FOR_THE_JOB + FOR_READERS).replace("cloudquery", name))
        db.execute("set role syncer")
        first_sync(db)
        db.execute("reset role")
        return lambda user="awsrel": make_conninfo(dsn, user=user)

    def test_the_documented_grants_are_enough(self, db, as_role):
        before = objects(db)
        awsrel_pg.run(as_role(), jobs=2)
        next_sync(db)
        awsrel_pg.run(as_role())
        assert (links(db), problems(as_role())) == (NEW, set())
        assert [row["table"] for row in awsrel_pg.show("q", as_role("analyst"))] == ["aws_sns_topics"]
        with pytest.raises(awsrel_pg.AwsrelError, match="hide aws_sns_topics, aws_sqs_queues, which the last run read"):
            awsrel_pg.status(as_role("analyst"))
        awsrel_pg.uninstall(as_role())
        assert objects(db) == before

    def test_a_reader_needs_the_documented_grant_for_tags(self, db, as_role):
        sync(db, queue("q", T, tags={"team": "a"}))
        awsrel_pg.run(as_role())
        with pytest.raises(awsrel_pg.Refused, match="awsrel_grant_details"):
            awsrel_pg.find(dsn=as_role("analyst"), tags=["team=a"])
        db.execute(f"set role awsrel; {FOR_DETAILS}reset role")
        assert [row["table"] for row in awsrel_pg.find(dsn=as_role("analyst"), tags=["team=a"])] == ["aws_sqs_queues"]

    @pytest.mark.parametrize(
        "privilege", ["temporary on database {}", "create on schema public", "usage on schema public"]
    )
    def test_a_missing_one_is_a_clear_failure(self, db, as_role, privilege):
        db.execute(f"revoke {privilege.format(db.info.dbname)} from awsrel")
        with pytest.raises(awsrel_pg.AwsrelError, match="Grant"):
            awsrel_pg.run(as_role(), schema="public")

    @pytest.mark.parametrize("hide", ["revoke select on {} from awsrel", "alter table {} enable row level security"])
    def test_a_hidden_table(self, db, as_role, hide):
        awsrel_pg.run(as_role())
        before = edges(db)
        db.execute("create table other (_cq_id uuid, arn text)")
        db.execute(f"{hide.format('other')}; {hide.format('aws_sqs_queues')}")
        with pytest.raises(awsrel_pg.AwsrelError, match="hide aws_sqs_queues from this role"):
            awsrel_pg.run(as_role())
        assert edges(db) == before
        summary = awsrel_pg.run(as_role(), skip_tables=["aws_sqs_*"])
        assert (summary.unreadable_tables, links(db)) == (["aws_sqs_queues", "other"], set())

    def test_with_no_connection_for_workers_the_run_goes_on(self, db, as_role, caplog):
        db.execute("alter role awsrel connection limit 2")
        awsrel_pg.run(as_role(), jobs=2)
        assert (links(db), [record.event for record in caplog.records]) == (OLD, ["no_workers"])


def test_odd_names_and_two_destinations_in_one_database(db, dsn):
    schema, table, column = 'My "AWS" 100%s {0}; it\'s a.b', 'aws_Odd "one" %s {0}', 'A "column" it\'s %s {0}'
    first_sync(db)
    awsrel_pg.run(dsn)
    db.execute(sql.SQL("create schema {0}; set search_path = {0}").format(sql.Identifier(schema)))
    for target, options in (("t", {"jobs": 2}), ("u", {"shard": "1/1"})):
        next_sync(db)
        sync(db, Row(table, {"_cq_id": T.node[1], column: T.cells["arn"][:-1] + target}))
        awsrel_pg.run(dsn, schema=schema, **options)
        found = edges(
            db, "source_table", "source_column", "right(target_identifier, 1)", where="source_column !~ '^(acc|reg)'"
        )
        assert found == {("aws_sqs_queues", "note", "u"), (table, column, target)}
    assert {row["table"] for row in awsrel_pg.show("u", dsn, schema=schema)} == {"aws_sqs_queues", table}
    assert problems(dsn, schema=schema) == set()
    awsrel_pg.uninstall(dsn, schema=schema)
    db.execute("reset search_path")
    assert (links(db), problems(dsn)) == (OLD, set())


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz"])
def test_another_time_zone_and_locale(db, dsn, kind):
    db.execute("set timezone = 'UTC'")
    sync(db, queue("old", T), time=ONE)
    sync(db, queue("q", tags={"通知": T.cells["arn"]}), T, time=TWO)
    db.execute(f"""
        alter table aws_sqs_queues alter _cq_sync_time type {kind};
        alter database {db.info.dbname} set timezone = 'Pacific/Chatham';
        alter database {db.info.dbname} set datestyle = 'German';
        alter database {db.info.dbname} set default_transaction_isolation = 'serializable'""")
    client = {"LC_ALL": "C", "PYTHONUTF8": "0", "TZ": "America/St_Johns", "PGCLIENTENCODING": "LATIN1"}
    assert cli("run", "--dsn", dsn, "--jobs", 2, env=client | {"PGTZ": "Asia/Tokyo"}).stderr == ""
    assert links(db, "source_column", "_cq_sync_time") == {("old", "t", "note", ONE), ("q", "t", "tags.通知", TWO)}
    assert problems(dsn) == set()
    assert "tags.通知" in cli("show", "q", "--dsn", dsn, env=client, encoding="utf-8").stdout


def test_a_read_only_connection(db, dsn, outdated):
    read_only = make_conninfo(dsn, options="-c default_transaction_read_only=on")
    assert problems(read_only) == {"rows_changed"}
    with pytest.raises(awsrel_pg.AwsrelError, match="Connect to the primary"):
        awsrel_pg.run(read_only)


def test_a_table_published_for_logical_replication(db, dsn, outdated):
    db.execute("set client_min_messages = error; create publication everything for all tables")
    awsrel_pg.run(dsn)
    assert links(db) == NEW
