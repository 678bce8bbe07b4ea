"""The program around the commands: help, completion, errors, and what it imports."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from tests.support import cli

PROGRAM = typer.main.get_command(app)
COMMANDS = PROGRAM.list_commands(None)


def invoke(*arguments, **environment):
    return CliRunner().invoke(app, arguments, env={"COLUMNS": "80", **environment}, prog_name="awsrel-pg")


def test_the_help_lists_each_command_with_its_whole_summary_and_an_example():
    text = " ".join(invoke("-h").stdout.split())
    for name in COMMANDS:
        summary = " ".join(PROGRAM.get_command(None, name).help.partition("\n\n")[0].split())
        assert f"{name} {summary} $ " in text


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_fits_and_names_its_values_in_words(name):
    lines = invoke(name, "-h").stdout.splitlines()
    assert lines[0].startswith(f"Usage: awsrel-pg {name} [OPTIONS]")
    assert [line for line in lines if len(line) > 80 and "awsrel-pg" not in line] == []
    assert [line for line in lines if re.search(r"<(str|int|list|path)|\{[a-z]+\}", line)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_the_options_in_a_commands_examples_exist(name):
    command = PROGRAM.get_command(None, name)
    examples = re.findall(rf"awsrel-pg {name}\b(.*)", command.help.partition("Example: ")[2])
    used = {word for example in examples for word in shlex.split(example) if re.match("--?[a-z]", word)}
    assert examples
    assert used <= {flag for parameter in command.params for flag in parameter.opts}


def test_the_version():
    assert invoke("--version").stdout == f"awsrel-pg {awsrel_pg.__version__}\n"


@pytest.mark.parametrize(("typed", "offered"), [("dang", "dangling"), ("unused --base", "--baseline")])
def test_completion(typed, offered):
    words = {"COMP_WORDS": f"awsrel-pg {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert cli(env={"_AWSREL_PG_COMPLETE": "complete_bash", **words}).stdout.split() == [offered]


def test_a_misspelt_command_gets_a_suggestion():
    result = invoke("unusd")
    assert (result.exit_code, "Did you mean 'unused'" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["tables", "nonsense"], 'no question "nonsense"'), (["show"], "Missing argument"), (["show", "-x"], "-x")],
)
def test_with_notes_makes_errors_json(arguments, message):
    result = invoke(*arguments, "--with-notes")
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["exit_code"], message in printed["error"]) == (2, 2, True)


def test_an_error_is_wrapped():
    assert 40 < max(map(len, invoke("tables", "nonsense", COLUMNS="50").stderr.splitlines())) <= 50


def test_no_command_imports_anything_slow_until_it_runs():
    code = (
        "import sys; from awsrel_pg.cli import app; app(['-h'], standalone_mode=False);"
        "print(*{'psycopg', 'rich', 'yaml', 'msgspec', 'sqlalchemy'} & set(sys.modules), end='', file=sys.stderr)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr == ""
