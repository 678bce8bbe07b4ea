"""The questions at the terminal, and from other roles and schemas."""

import csv
import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import partial

import psycopg
import pytest
from psycopg import sql
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from awsrel_pg.cli.answers import Output
from awsrel_pg.cli.commands.impact import print_impact
from awsrel_pg.cli.commands.show import print_show
from awsrel_pg.cli.options import Format
from tests.questions.estates import HOSTILE_NAMES, build, group, instance, names, volume
from tests.support import cli
from tests.support.rows import A, R, row

QUEUE = f"arn:aws:sqs:{R}:{A}:jobs"
QUESTIONS = {
    "show": [QUEUE],
    "impact": [QUEUE],
    "path": [QUEUE, f"acme-prod-assets-{R}"],
    "unused": [],
    "dangling": [],
    "diff": [],
    "coverage": [],
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_format_prints_what_the_function_returns(day2, question):
    def printed(output_format):
        result = CliRunner().invoke(app, [question, *QUESTIONS[question], "--dsn", day2, "--format", output_format])
        assert result.exit_code == 0, result.exception
        return result.stdout

    with psycopg.connect(day2) as connection:
        call = sql.SQL("select json_agg(q) from {}({}) q").format(
            sql.Identifier(f"awsrel_{question}"), sql.SQL(", ").join(QUESTIONS[question])
        )
        (rows,) = connection.execute(call).fetchone()
    assert json.loads(printed("json")) == rows
    assert {"table", "cq_id", "identifier"} <= set(rows[0])
    assert [one["cq_id"] for one in csv.DictReader(printed("csv").splitlines())] == [one["cq_id"] for one in rows]
    assert rows[-1].get("source_column", "unused") in printed("table")


def test_show_prints_a_tree(dsn, capsys):
    build(dsn, [group(1, 2), group(2, 3), group(3), group(4, tags={"see": "sg-00000000000000001"})])
    print_show(awsrel_pg.show("g1", dsn, depth=2))
    assert [" ".join(line.split()) for line in capsys.readouterr().out.replace("0" * 16, "").splitlines()] == [
        f"security group g1 (sg-1) in {A}, {R}",
        "├─→ security group g2 (sg-2) ip_permissions[].UserIdGroupPairs[].GroupId",
        "│ └─→ security group g3 (sg-3) ip_permissions[].UserIdGroupPairs[].GroupId",
        "└─← security group g4 (sg-4) tags.see (mention)",
    ]


def test_a_cut_impact_gives_no_total(day1, capsys):
    print_impact(awsrel_pg.impact(QUEUE, day1, limit=2))
    assert capsys.readouterr().out.startswith("At least 2 resources depend on it.\n")


@pytest.mark.parametrize("command", ["export", "draw"])
@pytest.mark.parametrize("option", [("--depth", 2), ("--table", "sqs_queues")])
def test_an_option_that_needs_a_resource_is_not_ignored(day1, tmp_path, command, option):
    result = cli(command, *option, "-o", tmp_path / "graph", "--dsn", day1)
    assert (result.returncode, "apply only to a resource" in result.stderr) == (2, True)


def test_export_takes_a_dash_for_stdout_and_does_not_guess_at_a_suffix(day1, tmp_path):
    assert cli("export", QUEUE, "-o", "-", "--dsn", day1, cwd=tmp_path).stdout.startswith("table,cq_id,")
    refused = cli("export", "-o", tmp_path / "graph.json", "--dsn", day1)
    assert (refused.returncode, 'no format ".json"' in refused.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_an_ambiguous_resource_exits_2_with_its_candidates(day1):
    result = cli("show", "jobs", "--dsn", day1, "--format", "json")
    assert (result.returncode, result.stdout) == (2, "")
    assert QUEUE in result.stderr


def test_notes_follow_the_log_format(day1):
    lines = cli("impact", QUEUE, "--dsn", day1, "--log-format", "json").stderr.splitlines()
    assert {json.loads(line)["event"] for line in lines} == {"note"}


def test_a_baseline_from_one_sync_accepts_the_same_findings_in_the_next(day1, day2, tmp_path):
    def dangling(dsn, *options):
        return CliRunner().invoke(app, ["dangling", "--dsn", dsn, "--format", "json", "--check", *options])

    def fields(rows):
        return {(row["identifier"], row["source_column"], row["target_identifier"]) for row in rows}

    (tmp_path / "accepted.json").write_text(dangling(day1).stdout)
    same, later = (dangling(dsn, "--baseline", str(tmp_path / "accepted.json")) for dsn in (day1, day2))
    assert (same.exit_code, json.loads(same.stdout), later.exit_code) == (0, [], 4)
    assert fields(json.loads(later.stdout)) == fields(awsrel_pg.dangling(day2)) - fields(awsrel_pg.dangling(day1))


def test_with_notes_gives_the_time_of_the_sync_and_the_resource_that_was_meant(day1):
    printed = json.loads(CliRunner().invoke(app, ["show", QUEUE, "--dsn", day1, "--with-notes"]).stdout)
    with psycopg.connect(day1) as connection:
        ((synced_at,),) = connection.execute("select max(_cq_sync_time) from aws_sqs_queues")
    assert (printed["synced_at"], printed["resource"]["identifier"]) == (f"{synced_at.isoformat()}+00:00", QUEUE)


def test_an_account_is_called_by_its_name_in_the_organisation(dsn, capsys):
    arn = f"arn:aws:organizations::999999999999:account/o-abcdefghij/{A}"
    build(dsn, [group(1), row("aws_organizations_accounts", id=A, arn=arn, name="prod")])
    print_show(awsrel_pg.show("g1", dsn))
    assert f"in prod ({A}), {R}" in capsys.readouterr().out


def test_every_question_takes_an_account_by_its_name(dsn, tmp_path):
    arn = f"arn:aws:organizations::999999999999:account/o-abcdefghij/{A}"
    role = row("aws_iam_roles", account_id=A, arn=f"arn:aws:iam::{A}:role/app", role_name="app")
    build(dsn, [group(1, 2), group(3), role, row("aws_organizations_accounts", id=A, arn=arn, name="prod")])
    export = partial(awsrel_pg.export, tmp_path / "graph.csv")
    for ask in (awsrel_pg.dangling, awsrel_pg.diff, awsrel_pg.exposed, awsrel_pg.shared, awsrel_pg.unused, export):
        assert ask(dsn, account="Prod") == ask(dsn, account=A)
        with pytest.raises(Refused, match="Nothing is synced in account staging"):
            ask(dsn, account="staging")


def test_a_baseline_of_coverage_accepts_the_old_gaps_and_not_the_new(day1, day2, tmp_path):
    def coverage(dsn, *options):
        return CliRunner().invoke(app, ["coverage", "--dsn", dsn, "--format", "json", "--check", *options])

    (tmp_path / "accepted.json").write_text(coverage(day1).stdout)
    same, later = (coverage(dsn, "--baseline", str(tmp_path / "accepted.json")) for dsn in (day1, day2))
    assert (coverage(day1).exit_code, same.exit_code, later.exit_code) == (4, 0, 4)
    assert ["aws_stepfunctions_state_machines"] in [gap["target_tables"] for gap in json.loads(later.stdout)]


def test_a_progress_bar_is_drawn_on_a_terminal_and_then_erased(dsn):
    build(dsn, [group(1)])
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "awsrel_pg", "run", "--full", "--dsn", dsn]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
            while piece := terminal.read(4096):
                shown += piece
    assert (process.returncode, b"0:00:0" in shown, shown.endswith(b"\x1b[2K")) == (0, True, True)


def test_names_stay_text_at_the_terminal(hostile, capsys):
    answer = awsrel_pg.show("g0", hostile)
    print_show(answer)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 1 + len(HOSTILE_NAMES)
    assert all(map(str.isprintable, lines))
    Output(Format.csv).give(answer, print_show)
    assert "'=SUM(1,2)" in capsys.readouterr().out
    with pytest.raises(Refused, match="Did you mean") as refusal:
        awsrel_pg.show("two lines red", hostile)
    assert str(refusal.value).count("\n") == 1
    assert "\x1b" not in str(refusal.value)


def test_there_must_be_a_graph(dsn):
    with pytest.raises(Refused, match="has no graph"):
        awsrel_pg.unused(dsn)
    awsrel_pg.upgrade(dsn)
    with pytest.raises(Refused, match="no graph yet"):
        awsrel_pg.unused(dsn)


def test_a_reader_can_ask_any_schema_whatever_its_search_path(db, dsn):
    odd = 'Prod "AWS"; %s'
    db.execute(sql.SQL("create schema {}").format(sql.Identifier(odd)))
    build(dsn, [group(1, 2), group(2)])
    build(dsn, [group(1), volume(1), instance(1)], schema=odd)
    build(dsn, [group(1, 3, note="vol-00000000000000009"), group(3), volume(1), instance(1)], schema=odd)
    assert [names(awsrel_pg.show("g1", dsn, schema=schema)) for schema in (None, odd)] == [{"g2"}, {"g3", None}]

    calls = {
        "show('g1')": 2, "impact('g3')": 1, "path('g1', 'g3')": 2, "unused()": 1, "unused_kinds() where listed": 1,
        "dangling()": 1, "diff()": 2, "coverage() where cause = 'target_gone'": 1, "graph()": 7, "find('g1')": 1,
    }  # fmt: skip
    with db.transaction(force_rollback=True):
        setup = """
            create role question_reader;
            grant usage on schema {0} to question_reader;
            grant select on all tables in schema {0} to question_reader;
            revoke select on {0}.aws_ec2_security_groups from question_reader;
            set local role question_reader; set local search_path = public; set transaction read only
        """
        db.execute(sql.SQL(setup).format(sql.Identifier(odd)))
        select = sql.SQL("select from {}.awsrel_{}")
        assert {call: db.execute(select.format(sql.Identifier(odd), sql.SQL(call))).rowcount for call in calls} == calls
