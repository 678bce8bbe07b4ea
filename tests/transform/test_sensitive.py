"""The catalog's list of secrets, and the example that is built on it."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import quote

from botocore.loaders import Loader

from awsrel_pg.demo.estate import acme, load_dump, read_dump
from awsrel_pg.transform.paths import Each
from awsrel_pg.transform.sensitive import Sensitive, built_in
from tests.support import cli
from tests.transform.support import everything, make_table, values

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "redact.yml"
COLUMNS = {
    table: {re.sub(r"\W", "", entry): entry.endswith("{}") for entry in listed.split()}
    for table, listed in json.loads((ROOT / "catalog" / "generated" / "columns.json").read_text()).items()
}
SENSITIVE = Sensitive({}, built_in())
# The plugin's versions that we know do not sync these, but AWS's API has them beside the other columns.
NOT_SYNCED_YET = {"aws_", "aws_lambda_layer_versions", "aws_ssm_parameters"}

# Where botocore's name for a service is not CloudQuery's, hyphens aside.
SERVICES = {
    "cloudwatchlogs": "logs", "cognito": "cognito-idp", "directoryservice": "ds", "elasticsearch": "es",
    "elbv1": "elb", "eventbridge": "events", "lexv2": "lexv2-models",
}  # fmt: skip
# botocore also marks what is private but gives no access: people's details, names, addresses, rules and messages.
NOT_SECRETS = re.compile(
    r"""aws_(account|appstream_(users|stack_user)|auditmanager|bedrock|budgets|comprehend|detective|frauddetector
        |guardduty|identitystore|networkmanager|organizations|resiliencehub|route53_domains|transfer)
    |.*\.(name|description|error|ip_address|share_notes|redrive_status_reason|ssekms_key_id|access_key_id)$
    |.*\.(Comment|Error\.Message|KMSMasterKeyID|RecoveryPointTags|RepositoryCredentials|InitQuery|GraphQLOperation)$
    |aws_appconfig_configuration_profiles\.validators
    |aws_firehose_delivery_streams.*(Snowflake|Username)
    """,
    re.VERBOSE,
)


def test_every_entry_names_a_column_that_some_table_has():
    unknown = []
    for glob, texts in built_in().items():
        tables = [columns for table, columns in COLUMNS.items() if glob in table]
        for text in texts if glob not in NOT_SYNCED_YET else ():
            column, _, path = text.removesuffix("://").partition(".")
            if not any(column in columns and (columns[column] or not path) for columns in tables):
                unknown.append(f"{glob}: {text}")
    assert unknown == []


def marked_by_botocore():
    """Each table's fields that botocore marks, found in the structure whose members are most like its columns."""
    loader = Loader()
    services = {name.replace("-", ""): name for name in loader.list_available_services("service-2")} | SERVICES

    def plain(name):
        return name.replace("_", "").lower()

    @cache
    def model(service):
        shapes = loader.load_service_model(service, "service-2")["shapes"]
        outputs = (shape for name, shape in shapes.items() if not name.endswith(("Request", "Input", "Message")))
        return shapes, [
            {plain(name): one for name, one in shape["members"].items()} for shape in outputs if shape.get("members")
        ]

    def marked(shapes, name, path, seen):
        shape = shapes[name]
        if shape.get("sensitive"):
            yield path
        elif name not in seen and len(seen) < 8:
            members = {key[0].upper() + key[1:]: one for key, one in shape.get("members", {}).items()}
            if element := shape.get("member") or shape.get("value"):
                members["#"] = element
            for key, one in members.items():
                yield from marked(shapes, one["shape"], (*path, key), {*seen, name})

    for table, columns in COLUMNS.items():
        if service := services.get(table.split("_")[1]):
            shapes, structures = model(service)
            by_plain = {plain(column): column for column in columns}
            best = max(structures, key=lambda members: len(members.keys() & by_plain.keys()) ** 2 / len(members))
            for name in best.keys() & by_plain.keys():
                yield from ((table, path) for path in marked(shapes, best[name]["shape"], (by_plain[name],), set()))


def test_what_botocore_marks_is_listed_or_is_no_secret():
    def covers(entry, path):
        segments = [
            r"(\.[^.]+)*" if key is Each.DEPTH else rf"\.{re.escape(getattr(key, 'value', key))}" for key in entry.path
        ]
        return re.match(rf"{entry.column}{''.join(segments)}(\.|$)", ".".join(path))

    marked = list(marked_by_botocore())
    unlisted = [
        ".".join([table, *path])
        for table, path in marked
        if not any(covers(entry, path) for entry in SENSITIVE.built_in_entries(table))
    ]
    assert ("aws_ec2_vpn_connections", ("options", "TunnelOptions", "#", "PreSharedKey")) in marked
    assert [field for field in unlisted if not NOT_SECRETS.match(field)] == []


def nested(path, value):
    for key in reversed(path):
        value = [value] if key is Each.ELEMENT else {"Some": [value]} if key is Each.DEPTH else {key: value}
    return value


def test_the_example_hides_a_value_planted_in_every_listed_field(db, dsn):
    planted = 0
    for table, columns in COLUMNS.items():
        rows = []
        for entry in SENSITIVE.built_in_entries(table):
            if entry.column in columns:
                planted += 1
                value = nested(entry.path, {"TOKEN": f"planted-{planted}"})
                rows.append(
                    {entry.column: value if columns[entry.column] else f"x://planted-{planted}", "note": "kept"}
                )
        if rows:
            make_table(db, table, *rows)
    assert len(set(re.findall(r"planted-\d+", everything(db, "public")))) == planted > 150
    done = cli("transform", EXAMPLE, "--dsn", dsn, "--to-schema", "auditors")
    assert (done.returncode, done.stderr) == (0, "")
    published = everything(db, "auditors")
    assert ("planted" in published, published.count('"kept"')) == (False, planted)


def test_the_example_on_a_synced_estate(db, dsn):
    load_dump(dsn, read_dump(acme(1)))
    trust = {"Statement": {"Condition": {"StringEquals": {"sts:externalid": ["planted-1"]}}}}
    db.execute("update aws_iam_roles set assume_role_policy_document = %s", [json.dumps(trust)])
    roles = [{"AssumeRolePolicyDocument": quote(json.dumps(trust))}]
    db.execute("update aws_iam_instance_profiles set roles = %s", [json.dumps(roles)])
    db.execute("create table aws_lambda_functions_old as table aws_lambda_functions")
    assert "FAN_OUT" in everything(db, "public")
    done = cli("transform", EXAMPLE, "--dsn", dsn, "--to-schema", "auditors")
    assert (done.returncode, done.stderr) == (0, "")
    assert not re.search("planted|FAN_OUT", everything(db, "auditors"))
    recent = "select distinct published_at > now() at time zone 'UTC' - interval '1 hour' from auditors.aws_iam_roles"
    assert values(db, recent) == [True]


def test_a_listed_column_of_an_unexpected_type_is_still_hidden(db, publish):
    db.execute("""
        create table aws_iam_roles as
        select gen_random_uuid() _cq_id, 'planted' assume_role_policy_document, array['planted'] as password""")
    (table,) = publish({"kind": "obfuscate_sensitive_columns"}).tables
    assert (table.hidden, table.removed) == (["assume_role_policy_document"], ["password"])


def test_secrets_that_botocore_does_not_mark(db, publish):
    header = [{"Field": "http-header", "HttpHeaderConfig": {"HttpHeaderName": "X-Origin", "Values": ["planted-2"]}}]
    for table, cells in {
        "cognito_user_pool_identity_providers": {"provider_details": {"client_secret": "planted-1", "id": "kept"}},
        "elbv2_listener_rules": {"conditions": header},
        "wafv2_web_acls": {"rules": [{"Statement": {"ByteMatchStatement": {"SearchString": "planted-3"}}}]},
        "eventbridge_api_destinations": {"invocation_endpoint": "https://hooks.example/planted-4"},
        "batch_job_definitions": {"container_properties": {"LogConfiguration": {"Options": {"token": "planted-5"}}}},
    }.items():
        make_table(db, f"aws_{table}", cells)
    publish({"kind": "obfuscate_sensitive_columns"})
    assert set(re.findall("planted|kept", everything(db, "published"))) == {"kept"}


def test_a_subscriptions_url_is_hidden_and_its_other_endpoints_stay(db, publish):
    kept = [f"arn:aws:sqs:us-east-1:111122223333:{name}" for name in "ab"]
    hooks = ["https://hooks.example/planted-1", "http://me:planted-2@hooks.example/"]
    make_table(db, "aws_sns_subscriptions", *({"endpoint": one} for one in (*kept, *hooks, None)))
    publish({"kind": "obfuscate_sensitive_columns"})
    shown = "select endpoint from published.aws_sns_subscriptions where endpoint not like 'Redacted%' order by 1"
    assert values(db, shown) == kept
    assert "planted" not in everything(db, "published")
