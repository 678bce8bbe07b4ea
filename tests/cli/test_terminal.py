"""Lines and tables fit the screen, lose nothing, and keep other people's text as text."""

import io
import os
import re
from contextlib import redirect_stdout
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from awsrel_pg.cli.terminal import Line, Span, print_lines, print_table, say

ARN = "arn:aws:lambda:us-east-1:111122223333:function:api"
ROWS = [
    {"resource": Span("my queue", "bold", whole=True), "empty": None, "why": "nothing has read from it for a year"},
    {"resource": "通知", "empty": "", "why": "unused"},
]
HOSTILE = "[bold]x[/] :smile: {0} \x1b[2J\x1b]0;title\x07\n\x9b\u202e"


def printed(function, *arguments, **environment):
    variables = {name: str(value) for name, value in environment.items()}
    with mock.patch.dict(os.environ, variables, clear=True), redirect_stdout(io.StringIO()) as file:
        function(*arguments)
    return file.getvalue().splitlines()


def test_a_pipe_gets_one_line_for_each_row():
    assert printed(print_table, ROWS) == [
        "resource  why",
        "my queue  nothing has read from it for a year",
        "通知      unused",
    ]


def test_one_long_line_does_not_push_the_other_reasons_off_the_screen():
    lines = [Line("a" * 28, "first"), Line("b", "second"), Line("cc", "third")]
    assert printed(print_lines, lines, COLUMNS=30) == ["a" * 28, "  first", "b   second", "cc  third"]


def test_cells_wrap_to_fit():
    assert printed(print_table, ROWS, COLUMNS=32) == [
        "resource  why",
        "my queue  nothing has read from",
        "            it for a year",
        "通知      unused",
    ]


def test_rows_become_blocks_rather_than_break_an_identifier():
    assert printed(print_table, [{"resource": ARN, "region": "us-east-1", "note": None}] * 2, COLUMNS=40) == [
        ARN, "  region  us-east-1", "", ARN, "  region  us-east-1",
    ]  # fmt: skip


def test_a_reason_goes_below_its_thing_where_there_is_no_room():
    lines = [Line("queue jobs", "dead_letter", "├─ ", "│    "), Line("topic", "a.rather.long.field.name", "└─ ")]
    assert printed(print_lines, lines, COLUMNS=30) == [
        "├─ queue jobs  dead_letter",
        "└─ topic",
        "     a.rather.long.field.name",
    ]


words = st.text("abc通-/:", min_size=1, max_size=30)
cells = st.lists(words, min_size=1, max_size=6).map(" ".join)


@given(st.lists(st.fixed_dictionaries(dict.fromkeys("XYZ", cells)), min_size=1, max_size=4), st.integers(20, 120))
def test_every_word_is_printed_whole_and_only_a_lone_word_is_too_wide(rows, width):
    lines = [[word for word in line.split() if word not in "XYZ"] for line in printed(print_table, rows, COLUMNS=width)]
    wanted = [word for row in rows for cell in row.values() for word in cell.split()]
    assert sorted(word for line in lines for word in line) == sorted(wanted)
    too_wide = [line for line in printed(print_table, rows, COLUMNS=width) if cell_len(line) > width]
    assert all(len(re.sub("[XYZ]", "", line).split()) == 1 for line in too_wide)


@pytest.mark.parametrize("columns", [25, 60, 200])
@pytest.mark.parametrize(
    "function",
    [
        lambda text: say(Span(text, "red")),
        lambda text: print_table([{"name": Span(text, "red"), "other": text}]),
        lambda text: print_lines([Line(Span(text, "red"), text)]),
    ],
)
def test_text_is_neither_markup_nor_control_codes(function, columns):
    coloured = "\n".join(printed(function, HOSTILE, COLUMNS=columns, FORCE_COLOR=1, TERM="xterm"))
    plain = re.sub(r"\x1b\[[0-9;]*m", "", coloured)
    assert "\x1b[31m" in coloured
    assert all(map(str.isprintable, plain.split("\n")))
    assert {"[bold]x[/]", ":smile:", "{0}", r"\x1b[2J\x1b]0;title\x07\n\x9b\u202e"} <= set(plain.split())


@pytest.mark.parametrize("environment", [{}, {"FORCE_COLOR": 1, "NO_COLOR": 1}, {"FORCE_COLOR": 1, "TERM": "dumb"}])
def test_where_there_is_no_colour(environment):
    assert printed(say, Span("gone", "bold red"), **environment) == ["gone"]
