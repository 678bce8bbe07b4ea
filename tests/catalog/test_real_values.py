"""Values as AWS returns them that examples.txt cannot hold: numbers, dotted keys, templates, and gaps."""

import json

import pytest

from awsrel_pg import globs
from awsrel_pg.rules.roles import globs_for, load_facts
from tests.catalog.test_spellings import ROLE_IN_B, resource, targets
from tests.support.rows import R2, A, B, R, resolve, row

UUID = "1234abcd-12ab-34cd-56ef-1234567890ab"
SECRET = resource("secretsmanager_secrets", "secretsmanager:secret:prod/db-AbC123", name="prod/db")
PARAMETER = resource("ssm_parameters", "ssm:parameter/db/host", name="/db/host")
EXPORTER = resource("cloudformation_stacks", "cloudformation:stack/net/1", outputs=[{"ExportName": "net:Vpc"}])
TABLE = resource("dynamodb_tables", "dynamodb:table/orders", table_name="orders")
CLUSTER = resource("eks_clusters", "eks:cluster/prod", name="prod")


def template(**cells):
    return row("aws_cloudformation_stack_templates", account_id=A, region=R, stack_arn="", **cells)


def missed(holder, *rows):
    return {gap.tables[:1] for source, _, gap in resolve(holder, *rows).gaps if source == holder.node}


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("Host: '{{resolve:ssm:/db/host}}'", PARAMETER),
        ("Host: 'https://{{resolve:ssm-secure:/db/host:3}}/shop'", PARAMETER),
        ("Host: !Sub '{{resolve:ssm:/db/host:${Version}}}'", PARAMETER),
        ("Host: !Sub '{{resolve:ssm:/db/host${Stage}}}'", None),
        ("Host: !Join ['', ['{{resolve:ssm:/db/host', !Ref Stage, '}}']]", None),
        ("Image: '{{resolve:ssm:/aws/service/ami-amazon-linux-latest/al2023}}'", None),
        ("Password: '{{resolve:secretsmanager:prod/db:SecretString:password::}}'", SECRET),
        (f"Password: '{{{{resolve:secretsmanager:{SECRET.cells['arn']}:SecretString:password}}}}'", SECRET),
        ("Password: !Sub '{{resolve:secretsmanager:prod/db-${AWS::Region}:SecretString}}'", None),
        ("A: 1\n  # Host: '{{resolve:ssm:/db/host}}' or !ImportValue net:Vpc\nB: 2", None),
        ("# '{{resolve:ssm:/db/old}}'\nHost: '{{resolve:ssm:/db/host}}'", PARAMETER),
        ("Vpc: !ImportValue net:Vpc", EXPORTER),
        ("Vpc: !ImportValue 'net:Vpc'\r\n", EXPORTER),
        ("Vpc:\n  Fn::ImportValue:\n    net:Vpc\n", EXPORTER),
        ("Vpcs: [{'Fn::ImportValue': net:Vpc}]", EXPORTER),
        ("Vpc:\n  Fn::ImportValue: !Sub 'net:Vpc${Stage}'", None),
        ("Vpc: !ImportValue net:Vpc_old", None),
        ("Description: uses ImportValue net:Vpc", None),
    ],
)
def test_a_template_names_parameters_secrets_and_exports(text, target):
    holder, rows = template(template_body_text=text), (PARAMETER, SECRET, EXPORTER)
    assert targets(holder, *rows) == ({target.node} if target else set())
    assert missed(holder, *rows) == set()


def test_an_import_counts_in_a_json_template_even_inside_a_policy():
    statement = {"Effect": "Allow", "Action": "*", "Resource": [{"Fn::ImportValue": "net:Vpc"}, TABLE.cells["arn"]]}
    holder = template(template_body={"Resources": {"Policy": {"Statement": [statement]}}})
    assert resolve(holder, EXPORTER, TABLE).links(holder) == {("template_body", EXPORTER.node)}


def test_a_dynamic_reference_with_no_row_is_reported():
    assert missed(template(template_body_text="'{{resolve:ssm:/db/gone}}'"), PARAMETER) == {("aws_ssm_parameters",)}


@pytest.mark.parametrize(
    ("task", "is_linked"),
    [
        ({"Parameters": {"RequestItems": {"orders": [{"PutRequest": {}}]}}}, True),
        ({"Parameters": {"RequestItems": {"orders.$": "$.items"}}}, True),
        ({"Arguments": {"RequestItems": {"orders": "{% $items %}"}}}, True),
        ({"Parameters": {"RequestItems": {TABLE.cells["arn"]: {"Keys": []}}}}, True),
        ({"Parameters": {"RequestItems": {"${table}": []}}}, False),
        ({"Parameters": {"RequestItems": {"orders": []}}, "Resource": "arn:aws:states:::http:invoke"}, False),
    ],
)
def test_a_batch_request_names_its_tables_in_keys(task, is_linked):
    states = {"Save": {"Resource": "arn:aws:states:::aws-sdk:dynamodb:batchWriteItem"} | task}
    holder = resource(
        "stepfunctions_state_machines", "states:stateMachine:m", definition=json.dumps({"States": states})
    )
    assert targets(holder, TABLE) == ({TABLE.node} if is_linked else set())
    assert missed(holder, TABLE) == set()


@pytest.mark.parametrize(
    "task",
    [
        {
            "Resource": "arn:aws:states:::aws-sdk:dynamodb:batchGetItem",
            "Parameters": {"RequestItems": {"orders": {}}},
            "Credentials": {"RoleArn": ROLE_IN_B},
        },
        {
            "Resource": "arn:aws:states:::lambda:invoke",
            "Parameters": {"FunctionName": f"arn:aws:lambda:{R}:{B}:function:f", "Payload": {"table": "orders"}},
        },
    ],
)
def test_a_task_in_another_account_names_that_accounts_table(task):
    holder = resource("stepfunctions_state_machines", "states:stateMachine:m", definition={"States": {"Get": task}})
    theirs = resource("dynamodb_tables", "dynamodb:table/orders", B, table_name="orders")
    assert targets(holder, TABLE, theirs) & {TABLE.node, theirs.node} == {theirs.node}


def test_an_alias_reaches_the_version_that_takes_a_share_of_its_traffic():
    versions = [
        row("aws_lambda_function_versions", account_id=A, region=R, function_name="f", version=number)
        for number in "345"
    ]
    routing = {"AdditionalVersionWeights": {"4": 0.1}}
    alias = resource("lambda_function_aliases", "lambda:function:f:live", function_version="3", routing_config=routing)
    assert targets(alias, *versions) == {versions[0].node, versions[1].node}


@pytest.mark.parametrize("column", ["ip_permissions", "ip_permissions_egress"])
def test_a_peers_security_group_with_no_row_lives_in_the_peers_account(column):
    pair = {"GroupId": "sg-0a1b2c3d", "UserId": B, "VpcId": "vpc-0a1b2c3d"}
    group = resource(
        "ec2_security_groups", "ec2:security-group/sg-99999999", **{column: [{"UserIdGroupPairs": [pair]}]}
    )
    assert {edge.identifier for edge in resolve(group).edges if edge.column.startswith(column)} == {
        f"arn:aws:ec2:{R}:{B}:security-group/sg-0a1b2c3d",
        f"arn:aws:ec2:{R}:{B}:vpc/vpc-0a1b2c3d",
    }


def test_an_alarm_finds_a_scaling_policy_whose_name_has_spaces():
    rest = f"autoscaling:scalingPolicy:{UUID}:autoScalingGroupName/web:policyName/Target Tracking Policy"
    policy = resource("autoscaling_group_scaling_policies", rest)
    arn = policy.cells["arn"]
    alarm = resource("cloudwatch_alarms", "cloudwatch:alarm:a", alarm_actions=[arn], alarm_description=f"For {arn}.")
    assert resolve(alarm, policy).links(alarm) == {("alarm_actions[]", policy.node), ("alarm_description", policy.node)}


@pytest.mark.parametrize(("bus", "rest"), [("default", "rule/nightly"), ("shop", "rule/shop/nightly")])
def test_a_metric_query_finds_the_rule_on_its_own_bus(bus, rest):
    rules = {
        path: resource("eventbridge_event_bus_rules", f"events:{path}", name="nightly", event_bus_name=name)
        for name, path in (("default", "rule/nightly"), ("shop", "rule/shop/nightly"))
    }
    named = {"RuleName": "nightly"} | ({} if bus == "default" else {"EventBusName": bus})
    metric = {"Namespace": "AWS/Events", "Dimensions": [{"Name": key, "Value": value} for key, value in named.items()]}
    alarm = resource("cloudwatch_alarms", "cloudwatch:alarm:a", metrics=[{"MetricStat": {"Metric": metric}}])
    assert targets(alarm, *rules.values()) == {rules[rest].node}


def test_a_task_reaches_the_image_that_it_runs_after_the_tag_has_moved():
    digest = f"sha256:{'0a' * 32}"
    image = row("aws_ecr_repository_images", account_id=B, region=R2, repository_name="team/app", image_digest=digest)
    container = {"Image": f"{B}.dkr.ecr.{R2}.amazonaws.com/team/app:latest", "ImageDigest": digest}
    assert targets(resource("ecs_cluster_tasks", "ecs:task/c/1", containers=[container]), image) == {image.node}


def test_an_edge_functions_log_group_finds_it_in_its_home_region():
    home, namesake = (resource("lambda_functions", "lambda:function:auth", region=one) for one in ("us-east-1", R2))
    name = "/aws/lambda/us-east-1.auth"
    group = resource("cloudwatchlogs_log_groups", f"logs:log-group:{name}:*", region=R2, log_group_name=name)
    assert targets(group, home, namesake) == {home.node}


@pytest.mark.parametrize(
    ("table", "key", "is_linked"),
    [
        ("elbv2_load_balancers", "elbv2.k8s.aws/cluster", True),
        ("elbv2_target_groups", "elbv2.k8s.aws/cluster", True),
        ("ec2_security_groups", "elbv2.k8s.aws/cluster", True),
        ("ec2_network_interfaces", "cluster.k8s.amazonaws.com/name", True),
        ("ec2_instances", "eks:eks-cluster-name", True),
        ("ec2_instances", "cluster", False),
    ],
)
def test_a_controllers_tag_names_its_cluster(table, key, is_linked):
    holder = resource(table, "service:holder", tags={key: "prod"})
    assert targets(holder, CLUSTER) == ({CLUSTER.node} if is_linked else set())


def test_the_launch_template_that_eks_makes_names_its_node_group():
    group = resource("eks_cluster_node_groups", "eks:nodegroup/prod/web/1", cluster_name="prod", nodegroup_name="web")
    tags = {"eks:cluster-name": "prod", "eks:nodegroup-name": "web"}
    assert targets(resource("ec2_launch_templates", "ec2:launch-template/lt-0a1b2c3d", tags=tags), group) == {
        group.node
    }


def test_an_origins_id_is_a_label_and_no_reference():
    old, new = (row("aws_s3_buckets", arn=f"arn:aws:s3:::{name}", name=name) for name in ("old", "new"))
    label = f"old.s3.{R}.amazonaws.com"
    config = {
        "Origins": {"Items": [{"Id": label, "DomainName": f"new.s3.{R}.amazonaws.com"}]},
        "OriginGroups": {"Items": [{"Members": {"Items": [{"OriginId": label}]}}]},
        "DefaultCacheBehavior": {"TargetOriginId": label},
        "CacheBehaviors": {"Items": [{"TargetOriginId": label}]},
    }
    holder = resource("cloudfront_distributions", "cloudfront:distribution/E1", distribution_config=config)
    assert targets(holder, old, new) == {new.node}


@pytest.mark.parametrize(
    ("host", "table", "column"),
    [
        (f"d-abc123def4.execute-api.{R}.amazonaws.com", "apigateway_domain_names", "regional_domain_name"),
        (f"shop.eba-abcd1234.{R}.elasticbeanstalk.com", "elasticbeanstalk_environments", "cname"),
        ("a1234567890abcdef.awsglobalaccelerator.com", "globalaccelerator_accelerators", "dns_name"),
        (f"abcd1234ef.{R}.awsapprunner.com", "apprunner_services", "service_url"),
        (f"{'0A' * 16}.gr7.{R}.eks.amazonaws.com", "eks_clusters", "endpoint"),
        (f"dw.cabc123def.{R}.redshift.amazonaws.com", "redshift_clusters", "endpoint.Address"),
        (f"y2.appsync-api.{R}.amazonaws.com", "appsync_graphql_apis", "uris.GRAPHQL"),
    ],
)
def test_a_resources_host_name_either_joins_or_is_reported(host, table, column):
    holder = resource("sns_topics", "sns:t", tags={"note": f"{host}."})
    column, _, key = column.partition(".")
    target = resource(table, "service:target", **{column: {key: host} if key else host})
    assert (targets(holder, target), missed(holder, target)) == ({target.node}, set())
    assert missed(holder) == {(f"aws_{table}",)}


@pytest.mark.parametrize(
    "text",
    [
        f"arn:aws:inspector2:{R}:::",
        f"arn:aws:events:{R}:{A}:target/stop-instance",
        f"arn:aws:ecs:{R}:{A}:attachment/{UUID}",
        f"arn:aws:cloudformation:{R}:{A}:changeSet/cdk-deploy-change-set/{UUID}",
        f"arn:aws:sts::{A}:assumed-role/aws:ec2-infrastructure/i-0a1b2c3d",
        f"https://oidc.eks.{R}.amazonaws.com",
        f"https://kafka.{R}.amazonaws.com",
    ],
)
def test_what_names_no_resource_is_not_reported(text):
    holder = resource("sns_topics", "sns:t", tags={"note": text})
    assert (targets(holder), missed(holder)) == (set(), set())


@pytest.mark.parametrize(
    ("table", "path", "meaning"),
    [
        ("backup_plan_selections", "backup_selection.NotResources[]", "mention"),
        ("backup_plan_selections", "backup_selection.Resources[]", "mutual"),
        ("cloudwatch_alarms", "alarm_name", "mention"),
        ("ec2_network_interfaces", "association.PublicDnsName", "used_by"),
        ("ec2_network_interfaces", "association.AllocationId", "uses"),
        ("elbv2_load_balancers", "tags.elbv2.k8s.aws/cluster", "uses"),
        ("eventbridge_event_bus_rules", "event_pattern.resources[].anything-but[]", "mention"),
        ("eventbridge_event_bus_rules", "event_pattern.resources[]", "uses"),
        ("rds_instances", "aws_backup_recovery_point_arn", "mention"),
        ("secretsmanager_secrets", "replication_status[].Region", "used_by"),
        ("secretsmanager_secrets", "primary_region", "uses"),
    ],
)
def test_who_depends_on_whom(table, path, meaning):
    lists = {name: getattr(load_facts().meanings, name) for name in ("uses", "used_by", "mutual", "mention")}
    matching = (name for name, held in lists.items() if globs.matcher(globs_for(f"aws_{table}", held))(path))
    assert next(matching, "uses") == meaning
