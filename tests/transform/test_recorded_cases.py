"""The cases recorded from CloudQuery's transformer, and those in which we depart from it."""

import copy

import pytest

from awsrel_pg.errors import Refused
from tests.transform.support import CASES, contents, marker, sha, values

CAUSES = {
    "refuse_missing_names_1": 'column for "pasword". Did you mean "password"',
    "refuse_missing_names_2": 'no table matches "vault_secret". Did you mean "vault_secrets"',
    "refuse_missing_names_3": '"spec_containers.image" misses values that are inside an array',
    "refuse_extended_paths_1": "a wildcard",
    "refuse_extended_paths_3": "a pipe",
    "refuse_extended_paths_4": "a query",
    "refuse_key_collapses_1": r'"k8s_core_pods" \("uid"\) would be the same',
    "refuse_key_collapses_2": r'"all_types" \("region"\) would be the same',
    "refuse_key_collapses_3": r'"vault_secret_versions" \("secret_name"\) would be the same',
    "refuse_unknown_fields_1": 'unknown key "table". Did you mean "tables"',
    "refuse_unknown_fields_2": 'unknown key "values". Did you mean "value"',
    "refuse_bad_template_unused": "not closed",
    "refuse_unknown_kind": 'unknown kind "hash_columns"',
    "refuse_no_columns": "missing required field `columns`",
    "refuse_empty_value": "missing required field `value`",
    "refuse_foreign_field": 'unknown key "name"',
    "refuse_include_sha_misplaced": 'unknown key "include_sha"',
    "refuse_unmatched_invalid": "'Drop' - at `unmatched`",
    "refuse_template_unknown_field": r'"\.Name", which is not supported',
    "refuse_obfuscate_list": r'"labels" of "all_types" is text\[\]',
    "refuse_case_on_uuid": '"ref" of "all_types" is uuid',
    "refuse_allowlist_unknown_column": 'no column for "absent"',
    "refuse_allowlist_key_dropped": '"uid" is in the primary key',
    "refuse_allowlist_key_integer": '"num" is in the primary key',
    "refuse_primary_key_absent": 'no column for "absent"',
    "refuse_primary_key_null": "would be NULL",
}


def named(expect):
    return [name for name, case in CASES.items() if case["expect"] == expect]


def test_every_case_publishes_what_cloudquery_wrote(synced, publish):
    """Each case replaces the one before, so this also takes the copy from shape to shape."""
    plain = contents(synced, "public")
    for name in named("same"):
        case = CASES[name]
        publish(*case["transformations"], allow_missing=name != "spec_full_example", like_cloudquery=True)
        assert contents(synced) == {table: plain[table] for table in case["unchanged"]} | case["changed"], name
    assert contents(synced, "public") == plain


@pytest.mark.parametrize("options", [{}, {"like_cloudquery": True}, {"dry_run": True}])
def test_refused_cases_name_the_step_and_the_cause_and_leave_nothing(synced, publish, options):
    for name in named("refused"):
        with pytest.raises(Refused, match=f"^Step 1 .*{CAUSES[name]}"):
            publish(*CASES[name]["transformations"], **options)
        assert values(synced, "select to_regnamespace('published')") == [None], name


@pytest.fixture
def described(synced, publish, request):
    """Publishes the case that the test is named after."""
    publish(
        *CASES[request.node.name.removeprefix("test_")]["transformations"], allow_missing=True, like_cloudquery=True
    )
    return synced


def example(db, column, schema="published"):
    return dict(db.execute(f"select id, {column} from {schema}.example").fetchall())


def edited(db, column, **edits):
    """The synced documents, with new values at `row={path: value}`. `...` deletes."""
    documents = copy.deepcopy(example(db, column, "public"))
    for row, changes in edits.items():
        for (*way, last), value in changes.items():
            node = documents[row]
            for key in way:
                node = node[key]
            if value is ...:
                del node[last]
            else:
                node[last] = value
    return documents


def test_each_described_case_has_a_test():
    assert {f"test_{name}" for name in named("described")} <= globals().keys()


def test_drop_rows_json_with_spaces(described):
    gone = "select region, seq from public.all_types except select region, seq from published.all_types"
    assert described.execute(gone).fetchall() == [("north", 1)]


def test_jsonb_spelling_whole(described):
    spelled = {
        "e1": '{"alpha":{"x":1,"y":2},"keep":true,"zeta":1}',
        "e2": '{"alpha":{"x":1,"y":[1,2]},"keep":true}',
        "e3": '{"alpha":[1000,1.50,0.0000001,0,12345678901234567890],"keep":1.0}',
        "e4": '{"alpha":"ß/<","keep":"ß"}',
        "e5": '{"alpha":"second","keep":null}',
    }
    hidden = {row: {"redacted_by_cloudquery": sha(text)} for row, text in spelled.items()}
    assert example(described, "raw_doc") == hidden | {"e6": None}


ALPHAS = {
    "e1": '{"x":1,"y":2}',
    "e2": '{"x":1,"y":[1,2]}',
    "e3": "[1000,1.50,0.0000001,0,12345678901234567890]",
    "e4": '"ß/<"',
    "e5": '"second"',
}


def test_jsonb_spelling_path(described):
    edits = {row: {("alpha",): marker(text)} for row, text in ALPHAS.items()}
    assert example(described, "raw_doc") == edited(described, "raw_doc", **edits)


def test_jsonb_spelling_collapse(described):
    edits = {row: {("alpha",): marker(text.replace("<", "\\u003c"))} for row, text in ALPHAS.items()}
    edits["e1"][("zeta",)] = marker("1")
    assert example(described, "raw_doc") == edited(described, "raw_doc", **edits)


def test_sensitive_after_rename(described, publish):
    publish({"kind": "obfuscate_sensitive_columns"}, to_schema="unrenamed", like_cloudquery=True)
    renamed = described.execute("select pw, cfg from published.vault_secrets order by name").fetchall()
    assert renamed == described.execute("select password, config from unrenamed.vault_secrets order by name").fetchall()
    assert renamed[0][0] == marker("made-up-password")
    assert renamed[0][1]["auth"] == {"user": "app", "token": marker('"t-1"')}


def test_remove_sparse_array(described):
    having = {"e1": [0, 1, 2], "e2": [1, 2], "e6": [0, 1, 3]}
    edits = {row: {("top_foo", index, "foo"): ... for index in indexes} for row, indexes in having.items()}
    assert example(described, "example_column") == edited(described, "example_column", **edits)
    variables = "select jsonb_path_query(spec_containers, '$[*].env[*]') from published.k8s_core_pods order by uid"
    assert [sorted(variable) for variable in values(described, variables)] == [
        ["name"], ["name"], ["name", "valueFrom"], ["name"], ["name", "valueFrom"],
    ]  # fmt: skip


def test_remove_path_null_column(described):
    assert example(described, "extra") == edited(described, "extra", e1={("foo",): ...}, e6={("foo",): ...})
    assert values(described, "select id from published.example where extra is null") == ["e2"]


def test_remove_at_sign_key(described):
    assert example(described, "tags") == edited(described, "tags", e3={("ops@corp",): ...})


def test_remove_two_indexes(described):
    left = {"e1": ["c"], "e2": ["漢字🎉"], "e3": [None]}
    edits = {row: {("foo", "bar"): rest} for row, rest in left.items()}
    assert example(described, "tags") == edited(described, "tags", **edits)


def test_trailing_hash(described):
    arrays = {"e1": '["a","b","c"]', "e2": '["<a&b>","ß","漢字🎉"]', "e3": "[12.5,true,null]"}
    edits = {row: {("foo", "bar"): [marker(text)] * 3} for row, text in arrays.items()}
    assert example(described, "tags") == edited(described, "tags", **edits)
    emptied = {row: {("top_foo",): []} for row in ("e1", "e2", "e3", "e6")}
    assert example(described, "example_column") == edited(described, "example_column", **emptied)


def test_obfuscate_last_element(described):
    last = {"e1": '"c"', "e2": '"漢字🎉"', "e3": "null"}
    edits = {row: {("foo", "bar", 2): marker(text)} for row, text in last.items()}
    assert example(described, "tags") == edited(described, "tags", **edits)


def test_allowlist_digit_keys(described):
    published = example(described, "example_column")
    assert published["e5"] == {"top_foo": {}}
    assert published["e2"] == {"top_foo": [{}, {"foo": "late1"}, {"foo": "late2"}]}


def test_uppercase_json_literals(described):
    published = example(described, "tags")
    assert published["e3"] == {
        "FOO": {"BAR": [12.5, True, None]}, "HELLO": None, "KEY_ONE": "K1", "KEY_TWO": "K2", "OPS@CORP": "PAGER",
    }  # fmt: skip
    assert published["e2"]["HELLO"] == 'İ "QUOTED"\nLINE\u2028END'


def test_field_names_in_any_case(described):
    titles = "select title from published.xkcd_comics where num < 3 order by num"
    assert values(described, titles) == ["GARDEN GNOMES", "STRAßE & GRÖßE ẞ"]


def test_numeric_value(described):
    assert values(described, "select num from published.xkcd_comics order by num") == [1, 4, 5, 6, 7]
