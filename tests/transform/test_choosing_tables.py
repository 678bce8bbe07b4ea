"""Tables that are left out, that are new, or that are absent for a run."""

import pytest
from psycopg.conninfo import make_conninfo

from awsrel_pg.errors import Refused
from tests.transform.support import contents, make_table, step, values

PREFIX_NAMES = {"kind": "change_table_names", "new_table_name_template": "p_{{.OldName}}"}


@pytest.fixture(autouse=True)
def tables(db):
    for name in ("keys", "vaults"):
        make_table(db, name, {"name": "a"}, {"name": "b"})


def test_a_table_that_is_left_out_can_neither_fail_a_step_nor_need_a_privilege(db, publish, dsn, role):
    db.execute("create table odd (_cq_id uuid, name int, pin text)")
    reader = role()
    db.execute(f"grant select on keys, vaults to {reader}")
    steps = [step("obfuscate_columns", "*", "name"), step("remove_columns", "odd", "pin")]
    summary = publish(*steps, skip_tables=["odd"], dsn=make_conninfo(dsn, user=reader), dry_run=True)
    assert [table.table for table in summary.tables] == ["keys", "vaults"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"skip_tables": ["vault"]}, 'Did you mean "vaults"'),
        ({"tables": [""]}, 'no table matches ""'),
        ({"skip_tables": ["*"]}, "leave no table"),
    ],
)
def test_a_selection_that_misses_is_refused(publish, options, cause):
    with pytest.raises(Refused, match=cause):
        publish(**options)


def test_a_new_table_is_left_out_until_it_is_accepted(db, publish):
    publish()
    make_table(db, "keys_bak", {"name": "a"})
    for options in ({"dry_run": True}, {}, {}):
        summary = publish(PREFIX_NAMES, **options)
        assert (summary.left_out, "keys_bak" in summary.warnings[0]) == (["keys_bak"], True)
    assert list(contents(db)) == ["p_keys", "p_vaults"]
    publish(accept_new_tables=True)
    assert (publish().left_out, list(contents(db))) == ([], ["keys", "keys_bak", "vaults"])


def test_a_table_stays_out_when_its_option_is_forgotten(db, publish):
    publish()
    assert publish(skip_tables=["vaults"]).dropped == ["vaults"]
    assert (publish().left_out, list(contents(db))) == (["vaults"], ["keys"])
    with pytest.raises(Refused, match="had none of these tables"):
        publish(tables=["vaults"])


@pytest.mark.parametrize("like_cloudquery", [False, True])
def test_policies_and_grants_outlast_an_absent_source(db, publish, role, like_cloudquery):
    publish(PREFIX_NAMES, like_cloudquery=like_cloudquery)
    analyst = role()
    db.execute(f"""
        grant usage on schema published to {analyst};
        grant select on published.p_vaults to {analyst};
        alter table published.p_vaults enable row level security;
        create policy only_a on published.p_vaults using (name = 'a');
        alter table vaults rename to awsrel_away""")
    summary = publish(PREFIX_NAMES, like_cloudquery=like_cloudquery)
    assert (summary.emptied, summary.dropped, contents(db)["p_vaults"]["rows"]) == (["p_vaults"], [], [])
    db.execute("alter table awsrel_away rename to vaults")
    publish(PREFIX_NAMES, like_cloudquery=like_cloudquery)
    db.execute(f"set role {analyst}")
    assert values(db, "select name from published.p_vaults") == ["a"]


def test_the_copy_of_an_absent_table_goes_when_it_is_skipped(db, publish):
    publish(PREFIX_NAMES)
    db.execute("drop table vaults")
    assert publish(PREFIX_NAMES).emptied == ["p_vaults"]
    assert publish(PREFIX_NAMES, skip_tables=["vaults"]).dropped == ["p_vaults"]


def test_a_new_name_does_not_shed_a_policy(db, publish):
    publish()
    db.execute("alter table published.keys enable row level security")
    with pytest.raises(Refused, match="row-level policies would be lost"):
        publish(PREFIX_NAMES)
