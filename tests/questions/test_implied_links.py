"""Links that no field states: each rule, beside rows that it must not link."""

import base64
import gzip

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

import awsrel_pg
from awsrel_pg.analyses.implied.readers import readers
from awsrel_pg.analyses.implied.text import MAX_SCRIPT_BYTES, endpoints_in, script_in
from awsrel_pg.questions.link_words import IMPLIED
from awsrel_pg.questions.session import session
from awsrel_pg.rules.implied import load_implied_catalog
from tests.catalog.models import COLUMNS
from tests.questions.estates import HERE, arn, build, dated, ec2, ec2_id, function, instance, queue, said
from tests.support.rows import R2, A, B, R, row

VPC, OTHER_VPC = ec2_id("vpc", 1), ec2_id("vpc", 2)
PASSWORD = "correct.horse"


def named(table, kind, prefix, number, name, **cells):
    return ec2(table, kind, f"{kind.replace('-', '_')}_id", ec2_id(prefix, number), tags={"Name": name}, **cells)


def subnet(number, name, vpc=VPC):
    return named("subnets", "subnet", "subnet", number, name, vpc_id=vpc, request_account_id=A, request_region=R)


def route_table(number, name, associations, vpc=VPC, routes=()):
    return named(
        "route_tables", "route-table", "rtb", number, name, vpc_id=vpc, associations=associations, routes=routes
    )


def interface(number, name, vpc=VPC, **cells):
    return named("network_interfaces", "network-interface", "eni", number, name, vpc_id=vpc, **cells)


def zone(name, *vpcs):
    vpcs = [{"VPCId": vpc, "VPCRegion": R} for vpc in vpcs]
    return row("aws_route53_hosted_zones", arn=f"arn:aws:route53:::hostedzone/{name}", account_id=A, id=name, vpcs=vpcs)


def record(parent, name, set_id=None, kind="A", value="203.0.113.1", **cells):
    return row(
        "aws_route53_hosted_zone_resource_record_sets",
        parent,
        hosted_zone_arn=arn(parent),
        account_id=A,
        keyed_by=["hosted_zone_arn", "name", "type", "set_identifier"],
        name=f"{name}.",
        type=kind,
        set_identifier=set_id,
        resource_records=[{"Value": value}],
        **cells,
    )


def client(name, vpc=None, **variables):
    return function(name, Environment={"Variables": variables}, VpcConfig={"VpcId": vpc}, KMSKeyArn="none")


def alias(name, account=A, region=R):
    own_arn = f"arn:aws:kms:{region}:{account}:{name}"
    return row("aws_kms_aliases", arn=own_arn, account_id=account, region=region, alias_name=name)


def bucket(name, **default):
    own = row("aws_s3_buckets", arn=f"arn:aws:s3:::{name}", **HERE, name=name)
    cells = {"account_id": A, "bucket_arn": arn(own), "apply_server_side_encryption_by_default": default}
    return own, row("aws_s3_bucket_encryption_rules", own, **cells)


def template(number, name, **data):
    own = named("launch_templates", "launch-template", "lt", number, name)
    cells = {"arn": arn(own), "version_number": 1, "launch_template_data": data}
    return own, row("aws_ec2_launch_template_versions", own, **HERE, **cells)


def encoded(data):
    return base64.b64encode(data).decode()


def routes():
    nat, gateway = named("nat_gateways", "natgateway", "nat", 1, "nat"), ec2_id("tgw", 1)
    attachments = [
        row(
            "aws_ec2_transit_gateway_vpc_attachments",
            **HERE,
            id=ec2_id("tgw-attach", number),
            transit_gateway_attachment_id=ec2_id("tgw-attach", number),
            vpc_id=vpc,
            transit_gateway_id=gateway,
            state="available",
            tags={"Name": name},
        )
        for number, (name, vpc) in enumerate([("attachment", VPC), ("other-attachment", OTHER_VPC)])
    ]
    return [
        *(named("vpcs", "vpc", "vpc", number, name) for number, name in ((1, "vpc"), (2, "other-vpc"))),
        nat,
        *attachments,
        subnet(1, "implicit"),
        subnet(2, "explicit"),
        subnet(3, "elsewhere", OTHER_VPC),
        route_table(1, "main", [{"Main": True}], routes=[{"NatGatewayId": ec2_id("nat", 1)}]),
        route_table(
            2, "own", [{"Main": False, "SubnetId": ec2_id("subnet", 2)}], routes=[{"TransitGatewayId": gateway}]
        ),
        instance(1, tags={"Name": "box"}, subnet_id=ec2_id("subnet", 1), vpc_id=VPC, private_ip_address="10.0.0.9"),
        named("vpc_endpoints", "vpc-endpoint", "vpce", 1, "endpoint", vpc_id=VPC, subnet_ids=[ec2_id("subnet", 2)]),
    ]


def addresses():
    elb = f"arn:aws:elasticloadbalancing:{R}:{A}"
    targets = row(
        "aws_elbv2_target_groups", arn=f"{elb}:targetgroup/pods/1", **HERE, target_group_name="pods", vpc_id=VPC
    )
    health = [
        row(
            "aws_elbv2_target_group_target_health_descriptions",
            targets,
            **HERE,
            target_group_arn=arn(targets),
            target_id=ip,
        )
        for ip in ("10.0.1.5", "10.0.2.19")
    ]
    placement = {"SubnetIds": [ec2_id("subnet", 9)], "SecurityGroupIds": [ec2_id("sg", 9)]}
    return [
        targets,
        *health,
        interface(1, "pod", private_ip_address="10.0.1.5"),
        interface(2, "same-address", OTHER_VPC, private_ip_address="10.0.1.5"),
        interface(3, "prefix", ipv4_prefixes=[{"Ipv4Prefix": "10.0.2.16/28"}]),
        row(
            "aws_elbv2_load_balancers",
            arn=f"{elb}:loadbalancer/app/web/50aa6c495c0c9100",
            **HERE,
            load_balancer_name="web",
        ),
        interface(4, "of-web", description="ELB app/web/50aa6c495c0c9100", requester_managed="true"),
        interface(
            5,
            "of-functions",
            description="AWS Lambda VPC ENI-one",
            subnet_id=ec2_id("subnet", 9),
            groups=[{"GroupId": ec2_id("sg", 9)}],
        ),
        function("one", VpcConfig=placement),
        function("two", VpcConfig=placement),
    ]


def hosts():
    private, other, public = zone("PRIVATE", VPC), zone("OTHER", OTHER_VPC), zone("PUBLIC")
    origins = {"Origins": {"Items": [{"DomainName": "db.corp.example"}]}}
    return [
        private,
        other,
        public,
        record(private, "db.corp.example", "inside", value="10.0.0.9"),
        record(other, "db.corp.example", "other"),
        record(public, "db.corp.example", "outside"),
        record(public, "\\052.apps.example"),
        record(public, "corp.example"),
        record(public, "api.example", "blue"),
        record(public, "api.example", "green"),
        record(public, "api.example", kind="AAAA"),
        record(public, "www.example", alias_target={"DNSName": "api.example.", "HostedZoneId": "PUBLIC"}),
        client("in-vpc", VPC, DB_HOST="DB.corp.example", URL=f"postgres://me:{PASSWORD}@nowhere.example/x"),
        client("wild", URL="https://shop.apps.example/cart", OWNER="me@corp.example", DB_PASSWORD=PASSWORD),
        row(
            "aws_cloudfront_distributions",
            arn=f"arn:aws:cloudfront::{A}:distribution/CDN",
            account_id=A,
            distribution_config=origins,
        ),
    ]


def keys_and_scripts():
    script = f"""#!/bin/sh
        aws s3 cp s3://plain/setup.sh .; export Q=https://sqs.{R}.amazonaws.com/{A}/jobs
        aws ec2 associate-route-table {ec2_id("rtb", 2)}; curl https://corp.example/; echo {arn(queue("by-arn"))}
        # aws s3 cp s3://on-default-key/old.sh .
    """.encode()
    snapshot = named("ebs_snapshots", "snapshot", "snap", 1, "snapshot")
    secret = f"arn:aws:secretsmanager:{R}:{A}:secret:token-AbCdEf"
    return [
        alias("alias/aws/s3"),
        alias("alias/aws/s3", region=R2),
        alias("alias/aws/s3", B),
        alias("alias/aws/secretsmanager"),
        *bucket("on-default-key", SSEAlgorithm="aws:kms", KMSMasterKeyID=None),
        *bucket("plain", SSEAlgorithm="AES256"),
        row("aws_secretsmanager_secrets", arn=secret, **HERE, name="token", kms_key_id=None),
        queue("jobs"),
        queue("jobs", B),
        queue("by-arn"),
        *template(1, "script", UserData=encoded(script)),
        *template(2, "packed", UserData=encoded(gzip.compress(script))),
        snapshot,
        row(
            "aws_ec2_ebs_snapshot_attributes",
            snapshot,
            **HERE,
            snapshot_arn=arn(snapshot),
            create_volume_permissions=[{"UserId": B}, {"UserId": "999999999999"}],
        ),
        row("aws_organizations_accounts", arn=f"arn:aws:organizations::{A}:account/o-1/{B}", id=B, name="partner"),
    ]


@pytest.fixture(scope="module")
def implied(new_database):
    dsn = new_database("questions_implied")
    build(dsn, [*routes(), *addresses(), *hosts(), *keys_and_scripts()])
    return dsn


def test_exactly_these_links_are_implied_and_each_is_found_from_both_ends(implied):
    with session(implied, None) as opened:
        links = opened.connection.execute("""
            with nodes as (
                select distinct o from awsrel_rows(null) r, awsrel_owner(r.table_name, r.cq_id, null, null) o
            )
            select distinct s.direction, s.implied, (o).name,
                   coalesce((s.node).name, (s.node).identifier)
            from nodes, awsrel_step(array[o], '{uses, used_by}', '{uses, used_by}', null, null, with_implied => true) s
            where s.implied is not null
        """).fetchall()
    outgoing = sorted((rule, near, far) for direction, rule, near, far in links if direction == "outgoing")
    incoming = sorted((rule, far, near) for direction, rule, near, far in links if direction == "incoming")
    assert outgoing == sorted(
        [
            ("main_route_table", "implicit", "main"),
            ("transit_gateway_attachment", "own", "attachment"),
            ("private_address", "pods", "pod"),
            ("private_address", "pods", "prefix"),
            ("private_address", "db.corp.example A inside", "box"),
            ("interface_owner", "web", "of-web"),
            ("interface_owner", "one", "of-functions"),
            ("interface_owner", "two", "of-functions"),
            ("host_name", "in-vpc", "db.corp.example A inside"),
            ("host_name", "CDN", "db.corp.example A outside"),
            ("host_name", "wild", "*.apps.example A"),
            ("host_name", "www.example A", "api.example A blue"),
            ("host_name", "www.example A", "api.example A green"),
            ("default_key", "on-default-key", "alias/aws/s3"),
            ("default_key", "token", "alias/aws/secretsmanager"),
            ("shared_with", "snapshot", "partner"),
            ("shared_with", "snapshot", "999999999999"),
            *(("host_name", holder, "corp.example A") for holder in ("script", "packed")),
            *(
                ("user_data", holder, to)
                for holder in ("script", "packed")
                for to in ("plain", "jobs", "by-arn", "own")
            ),
        ]
    )
    assert incoming == [link for link in outgoing if link[2] != "999999999999"]
    assert {rule for rule, _, _ in outgoing} == set(IMPLIED)


@pytest.mark.parametrize(
    ("lost", "expected"),
    [
        ("nat", dict.fromkeys(["main", "implicit", "box", "db.corp.example A inside", "in-vpc"], "breaks")),
        ("endpoint", {"vpc": "breaks"}),
        ("explicit", {"endpoint": "breaks"}),
        ("of-functions", {"one": "breaks", "two": "breaks"}),
        ("one", {}),
        ("of-web", {"web": "breaks"}),
        ("web", {"of-web": "breaks"}),
        ("by-arn", {"script": "breaks", "packed": "breaks"}),
        ("snapshot", {"partner": "cannot_launch", "999999999999": "cannot_launch"}),
    ],
)
def test_impact_follows_implied_links(implied, lost, expected):
    assert {one["name"] or one["identifier"]: one["effect"] for one in awsrel_pg.impact(lost, implied)} == expected


def test_show_and_path_follow_them_but_the_edge_table_has_none(implied):
    assert [(one["name"], one["implied"]) for one in awsrel_pg.path("implicit", "nat", implied)][1] == (
        "main",
        "main_route_table",
    )
    assert ("implicit", "main_route_table") in {
        (one["name"], one["implied"]) for one in awsrel_pg.show("main", implied)
    }
    with psycopg.connect(implied) as connection:
        targets = connection.execute(
            "select distinct target_table from aws_resource_relationships"
            " where source_table = 'aws_ec2_subnets' and relationship_type !~ 'account|region'"
        )
        assert targets.fetchall() == [("aws_ec2_vpcs",)]


def test_no_host_name_or_password_is_stored(implied):
    with psycopg.connect(implied) as connection:
        ((stored,),) = connection.execute("select string_agg(r::text, ' ') from awsrel_implied_references r")
        hashes = "select count(*) from awsrel_implied_references where key = awsrel_host_key(%s)"
        assert [connection.execute(hashes, [text]).fetchone()[0] for text in (PASSWORD, "nowhere.example")] == [0, 1]
    assert "example" not in stored


def test_they_follow_the_latest_sync_and_the_group_that_is_asked(dsn):
    def day(*associations):
        return [subnet(1, "s"), route_table(1, "main", [{"Main": True}]), route_table(2, "own", associations)]

    build(dsn, [*dated(1, day()), *dated(2, day({"SubnetId": ec2_id("subnet", 1)}))])
    assert [len(awsrel_pg.impact("main", dsn, sync_group=group)) for group in ("day1", "day2", None)] == [1, 0, 0]


def test_a_skipped_path_gives_no_link(dsn):
    public = zone("PUBLIC")
    rows = [public, record(public, "db.example"), client("a", DB="db.example"), client("b", HOST="db.example")]
    build(dsn, rows, skip_columns=["aws_lambda_functions.configuration.Environment.Variables.DB"])
    assert [one["name"] for one in awsrel_pg.impact("db.example", dsn)] == ["b"]


def test_user_data_that_cannot_be_read_is_reported(dsn):
    build(dsn, [queue("q"), *template(1, "huge", UserData=encoded(gzip.compress(bytes(MAX_SCRIPT_BYTES + 1))))])
    assert said(awsrel_pg.impact("q", dsn), "some rows of aws_ec2_launch_template_versions could not be read")


@pytest.mark.parametrize(
    ("text", "hosts", "addresses"),
    [
        ("jdbc:postgresql://db.corp.internal:5432/x", ["db.corp.internal"], []),
        ("b-1.corp.internal:9092,b-2.corp.internal:9092", ["b-1.corp.internal", "b-2.corp.internal"], []),
        ("Server=db.corp.internal;Password=a.b", ["db.corp.internal"], []),
        ("10 mail.corp.example.", ["mail.corp.example"], []),
        ("redis://10.1.2.3:6379 8.8.8.8 1.2.3 100.64.0.1", [], ["10.1.2.3", "100.64.0.1"]),
        ("2600:1F18:0:0::1", [], ["2600:1f18::1"]),
        ("/etc/app.conf ${stage}.corp.example x.us-east-1.rds.amazonaws.com", [], []),
    ],
)
def test_endpoints_in_text(text, hosts, addresses):
    assert endpoints_in(text) == (hosts, addresses)


@given(st.text("a1.:/@-_ =é\0"))
def test_any_text_can_be_searched(text):
    hosts, addresses = endpoints_in(script_in(encoded(text.encode())))
    assert all(host in text for host in hosts)
    assert all(address.isascii() for address in addresses)


def test_the_catalog_names_real_tables_and_columns():
    assert [
        (reader.table, column)
        for reader in readers()
        for column in reader.optional
        if column not in COLUMNS.get(reader.table, ())
    ] == []
    catalog = load_implied_catalog()
    assert set(catalog.outside_vpcs) <= set(catalog.endpoints)
