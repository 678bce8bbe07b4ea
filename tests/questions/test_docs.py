"""The examples in the docs run and find something, and the reference names what there is."""

import re
import shlex
from pathlib import Path

import psycopg
import pytest
from typer.testing import CliRunner

from awsrel_pg.cli import app
from awsrel_pg.cli.commands.coverage import CAUSES
from awsrel_pg.questions.effects import EFFECTS
from awsrel_pg.questions.link_words import IMPLIED
from awsrel_pg.rules.unused import load_kinds

DOCS = Path(__file__).parents[2] / "docs"


def examples(language, page="cookbook.md"):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("command", "".join(examples("console")).splitlines())
def test_commands(day2, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, shlex.split(command.removeprefix("$ awsrel-pg")), env={"AWSREL_DSN": day2})
    assert result.exit_code == 0, result.exception
    assert result.stdout.count("\n") > 2 or (tmp_path / "graph.html").exists()


@pytest.mark.parametrize("query", examples("sql"), ids=lambda query: query.partition("\n")[0])
def test_queries(day2, query):
    with psycopg.connect(day2) as connection:
        assert connection.execute(query).fetchall()


def test_python(day2, monkeypatch, capsys):
    monkeypatch.setenv("AWSREL_DSN", day2)
    (script,) = examples("python")
    exec(script, {})
    assert ":function:worker\n" in capsys.readouterr().out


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
