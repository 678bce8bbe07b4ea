"""From what people type to one resource."""

import pytest

import awsrel_pg
from awsrel_pg import Refused
from tests.questions.estates import HERE, arn, build, ec2, ec2_id, function, group, instance, names, queue, said
from tests.questions.truth import truth_of
from tests.support.rows import A, B, R, row

QUEUE = f"arn:aws:sqs:{R}:{A}:jobs"
BUCKET = f"acme-prod-assets-{R}"
FUNCTION = f"arn:aws:lambda:{R}:{A}:function:api"
LOG_GROUP = f"arn:aws:logs:{R}:{A}:log-group:main-flow"


def found(text, dsn, **filters):
    return awsrel_pg.show(text, dsn, **filters).resource["identifier"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (QUEUE, QUEUE),
        (f'  "{QUEUE}",\n', QUEUE),
        (f"\u201c{QUEUE}\u201d", QUEUE),
        (f"'https://sqs.{R}.amazonaws.com/{A}/jobs'", QUEUE),
        (f"https://{R}.queue.amazonaws.com/{A}/jobs", QUEUE),
        (f"HTTPS://SQS.{R.upper()}.amazonaws.com.:443/{A}/jobs?Action=SendMessage", QUEUE),
        (f"https://queue.amazonaws.com/{A}/jobs", QUEUE),
        (f"{BUCKET.upper()}.S3.amazonaws.com.", f"arn:aws:s3:::{BUCKET}"),
        (f"https://s3.{R}.amazonaws.com/{BUCKET}?list-type=2", f"arn:aws:s3:::{BUCKET}"),
        (f"arn:aws:sts::{A}:assumed-role/breakglass/me@example.com", f"arn:aws:iam::{A}:role/breakglass"),
        (f"arn:aws:dynamodb:{R}:{A}:table/orders/index/by-day", f"arn:aws:dynamodb:{R}:{A}:table/orders"),
        (f"{LOG_GROUP}:log-stream:eni-1", f"{LOG_GROUP}:*"),
        (LOG_GROUP, f"{LOG_GROUP}:*"),
        (f"{A}.dkr.ecr.{R}.amazonaws.com/app/web@sha256:0a1b", f"arn:aws:ecr:{R}:{A}:repository/app/web"),
        (BUCKET, f"arn:aws:s3:::{BUCKET}"),
        (f"s3://{BUCKET}/a/b.txt", f"arn:aws:s3:::{BUCKET}"),
        (f"https://{BUCKET}.s3.{R}.amazonaws.com/a", f"arn:aws:s3:::{BUCKET}"),
        (f"arn:aws:s3:::{BUCKET}/*", f"arn:aws:s3:::{BUCKET}"),
        (f"{FUNCTION}:$LATEST", FUNCTION),
        (f"{FUNCTION}:live", f"{FUNCTION}:live"),
        (f"{A}.dkr.ecr.{R}.amazonaws.com/app/web:1.2", f"arn:aws:ecr:{R}:{A}:repository/app/web"),
        (f"arn:aws:ssm:{R}:{A}:parameter/app/signing-key", "/app/signing-key"),
    ],
)
def test_spellings(day1, text, expected):
    assert found(text, day1) == expected


def test_ids_and_host_names(day1):
    rows = truth_of(day1, 1).rows
    balancer, database, vpc = (
        next(cells for (name, _), cells in rows.items() if name == table)
        for table in ("aws_elbv2_load_balancers", "aws_rds_instances", "aws_ec2_vpcs")
    )
    assert found(f"https://dualstack.{balancer['dns_name'].upper()}.:443/health", day1) == balancer["arn"]
    assert found(f"postgres://me:secret@{database['endpoint']['Address']}:5432/db", day1) == database["arn"]
    assert found(vpc["vpc_id"], day1) == found(vpc["_cq_id"], day1) == vpc["arn"]


def test_an_ambiguous_name_lists_its_candidates_until_it_is_narrowed(day1):
    with pytest.raises(Refused, match="matches 14 resources") as refusal:
        found("jobs", day1)
    assert f"  aws_sqs_queues  {QUEUE}\n" in str(refusal.value)
    assert found("jobs", day1, account=A, region=R, table="sqs_queues") == QUEUE


def test_a_filter_never_gives_way_to_a_namesake_elsewhere(day1):
    with pytest.raises(Refused, match=f"(?s)in that account.*Elsewhere.*{QUEUE}"):
        found(QUEUE, day1, account=B)
    with pytest.raises(Refused, match="No resource matches"):
        found(f"https://sqs.{R}.amazonaws.com/999999999999/jobs", day1)


@pytest.mark.parametrize(
    ("text", "suggestion"), [("chekout", "checkout"), ("JOBS-DLQ", "jobs-dlq"), (f"{QUEUE}x", ":jobs")]
)
def test_an_unknown_name_gets_suggestions(day1, text, suggestion):
    with pytest.raises(Refused, match=f"(?s)Did you mean.*{suggestion}"):
        found(text, day1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Name a resource"),
        (" '' ", "Name a resource"),
        ("x" * 5000, "at most 4,096"),
        ("a\0b", "NUL"),
        ("\udc80", "not UTF-8"),
        ("%", "No resource matches"),
        ("'; select 1; --\\", "No resource matches"),
        ("postgres://me:secret@nowhere.example/db", '"postgres://nowhere.example/db"'),
    ],
)
def test_bad_input_is_refused(day1, text, message):
    with pytest.raises(Refused, match=message):
        found(text, day1)


def test_the_rows_of_one_arn_or_id_are_one_resource(dsn):
    vpc = ec2("vpcs", "vpc", "vpc_id", ec2_id("vpc", 1))
    shared = row(vpc.table, **vpc.cells | {"_cq_id": "00000000-0000-0000-0000-000000000001", "account_id": B})
    options = [
        row("aws_ec2_dhcp_options", account_id=one, region=R, dhcp_options_id=ec2_id("dopt", 1)) for one in (A, B)
    ]
    database = {"arn": f"arn:aws:rds:{R}:{A}:cluster:db", **HERE, "db_cluster_identifier": "db", "x": ec2_id("sg", 1)}
    build(
        dsn,
        [
            vpc, shared, *options,
            group(1, vpc_id=ec2_id("vpc", 1), x=ec2_id("dopt", 1)),
            group(2, account=B, vpc_id=ec2_id("vpc", 1), x=ec2_id("dopt", 1)),
            row("aws_docdb_clusters", **database), row("aws_rds_clusters", **database),
            instance(1), instance(2, tags={"Name": ec2_id("i", 1)}),
        ],
    )  # fmt: skip
    for shared_id in (ec2_id("vpc", 1), ec2_id("dopt", 1)):
        assert names(awsrel_pg.show(shared_id, dsn)) == {"g1", "g2"}
    assert awsrel_pg.show(ec2_id("vpc", 1), dsn).resource["account_id"] == A
    assert [one["name"] for one in awsrel_pg.path("g1", "g2", dsn)][::2] == ["g1", "g2"]
    assert [one["table"] for one in awsrel_pg.impact("g1", dsn)] == ["aws_rds_clusters"]
    assert awsrel_pg.show("db", dsn).resource["table"] == "aws_rds_clusters"
    assert found(ec2_id("i", 1), dsn) == arn(instance(1))


def test_listings_of_one_ec2_id_under_each_accounts_arn_are_one_resource(dsn):
    build(dsn, [group(1), group(1, account=B), group(2, 1, account=B), group(3, 1)])
    for text in (ec2_id("sg", 1), arn(group(1)), arn(group(1, account=B))):
        assert names(awsrel_pg.impact(text, dsn)) == {"g2", "g3"}
    assert found(arn(group(1, account=B)), dsn) == arn(group(1, account=B))
    build(dsn, [group(1), group(1, account=B), group(2, 1, account=B), group(3)])
    assert names(awsrel_pg.unused(dsn, account=A, kinds="security_groups", include_left_out=True)) == {"g3"}


def test_a_resource_that_is_gone_still_shows_who_names_it(dsn):
    site = "www.example.com"
    build(
        dsn,
        [
            queue("other", sink=f"arn:aws:sqs:{R}:{B}:more_jobs", source=f"arn:aws:s3:::{site}"),
            function("f", DeadLetterConfig={"TargetArn": QUEUE}),
            group(1, 9),
            group(2, tags={"Name": site}),
        ],
    )
    url = f"https://sqs.{R}.amazonaws.com/{A}"
    with pytest.raises(Refused, match="No resource matches"):
        found(f"{url}/more_jobs", dsn)
    for text, holder in (
        (QUEUE, "f"),
        ("jobs", "f"),
        (f"{url}/jobs", "f"),
        ("more_jobs", "other"),
        (f"s3://{site}/index.html", "other"),
        (ec2_id("sg", 9), "g1"),
    ):
        answer = awsrel_pg.impact(text, dsn)
        assert names(answer) == {holder}
        assert answer.resource["missing"]
        assert said(answer, "gone or not synced")
    assert [one["missing"] for one in awsrel_pg.show("f", dsn)] == [True]
