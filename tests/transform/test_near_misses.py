"""A path also hides what its author meant, where a document spells or nests it in another way."""

import json
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awsrel_pg.transform.documents import PathEdit
from awsrel_pg.transform.paths import parse_entry
from awsrel_pg.transform.values import REDACTED
from tests.transform.support import keyed_marker, make_table, step, values

X = REDACTED


class Unwatched:
    def found(self, entry):
        pass

    crossed_an_array = found


def edited(document, *paths, removes=False):
    entries = [parse_entry(f"doc.{path}") for path in paths]
    return PathEdit(entries, None if removes else lambda _value: X, True, Unwatched()).apply(document, [])


@pytest.mark.parametrize(
    ("path", "document", "hidden", "removed"),
    [
        (
            "owner",
            {"Owner": "a", "OWNER ": "b", "owners": "c"},
            {"Owner": X, "OWNER ": X, "owners": "c"},
            {"owners": "c"},
        ),
        ("cost_center", {"CostCenter": 1, "cost-center": 2}, {"CostCenter": X, "cost-center": X}, {}),
        ("app.io/team", {"app.io/team": "a", "app": "b"}, {"app.io/team": X, "app": "b"}, {"app": "b"}),
        (
            "owner",
            [{"Key": "Owner", "Value": "a"}, {"Key": "env", "Value": "b"}],
            [{"Key": "Owner", "Value": X}, {"Key": "env", "Value": "b"}],
            [{"Key": "env", "Value": "b"}],
        ),
        ("DB", [{"name": "DB", "value": "a"}], [{"name": "DB", "value": X}], []),
        ("DB", ["DB=a", "PORT=1"], [X, "PORT=1"], ["PORT=1"]),
        ("#.Value", {"owner": "a"}, {"owner": X}, {}),
        ("a.#.b", {"a": {"x": {"b": 1, "c": 2}}}, {"a": {"x": {"b": X, "c": 2}}}, {"a": {"x": {"c": 2}}}),
        ("a.#.b", {"a": {"b": 1, "c": 2}}, {"a": {"b": X, "c": 2}}, {"a": {"c": 2}}),
        ("a.#", {"a": {"b": 1}}, {"a": {"b": X}}, {"a": {}}),
        ("a.#", {"a": "only"}, {"a": X}, {}),
        ("a.0.b", {"a": {"b": 1}}, {"a": {"b": X}}, {"a": {}}),
        ("a.b", {"a": [[{"B": 1}]]}, {"a": [[{"B": X}]]}, {"a": [[{}]]}),
        ("a.b", {"a": '{"b": 1, "c": 2}'}, {"a": f'{{"b":"{X}","c":2}}'}, {"a": '{"c":2}'}),
        ("b", '{"b": 1}', f'{{"b":"{X}"}}', "{}"),
        ("a.b", {"a": '{ "c":  2 }'}, {"a": '{ "c":  2 }'}, {"a": '{ "c":  2 }'}),
    ],
)
def test_each_kind_of_near_miss(path, document, hidden, removed):
    assert edited(json.loads(json.dumps(document)), path) == hidden
    assert edited(document, path, removes=True) == removed


def test_indexes_refer_to_the_document_as_it_came():
    document = {"a": [0, 1, 2], "A": "[0, 1, 2]"}
    assert edited(document, "a.0", "a.1", removes=True) == {"a": [2], "A": "[2]"}


DISGUISES = [
    lambda key, value: {key: value, "other": "kept"},
    lambda key, value: {key.upper(): value, "other": "kept"},
    lambda key, value: [{"Key": key.title(), "Value": value}, {"Key": "other", "Value": "kept"}],
    lambda key, value: [{key: value}, {"other": "kept"}],
    lambda key, value: json.dumps({key: value, "other": "kept"}),
    lambda key, value: quote(json.dumps({key: value, "other": "kept"})),
]


@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", "owner"]), st.sampled_from(DISGUISES)), min_size=1, max_size=4),
    st.booleans(),
)
def test_no_mix_of_disguises_lets_the_value_through_or_loses_its_neighbours(levels, removes):
    document = "sensitive"
    for key, disguise in reversed(levels):
        document = disguise(key, document)
    published = unquote(json.dumps(edited(document, ".".join(key for key, _ in levels), removes=removes)))
    assert ("sensitive" in published, published.count("kept")) == (False, len(levels))


def test_a_near_miss_gets_the_marker_of_an_exact_match(db, publish):
    make_table(db, "t", {"tags": {"owner": "ann"}}, {"tags": {"Owner": "ann"}})
    publish(step("obfuscate_columns", "t", "tags.owner"))
    marker = keyed_marker(db, '"ann"')
    assert values(db, "select tags from published.t order by _cq_id") == [{"owner": marker}, {"Owner": marker}]
