"""A front door that no row spells out leaves a doubt on what it could reach, and on nothing else."""

import pytest

from tests.analyses.network.asking import exposed, reach
from tests.support.network import ANYWHERE, Estate
from tests.support.rows import R

INTERFACES, DISTRIBUTIONS = "aws_ec2_network_interfaces", "aws_cloudfront_distributions"
REST_APIS, REST_LINKS = "aws_apigateway_rest_apis", "aws_apigateway_vpc_links"
HTTP_APIS, HTTP_LINKS = "aws_apigatewayv2_apis", "aws_apigatewayv2_vpc_links"


def private_estate():
    """Private resources by name, each in a VPC of its own, and some with the traces of a front door."""
    estate, named = Estate(), {}

    def managed_group(vpc, name):
        estate.row(group := vpc.group())["group_name"] = name
        return group

    def balancer(vpc, subnet, kind, *groups):
        made = vpc.balancer(kind, [subnet], groups, scheme="internal")
        made.listen(443)
        return made.arn

    vpc = estate.vpc()
    subnet, group = vpc.subnet(), managed_group(vpc, "CloudFront-VPCOrigins-Service-SG")
    subnet.interface(group, interface_type="cloudfront_managed")
    named["origin"] = subnet.instance(vpc.group(("tcp", 443, group)))
    prefix_list = estate.prefix_list("com.amazonaws.global.cloudfront.origin-facing")
    named["listed origin"] = subnet.instance(vpc.group(("tcp", 443, prefix_list)))
    named["beside an origin"] = subnet.instance(vpc.group(("tcp", 443, vpc.open)))

    vpc = estate.vpc()
    managed_group(vpc, "GlobalAccelerator")
    named["accelerated"] = vpc.subnet().instance(vpc.group(("tcp", 443, ANYWHERE)))

    vpc = estate.vpc()
    subnet = vpc.subnet()
    named["linked"] = balancer(vpc, subnet, "net")
    estate.add("apigateway_vpc_links", id="link1", target_arns=[named["linked"]])
    named["network balancer"] = balancer(vpc, subnet, "net")
    named["instance"] = subnet.instance()

    estate.next_account()
    vpc = estate.vpc()
    subnet, group = vpc.subnet(), vpc.group()
    estate.add("apigatewayv2_vpc_links", vpc_link_id="link2", subnet_ids=[subnet.id], security_group_ids=[group])
    subnet.interface(group, interface_type="api_gateway_managed")
    named["admits the link"] = balancer(vpc, subnet, "app", vpc.group(("tcp", 443, group)))
    named["admits another"] = balancer(vpc, subnet, "app", vpc.group(("tcp", 443, vpc.open)))
    return estate, named


def in_doubt(db, named):
    rows = {name: reach(db, "internet", target, 443) for name, target in named.items()}
    assert "reachable" not in {row["verdict"] for row in rows.values()}
    unknown = {name: row for name, row in rows.items() if row["verdict"] == "unknown"}
    listed = {row["identifier"] for row in exposed(db, "port => 443") if row["verdict"] == "unknown"} - {None}
    assert listed == {row["identifier"] for row in unknown.values()}
    return unknown


@pytest.mark.parametrize(
    ("left_out", "expected"),
    [
        ((DISTRIBUTIONS, REST_APIS), {"origin", "listed origin", "linked", "admits the link"}),
        ((DISTRIBUTIONS, INTERFACES, HTTP_APIS), {"origin", "listed origin", "accelerated", "admits the link"}),
        ((REST_APIS, REST_LINKS, HTTP_APIS, HTTP_LINKS), {"linked", "network balancer", "admits the link"}),
        (
            (HTTP_APIS, HTTP_LINKS, INTERFACES),
            {"accelerated", "linked", "network balancer", "admits the link", "admits another"},
        ),
    ],
)
def test_only_what_an_unsynced_front_door_could_reach_is_unknown(db, dsn, left_out, expected):
    estate, named = private_estate()
    estate.load(dsn, without=left_out)
    unknown = in_doubt(db, named)
    assert set(unknown) == expected
    assert all(set(row["tables_to_sync"]) & set(left_out) for row in unknown.values())
    assert reach(db, "203.0.113.7", named["linked"], 443)["verdict"] == "blocked"  # An address takes no front door.


def test_a_synced_front_door_that_does_not_name_its_target(db, dsn):
    estate, named = private_estate()
    estate.rest_api("http://anything.example:443/", link="link2")
    estate.account = "100000000000"
    estate.distribution("app.corp.example", origin_cells={"VpcOriginConfig": {"VpcOriginId": "vo_1"}})
    estate.load(dsn)
    assert set(in_doubt(db, named)) == {"origin", "listed origin", "admits the link"}


def test_a_private_api_behind_a_public_balancer(db, dsn):
    estate = Estate()
    vpc = estate.vpc()
    subnet = vpc.subnet(public=True)
    cells = {"vpc_id": vpc.id, "subnet_ids": [subnet.id], "groups": [{"GroupId": vpc.open}]}
    cells |= {"vpc_endpoint_type": "Interface", "service_name": f"com.amazonaws.{R}.execute-api"}
    endpoint = estate.add_ec2("vpc_endpoints", "vpc-endpoint", "vpce", "vpc_endpoint_id", **cells)
    interface = subnet.interface(vpc.open, description=f"VPC Endpoint Interface {endpoint}")
    balancer = vpc.balancer("app", [subnet], [vpc.open])
    balancer.listen(443, balancer.forward(interface["private_ip_address"], port=443, kind="ip"))
    api = estate.rest_api(function := estate.function("behind"), kind="PRIVATE")
    estate.load(dsn)
    assert [reach(db, "internet", target, 443)["verdict"] for target in (api, function)] == ["unknown", "unknown"]
    assert {row["identifier"] for row in exposed(db) if row["verdict"] == "unknown"} == {api, function}


def test_functions_whose_policies_let_a_front_door_in_come_first(db, dsn):
    estate = Estate()
    idle, served = estate.function("a-idle"), estate.function("b-served", invoked_by="apigateway")
    estate.load(dsn, without=("aws_lambda_function_url_configs", HTTP_APIS))
    assert [(row["identifier"], row["risk"], row["unknowns"][0].partition(", ")[2]) for row in exposed(db)] == [
        (served, "medium", "and its policy lets in API Gateway"),
        (idle, "low", "though only by a role or an alias, since its policy lets none in"),
    ]


def test_an_internal_balancer_can_be_opened_over_ipv6(db, dsn):
    estate, balancers = Estate(), []
    vpc = estate.vpc()
    for denies in ("true", "false"):
        one = vpc.balancer("app", [vpc.subnet(public=True)], [vpc.open], scheme="internal", ip_address_type="dualstack")
        one.listen(443)
        key = "ipv6.deny_all_igw_traffic"
        estate.add("elbv2_load_balancer_attributes", load_balancer_arn=one.arn, key=key, value=denies)
        balancers.append(one.arn)
    estate.load(dsn)
    assert [reach(db, "internet", one, 443)["verdict"] for one in balancers] == ["blocked", "reachable"]
    assert [(row["identifier"], row["source_ranges"]) for row in exposed(db)] == [(balancers[1], ["::/0"])]


@pytest.mark.parametrize("left_out", [REST_APIS, HTTP_APIS, "aws_elbv2_load_balancers"])
def test_a_function_may_be_invoked_by_a_role_or_an_alias_whatever_its_policy_says(db, dsn, left_out):
    estate = Estate()
    function = estate.function("no-policy")
    estate.load(dsn, without=(left_out,))
    assert in_doubt(db, {"function": function})["function"]["tables_to_sync"] == [left_out]
    assert reach(db, "203.0.113.7", function, 443)["verdict"] == "blocked"  # It has no URL.


@pytest.mark.parametrize("also_left_out", [(), (HTTP_APIS,), (HTTP_APIS, HTTP_LINKS)])
def test_what_admits_a_link_may_be_a_cloud_map_instance_that_is_not_synced(db, dsn, also_left_out):
    estate = Estate()
    vpc = estate.vpc()
    subnet, group = vpc.subnet(), vpc.group()
    estate.add("apigatewayv2_vpc_links", vpc_link_id="link", subnet_ids=[subnet.id], security_group_ids=[group])
    subnet.interface(group, interface_type="api_gateway_managed")
    estate.http_api(estate.arn("servicediscovery", "service/srv-1"), link="link")
    named = {
        "admits the link": subnet.instance(vpc.group(("tcp", 443, group))),
        "admits another": subnet.instance(vpc.group(("tcp", 443, vpc.open))),
        "in another VPC": estate.vpc().subnet().instance(),
    }
    estate.load(dsn, without=("aws_servicediscovery_instances", *also_left_out))
    unknown = in_doubt(db, named)
    assert set(unknown) == {"admits the link"}
    assert "aws_servicediscovery_instances" in unknown["admits the link"]["tables_to_sync"]


def test_targets_that_are_not_synced_may_be_beyond_a_peered_gateway(db, dsn):
    estate = Estate()
    here, there = estate.vpc(), estate.vpc()
    public = here.subnet(public=True).route(there.cidr, estate.new_id("tgw"))
    balancer = here.balancer("app", [public], [here.open])
    balancer.listen(443, balancer.forward(kind="ip"))
    named = {
        "beyond": there.subnet().route(here.cidr, estate.new_id("tgw")).instance(),
        "on no gateway": estate.vpc().subnet().instance(),
    }
    estate.load(dsn, without=("aws_elbv2_target_group_target_health_descriptions",))
    assert set(in_doubt(db, named)) == {"beyond"}


@pytest.mark.parametrize("left_out", ["aws_elbv2_target_group_target_health_descriptions", INTERFACES])
@pytest.mark.parametrize(("near", "far"), [("vgw", "vgw"), ("vgw", "eni"), ("eni", None)])
def test_targets_that_are_not_synced_may_be_beyond_a_vpn_or_an_appliance(db, dsn, near, far, left_out):
    estate = Estate()
    here, there = estate.vpc(), estate.vpc()
    public = here.subnet(public=True).route(there.cidr, estate.new_id(near))
    routed = there.subnet().route(here.cidr, estate.new_id(far)) if far else there.subnet()
    balancer = here.balancer("app", [public], [here.open])
    balancer.listen(443, balancer.forward(routed.cidr.replace(".0/24", ".77"), port=443, kind="ip"))
    cells = {"endpoint": {"Port": 443}, "public": False}
    elsewhere = estate.vpc()
    named = {
        "beyond": there.database("beyond", [routed], [there.open], **cells),
        "closed": there.database("closed", [routed], [there.group()], **cells),
        "elsewhere": elsewhere.database("elsewhere", [elsewhere.subnet()], [elsewhere.open], **cells),
    }
    estate.load(dsn, without=(left_out,))
    assert set(in_doubt(db, named)) == {"beyond"}


@pytest.mark.parametrize(
    ("counted", "has_other_service", "expected"),
    [(2, True, {"listed", "lost"}), (None, True, {"listed", "lost"}), (1, True, set()), (None, False, set())],
)
def test_an_instance_id_in_two_cloud_map_services_has_one_row(db, dsn, counted, has_other_service, expected):
    estate = Estate()
    vpc = estate.vpc()
    subnet, group = vpc.subnet(), vpc.group()
    estate.add("apigatewayv2_vpc_links", vpc_link_id="link", subnet_ids=[subnet.id], security_group_ids=[group])
    admits = vpc.group(("tcp", (443, 8080), group))
    named = {"listed": subnet.instance(admits), "lost": subnet.instance(admits), "closed": subnet.instance(vpc.group())}

    def service(name, instance, count):
        arn = estate.add("servicediscovery_services", arn=estate.arn("servicediscovery", name), instance_count=count)
        attributes = {"AWS_INSTANCE_IPV4": instance.address, "AWS_INSTANCE_PORT": "8080"}
        estate.add("servicediscovery_instances", parent=arn["arn"], id=name, attributes=attributes)
        return arn["arn"]

    api = estate.http_api(service("service/srv-1", named["listed"], counted), link="link")
    if has_other_service:
        service("service/srv-2", subnet.instance(vpc.group()), 1)
    estate.load(dsn)
    unknown = in_doubt(db, named)
    assert set(unknown) == expected
    assert all("one for each instance id" in row["unknowns"][0] for row in unknown.values())
    assert reach(db, api, named["lost"], 443)["verdict"] == ("unknown" if expected else "blocked")
    assert reach(db, "internet", named["listed"], 8080)["verdict"] == "reachable"
