"""What a later version can do to the schema. Each test plays that version by editing the source that is installed."""

import pytest

import awsrel_pg
from awsrel_pg.db.connection import connect
from awsrel_pg.db.locks import Patience
from awsrel_pg.db.transactions import writing
from awsrel_pg.schema import logic
from awsrel_pg.schema.install import changing
from tests.support.runs import OLD, first_sync, next_sync, objects, problems
from tests.support.syncs import links

COUNTS = """
    create function awsrel_counts_body({arguments}) returns table ({columns}) language plpgsql stable as $$
    begin return query select {values} from awsrel_resources; end $$;"""
FIRST = {"arguments": "at_least integer default 0", "columns": "total bigint", "values": "count(*)"}


@pytest.fixture
def become(db, dsn, monkeypatch):
    """Upgrades to a version with one more script of logic, and one more revision."""
    first_sync(db)
    awsrel_pg.run(dsn)
    source = logic.scripts()

    def upgrade(script="", revision=""):
        monkeypatch.setattr(logic, "scripts", lambda: [*source, script or "select"])
        with connect(dsn) as connection, writing(connection, "public"), changing(connection, "public", Patience.BRIEF):
            connection.execute(revision)

    return upgrade


def test_a_column_is_added_and_dropped(db, dsn, become):
    db.execute("create view mine as select identifier from awsrel_show('q')")
    shown = db.execute("table mine").fetchall()
    for revision in ("add column z integer", "drop column z", "alter column counts type varchar"):
        become(revision=f"alter table awsrel_resources {revision}")
        assert db.execute("table mine").fetchall() == shown != []
    become(revision="alter table awsrel_detail_tags add column z integer")
    next_sync(db)
    assert awsrel_pg.run(dsn).added == 1


def test_a_dropped_function_stays_away(db, dsn, become):
    before = objects(db)
    become("create function awsrel_helper() returns int return 1;" + COUNTS.format(**FIRST))
    assert {name for _, name in objects(db) - before} == {
        "public.awsrel_helper()",
        "public.awsrel_counts_body(integer)",
        "public.awsrel_counts(integer)",
        "public.awsrel_counts_row",
    }
    become()
    awsrel_pg.upgrade(dsn)
    assert (objects(db), problems(dsn), links(db)) == (before, set(), OLD)


def test_an_answer_gains_a_column_under_a_view_that_we_may_not_touch(db, dsn, become):
    become(COUNTS.format(**FIRST))
    db.execute("create view mine as select * from awsrel_counts()")
    rule = "select xmin::text from pg_rewrite where ev_class = 'mine'::regclass"
    untouched = db.execute(rule).fetchall()
    become(COUNTS.format(**FIRST | {"columns": "total bigint, tables bigint", "values": "count(*), 2::bigint"}))
    assert (db.execute("table mine").fetchall(), db.execute(rule).fetchall()) == ([(3,)], untouched)
    assert db.execute("select * from awsrel_counts()").fetchall() == [(3, 2)]


@pytest.mark.parametrize(
    "change",
    [
        {"arguments": "at_least integer default 0, in_table text default null"},
        {"arguments": "fewest integer default 0"},
        {"columns": "total integer", "values": "count(*)::integer"},
    ],
)
def test_a_changed_signature_keeps_views_and_grants(db, become, role, change):
    become(COUNTS.format(**FIRST))
    db.execute(f"""
        create view mine as select total::numeric from awsrel_counts(1);
        revoke execute on function awsrel_counts from public;
        grant execute on function awsrel_counts to {role("analyst")}""")
    granted = "select proacl::text from pg_proc where proname = 'awsrel_counts'"
    before = db.execute(granted).fetchall()
    become(COUNTS.format(**FIRST | change))
    assert (db.execute("table mine").fetchall(), db.execute(granted).fetchall()) == ([(3,)], before)


def test_a_view_on_a_function_that_is_withdrawn_stops_the_upgrade(db, become):
    become(COUNTS.format(**FIRST))
    db.execute("create view mine as select * from awsrel_counts()")
    with pytest.raises(awsrel_pg.Refused, match=r"re-create your view mine.*awsrel_counts\(\) does not exist"):
        become()
    assert db.execute("table mine").fetchall() == [(3,)]


def test_new_details_go_to_the_readers_of_the_old_and_to_nobody_else(db, become, role):
    db.execute(f"alter default privileges grant select on tables to {role('analyst')}")
    db.execute(f"select awsrel_grant_details('{role('auditor')}')")
    become(
        "create or replace view awsrel_shown as table awsrel_detail_more; comment on view awsrel_shown is 'Public.'",
        revision="create table awsrel_detail_more (secret text)",
    )
    for relation in ("awsrel_detail_more", "awsrel_shown"):
        may = "select has_table_privilege('analyst', %(r)s, 'select'), has_table_privilege('auditor', %(r)s, 'select')"
        assert db.execute(may, {"r": relation}).fetchone() == (False, True)


def test_a_run_installs_changed_logic_and_refuses_newer_logic(db, dsn, become, monkeypatch):
    source = logic.scripts()
    monkeypatch.setattr(logic, "scripts", lambda: [*source, COUNTS.format(**FIRST)])
    assert problems(dsn) == {"old_revision"}
    awsrel_pg.run(dsn)
    assert db.execute("select * from awsrel_counts()").fetchall() == [(3,)]
    db.execute("update awsrel_logic set version = '0.10.0'")
    for function in (awsrel_pg.run, awsrel_pg.upgrade, awsrel_pg.status):
        with pytest.raises(awsrel_pg.Refused, match=r"version 0\.10\.0, newer than this awsrel-pg"):
            function(dsn)


def test_a_renamed_schema_answers_from_itself_though_its_old_name_is_reused(db, dsn, become):
    asked = "select split_part(identifier, ':', 6) from {}.awsrel_show('q')"
    assert db.execute(asked.format("public")).fetchall() == [("t",)]
    db.execute("alter schema public rename to old; create schema public")
    assert db.execute(asked.format("old")).fetchall() == [("t",)]
    next_sync(db)
    awsrel_pg.run(dsn)
    assert [db.execute(asked.format(schema)).fetchall() for schema in ("old", "public")] == [[("t",)], [("u",)]]
    assert db.execute("show search_path").fetchone() == ('"$user", public',)
    db.execute("delete from old.aws_resource_relationships")
    assert (problems(dsn, schema="old"), problems(dsn)) == ({"edited"}, set())


def test_cloudquerys_inventory_takes_nothing_of_ours(db, dsn):
    awsrel_pg.upgrade(dsn)
    taken = db.execute("""
        select table_name from information_schema.columns where table_name like 'aws_%s' and column_name = 'account_id'
        intersect
        select table_name from information_schema.columns where table_name like 'aws_%s' and column_name = 'arn'""")
    assert taken.fetchall() == []
