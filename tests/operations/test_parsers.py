"""Seeded properties of the parsers of ARNs and paths."""

import json
import re
import string
from contextlib import suppress
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from awsrel_pg.aws.arn import Arn
from awsrel_pg.errors import Refused
from awsrel_pg.resolve.arns import ArnPatterns
from awsrel_pg.resolve.references import ARN, TYPES
from awsrel_pg.resolve.strings import StringFinder
from awsrel_pg.rules.paths import FieldPath, ParsedRow, keys_to
from awsrel_pg.transform.paths import Each, parse_entry
from tests.support.rows import A, R, catalog, resolve
from tests.support.runs import T
from tests.support.syncs import queue

WORDS = st.text(string.ascii_letters + string.digits, min_size=1, max_size=12)
ARNS = st.builds(
    "arn:{}:{}:{}:{}:{}".format,
    st.sampled_from(["aws", "aws-cn", "aws-us-gov"]),
    st.sampled_from(["s3", "ec2", "execute-api"]),
    st.sampled_from(["", R]),
    st.sampled_from(["", A, "aws"]),
    st.builds(str.join, st.sampled_from("/:-_.@=+"), st.lists(WORDS, min_size=1, max_size=4)),
)
SCRAPS = st.lists(
    st.sampled_from([*':/*."\\{}[]$%, \n\0é', "arn:aws:", "ec2:", f"{R}:", f"{A}:", "vpc/", "vpc-0a1b2c3d", "s3://"])
    | ARNS
    | WORDS
).map("".join)
PATHS = st.lists(st.none() | WORDS, max_size=6)  # None is a list


@cache
def finder():
    return StringFinder(catalog(), TYPES)


@cache
def patterns():
    return ArnPatterns(catalog())


def wrapped(value, keys):
    for key in reversed(keys):
        value = [value] if key is None else {key: value}
    return value


def spelled(keys):
    return "column" + "".join("[]" if key is None else f".{key}" for key in keys)


@given(st.lists(st.tuples(ARNS, st.sampled_from([" ", ",", ";", "\n", '", "', ") (", ". "])), min_size=1))
def test_arns_in_a_text_are_found_exactly(parts):
    found = finder().find("".join(arn + separator for arn, separator in parts))
    assert [one.value for one in found if one.type == ARN] == [arn for arn, _ in parts]


@settings(max_examples=300)
@given(SCRAPS)
def test_the_shortcuts_agree_with_the_search_and_any_arn_found_can_be_read(text):
    found = finder().find(text)
    assert finder().whole(text) in (None, found)
    assert not found or (finder().may_hold(text) and finder().may_hold(json.dumps([text])))
    for arn in (one.value for one in found if one.type == ARN):
        assert all(part in arn for match in patterns().matches(Arn.parse(arn)) for part in match.parts.values())


@settings(max_examples=10)
@given(st.text(string.digits + "ABCDEF", min_size=40, max_size=40))
def test_an_arn_of_each_shape_is_read_back_as_its_table(word):
    def value(placeholder):
        name, _, length = placeholder[1].partition(":")
        return {"region": R, "account": A}.get(name, word[: int(length or 12)])

    for name, table in catalog().tables.items():
        if table.arn and table.target:
            arn = "arn:aws:" + re.sub(r"\{(.*?)\}", value, table.arn)
            assert name in {match.pattern.table for match in patterns().matches(Arn.parse(arn))}


@settings(max_examples=30)
@given(PATHS, PATHS)
def test_a_references_path_is_where_it_stands_even_in_json_inside_a_string(outer, inner):
    source = queue("q", column=json.dumps(wrapped(json.dumps(wrapped(T.cells["arn"], inner)), outer)))
    assert resolve(source, T).links(source) == {(spelled(outer + inner), T.node)}


@given(PATHS.filter(len))
def test_a_rules_path_finds_the_value_that_it_spells(keys):
    found = FieldPath(spelled(keys)).find(ParsedRow({"column": json.dumps(wrapped("it", keys))}))
    assert [(spot[0], keys_to(spot)) for spot in found] == [("it", ["column", *keys])]


@given(st.lists(st.just(Each.ELEMENT) | st.text(min_size=1)))
def test_any_key_can_be_escaped_in_a_transforms_path(keys):
    parts = ["#" if key is Each.ELEMENT else re.sub(r"\W", r"\\\g<0>", key) for key in keys]
    assert parse_entry(".".join(["column", *parts])).path == tuple(keys)


@settings(max_examples=300)
@given(st.text('ab.[]"=*#\\|@(', max_size=12))
def test_any_path_is_read_or_refused(text):
    with suppress(ValueError):
        assert FieldPath(text).find(ParsedRow({})) == []
    with suppress(Refused):
        assert text.startswith(parse_entry(text).column)
