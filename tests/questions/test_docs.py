"""The cookbook's examples run and find something, and the reference names what there is."""

import re
import shlex
from pathlib import Path

import psycopg
import pytest
from typer.testing import CliRunner

from awsrel_pg.cli import app
from awsrel_pg.cli.commands.coverage import CAUSES
from awsrel_pg.rules.unused import load_kinds

DOCS = Path(__file__).parents[2] / "docs"


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / "cookbook.md").read_text(encoding="utf-8"), re.M | re.S)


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
