"""Times `plan` with 2,000 changes on many copies of acme, against one `impact` command."""

import json
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from awsrel_pg.db.connection import connect
from benchmarks.harness import REPEATS, awsrel, database, report_growth

CHANGES = 2000
QUEUE = "arn:aws:sqs:us-east-1:111122223333:jobs"
TYPES = {
    "aws_cloudwatch_alarms": "aws_cloudwatch_metric_alarm",
    "aws_ec2_security_groups": "aws_security_group",
    "aws_iam_roles": "aws_iam_role",
    "aws_lambda_functions": "aws_lambda_function",
    "aws_s3_buckets": "aws_s3_bucket",
    "aws_sns_topics": "aws_sns_topic",
    "aws_sqs_queues": "aws_sqs_queue",
}
EACH_ACTION = [["create"], ["update"], ["delete"], ["delete", "create"]]
# The time follows the size of the answer. That is largest when the changes are scattered over all the accounts,
# since few of their dependants are then in the plan.
MIXES = {
    "mixed": (EACH_ACTION, False),
    "deletions": ([["delete"]], False),
    "scattered deletions": ([["delete"]], True),
}
RESOURCES = """
select table_name, own_arn, name from awsrel_resources
where table_name = any(%s) order by case when %s then md5(own_arn) else account_id end, own_arn limit %s
"""


def speed(server: str, estate: str, times: int) -> None:
    with database(server, like=estate) as dsn, tempfile.TemporaryDirectory() as directory:
        awsrel(dsn, "run")
        impact = median(awsrel(dsn, "impact", QUEUE, "--format", "json").seconds for _ in range(REPEATS))
        for mix, (actions, is_scattered) in MIXES.items():
            plan, file = make_plan(dsn, actions, is_scattered), Path(directory, "plan.json")
            file.write_text(json.dumps(plan), encoding="utf-8")
            seconds = median(awsrel(dsn, "plan", str(file), "--format", "json").seconds for _ in range(REPEATS))
            report_growth(f"plan of {len(plan['resource_changes']):,}, {mix}, against impact", seconds, impact)


def make_plan(dsn: str, actions: list[list[str]], is_scattered: bool) -> dict[str, Any]:
    with connect(dsn) as connection:
        resources = connection.execute(RESOURCES, [list(TYPES), is_scattered, CHANGES]).fetchall()
    changes = []
    for number, (table, arn, name) in enumerate(resources):
        action = actions[number % len(actions)]
        before = {"arn": arn, "id": name, "name": name, "description": "old", "tags": {"team": "platform"}}
        change = {
            "actions": action,
            "before": None if action == ["create"] else before,
            "after": None if action == ["delete"] else before | {"description": "new"},
        }
        changes.append({"address": f"{TYPES[table]}.this[{number}]", "type": TYPES[table], "change": change})
    return {"format_version": "1.2", "planned_values": {}, "resource_changes": changes}
