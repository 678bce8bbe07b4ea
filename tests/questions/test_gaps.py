"""coverage and dangling."""

import json

import awsrel_pg
from tests.questions.estates import HERE, arn, build, ec2, ec2_id, function, group, instance, queue, said, volume
from tests.support import cli
from tests.support.rows import R2, A, B, R, Row, row

SECRET = "hunter2-is-no-queue"
GONE = arn(queue("gone"))


def estate():
    dimensions = {"namespace": "AWS/SQS", "dimensions": {"QueueName": "gone-by-name"}}
    return [
        queue("there"),
        function("gone", Queue=GONE, Again=GONE),
        function(
            "list",
            Queues=[arn(queue(name, account=account)) for name, account in (("gone", A), ("there", A), ("x", B))],
        ),
        function("other-account", Queue=arn(queue("q", account=B))),
        function("other-region", Queue=GONE.replace(R, R2)),
        function("no-table", Topic=f"arn:aws:sns:{R}:{A}:topic"),
        function("unknown", Thing=f"arn:aws:novel:{R}:{A}:thing/{SECRET}"),
        function("bucket", Bucket="arn:aws:s3:::somebodys"),
        row("aws_s3_buckets", arn="arn:aws:s3:::ours", name="ours", **HERE),
        row("aws_cloudwatch_alarms", arn=f"arn:aws:cloudwatch:{R}:{A}:alarm:by-name", **HERE, **dimensions),
        row("aws_cloudtrail_events", **HERE, event_id="e", resources=[GONE]),
        ec2("images", "image", "image_id", ec2_id("ami", 1)),
        instance(1, image_id=ec2_id("ami", 2), tags={"Name": "public-image"}),
        instance(2, security_groups=[{"GroupId": ec2_id("sg", 9)}], tags={"Name": "by-id"}),
        group(1, ip_permissions=[]),
    ]


def test_dangling_tells_gone_from_not_synced(dsn):
    build(dsn, estate())
    answer = awsrel_pg.dangling(dsn)
    assert {(one["name"], one["target_identifier"], len(one["fields"])) for one in answer} == {
        ("gone", GONE, 2),
        ("list", GONE, 1),
        ("by-name", "gone-by-name", 1),
        ("by-id", arn(group(9)), 1),
    }
    assert said(answer, "missing from a partial sync: 2.")
    assert said(answer, "account and region: 4.")
    uncertain = {one["name"] for one in awsrel_pg.dangling(dsn, include_uncertain=True) if not one["certain"]}
    assert uncertain == {"bucket", "public-image"}


def test_dangling_keeps_to_the_account_and_region_asked_for(dsn):
    places = {"here": (A, R), "other-account": (B, R), "other-region": (A, R2)}
    holders = [
        row(
            "aws_sqs_queues", arn=f"arn:aws:sqs:{region}:{account}:{name}", account_id=account, region=region, note=GONE
        )
        for name, (account, region) in places.items()
    ]
    build(dsn, holders)
    for narrowed, expected in [
        ({"account": A}, {"here", "other-region"}),
        ({"region": R}, {"here", "other-account"}),
        ({"account": A, "region": R}, {"here"}),
    ]:
        assert {one["name"] for one in awsrel_pg.dangling(dsn, **narrowed)} == expected


def test_coverage_gives_each_cause_and_never_a_names_text(dsn):
    twins = [
        row(
            "aws_elasticache_clusters",
            arn=f"arn:aws:elasticache:{R}:{A}:cluster:{name}",
            **HERE,
            cache_cluster_id="same",
        )
        for name in "ab"
    ]
    rows = [
        *estate(),
        *twins,
        row(
            "aws_elasticache_replication_groups",
            arn=f"arn:aws:elasticache:{R}:{A}:replicationgroup:g",
            **HERE,
            member_clusters=["same"],
        ),
        volume(1, size="large"),
        queue("deep", attributes="[" * 2000 + json.dumps(GONE) + "]" * 2000),
        Row("aws_sqs_queues", queue("no-id").cells | {"_cq_id": None}),
    ]
    build(dsn, rows, skip_tables="aws_cloudtrail_*", skip_columns="user_data", types="arn,id,name,parent")
    answer = awsrel_pg.coverage(dsn)
    assert {(one["cause"], one["source_column"] or one["table"], one["reference_count"]) for one in answer} == {
        ("target_gone", "configuration.Queue", 1),
        ("target_gone", "configuration.Again", 1),
        ("target_gone", "configuration.Queues[]", 1),
        ("account_or_region_not_synced", "configuration.Queues[]", 1),
        ("target_gone", "dimensions.QueueName", 1),
        ("target_gone", "security_groups[].GroupId", 1),
        ("gone_or_foreign", "configuration.Bucket", 1),
        ("gone_or_foreign", "image_id", 1),
        ("account_or_region_not_synced", "configuration.Queue", 1),
        ("table_not_synced", "configuration.Topic", 1),
        ("unknown_arn_shape", "configuration.Thing", 1),
        ("ambiguous", "member_clusters[]", 1),
        ("too_large", "attributes", 1),
        ("row_not_understood", "aws_ec2_ebs_volumes", 1),
        ("rows_without_id", "aws_sqs_queues", 1),
        ("table_skipped", "aws_cloudtrail_events", None),
        ("columns_skipped", "user_data", None),
        ("type_skipped", "account_reference", None),
        ("type_skipped", "region_reference", None),
    }
    places = {(one["target_account_id"], one["target_region"]) for one in answer if one["target_account_id"]}
    assert places == {(B, R), (A, R2)}
    printed = cli("coverage", "--dsn", dsn).stdout
    assert printed.endswith("tables:\n  - aws_sns_topics\n")
    assert "novel:thing: 1" in printed
    assert SECRET not in printed + repr(answer) + repr(awsrel_pg.dangling(dsn))
