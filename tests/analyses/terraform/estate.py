"""A small estate, with the attributes that Terraform has for its resources."""

from tests.questions.estates import HERE, arn, ec2, ec2_id, function, group, instance, volume
from tests.support.rows import R2, A, B, R, row


def named(table, own_arn, parent=None, **cells):
    place = {"account_id": own_arn.split(":")[4] or A, "region": own_arn.split(":")[3]}
    return row(f"aws_{table}", parent, arn=own_arn, **place | cells)


def part(table, parent, **cells):
    return row(f"aws_{table}", parent, keyed_by=list(cells), **HERE, **cells)


def queue(name, account=A, **cells):
    url = f"https://sqs.{R}.amazonaws.com/{account}/{name}"
    return named("sqs_queues", f"arn:aws:sqs:{R}:{account}:{name}", url=url, **cells)


def of(made, **attributes):
    """Terraform's attributes for a row. Its id is the end of its ARN."""
    return {"arn": arn(made), "id": arn(made).replace(":", "/").rpartition("/")[2], "tags": {}} | attributes


def of_queue(made, **attributes):
    return of(made, id=made.cells["url"], name=arn(made).rpartition(":")[2]) | attributes


def of_function(made, **variables):
    return of(made, function_name=arn(made).rpartition(":")[2], environment=[{"variables": variables}])


def variables(**values):
    return {"Environment": {"Variables": values}}


WEB, DB, HOST, FRONT = (ec2_id("sg", number) for number in (1, 2, 3, 4))
NAT, SUBNET, ROUTES = ec2_id("nat", 1), ec2_id("subnet", 1), ec2_id("rtb", 1)
SERVER, INTERFACE, ROOT, DATA = ec2_id("i", 1), ec2_id("eni", 1), ec2_id("vol", 1), ec2_id("vol", 2)

key = named("kms_keys", f"arn:aws:kms:{R}:{A}:key/11111111-1111-1111-1111-111111111111")
disk_key = named("kms_keys", f"arn:aws:kms:{R}:{A}:key/22222222-2222-2222-2222-222222222222")
alias = named("kms_aliases", f"arn:aws:kms:{R}:{A}:alias/mail", alias_name="alias/mail", target_key_id=arn(key)[-36:])
mail = queue("mail", kms_master_key_id="alias/mail")

jobs, other_jobs, clicks, audit = queue("jobs"), queue("jobs", account=B), queue("clicks"), queue("audit")
worker = function("worker", **variables(QUEUE=arn(jobs)))
bridge = function("bridge", **variables(QUEUE=arn(other_jobs)))
counter = function("counter", **variables(QUEUE=arn(clicks)))
MAPPING = "33333333-3333-3333-3333-333333333333"
mapping = part("lambda_function_event_source_mappings", counter, uuid=MAPPING, event_source_arn=arn(clicks))
auditor = function("auditor", **variables(QUEUE=arn(audit)))
versions = [
    part(
        "lambda_function_versions",
        auditor,
        version=one,
        function_arn=f"{arn(auditor)}:{one}",
        environment={"Variables": {"QUEUE": arn(audit)}},
    )
    for one in ("$LATEST", "1")
]
live = named(
    "lambda_function_aliases", f"{arn(auditor)}:live", auditor, function_arn=arn(auditor), function_version="1"
)

role = named("iam_roles", f"arn:aws:iam::{A}:role/runner", role_name="runner")
other_role = named("iam_roles", f"arn:aws:iam::{B}:role/runner", role_name="runner")
policy = named("iam_policies", f"arn:aws:iam::{A}:policy/read", policy_name="read")
attached = part("iam_role_attached_policies", role, role_arn=arn(role), policy_arn=arn(policy))
runner = function("runner", Role=arn(role))

topic = named("sns_topics", f"arn:aws:sns:{R}:{A}:alerts")
alarm = named("cloudwatch_alarms", f"arn:aws:cloudwatch:{R}:{A}:alarm:slow", alarm_actions=[arn(topic)])
subscription = named(
    "sns_subscriptions", f"{arn(topic)}:{MAPPING}", topic_arn=arn(topic), protocol="sqs", endpoint=arn(mail)
)
logs = named("cloudwatchlogs_log_groups", f"arn:aws:logs:{R}:{A}:log-group:/app:*", log_group_name="/app")
logger = function("logger", LoggingConfig={"LogGroup": "/app"})
parameters = [
    row("aws_ssm_parameters", keyed_by=["region"], name="/app/url", account_id=A, region=region) for region in (R, R2)
]
UNSYNCED_STREAM = f"arn:aws:kinesis:{R}:{A}:stream/events"
streamer = function("streamer", **variables(STREAM=UNSYNCED_STREAM))
ledger = named("qldb_ledgers", f"arn:aws:qldb:{R}:{A}:ledger/books", name="books")
keeper = function("keeper", **variables(LEDGER=arn(ledger)))

web, db, host, front = group(1), group(2, 1), group(3), group(4)
nat = ec2("nat_gateways", "natgateway", "nat_gateway_id", NAT)
subnet = ec2("subnets", "subnet", "subnet_id", SUBNET)
routes = ec2(
    "route_tables",
    "route-table",
    "route_table_id",
    ROUTES,
    routes=[{"NatGatewayId": NAT}],
    associations=[{"SubnetId": SUBNET}],
)
server = instance(
    1,
    security_groups=[{"GroupId": HOST}],
    network_interfaces=[{"NetworkInterfaceId": INTERFACE, "Groups": [{"GroupId": HOST}]}],
    block_device_mappings=[{"Ebs": {"VolumeId": one}} for one in (ROOT, DATA)],
)
interface = ec2(
    "network_interfaces",
    "network-interface",
    "network_interface_id",
    INTERFACE,
    groups=[{"GroupId": HOST}],
    attachment={"InstanceId": SERVER},
)
root, data = (volume(number, attachments=[{"InstanceId": SERVER}], kms_key_id=arn(disk_key)) for number in (1, 2))

ELB = f"arn:aws:elasticloadbalancing:{R}:{A}"
balancer = named("elbv2_load_balancers", f"{ELB}:loadbalancer/app/front/0123456789abcdef")
other_balancer = named("elbv2_load_balancers", f"{ELB}:loadbalancer/app/back/0123456789abcdef", security_groups=[FRONT])
balancers_interface = ec2(
    "network_interfaces",
    "network-interface",
    "network_interface_id",
    ec2_id("eni", 2),
    groups=[{"GroupId": FRONT}],
    description="ELB app/back/0123456789abcdef",
    requester_managed=True,
    requester_id="amazon-elb",
)
CERTIFICATE = f"arn:aws:acm:{R}:{A}:certificate/44444444-4444-4444-4444-444444444444"
targets = named("elbv2_target_groups", f"{ELB}:targetgroup/api/0123456789abcdef", load_balancer_arns=[arn(balancer)])
listener = named(
    "elbv2_listeners",
    f"{ELB}:listener/app/front/0123456789abcdef/0123456789abcdef",
    balancer,
    load_balancer_arn=arn(balancer),
    certificates=[{"CertificateArn": CERTIFICATE}],
)
rules = [
    named(
        "elbv2_listener_rules",
        f"{ELB}:listener-rule/app/front/0123456789abcdef/0123456789abcdef/{number}",
        listener,
        actions=[{"TargetGroupArn": arn(targets)}],
    )
    for number in (1, 2)
]
certificate = named("acm_certificates", CERTIFICATE, in_use_by=[arn(balancer), arn(other_balancer)])

ECS = f"arn:aws:ecs:{R}:{A}"
cluster = named("ecs_clusters", f"{ECS}:cluster/main", cluster_name="main")
definition = named("ecs_task_definitions", f"{ECS}:task-definition/api:2", family="api")
service = named(
    "ecs_cluster_services",
    f"{ECS}:service/main/api",
    cluster,
    service_name="api",
    cluster_arn=arn(cluster),
    task_definition=arn(definition),
)
task = named(
    "ecs_cluster_tasks",
    f"{ECS}:task/main/abc",
    cluster,
    group="service:api",
    cluster_arn=arn(cluster),
    task_definition_arn=arn(definition),
)

inbox = queue("inbox")
bus = named("eventbridge_event_buses", f"arn:aws:events:{R}:{A}:event-bus/default", name="default")
nightly = named(
    "eventbridge_event_bus_rules", f"arn:aws:events:{R}:{A}:rule/nightly", bus, name="nightly", event_bus_name="default"
)
target = part("eventbridge_event_bus_targets", nightly, id="one", rule_arn=arn(nightly), arn=arn(inbox))

zones = [
    named("route53_hosted_zones", f"arn:aws:route53:::hostedzone/{one}", id=one, name="example.com.")
    for one in ("Z1PUBLIC", "Z2PRIVATE")
]
records = [
    row(
        "aws_route53_hosted_zone_resource_record_sets",
        zone,
        keyed_by=["hosted_zone_arn"],
        account_id=A,
        hosted_zone_arn=arn(zone),
        name="www.example.com.",
        type="A",
    )
    for zone in zones
]

ROWS = [
    *(key, disk_key, alias, mail, jobs, other_jobs, clicks, audit, worker, bridge, counter, mapping, auditor, live),
    *(role, other_role, policy, attached, runner, topic, alarm, logs, logger, streamer, ledger, keeper),
    *(web, db, host, nat, subnet, routes, server, interface, root, data, balancer, targets, listener),
    *(cluster, definition, service, task, inbox, bus, nightly, target),
    *(certificate, other_balancer, balancers_interface, front),
    subscription,
    *versions,
    *parameters,
    *rules,
    *zones,
    *records,
]
