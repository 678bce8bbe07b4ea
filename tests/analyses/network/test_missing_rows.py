"""What is not synced makes an answer unknown. It never turns reachable into blocked, or blocked into reachable."""

import pytest

from tests.analyses.network.asking import exposed, exposed_verdict, reach
from tests.analyses.network.scenarios import CASES, ESTATE
from tests.support.network import ANYWHERE, Estate

CHILD_TABLES = (
    "aws_elbv2_listeners", "aws_elbv2_listener_rules", "aws_elbv2_target_group_target_health_descriptions",
    "aws_elbv2_load_balancer_attributes", "aws_lambda_function_url_configs", "aws_ec2_transit_gateway_vpc_attachments",
    "aws_apigateway_rest_api_stages", "aws_apigateway_rest_api_resources", "aws_apigateway_rest_api_resource_methods",
    "aws_apigateway_rest_api_resource_method_integrations", "aws_apigateway_domain_name_base_path_mappings",
    "aws_apigatewayv2_api_stages", "aws_apigatewayv2_api_routes", "aws_apigatewayv2_api_integrations",
    "aws_servicediscovery_instances", "aws_route53_hosted_zone_resource_record_sets",
)  # fmt: skip
LEFT_OUT = {
    "children": CHILD_TABLES,
    "interfaces-and-gateways": (
        "aws_ec2_network_interfaces", "aws_ec2_nat_gateways", "aws_ec2_vpc_peering_connections",
        "aws_ec2_managed_prefix_lists", "aws_elasticache_subnet_groups",
    ),
    "balancers": ("aws_elbv2_load_balancers", "aws_elbv2_target_groups", *CHILD_TABLES[:4]),
    "subnets-and-links": ("aws_ec2_subnets", "aws_apigateway_vpc_links", "aws_apigatewayv2_vpc_links"),
    "columns": (
        "aws_ec2_security_groups.ip_permissions_egress", "aws_ec2_network_acls.entries",
        "aws_rds_instances.publicly_accessible", "aws_elbv2_listeners.default_actions",
        "aws_elbv1_load_balancers.instances", "aws_ec2_instances.network_interfaces",
    ),
    "routes": ("aws_ec2_route_tables", "aws_elbv2_load_balancers.security_groups"),
}  # fmt: skip


def is_named_by_a_row(case, left_out):
    """Whether a case names an end by a row that is left out, or has an accelerator that only such a row shows."""
    names = f"{case.source} {case.target} {case.because}"
    return (
        ("aws_ec2_network_interfaces" in left_out and ("/eni-" in names or "Accelerator" in names))
        or ("aws_elbv2_load_balancers" in left_out and (":loadbalancer/" in names or "example.com" in names))
        or (CHILD_TABLES[-1] in left_out and "example.com" in names)
    )


@pytest.mark.parametrize("left_out", LEFT_OUT.values(), ids=LEFT_OUT)
def test_a_verdict_can_only_become_unknown(db, dsn, left_out):
    ESTATE.load(dsn, without=left_out)
    cases = {name: case for name, case in CASES.items() if not is_named_by_a_row(case, left_out)}
    rows = {name: reach(db, case.source, case.target, case.port, case.protocol) for name, case in cases.items()}
    changed = {name: row for name, row in rows.items() if row["verdict"] != cases[name].verdict}
    assert {name: row["blocked_by"] for name, row in changed.items() if row["verdict"] != "unknown"} == {}
    assert {table for row in changed.values() for table in row["tables_to_sync"]} & {
        name.partition(".")[0] for name in left_out
    }

    listed = exposed(db)
    asked = [name for name, case in cases.items() if case.source == "internet" and case.port]
    assert [
        name
        for name in asked
        if rows[name]["table"] not in ("aws_sqs_queues", "aws_ec2_network_interfaces")
        and exposed_verdict(listed, rows[name]["identifier"], cases[name].port, cases[name].protocol)
        != rows[name]["verdict"]
    ] == []


@pytest.mark.parametrize("also_left_out", [(), ("aws_ec2_network_interfaces",)], ids=["alone", "with-interfaces"])
def test_a_peering_that_only_one_end_routes_to_may_lead_anywhere(db, dsn, also_left_out):
    estate = Estate()
    targets, unanswering = [], []
    for out, back in (("vgw", "pcx"), ("pcx", "vgw"), ("pcx", "pcx"), ("pcx", "tgw")):
        here, there = estate.vpc(), estate.vpc()
        there_and_back = [estate.peer(here, there) if kind == "pcx" else estate.new_id(kind) for kind in (out, back)]
        public = here.subnet(public=True).route(there.cidr, there_and_back[0])
        balancer = here.balancer("app", [public], [here.open])
        targets.append(there.subnet().route(here.cidr, there_and_back[1]).instance())
        unanswering.append(there.subnet().instance())
        balancer.listen(443, balancer.forward(targets[-1].address, unanswering[-1].address, kind="ip"))
    estate.load(dsn, without=("aws_ec2_vpc_peering_connections", *also_left_out))
    rows, listed = [reach(db, "internet", target, 8080) for target in targets], exposed(db)
    assert [row["verdict"] for row in rows] == ["unknown"] * 4
    assert [exposed_verdict(listed, row["identifier"], 8080) for row in rows] == ["unknown"] * 4
    assert [reach(db, "internet", target, 8080)["verdict"] for target in unanswering] == ["blocked"] * 4


def test_a_row_of_the_wrong_shape_is_unknown_and_listed(db, dsn):
    estate = Estate()
    vpc = estate.vpc()
    group = vpc.group(("tcp", 22, "not a block"))
    server = vpc.subnet(public=True).instance(group, public=True)
    # The subnet's own table cannot be read, so the main table, which is private, must not be taken for it.
    subnet = vpc.subnet().route(ANYWHERE, vpc.gateway).route("10.0.0.0/99", "tgw-1")
    routed = subnet.instance(public=True)
    estate.load(dsn)
    assert [reach(db, "internet", one, 22)["verdict"] for one in (server, routed)] == ["unknown", "unknown"]
    unseen = {row["table"] for row in exposed(db) if row["identifier"] is None}
    assert unseen == {"aws_ec2_security_groups", "aws_ec2_route_tables"}


def test_rows_that_a_partial_sync_lost_leave_a_doubt(db, dsn):
    estate = Estate()
    vpc = estate.vpc()
    balancer = vpc.balancer("app", [vpc.subnet(public=True)], [vpc.open])
    private = vpc.subnet()
    targets = [private.instance() for _ in range(30)]
    balancer.listen(443, balancer.forward(*targets))
    estate.load(dsn)
    estate.tables[CHILD_TABLES[2]].clear()
    estate.load(dsn, time="2024-03-02 01:00:00")
    row = reach(db, "internet", targets[0], 8080)
    listed = exposed(db)
    assert (row["verdict"], exposed_verdict(listed, row["identifier"], 8080)) == ("unknown", "unknown")
    assert any("the sync looks partial" in row["unknowns"][0] for row in listed if not row["identifier"])


def test_exposed_is_not_empty_where_it_could_see_nothing(db, dsn):
    estate = Estate()
    estate.vpc()
    estate.load(dsn, without=("aws_ec2_network_interfaces", "aws_ec2_instances"))
    notes = []
    db.add_notice_handler(lambda notice: notes.append(notice.message_primary))
    assert [(row["verdict"], row["tables_to_sync"]) for row in exposed(db)] == [
        ("unknown", ["aws_ec2_network_interfaces"])
    ]
    assert any(note.endswith("aws_ec2_network_interfaces, aws_ec2_instances.") for note in notes)


def test_an_older_plugin_keeps_a_target_as_one_object(db, dsn):
    estate = Estate()
    vpc = estate.vpc()
    balancer = vpc.balancer("app", [vpc.subnet(public=True)], [vpc.open])
    balancer.listen(443, balancer.forward(target := vpc.subnet().instance()))
    (row,) = estate.tables["aws_elbv2_target_group_target_health_descriptions"]
    row["target"] = {"Id": row.pop("target_id"), "Port": row.pop("target_port")}
    estate.load(dsn)
    assert reach(db, "internet", target)["open_ports"] == ["tcp 8080"]
