"""Properties of seeded random networks, and a plain packet-by-packet model to compare the evaluator with."""

import copy
import random
from ipaddress import ip_address, ip_network
from itertools import product

import psycopg
import pytest

from tests.analyses.network.asking import exposed, exposed_verdict, reach
from tests.support.network import ANYWHERE, OPEN_ACL, Estate

SEEDS = range(8)
PORTS = (22, 80, 8080)
PORT_RANGES = (22, 80, 8080, (22, 80), (80, 8080), (1024, 65535), (0, 65535))
PUBLIC_RANGES = (ANYWHERE, ANYWHERE, "0.0.0.0/1", "203.0.113.0/24", "203.0.113.0/25")
# One of each set of public addresses, and of reply ports, that those ranges treat alike.
CLIENTS = ("8.8.8.8", "192.0.2.9", "203.0.113.7", "203.0.113.200")
REPLY_PORTS = (1024, 8080, 8081)
ORDER = ("blocked", "unknown", "reachable")


def add_network(estate, seed):
    """Adds two peered VPCs with a load balancer each. Returns their instances."""
    chance = random.Random(seed)
    estate.next_account()
    vpcs = estate.vpc(), estate.vpc()
    peering, instances = estate.peer(*vpcs), []

    def rule(*peers):
        protocol = chance.choice(["tcp", "tcp", "udp", "-1"])
        return protocol, None if protocol == "-1" else chance.choice(PORT_RANGES), chance.choice(peers)

    def acl():
        peers = (*PUBLIC_RANGES, *(vpc.cidr for vpc in vpcs))
        entries = [(chance.choice(["allow", "deny"]), *rule(*peers)) for _ in range(chance.randrange(3))]
        return entries + [OPEN_ACL[0]] * (chance.random() < 0.9)

    groups = {vpc: [] for vpc in vpcs}
    for vpc in vpcs * 3:
        peers = (*PUBLIC_RANGES, *(one.cidr for one in vpcs), *(group for own in groups.values() for group in own))
        outbound = [rule(ANYWHERE, *peers) for _ in range(4)]
        groups[vpc].append(vpc.group(*(rule(*peers) for _ in range(chance.randrange(1, 5))), outbound=outbound))
    for vpc, other in (vpcs, vpcs[::-1]):
        subnets = [vpc.subnet(inbound=acl(), outbound=acl()) for _ in range(3)]
        vpc.main_routes.append({"DestinationCidrBlock": ANYWHERE, "GatewayId": vpc.gateway})
        for subnet in subnets[1:]:
            for destination in chance.sample(sorted(set(PUBLIC_RANGES)), 2):
                subnet.route(destination, chance.choice([vpc.gateway, vpc.gateway, "nat-0"]))
            if chance.random() < 0.8:
                subnet.route(other.cidr, peering)
        own = [
            subnet.instance(*chance.sample(groups[vpc], chance.randint(1, 2)), public=chance.random() < 0.7)
            for subnet in subnets
        ]
        balancer = vpc.balancer(chance.choice(["app", "net"]), subnets[:2], [chance.choice(groups[vpc])])
        balancer.listen(80, balancer.forward(*chance.sample(own, 2), port=chance.choice(PORTS)))
        instances.append(own)
    return instances[0] + instances[1]


def random_estate():
    estate = Estate()
    return estate, [add_network(estate, seed) for seed in SEEDS]


@pytest.fixture(scope="module")
def networks(new_database):
    estate, instances = random_estate()
    estate.load(dsn := new_database("network_random"))
    with psycopg.connect(dsn, autocommit=True) as connection:
        yield estate, instances, connection


def holds(cidr, address):
    return cidr is not None and ip_address(address) in ip_network(cidr)


class Model:
    """AWS's rules for one TCP connection at a time, read straight from the rows."""

    def __init__(self, estate):
        self.estate = estate

    def groups_allow(self, interface, column, port, address, peer_groups=()):
        return any(
            (rule["IpProtocol"] == "-1" or (rule["IpProtocol"] == "tcp" and rule["FromPort"] <= port <= rule["ToPort"]))
            and (
                any(holds(peer["CidrIp"], address) for peer in rule.get("IpRanges", ()))
                or any(peer in peer_groups for peer in rule.get("UserIdGroupPairs", ()))
            )
            for group in interface["groups"]
            for rule in self.estate.row(group["GroupId"])[column]
        )

    def acl_allows(self, interface, is_egress, port, address):
        association = [{"SubnetId": interface["subnet_id"]}]
        acl = next(row for row in self.estate.tables["aws_ec2_network_acls"] if row["associations"] == association)
        for entry in sorted(acl["entries"], key=lambda entry: entry["RuleNumber"]):
            ports = entry.get("PortRange", {"From": 0, "To": 65535})
            applies = entry["Egress"] == is_egress and entry["Protocol"] in ("-1", "6")
            if applies and ports["From"] <= port <= ports["To"] and holds(entry.get("CidrBlock"), address):
                return entry["RuleAction"] == "allow"
        return False

    def next_hop(self, interface, address):
        tables = [row for row in self.estate.tables["aws_ec2_route_tables"] if row["vpc_id"] == interface["vpc_id"]]
        table = next((row for row in tables if {"SubnetId": interface["subnet_id"]} in row["associations"]), tables[0])
        routes = [route for route in table["routes"] if holds(route.get("DestinationCidrBlock"), address)]
        best = max(routes, key=lambda route: ip_network(route["DestinationCidrBlock"]).prefixlen, default={})
        return (best.get("GatewayId") or best.get("VpcPeeringConnectionId") or "").partition("-")[0]

    def from_outside(self, address, server, port):
        return (
            bool(server["association"])
            and self.next_hop(server, address) == "igw"
            and self.acl_allows(server, False, port, address)
            and self.groups_allow(server, "ip_permissions", port, address)
            and any(self.acl_allows(server, True, reply, address) for reply in REPLY_PORTS)
        )

    def leaves_and_returns(self, client, address, port, reply_ports=REPLY_PORTS):
        return self.acl_allows(client, True, port, address) and any(
            self.acl_allows(client, False, reply, address) for reply in reply_ports
        )

    def privately(self, client, server, port):
        here, there = client["private_ip_address"], server["private_ip_address"]
        replies = [reply for reply in REPLY_PORTS if self.acl_allows(server, True, reply, here)]
        return (
            self.groups_allow(client, "ip_permissions_egress", port, there, server["groups"])
            and self.groups_allow(server, "ip_permissions", port, here, client["groups"])
            and {self.next_hop(client, there), self.next_hop(server, here)} <= {"local", "pcx"}
            and self.acl_allows(server, False, port, here)
            and self.leaves_and_returns(client, there, port, replies)
        )


def test_direct_paths_agree_with_the_model(networks):
    estate, instances, connection = networks
    model, expected, found = Model(estate), {}, {}
    for own in instances:
        for number, (server, client) in enumerate(product(own, CLIENTS)):
            if number % 3 == 0:
                expected[client, server] = {
                    port for port in PORTS if model.from_outside(client, server.interface, port)
                }
        for client, server in zip(own, own[2:] + own[:2], strict=True):
            if not server.interface["association"]:  # The model knows no way round by the internet.
                expected[client, server] = {
                    port for port in PORTS if model.privately(client.interface, server.interface, port)
                }
    for client, server in expected:
        found[client, server] = {p for p in PORTS if reach(connection, client, server, p)["verdict"] == "reachable"}
    assert found == expected
    assert len({frozenset(ports) for ports in expected.values()}) >= 4


def test_exposed_lists_the_clients_that_the_model_admits(networks):
    estate, instances, connection = networks
    model, rows = Model(estate), [row for row in exposed(connection) if not row["front_doors"]]
    for server, client, port in product([one for own in instances for one in own], CLIENTS, PORTS):
        admitting = [
            row
            for row in rows
            if any(holds(block, client) for block in row["source_ranges"])
            and not any(holds(block, client) for block in row["except_ranges"])
        ]
        is_listed = exposed_verdict(admitting, estate.row(server)["arn"], port) == "reachable"
        assert is_listed == model.from_outside(client, server.interface, port), (server, client, port)


def resources(estate):
    return [row["arn"] for table in ("aws_ec2_instances", "aws_elbv2_load_balancers") for row in estate.tables[table]]


def verdicts(estate, connection):
    rows = exposed(connection)
    asked = product(resources(estate), PORTS, ("tcp", "udp"))
    return {(arn, port, protocol): exposed_verdict(rows, arn, port, protocol) for arn, port, protocol in asked}


def test_exposed_equals_reach_asked_of_every_resource(networks):
    estate, _, connection = networks
    listed = {key: verdict for key, verdict in verdicts(estate, connection).items() if key[2] == "tcp"}
    assert listed == {key: reach(connection, "internet", *key)["verdict"] for key in listed}
    assert set(listed.values()) == set(ORDER)


def test_tightening_a_rule_opens_nothing(networks, db, dsn):
    estate, _, connection = networks
    tightened, chance = copy.copy(estate), random.Random(0)
    tightened.tables = copy.deepcopy({table: [dict(row) for row in rows] for table, rows in estate.tables.items()})
    tightened.load(dsn)
    for group in tightened.tables["aws_ec2_security_groups"]:
        rules = group[chance.choice(["ip_permissions", "ip_permissions_egress"])]
        rules.remove(chance.choice(rules))
    for acl in chance.sample(tightened.tables["aws_ec2_network_acls"], 12):
        denial = {"RuleNumber": 1, "RuleAction": "deny", "Protocol": "-1", "CidrBlock": chance.choice(PUBLIC_RANGES)}
        acl["entries"].append(denial | {"Egress": chance.random() < 0.5})
    tightened.load(dsn, time="2024-03-02 01:00:00")

    before, after = verdicts(estate, connection), verdicts(tightened, db)
    assert [key for key in before if ORDER.index(after[key]) > ORDER.index(before[key])] == []
    assert after != before
    assert exposed(db, "only_new => true") == []
