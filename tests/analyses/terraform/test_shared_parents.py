"""A plan removes some of a parent's parts, while other states hold more parts that name the same resource."""

import pytest

import awsrel_pg
from tests.analyses.terraform import estate as e
from tests.analyses.terraform.estate import named, of, of_queue, part, queue
from tests.analyses.terraform.plans import delete, plan_of, update
from tests.questions.estates import arn, build, ec2, ec2_id, group
from tests.support.rows import A, R

OTHER_NAT = ec2_id("nat", 2)
ADMITS_WEB = {"UserIdGroupPairs": [{"GroupId": e.WEB, "Description": e.WEB}]}

other_nat = ec2("nat_gateways", "natgateway", "nat_gateway_id", OTHER_NAT)
routes = ec2(
    "route_tables",
    "route-table",
    "route_table_id",
    e.ROUTES,
    routes=[
        {"DestinationCidrBlock": f"10.{number}.0.0/16", "NatGatewayId": gateway}
        for number, gateway in enumerate([e.NAT, OTHER_NAT, e.NAT])
    ],
)
two_ports = group(2, ip_permissions=[ADMITS_WEB | {"ToPort": port} for port in (80, 443)])
both_ways = group(3, ip_permissions=[ADMITS_WEB], ip_permissions_egress=[ADMITS_WEB])
database = named(
    "rds_instances",
    f"arn:aws:rds:{R}:{A}:db:main",
    db_instance_identifier="main",
    associated_roles=[{"RoleArn": arn(e.role), "FeatureName": feature} for feature in ("s3Import", "s3Export")],
)
spare = queue("spare")
targets = [
    part(
        "eventbridge_event_bus_targets",
        e.nightly,
        id=name,
        rule_arn=arn(e.nightly),
        arn=arn(to),
        dead_letter_config=dead,
    )
    for name, to, dead in [("one", e.inbox, None), ("two", spare, {"Arn": arn(e.inbox)})]
]


def rule(parent, **more):
    return "aws_security_group_rule", {"security_group_id": of(parent)["id"], "source_security_group_id": e.WEB} | more


def role_for(feature):
    values = {"db_instance_identifier": "main", "role_arn": arn(e.role), "feature_name": feature}
    return "aws_db_instance_role_association", values


def target(to, **more):
    return "aws_cloudwatch_event_target", {"rule": "nightly", "event_bus_name": "default", "arn": arn(to)} | more


ROUTE = "aws_route", {"route_table_id": e.ROUTES, "nat_gateway_id": e.NAT}
DELETE_NAT = delete("aws_nat_gateway.n", {"id": e.NAT})
DELETE_WEB = delete("aws_security_group.web", of(e.web))


@pytest.fixture(scope="module")
def hit(new_database):
    dsn = new_database("shared_parents")
    parents = routes, two_ports, both_ways, database, e.bus, e.nightly
    build(dsn, [e.nat, other_nat, e.web, e.role, e.inbox, spare, *parents, *targets])
    return lambda *changes: {row["identifier"] for row in awsrel_pg.plan(plan_of(*changes), dsn)}


@pytest.mark.parametrize(
    ("going", "parent", "parts"),
    [
        (DELETE_NAT, routes, [ROUTE, ROUTE]),
        (DELETE_WEB, two_ports, [rule(two_ports, to_port=80), rule(two_ports, to_port=443)]),
        (DELETE_WEB, both_ways, [rule(both_ways, type="ingress"), rule(both_ways, type="egress")]),
        (delete("aws_iam_role.r", of(e.role)), database, [role_for("s3Import"), role_for("s3Export")]),
        (
            delete("aws_sqs_queue.inbox", of_queue(e.inbox)),
            e.nightly,
            [target(e.inbox), target(spare, dead_letter_config=[{"arn": arn(e.inbox)}])],
        ),
    ],
    ids=["routes", "ports", "ingress and egress", "roles", "two fields of child rows"],
)
def test_a_parent_is_hit_until_its_last_part_is_removed(hit, going, parent, parts):
    removals = [delete(f"{type_name}.p[{number}]", values) for number, (type_name, values) in enumerate(parts)]
    everything = hit(going)
    assert arn(parent) in everything
    assert [hit(going, removal) for removal in removals] == [everything, everything]
    assert hit(going, *removals) == everything - {arn(parent)}


def test_moving_one_route_leaves_the_other(hit):
    assert hit(DELETE_NAT, update("aws_route.r", ROUTE[1], nat_gateway_id=OTHER_NAT)) == {arn(routes)}


def test_the_repeats_of_one_gateway_do_not_count_for_another(hit):
    route = delete("aws_route.r", ROUTE[1] | {"nat_gateway_id": OTHER_NAT})
    assert hit(delete("aws_nat_gateway.n", {"id": OTHER_NAT}), route) == set()
