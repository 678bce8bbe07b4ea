"""The examples of the pages on `unused`, changes, partial syncs and `find` print what they show."""

import re
import shlex

import pytest
from typer.testing import CliRunner

from awsrel_pg.cli import app
from tests.questions.estates import HERE, arn, build, ec2_id, function, group, instance, queue, volume, with_cells
from tests.questions.test_remembering import BUCKET, CDN
from tests.questions.test_signs_of_use import address, named, users_of
from tests.support import manual
from tests.support.rows import A, R, row


def synced(day, rows, source="aws"):
    return with_cells(rows, _cq_source_name=source, _cq_sync_time=f"2024-03-0{day} 02:00:00")


def examples(page, language="console"):
    return [code for its_language, code, _ in manual.examples(f"docs/{page}") if its_language == language]


def assert_prints(example, dsn):
    for command, shown in re.findall(r"^\$ awsrel-pg (.*)\n((?:(?!\$ ).*\n)*)", example, re.M):
        result = CliRunner().invoke(app, shlex.split(command), env={"AWSREL_DSN": dsn})
        before_the_runs = result.stdout.partition("\nrun  started ")[0]  # `status` ends with a table of them.
        assert before_the_runs.rstrip() == shown.rstrip()


@pytest.fixture(scope="module")
def two_days(new_database):
    """On the second day a volume is detached, a bucket and a queue go, and a queue gets another for dead letters."""
    scratch = volume(2, size=100, create_time="2024-02-01 00:00:00", **named("scratch"))
    dimensions = {"namespace": "AWS/SQS", "dimensions": {"QueueName": "legacy"}}
    both = [
        CDN,
        scratch,
        volume(1, size=500, create_time="2023-01-15 00:00:00", **named("old-logs", team="data")),
        address(1, **named("partner-ip")),
        group(1, ip_permissions=[{"IpRanges": [{"CidrIp": "203.0.113.1/32"}]}]),
        row("aws_cloudwatch_alarms", arn=f"arn:aws:cloudwatch:{R}:{A}:alarm:backlog", **HERE, **dimensions),
        row("aws_s3_buckets", arn="arn:aws:s3:::logs", name="logs", **HERE),
        function("api"),
        dead_letters := queue("dlq"),
    ]
    first = [
        BUCKET,
        instance(1, block_device_mappings=[{"Ebs": {"VolumeId": ec2_id("vol", 2)}}], **named("build")),
        queue("jobs", redrive_policy={"deadLetterTargetArn": arn(dead_letters)}),
    ]
    second = [
        instance(1, block_device_mappings=[], **named("build")),
        parked := queue("parked"),
        jobs := queue("jobs", redrive_policy={"deadLetterTargetArn": arn(parked)}),
        function("export", Queue=arn(jobs)),
    ]
    dsn = new_database("worked_examples")
    for day, rows in enumerate((first, second), 1):
        build(dsn, synced(day, [*both, *rows]), empty=users_of("volumes", "addresses"))
    return dsn


@pytest.mark.parametrize("example", examples("unused.md") + examples("changes.md"), ids=lambda text: text.split()[2])
def test_unused_dangling_and_diff(two_days, example):
    assert_prints(example, two_days)


def test_a_partial_sync(dsn):
    kept = [*map(instance, range(6)), *(queue(f"q{number}") for number in range(50))]
    kept += [volume(number, region="eu-west-1") for number in range(20)]
    build(dsn, synced(1, [*kept, *(instance(number, region="eu-west-1") for number in range(6, 12))]))
    build(dsn, synced(2, kept))
    assert_prints(examples("partial-syncs.md")[0], dsn)


def test_a_source_that_has_stopped(dsn):
    build(dsn, [*synced(1, [queue("old")], "aws_legacy"), *synced(9, [queue("new")])])
    assert_prints(examples("partial-syncs.md")[1], dsn)


def test_find(day1, tmp_path):
    (transcript,) = examples("find.md")
    assert_prints(transcript, day1)
    (script,), (query,) = examples("find.md", "python"), examples("find.md", "sql")
    from_python = manual.printed("python", script.replace('"postgresql:///cloudquery"', repr(day1)), day1, tmp_path)
    from_sql = manual.printed("sql", query, day1, tmp_path)
    assert from_python.split() == " ".join(from_sql.splitlines()[2:]).replace("|", "").split() != []
