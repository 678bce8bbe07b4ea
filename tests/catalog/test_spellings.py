"""URLs, hosts, ARN forms and variables that name a resource, near misses that do not, and names across scopes."""

import pytest

from awsrel_pg.aws.ids import cq_id
from tests.support.rows import R2, A, B, R, resolve, row

CHINA, GOV = "cn-north-1", "us-gov-west-1"


def resource(table, rest, account=A, region=R, **cells):
    partition = {CHINA: "aws-cn", GOV: "aws-us-gov"}.get(region, "aws")
    service, _, name = rest.partition(":")
    arn = f"arn:{partition}:{service}:{region}:{account}:{name}"
    return row(f"aws_{table}", keyed_by=["arn"], account_id=account, region=region, arn=arn, **cells)


def function(**variables):
    return resource(
        "lambda_functions", "lambda:function:holder", configuration={"Environment": {"Variables": variables}}
    )


ROWS = {
    "bucket": row("aws_s3_buckets", account_id=B, region=R2, arn="arn:aws:s3:::my.logs", name="my.logs"),
    "principal's namesake": row("aws_s3_buckets", account_id=B, region=R, arn="arn:aws:s3:::logging", name="logging"),
    "access point": resource("s3_access_points", "s3:accesspoint/in", B, name="in", alias="in-hrzrlukc5m-s3alias"),
    "queue": resource("sqs_queues", "sqs:jobs"),
    "remote queue": resource("sqs_queues", "sqs:jobs.fifo", B, R2),
    "china queue": resource("sqs_queues", "sqs:jobs", region=CHINA),
    "repository": resource("ecr_repositories", "ecr:repository/team/app", B, R2, repository_name="team/app"),
    "gov repository": resource("ecr_repositories", "ecr:repository/app", region=GOV, repository_name="app"),
    "api": row(
        "aws_apigateway_rest_apis",
        account_id=B,
        region=R,
        arn=f"arn:aws:apigateway:{R}::/restapis/a1b2c3d4e5",
        id="a1b2c3d4e5",
    ),
    "balancer": resource(
        "elbv2_load_balancers", "elasticloadbalancing:loadbalancer/net/n/1", dns_name=f"n-1.elb.{R}.amazonaws.com"
    ),
    "china database": resource(
        "rds_instances", "rds:db:d", region=CHINA, endpoint={"Address": f"d.c1.rds.{CHINA}.amazonaws.com.cn"}
    ),
    "proxy": resource("rds_db_proxies", "rds:db-proxy:prx-1", endpoint=f"p.proxy-c1.{R}.rds.amazonaws.com"),
    "file system": resource(
        "efs_filesystems", "elasticfilesystem:file-system/fs-0a1b2c3d", file_system_id="fs-0a1b2c3d"
    ),
    "endpoint": resource("ec2_vpc_endpoints", "ec2:vpc-endpoint/vpce-0a1b2c3d", vpc_endpoint_id="vpce-0a1b2c3d"),
    "pool": resource("cognito_user_pools", f"cognito-idp:userpool/{R2}_aB1", B, R2, id=f"{R2}_aB1", domain="shop"),
    "graphql": resource(
        "appsync_graphql_apis", "appsync:apis/x1", uris={"GRAPHQL": f"https://y2.appsync-api.{R}.amazonaws.com/graphql"}
    ),
    "broker": resource("mq_brokers", "mq:broker:m:b-1", broker_id="b-1234a5b6-78cd-901e-2f00-3a45b6c178d9"),
    "packages": resource(
        "codeartifact_repositories", "codeartifact:repository/my-org/npm", B, domain_name="my-org", name="npm"
    ),
    "public image": resource(
        "ecrpublic_repositories", "ecr-public:repository/app", repository_uri="public.ecr.aws/a1b2/app"
    ),
    "host": resource("ec2_hosts", "ec2:hosts/h-0a1b2c3d4e5f60718", host_id="h-0a1b2c3d4e5f60718"),
    "key pair": resource("ec2_key_pairs", "ec2:key-pair/key-0a1b2c3d4e5f60718", key_name="ops"),
    "group": resource(
        "autoscaling_groups", "autoscaling:autoScalingGroup:1:autoScalingGroupName/web", auto_scaling_group_name="web"
    ),
    "machine": resource("stepfunctions_state_machines", "states:stateMachine:flow"),
    "table": resource("dynamodb_tables", "dynamodb:table/orders", table_name="orders"),
    "model": resource("sagemaker_models", "sagemaker:model/churn", model_name="Churn"),
    "function": resource("lambda_functions", "lambda:function:resize"),
    "topic": resource("sns_topics", "sns:orders"),
    "secret": resource("secretsmanager_secrets", "secretsmanager:secret:prod/db-AbC123", name="prod/db"),
    "task": resource("ecs_task_definitions", "ecs:task-definition/api:7", family="api", revision=7),
    "kafka node": resource(
        "kafka_nodes", "kafka:broker/k/1/1", broker_node_info={"Endpoints": [f"b-1.k.a1.c2.kafka.{R}.amazonaws.com"]}
    ),
    "role": row("aws_iam_roles", account_id=B, arn=f"arn:aws:iam::{B}:role/ci/deploy", role_name="deploy"),
}

SPELLINGS = [
    ("S3://my.logs/a b", "bucket"),
    ("s3a://my.logs", "bucket"),
    ("https://my.logs.s3.amazonaws.com/key", "bucket"),
    (f"My.Logs.S3-{R2}.amazonaws.com", "bucket"),
    (f"my.logs.s3.dualstack.{R2}.amazonaws.com", "bucket"),
    (f"http://my.logs.s3-website.{R2}.amazonaws.com", "bucket"),
    (f"my.logs.s3-website-{R2}.amazonaws.com.", "bucket"),
    ("my.logs.s3-accelerate.dualstack.amazonaws.com", "bucket"),
    (f"my.logs.s3-fips.{GOV}.amazonaws.com", "bucket"),
    (f"https://s3.{CHINA}.amazonaws.com.cn/my.logs/key", "bucket"),
    ("https://s3-external-1.amazonaws.com/my.logs", "bucket"),
    ("https://s3.amazonaws.com/my.logs?list-type=2", "bucket"),
    ("https://example.com/?from=https%3A%2F%2Fmy.logs.s3.amazonaws.com%2Fkey", "bucket"),
    (r'{"cut": "s3:\/\/my.logs\/key', "bucket"),
    ("s3://my.logs%s/", None),
    ("https://$my.logs.s3.amazonaws.com", None),
    ("s3://my.logs-old/", None),
    ("s3://my.logs${stage}/", None),
    ("https://s3.amazonaws.com/my.logs${stage}/key", None),
    ("https://my.logs.s3.amazonaws.com.example.org/", None),
    ("logging.s3.amazonaws.com", None),
    (f"https://in-{B}.s3-accesspoint.{R}.amazonaws.com", "access point"),
    ("s3://in-hrzrlukc5m-s3alias/key", "access point"),
    (f"arn:aws:s3:{R}:{B}:accesspoint/in/object/*", "access point"),
    (f"https://queue.amazonaws.com/{A}/jobs", "queue"),
    (f"https://sqs-fips.{R}.amazonaws.com/{A}/jobs/", "queue"),
    (f"https://{R2}.queue.amazonaws.com/{B}/jobs.fifo", "remote queue"),
    (f"https://sqs.{R2}.api.aws/{B}/jobs.fifo", "remote queue"),
    (f"https://sqs.{CHINA}.amazonaws.com.cn/{A}/jobs", "china queue"),
    (f"https://sqs.{R}.amazonaws.com/{B}/jobs", None),
    (f"https://sqs.{R}.amazonaws.com/{A}/jobs${{stage}}", None),
    (f"{B}.dkr.ecr.{R2}.amazonaws.com/team/app:v1@sha256:{'0a' * 32}", "repository"),
    (f"{B}.dkr-ecr.{R2}.on.aws/team/app", "repository"),
    (f"{A}.dkr.ecr-fips.{GOV}.amazonaws.com/app:${{TAG}}", "gov repository"),
    (f"{B}.dkr.ecr.{R2}.amazonaws.com/team/app-${{stage}}", None),
    (f"{A}.dkr.ecr.{R2}.amazonaws.com/team/app", None),
    ("public.ecr.aws/a1b2/app:1", "public image"),
    ("public.ecr.aws/docker/app:1", None),
    (f"wss://a1b2c3d4e5.execute-api.{R}.amazonaws.com/prod", "api"),
    (f"https://a1b2c3d4e5-vpce-01234567abcdef012.execute-api.{R}.amazonaws.com", "api"),
    (f"arn:aws:execute-api:{R}:{B}:a1b2c3d4e5/*/GET/", "api"),
    (f"https://a1b2c3d4e5.execute-api.{R2}.amazonaws.com", None),
    (f"{R}b.n-1.elb.{R}.amazonaws.com:443", "balancer"),
    (f"internal-n-1.elb.{R}.amazonaws.com", None),
    (f"jdbc:mysql://D.c1.rds.{CHINA}.amazonaws.com.cn:3306/shop", "china database"),
    (f"host=p.proxy-c1.{R}.rds.amazonaws.com user=app", "proxy"),
    (f"fs-0a1b2c3d.efs.{R}.amazonaws.com:/", "file system"),
    (f"vpce-0a1b2c3d-x1y2z3w4.sqs.{R}.vpce.amazonaws.com", "endpoint"),
    (f"https://cognito-idp.{R2}.amazonaws.com/{R2}_aB1/.well-known/jwks.json", "pool"),
    (f"https://shop.auth.{R2}.amazoncognito.com/login", "pool"),
    (f"https://shop.auth.{R}.amazoncognito.com/login", None),
    (f"https://y2.appsync-api.{R}.amazonaws.com/graphql", "graphql"),
    (f"ssl://b-1234a5b6-78cd-901e-2f00-3a45b6c178d9-2.mq.{R}.amazonaws.com:61617", "broker"),
    (f"https://my-org-{B}.d.codeartifact.{R}.amazonaws.com/npm/npm/", "packages"),
    (f"b-1.k.a1.c2.kafka.{R}.amazonaws.com:9098", "kafka node"),
    (f"b-1-public.k.a1.c2.kafka.{R}.amazonaws.com:9198", "kafka node"),
    (f"arn:aws:ec2:{R}:{A}:dedicated-host/h-0a1b2c3d4e5f60718", "host"),
    (f"arn:aws:ec2:{R}:{A}:key-pair/ops", "key pair"),
    (f"arn:aws:autoscaling:{R}:{A}:autoScalingGroup:*:autoScalingGroupName/web", "group"),
    (f"arn:aws:states:{R}:{A}:stateMachine:flow:live", "machine"),
    (f"arn:aws:dynamodb:{R}:{A}:table/orders/index/*", "table"),
    (f"arn:aws:dynamodb:{R}:{A}:table/orders/*", "table"),
    (f"arn:aws:sagemaker:{R}:{A}:model/Churn", "model"),
    (f"arn:aws:apigateway:{R}:sqs:path/{A}/jobs/", "queue"),
    (f"Built from {B}.dkr.ecr.{R2}.amazonaws.com/team/app.", "repository"),
    (f"arn:aws:sts::{B}:assumed-role/deploy/jo@example.com", "role"),
    (f"arn:aws:sts::{A}:assumed-role/deploy/jo@example.com", None),
]

VARIABLES = [
    ("ANYTHING", "my.logs", "bucket"),
    ("ANYTHING", "my.logs/prefix", None),
    ("ANYTHING", "orders", None),
    ("TABLE", "orders", "table"),
    ("ordersTableName", "orders", "table"),
    ("ordersTable", "orders", "table"),
    ("orders-table", "orders", "table"),
    ("BastionKeyPair", "ops", "key pair"),
    ("athenaTable", "orders", None),
    ("LOG_BUCKET", "my.logs/prefix", "bucket"),
    ("RESIZE_FUNCTION", "resize:live", "function"),
    ("DYNAMODB_TABLE_ORDERS", "orders", "table"),
    ("DYNAMODB_TABLE_PREFIX", "orders", None),
    ("ATHENA_TABLE", "orders", None),
    ("EXECUTABLE", "orders", None),
    ("ALERT_TOPIC", "orders", "topic"),
    ("MQTT_TOPIC", "orders", None),
    ("QUEUE", "jobs", "queue"),
    ("RABBITMQ_QUEUE", "jobs", None),
    ("SOURCE_BUCKETS", "other, my.logs", "bucket"),
    ("DB_SECRET_ARN", "prod/db", "secret"),
    ("SecretsManagerId", "prod/db", "secret"),
    ("SECRET_NAMES", "prod/api,prod/db", "secret"),
    ("SECRET_PREFIX", "prod/db", None),
    ("TASK_DEFINITION", "api:7", "task"),
    ("--table", "orders", None),
    ("--ddb_table_name", "orders", "table"),
    ("--queue", "jobs", "queue"),
]


def targets(holder, *rows):
    return {target for _, target in resolve(holder, *rows).links(holder)}


@pytest.fixture(scope="module")
def graph():
    holders = {
        text: resource("sns_topics", f"sns:t{number}", tags={"note": text})
        for number, (text, _) in enumerate(SPELLINGS)
    }
    for number, (name, value, _) in enumerate(VARIABLES):
        variables = {"Environment": {"Variables": {name: value}}}
        holders[name, value] = resource("lambda_functions", f"lambda:function:f{number}", configuration=variables)
    found = resolve(*ROWS.values(), *holders.values())
    return {case: {target for _, target in found.links(holder)} for case, holder in holders.items()}


@pytest.mark.parametrize(("text", "label"), SPELLINGS)
def test_a_spelling_that_names_its_resource_resolves_even_in_a_tag(graph, text, label):
    assert graph[text] == ({ROWS[label].node} if label else set())


@pytest.mark.parametrize(("name", "value", "label"), VARIABLES)
def test_a_variable_counts_if_it_is_a_bucket_or_says_what_it_holds(graph, name, value, label):
    assert graph[name, value] == ({ROWS[label].node} if label else set())


def test_an_arn_a_url_or_a_variable_in_a_name_field_is_no_missing_name():
    holder = function(TABLE="${table}", TOPIC_NAME=ROWS["topic"].cells["arn"], DB_SECRET="https://vault.example.com/db")
    gaps = resolve(holder, ROWS["topic"]).gaps
    assert [column for source, column, _ in gaps if source == holder.node and "Variables" in column] == []


def test_the_link_to_a_functions_code_is_no_missing_bucket():
    link = "https://prod-04-2014-tasks.s3.us-east-1.amazonaws.com/snapshots/f?X-Amz-Signature=1"
    assert resolve(resource("lambda_functions", "lambda:function:f", code={"Location": link})).gaps == set()


def test_another_accounts_role_is_not_cut_down_to_a_local_name():
    local = row("aws_iam_roles", account_id=A, arn=f"arn:aws:iam::{A}:role/deploy", role_name="deploy")
    job = resource("glue_jobs", "glue:job/load", role=ROWS["role"].cells["arn"])
    assert targets(job, local, ROWS["role"]) == {ROWS["role"].node}


def in_each_scope(table, rest, **cells):
    return {
        (account, region): resource(table, rest, account, region, **cells) for account in (A, B) for region in (R, R2)
    }


ROLE_IN_B = f"arn:aws:iam::{B}:role/ci/deploy"
GET_ITEM = {"Resource": "arn:aws:states:::dynamodb:getItem", "Parameters": {"TableName": "x"}}
QUEUE_METRIC = {"Metric": {"Namespace": "AWS/SQS", "Dimensions": [{"Name": "QueueName", "Value": "x"}]}}
BUILD = {"ActionTypeId": {"Provider": "CodeBuild"}, "Configuration": {"ProjectName": "x"}}


@pytest.mark.parametrize(
    ("table", "cells", "namesakes", "scope"),
    [
        (
            "ecs_task_definitions",
            {
                "container_definitions": [
                    {"LogConfiguration": {"Options": {"awslogs-group": "x", "awslogs-region": R2}}}
                ]
            },
            in_each_scope("cloudwatchlogs_log_groups", "logs:log-group:x:*", log_group_name="x"),
            (A, R2),
        ),
        (
            "rds_db_snapshots",
            {"db_instance_identifier": "x", "source_db_snapshot_identifier": f"arn:aws:rds:{R2}:{B}:snapshot:s"},
            in_each_scope("rds_instances", "rds:db:x", db_instance_identifier="x"),
            (B, R2),
        ),
        (
            "cloudwatch_alarms",
            {"metrics": [{"AccountId": B, "MetricStat": QUEUE_METRIC}]},
            in_each_scope("sqs_queues", "sqs:x"),
            (B, R),
        ),
        (
            "stepfunctions_state_machines",
            {"definition": {"States": {"Get": GET_ITEM | {"Credentials": {"RoleArn": ROLE_IN_B}}}}},
            in_each_scope("dynamodb_tables", "dynamodb:table/x", table_name="x"),
            (B, R),
        ),
        (
            "codepipeline_pipelines",
            {"pipeline": {"Stages": [{"Actions": [BUILD | {"RoleArn": ROLE_IN_B, "Region": R2}]}]}},
            in_each_scope("codebuild_projects", "codebuild:project/x", name="x"),
            (B, R2),
        ),
        (
            "codepipeline_pipelines",
            {"pipeline": {"ArtifactStores": {R2: {"EncryptionKey": {"Id": "alias/x"}}}}},
            in_each_scope("kms_aliases", "kms:alias/x", alias_name="alias/x"),
            (A, R2),
        ),
        (
            "eventbridge_event_bus_rules",
            {
                "event_bus_name": "default",
                "event_pattern": {"source": ["aws.codebuild"], "account": [B], "detail": {"project-name": ["x"]}},
            },
            in_each_scope("codebuild_projects", "codebuild:project/x", name="x"),
            (B, R),
        ),
        (
            "glue_databases",
            {"target_database": {"CatalogId": B, "DatabaseName": "x"}},
            in_each_scope("glue_databases", "glue:database/x", name="x"),
            (B, R),
        ),
        (
            "dynamodb_tables",
            {"replicas": [{"RegionName": R2, "KMSMasterKeyId": "alias/x"}]},
            in_each_scope("kms_aliases", "kms:alias/x", alias_name="alias/x"),
            (A, R2),
        ),
    ],
)
def test_a_name_is_looked_up_where_its_row_says_that_it_lives(table, cells, namesakes, scope):
    found = targets(resource(table, "service:holder", **cells), *namesakes.values())
    assert found & {one.node for one in namesakes.values()} == {namesakes[scope].node}


@pytest.mark.parametrize(
    ("reference", "table", "key"),
    [
        (
            "h-0a1b2c3d4e5f60718",
            "ec2_hosts",
            {"account_id": A, "arn": f"arn:aws:ec2:{R}:{A}:hosts/h-0a1b2c3d4e5f60718"},
        ),
        (
            f"arn:aws:rds:{R}:{A}:snapshot:rds:a-2024",
            "rds_db_snapshots",
            {"arn": f"arn:aws:rds:{R}:{A}:snapshot:rds:a-2024"},
        ),
        (f"arn:aws:kms:{R}:{A}:alias/aws/s3", "kms_aliases", {"arn": f"arn:aws:kms:{R}:{A}:alias/aws/s3"}),
        (
            f"arn:aws:cognito-idp:{R}:{B}:userpool/{R}_aB1",
            "cognito_user_pools",
            {"account_id": B, "region": R, "id": f"{R}_aB1"},
        ),
    ],
)
def test_a_missing_row_gets_the_id_that_cloudquery_would_give_it(reference, table, key):
    assert targets(function(NOTE=reference)) == {(f"aws_{table}", cq_id(key))}
