"""Replacing a published copy: what stays, what goes, and what readers see meanwhile."""

import json
import multiprocessing
import os
import signal
import uuid

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from awsrel_pg import run, unused
from awsrel_pg.errors import AwsrelError, Busy, Refused
from awsrel_pg.transform.families import Pass
from awsrel_pg.transform.target import Target
from tests.questions.estates import ec2_id, instance, said, sync, volume
from tests.support.runs import wait_until_gone
from tests.transform.support import REDACTED, contents, keyed_marker, marker, step, values

ACCOUNT = "111122223333"
HIDE_PASSWORDS = step("obfuscate_columns", "vault_secrets", "password")
REMOVE_PASSWORDS = step("remove_columns", "vault_secrets", "password")
DROP_SECRETS = step("drop_rows", "vault_secrets", "_cq_parent_id")
PREFIX_NAMES = {"kind": "change_table_names", "new_table_name_template": "p_{{.OldName}}"}


def statistics(db):
    """All that the planner's statistics say of tables outside `public` and the catalogs."""
    plain = "select s::text from pg_stats s where schemaname !~ '^(public|pg_catalog|information_schema)$'"
    extended = "select e::text from pg_stats_ext e union all select x::text from pg_stats_ext_exprs x"
    return "\n".join(values(db, f"{plain} union all {extended}"))


@pytest.fixture
def between_tables(monkeypatch):
    """Calls a function before each table is copied, while the publishing transaction is open."""

    def install(hook):
        def copy(self, rows, relatives, sink):
            hook(rows.table.source.name)
            return original(self, rows, relatives, sink)

        original = Pass._copy
        monkeypatch.setattr(Pass, "_copy", copy)

    return install


def test_a_second_run_follows_the_sync(synced, publish):
    publish()
    synced.execute("delete from xkcd_comics where num > 2; alter table example add newer text")
    summary = publish()
    assert contents(synced) == contents(synced, "public")
    assert {table.table: table.rows for table in summary.tables}["xkcd_comics"] == 2


def test_copies_that_the_config_no_longer_yields_go_and_other_tables_stay(synced, publish):
    publish()
    synced.execute("create table published.mine as select * from example")
    synced.execute("drop table published.all_types; create table published.all_types as select * from example")
    publish(PREFIX_NAMES, accept_new_tables=True)
    published, plain = contents(synced), contents(synced, "public")
    assert published.keys() == {"mine", "all_types", *(f"p_{name}" for name in plain)}
    assert published["mine"]["rows"] == published["all_types"]["rows"] == plain["example"]["rows"]


@pytest.mark.parametrize("kind", ["table", "view"])
def test_a_name_that_a_user_has_taken_is_refused(synced, publish, kind):
    synced.execute(f"create schema published; create {kind} published.example as select 7 as mine")
    with pytest.raises(Refused, match='already has "example", which transform did not make'):
        publish()
    left = values(synced, "select relname from pg_class where relnamespace = 'published'::regnamespace")
    assert (left, values(synced, "table published.example")) == (["example"], [7])


def test_an_ordinary_role_keeps_what_other_roles_built(synced, publish, dsn, role):
    publisher, analyst = role(), role()
    synced.execute(f"""
        grant select on all tables in schema public to {publisher};
        grant create on schema public to {publisher};
        create schema published authorization {publisher};
        create schema reports authorization {analyst}""")
    as_publisher = make_conninfo(dsn, user=publisher)
    publish(dsn=as_publisher)
    synced.execute(f"""
        grant usage on schema published to {analyst};
        grant select (name, password) on published.vault_secrets to {analyst};
        alter table published.vault_secrets enable row level security;
        create policy only_db on published.vault_secrets using (name = 'db');
        create index mine on published.vault_secrets (name);
        analyze published.vault_secrets;
        set role {analyst};
        create view reports.passwords as select password from published.vault_secrets""")
    publish(DROP_SECRETS, dsn=as_publisher)
    assert values(synced, "table reports.passwords") == []
    publish(HIDE_PASSWORDS, step("remove_columns", "vault_secrets", "cert"), dsn=as_publisher)
    seen = values(synced, "table reports.passwords")
    synced.execute("reset role")
    assert seen == [keyed_marker(synced, "made-up-password")]
    assert values(synced, "select to_regclass('published.mine')::text") == ["published.mine"]


def test_only_the_owner_can_publish_a_new_config(synced, publish, dsn, role):
    publish()
    other = role()
    synced.execute(f"grant all on schema published to {other}")
    synced.execute(f"grant all on all tables in schema public, published to {other}")
    with pytest.raises(Refused, match="belongs to another role"):
        publish(REMOVE_PASSWORDS, dsn=make_conninfo(dsn, user=other))


def test_a_column_that_returns_goes_last_only_if_a_later_one_is_in_use(synced, publish):
    publish(REMOVE_PASSWORDS, step("remove_columns", "xkcd_comics", "year"))
    synced.execute("create view published.aliases as select aliases from published.vault_secrets")
    publish()
    published, plain = contents(synced), contents(synced, "public")
    assert published["xkcd_comics"] == plain["xkcd_comics"]
    assert [name for name, _ in published["vault_secrets"]["columns"]][-2:] == ["aliases", "password"]
    assert values(synced, "select password from published.vault_secrets where name = 'db'") == ["made-up-password"]


@pytest.mark.parametrize("stricter", [REMOVE_PASSWORDS, PREFIX_NAMES])
def test_a_view_that_needs_what_goes_is_named(synced, publish, stricter):
    publish()
    synced.execute("create view published.report as select password from published.vault_secrets")
    before = contents(synced)
    with pytest.raises(Refused, match=r"(?s)view published\.report depends on.*old copy is still published"):
        publish(stricter)
    assert contents(synced) == before
    assert values(synced, "select relname from pg_class where relname ^@ 'awsrel_transform_new'") == []


@pytest.mark.parametrize("stricter", [HIDE_PASSWORDS, DROP_SECRETS])
def test_no_statistic_shows_an_old_value(synced, publish, stricter):
    publish()
    synced.execute("""
        create index on published.vault_secrets (lower(password));
        create statistics published.pairs on password, (length(name) > 0) from published.vault_secrets;
        analyze""")
    assert "made-up-password" in statistics(synced)
    publish(stricter)
    assert "made-up-password" not in statistics(synced)


def test_materialized_views_are_refreshed_or_refused(synced, publish):
    publish()
    synced.execute("""
        create schema reports;
        create materialized view reports.first as select password from published.vault_secrets
            where password ~ 'e-up|R';
        create view reports.between as table reports.first;
        create materialized view reports.second as table reports.between;
        analyze""")
    with pytest.raises(Refused, match=r"materialized view reports\.first would be empty"):
        publish(DROP_SECRETS)
    publish(HIDE_PASSWORDS | {"include_sha": False})
    assert set(values(synced, "table reports.second")) == {REDACTED}
    assert "made-up-password" not in statistics(synced)


@pytest.fixture
def network(db):
    """A subnet in a VPC, in an account whose id is to be hidden."""
    db.execute(f"""
        create table aws_ec2_vpcs (_cq_id uuid primary key, account_id text, region text, arn text, vpc_id text);
        create table aws_ec2_subnets (like aws_ec2_vpcs including all);
        insert into aws_ec2_vpcs values (gen_random_uuid(), '{ACCOUNT}', 'us-east-1',
            'arn:aws:ec2:us-east-1:{ACCOUNT}:vpc/vpc-0a1b2c3d', 'vpc-0a1b2c3d');
        insert into aws_ec2_subnets
        select gen_random_uuid(), account_id, region, replace(arn, 'vpc', 'subnet'), vpc_id from aws_ec2_vpcs""")
    return db


def test_a_new_config_empties_the_graph_and_the_same_one_does_not(network, publish, dsn):
    links = "select target_table from published.aws_resource_relationships where relationship_type = 'id_reference'"
    constraints = """
        select pg_get_constraintdef(oid) from pg_constraint
        where contype in ('c', 'f') and connamespace = 'published'::regnamespace order by conname"""
    publish()
    run(dsn, schema="published")
    network.execute("analyze")
    before = values(network, constraints)
    publish()
    assert values(network, links) == ["aws_ec2_vpcs"]
    assert ACCOUNT in statistics(network)

    publish(step("obfuscate_columns", "*", "account_id", "arn"))
    tables = values(network, "select tablename from pg_tables where schemaname = 'published'")
    rows = {table: values(network, f"select t::text from published.{table} t") for table in tables}
    assert {table for table in tables if rows[table]} == {
        "aws_ec2_vpcs", "aws_ec2_subnets", "awsrel_version", "awsrel_transform_copies", "awsrel_transform_state",
        "awsrel_objects", "awsrel_logic",
        "awsrel_settings",
    }  # fmt: skip
    assert ACCOUNT not in f"{rows} {statistics(network)}"
    assert values(network, constraints) == before

    run(dsn, schema="published")
    assert values(network, links) == ["aws_ec2_vpcs"]


def test_nothing_is_verified_unused_in_a_copy(db, publish, dsn):
    sync(dsn, [volume(1), instance(1, disk=ec2_id("vol", 1))])
    publish(step("remove_columns", "aws_ec2_instances", "disk"))
    run(dsn, schema="published")
    answer = unused(dsn, schema="published")
    assert ([one["verified"] for one in answer], said(answer, "transformed copy")) == ([False], True)


def test_a_run_on_the_copy_cannot_overlap_a_publish(network, publish, dsn, between_tables):
    """It could otherwise commit edges made from the old values after the graph was emptied."""

    def meanwhile(_table):
        with pytest.raises(Busy):
            run(dsn, schema="published")

    between_tables(meanwhile)
    assert [table.rows for table in publish().tables] == [1, 1]


def test_readers_see_the_old_copy_and_the_new_one_is_of_one_moment(synced, publish, between_tables):
    publish()
    old = contents(synced)
    synced.execute("delete from all_types where seq > 1; set lock_timeout = '2s'")
    at_the_start = contents(synced, "public")
    seen = []

    def meanwhile(_table):
        synced.execute("delete from xkcd_comics")
        seen.append(contents(synced))

    between_tables(meanwhile)
    publish()
    assert seen == [old] * 6
    assert contents(synced) == at_the_start


def test_a_table_rewritten_during_the_run_is_not_published_empty(synced, publish, between_tables):
    rewrites = ["alter table xkcd_comics alter num type int"]
    between_tables(lambda _table: rewrites and synced.execute(rewrites.pop()))
    publish()
    assert contents(synced) == contents(synced, "public")


def test_a_refusal_in_the_last_table_leaves_the_old_copy(synced, publish):
    publish()
    before = contents(synced)
    with pytest.raises(Refused, match="old copy is still published"):
        publish(HIDE_PASSWORDS, step("add_primary_keys", "xkcd_comics", "year"))
    assert contents(synced) == before


def test_a_killed_run_leaves_the_old_copy_and_the_next_one_clears_up(synced, publish, between_tables, monkeypatch):
    staged = "select relname from pg_class where relname ^@ 'awsrel_transform_new'"
    publish()
    before = contents(synced)
    between_tables(lambda table: table == "xkcd_comics" and os.kill(os.getpid(), signal.SIGKILL))
    killed = multiprocessing.get_context("fork").Process(target=publish, args=[HIDE_PASSWORDS, PREFIX_NAMES])
    killed.start()
    killed.join()
    wait_until_gone(synced)
    assert killed.exitcode == -signal.SIGKILL
    assert values(synced, staged) != []
    assert contents(synced) == before

    monkeypatch.undo()
    publish()
    assert values(synced, staged) == []
    assert contents(synced) == before


def test_as_many_tables_as_the_plugin_has_fit_the_default_room_for_locks(db, publish):
    for number in range(900):
        db.execute(f"create table t{number} (_cq_id uuid primary key, secret text)")
        db.execute(f"insert into t{number} values (gen_random_uuid(), 'a')")
    for steps in ([], [], [step("obfuscate_columns", "*", "secret")]):
        assert [table.rows for table in publish(*steps).tables] == [1] * 900
    assert values(db, "select secret from published.t899") == [keyed_marker(db, "a")]


def test_a_second_writer_is_turned_away(synced, publish):
    with Target(synced, "published").locked(), pytest.raises(Busy):
        publish()


def test_the_source_is_refused_however_it_is_addressed(synced, publish, dsn):
    for to_dsn in (None, make_conninfo(dsn, application_name="other")):
        with pytest.raises(Refused, match="holds the synced tables"):
            publish(PREFIX_NAMES, to_schema="public", to_dsn=to_dsn)


def test_a_source_without_tables_removes_nothing(synced, publish):
    publish()
    synced.execute("create schema empty")
    with pytest.raises(Refused, match='No table in "empty" has a _cq_id'):
        publish(schema="empty")
    assert contents(synced) == contents(synced, "public")


def test_rows_hidden_by_row_security_fail_the_run(synced, publish, dsn, role):
    reader = role()
    synced.execute(f"grant select on all tables in schema public to {reader}")
    synced.execute("alter table example enable row level security")
    with pytest.raises(AwsrelError, match="may not read every row of example"):
        publish(dsn=make_conninfo(dsn, user=reader))


def test_another_database_never_holds_a_clear_value(synced, publish, dsn):
    name = f"target_{uuid.uuid4().hex}"
    synced.execute(f"create database {name}")
    to_dsn = make_conninfo(dsn, dbname=name)
    publish(
        HIDE_PASSWORDS,
        step("drop_rows", "xkcd_comics", "title", value="Garden Gnomes"),
        to_dsn=to_dsn,
        to_schema="public",
    )
    with psycopg.connect(to_dsn, autocommit=True) as target:
        target.execute("checkpoint")
        files = "select pg_read_binary_file(pg_relation_filepath(oid)) from pg_class where oid >= 16384"
        on_disk = b"".join(values(target, files))
    synced.execute(f"drop database {name} (force)")
    assert keyed_marker(synced, "made-up-password").encode() in on_disk
    assert b"made-up-password" not in on_disk
    assert b"Garden Gnomes" not in on_disk


def test_awkward_names_partitions_and_our_own_tables(db, publish):
    db.execute("""
        create schema "My ""Sync"" %s";
        set search_path = "My ""Sync"" %s";
        create table "Odd ""Table"" {}" (_cq_id uuid, "Part %s" int, "It's ""Secret"" {0}" varchar(6),
            primary key ("Part %s")) partition by list ("Part %s");
        create table one partition of "Odd ""Table"" {}" for values in (1);
        create table two partition of "Odd ""Table"" {}" for values in (2);
        insert into "Odd ""Table"" {}" values (null, 1, e'a\\t\\\\b'), (null, 2, null);
        create table aws_resource_relationships (_cq_id uuid);
        create table awsrel_resources (_cq_id uuid);
        create table no_id (name text)""")
    odd, secret = 'Odd "Table" {}', 'It\'s "Secret" {0}'
    places = {"schema": 'My "Sync" %s', "to_schema": 'The "Copy" %s'}
    publish(**places)
    db.execute("analyze")
    publish(step("drop_rows", odd, "_cq_id"), **places)
    publish(step("obfuscate_columns", odd, secret), **places, like_cloudquery=True)
    assert contents(db, places["to_schema"]) == {
        odd: {
            "columns": [["_cq_id", "uuid"], ["Part %s", "integer"], [secret, "text"]],
            "primary_key": ["Part %s"],
            "rows": [[None, "1", marker("a\t\\b")], [None, "2", None]],
        }
    }


def test_a_table_of_many_batches(db, publish):
    db.execute(
        "create table many as select gen_random_uuid() _cq_id, n, n::text secret from generate_series(1, 20000) n"
    )
    publish(
        step("obfuscate_columns", "many", "secret"), step("drop_rows", "many", "n", value="7"), like_cloudquery=True
    )
    published = dict(db.execute("select n, secret from published.many").fetchall())
    assert published == {n: marker(str(n)) for n in range(1, 20001) if n != 7}


def test_json_too_deep_to_read_is_refused_without_quoting_it(db, publish):
    deep = "[" * 12_000 + json.dumps("secret") + "]" * 12_000
    db.execute("create table deep as select gen_random_uuid() as _cq_id, %s::json as doc", [deep])
    with pytest.raises(Refused, match=r'^Step 1 .* a value in "doc" of deep is nested too deeply') as refusal:
        publish(step("obfuscate_columns", "deep", "doc"))
    assert "secret" not in str(refusal.value)
