"""What impact, needs and path say of effects."""

import base64
import json
import random

import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from awsrel_pg.graph_files.impact import impact_diagram, needs_diagram, path_diagram
from awsrel_pg.questions.effects import EFFECTS
from awsrel_pg.questions.session import session
from tests.questions.estates import HERE, arn, build, ec2, ec2_id, function, group, instance, queue, said, with_cells
from tests.support.rows import A, B, R, row


def made(table, service, resource, parent=None, **cells):
    return row(f"aws_{table}", parent, arn=f"arn:aws:{service}:{R}:{A}:{resource}", **HERE, **cells)


def estate():
    """A site behind a CDN, a service and a group of instances behind a target group, and a chain of events."""
    role = row("aws_iam_roles", arn=f"arn:aws:iam::{A}:role/shared", account_id=A, role_name="shared")
    logs = made("cloudwatchlogs_log_groups", "logs", "log-group:waf-logs:*", log_group_name="waf-logs")
    acl = made("wafv2_web_acls", "wafv2", "global/webacl/acl/1", name="acl",
               logging_configuration={"LogDestinationConfigs": [arn(logs)]})  # fmt: skip
    certificate = made("acm_certificates", "acm", "certificate/site")
    config = {"WebACLId": arn(acl), "ViewerCertificate": {"ACMCertificateArn": arn(certificate)}}
    cdn = row("aws_cloudfront_distributions", arn=f"arn:aws:cloudfront::{A}:distribution/CDN", account_id=A,
              distribution_config=config)  # fmt: skip

    image = ec2("images", "image", "image_id", ec2_id("ami", 1), tags={"Name": "image"})
    template = ec2("launch_templates", "launch-template", "launch_template_id", ec2_id("lt", 1), tags={"Name": "lt"})
    version = row("aws_ec2_launch_template_versions", template, arn=arn(template), **HERE, version_number=1,
                  launch_template_data={"ImageId": ec2_id("ami", 1)})  # fmt: skip
    targets = made("elbv2_target_groups", "elasticloadbalancing", "targetgroup/tg/1", target_group_name="tg")
    scaling = made("autoscaling_groups", "autoscaling", "autoScalingGroup:1:autoScalingGroupName/asg",
                   launch_template={"LaunchTemplateId": ec2_id("lt", 1)}, target_group_arns=[arn(targets)],
                   instances=[{"InstanceId": ec2_id("i", 1)}])  # fmt: skip
    table, secret = made("dynamodb_tables", "dynamodb", "table/orders"), made("ssm_parameters", "ssm", "parameter/pw")
    container = {"Environment": [{"Name": "T", "Value": arn(table)}], "Secrets": [{"ValueFrom": arn(secret)}]}
    definition = made("ecs_task_definitions", "ecs", "task-definition/web:1", container_definitions=[container])
    service = made("ecs_cluster_services", "ecs", "service/c/service", task_definition=arn(definition),
                   load_balancers=[{"TargetGroupArn": arn(targets)}])  # fmt: skip

    topic, jobs, audit = made("sns_topics", "sns", "topic"), queue("jobs"), queue("audit")
    subscription = made("sns_subscriptions", "sns", "topic:subscription", topic_arn=arn(topic), endpoint=arn(jobs))
    rule = made("eventbridge_event_bus_rules", "events", "rule/rule", name="rule")
    rule_targets = [
        row("aws_eventbridge_event_bus_targets", rule, **HERE, rule_arn=arn(rule), id=str(number), arn=arn(target))
        for number, target in enumerate([topic, audit])
    ]
    worker = function("worker", Role=arn(role))
    mapping = row("aws_lambda_function_event_source_mappings", worker, **HERE, uuid="1", event_source_arn=arn(jobs))
    resize = function("resize", Role=arn(role))
    bucket = row("aws_s3_buckets", arn="arn:aws:s3:::uploads", **HERE, name="uploads")
    notification = row("aws_s3_bucket_notification_configurations", bucket, account_id=A, bucket_arn=arn(bucket),
                       lambda_function_configurations=[{"LambdaFunctionArn": arn(resize)}])  # fmt: skip
    # This function is degraded by its own field, and broken through the function that it calls.
    failed = queue("failed")
    retry = function("retry", Environment={"Variables": {"Q": arn(failed)}})
    caller = function(
        "caller", DeadLetterConfig={"TargetArn": arn(failed)}, Environment={"Variables": {"F": arn(retry)}}
    )
    statement = {"Sid": "Send", "Effect": "Allow", "Action": "sqs:SendMessage", "Resource": arn(audit)}
    policy = row("aws_iam_role_policies", role, account_id=A, role_arn=arn(role), policy_name="inline",
                 policy_document={"Statement": [statement]})  # fmt: skip
    return [
        role, policy, logs, acl, certificate, cdn, image, template, version, targets, scaling,
        instance(1, tags={"Name": "box"}), table, secret, definition, service, topic, jobs, audit, subscription, rule,
        *rule_targets, worker, mapping, resize, function("sender", Environment={"Variables": {"Q": arn(jobs)}}),
        bucket, notification, failed, retry, caller,
    ]  # fmt: skip


@pytest.fixture(scope="module")
def site(new_database):
    dsn = new_database("questions_effects")
    build(dsn, estate())
    return dsn


def effects(answer):
    return {one["name"]: one["effect"] for one in answer}


def command(dsn, *arguments):
    return CliRunner().invoke(app, [*arguments, "--dsn", dsn])


STOPS, LAUNCH = "stops_receiving", "cannot_launch"


@pytest.mark.parametrize(
    ("lost", "expected"),
    [
        ("waf-logs", {"acl": "degraded"}),
        ("site", {"CDN": "breaks"}),
        ("image", {"lt": LAUNCH, "asg": LAUNCH}),
        ("asg", {"box": "breaks", "tg": "breaks", "service": STOPS}),
        ("web:1", {"service": LAUNCH}),
        ("pw", {"web:1": LAUNCH, "service": LAUNCH}),
        ("orders", {"web:1": "breaks", "service": "breaks", "tg": "breaks", "asg": STOPS}),
        ("rule", {"topic": STOPS, "audit": STOPS, "subscription": STOPS, "jobs": STOPS, "worker": STOPS}),
        ("topic", {"subscription": "breaks", "jobs": STOPS, "worker": STOPS, "rule": "degraded"}),
        ("jobs", {"sender": "breaks", "subscription": "breaks", "worker": STOPS}),
        ("uploads", {"resize": STOPS}),
        ("resize", {"uploads": "degraded"}),
        ("audit", {"rule": "degraded", "shared": "named_in_policy"}),
    ],
)
def test_the_walk_goes_on_only_where_the_effect_does(site, lost, expected):
    assert effects(awsrel_pg.impact(lost, site)) == expected


@pytest.mark.parametrize(
    ("table", "field", "needed", "expected"),
    [
        ("acm_certificates", "domain_validation_options[].ResourceRecord.Name", "route53_hosted_zones", "degraded"),
        ("apigateway_rest_api_stages", "access_log_settings.DestinationArn", "firehose_delivery_streams", "degraded"),
        ("backup_plans", "backup_plan.Rules[].TargetBackupVaultName", "backup_vaults", "degraded"),
        ("cloudfront_distributions", "distribution_config.Logging.Bucket", "s3_buckets", "degraded"),
        ("cloudfront_distributions", "distribution_config.Origins.Items[].DomainName", "s3_buckets", "breaks"),
        ("cloudtrail_trails", "s3_bucket_name", "s3_buckets", "degraded"),
        ("cloudwatch_alarms", "tags.aws:cloudformation:stack-id", "cloudformation_stacks", "breaks"),
        ("cloudwatchlogs_log_groups", "log_group_name", "cloudwatchlogs_log_groups", "degraded"),
        ("ec2_flow_logs", "log_destination", "s3_buckets", "degraded"),
        ("ec2_instances", "image_id", "ec2_images", LAUNCH),
        ("ec2_instances", "key_name", "ec2_key_pairs", LAUNCH),
        ("ecs_task_definitions", "execution_role_arn", "iam_roles", LAUNCH),
        ("ecs_task_definitions", "task_role_arn", "iam_roles", "breaks"),
        ("elbv2_load_balancer_attributes", "value", "s3_buckets", "degraded"),
        ("lambda_functions", "configuration.Environment.Variables.LoggingDatabase", "rds_instances", "breaks"),
        ("rds_instances", "monitoring_role_arn", "iam_roles", "degraded"),
        ("rds_instances", "read_replica_source_db_instance_identifier", "rds_instances", STOPS),
        ("s3_bucket_loggings", "logging_enabled.TargetBucket", "s3_buckets", "degraded"),
        ("sqs_queues", "kms_master_key_id", "kms_keys", "breaks"),
    ],
)
def test_the_effect_of_a_field(day1, table, field, needed, expected):
    with session(day1, None) as opened:
        asked = {"holder_table": f"aws_{table}", "source_column": field, "needed_table": f"aws_{needed}"}
        assert opened.rows("awsrel_dependence_kind", **asked) == [{"kind": expected}]


def test_a_resource_keeps_its_worst_effect_with_the_route_that_causes_it(site):
    rows = awsrel_pg.impact("failed", site).rows
    assert [(one["name"], one["effect"], [step.rpartition(":")[2] for step in one["chain"]]) for one in rows] == [
        ("retry", "breaks", ["failed", "retry"]),
        ("caller", "breaks", ["failed", "retry", "caller"]),
    ]
    assert effects(awsrel_pg.impact("failed", site, depth=1)) == {"retry": "breaks", "caller": "degraded"}


def test_past_effects_lists_what_is_only_linked(site):
    assert effects(awsrel_pg.impact("waf-logs", site, past_effects=True)) == {"acl": "degraded", "CDN": "none"}
    assert effects(awsrel_pg.needs("CDN", site)) == {"acl": "breaks", "site": "breaks"}
    assert effects(awsrel_pg.needs("CDN", site, past_effects=True))["waf-logs"] == "none"


def test_needs_passes_through_a_definition_that_could_itself_be_deleted(site):
    assert effects(awsrel_pg.needs("tg", site)) == {
        "asg": "breaks", "service": "breaks", "web:1": "none", "orders": "breaks",
    }  # fmt: skip


def test_several_resources_give_one_answer_with_a_summary(site):
    answer = awsrel_pg.impact(["waf-logs", "site", "image", "lt", "site"], site)
    assert [one["name"] for one in answer.resources] == ["waf-logs", "site", "image", "lt"]
    starts = {one["id"]: one["name"] for one in answer.resources}
    assert [(one["name"], one["effect"], starts[one["start_id"]]) for one in answer] == [
        ("CDN", "breaks", "site"), ("asg", LAUNCH, "lt"), ("acl", "degraded", "waf-logs"),
    ]  # fmt: skip
    assert [tuple(one.values()) for one in answer.summary] == [
        ("breaks", "cloudfront", A, 1), (LAUNCH, "autoscaling", A, 1), ("degraded", "wafv2", A, 1),
    ]  # fmt: skip
    with pytest.raises(Refused, match="at least one"):
        awsrel_pg.impact([], site)
    with pytest.raises(Refused, match='No resource matches "nonesuch"'):
        awsrel_pg.impact(["site", "nonesuch"], site)


def test_needs_is_the_reverse_of_impact_and_each_start_can_be_answered_apart(day1):
    everything = """array(
        select o from awsrel_rows(null) r, awsrel_owner(r.table_name, r.cq_id, null, null) o where not o.is_record
    )"""
    with session(day1, None) as opened:
        forwards, backwards = (
            set(
                opened.connection.execute(
                    f"select start_key, (node).key, effect from awsrel_spread({everything}, null, true, {way})"
                    " where is_worst and effect <> 'none' and not (node).missing"
                )
            )
            for way in ("false", "true")
        )
        assert forwards == {(needed, start, effect) for start, needed, effect in backwards}
        assert {effect for _, _, effect in forwards} == set(list(EFFECTS)[:4])
        for start in random.Random(1).sample(sorted({key for key, _, _ in forwards if key.startswith("arn:")}), 15):
            rows = [one for one in opened.rows("awsrel_impact", resource=start) if one["effect"] != "named_in_policy"]
            found = {(start, one["id"], one["effect"]) for one in rows if not one["missing"]}
            assert found == {triple for triple in forwards if triple[0] == start}


def test_the_walk_can_leave_out_resources_and_links(site):
    def reached(without):
        walk = f"select (node).name from awsrel_spread(awsrel_resolve('rule', null, null, null, null), null, {without})"
        with session(site, None) as opened:
            return {name for (name,) in opened.connection.execute(walk)}

    jobs, worker = arn(queue("jobs")), arn(function("worker"))
    assert reached(f"without_resources => array['{jobs}']") == {"topic", "audit", "subscription"}
    pair = f"row('{worker}', '{jobs}')::awsrel_pair"
    assert reached(f"without_links => array[{pair}]") == {"topic", "audit", "subscription", "jobs"}


def test_a_directed_path_follows_dependence_and_its_effect(site):
    rows = awsrel_pg.path("worker", "rule", site, directed=True).rows
    assert [one["name"] for one in rows] == ["worker", "jobs", "subscription", "topic", "rule"]
    assert rows[-1]["effect"] == STOPS
    assert said(awsrel_pg.path("rule", "worker", site, directed=True), "other way round")
    assert awsrel_pg.path("CDN", "waf-logs", site, directed=True).rows == []


def test_a_path_says_when_two_resources_only_share_a_neighbour(site):
    answer = awsrel_pg.path("worker", "resize", site)
    assert [(one["name"], one["shared"]) for one in answer] == [("worker", False), ("shared", True), ("resize", False)]
    assert said(answer, "They are only connected through IAM role shared.")
    assert not any(one["shared"] for one in awsrel_pg.path("tg", "orders", site))


def test_policies_are_listed_apart_and_count_towards_the_limit(site):
    assert command(site, "show", "audit").stdout.split("\n\n")[1].splitlines() == [
        "Policies that name it",
        "  IAM role shared  policy_document: Resource of statement Send in policy inline",
    ]
    assert awsrel_pg.impact("audit", site, limit=1).truncated


def test_a_role_without_the_details_is_told_that_policies_name_it(db, dsn, role):
    build(dsn, estate())
    db.execute(f"grant select on all tables in schema public to {role('reader')}")
    db.execute("revoke select on awsrel_detail_tags, awsrel_detail_policy_names from reader")
    answer = awsrel_pg.impact("audit", f"{dsn} user=reader")
    assert (effects(answer), said(answer, "may not read policies")) == ({"rule": "degraded"}, True)


def test_the_command_prints_the_summary_first_and_arrows_that_follow_dependence(site):
    assert [" ".join(line.split()) for line in command(site, "impact", "uploads").stdout.splitlines()] == [
        "1 resource depends on it.",
        "",
        "Effect Resources Services Accounts",
        f"stops receiving 1 lambda: 1 {A}: 1",
        "",
        f"S3 bucket uploads in {A}, {R}",
        "└─← Lambda function resize [stops receiving] "
        "aws_s3_bucket_notification_configurations.lambda_function_configurations[].LambdaFunctionArn",
    ]


def test_check_and_baseline(site, tmp_path):
    assert [command(site, "impact", name, "--check").exit_code for name in ("rule", "CDN")] == [4, 0]
    rows = json.loads(command(site, "impact", "rule", "--format", "json").stdout)
    baseline = tmp_path / "accepted.json"
    baseline.write_text(json.dumps(rows))
    assert command(site, "impact", "rule", "--check", "--baseline", str(baseline)).exit_code == 0
    baseline.write_text(json.dumps([one for one in rows if one["name"] != "worker"]))
    result = command(site, "impact", "rule", "--check", "--baseline", str(baseline))
    assert (result.exit_code, "Lambda function worker" in result.stdout) == (4, True)


def test_needs_check_fails_on_something_that_is_gone(dsn):
    build(dsn, [group(1, 2), group(3, 4), group(4)])
    assert [command(dsn, "needs", name, "--check").exit_code for name in ("g1", "g3")] == [4, 0]


def test_drawings(site, tmp_path):
    def statuses(diagram):
        return {box["label"]: box["status"] for box in diagram.boxes.values()}

    assert statuses(impact_diagram(awsrel_pg.impact(["resize", "site"], site))) == {
        "resize": "start", "site": "start", "CDN": "breaks", "uploads": "degraded",
    }  # fmt: skip
    assert statuses(needs_diagram(awsrel_pg.needs("resize", site))) == {
        "resize": "start", "shared": "breaks", "uploads": STOPS,
    }  # fmt: skip
    assert len(path_diagram(awsrel_pg.path("worker", "resize", site)).links) == 2
    for arguments in (["impact", "audit"], ["needs", "tg"], ["path", "CDN", "jobs"]):
        page = tmp_path / f"{arguments[0]}.html"
        assert (command(site, *arguments, "--draw", str(page)).exit_code, page.exists()) == (0, True)


def test_dependants_that_vanished_in_a_partial_sync_are_listed_and_marked(dsn):
    jobs = queue("jobs")
    reader = function("reader", Environment={"Variables": {"Q": arn(jobs)}})
    theirs = [queue(f"q{number}", B, redrive_policy={"deadLetterTargetArn": arn(jobs)}) for number in range(20)]
    build(dsn, with_cells([jobs, reader, *theirs], _cq_sync_time="2024-03-01"))
    build(dsn, with_cells([jobs, reader], _cq_sync_time="2024-03-02"))
    assert {(one["name"], one["effect"], one["vanished"]) for one in awsrel_pg.impact("jobs", dsn)} == {
        ("reader", "breaks", False),
        *((f"q{number}", "degraded", True) for number in range(20)),
    }
    assert command(dsn, "impact", "jobs").stdout.count("[vanished in a partial sync]") == 20


def effects_of(dsn, lost):
    return {one["identifier"]: one["effect"] for one in awsrel_pg.impact(arn(lost), dsn)}


def test_a_group_that_lets_in_a_lost_one_only_stops_receiving(dsn):
    web, app, db = group(1), group(2, 1), group(3, 2)
    members = [instance(number, security_groups=[{"GroupId": ec2_id("sg", number)}]) for number in (1, 2, 3)]
    build(dsn, [web, app, db, *members])
    assert effects_of(dsn, web) == {
        arn(members[0]): "breaks",
        arn(app): "stops_receiving",
        arn(members[1]): "stops_receiving",
    }
    needed = {one["identifier"]: one["effect"] for one in awsrel_pg.needs(arn(members[1]), dsn)}
    assert needed == {arn(app): "breaks", arn(web): "stops_receiving"}


def test_what_a_running_thing_needs_is_not_a_mild_loss(dsn):
    jobs, role = queue("jobs"), row("aws_iam_roles", arn=f"arn:aws:iam::{A}:role/sender", account_id=A)
    template = ec2("launch_templates", "launch-template", "launch_template_id", ec2_id("lt", 1))
    script = base64.b64encode(f"worker --queue {arn(jobs)}".encode()).decode()
    version = row("aws_ec2_launch_template_versions", template, arn=arn(template), **HERE, version_number=1,
                  launch_template_data={"UserData": script})  # fmt: skip
    scaling = made("autoscaling_groups", "autoscaling", "autoScalingGroup:1:autoScalingGroupName/asg",
                   launch_template={"LaunchTemplateId": ec2_id("lt", 1)})  # fmt: skip
    rule, audit = made("eventbridge_event_bus_rules", "events", "rule/rule", name="rule"), queue("audit")
    target = row("aws_eventbridge_event_bus_targets", rule, **HERE, id="1", arn=arn(audit), role_arn=arn(role))
    build(dsn, [jobs, role, template, version, scaling, rule, audit, target])
    assert effects_of(dsn, jobs) == {arn(template): "breaks", arn(scaling): "breaks"}
    assert effects_of(dsn, role) == {arn(rule): "breaks", arn(audit): "stops_receiving"}


def test_an_answer_names_the_child_tables_that_were_left_out(dsn):
    jobs, mappings = queue("jobs"), "aws_lambda_function_event_source_mappings"
    build(dsn, [jobs, function("worker")])
    for answer in (awsrel_pg.impact(arn(jobs), dsn), awsrel_pg.show(arn(jobs), dsn), awsrel_pg.needs("worker", dsn)):
        assert said(answer, mappings)
    build(dsn, [jobs, function("worker")], empty=[mappings])
    assert not said(awsrel_pg.impact(arn(jobs), dsn), mappings)
