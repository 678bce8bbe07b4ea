"""The examples in the docs print what they show, and the reference names what there is."""

import dataclasses
import inspect
import re
import shlex
import shutil

import psycopg
import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from awsrel_pg.cli.commands.coverage import CAUSES
from awsrel_pg.questions.effects import EFFECTS
from awsrel_pg.questions.link_words import IMPLIED
from awsrel_pg.rules.unused import load_kinds
from tests.support import manual

DOCS = manual.ROOT / "docs"


def examples(language, page):
    return [code for its_language, code, _ in manual.examples(f"docs/{page}") if its_language == language]


@pytest.mark.parametrize(
    ("language", "code", "output"),
    [
        pytest.param(*example, id=f"{page}: {example[1].splitlines()[0][:50]}")
        for page in ("README.md", "docs/cookbook.md")
        for example in manual.examples(page)
    ],
)
def test_an_example_prints_what_is_shown(day2, tmp_path, language, code, output):
    shutil.copy(manual.ROOT / "awsrel_pg/demo/plan.json", tmp_path)
    assert manual.printed(language, code, day2, tmp_path) == (code if language == "console" else output)


def test_the_python_page_has_every_function_argument_and_field():
    page = (DOCS / "python.md").read_text(encoding="utf-8")
    names = set(awsrel_pg.__all__)
    for public in (getattr(awsrel_pg, name) for name in awsrel_pg.__all__):
        if inspect.isfunction(public) or dataclasses.is_dataclass(public):
            names |= set(inspect.signature(public).parameters)
    assert names - set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page)))) == set()


def test_the_reference_names_every_kind_and_cause():
    reference = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("unused.md", "changes.md"))
    assert [name for name in (*load_kinds(), *CAUSES) if f"`{name}`" not in reference] == []


@pytest.mark.parametrize("example", examples("console", "questions.md"), ids=lambda example: example.split()[2])
def test_the_walks_print_what_their_page_shows(day1, example):
    command, _, shown = example.removeprefix("$ awsrel-pg").partition("\n")
    result = CliRunner().invoke(app, shlex.split(command), env={"AWSREL_DSN": day1})
    printed = " ".join(result.output.split())
    assert [line for line in shown.splitlines() if " ".join(line.replace("│", "").split()) not in printed] == []


def test_the_walks_page_names_every_effect_and_implied_link(day1):
    page = (DOCS / "questions.md").read_text(encoding="utf-8")
    assert [name for name in (*EFFECTS, *IMPLIED) if f"| `{name}` |" not in page] == []
    with psycopg.connect(day1) as connection:
        assert connection.execute(*examples("sql", "questions.md")).fetchall()
