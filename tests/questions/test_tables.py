"""The tables that the questions need."""

import json
import re

import pytest
import yaml
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.analyses.facts import Analysis, Reader
from awsrel_pg.cli import app
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.rules.unused import load_kinds
from tests.support.runs import ROOT


def names(*questions, **options):
    return [row["table"] for row in awsrel_pg.tables(questions, **options)]


def test_the_command_prints_yaml_for_cloudquery():
    result = CliRunner().invoke(app, ["tables", "--kind", "addresses"])
    listed = yaml.safe_load(result.stdout)["tables"]
    assert {"aws_ec2_eips", "aws_ec2_nat_gateways", "aws_route53_hosted_zones"} <= set(listed)
    assert "aws_glue_jobs" not in listed


def test_every_name_is_one_that_the_plugin_has_and_comes_with_its_parent():
    catalog, listed = load_catalog(), set(names())
    assert all(catalog.versions[-1] in catalog.tables[table].keys for table in listed)
    assert {catalog.tables[table].parent for table in listed} <= listed | {""}


def test_a_walk_needs_resources_and_their_parts_but_no_records():
    listed = set(names("show"))
    assert {"aws_iam_roles", "aws_iam_role_attached_policies"} <= listed
    assert not {"aws_cloudtrail_events", "aws_ec2_instance_types"} & listed


def test_an_analysis_gives_the_tables_that_it_reads(monkeypatch):
    readers = [Reader(table, ("tags",), print) for table in ("aws_elbv2_listeners", "aws_sqs_*", "aws_*")]
    analysis = Analysis("mine", (), lambda: readers, questions=("my-question",))
    monkeypatch.setattr("awsrel_pg.questions.tables.all_analyses", lambda: [analysis])
    assert names("my-question") == ["aws_elbv2_listeners", "aws_elbv2_load_balancers", "aws_sqs_queues"]


def test_a_table_with_a_row_for_each_s3_object_is_only_mentioned():
    answer = awsrel_pg.tables("who-can")
    assert {"aws_s3_bucket_objects", "aws_s3_buckets"} & {row["table"] for row in answer} == {"aws_s3_buckets"}
    assert "aws_s3_bucket_object_grants" in " ".join(answer.notes)


def test_the_plugins_own_list_decides_what_can_be_named(tmp_path):
    (tmp_path / "tables.json").write_text(json.dumps([{"name": "aws_ec2_eips"}, {"name": "aws_glue_jobs"}]))
    answer = awsrel_pg.tables(kinds="Elastic IP", tables_json=[tmp_path / "tables.json"])
    assert answer.rows == [{"table": "aws_ec2_eips", "needed_by": ["unused"]}]
    assert "that your plugin does not have" in answer.notes[0]


def test_syncing_the_list_lets_unused_check_every_kind(db, dsn):
    for table in names("unused"):
        db.execute(f"create table {table} (_cq_id uuid, _cq_sync_time timestamp, _cq_source_name text, arn text)")
    awsrel_pg.run(dsn)
    assert {kind for (kind,) in db.execute("select kind from awsrel_unused_kinds() where listed")} == set(load_kinds())


@pytest.mark.parametrize(
    ("questions", "kinds", "message"),
    [("shwo", None, 'no question "shwo"'), (None, "volums", 'no kind "volums"'), ("show", "volumes", "only to")],
)
def test_refusals(questions, kinds, message):
    with pytest.raises(awsrel_pg.Refused, match=message):
        awsrel_pg.tables(questions, kinds=kinds)


def test_the_example_in_the_manual():
    manual = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    ((command, output),) = re.findall(r"^\$ awsrel-pg (.*?)\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    assert CliRunner().invoke(app, command).stdout == output
