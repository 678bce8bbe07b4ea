"""What release 0.1.0 stored and documented keeps working."""

import dataclasses
import inspect

import psycopg
import pytest
from alembic import command
from alembic.config import Config
from psycopg.conninfo import make_conninfo

import awsrel_pg
import awsrel_pg.config
import awsrel_pg.transform
from tests.support.release import load_release
from tests.support.runs import ROOT, objects, problems
from tests.support.syncs import edges

PUBLIC_FUNCTIONS = "show impact path find unused unused_kinds dangling diff coverage graph"
PLACE = "account region sync_group"
# The positional arguments, and then those given by name.
PYTHON_FUNCTIONS = {
    awsrel_pg.run: (
        "dsn",
        "schema skip_tables skip_columns types sync_group rules jobs full dry_run shard wait progress",
    ),
    awsrel_pg.status: ("dsn", "schema sync_group runs"),
    awsrel_pg.upgrade: ("dsn", "schema adopt"),
    awsrel_pg.uninstall: ("dsn", "schema dry_run"),
    awsrel_pg.show: ("resource dsn", f"schema depth table limit {PLACE}"),
    awsrel_pg.impact: ("resource dsn", f"schema depth mentions table limit {PLACE}"),
    awsrel_pg.path: ("a b dsn", f"schema table limit {PLACE}"),
    awsrel_pg.unused: ("dsn", f"schema kinds include_left_out {PLACE}"),
    awsrel_pg.dangling: ("dsn", f"schema include_uncertain {PLACE}"),
    awsrel_pg.diff: ("dsn", "schema since sync_group"),
    awsrel_pg.coverage: ("dsn", "schema sync_group"),
    awsrel_pg.export: ("output dsn", f"schema format resource depth table records limit {PLACE}"),
    awsrel_pg.draw: ("output dsn", f"schema resource depth table limit {PLACE}"),
    awsrel_pg.config.load: ("paths", ""),
    awsrel_pg.transform.transform: ("config", "dsn to_schema schema to_dsn tables_json allow_missing dry_run"),
}
PYTHON_RESULTS = {
    awsrel_pg.Answer: "rows columns notes resource truncated",
    awsrel_pg.Removal: "schema removed left_adopted_table",
    awsrel_pg.Status: "schema revision problems runs kept_tables current",
    awsrel_pg.Summary: "rows edges by_type added removed unjoined unresolved cells_too_large rows_without_id "
    "unreadable_tables kept_tables unchanged dry_run seconds",
    awsrel_pg.Written: "nodes links notes",
}


@pytest.mark.parametrize("function", PYTHON_FUNCTIONS, ids=lambda function: function.__name__)
def test_a_documented_call_still_binds(function):
    positional, named = (names.split() for names in PYTHON_FUNCTIONS[function])
    signature = inspect.signature(function)
    assert list(signature.bind(*positional, **dict.fromkeys(named)).arguments)[: len(positional)] == positional


def test_the_documented_results_and_errors_remain():
    for result, names in PYTHON_RESULTS.items():
        assert set(names.split()) <= {*dir(result), *(field.name for field in dataclasses.fields(result))}
    assert [error.exit_code for error in (awsrel_pg.AwsrelError, awsrel_pg.Refused, awsrel_pg.Busy)] == [1, 2, 3]


def signatures(db):
    """Each public function's arguments and columns, with their types. An overload that came later is left out."""
    found = {}
    for name in PUBLIC_FUNCTIONS.split():
        ((arguments, columns),) = db.execute(
            """
            select array(select (name, type::regtype)::text
                         from unnest(proargnames[:pronargs], proargtypes::oid[]) a (name, type)),
                   array(select (name, type::regtype)::text
                         from unnest(proargnames, proallargtypes, proargmodes) a (name, type, mode) where mode = 't')
                   || array(select (attname, atttypid::regtype)::text
                            from pg_attribute join pg_type t on typrelid = attrelid
                            where t.oid = prorettype order by attnum)
            from pg_proc where proname = %s order by (proargtypes[0] = 'text'::regtype) desc, oid limit 1""",
            [f"awsrel_{name}"],
        )
        found[name] = arguments, columns
    return found


def test_the_public_functions_only_gain_arguments_and_columns_at_the_end(db, dsn):
    load_release(dsn)
    before = signatures(db)
    awsrel_pg.upgrade(dsn)
    after = signatures(db)
    for name, (arguments, columns) in before.items():
        assert (after[name][0][: len(arguments)], after[name][1][: len(columns)]) == (arguments, columns)


def definitions(db, schema):
    """All that we install, as PostgreSQL spells it."""
    db.execute(f"set search_path = {schema}")
    found = db.execute("""
        select kind, name, is_public, case kind
            when 'function' then replace(pg_get_functiondef(name::regprocedure), current_schema || '.', '')
            when 'view' then pg_get_viewdef(name::regclass)
            when 'index' then definition
            when 'trigger' then ''
            else (select string_agg(concat_ws(' ', attname, atttypid::regtype, attnotnull), ', ' order by attnum)
                  from pg_attribute where attrelid = to_regclass(name) and attnum > 0 and not attisdropped)
        end
        from awsrel_objects""").fetchall()
    db.execute("reset search_path")
    return set(found)


def by_alembic(dsn):
    config = Config(toml_file=ROOT / "pyproject.toml")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWSREL_DSN", dsn)
        command.upgrade(config, "head")


@pytest.mark.parametrize("upgrade", [awsrel_pg.upgrade, awsrel_pg.run, by_alembic])
def test_an_upgraded_schema_equals_a_fresh_one(db, dsn, upgrade):
    load_release(dsn)
    upgrade(dsn)
    db.execute("create schema fresh")
    awsrel_pg.upgrade(dsn, schema="fresh")
    assert definitions(db, "public") == definitions(db, "fresh")

    def named(schema):
        return {(kind, name.replace(f"{schema}.", "")) for kind, name in objects(db, schema) if "awsrel_" in name}

    transforms_own = {("table", "awsrel_transform_key"), ("index", "awsrel_transform_key_pkey")}
    assert named("public") - transforms_own == named("fresh")


def test_the_edges_history_and_settings_survive(db, dsn):
    load_release(dsn)
    changes = "select change, identifier, source_column, target_identifier from awsrel_diff()"
    before = edges(db), set(db.execute(changes))
    awsrel_pg.upgrade(dsn)
    assert (edges(db), set(db.execute(changes)), problems(dsn)) == (*before, {"old_revision", "rows_changed"})
    summary = awsrel_pg.run(dsn)
    assert (edges(db), set(db.execute(changes)), problems(dsn)) == (*before, set())
    assert (summary.added, summary.removed, len(awsrel_pg.status(dsn).runs)) == (0, 0, 3)
    assert db.execute("select history_runs from awsrel_settings").fetchall() == [(365,)]
    tagged = "select count(*) from awsrel_detail_tags(awsrel_now(null)) where row_table = 'aws_ec2_vpcs'"
    synced = "select count(*) from aws_ec2_vpcs where tags <> '{}'"
    assert db.execute(tagged).fetchone() == db.execute(synced).fetchone() != (0,)


def test_a_url_names_its_resource_before_the_next_run(db, dsn):
    load_release(dsn)
    awsrel_pg.upgrade(dsn)
    ((arn,),) = db.execute("select min(arn) from aws_sqs_queues")
    _, _, _, region, account, name = arn.split(":")
    found = db.execute(
        "select identifier from awsrel_find(%s)", [f"https://{region}.queue.amazonaws.com/{account}/{name}"]
    )
    assert found.fetchall() == [(arn,)]


def users_views(db):
    return db.execute("""
        select relname, relkind, relowner::regrole::text, relacl::text, reloptions, obj_description(oid, 'pg_class')
        from pg_class where relnamespace = 'reports'::regnamespace order by 1""").fetchall()


def test_users_views_and_grants_survive(db, dsn, role):
    load_release(dsn)
    role("analyst")
    db.execute("""
        grant select on reports.vpc_impact, reports.last_changes to analyst;
        revoke execute on function awsrel_impact from public;
        grant execute on function awsrel_impact to analyst""")
    before = users_views(db), set(db.execute("table reports.vpc_tables")), set(db.execute("table reports.last_changes"))
    awsrel_pg.upgrade(dsn)
    assert (users_views(db), set(db.execute("table reports.last_changes"))) == (before[0], before[2])
    assert set(db.execute("table reports.vpc_tables")) >= before[1] != set()
    assert db.execute("table reports.change_count").fetchall() == [(14,)]
    may = "select bool_or(has_function_privilege(%s, oid, 'execute')) from pg_proc where proname = 'awsrel_impact'"
    assert [db.execute(may, [name]).fetchone() for name in ("analyst", "public")] == [(True,), (False,)]


@pytest.mark.parametrize("view", ["view reports.vpc_impact", "materialized view reports.last_changes"])
def test_a_view_that_the_role_may_not_re_create_stops_the_upgrade(db, dsn, role, view):
    load_release(dsn, role=role("awsrel"))
    db.execute(f"alter {view} owner to {role('analyst')}; grant select on all tables in schema public to analyst")
    before = objects(db), objects(db, "reports")
    with pytest.raises(awsrel_pg.Refused, match=f"re-create your {view}, and cannot: it belongs to role analyst"):
        awsrel_pg.run(make_conninfo(dsn, user="awsrel"))
    assert (objects(db), objects(db, "reports")) == before

    awsrel_pg.upgrade(dsn)  # An administrator may, and the job's role still owns all that is ours.
    assert awsrel_pg.run(make_conninfo(dsn, user="awsrel")).edges == len(edges(db))
    owners = """
        select relowner::regrole::text from pg_class where relname ~ '^awsrel_'
        union select proowner::regrole::text from pg_proc where proname ~ '^awsrel_'"""
    assert db.execute(owners).fetchall() == [("awsrel",)]


@pytest.mark.parametrize("by_default", [False, True])
def test_a_reader_keeps_the_old_questions_and_gains_no_details(db, dsn, role, by_default):
    role("analyst")
    if by_default:
        db.execute("alter default privileges in schema public grant select on tables to analyst")
    load_release(dsn)
    ours = [name for (name,) in db.execute("select tablename from pg_tables where tablename ~ '^awsrel_(?!transform)'")]
    db.execute(f"grant select on aws_resource_relationships, {', '.join(ours)} to analyst")
    awsrel_pg.run(dsn)
    ((vpc,),) = db.execute("select min(vpc_id) from aws_ec2_instances")

    with psycopg.connect(dsn, user="analyst", autocommit=True) as analyst:
        for call in (f"show('{vpc}')", f"impact('{vpc}')", f"find('{vpc}')", "diff()", "coverage()", "graph()"):
            assert analyst.execute(f"select from awsrel_{call}").rowcount > 0
        for call in (f"path('{vpc}', '{vpc}')", "unused(include_left_out => true)", "unused_kinds()", "dangling()"):
            analyst.execute(f"select from awsrel_{call}")
        assert analyst.execute("select has_table_privilege('awsrel_transform_key', 'select')").fetchone() == (False,)
        details = "select bool_or(has_table_privilege(oid, 'select')), bool_and(has_table_privilege(oid, 'select'))"
        details += " from pg_class where relkind = 'r' and relname ~ '^awsrel_detail_'"
        assert analyst.execute(details).fetchone() == (False, False)
        with pytest.raises(psycopg.Error, match="Only the role that runs awsrel-pg"):
            analyst.execute("select awsrel_grant_details('analyst')")
        db.execute("select awsrel_grant_details('analyst')")
        assert analyst.execute(details).fetchone() == (True, True)
        db.execute("select awsrel_revoke_details('analyst')")
        assert analyst.execute(details).fetchone() == (False, False)


def test_a_renamed_schema_of_the_release_is_repaired(db, dsn):
    load_release(dsn)
    db.execute("alter schema public rename to old; create schema public")
    awsrel_pg.upgrade(dsn, schema="old")
    assert db.execute("select from old.awsrel_diff()").rowcount == db.execute("table reports.last_changes").rowcount > 0


def test_a_question_waits_for_the_facts_of_the_whole_graph(db, dsn):
    load_release(dsn)
    awsrel_pg.run(dsn, shard="1/2")
    with pytest.raises(awsrel_pg.Refused, match="needs facts"):
        awsrel_pg.find("vpc", dsn)
    awsrel_pg.run(dsn, shard="2/2")
    assert awsrel_pg.find("vpc", dsn).rows
