"""What counts as a reference, and which row it reaches."""

import json
from urllib.parse import quote

import pytest

from awsrel_pg.aws.ids import cq_id
from awsrel_pg.resolve.references import ID, NAME, TYPES, Gap
from tests.support.rows import R2, A, B, C, R, resolve, row

VPC = "vpc-0a1b2c3d"
FUNCTION = f"arn:aws:lambda:{R}:{A}:function:f"
POLICY = {
    "Version": "2012-10-17",
    "Id": f"{FUNCTION}",
    "Statement": [{"Effect": "Allow", "Action": "*", "Resource": FUNCTION}],
}


def vpc(account=A, owner=A, region=R, vpc_id=VPC):
    arn = f"arn:aws:ec2:{region}:{owner}:vpc/{vpc_id}"
    return row("aws_ec2_vpcs", account_id=account, region=region, arn=arn, vpc_id=vpc_id)


def holder(account=A, region=R, **cells):
    return row("aws_sqs_queues", account_id=account, region=region, arn=f"arn:aws:sqs:{region}:{account}:q", **cells)


def resource(table, arn, **cells):
    return row(table, account_id=A, region=R, arn=arn, **cells)


def function():
    return resource("aws_lambda_functions", FUNCTION)


def targets(value, *rows):
    source = holder(note=value)
    return {target for _, target in resolve(source, *rows).links(source)}


class TestTheSpecsLimitationsAreGone:
    def test_a_shared_resource_joins_the_holders_own_row(self):
        owners, participants, source = vpc(A), vpc(B), holder(B, vpc_id=VPC, vpc_arn=vpc().cells["arn"])
        assert resolve(owners, participants, source).links(source) == {
            ("vpc_id", participants.node),
            ("vpc_arn", participants.node),
        }

    def test_a_shared_resource_joins_the_owners_row_when_the_holder_has_none(self):
        source = holder(B, vpc_id=VPC)
        assert resolve(vpc(C), vpc(A), source).links(source) == {("vpc_id", vpc(A).node)}

    def test_an_id_reaches_another_account_and_region(self):
        remote = vpc(B, B, R2)
        assert targets(VPC, remote) == {remote.node}

    def test_a_qualified_arn_reaches_the_alias_or_else_the_function(self):
        alias = resource("aws_lambda_function_aliases", f"{FUNCTION}:live", parent=function())
        assert targets(f"{FUNCTION}:live", function(), alias) == {alias.node}
        assert targets(f"{FUNCTION}:1", function(), alias) == {function().node}
        assert targets(f"{FUNCTION}:1") == {function().node}

    def test_a_table_keyed_by_two_arns_is_a_target(self):
        cluster = resource("aws_ecs_clusters", f"arn:aws:ecs:{R}:{A}:cluster/web")
        arn = f"arn:aws:ecs:{R}:{A}:service/web/api"
        service = resource("aws_ecs_cluster_services", arn, cluster_arn=cluster.cells["arn"], parent=cluster)
        assert targets(arn, cluster, service) == {service.node}
        assert targets(arn, cluster) == {cluster.node}
        assert resolve(cluster, service).arns[service.node] == arn

    def test_a_table_with_an_opaque_key_is_a_target(self):
        arn = "arn:aws:iam::aws:policy/SecurityAudit"
        own, other = (row("aws_iam_policies", account_id=one, arn=arn, id="ANPA1", input_hash="7") for one in (A, B))
        assert targets(arn, own, other) == {own.node}


class TestCasesFromBugReports:
    def test_a_status_row_is_no_target(self):
        instance = resource("aws_ec2_instances", f"arn:aws:ec2:{R}:{A}:instance/i-0a1b2c3d", instance_id="i-0a1b2c3d")
        for table in ("aws_ec2_instance_statuses", "aws_ec2_unheard_of_statuses"):
            arn = f"arn:aws:ec2:{R}:{A}:instance_status/i-0a1b2c3d"
            status = resource(table, arn, instance_id="i-0a1b2c3d", keyed_by=["arn"])
            assert targets("i-0a1b2c3d", instance, status) == {instance.node}

    def test_a_row_that_repeats_an_arn_refers_to_its_owner(self):
        arn = f"arn:aws:iam::{A}:group/ops"
        group = row("aws_iam_groups", account_id=A, arn=arn)
        membership = row("aws_iam_user_groups", account_id=A, arn=arn, user_arn="")
        assert targets(arn, group, membership) == {group.node}
        graph = resolve(group, membership)
        assert graph.links(membership) == {("arn", group.node)}
        assert graph.arns[membership.node] is None

    def test_an_organisations_trail_is_a_source_in_each_listing_and_one_target(self):
        arn = f"arn:aws:cloudtrail:{R}:{C}:trail/org"
        trails = {
            (account, region): row("aws_cloudtrail_trails", account_id=account, region=region, arn=arn, trail_arn=arn)
            for account in (B, C)
            for region in (R, R2)
        }
        graph = resolve(*trails.values())
        assert {edge.source for edge in graph.edges} == {trail.node for trail in trails.values()}
        assert not any(map(graph.links, trails.values()))
        assert targets(arn, *trails.values()) == {trails[C, R].node}

    def test_a_log_group_is_found_with_or_without_its_star(self):
        arn = f"arn:aws:logs:{R}:{A}:log-group:/app/web"
        for own in (f"{arn}:*", arn):
            group = resource("aws_cloudwatchlogs_log_groups", own, log_group_name="/app/web")
            for spelled in (arn, f"{arn}:*", f"{arn}:log-stream:*"):
                assert targets(spelled, group) == {group.node}

    @pytest.mark.parametrize("ending", ["db-AbC123", "db-AbC123:password::", "db", "db:password::"])
    def test_a_secret_is_found_by_each_form_of_its_arn(self, ending):
        start = f"arn:aws:secretsmanager:{R}:{A}:secret:"
        secret = resource("aws_secretsmanager_secrets", f"{start}db-AbC123", name="db")
        assert targets(start + ending, secret) == {secret.node}

    def test_an_arn_inside_another(self):
        uri = f"arn:aws:apigateway:{R}:lambda:path/2015-03-31/functions/{FUNCTION}/invocations"
        assert targets(uri, function()) == {function().node}

    def test_a_kms_alias_is_never_a_made_up_key(self):
        arn = f"arn:aws:kms:{R}:{A}:alias/app"
        assert targets(arn) == {("aws_kms_aliases", cq_id({"arn": arn}))}

    def test_a_rule_whose_column_is_absent_is_passed_over(self):
        instance = resource("aws_ec2_instances", f"arn:aws:ec2:{R}:{A}:instance/i-0a1b2c3d", renamed_key_name="ops")
        pair = resource("aws_ec2_key_pairs", f"arn:aws:ec2:{R}:{A}:key-pair/key-0a1b2c3d", key_name="ops")
        assert resolve(instance, pair).links(instance) == set()


@pytest.mark.parametrize(
    ("value", "column"),
    [
        (FUNCTION, "note"),
        (f"see {FUNCTION}.", "note"),
        (f"--target={FUNCTION} --verbose", "note"),
        (f"({FUNCTION})", "note"),
        (f"{FUNCTION},{FUNCTION}", "note"),
        (f"{FUNCTION} is the handler", "note"),
        (f'{{"cut": "{FUNCTION}", "sho', "note"),
        (f"{FUNCTION}: the handler", "note"),
        (f"\u201c{FUNCTION}\u201d", "note"),
        (f"{FUNCTION}\u2014the handler", "note"),
        (f'echo "calls\\n{FUNCTION}"', "note"),
        (f"https://example.com/?target={quote(FUNCTION, safe='')}&x=1", "note"),
        ({"postgres://app:hunter2@db/shop": FUNCTION}, "note.*"),
        ([FUNCTION, None, 7], "note[]"),
        ({"A": [{"B": FUNCTION}]}, "note.A[].B"),
        ({"A": json.dumps({"B": [FUNCTION]})}, "note.A.B[]"),
        ({"A": json.dumps({"B": FUNCTION}).replace(":f", "\\u003af").replace("arn:", "arn\\u003a")}, "note.A.B"),
        ({FUNCTION: None}, f"note.{FUNCTION}"),
        ({"a\tb\n\\c": FUNCTION}, "note.a\tb\n\\c"),
        (json.dumps({"a\0b": FUNCTION}), "note.ab"),
        ({"Statement": {"IPSetReferenceStatement": {"ARN": FUNCTION}}}, "note.Statement.IPSetReferenceStatement.ARN"),
    ],
)
def test_an_arn_is_found_anywhere(value, column):
    source = holder(note=value)
    assert resolve(source, function()).links(source) == {(column, function().node)}


@pytest.mark.parametrize(
    "value",
    [
        POLICY,
        POLICY["Statement"],
        {"Statement": POLICY["Statement"][0]},
        {"Nested": [{"Document": POLICY}]},
        {"Text": json.dumps(POLICY)},
        json.dumps(json.dumps(POLICY)),
        quote(json.dumps(POLICY)),
        quote(json.dumps(POLICY), safe=":/"),
        json.dumps(POLICY)[:-3],
        f"Statement:\n  - Effect: Deny\n    Action: '*'\n    Resource: {FUNCTION}",
        f"Id: {FUNCTION}\nStatement:\n- Effect: Deny\n  Action: '*'\n\n# all\n  Resource:\n  - {FUNCTION}",
        f"- Effect: Deny\n  Action: '*'\n  Resource: {FUNCTION}",
        quote(json.dumps(POLICY), safe="")[:-3],
        {"Inline_Policy_JSON": FUNCTION},
    ],
)
def test_a_policy_is_not_scanned(value):
    assert targets(value, function()) == set()


@pytest.mark.parametrize(
    "text",
    [
        "Role:\n  Statement:\n    - Effect: Allow\n      Action: x\n      Resource: {function}\n  Vpc: {vpc}",
        "Policies:\n- 'Statement':\n  - Effect: Allow\n    Action: x\n    Resource: {function}\n- {vpc}",
        "Rule:\n  Statement:\n    Vpc: {vpc}\nPolicy: {policy}",
        "#!/bin/sh\ncat > policy.json <<END\n{policy}\nEND\naws ec2 describe-vpcs --vpc-ids {vpc}",
        "create {vpc} --policy {escaped}",
    ],
)
def test_the_references_beside_a_policy_in_a_template_or_script_count(text):
    policy = json.dumps(POLICY)
    value = text.format(function=FUNCTION, vpc=VPC, policy=policy, escaped=json.dumps(policy))
    assert targets(value, function(), vpc()) == {vpc().node}


def test_a_policy_column_is_not_scanned_but_a_redrive_policy_is():
    source = holder(inline_policy_json=FUNCTION, redrive_policy={"deadLetterTargetArn": FUNCTION})
    assert resolve(source, function()).links(source) == {("redrive_policy.deadLetterTargetArn", function().node)}


@pytest.mark.parametrize(
    "value",
    [
        "arn:aws:s3:::*",
        "arn:aws:s3:::logs-*",
        "arn:aws:s3:::logs-${stage}/x",
        "arn:aws:s3:::logs-$(stage)/x",
        "arn:aws:s3:::logs-$STAGE/x",
        "arn:aws:s3:::logs-%s/x",
        "arn:aws:s3:::logs-<stage>",
        {"Fn::Join": ["", ["arn:aws:s3:::logs-", {"Ref": "Stage"}]]},
        f"arn:aws:ssm:{R}:{A}:parameter/shop/",
        "snap-20240301",
        f"arn:aws:lambda:*:{A}:function:f",
        f"arn:aws:lambda:{R}:{A}:function:f?",
        "arn:aws:",
        "arn:aws:s3",
        "arn:aws:lambda:::",
        f"multi-{VPC}",
        f"{VPC}0",
        f"{VPC}_old",
        "vpc-0A1B2C3D",
        "vol-ffffffff",
        "backup-20240301",
        "vpc-0a1b2c3z",
        f"arn:aws:unheard-of:{R}:{A}:thing/{VPC}",
    ],
)
def test_wildcards_fragments_and_parts_of_words_give_no_edge(value):
    assert targets(value, function(), vpc()) == set()


def test_an_object_is_its_bucket_and_a_subscription_its_topic():
    bucket = resource("aws_s3_buckets", "arn:aws:s3:::logs", name="logs")
    topic = resource("aws_sns_topics", f"arn:aws:sns:{R}:{A}:t")
    subscription = resource("aws_sns_subscriptions", f"arn:aws:sns:{R}:{A}:t:64dcf453-8fa7-45b9-a78d-f04281741b8c")
    assert targets(["arn:aws:s3:::logs/*", "arn:aws:s3:::logs/a b/c"], bucket) == {bucket.node}
    assert targets(subscription.cells["arn"], topic, subscription) == {topic.node}


def test_a_repeat_of_the_rows_own_arn_is_no_reference_whatever_the_other_rows_hold():
    topic = f"arn:aws:sns:{R}:{A}:t"
    repeating = resource("aws_sns_subscriptions", f"{topic}:1", subscription_arn=f"{topic}:1")
    pending = resource("aws_sns_subscriptions", f"{topic}:2", subscription_arn="PendingConfirmation")
    assert resolve(repeating).links(repeating) == resolve(repeating, pending).links(repeating) == set()


def test_a_large_map_gives_up_all_its_references():
    entries = {f"Step{number}": {"Type": "Pass", "Next": number} for number in range(100)}
    source = holder(note=entries | {"Call": {"Input": json.dumps([FUNCTION])}, VPC: None, "Policy": POLICY})
    assert resolve(source, function(), vpc()).links(source) == {
        ("note.Call.Input[]", function().node),
        (f"note.{VPC}", vpc().node),
    }


def test_a_name_with_spaces_is_read_whole():
    short, long = (
        resource("aws_cloudwatch_alarms", f"arn:aws:cloudwatch:{R}:{A}:alarm:{n}") for n in ("High", "High CPU")
    )
    assert targets(long.cells["arn"], short, long) == {long.node}
    assert targets(f'ALARM("{long.cells["arn"]}")', short) == {long.node}


def test_rows_of_different_resources_give_no_edge():
    source = holder(vpc_id=VPC)
    graph = resolve(source, vpc(B, B), vpc(C, C))
    assert graph.links(source) == set()
    assert (source.node, "vpc_id", Gap("ambiguous", ("aws_ec2_vpcs",), A, R)) in graph.gaps


def test_namesakes_without_an_arn_in_different_parents_are_ambiguous():
    table, name = "aws_route53_hosted_zone_resource_record_sets", "_3c1f.example.com."
    zones = [row("aws_route53_hosted_zones", account_id=A, arn=f"arn:aws:route53:::hostedzone/Z{n}") for n in (1, 2)]
    records = [
        row(table, zone, ["hosted_zone_arn"], account_id=A, hosted_zone_arn=zone.cells["arn"], name=name, type="CNAME")
        for zone in zones
    ]
    certificate = row(
        "aws_acm_certificates",
        account_id=A,
        region=R,
        arn=f"arn:aws:acm:{R}:{A}:certificate/1",
        domain_validation_options=[{"ResourceRecord": {"Name": name}}],
    )
    column = "domain_validation_options[].ResourceRecord.Name"
    assert resolve(certificate, *zones, records[0]).links(certificate) == {(column, records[0].node)}
    graph = resolve(certificate, *zones, *records)
    assert graph.links(certificate) == set()
    assert (certificate.node, column, Gap("ambiguous", (table,), A, R)) in graph.gaps


def test_both_sides_listings_of_a_peering_connection_are_one_resource():
    peering = "pcx-0a1b2c3d4e5f60718"
    sides = [
        row(
            "aws_ec2_vpc_peering_connections",
            account_id=account,
            region=R,
            arn=f"arn:aws:ec2:{R}:{account}:vpc-peering-connection/{peering}",
            vpc_peering_connection_id=peering,
        )
        for account in (B, C)
    ]
    assert targets(peering, *sides) == targets(peering, *reversed(sides)) == {min(side.node for side in sides)}


def test_an_arn_finds_a_row_whose_own_arn_the_plugin_spells_in_its_own_way():
    here, elsewhere = (
        row("aws_athena_work_groups", account_id=A, region=region, arn=f"arn:aws:athena:{region}:{A}:work_groups/etl")
        for region in (R, R2)
    )
    assert targets(f"arn:aws:athena:{R}:{A}:workgroup/etl", here, elsewhere) == {here.node}
    assert elsewhere.node not in targets(f"arn:aws:athena:{R}:{A}:workgroup/etl", elsewhere)


def test_a_row_with_no_arn_column_is_named_by_the_arn_that_its_columns_spell():
    version = row("aws_lambda_function_versions", function(), function_arn=FUNCTION, function_name="f", version="3")
    glue = f"arn:aws:glue:{R}:{A}"
    table = row("aws_glue_database_tables", database_arn=f"{glue}:database/d", database_name="d", name="t")
    for target, arn in ((version, f"{FUNCTION}:3"), (table, f"{glue}:table/d/t")):
        target.cells.update(account_id=A, region=R)
        edges = resolve(holder(note=arn), function(), target).edges
        assert [(edge.target, edge.identifier) for edge in edges if edge.column == "note"] == [(target.node, arn)]


def test_an_arn_does_not_reach_another_accounts_row_with_the_same_id():
    assert targets(vpc().cells["arn"], vpc(B, B)) == {vpc().node}


def test_the_identifier_is_the_same_however_the_reference_is_spelled():
    source = holder(by_id=VPC, by_arn=vpc().cells["arn"], options="dopt-0a1b2c3d")
    for rows in ([vpc()], []):
        assert {
            (edge.column, edge.identifier) for edge in resolve(source, *rows).edges if edge.source == source.node
        } == {
            ("by_id", vpc().cells["arn"]),
            ("by_arn", vpc().cells["arn"]),
            ("options", "dopt-0a1b2c3d"),
            ("account_id", A),
            ("region", R),
        }


class TestTargetsWithNoRow:
    def test_a_bare_id_key(self):
        expected = cq_id({"account_id": A, "region": R, "dhcp_options_id": "dopt-0a1b2c3d"})
        assert targets("dopt-0a1b2c3d") == {("aws_ec2_dhcp_options", expected)}

    @pytest.mark.parametrize("types", [TYPES, [ID]])
    def test_an_id_lives_where_the_fields_beside_it_say(self, types):
        source = resource(
            "aws_ec2_vpc_peering_connections",
            f"arn:aws:ec2:{R}:{A}:vpc-peering-connection/pcx-0a1b2c3d",
            accepter_vpc_info={"VpcId": VPC, "OwnerId": B, "Region": R2},
        )
        assert resolve(source, types=types).links(source) == {("accepter_vpc_info.VpcId", vpc(B, B, R2).node)}
        assert resolve(source, types=[NAME]).links(source) == set()

    def test_the_partition_follows_the_region(self):
        source = row("aws_ec2_eips", account_id=A, region="cn-north-1", allocation_id="eipalloc-0a1b2c3d", note=VPC)
        (edge,) = (edge for edge in resolve(source).edges if edge.column == "note")
        assert edge.identifier == f"arn:aws-cn:ec2:cn-north-1:{A}:vpc/{VPC}"

    def test_the_key_follows_the_plugin_version_of_other_tables(self):
        arn = f"arn:aws:ec2:{R}:{A}:security-group/sg-0a1b2c3d"
        old_group = resource("aws_ec2_security_groups", arn, keyed_by=["arn"])
        assert targets(VPC, old_group) == {("aws_ec2_vpcs", cq_id({"arn": vpc().cells["arn"]}))}
        assert targets(VPC) == {vpc().node}

    def test_the_key_follows_the_tables_own_rows(self):
        key = ["region", "vpc_id"]
        other = resource("aws_ec2_vpcs", f"arn:aws:ec2:{R}:{A}:vpc/vpc-99999999", vpc_id="vpc-99999999", keyed_by=key)
        assert targets(VPC, other) == {("aws_ec2_vpcs", cq_id({"region": R, "vpc_id": VPC}))}

    def test_an_opaque_key_gives_a_gap_and_no_edge(self):
        source = holder(note=f"arn:aws:iam::{A}:policy/gone")
        graph = resolve(source)
        assert graph.links(source) == set()
        assert (
            source.node,
            "note",
            Gap("no_row", ("aws_iam_policies",), A, "", name=source.cells["note"]),
        ) in graph.gaps

    def test_a_name_gives_a_gap_without_its_text(self):
        source = holder(kms_master_key_id="hunter2")
        graph = resolve(source)
        assert graph.links(source) == set()
        assert [gap.reason for _, column, gap in graph.gaps if column == "kms_master_key_id"] == ["no_row"]
        assert "hunter2" not in repr(graph)


class TestContainers:
    def containers(self, source, *rows):
        return {(e.column, e.target) for e in resolve(source, *rows).edges if e.source == source.node}

    ACCOUNT = ("aws_account_information", cq_id({"account_id": A}))
    REGION = ("aws_regions", cq_id({"account_id": A, "region": R}))

    def test_the_requests_columns_win(self):
        source = row("aws_ec2_subnets", request_account_id=A, request_region=R, account_id=B, region=R2)
        assert self.containers(source) == {("request_account_id", self.ACCOUNT), ("request_region", self.REGION)}

    def test_the_own_arn_stands_in_for_missing_or_empty_columns(self):
        source = row("aws_sqs_queues", account_id="", arn=f"arn:aws:sqs:{R}:{A}:q")
        assert self.containers(source) == {("arn", self.ACCOUNT), ("arn", self.REGION)}

    def test_a_global_resource_has_no_region_edge_unless_its_column_is_filled(self):
        assert self.containers(row("aws_s3_buckets", account_id=A, arn="arn:aws:s3:::b")) == {
            ("account_id", self.ACCOUNT)
        }
        assert ("region", self.REGION) in self.containers(resource("aws_s3_buckets", "arn:aws:s3:::b"))

    def test_a_region_without_an_account_gives_neither(self):
        assert self.containers(row("aws_lambda_runtimes", name="go", region=R)) == set()

    def test_a_dns_records_region_is_not_its_place(self):
        record = row("aws_route53_hosted_zone_resource_record_sets", account_id=A, region=R)
        assert self.containers(record) == {("account_id", self.ACCOUNT)}

    def test_containers_have_no_edge_to_themselves(self):
        assert self.containers(row("aws_regions", account_id=A, region=R)) == {("account_id", self.ACCOUNT)}
        assert self.containers(row("aws_account_information", account_id=A)) == set()


class TestTablesThatTheCatalogLacks:
    WIDGET = f"arn:aws:widgets:{R}:{A}:widget/wdg-0a1b2c3d"

    def widget(self, table="aws_widgets_widgets"):
        return resource(table, self.WIDGET, widget_id="wdg-0a1b2c3d", keyed_by=["account_id", "arn"])

    def test_rows_are_found_by_arn_and_by_id(self):
        assert targets([self.WIDGET, "wdg-0a1b2c3d"], self.widget()) == {self.widget().node}

    def test_a_missing_row_gets_the_id_that_it_would_have(self):
        gone = self.WIDGET.replace("0a1b2c3d", "99999999")
        expected = {("aws_widgets_widgets", cq_id({"account_id": A, "arn": gone}))}
        assert targets(gone, self.widget()) == targets("wdg-99999999", self.widget()) == expected

    def test_a_table_that_repeats_the_arn_refers_to_its_owner(self):
        status = self.widget("aws_widgets_widget_statuses")
        assert targets(self.WIDGET, status, self.widget()) == {self.widget().node}
        assert resolve(status, self.widget()).links(status) == {
            ("arn", self.widget().node),
            ("widget_id", self.widget().node),
        }

    def test_a_users_name_teaches_no_id_prefix(self):
        export = resource(
            "aws_widgets_exports", f"arn:aws:widgets:{R}:{A}:export/app-0a1b2c3d", name="app-0a1b2c3d", keyed_by=["arn"]
        )
        assert targets("app-99aabbcc", export) == set()

    def test_a_child_finds_its_parent(self):
        child = row("aws_widgets_widget_knobs", parent=self.widget(), keyed_by=["name"], name="k")
        twin = self.widget("aws_widgets_gadget_listings")
        assert resolve(child, twin, self.widget()).links(child) == {("_cq_parent_id", self.widget().node)}

    def test_a_renamed_table_keeps_its_facts(self):
        renamed = resource("aws_vpc_vpcs", vpc().cells["arn"], vpc_id=VPC, keyed_by=["arn"])
        assert targets(VPC, renamed) == {renamed.node}

    def test_another_plugins_table_is_a_target_and_no_source(self):
        other = resource("custom_widgets", self.WIDGET, note=FUNCTION, keyed_by=["arn"])
        source = holder(note=self.WIDGET)
        graph = resolve(source, other)
        assert graph.links(source) == {("note", other.node)}
        assert {edge.source for edge in graph.edges} == {source.node}


@pytest.mark.parametrize(
    ("patterns", "left"),
    [
        (["note"], {"tags.Peer", "kms_master_key_id"}),
        (["aws_sqs_queues.note.A[].B"], {"note.C", "tags.Peer", "kms_master_key_id"}),
        (["aws_sns_*.note", "*.Peer", "kms_*"], {"note.A[].B", "note.C"}),
        (["not?"], {"note.A[].B", "note.C", "tags.Peer", "kms_master_key_id"}),
        (["*"], set()),
    ],
)
def test_skipped_columns_and_paths(patterns, left):
    source = holder(note={"A": [{"B": VPC}], "C": VPC}, tags={"Peer": VPC}, kms_master_key_id="alias/a")
    alias = resource("aws_kms_aliases", f"arn:aws:kms:{R}:{A}:alias/a", alias_name="alias/a")
    graph = resolve(source, alias, skip_columns=tuple(patterns))
    assert {edge.column for edge in graph.edges if edge.source == source.node} == left | {"account_id", "region"}
