"""Small networks, each with the verdicts that AWS's documented rules give. The verdicts are model-labelled.

A scenario builds its network in an account of its own, and yields its cases.
"""

from typing import NamedTuple

from tests.support.network import ANYWHERE, OPEN_ACL, Estate, listing, route
from tests.support.rows import R

YES, NO, MAYBE = "reachable", "blocked", "unknown"
OFFICE, STRANGER = "203.0.113.7", "192.0.2.9"
CLOUDFRONT = "com.amazonaws.global.cloudfront.origin-facing"
ALLOW_ALL = OPEN_ACL[0]


class Case(NamedTuple):
    source: str
    target: str
    port: int | None
    verdict: str
    because: str = ""  # words that one of the hops must have
    protocol: str = "tcp"


def public_addresses(estate):
    vpc = estate.vpc()
    public, private = vpc.subnet(public=True), vpc.subnet()
    yield "internet", (server := public.instance(public=True)), 22, YES, vpc.gateway
    yield "internet", server.interface["association"]["PublicIp"], 22, YES
    yield "internet", public.instance(), 22, NO, "no public IPv4 address"
    yield "internet", private.instance(public=True), 22, NO, "has no route"
    yield "internet", public.instance(public=True, state="stopped"), 22, NO, "it is stopped"
    yield public.instance(state="stopped"), server, 22, NO, "it is stopped"
    yield "internet", public.interface(vpc.open, public=True)["arn"], 22, YES
    yield "internet", public.interface(vpc.open, public=True, status="available")["arn"], 22, NO, "attached to nothing"
    yield "internet", public.interface(vpc.open, public=True, description="RDSNetworkInterface")["arn"], 22, MAYBE

    two_faced = private.instance(vpc.group())
    second = public.interface(vpc.open, public=True, attachment={"InstanceId": str(two_faced), "DeviceIndex": 1})
    estate.row(two_faced)["network_interfaces"].append(listing(second))
    yield "internet", two_faced, 22, YES
    yield "internet", second["arn"], 22, YES
    yield "internet", two_faced.interface["arn"], 22, NO
    yield server, two_faced.address, 22, NO, "no inbound rule"

    detached = estate.vpc()
    estate.row(detached.gateway)["attachments"] = []
    yield "internet", detached.subnet(public=True).instance(public=True), 22, NO, "not attached"


def block_public_access(estate):
    def states(mode):
        return {"block_public_access_states": {"InternetGatewayBlockMode": mode}}

    vpc = estate.vpc(**states("block-ingress"))
    public = vpc.subnet(public=True)
    yield "internet", (server := public.instance(public=True)), 22, NO, "Block Public Access"
    yield server, "internet", 443, NO, "Block Public Access"
    yield vpc.subnet().route(ANYWHERE, public.nat_gateway()[0]).instance(), "internet", 443, YES
    yield "internet", vpc.subnet(public=True, **states("off")).instance(public=True), 22, YES


def protocols(estate):
    vpc = estate.vpc()
    public = vpc.subnet(public=True)
    pinged = public.instance(vpc.group(("icmp", (8, -1), ANYWHERE), ("50", None, ANYWHERE)), public=True)
    yield "internet", pinged, 8, YES, "", "icmp"
    yield "internet", pinged, 13, NO, "", "icmp"
    yield "internet", pinged, 8, NO
    yield "internet", pinged, None, YES, "", "50"
    yield "internet", pinged, None, NO, "", "47"
    no_echo_reply = vpc.subnet(public=True, outbound=[("deny", "icmp", 0, ANYWHERE), ALLOW_ALL]).instance(public=True)
    yield "internet", no_echo_reply, 8, NO, "for the reply, outbound rule 100 denies", "icmp"
    yield "internet", no_echo_reply, 3, YES, "", "icmp"
    tcp_replies = vpc.subnet(public=True, outbound=[("allow", "tcp", (1024, 65535), ANYWHERE)]).instance(public=True)
    yield "internet", tcp_replies, 53, YES
    yield "internet", tcp_replies, 53, NO, "the reply", "udp"


def acls(estate):
    vpc = estate.vpc()
    # The group admits only what the ACL denies, though each admits something.
    subnet = vpc.subnet(public=True, inbound=[("deny", "tcp", 22, "203.0.113.0/24"), ALLOW_ALL])
    server = subnet.instance(vpc.group(("tcp", (22, 23), f"{OFFICE}/32")), public=True)
    yield "internet", server, 22, NO
    yield "internet", server, 23, YES
    halves = [("deny", "-1", None, "0.0.0.0/1"), ("deny", "-1", None, "128.0.0.0/1"), ALLOW_ALL]
    yield "internet", vpc.subnet(public=True, inbound=halves).instance(public=True), 22, NO, "denies"

    # A reply needs one port that both ACLs pass.
    client = vpc.subnet(inbound=[("allow", "tcp", (1024, 30000), ANYWHERE)]).instance()
    yield client, vpc.subnet(outbound=[("allow", "tcp", (30000, 65535), ANYWHERE)]).instance(), 80, YES
    yield client, vpc.subnet(outbound=[("allow", "tcp", (30001, 65535), ANYWHERE)]).instance(), 80, NO, "the reply"


def ipv6(estate):
    vpc, other = estate.vpc(), estate.vpc()
    server = vpc.subnet(public=True).instance(ipv6=True)
    client = other.subnet().route("::/0", estate.new_id("eigw")).instance(ipv6=True)
    yield "internet", server, 22, YES, "IPv6"
    yield "internet", server, 128, YES, "", "icmpv6"
    yield "internet", server, 8, NO, "", "icmp"
    yield client, server, 22, YES
    yield server, client, 22, NO
    yield client, "internet", 443, YES
    yield client, OFFICE, 443, NO
    yield "internet", vpc.subnet(public=True).interface(vpc.open, ipv6=True, deny_all_igw_traffic=True)["arn"], 22, NO


def nat(estate):
    vpc, other = estate.vpc(), estate.vpc()
    public = vpc.subnet(public=True)
    gateway, address = public.nat_gateway()
    group = vpc.group()
    client = vpc.subnet().route(ANYWHERE, gateway).instance(group)
    far = other.subnet(public=True)
    yield client, "internet", 443, YES, gateway
    yield client, "internet", None, NO, "only TCP, UDP and ICMP", "50"
    yield client, far.instance(other.group(("tcp", 22, f"{address}/32")), public=True), 22, YES
    yield (
        client,
        far.instance(other.group(("tcp", 22, f"{client.address}/32"), ("tcp", 22, group)), public=True),
        22,
        NO,
    )
    yield public.instance(), "internet", 443, NO, "no public IPv4 address"
    yield vpc.subnet().route(ANYWHERE, vpc.subnet().nat_gateway()[0]).instance(), "internet", 443, NO, "has no route"
    yield vpc.subnet().route(ANYWHERE, public.nat_gateway("private")[0]).instance(), "internet", 443, NO
    yield vpc.subnet().route(ANYWHERE, estate.new_id("nat")).instance(), "internet", 443, MAYBE
    looped = vpc.subnet()
    yield looped.route(ANYWHERE, looped.nat_gateway()[0]).instance(), "internet", 443, NO, "back to it"
    deaf = vpc.subnet(public=True, inbound=[("allow", "-1", None, vpc.cidr)])
    yield vpc.subnet().route(ANYWHERE, deaf.nat_gateway()[0]).instance(), OFFICE, 443, NO, "the reply"

    # Behind a private NAT gateway, the peer needs a route only to the gateway's subnet.
    peering, edge = estate.peer(vpc, other), vpc.subnet()
    edge.route(other.cidr, peering)
    hidden = vpc.subnet().route(other.cidr, edge.nat_gateway("private")[0]).instance()
    yield hidden, other.subnet().route(edge.cidr, peering).instance(other.group(("tcp", 22, edge.cidr))), 22, YES


def peering(estate):
    one, other, twin = estate.vpc("172.20.0.0/16"), estate.vpc(), estate.vpc("172.20.0.0/16")
    tie = estate.peer(one, other)
    client = one.subnet().route(other.cidr, tie).instance()
    server = other.subnet().route(one.cidr, tie).instance()
    stranger = twin.subnet().route(other.cidr, estate.peer(twin, other)).instance()
    yield client, server, 22, YES
    yield stranger, server, 22, NO, "does not lead to"  # The reply goes to the other VPC with that range.
    yield client, stranger, 22, NO, "is outside it"
    pending, unsynced = estate.peer(one, other, "pending-acceptance"), estate.new_id("pcx")
    yield one.subnet().route(other.cidr, pending).instance(), server, 22, NO, "pending-acceptance"
    over_unsynced = one.subnet().route(other.cidr, unsynced).instance()
    yield over_unsynced, other.subnet().route(one.cidr, unsynced).instance(), 22, YES


def transit(estate):
    one, other, gateway = estate.vpc(), estate.vpc(), estate.new_id("tgw")

    def routed(vpc, **options):
        return vpc.subnet(**options).route("10.0.0.0/8", gateway)

    estate.attach(gateway, one.subnet(), one.subnet(zone="c", inbound=[]))
    estate.attach(gateway, other.subnet(), options={"SecurityGroupReferencingSupport": "disable"})
    client, server = routed(one).instance(), routed(other).instance()
    yield client, server, 22, MAYBE, "never synced"
    yield routed(one, zone="b").instance(), server, 22, NO, "no subnet in the zone"
    yield routed(one, zone="c").instance(), server, 22, NO, "no inbound rule"
    yield client, routed(other).instance(other.group(("tcp", 22, one.open))), 22, NO
    yield routed(one).instance(one.group(outbound=[("tcp", 22, other.open)])), server, 22, NO, "no outbound rule"
    central = one.subnet().route(ANYWHERE, gateway)
    yield central.instance(), "internet", 443, MAYBE
    yield "internet", central.instance(public=True), 22, NO, "does not leave from the public address"

    # Traffic enters a VPC by the attachment's subnet in the zone that it came from, unless appliance mode is on.
    for mode, verdict in (("disable", NO), ("enable", MAYBE)):
        here, there = estate.vpc(), estate.vpc()
        first, second = {"availability_zone_id": "use1-az1"}, {"zone": "b", "availability_zone_id": "use1-az2"}
        estate.attach(gateway, here.subnet(**first))
        ways_in = there.subnet(outbound=[], **first), there.subnet(**second)
        estate.attach(gateway, *ways_in, options={"ApplianceModeSupport": mode})
        yield routed(here, **first).instance(), routed(there, **second).instance(), 22, verdict


def hops_that_are_not_modelled(estate):
    vpc = estate.vpc()
    firewall, vpn = estate.new_id("vpce"), estate.new_id("vgw")
    behind = vpc.subnet().route(ANYWHERE, firewall)
    yield "internet", behind.instance(public=True), 22, MAYBE, "not modelled"
    yield "internet", behind.instance(vpc.group(), public=True), 22, NO
    inspected = vpc.subnet(public=True)
    vpc.route_table({"GatewayId": vpc.gateway}).append(route(inspected.cidr, firewall))
    yield "internet", inspected.instance(public=True), 22, MAYBE, "at the gateway"

    servers = vpc.subnet()
    appliance = vpc.subnet().instance()
    client = vpc.subnet().route(servers.cidr, appliance.interface["network_interface_id"]).instance()
    yield client, servers.instance(vpc.group(("tcp", 22, f"{appliance.address}/32"))), 22, MAYBE
    yield client, servers.instance(vpc.group(("tcp", 23, ANYWHERE))), 22, NO

    linked = vpc.subnet().route("192.168.0.0/16", vpn).route(servers.cidr, vpn, Origin="EnableVgwRoutePropagation")
    yield "192.168.1.1", (server := linked.instance()), 22, MAYBE
    yield server, "192.168.1.1", 22, MAYBE
    yield "192.168.1.1", servers.instance(), 22, NO, "has no route"
    yield server, servers.instance(), 22, YES  # The local route beats one that was propagated.
    yield vpc.cidr, server, 22, YES
    yield "internet", estate.add("sqs_queues", arn=estate.arn("sqs", "jobs"))["arn"], 443, MAYBE, "not modelled"


def accelerators_and_endpoint_services(estate):
    vpc = estate.vpc()
    private = vpc.subnet()
    private.interface(interface_type="global_accelerator_managed")
    yield "internet", private.instance(), 22, MAYBE, "Global Accelerator"
    yield "internet", private.instance(vpc.group(("tcp", 22, vpc.cidr))), 22, NO

    provider = estate.vpc()
    balancer = provider.balancer("net", [provider.subnet()], scheme="internal")
    balancer.listen(80)
    estate.add("ec2_vpc_endpoint_service_configurations", network_load_balancer_arns=[balancer.arn])
    yield (consumer := private.instance()), balancer.arn, 80, MAYBE, "endpoint service"
    yield consumer, balancer.arn, 81, NO


def interface_endpoints(estate):
    vpc, provider = estate.vpc(), estate.vpc()
    public, private = vpc.subnet(public=True), vpc.subnet()
    front = vpc.balancer("app", [public], [vpc.open])

    def endpoint(service, port=None):
        cells = {"vpc_id": vpc.id, "subnet_ids": [private.id], "groups": [{"GroupId": vpc.open}]}
        cells |= {"vpc_endpoint_type": "Interface", "service_name": f"com.amazonaws.{service}"}
        own = estate.add_ec2("vpc_endpoints", "vpc-endpoint", "vpce", "vpc_endpoint_id", **cells)
        interface = private.interface(vpc.open, description=f"VPC Endpoint Interface {own}")
        if port:
            front.listen(port, front.forward(interface["private_ip_address"], port=port, kind="ip"))
        return estate.row(own)["arn"]

    yield private.instance(), (mail := endpoint(f"{R}.email-smtp")), 587, YES
    yield private.instance(), mail, 22, NO

    balancer = provider.balancer("net", [provider.subnet()], scheme="internal")
    balancer.listen(80)
    service = f"vpce.{R}.vpce-svc-1"
    cells = {"network_load_balancer_arns": [balancer.arn], "service_name": f"com.amazonaws.{service}"}
    estate.add("ec2_vpc_endpoint_service_configurations", **cells)
    endpoint(service, 80)
    yield "internet", balancer.arn, 80, MAYBE, "endpoint service"


def prefix_lists(estate):
    vpc, offices = estate.vpc(), estate.prefix_list()
    rival = vpc.subnet(public=True).route(offices, estate.new_id("tgw")).instance(public=True)
    yield "internet", rival, 22, YES
    yield OFFICE, rival, 22, MAYBE, "unless a prefix list"
    yield "internet", vpc.subnet().route(offices, vpc.gateway).instance(public=True), 22, MAYBE
    storage = estate.prefix_list(f"com.amazonaws.{R}.s3")
    public = vpc.subnet(public=True).route(storage, estate.new_id("vpce"))
    yield OFFICE, (server := public.instance(public=True)), 22, YES
    yield public.instance(vpc.group(outbound=[("tcp", 22, storage)])), server, 22, NO
    yield public.instance(vpc.group(outbound=[("tcp", 22, offices)])), server, 22, MAYBE


def application_balancers(estate):
    vpc, other = estate.vpc(), estate.vpc()
    public, private = vpc.subnet(public=True), vpc.subnet()
    group = vpc.group(("tcp", 443, ANYWHERE), outbound=[("tcp", 8080, vpc.cidr), ("tcp", 8080, other.cidr)])
    balancer, behind = vpc.balancer("app", [public], [group]), vpc.group(("tcp", (8080, 8081), group))
    listener = balancer.listen(443, balancer.forward(served := private.instance(behind)))
    estate.record("www.example.com", balancer.dns_name)

    def ruled(target, conditions=(), **options):
        balancer.rule(listener, list(conditions), balancer.forward(target, **options))
        return target

    yield "internet", served, 8080, YES
    yield "internet", "www.example.com", 443, YES, "listener HTTPS:443"
    yield OFFICE, served, 8080, NO  # An address takes only direct paths.
    yield "internet", ruled(private.instance(behind), port=8081), 8081, NO, "no outbound rule"
    yield "internet", ruled(private.instance(behind, state="stopped")), 8080, NO, "it is stopped"
    yield "internet", ruled(vpc.subnet(zone="b").instance(behind)), 8080, NO, "not enabled in the zone"
    yield "internet", ruled(vpc.subnet(outbound=[]).instance(behind)), 8080, NO, "the reply"
    inside_only = [{"Field": "source-ip", "SourceIpConfig": {"Values": ["10.0.0.0/8"]}}]
    yield "internet", ruled(private.instance(behind), inside_only), 8080, NO, "does not serve"
    function = estate.function("behind-balancer", invoked_by="elasticloadbalancing")
    ruled(f"{function}:live", kind="lambda", port=None)
    yield "internet", function, 443, YES
    yield balancer.arn, function, 443, YES

    idle, busy = private.instance(behind), private.instance(behind)
    groups = [{**balancer.forward(one), "Weight": weight} for one, weight in ((idle, 0), (busy, 5))]
    balancer.rule(listener, [], {"Type": "forward", "ForwardConfig": {"TargetGroups": groups}})
    yield "internet", idle, 8080, NO, "a weight of 0"
    yield "internet", busy, 8080, YES

    tie = estate.peer(vpc, other)
    public.route(other.cidr, tie)
    far = other.subnet(zone="c").route(vpc.cidr, tie).instance()
    ruled(far.address, kind="ip")
    yield "internet", far, 8080, YES, tie
    ruled((by_address := private.instance(behind)).address, kind="ip")
    yield "internet", by_address, 8080, YES
    namesake = estate.vpc(vpc.cidr).subnet().instance(private_ip_address=by_address.address)
    yield "internet", namesake, 8080, NO
    node = private.instance(behind, ipv4_prefixes=[{"Ipv4Prefix": private.cidr.replace(".0/24", ".240/28")}])
    ruled(private.cidr.replace(".0/24", ".243"), kind="ip")
    yield "internet", node, 8080, YES

    over_ipv6 = vpc.balancer("app", [public], [vpc.group(("tcp", 443, "::/0"))], ip_address_type="dualstack")
    listener = over_ipv6.listen(443, over_ipv6.forward(target := private.instance()))
    yield "internet", target, 8080, YES
    target = private.instance(vpc.group(("tcp", 8080, vpc.ipv6)), ipv6=True)
    over_ipv6.rule(listener, [], action := over_ipv6.forward(target))
    estate.row(action["TargetGroupArn"])["ip_address_type"] = "ipv6"
    yield "internet", target, 8080, YES


def network_balancers(estate):
    vpc = estate.vpc()
    public, private = vpc.subnet(public=True), vpc.subnet()
    balancer = vpc.balancer("net", [public], [vpc.group(("-1", None, "203.0.113.0/24"))])
    matched = private.instance(vpc.group(("udp", 53, f"{OFFICE}/32")))
    unmatched = private.instance(vpc.group(("udp", 53, f"{STRANGER}/32"), ("udp", 53, vpc.cidr)))
    balancer.listen(53, balancer.forward(matched, unmatched, port=53, protocol="UDP"), protocol="UDP")
    yield "internet", matched, 53, YES, "", "udp"
    yield "internet", unmatched, 53, NO, "", "udp"
    yield "internet", balancer.arn, 53, NO, "nothing listens"

    inner = vpc.balancer("app", [private], [vpc.group(("tcp", 443, ANYWHERE))], scheme="internal")
    inner.listen(443, inner.forward(deep := private.instance()))
    balancer.listen(443, balancer.forward(inner.arn, port=443, kind="alb"))
    yield "internet", deep, 8080, YES

    half_private = vpc.balancer("net", [public, far := vpc.subnet(zone="b")])
    half_private.listen(80, half_private.forward(target := far.instance()))
    yield "internet", target, 8080, MAYBE, "crosses zones"
    crossing = vpc.balancer("net", [public, far])
    crossing.listen(80, crossing.forward(target := far.instance()))
    key = "load_balancing.cross_zone.enabled"
    estate.add("elbv2_load_balancer_attributes", load_balancer_arn=crossing.arn, key=key, value="true")
    yield "internet", target, 8080, YES


def classic_balancer(estate):
    vpc = estate.vpc()
    target = vpc.subnet().instance()
    arn = estate.arn("elasticloadbalancing", "loadbalancer/old")
    estate.add(
        "elbv1_load_balancers",
        arn=arn,
        scheme="internet-facing",
        vpc_id=vpc.id,
        subnets=[vpc.subnet(public=True).id],
        security_groups=[vpc.open],
        dns_name="old.elb.amazonaws.com",
        instances=[{"InstanceId": str(target)}],
        listener_descriptions=[{"Listener": {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 81}}],
    )
    yield "internet", arn, 80, YES
    yield "internet", target, 81, YES
    yield "internet", target, 80, NO, "it leads to tcp 81"


def cloudfront(estate):
    vpc = estate.vpc()
    public = vpc.subnet(public=True, inbound=[("deny", "-1", None, "192.0.2.0/24"), ALLOW_ALL])
    only_cloudfront = vpc.group(("tcp", (80, 443), estate.prefix_list(CLOUDFRONT)))

    def origin(**options):
        balancer = vpc.balancer("app", [public], [only_cloudfront], **options)
        balancer.listen(443, balancer.forward(target := vpc.subnet().instance()))
        return balancer, target

    balancer, target = origin()
    estate.record("origin.example.com", f"dualstack.{balancer.dns_name.upper()}.")
    distribution = estate.distribution("origin.example.com", WebACLId="arn:aws:wafv2:::global/webacl/edge/1")
    yield "internet", target, 8080, YES, "which is CloudFront"
    yield "internet", distribution, 8080, NO
    yield OFFICE, balancer.arn, 443, NO
    yield "internet", origin()[0].arn, 443, MAYBE, "any account"
    balancer, target = origin(scheme="internal")
    estate.distribution(balancer.dns_name)
    yield "internet", target, 8080, NO, "internal"
    balancer, target = origin(scheme="internal")
    estate.distribution(balancer.dns_name, origin_cells={"VpcOriginConfig": {"VpcOriginId": "vo_1"}})
    yield "internet", target, 8080, MAYBE, "VPC origin"

    as_vpc_origin = {"origin_cells": {"VpcOriginConfig": {"VpcOriginId": "vo_2"}}}
    named = vpc.subnet().instance(only_cloudfront)
    estate.distribution(f"ip-{named.address.replace('.', '-')}.ec2.internal", **as_vpc_origin)
    yield "internet", named, 80, MAYBE, "VPC origin"
    edge = estate.function("at-the-edge")
    associations = {"LambdaFunctionAssociations": {"Items": [{"LambdaFunctionARN": f"{edge}:3"}]}}
    estate.distribution("elsewhere.example", behaviour=associations)
    yield "internet", edge, 443, YES, "at the edge"

    server = public.instance(only_cloudfront, public=True)
    host_name = f"ec2-{server.interface['association']['PublicIp'].replace('.', '-')}.compute-1.amazonaws.com"
    estate.distribution(host_name, "http-only")
    yield "internet", server, 80, YES
    bucket = estate.add("s3_buckets", arn="arn:aws:s3:::site.example", name="site.example")["arn"]
    estate.distribution(f"site.example.s3.{R}.amazonaws.com")
    yield "internet", bucket, 443, YES

    estate.record("a.loop.example", "b.loop.example")
    estate.record("b.loop.example", "a.loop.example")
    yield "internet", estate.distribution("a.loop.example"), 443, YES


def apis(estate):
    function = estate.function("by-domain", invoked_by="apigateway")
    api = estate.rest_api(function, disable_execute_api_endpoint=True, authorization="COGNITO_USER_POOLS")
    domain = f"arn:aws:apigateway:{R}::/domainnames/api.example.com"
    estate.add("apigateway_domain_names", arn=domain, domain_name="api.example.com")
    estate.add("apigateway_domain_name_base_path_mappings", domain_name_arn=domain, rest_api_id=api.rpartition("/")[2])
    yield "internet", function, 443, YES, "custom domain api.example.com"
    yield OFFICE, api, 443, YES
    yield api, function, 443, YES, "invokes the function"
    yield "2001:db8:ffff::1", api, 443, NO
    yield "internet", estate.function("idle"), 443, NO

    vpc = estate.vpc()
    private = vpc.subnet()
    hidden = estate.rest_api(estate.function("private"), kind="PRIVATE")
    yield "internet", hidden, 443, NO, "private"
    yield private.instance(), hidden, 443, MAYBE, "VPC endpoint"
    yield private.instance(), api, 443, NO, "has no route"

    balancer = vpc.balancer("net", [private], scheme="internal")
    balancer.listen(80, balancer.forward(target := private.instance()))
    estate.add("apigateway_vpc_links", id="link1", target_arns=[balancer.arn])
    estate.rest_api("http://anything.example/{proxy}", link="link1")
    yield "internet", target, 8080, YES, "VPC link link1"

    link_group = vpc.group()
    estate.add("apigatewayv2_vpc_links", vpc_link_id="link2", subnet_ids=[private.id], security_group_ids=[link_group])
    for admitted, verdict in ((link_group, YES), (vpc.open, NO)):
        balancer = vpc.balancer("app", [private], [vpc.group(("tcp", 443, admitted))], scheme="internal")
        estate.http_api(balancer.listen(443, balancer.forward(target := private.instance())), link="link2")
        yield "internet", target, 8080, verdict

    estate.next_account()
    picked = estate.function("picked")
    estate.rest_api(estate.arn("lambda", "function:${stageVariables.name}"))
    yield "internet", picked, 443, MAYBE, "stage variable"


def functions(estate):
    vpc = estate.vpc()
    public, private, group = vpc.subnet(public=True), vpc.subnet(), vpc.group()
    inside, outside = estate.function("inside", public, [group]), estate.function("outside")
    yield inside, private.instance(vpc.group(("tcp", 22, group))), 22, YES
    yield inside, private.instance(vpc.group(("tcp", 22, public.cidr))), 22, YES
    yield inside, private.instance(vpc.group(("tcp", 22, public.cidr.replace("/24", "/25")))), 22, MAYBE
    yield inside, "internet", 443, NO, "no public IPv4 address"
    yield private.instance(), inside, 443, NO, "accepts no connections"
    yield outside, "internet", 443, YES
    yield outside, private.instance(), 22, NO
    yield outside, public.instance(public=True), 22, YES
    yield outside, public.instance(vpc.group(("tcp", 22, f"{OFFICE}/32")), public=True), 22, MAYBE


def databases(estate):
    vpc = estate.vpc()
    public, private, far = vpc.subnet(public=True), vpc.subnet(), vpc.subnet(zone="b")
    yield "internet", vpc.database("in-public-zone", [public, far], [vpc.open]), 5432, YES
    yield "internet", vpc.database("in-private-zone", [public, far], [vpc.open], zone="b"), 5432, NO
    yield "internet", vpc.database("in-either", [public, private], [vpc.open]), 5432, MAYBE, "no row says which"
    yield "internet", vpc.database("stopped", [public], [vpc.open], db_instance_status="stopped"), 5432, NO
    for name, subnet, verdict in (("seen-public", public, YES), ("seen-private", private, NO)):
        subnet.interface(group := vpc.group(("tcp", 5432, ANYWHERE)), public=True, description="RDSNetworkInterface")
        yield "internet", vpc.database(name, [public, private], [group]), 5432, verdict

    for name, flags, verdict in (("open", (False, True), YES), ("shut", (False, False), NO)):
        for number, flag in enumerate(flags):
            vpc.database(f"{name}-{number}", [public], [vpc.open], public=flag, db_cluster_identifier=name)
        cluster = estate.add("rds_clusters", arn=estate.arn("rds", f"cluster:{name}"), port=5432)["arn"]
        yield "internet", cluster, 5432, verdict
        yield private.instance(), cluster, 5432, YES

    warehouse = {"endpoint": {"Port": 5439}, "vpc_id": vpc.id, "publicly_accessible": True}
    warehouse |= {"cluster_subnet_group_name": "unsynced", "vpc_security_groups": [{"VpcSecurityGroupId": vpc.open}]}
    arn = estate.add("redshift_clusters", arn=estate.arn("redshift", "cluster:lost"), **warehouse)["arn"]
    yield "internet", arn, 5439, MAYBE, "no row gives its subnet"
    yield "internet", arn, 5440, NO


def caches_and_brokers(estate):
    vpc = estate.vpc()
    public = vpc.subnet(public=True)
    client = vpc.subnet().instance()
    estate.add(
        "elasticache_subnet_groups",
        arn=estate.arn("elasticache", "subnetgroup:all"),
        cache_subnet_group_name="all",
        subnets=[{"SubnetIdentifier": public.id}],
    )

    def cache(name, **cells):
        cells |= {"cache_subnet_group_name": "all", "security_groups": [{"SecurityGroupId": vpc.open}]}
        arn = estate.arn("elasticache", f"cluster:{name}")
        return estate.add("elasticache_clusters", arn=arn, cache_cluster_id=name, **cells)["arn"]

    replicated = estate.arn("elasticache", "replicationgroup:redis")
    estate.add("elasticache_replication_groups", arn=replicated, node_groups=[{"PrimaryEndpoint": {"Port": 6380}}])
    yield client, (member := cache("redis-001", replication_group_id="redis")), 6380, YES
    yield client, member, 6379, NO
    yield client, replicated, 6380, YES
    yield "internet", replicated, 6380, NO
    yield client, cache("portless"), 6379, MAYBE, "its port is not synced"

    def broker(name, engine, is_public, groups):
        return estate.add(
            "mq_brokers",
            arn=estate.arn("mq", f"broker:{name}:b-1"),
            engine_type=engine,
            publicly_accessible=is_public,
            subnet_ids=[public.id],
            security_groups=groups,
            broker_instances=[{"Endpoints": [f"amqps://{name}.mq.amazonaws.com:5671"]}],
        )["arn"]

    yield "internet", broker("open", "ActiveMQ", True, [vpc.open]), 5671, YES
    yield "internet", broker("guarded", "ACTIVEMQ", True, [vpc.group()]), 5671, NO
    yield "internet", broker("rabbit", "RabbitMQ", True, []), 5671, YES
    yield "internet", (inner := broker("inner", "RabbitMQ", False, [vpc.open])), 5671, NO
    yield client, inner, 5671, YES


def service_endpoints(estate):
    vpc = estate.vpc()
    public = vpc.subnet(public=True)
    gateway, address = public.nat_gateway()
    config = {"VpcId": vpc.id, "SubnetIds": [public.id], "ClusterSecurityGroupId": vpc.open}
    config |= {"EndpointPublicAccess": True, "EndpointPrivateAccess": False, "PublicAccessCidrs": [f"{address}/32"]}
    cells = {"name": "k", "endpoint": "https://K.eks.amazonaws.com", "resources_vpc_config": config}
    cluster = estate.add("eks_clusters", arn=estate.arn("eks", "cluster/k"), **cells)["arn"]
    yield vpc.subnet().route(ANYWHERE, gateway).instance(), cluster, 443, YES
    yield public.instance(public=True), cluster, 443, NO, "does not serve"

    for table in ("elasticsearch_domains", "opensearch_domains"):
        cells = {"endpoint": "search-s.es.amazonaws.com", "domain_endpoint_options": {"EnforceHTTPS": False}}
        domain = estate.add(table, arn=estate.arn("es", "domain/s"), **cells)["arn"]
    yield "internet", domain, 80, YES
    yield "internet", domain, 9200, NO


def ecs_services(estate):
    vpc = estate.vpc()
    public, private = vpc.subnet(public=True), vpc.subnet()
    balancer = vpc.balancer("app", [public], [vpc.open])
    balancer.listen(443, action := balancer.forward(kind="ip"))

    def service(name, subnet, assigns, **cells):
        config = {"Subnets": [subnet.id], "SecurityGroups": [vpc.open], "AssignPublicIp": assigns}
        cells |= {
            "cluster_arn": estate.arn("ecs", "cluster/c"),
            "network_configuration": {"AwsvpcConfiguration": config},
        }
        return estate.add(
            "ecs_cluster_services", arn=estate.arn("ecs", f"service/c/{name}"), service_name=name, **cells
        )["arn"]

    yield "internet", service("open", public, "ENABLED"), 80, YES
    yield "internet", service("idle", public, "ENABLED", desired_count=0), 80, NO
    yield "internet", service("shut", public, "DISABLED"), 80, NO
    served = service("served", private, "DISABLED", load_balancers=[action | {"ContainerPort": 3000}])
    yield "internet", served, 3000, YES

    # A task's interface is attached to its instance, which it does not expose.
    machine = private.instance(vpc.group())
    attached = {"description": estate.arn("ecs", "attachment/1"), "attachment": {"InstanceId": str(machine)}}
    interface = private.interface(vpc.open, **attached)
    details = {"subnetId": private.id, "networkInterfaceId": interface["network_interface_id"]}
    details["privateIPv4Address"] = interface["private_ip_address"]
    attachments = [{"Details": [{"Name": name, "Value": value} for name, value in details.items()]}]
    task = estate.add("ecs_cluster_tasks", arn=estate.arn("ecs", "task/c/1"), attachments=attachments)["arn"]
    balancer.listen(80, balancer.forward(interface["private_ip_address"], kind="ip"))
    yield "internet", task, 8080, YES
    yield "internet", machine, 8080, NO


def targets_beyond_peered_gateways(estate):
    def gateway(*, is_peered):
        own = estate.new_id("tgw")
        if is_peered:
            attach(own, "peering", estate.new_id("tgw"))
        return own

    def attach(gateway, kind, resource):
        cells = {"transit_gateway_id": gateway, "transit_gateway_attachment_id": estate.new_id("tgw-attach")}
        cells |= {"transit_gateway_owner_id": estate.account, "state": "available"}
        estate.add("ec2_transit_gateway_attachments", resource_type=kind, resource_id=resource, **cells)

    core = f"arn:aws:networkmanager::{estate.account}:core-network/core-network-0123456789abcdef0"
    for near, far, verdict, because in (
        (gateway(is_peered=True), gateway(is_peered=True), MAYBE, "its routes are never synced"),
        (
            estate.new_id("tgw"),
            estate.new_id("tgw"),
            MAYBE,
            "its routes are never synced",
        ),  # No owner is synced.
        (core, core, MAYBE, "not modelled"),
        (core, gateway(is_peered=True), MAYBE, "not modelled"),
        (gateway(is_peered=False), gateway(is_peered=True), NO, ""),
    ):
        here, there = estate.vpc(), estate.vpc()
        if verdict == NO:
            attach(near, "vpc", here.id)
        balancer = here.balancer("app", [here.subnet(public=True).route(there.cidr, near)], [here.open])
        routed = there.subnet().route(here.cidr, far)
        target, closed, no_reply = routed.instance(), routed.instance(there.group()), there.subnet().instance()
        balancer.listen(443, balancer.forward(target.address, closed.address, no_reply.address, kind="ip"))
        yield "internet", target, 8080, verdict, because
        yield "internet", closed, 8080, NO
        yield "internet", no_reply, 8080, NO


def targets_beyond_vpns_and_appliances(estate):
    def gateway_with(kind):
        own = estate.new_id("tgw")
        cells = {"transit_gateway_id": own, "transit_gateway_owner_id": estate.account, "state": "available"}
        for attached, resource in ((kind, estate.new_id("vpn")), ("vpc", estate.new_id("vpc"))):
            cells |= {"transit_gateway_attachment_id": estate.new_id("tgw-attach"), "resource_type": attached}
            estate.add("ec2_transit_gateway_attachments", resource_id=resource, **cells)
        return own

    for near, far, because in (
        (estate.new_id("vgw"), estate.new_id("vgw"), "not modelled"),
        (estate.new_id("vgw"), estate.new_id("eni"), "not modelled"),
        (gateway_with("vpn"), estate.new_id("vgw"), "its routes are never synced"),
        (gateway_with("direct-connect-gateway"), estate.new_id("vgw"), "its routes are never synced"),
        (estate.new_id("eni"), None, "not modelled"),  # The appliance may send from an address of its own.
    ):
        here, there = estate.vpc(), estate.vpc()
        balancer = here.balancer("app", [here.subnet(public=True).route(there.cidr, near)], [here.open])
        routed = there.subnet().route(here.cidr, far) if far else there.subnet()
        target, closed, unregistered = routed.instance(), routed.instance(there.group()), routed.instance()
        balancer.listen(443, balancer.forward(target.address, closed.address, kind="ip"))
        yield "internet", target, 8080, MAYBE, because
        yield "internet", closed, 8080, NO
        yield "internet", unregistered, 8080, NO

    # The routes say which of two VPCs with the same addresses is meant.
    for is_through_peering, verdicts in ((True, (YES, NO)), (False, (MAYBE, MAYBE))):
        here, peered, vpn = estate.vpc(), estate.vpc(), estate.new_id("vgw")
        peering = estate.peer(here, peered)
        public = here.subnet(public=True).route("192.168.0.0/16", vpn)
        public.route(peered.cidr, peering if is_through_peering else vpn)
        near = peered.subnet().route(here.cidr, peering).instance()
        twin = estate.vpc(peered.cidr).subnet().route(here.cidr, estate.new_id("vgw")).instance()
        balancer = here.balancer("app", [public], [here.open])
        balancer.listen(443, balancer.forward(near.address, kind="ip"))
        yield "internet", near, 8080, verdicts[0]
        yield "internet", twin, 8080, verdicts[1]


def cloud_map(estate):
    vpc = estate.vpc()
    private, link_group = vpc.subnet(), vpc.group()
    estate.add("apigatewayv2_vpc_links", vpc_link_id="link3", subnet_ids=[private.id], security_group_ids=[link_group])
    admits = vpc.group(("tcp", (8080, 8081), link_group))

    def registered(group, query="", port="8080"):
        service, instance = estate.arn("servicediscovery", f"service/{estate.new_id('srv')}"), private.instance(group)
        attributes = {"AWS_INSTANCE_IPV4": instance.address, "AWS_INSTANCE_PORT": port}
        estate.add("servicediscovery_services", arn=service, instance_count=1)
        estate.add("servicediscovery_instances", parent=service, id=str(instance), attributes=attributes)
        return instance, query is not None and estate.http_api(service + query, link="link3")

    served, api = registered(admits)
    yield "internet", served, 8080, YES, "Cloud Map instance"
    yield api, served, 8080, YES
    yield "internet", served, 8081, NO, "it leads to tcp 8080"
    yield "internet", registered(vpc.group())[0], 8080, NO, "no inbound rule"
    yield "internet", registered(admits, port=None)[0], 8081, MAYBE, "gives no port"
    yield "internet", registered(admits, "?stage=live")[0], 8080, MAYBE, "by attributes"
    yield "internet", registered(admits, None)[0], 8080, NO  # No API names its service.
    yield "internet", estate.vpc(vpc.cidr).subnet().instance(private_ip_address=served.address), 8080, NO


def gateway_endpoints(estate):
    vpc, storage, endpoint = estate.vpc(), "198.51.200.7", estate.new_id("vpce")
    unlisted, listed = estate.prefix_list(f"com.amazonaws.{R}.dynamodb"), estate.prefix_list(f"com.amazonaws.{R}.s3")
    estate.add("ec2_prefix_lists", prefix_list_id=listed, cidrs=["198.51.200.0/24"])

    subnet = vpc.subnet().route(unlisted, endpoint)
    yield (client := subnet.instance()), storage, 443, MAYBE, "which addresses that prefix list holds"
    yield client, "internet", 443, NO, "has no route"
    yield client, "192.168.1.1", 443, NO, "has no route"
    yield client, estate.vpc().subnet(public=True).instance(public=True), 443, NO
    yield subnet.instance(vpc.group(outbound=[])), storage, 443, NO, "no outbound rule"

    subnet = vpc.subnet().route(listed, endpoint)
    yield (client := subnet.instance(vpc.group(outbound=[("tcp", 443, listed)]))), storage, 443, YES, endpoint
    yield subnet.instance(), OFFICE, 443, NO, "has no route"
    yield storage, subnet.instance(public=True), 22, NO, "has no route"
    yield vpc.subnet(inbound=[]).route(listed, endpoint).instance(), storage, 443, NO, "the reply"
    yield vpc.subnet(public=True).route(listed, endpoint).instance(), storage, 443, YES, endpoint
    rivalled = vpc.subnet().route(listed, endpoint).route(f"{storage}/32", vpc.gateway)
    yield rivalled.instance(), storage, 443, MAYBE, "the longer prefix"


SCENARIOS = (
    public_addresses, block_public_access, protocols, acls, ipv6, nat, peering, transit, hops_that_are_not_modelled,
    accelerators_and_endpoint_services, interface_endpoints, prefix_lists,
    application_balancers, network_balancers, classic_balancer, cloudfront, apis, functions, databases,
    caches_and_brokers, service_endpoints, ecs_services, targets_beyond_peered_gateways, cloud_map, gateway_endpoints,
    targets_beyond_vpns_and_appliances,
)  # fmt: skip


def build():
    """The estate of all the scenarios, and its cases by name."""
    estate, cases = Estate(), {}
    for scenario in SCENARIOS:
        estate.next_account()
        for number, (source, target, *rest) in enumerate(scenario(estate), 1):
            cases[f"{scenario.__name__}-{number}"] = Case(str(source), str(target), *rest)
    return estate, cases


ESTATE, CASES = build()
