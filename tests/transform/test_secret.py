"""The secret that hashes are keyed by, and what release 0.1.0 stored."""

import pytest
from psycopg.conninfo import make_conninfo

from awsrel_pg.errors import AwsrelError
from tests.support.release import load_release
from tests.transform.support import contents, everything, keyed_marker, make_table, sha, step, values

HIDE = step("obfuscate_columns", "*", "name", "tags")
AS_IN_THE_RELEASE = step("obfuscate_columns", "aws_iam_roles", "arn", include_sha=False)


def may_read(db, role):
    return values(db, f"select has_any_column_privilege('{role}', 'awsrel_transform_key', 'select')") == [True]


def test_markers_match_across_tables_and_runs_and_confirm_no_guess(db, publish):
    for table in ("a", "b"):
        make_table(db, table, {"name": "payroll", "tags": {"env": "prod"}})
    publish(HIDE)
    publish(HIDE, to_schema="again")
    names = values(db, "select name from published.a union select name from published.b union select name from again.a")
    assert names == [keyed_marker(db, "payroll")]
    assert [guess for guess in ("payroll", '{"env":"prod"}') if sha(guess) in everything(db)] == []


def test_default_privileges_do_not_reach_the_key(db, publish, role, caplog):
    analyst = role()
    db.execute(f"alter default privileges in schema public grant select on tables to {analyst}, public")
    make_table(db, "a", {"name": "payroll", "tags": {}})
    publish(HIDE)
    assert (may_read(db, analyst), caplog.messages) == (False, [])


def test_a_role_that_cannot_make_the_key_is_told_so(db, publish, dsn, role):
    make_table(db, "a", {"name": "payroll", "tags": {}})
    reader = role()
    db.execute(f"revoke create on schema public from public; grant select on a to {reader}")
    with pytest.raises(AwsrelError, match=r"Cannot read or create public\.awsrel_transform_key"):
        publish(HIDE, dsn=make_conninfo(dsn, user=reader))


@pytest.fixture
def release(db, dsn):
    load_release(dsn)
    return db


def test_a_key_that_the_release_exposed_is_repaired_and_its_copy_is_replaced_by_an_equal_one(
    release, publish, role, caplog
):
    analyst, by_column = role(), role()
    release.execute(f"""
        grant select on awsrel_transform_key to {analyst} with grant option;
        grant select (key) on awsrel_transform_key to {by_column}, public""")
    before = contents(release, "auditors")
    state = values(release, "select fingerprint from auditors.awsrel_transform_state")
    summary = publish(AS_IN_THE_RELEASE, to_schema="auditors", tables_json=[], like_cloudquery=True)
    assert (summary.rekeyed, contents(release, "auditors")) == (True, before)
    assert values(release, "select fingerprint from auditors.awsrel_transform_state") == state
    assert (may_read(release, analyst), may_read(release, by_column)) == (False, False)
    assert analyst in caplog.text


def test_the_releases_copy_keeps_its_ids_and_tables_under_the_new_defaults(release, publish):
    def ids():
        return {
            name: values(release, f"select _cq_id from auditors.{name} order by 1")
            for name in contents(release, "auditors")
        }

    before = ids()
    make_table(release, "okta_users", {"name": "ann"})
    summary = publish(AS_IN_THE_RELEASE, to_schema="auditors", allow_repeats=["*.*"])
    assert (summary.left_out, summary.dropped, ids()) == (["okta_users"], [], before)
