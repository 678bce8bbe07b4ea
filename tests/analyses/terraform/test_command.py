"""`awsrel-pg plan`, as CI runs it."""

import json
import re
import shlex
from importlib.resources import files
from pathlib import Path

import psycopg
import pytest
import yaml
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from awsrel_pg.demo.estate import load_estate
from awsrel_pg.graph_files.plan import plan_diagram
from tests.analyses.terraform import estate as e
from tests.analyses.terraform.estate import of, of_function, of_queue, queue
from tests.analyses.terraform.plans import delete, plan_of, replace, update
from tests.questions.estates import HOSTILE_NAMES, arn, build, function

ROOT = Path(__file__).parents[3]
SECRET = "hunter2"
JOBS = delete("aws_sqs_queue.jobs", of_queue(e.jobs))
POLICY = delete("aws_sqs_queue_policy.p", {"queue_url": of_queue(e.clicks)["id"]})


def run(dsn, plan, *options):
    return CliRunner().invoke(app, ["plan", "-", *map(str, options)], input=json.dumps(plan), env={"AWSREL_DSN": dsn})


@pytest.mark.parametrize(
    ("changes", "code"),
    [([], 0), ([JOBS], 4), ([POLICY], 4), ([delete("aws_cloudwatch_log_group.l", of(e.logs))], 0)],
    ids=["nothing", "breaks", "unchecked", "degraded"],
)
@pytest.mark.parametrize("output_format", ["table", "json", "csv", "markdown"])
def test_check(estate, changes, code, output_format):
    assert run(estate, plan_of(*changes), "--check", "--format", output_format).exit_code == code


def test_json_has_the_rows_and_stderr_has_what_was_not_checked(estate):
    result = run(estate, plan_of(JOBS, POLICY), "--format", "json")
    assert (result.exit_code, [row["identifier"] for row in json.loads(result.stdout)]) == (0, [arn(e.worker)])
    assert "Not checked: aws_sqs_queue_policy.p." in result.stderr


def test_json_is_ascii_whatever_the_address(estate):
    result = run(estate, plan_of(JOBS | {"address": 'q["é\u202e\U0001f600\ud800"]'}), "--format", "json")
    rows = json.loads(result.stdout)
    assert [row["address"] for row in rows] == ['q["é\u202e\U0001f600\\ud800"]']
    assert result.stdout == json.dumps(rows, indent=2) + "\n"


def test_a_baseline_accepts_rows_and_with_notes_what_was_not_checked(estate, tmp_path):
    plan, baseline = plan_of(JOBS, POLICY), tmp_path / "accepted.json"
    baseline.write_text(run(estate, plan, "--format", "json").stdout)
    assert run(estate, plan_of(JOBS), "--check", "--baseline", baseline).exit_code == 0
    assert run(estate, plan, "--check", "--baseline", baseline).exit_code == 4
    baseline.write_text(run(estate, plan, "--with-notes").stdout)
    accepted = run(estate, plan, "--check", "--baseline", baseline)
    assert (accepted.exit_code, accepted.stdout) == (
        0,
        "The baseline accepts all that this plan was found to affect.\n",
    )
    more = plan_of(JOBS, POLICY, delete("aws_sqs_queue.clicks", of_queue(e.clicks)))
    assert run(estate, more, "--check", "--baseline", baseline).exit_code == 4


@pytest.mark.parametrize("options", [[], ["--format", "csv"], ["--format", "markdown"], ["--with-notes"]])
def test_no_value_of_the_plan_is_printed_or_drawn(estate, options, tmp_path):
    plan = plan_of(
        delete("aws_sqs_queue.jobs", of_queue(e.jobs, tags={"a": SECRET})),
        delete("aws_sqs_queue.lost", {"arn": f"arn:aws:sqs:{SECRET}:{SECRET}:{SECRET}", "id": f"{SECRET}\0\ud800"}),
        delete("aws_iam_role_policy.p", {"role": SECRET, "policy": SECRET}),
        replace("aws_ssm_parameter.p", {"id": SECRET, "name": SECRET, "value": SECRET}),
        update("aws_iam_user.u", {"id": SECRET, "name": SECRET}, name=SECRET * 2),
        variables={"password": {"value": SECRET}},
    )
    result = run(estate, plan, "--verbose", "--draw", tmp_path / "plan.html", *options)
    assert (result.exit_code, "aws_sqs_queue.lost" in result.output) == (0, True)
    assert SECRET not in result.output + (tmp_path / "plan.html").read_text(encoding="utf-8")


def test_only_ids_reach_the_database_in_a_fixed_number_of_statements(ask, monkeypatch):
    sent, execute = [], psycopg.Cursor.execute

    def recording(cursor, query, *arguments, **options):
        sent.append(repr((query, arguments)))
        return execute(cursor, query, *arguments, **options)

    monkeypatch.setattr(psycopg.Cursor, "execute", recording)
    worker = update("aws_lambda_function.w", of_function(e.worker, PASSWORD=SECRET), timeout=5)
    ask(JOBS, worker)
    few = len(sent)
    ask(JOBS, worker, *(delete(f"aws_sqs_queue.q[{n}]", of_queue(queue(f"q{n}"))) for n in range(200)))
    assert len(sent) == 2 * few > 0
    assert SECRET not in "".join(sent)


def test_a_comment_keeps_users_text_as_text(estate):
    addresses = [f"aws_sqs_queue.q[{json.dumps(name, ensure_ascii=False)}]" for name in HOSTILE_NAMES]
    addresses.append('aws_sqs_queue.q["@team | [x](y) `` \n# </details>"]')
    changes = [JOBS | {"address": address} for address in addresses[-1:]]
    changes += [POLICY | {"address": address} for address in addresses]
    comment = run(estate, plan_of(*changes), "--format", "markdown").stdout
    outside_code = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", comment)
    assert re.findall(r"</?\w+|[@\[*$&`\x1b]", outside_code) == ["<details", "<summary", "</summary", "</details"] * 2
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in comment.splitlines() if line.startswith("|")} == {3, 6}


def test_a_comment_fits_github(estate):
    changes = [POLICY | {"address": f"aws_sqs_queue_policy.p[{n}]"} for n in range(3000)]
    comment = run(estate, plan_of(*changes), "--format", "markdown").stdout
    assert len(comment) < 65_536
    assert (
        comment.count("aws_sqs_queue_policy.p[") + int(re.search(r"([\d,]+) more are", comment)[1].replace(",", ""))
        == 3000
    )


def test_the_drawing_has_what_goes_what_is_hit_and_what_was_not_checked(ask):
    diagram = plan_diagram(ask(JOBS, POLICY))
    assert {box["label"]: box["status"] for box in diagram.boxes.values()} == {
        "jobs": "deleted",
        "worker": "breaks",
        "aws_sqs_queue_policy.p": "unknown",
    }
    assert [(link.source, link.target) for link in diagram.links] == [(arn(e.jobs), arn(e.worker))]


def test_a_role_that_may_read_only_the_graph_can_ask(db, dsn, role):
    role("plan_reader")
    db.execute("alter default privileges grant select on tables to plan_reader")
    build(dsn, e.ROWS)
    for (table,) in db.execute("select tablename from pg_tables where tablename ~ '^aws_(?!resource_)'").fetchall():
        db.execute(f"revoke all on {table} from plan_reader")
    assert db.execute("select has_table_privilege('plan_reader', 'awsrel_detail_tags', 'select')").fetchone() == (
        False,
    )
    stream = delete("aws_kinesis_stream.s", {"arn": e.UNSYNCED_STREAM})
    plan = plan_of(JOBS, stream, delete("aws_nat_gateway.n", {"id": e.NAT}), delete("aws_instance.s", of(e.server)))
    answer = awsrel_pg.plan(plan, make_conninfo(dsn, user="plan_reader"))
    assert answer.rows == awsrel_pg.plan(plan, dsn).rows != []


def test_a_partial_sync_or_a_skipped_table_fails_the_check(dsn):
    lonely = queue("lonely")
    plan = plan_of(delete("aws_sqs_queue.lonely", of_queue(lonely)))
    functions = [function(f"f{n}") for n in range(30)]
    build(dsn, [lonely, *functions], empty=["aws_lambda_function_event_source_mappings"])
    assert awsrel_pg.plan(plan, dsn).passes

    awsrel_pg.run(dsn, skip_tables=["aws_lambda_functions"])
    skipped = run(dsn, plan, "--check")
    assert (skipped.exit_code, "skipped the tables aws_lambda_functions" in skipped.stdout) == (4, True)

    awsrel_pg.run(dsn)
    build(dsn, [lonely], empty=["aws_lambda_functions"])
    partial = run(dsn, plan, "--check")
    assert (partial.exit_code, "the sync looks partial" in partial.stdout) == (4, True)
    assert run(dsn, plan_of(), "--check").exit_code == 0


def test_the_manual_shows_what_the_example_plan_gives(dsn):
    load_estate(dsn, 2)
    awsrel_pg.run(dsn)
    manual = (ROOT / "docs/plan.md").read_text(encoding="utf-8")
    result = run(dsn, json.loads((files("awsrel_pg.demo") / "plan.json").read_bytes()))
    assert f"plan.json\n{result.stdout}" in manual


def test_the_workflows_command_comments_and_fails(estate):
    workflow = yaml.safe_load((ROOT / "examples/github-plan.yml").read_text(encoding="utf-8"))
    script = "".join(step.get("run", "") for step in workflow["jobs"]["plan"]["steps"])
    result = run(estate, plan_of(JOBS), *shlex.split(re.search(r"awsrel-pg plan - (.*?) \|", script)[1]))
    assert (result.exit_code, result.stdout.partition("\n")[0]) == (4, "### awsrel-pg: this plan needs a look")
