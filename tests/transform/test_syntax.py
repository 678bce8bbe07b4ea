"""Paths, templates and the spelling of values, without a database."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awsrel_pg.errors import Refused
from awsrel_pg.transform.paths import Each, parse_entry
from awsrel_pg.transform.table_names import parse_template
from awsrel_pg.transform.values import equals


@given(st.lists(st.text(min_size=1) | st.just(Each.ELEMENT), min_size=1))
def test_any_key_can_be_escaped(path):
    spelled = ["#" if key is Each.ELEMENT else re.sub(r"\W", r"\\\g<0>", key) for key in path]
    assert parse_entry(".".join(["doc", *spelled])).path == tuple(path)


def test_an_allowlist_keeps_most_backslashes():
    assert parse_entry(r"doc.a\.b\/c.\*", allowlist=True).path == (r"a.b\/c", "*")


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("doc.a?", "a wildcard"),
        ("doc|a", "a pipe"),
        ('doc.#(a=="*")#', "a query"),
        ("doc.@values", "a modifier"),
        ("doc.[a,b]", "a multipath"),
        ("doc.", "an empty segment"),
        ("doc.a\\", "a final backslash"),
    ],
)
def test_other_path_syntax_is_refused_by_name(text, feature):
    with pytest.raises(Refused, match=f"has {feature},"):
        parse_entry(text)


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("{{slice .OldName 0 3}}", "aws"),
        ('{{slice .OldName 4 | printf "%s_%s%%" "x"}}', "x_vpcs%"),
        ('{{if eq .OldName "a" "aws_vpcs"}}{{if eq 1 2}}x{{end}}y{{else}}z{{end}}', "y"),
        ('a\n{{- "}}|" -}}\n b }}', "a}}|b }}"),
    ],
)
def test_templates(template, name):
    assert parse_template(template)("aws_vpcs") == name


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{lower .OldName}}", '"lower"'),
        ("{{len .OldName}}", '"len"'),
        ("{{/* why */}}", '"/*"'),
        ("{{$x := 1}}", '"$x"'),
        ("{{range .OldName}}{{end}}", '"range"'),
        ("{{if .OldName}}", "if without an end"),
        ("{{end}}", "end without an if"),
        ("{{}}", "empty action"),
        ('{{printf "%d" 1}}', "no other verb"),
        ("{{slice .OldName 9}}", "past the end"),
    ],
)
def test_other_template_syntax_is_refused_by_name(template, cause):
    with pytest.raises(Refused, match=re.escape(cause)):
        parse_template(template)("aws_vpcs")


@given(st.lists(st.sampled_from(["{{", "}}", " ", "-", '"', "\\", "|", "%s", "1", "if ", "else", "end", "slice ",
                                 "printf ", "eq ", ".OldName "])))  # fmt: skip
def test_a_template_gives_a_name_or_a_refusal(pieces):
    with suppress(Refused):
        assert isinstance(parse_template("".join(pieces))("aws_vpcs"), str)


@pytest.mark.parametrize(
    ("column_type", "cell", "value", "other"),
    [
        ("double precision", b"1234567.5", "1.2345675e+06", "1234567.5"),
        ("double precision", b"0.0001", "0.0001", "1e-04"),
        ("double precision", b"0", "0", "0.0"),
        ("double precision", b"-Infinity", "-Inf", "-Infinity"),
        ("real", b"NaN", "NaN", "nan"),
        ("timestamp without time zone", b"2024-03-01 12:00:00.12", "2024-03-01T12:00:00.12Z", "2024-03-01T12:00:00Z"),
        ("timestamp with time zone", b"2024-03-01 12:00:00+00", "2024-03-01T12:00:00Z", "2024-03-01 12:00:00+00"),
        ("date", b"2024-03-01", "2024-03-01", "2024-03-01T00:00:00Z"),
        ("inet", b"2001:db8::1", "2001:db8::1/128", "2001:db8::1"),
        ("inet", b"192.0.2.77/24", "192.0.2.77/24", "192.0.2.0/24"),
        ("text", b"\\\\N\\t", "\\N\t", None),
        ("jsonb", b'{"b": 1.50, "aa": [1]}', '{"aa":[1],"b":15e-1}', '{"aa":[true],"b":1.5}'),
    ],
)
def test_what_drop_rows_compares(column_type, cell, value, other):
    assert (equals(column_type, value)(cell), equals(column_type, other)(cell)) == (True, False)
