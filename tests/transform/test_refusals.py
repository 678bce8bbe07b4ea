"""Failing closed, and what --allow-missing lets through."""

import json
import re

import pytest
from psycopg.conninfo import make_conninfo

from awsrel_pg.config import load
from awsrel_pg.errors import Refused
from awsrel_pg.transform import transform
from tests.transform.support import CASES, contents, make_table, step, values


def rename_table(table, template):
    return {"kind": "change_table_names", "tables": [table], "new_table_name_template": template}


RENAME_COLUMN = step("rename_column", "vault_secrets", name="password", value="pw")
RENAME_TABLE = rename_table("vault_secrets", "secrets")

UNLESS_ALLOWED = [
    ([step("remove_columns", "vault_secrets", "title")], 'none of its tables has a column for "title"'),
    ([step("remove_columns", "gcp_*", "name")], 'no table matches "gcp_*"'),
    ([step("obfuscate_columns_except", "pods", "uid")], 'no table matches "pods"'),
    ([step("obfuscate_sensitive_columns", "vault")], 'no table matches "vault"'),
    ([step("drop_rows", "xkcd_comics", "yaer", value="2023")], 'Did you mean "year"?'),
    ([step("drop_rows", "example", "extra.foo", value="bar")], 'column for "extra.foo"'),
    ([RENAME_COLUMN, step("obfuscate_columns", "*", "password")], 'renamed "password" to "pw"'),
    ([RENAME_TABLE, step("remove_columns", "vault_*", "name")], 'renamed "vault_secrets" to "secrets"'),
    ([RENAME_TABLE, step("obfuscate_columns_except", "vault_secrets", "name")], 'renamed "vault_secrets"'),
    ([step("remove_columns", "k8s_core_pods", "spec_containers.#.env.value")], "List it with a #"),
    ([step("obfuscate_columns", "example", "extra.foo")], "List it with a #"),  # only one row has an array there
]
ALWAYS = [
    ([step("remove_columns", "xkcd_comics", "title.x")], "the column is text, not JSON"),
    ([step("remove_columns", "*", "*")], "a wildcard"),
    ([step("obfuscate_columns_except", "example", "id", "tags.*")], "a wildcard"),
    ([step("obfuscate_columns_except", "k8s*", "name", unmatched="redact", include_sha=False)], "in the primary key"),
    (
        [step("add_primary_keys", "example", "tags"), step("obfuscate_columns_except", "example", "id", "tags.a")],
        "key of",
    ),
    ([step("add_column", "example", name="tags", value="x")], 'already has a column "tags"'),
    ([step("add_current_timestamp_column", "example", name="ctid")], 'already has a column "ctid"'),
    ([step("rename_column", "example", name="tags", value="words")], 'already has a column "words"'),
    ([step("rename_column", "example", name="tags", value="é" * 32)], "1 to 63 bytes"),
    ([rename_table("vault_*", "vault")], 'would both be named "vault"'),
    ([rename_table("example", "{{slice .OldName 7}}")], "1 to 63 bytes"),
    ([rename_table("example", "awsrel_{{.OldName}}")], "reserved"),
    ([step("drop_rows", "all_types", "flag", value=True)], "got `bool` - at `value`. Put quotes around it."),
    ([{"kind": "remove_columns", "columns": "title"}], "Expected `array`, got `str` - at `columns`"),
    ([{"kind": "remove_columns", "columns": ["title"], "table": None}], 'unknown key "table"'),
    (["remove_columns"], "has no kind"),
]


def refused(steps, cause):
    return pytest.raises(Refused, match=f"^Step {len(steps)} .*{re.escape(cause)}")


def test_missing_names_are_refused_unless_allowed(synced, publish):
    for steps, cause in UNLESS_ALLOWED:
        with refused(steps, cause):
            publish(*steps)
        assert len(publish(*steps, allow_missing=True).tables) == 6


def test_other_faults_are_refused_even_then(synced, publish):
    for steps, cause in ALWAYS:
        with refused(steps, cause):
            publish(*steps, allow_missing=True)
    assert contents(synced) == {}


def test_a_table_needs_a_column(db, publish):
    db.execute("create table bare (_cq_id uuid)")
    with pytest.raises(Refused, match='no column of "bare" would be left'):
        publish(step("remove_columns", "bare", "_cq_id"))


def test_names_that_are_gone_or_that_only_some_tables_have_are_fine(synced, publish):
    summary = publish(
        step("remove_columns", "*", "password"),
        step("obfuscate_columns", "*", "password"),
        step("uppercase", "absent", "absent"),
        step("obfuscate_columns", "example", "extra.foo", "extra.#.foo"),
    )
    assert summary.warnings == []
    assert values(synced, "select id from published.example where extra::text ~* 'bar'") == []


@pytest.mark.parametrize(
    ("steps", "warning"),
    [
        (CASES["spec_full_example"]["transformations"], 'renamed "xkcd_comics" to "cq_sync_xkcd_comics"'),
        ([RENAME_COLUMN, step("drop_rows", "*", "password", value="")], 'renamed "password" to "pw"'),
        ([step("remove_columns", "*", "year"), step("drop_rows", "*", "year")], 'removed "year"'),
        ([step("obfuscate_columns", "*", "year"), step("drop_rows", "*", "year", value="2023")], 'hid "year"'),
    ],
)
def test_dropping_rows_too_late_is_refused_where_cloudquery_goes_on(synced, publish, steps, warning):
    with refused(steps, warning):
        publish(*steps)
    (given,) = publish(*steps, like_cloudquery=True).warnings
    assert given.startswith(f"Step {len(steps)} (drop_rows)")
    assert warning in given


def test_sensitive_columns_need_a_list_that_fits(synced, publish, tmp_path):
    sensitive, listed = {"kind": "obfuscate_sensitive_columns"}, tmp_path / "tables.json"
    with pytest.raises(Refused, match="needs --tables-json"):
        publish(sensitive, tables_json=[], like_cloudquery=True)
    for text, cause in [("{}", "is not the __tables.json"), ('[{"name": "other"}]', "does not list 6 of its 6 tables")]:
        listed.write_text(text)
        with pytest.raises(Refused, match=cause):
            publish(sensitive, tables_json=[listed])
    child = {"name": "vault_secret_versions", "sensitive_columns": ["comment", "only_in_a_later_version"]}
    listed.write_text(json.dumps([{"name": "vault_secrets", "relations": [child]}]))
    summary = publish(rename_table("*", "p_{{.OldName}}"), sensitive, tables_json=[listed])
    assert {table.table: table.hidden for table in summary.tables if table.hidden} == {child["name"]: ["comment"]}
    assert ["does not list 4 of its 6 tables" in warning for warning in summary.warnings] == [True]


@pytest.mark.parametrize(
    "steps",
    [
        [step("obfuscate_columns", "*", "${HIDDEN}")],
        [step("obfuscate_columns", "*", "tags.${HIDDEN}*")],
        [step("obfuscate_columns", "${HIDDEN}", "name")],
        [step("obfuscate_columns_except", "*", "name", unmatched="${HIDDEN}")],
        [step("drop_rows", "*", "absent", value="made-up-password")],
        [rename_table("example", "{{ ${HIDDEN} }}")],
        [{"kind": "${HIDDEN}"}],
        [step("remove_columns", "vault_secrets", "_cq_id"), step("add_primary_keys", "vault_secrets", "password")],
    ],
)
def test_no_refusal_quotes_a_value(synced, publish, monkeypatch, steps):
    monkeypatch.setenv("HIDDEN", "made-up-password")
    with pytest.raises(Refused) as refusal:
        publish(*steps)
    assert "made-up-password" not in str(refusal.value)


@pytest.mark.parametrize(
    ("missing", "cause"),
    [
        (step("obfuscate_columns", "*", "tags.Owner", "tags.onwer"), '"tags.onwer" finds nothing in any row'),
        (step("remove_columns", "*", "tags.onwer"), '"tags.onwer" finds nothing in any row'),
        (step("drop_rows", "*", "stage", value="Staging"), "drops no row"),
        (step("drop_rows", "*", "stage"), "drops no row"),
    ],
)
def test_a_path_or_value_that_no_row_has_is_refused(db, publish, missing, cause):
    make_table(db, "t", {"stage": "staging", "tags": {"Owner": "a"}})
    make_table(db, "u", {"stage": "live", "tags": {}})
    for dry_run in (True, False):
        with refused([missing], cause) as refusal:
            publish(missing, dry_run=dry_run)
        assert ("Staging" in str(refusal.value), contents(db)) == (False, {})
    (warning,) = publish(missing, allow_missing=True).warnings
    assert cause in warning


def test_a_path_or_value_that_only_dropped_rows_have_is_not_missing(db, publish):
    make_table(
        db, "t", {"stage": "test", "team": "a", "tags": {"owner": "a"}}, {"stage": "live", "team": "b", "tags": {}}
    )
    steps = [step("drop_rows", "t", "stage", value="test"), step("drop_rows", "t", "team", value="a")]
    summary = publish(*steps, step("remove_columns", "t", "tags.owner"))
    assert (summary.warnings, summary.tables[0].rows) == ([], 1)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("[]", "has no steps"),
        ("[{kind: drop_rows, columns: [stage], value: ${EMPTY}}]", "${EMPTY} gives no value"),
        ('[{kind: drop_rows, columns: [stage], value: "${EMPTY}"}]', "${EMPTY} gives no value"),
    ],
)
def test_a_config_that_says_nothing_is_refused(db, dsn, tmp_path, monkeypatch, steps, cause):
    monkeypatch.setenv("EMPTY", "")
    make_table(db, "t", {"stage": "test"}, {"stage": ""}, {"stage": None})
    path = tmp_path / "empty.yml"
    path.write_text(f"kind: transformer\nspec: {{name: a, path: cloudquery/basic, spec: {{transformations: {steps}}}}}")
    with pytest.raises(Refused, match=re.escape(cause)):
        transform(load([path]), dsn=dsn, to_schema="published")
    for way_through in ("allow_missing", "like_cloudquery"):
        assert transform(load([path]), dsn=dsn, to_schema="published", **{way_through: True}).tables


def test_a_dry_run_needs_no_write_privilege_and_finds_what_a_real_run_would(synced, publish, dsn, role):
    publish()
    reader = role()
    synced.execute(f"""
        grant usage on schema published to {reader};
        grant select on all tables in schema public, published to {reader};
        alter role {reader} set default_transaction_read_only = on""")
    as_reader = {"dsn": make_conninfo(dsn, user=reader), "dry_run": True}
    assert publish(**as_reader) == publish()
    hide = step("obfuscate_columns", "vault_secrets", "password")
    assert publish(hide, **as_reader, to_schema="other") == publish(hide, to_schema="other")

    synced.execute("""
        create view published.report as select password from published.vault_secrets;
        create index on published.vault_secrets (cert)""")
    assert publish(step("remove_columns", "vault_secrets", "cert"), dry_run=True).tables
    for stricter in (step("remove_columns", "vault_secrets", "password"), rename_table("vault_secrets", "secrets")):
        with pytest.raises(Refused, match=r"view published\.report depends on") as real:
            publish(stricter)
        with pytest.raises(Refused) as dry:
            publish(stricter, dry_run=True)
        assert str(dry.value) == str(real.value)


def test_an_empty_target_address_is_not_the_default_database(synced, publish):
    with pytest.raises(Refused, match="--to-dsn is empty"):
        publish(to_dsn="")
