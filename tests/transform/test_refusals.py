"""Failing closed, and what --allow-missing lets through."""

import json
import re

import pytest

from awsrel_pg.errors import Refused
from tests.transform.support import CASES, contents, step, values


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
        step("obfuscate_columns", "example", "extra.foo", "extra.#.foo", "tags.no.such.path"),
    )
    assert ['"tags.no.such.path" finds nothing' in warning for warning in summary.warnings] == [True]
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
def test_dropping_rows_too_late_warns(synced, publish, steps, warning):
    (given,) = publish(*steps).warnings
    assert given.startswith(f"Step {len(steps)} (drop_rows)")
    assert warning in given


def test_sensitive_columns_need_a_list_that_fits(synced, publish, tmp_path):
    sensitive, listed = {"kind": "obfuscate_sensitive_columns"}, tmp_path / "tables.json"
    with pytest.raises(Refused, match="needs --tables-json"):
        publish(sensitive, tables_json=[])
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


def test_a_path_or_value_that_no_row_has_earns_a_warning(db, publish):
    db.execute(
        """create table t as select gen_random_uuid() as _cq_id, true as hush, '{"Owner": "a"}'::jsonb as tags"""
    )
    db.execute("create table u as select _cq_id, false as hush, '{}'::jsonb as tags from t")
    for kind in ("obfuscate_columns", "remove_columns"):
        (warning,) = publish(step(kind, "*", "tags.Owner", "tags.owner")).warnings
        assert '"tags.owner" finds nothing in any row' in warning
    (warning,) = publish(step("drop_rows", "*", "hush", value="True")).warnings
    assert "drops no row" in warning
    assert "True" not in warning
    assert publish(step("drop_rows", "*", "hush", value="true")).warnings == []


def test_an_empty_target_address_is_not_the_default_database(synced, publish):
    with pytest.raises(Refused, match="--to-dsn is empty"):
        publish(to_dsn="")
