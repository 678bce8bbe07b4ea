"""Databases that already have the table of CloudQuery's relationships transformer."""

import pytest
from alembic import command
from alembic.config import Config

import awsrel_pg
from tests.support import cli
from tests.support.runs import OLD, ROOT, T, first_sync, objects, problems
from tests.support.syncs import ONE, TWO, edges, links, queue, sync

COLUMNS = """
    _cq_id uuid not null, source_table text, source_cq_id uuid, source_identifier text, target_table text,
    target_cq_id uuid, source_column text, relationship_type text, target_identifier text, source_account_id text,
    source_region text"""
SYNC_COLUMNS = "_cq_sync_time timestamp, _cq_source_name text"
KEY = "constraint aws_resource_relationships_cqpk primary key"
SHAPES = {
    "bare": f"{COLUMNS}, {KEY} (_cq_id), unique (_cq_id)",
    "sync columns": f"{SYNC_COLUMNS}, _cq_client_id text, {COLUMNS}, {KEY} (_cq_id)",
    "groups": f"_cq_sync_group_id text default '', {SYNC_COLUMNS}, {COLUMNS}, {KEY} (_cq_sync_group_id, _cq_id)",
    "append": f"_cq_sync_group_id text, {SYNC_COLUMNS}, {COLUMNS}",
}
THEIRS = "source_column = 'theirs'"


def transformer_wrote(db, shape="sync columns", tables=("aws_sqs_queues", "aws_ec2_vpcs")):
    """Two edges for each table, one in each half of the slots."""
    db.execute(f"create table aws_resource_relationships ({SHAPES[shape]})")
    db.execute(
        """
        insert into aws_resource_relationships (_cq_id, source_table, source_cq_id, source_column)
        select gen_random_uuid(), name, repeat(digit, 32)::uuid, 'theirs'
        from unnest(%s::text[]) name, unnest(array['0', 'f']) digit""",
        [list(tables)],
    )
    db.execute("create view mine as select source_table, source_column from aws_resource_relationships")


def theirs(db):
    return sorted(table for (table,) in db.execute(f"select source_table from mine where {THEIRS}"))


def test_run_points_to_adoption_which_says_to_remove_the_transformer(db, dsn):
    first_sync(db)
    transformer_wrote(db)
    before = objects(db)
    for arguments in (["run"], ["run", "--shard", "1/2"], ["upgrade"]):
        refused = cli(*arguments, "--dsn", dsn)
        assert (refused.returncode, "upgrade --adopt" in refused.stderr) == (2, True)
    assert (awsrel_pg.uninstall(dsn).removed, objects(db)) == ([], before)
    done = cli("upgrade", "--adopt", "--dsn", dsn)
    assert (done.returncode, "must be out of the sync" in done.stderr, "aws_ec2_vpcs" in done.stderr) == (0, True, True)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_adopted_table_gets_our_edges_and_keeps_those_of_absent_tables(db, dsn, shape):
    sync(db, queue("q", T), group="monday", time=ONE)
    sync(db, queue("q", T), group="tuesday", time=TWO)
    awsrel_pg.run(dsn)
    expected = edges(db)
    awsrel_pg.uninstall(dsn)
    transformer_wrote(db, shape)
    awsrel_pg.upgrade(dsn, adopt=True)
    summary = awsrel_pg.run(dsn)
    assert (edges(db, where=f"not {THEIRS}"), theirs(db)) == (expected, ["aws_ec2_vpcs"] * 2)
    assert (summary.removed, summary.kept_tables, problems(dsn)) == (2, ["aws_ec2_vpcs"], set())


def test_kept_edges_last_until_every_shard_has_seen_their_table(db, dsn):
    transformer_wrote(db, tables=["aws_ec2_vpcs"])
    awsrel_pg.upgrade(dsn, adopt=True)
    first_sync(db)
    awsrel_pg.run(dsn)
    awsrel_pg.run(dsn, full=True)
    assert theirs(db) == ["aws_ec2_vpcs"] * 2
    db.execute("create table aws_ec2_vpcs (_cq_id uuid primary key)")
    awsrel_pg.run(dsn, shard="1/2")
    assert (theirs(db), awsrel_pg.status(dsn).kept_tables) == (["aws_ec2_vpcs"], ["aws_ec2_vpcs"])
    awsrel_pg.run(dsn, shard="2/2")
    assert (theirs(db), awsrel_pg.status(dsn).kept_tables, links(db), problems(dsn)) == ([], [], OLD, set())


def test_of_appended_copies_the_newest_stays(db, dsn):
    transformer_wrote(db, "append", ["aws_ec2_vpcs"])
    db.execute(f"""
        insert into aws_resource_relationships (_cq_id, source_table, _cq_sync_time)
        select _cq_id, source_table, time::timestamp
        from aws_resource_relationships, unnest(array['{TWO}', '{ONE}']) time
    """)
    awsrel_pg.upgrade(dsn, adopt=True)
    assert db.execute("select _cq_sync_time::text from aws_resource_relationships").fetchall() == [(TWO,)] * 2


def test_views_with_our_names_are_set_aside_and_put_back(db, dsn):
    first_sync(db)
    transformer_wrote(db)
    db.execute("""
        create view aws_resource_adjacency as select distinct source_table as a from aws_resource_relationships;
        create view on_top as table aws_resource_adjacency;
        grant select on aws_resource_adjacency to public""")
    awsrel_pg.upgrade(dsn, adopt=True)
    awsrel_pg.run(dsn)
    tables = {("aws_ec2_vpcs",), ("aws_sns_topics",), ("aws_sqs_queues",)}
    assert set(db.execute("table on_top")) == tables
    assert db.execute("select has_table_privilege('public', 'aws_resource_adjacency', 'select')").fetchone() == (True,)
    awsrel_pg.uninstall(dsn)
    assert set(db.execute("select a from aws_resource_adjacency")) == tables


@pytest.mark.parametrize("how", ["uninstall", "downgrade"])
def test_removal_leaves_the_table_which_can_be_adopted_again(db, dsn, monkeypatch, how):
    first_sync(db)
    transformer_wrote(db, "groups")
    before = objects(db)
    awsrel_pg.upgrade(dsn, adopt=True)
    awsrel_pg.run(dsn)
    left = edges(db)
    monkeypatch.setenv("AWSREL_DSN", dsn)
    awsrel_pg.uninstall(dsn) if how == "uninstall" else command.downgrade(
        Config(toml_file=ROOT / "pyproject.toml"), "base"
    )
    assert ({one for one in objects(db) if "awsrel_version" not in one[1]}, edges(db)) == (before, left)
    awsrel_pg.upgrade(dsn, adopt=True)
    awsrel_pg.run(dsn)
    assert edges(db) == left


@pytest.mark.parametrize(
    ("definition", "fault"),
    [
        ("table aws_resource_relationships (_cq_id uuid)", "it lacks source_cq_id"),
        (f"table aws_resource_relationships ({COLUMNS}, weight int)", "it has a column weight"),
        (f"table aws_resource_relationships ({COLUMNS}, _cq_sync_time date)", "_cq_sync_time is date"),
        (f"table aws_resource_relationships ({COLUMNS}) partition by list (source_table)", "not a plain table"),
        ("view aws_resource_relationships as select 1", "not a plain table"),
    ],
)
def test_another_shape_is_refused(db, dsn, definition, fault):
    db.execute(f"create {definition}")
    before = objects(db)
    with pytest.raises(awsrel_pg.Refused, match=fault):
        awsrel_pg.upgrade(dsn, adopt=True)
    assert objects(db) == before


def test_a_view_that_relies_on_the_old_key_is_named(db, dsn):
    transformer_wrote(db)
    db.execute("create view grouped as select source_table from aws_resource_relationships group by _cq_id")
    with pytest.raises(awsrel_pg.Refused, match="view grouped depends on"):
        awsrel_pg.upgrade(dsn, adopt=True)
