"""`find`, the inventory, and addresses and host names in every question."""

import json

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from tests.questions.estates import HERE, arn, build, dated, ec2, ec2_id, function, instance, names, queue, said
from tests.support.rows import A, B, R, Row, row

VPC, OTHER_VPC, SUBNET, GROUP = ec2_id("vpc", 1), ec2_id("vpc", 2), ec2_id("subnet", 1), ec2_id("sg", 1)
ZONE = row("aws_route53_hosted_zones", account_id=A, arn="arn:aws:route53:::hostedzone/Z1", name="corp.example.")


def interface(number, address, vpc=VPC, **cells):
    cells = {"private_ip_address": address, "vpc_id": vpc, "subnet_id": SUBNET, "groups": [{"GroupId": GROUP}]} | cells
    return ec2("network_interfaces", "network-interface", "network_interface_id", ec2_id("eni", number), **cells)


def record(name, kind, *values, **cells):
    cells |= {"name": name, "type": kind, "resource_records": [{"Value": value} for value in values]}
    return row(
        "aws_route53_hosted_zone_resource_record_sets",
        ZONE,
        ("name", "type", "resource_records"),
        account_id=A,
        **cells,
    )


def database(name, group):
    return row(
        "aws_rds_instances", arn=f"arn:aws:rds:{R}:{A}:db:{name}", **HERE, db_instance_identifier=name,
        db_instance_status="available", db_subnet_group={"Subnets": [{"SubnetIdentifier": SUBNET}]},
        vpc_security_groups=[{"VpcSecurityGroupId": group}],
    )  # fmt: skip


def key_with(alias):
    key = row("aws_kms_keys", arn=f"arn:aws:kms:{R}:{A}:key/k1", **HERE, key_id="k1")
    named = row("aws_kms_aliases", arn=f"arn:aws:kms:{R}:{A}:{alias}", **HERE, alias_name=alias, target_key_id="k1")
    return [key, named] if alias else [key]


WEB = instance(
    1, vpc_id=VPC, private_ip_address="10.0.1.5", private_dns_name="ip-10-0-1-5.ec2.internal",
    state={"Code": 16, "Name": "running"}, tags={"Name": "web", "team": "shop", "env": "prod", "a=b": "c"},
)  # fmt: skip
IN_VPC = {"SubnetIds": [SUBNET], "SecurityGroupIds": [GROUP]}
ESTATE = [
    row("aws_organizations_accounts", arn=f"arn:aws:organizations::{A}:account/o-1/{A}", id=A, name="Production"),
    row("aws_iam_accounts", account_id=A, aliases=["acme-prod"]),
    row("aws_iam_accounts", account_id=B, aliases=["acme-test"]),
    ec2("vpcs", "vpc", "vpc_id", VPC, cidr_block="10.0.0.0/16", tags={"Name": "main"}),
    ec2("subnets", "subnet", "subnet_id", SUBNET, vpc_id=VPC, cidr_block="10.0.1.0/24", tags={"Name": "private"}),
    WEB,
    interface(
        1, "10.0.1.5", attachment={"InstanceId": ec2_id("i", 1)}, private_dns_name="ip-10-0-1-5.ec2.internal",
        association={"PublicIp": "203.0.113.5"}, ipv6_addresses=[{"Ipv6Address": "2001:db8::5"}],
        ipv4_prefixes=[{"Ipv4Prefix": "10.0.1.64/28"}],
    ),
    row("aws_ec2_eips", **HERE, allocation_id=ec2_id("eipalloc", 1), public_ip="203.0.113.5"),
    row("aws_ec2_eips", **HERE, allocation_id=ec2_id("eipalloc", 2), public_ip="203.0.113.6"),
    interface(2, "10.0.1.6", description="ELB app/front/50dc6c495c0c9188"),
    row(
        "aws_elbv2_load_balancers", **HERE, name="front",
        arn=f"arn:aws:elasticloadbalancing:{R}:{A}:loadbalancer/app/front/50dc6c495c0c9188",
    ),
    interface(3, "10.0.1.6", OTHER_VPC),
    interface(4, "10.0.1.7", description="AWS Lambda VPC ENI-resize"),
    function("resize", VpcConfig=IN_VPC),
    function("crop", VpcConfig=IN_VPC),
    function("apart", VpcConfig=IN_VPC | {"SecurityGroupIds": [GROUP, ec2_id("sg", 2)]}),
    interface(5, "10.0.1.8", description="RDSNetworkInterface"),
    database("orders", GROUP),
    database("ledger", ec2_id("sg", 2)),
    interface(6, "10.0.1.9", description=f"spare for {ec2_id('i', 1)}"),
    interface(7, "not an address", ipv6_addresses=7),
    ZONE,
    record("corp.example.", "NS", "ns-1.example."),
    record("www.corp.example.", "A", "203.0.113.5"),
    record("www.corp.example.", "AAAA", "2001:db8:1::1"),
    record("\\052.dev.corp.example.", "CNAME", "www.corp.example"),
    record("api.corp.example.", "A", "198.51.100.1", set_identifier="blue"),
    record("api.corp.example.", "A", "198.51.100.2", set_identifier="green"),
    row("aws_acm_certificates", arn=f"arn:aws:acm:{R}:{A}:certificate/c1", **HERE, domain_name="www.corp.example"),
    queue("orders-dlq", tags={"team": "shop", "env": "test"}),
    queue("100%_done", B, tags={"team": "ops"}),
    *key_with("alias/data"),
]  # fmt: skip


@pytest.fixture(scope="module")
def estate(new_database):
    dsn = new_database("find_estate")
    build(dsn, ESTATE)
    return dsn


def eni(number):
    return ec2_id("eni", number)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.0.1.5", {"web"}),
        (" '10.0.1.5:443' ", {"web"}),
        ("10.0.1.70", {"web"}),
        ("2001:DB8:0::5", {"web"}),
        ("203.0.113.5", {"web", "www.corp.example A"}),
        ("203.0.113.6", {ec2_id("eipalloc", 2)}),
        ("10.0.1.6", {"front", eni(3)}),
        ("10.0.1.7", {"resize", "crop"}),
        ("10.0.1.9", {eni(6)}),
        ("10.0.1.4/31", {"web"}),
        ("10.0.0.0/8", {"main", "private", "web", "front", "resize", "crop", "orders", eni(3), eni(6)}),
        ("IP-10-0-1-5.ec2.internal.", {"web"}),
        ("https://www.corp.example/login", {"www.corp.example A", "www.corp.example AAAA", "www.corp.example"}),
        ("api.corp.example", {"api.corp.example A blue", "api.corp.example A green"}),
        ("a.b.dev.corp.example", {"*.dev.corp.example CNAME"}),
        ("ORDERS", {"orders", "orders-dlq"}),
        ("ord*dlq", {"orders-dlq"}),
        ("%_", {"100%_done"}),
        (arn(WEB), {"web"}),
        ("nothing-like-it", set()),
    ],
)
def test_what_a_text_finds(estate, text, expected):
    assert names(awsrel_pg.find(text, estate)) == expected


def test_a_row_says_whose_it_is_and_why_it_is_listed(estate):
    (found,) = awsrel_pg.find("10.0.1.5", estate)
    assert found | {"cq_id": None} == {
        "table": WEB.table, "cq_id": None, "identifier": arn(WEB), "name": "web", "type": "EC2 instance",
        "account_id": A, "account_name": "Production", "region": R, "state": "running", "tags": WEB.cells["tags"],
        "matched_by": "address", "matched": "10.0.1.5", "interface_id": eni(1), "certain": True, "missing": False,
        "id": f"instance/{ec2_id('i', 1)}", "truncated": False,
    }  # fmt: skip


def test_a_databases_interface_is_only_inferred(estate):
    assert [(one["name"], one["certain"]) for one in awsrel_pg.find("10.0.1.8", estate)] == [("orders", False)]


def test_an_address_that_nothing_has_is_placed_in_its_subnet(estate):
    answer = awsrel_pg.find("10.0.1.200", estate)
    assert not answer.rows
    assert said(answer, f"private (10.0.1.0/24 in {VPC})")


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (None, {"tags": "team=shop"}, {"web", "orders-dlq"}),
        (None, {"tags": {"team": "shop", "env": "prod"}}, {"web"}),
        (None, {"tags": ["team"], "account": "acme-test"}, {"100%_done"}),
        (None, {"tags": "a=b=c"}, {"web"}),
        (None, {"tags": "team=SHOP"}, set()),
        ("orders", {"tags": "team"}, {"orders-dlq"}),
        ("orders", {"table": "queues"}, {"orders-dlq"}),
        ("10.0.1.5", {"table": "network_interfaces"}, {eni(1)}),
        (None, {"table": "rds_instances"}, {"orders", "ledger"}),
    ],
)
def test_filters(estate, text, options, expected):
    assert names(awsrel_pg.find(text, estate, **options)) == expected


def test_a_cut_answer_says_so(estate):
    answer = awsrel_pg.find("10.0.0.0/8", estate, limit=2)
    assert (len(answer), answer.truncated) == (2, True)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (None, {}, "Say what to find"),
        ("10.0.1.500", {}, "not a valid IP address"),
        ("10.0.0.0/33", {}, "not a valid IP address"),
        ("web", {"table": "sqs_quues"}, '"sqs_quues". Did you mean aws_sqs_queues'),
        ("web", {"account": "nobody"}, "Nothing is synced in account nobody"),
        ("web", {"limit": 0}, "at least 1"),
        (None, {"tags": "=x"}, "KEY=VALUE"),
    ],
)
def test_bad_input_is_refused(estate, text, options, message):
    with pytest.raises(Refused, match=message):
        awsrel_pg.find(text, estate, **options)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("10.0.1.5", {}, "web"),
        ("203.0.113.5", {}, "web"),
        ("203.0.113.5", {"table": "eips"}, ec2_id("eipalloc", 1)),
        ("10.0.1.0/24", {}, "private"),
        ("ip-10-0-1-5.ec2.internal", {}, "web"),
        ("www.corp.example", {}, "www.corp.example A"),
        ("www.corp.example AAAA", {}, "www.corp.example AAAA"),
        ("www.corp.example", {"table": "acm_certificates"}, "www.corp.example"),
        ("corp.example", {}, "corp.example."),
        ("*-dlq", {"account": "Production"}, "orders-dlq"),
        ("env=prod", {}, "web"),
        ("k1", {}, "alias/data"),
    ],
)
def test_every_question_takes_these_spellings(estate, text, options, expected):
    assert awsrel_pg.show(text, estate, **options).resource["name"] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10.0.1.6", "matches 2 resources"),
        ("api.corp.example", rf"api.corp.example A blue  Production \({A}\)"),
        ("orders-d", "(?s)No resource matches.*orders-dlq"),
    ],
)
def test_a_question_never_picks_among_several_or_by_a_bare_part(estate, text, message):
    with pytest.raises(Refused, match=message):
        awsrel_pg.show(text, estate)


def test_the_command(estate):
    def run(*arguments):
        return CliRunner().invoke(app, ["find", *arguments, "--dsn", estate], env={"COLUMNS": "200"}).stdout

    line = run("10.0.1.5").splitlines()[1]
    assert all(part in line for part in ("EC2 instance web", f"Production ({A})", "running", eni(1), "team=shop"))
    assert names(json.loads(run("--tag", "team=shop", "--tag", "env=test", "--format", "json"))) == {"orders-dlq"}


def test_a_key_follows_its_alias_from_sync_to_sync(dsn):
    for alias in ("alias/old", "alias/new", None):
        build(dsn, key_with(alias))
        assert names(awsrel_pg.find("k1", dsn)) == {alias or "k1"}


def test_only_the_current_sync_group_is_searched(dsn):
    old, new = (instance(number, private_ip_address="10.0.1.5") for number in (1, 2))
    build(dsn, [*dated(1, [old]), *dated(2, [new])])
    assert [one["identifier"] for one in awsrel_pg.find("10.0.1.5", dsn)] == [arn(new)]
    assert [one["identifier"] for one in awsrel_pg.find("10.0.1.5", dsn, sync_group="day1")] == [arn(old)]
    with psycopg.connect(dsn) as connection:
        assert connection.execute("select arn from awsrel_inventory").fetchall() == [(arn(new),)]


def test_tags_need_their_own_grant(db, dsn):
    build(dsn, [WEB])
    db.execute("create role finder login; grant select on all tables in schema public to finder")
    try:
        db.execute("select awsrel_revoke_details('finder')")
        reader = make_conninfo(dsn, user="finder")
        assert [one["tags"] for one in awsrel_pg.find("web", reader)] == [None]
        with pytest.raises(Refused, match="awsrel_grant_details"):
            awsrel_pg.find(None, reader, tags="team")
        with pytest.raises(Refused, match="No resource matches"):
            awsrel_pg.show("team=shop", reader)
        with psycopg.connect(reader, autocommit=True) as connection:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute("table awsrel_inventory")
            db.execute("drop owned by finder; grant select on awsrel_inventory to finder")
            assert connection.execute("select tags ->> 'team' from awsrel_inventory").fetchall() == [("shop",)]
    finally:
        db.execute("drop owned by finder; drop role finder")


def test_the_inventory_has_each_resource_once_as_the_questions_name_it(day1):
    owners = """
        select distinct o.key
        from awsrel_rows(null) r
        join awsrel_table_facts f on f.table_name = r.table_name collate "default" and f.role = 'resource'
        cross join awsrel_owner(f.table_name, r.cq_id, null, null) o
    """
    with psycopg.connect(day1) as connection:
        listed = connection.execute("select id from awsrel_inventory").fetchall()
        assert len(listed) > 900
        assert sorted(listed) == sorted(connection.execute(owners).fetchall())


def test_an_inventory_kept_as_a_table_adds_nothing(db, dsn):
    build(dsn, [WEB, Row("aws_assets", WEB.cells | {"_cq_table": WEB.table})])
    assert db.execute("select table_name from awsrel_tables where is_copy").fetchall() == [("aws_assets",)]
    assert db.execute("select distinct source_table from aws_resource_relationships").fetchall() == [(WEB.table,)]
    assert db.execute('select "table" from awsrel_inventory').fetchall() == [(WEB.table,)]


def test_ecs_services_that_share_an_old_arn_are_asked_about_apart(dsn):
    old = f"arn:aws:ecs:{R}:{A}:service/api"
    services = [
        row(
            "aws_ecs_cluster_services", **HERE, arn=old, service_name="api",
            cluster_arn=f"arn:aws:ecs:{R}:{A}:cluster/{cluster}", note=arn(queue(cluster)),
        )
        for cluster in ("blue", "green")
    ]  # fmt: skip
    build(dsn, [*services, queue("blue"), queue("green")])
    assert len(awsrel_pg.find(old, dsn)) == 2
    with pytest.raises(Refused, match="matches 2 resources"):
        awsrel_pg.show(old, dsn)
    assert [one["name"] for one in awsrel_pg.show("green/api", dsn) if one["table"] == "aws_sqs_queues"] == ["green"]
