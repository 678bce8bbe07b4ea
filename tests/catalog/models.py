"""Which of botocore's shapes a table's columns hold, and walking the catalog's paths through them."""

import json
import re
from functools import cache
from pathlib import Path

from botocore.loaders import Loader

from awsrel_pg import globs
from awsrel_pg.rules.paths import FieldPath

_LISTED = json.loads((Path(__file__).parents[2] / "catalog/generated/columns.json").read_bytes())
COLUMNS = {table: {entry.rstrip("{}[]") for entry in entries.split()} for table, entries in _LISTED.items()}

# Where CloudQuery's name for a service is not botocore's, hyphens aside.
_SERVICES = {
    "applicationautoscaling": "application-autoscaling", "autoscaling": "autoscaling autoscaling-plans",
    "bedrock": "bedrock bedrock-agent", "cloudwatchlogs": "logs", "cognito": "cognito-idp cognito-identity",
    "costexplorer": "ce", "directoryservice": "ds", "elasticsearch": "es", "elbv1": "elb",
    "eventbridge": "events", "lex": "lexv2-models lex-models", "lexv2": "lexv2-models", "regions": "ec2",
    "availability": "ec2", "route53": "route53 route53domains", "s3": "s3 s3control", "ses": "sesv2 ses",
    "route53recoverycontrolconfig": "route53-recovery-control-config", "kinesis": "kinesis kinesisvideo",
    "timestream": "timestream-write",
}  # fmt: skip
# Globs over the table and path of what botocore cannot confirm.
NOT_IN_THE_MODELS = [
    # Lists that the plugin turns into maps.
    "*.tags.*", "aws_cloudwatch_alarms.dimensions.*",
    # Users' own JSON, inside a string.
    "aws_stepfunctions_state_machines.definition.*", "aws_scheduler_schedules.target.Input.*",
    "aws_eventbridge_event_bus_rules.event_pattern.*", "aws_eventbridge_event_bus_targets.input.*",
    "aws_config_config_rules.input_parameters.*", "aws_apigateway_*_integrations.request_templates.*",
    "aws_sqs_queues.redrive_policy.*", "aws_codepipeline_pipelines.*.Configuration.EnvironmentVariables[].*",
    # Columns that the plugin fills from a second call.
    "aws_elbv1_load_balancers.attributes.*", "aws_redshift_clusters.logging_status.*",
    "aws_backup_vaults.notifications.*",
    "aws_iot_*.things_in_group[]", "aws_iot_ca_certificates.certificates[]",
    "aws_waf*_rule_groups.rule_ids[]", "aws_wafv2_web_acls.resources_for_web_acl[]",
    # Services that AWS has closed, and botocore has dropped.
    "aws_elastictranscoder_*", "aws_qldb_*",
]  # fmt: skip
_loader = Loader()
_KNOWN = {name.replace("-", ""): name for name in _loader.list_available_services("service-2")}


def _plain(name):
    return re.sub(r"[^a-z0-9]", "", name.lower())


def go_name(member):
    """The key that the Go SDK gives a member in JSON."""
    return member[0].upper() + member[1:]


@cache
def _model(service):
    return _loader.load_service_model(service, "service-2")


def shapes_of(service):
    return _model(service)["shapes"]


@cache
def _structures(service):
    operations = _model(service)["operations"].values()
    inputs, outputs = ({one[side]["shape"] for one in operations if side in one} for side in ("input", "output"))
    return [
        {_plain(name): member["shape"] for name, member in shape["members"].items()}
        for name, shape in shapes_of(service).items()
        if shape["type"] == "structure" and (name in outputs or name not in inputs)
    ]


@cache
def _ranked(table):
    """The structures of the table's service, by how many of its columns each has."""
    word = table.split("_")[1]
    services = [name for name in _SERVICES.get(word, _KNOWN.get(word, "")).split() if name in _KNOWN.values()]
    columns = set(map(_plain, COLUMNS[table]))
    scored = [
        (len(columns & set(members)), service, members) for service in services for members in _structures(service)
    ]
    return sorted((entry for entry in scored if entry[0]), key=lambda entry: -entry[0])


def column_shapes(table, column):
    """The service and shape of the column's member, in the structures that best match the table and have it."""
    having = [
        (score, service, members[_plain(column)])
        for score, service, members in _ranked(table)
        if _plain(column) in members
    ]
    return {(service, shape) for score, service, shape in having if score == having[0][0]}


def step_into(service, name, step):
    """The shapes that one step of a path leads to."""
    shape = shapes_of(service)[name]
    if step.key is None:
        element = shape.get("member", {}).get("shape")
        members = map(go_name, shapes_of(service).get(element, {}).get("members", ()))
        return [element] if element and (step.field is None or step.field in members) else []
    if step.key == "**":
        found, pending = set(), {name}
        while pending:
            found |= pending
            pending = {below for one in pending for below in _below(shapes_of(service)[one])} - found
        return found
    if shape["type"] == "map":
        return [shape["value"]["shape"]]
    if shape.get("union"):  # the Go SDK keeps whichever member is set under Value
        return [member["shape"] for member in shape["members"].values()] if step.key == "Value" else []
    matches = globs.matcher([step.key])
    return [member["shape"] for key, member in shape.get("members", {}).items() if matches(go_name(key))]


def _below(shape):
    return [
        one["shape"] for one in (*shape.get("members", {}).values(), shape.get("member"), shape.get("value")) if one
    ]


def leads_to_text(table, column, steps):
    """Whether the steps lead from a column to a single value in the API's own model."""
    shapes = column_shapes(table, column)
    for step in steps:
        shapes = {(service, below) for service, name in shapes for below in step_into(service, name, step)}
    return any(shapes_of(service)[name]["type"] not in ("structure", "list", "map") for service, name in shapes)


def is_real_path(table, text):
    path = FieldPath(text)
    excused = not path.steps or globs.matcher(NOT_IN_THE_MODELS)(f"{table}.{text}")
    return path.column in COLUMNS[table] and (excused or leads_to_text(table, path.column, path.steps))
