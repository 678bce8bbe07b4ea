"""The policies that name what a plan deletes or replaces."""

import json

import pytest

import awsrel_pg
from tests.analyses.terraform import estate as e
from tests.analyses.terraform.estate import named, of, of_queue, part, queue
from tests.analyses.terraform.plans import delete, leave, plan_of, replace, update
from tests.analyses.terraform.test_command import run
from tests.questions.estates import arn, build
from tests.support.rows import A


def document(**elements):
    return {"Statement": [{"Sid": "Send", "Effect": "Allow", "Action": "sqs:SendMessage"} | elements]}


sender = named("iam_roles", f"arn:aws:iam::{A}:role/sender", role_name="sender")
SENDS = document(Resource=[arn(e.jobs), arn(e.clicks)])
inline = [
    part("iam_role_policies", sender, role_arn=arn(sender), policy_name=name, policy_document=SENDS)
    for name in ("first", "second")
]
ADMITS = document(Principal={"AWS": arn(e.role)}, Resource="*")
guarded = queue("guarded", policy=ADMITS)

DELETE_JOBS = delete("aws_sqs_queue.jobs", of_queue(e.jobs))
ROLE = of(e.role, name="runner", path="/")


def inline_policy(name):
    return {"role": "sender", "name": name, "policy": json.dumps(SENDS)}


@pytest.fixture(scope="module")
def estate(new_database):
    dsn = new_database("plan_policies")
    build(dsn, [e.jobs, e.clicks, e.role, sender, guarded, *inline])
    return dsn


def listed(answer):
    return [(row["address"], row["identifier"], len(row["fields"])) for row in answer.policies]


def test_they_are_the_rows_of_impact_but_do_not_fail_the_check(ask, estate):
    answer, (expected,) = ask(DELETE_JOBS), awsrel_pg.impact(arn(e.jobs), estate)
    assert [{column: row[column] for column in expected} for row in answer.policies] == [expected]
    assert (expected["effect"], answer.rows, answer.passes) == ("named_in_policy", [], True)


def test_a_holder_is_listed_under_each_resource_that_it_names(ask):
    answer = ask(DELETE_JOBS, delete("aws_sqs_queue.clicks", of_queue(e.clicks)))
    assert listed(answer) == [("aws_sqs_queue.clicks", arn(sender), 2), ("aws_sqs_queue.jobs", arn(sender), 2)]


def test_the_plan_deals_with_one_policy_at_a_time(ask):
    first = delete("aws_iam_role_policy.first", inline_policy("first"))
    edited = update("aws_iam_role_policy.second", inline_policy("second"), policy=json.dumps(SENDS, indent=1))
    cleared = update("aws_iam_role_policy.second", inline_policy("second"), policy=json.dumps(document()))
    for second in (edited, leave("aws_iam_role_policy.second", inline_policy("second"))):
        assert [row["fields"] for row in ask(DELETE_JOBS, first, second).policies] == [
            ["Resource of statement Send in policy second"]
        ]
    assert ask(DELETE_JOBS, first, cleared).policies == []
    assert ask(DELETE_JOBS, delete("aws_iam_role.sender", of(sender))).policies == []


def test_only_a_principal_is_lost_by_a_replacement_under_the_same_arn(ask):
    assert ask(replace("aws_sqs_queue.jobs", of_queue(e.jobs))).policies == []
    going = replace("aws_iam_role.r", ROLE)
    assert [(row["identifier"], row["temporary"]) for row in ask(going).policies] == [(arn(guarded), False)]
    assert ask(going).notes[-1].endswith("until they are saved again: aws_iam_role.r.")
    policy = {"queue_url": of_queue(guarded)["id"], "policy": json.dumps(ADMITS)}
    assert ask(going, update("aws_sqs_queue_policy.p", policy, {"policy": True})).policies == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "Policies that name it\n  IAM role sender"),
        (["--format", "markdown"], "| IAM role `sender` |"),
        (["--format", "json"], "Policies still name aws_sqs_queue.jobs."),
        (["--with-notes"], '"effect": "named_in_policy"'),
    ],
)
def test_each_format_shows_them(estate, options, words):
    assert words in run(estate, plan_of(DELETE_JOBS), *options).output
