"""Security groups, network ACLs and route tables, as lists of rules.

An ACL's order and a route table's longest prefix are worked out here, so that each rule of a list holds exactly the
traffic that it decides. Many rows have the same list, which is parsed and stored once.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import orjson

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.cells import document, is_true, name, own_id
from awsrel_pg.analyses.network.ranges import (
    EVERY_PROTOCOL,
    ICMP,
    ICMPV6,
    IPV4,
    IPV6,
    Span,
    address_span,
    describe_ports,
    intersect,
    multirange,
    port_span,
    protocol_number,
    subtract,
)
from awsrel_pg.analyses.network.tables import ACLS, ATTACHMENTS, GROUPS, ROUTE_TABLES, RULES, Attachment, Rule

_EVERY_ADDRESS = (IPV4[0], IPV6[1])
_LAST_ENTRY = 32767  # The number of the entry that AWS shows as `*`. IPv6 has the next.
_LINKING_GATEWAY = re.compile(r'"((?:pcx|tgw|vgw|lgw|eni|i)-[0-9a-f]{1,17}|arn:[\w:-]{1,60}:core-network/[\w-]{1,40})"')
_ROUTE_TARGETS = (
    "GatewayId", "NatGatewayId", "TransitGatewayId", "VpcPeeringConnectionId", "EgressOnlyInternetGatewayId",
    "NetworkInterfaceId", "InstanceId", "VpcEndpointId", "LocalGatewayId", "CarrierGatewayId", "CoreNetworkArn",
    "OdbNetworkArn",
)  # fmt: skip
# By the prefix of the target's id. Any other target is a `remote` network: a VPN, an Outpost, Cloud WAN.
_ROUTE_ACTIONS = {
    "local": "local",
    "igw": "internet",
    "eigw": "egress only",
    "nat": "nat",
    "pcx": "peering",
    "tgw": "transit",
    "vpce": "firewall",
    "eni": "appliance",
    "i": "appliance",
}

Parser = Callable[[list[Any], bool], Iterator[Rule]]


def _share(row: SyncedRow, facts: Facts, column: str, parse: Parser, is_inbound: bool = False) -> int | None:
    """Stores the rules in a cell, and returns their key. None if the column was not synced."""
    if column not in row:
        return None
    cell = row.text(column) or "[]"
    digest = hashlib.blake2b(f"{column} {is_inbound} {cell}".encode(), digest_size=8).digest()
    key = int.from_bytes(digest, signed=True)
    facts.share(RULES, key, lambda: [(n, *rule) for n, rule in enumerate(parse(orjson.loads(cell) or [], is_inbound))])
    return key


def _read_group(row: SyncedRow, facts: Facts) -> None:
    inbound = _share(row, facts, "ip_permissions", _group_rules, is_inbound=True)
    facts.add(GROUPS, own_id(row, "group_id"), inbound, _share(row, facts, "ip_permissions_egress", _group_rules))


def _group_rules(permissions: list[Any], is_inbound: bool) -> Iterator[Rule]:
    for permission in permissions:
        span = port_span(
            protocol_number(permission["IpProtocol"]), permission.get("FromPort"), permission.get("ToPort")
        )
        ports, allows = multirange([span]), f"allows {describe_ports(span)} {'from' if is_inbound else 'to'}"
        for field, key in (("IpRanges", "CidrIp"), ("Ipv6Ranges", "CidrIpv6")):
            for peer in permission.get(field) or ():
                yield Rule("allow", multirange([address_span(peer[key])]), ports, None, None, f"{allows} {peer[key]}")
        for field, key in (("UserIdGroupPairs", "GroupId"), ("PrefixListIds", "PrefixListId")):
            for peer in permission.get(field) or ():
                yield Rule("allow", None, ports, name(peer[key]), None, f"{allows} {peer[key]}")


def _read_acl(row: SyncedRow, facts: Facts) -> None:
    subnets = [name(association["SubnetId"]) for association in document(row, "associations") or ()]
    if subnets:
        inbound = _share(row, facts, "entries", _acl_rules, is_inbound=True)
        outbound = _share(row, facts, "entries", _acl_rules)
        facts.add(ACLS, own_id(row, "network_acl_id"), name(row["vpc_id"]), subnets, inbound, outbound)


class _Entry(NamedTuple):
    number: int
    action: str
    peers: Span
    ports: Span
    summary: str


def _acl_rules(listed: list[Any], is_inbound: bool) -> Iterator[Rule]:
    """Cuts the ports wherever an entry starts or ends, and in each piece gives every address to its first entry."""
    entries = sorted(_acl_entries(listed, is_inbound))
    decided: dict[tuple[_Entry, str], list[Span]] = defaultdict(list)
    for piece in pairwise(sorted({*EVERY_PROTOCOL, *(edge for entry in entries for edge in entry.ports)})):
        undecided = [_EVERY_ADDRESS]
        for entry in entries:
            if entry.ports[0] <= piece[0] < entry.ports[1] and (peers := intersect(undecided, entry.peers)):
                decided[entry, multirange(peers)].append(piece)
                undecided = subtract(undecided, entry.peers)
    for (entry, addresses), ports in sorted(decided.items()):
        yield Rule(entry.action, addresses, multirange(ports), None, None, entry.summary)


def _acl_entries(listed: list[Any], is_inbound: bool) -> Iterator[_Entry]:
    for entry in listed:
        number = int(entry["RuleNumber"])
        if is_true(entry.get("Egress")) == is_inbound or number >= _LAST_ENTRY:
            continue
        protocol, action = protocol_number(entry["Protocol"]), entry["RuleAction"].lower()
        if protocol in (ICMP, ICMPV6):
            icmp = entry.get("IcmpTypeCode") or {}
            if action == "deny" and (icmp.get("Code") or 0) > 0:
                continue  # The type's other codes still pass.
            ports = port_span(protocol, icmp.get("Type"))
        else:
            port_range = entry.get("PortRange") or {}
            ports = port_span(protocol, port_range.get("From"), port_range.get("To"))
        cidr = entry.get("CidrBlock") or entry["Ipv6CidrBlock"]
        direction, side = ("inbound", "from") if is_inbound else ("outbound", "to")
        verb = {"allow": "allows", "deny": "denies"}[action]
        summary = f"{direction} rule {number} {verb} {describe_ports(ports)} {side} {cidr}"
        yield _Entry(number, action, address_span(cidr), ports, summary)


def _read_route_table(row: SyncedRow, facts: Facts) -> None:
    associations = [
        association
        for association in document(row, "associations") or ()
        if (association.get("AssociationState") or {}).get("State") not in ("disassociated", "failed")
    ]
    # A VPC has routes only to its own connections and appliances, so these show its ties whatever else is synced.
    for gateway in set(_LINKING_GATEWAY.findall(row.text("routes") or "")):
        facts.add(ATTACHMENTS, *Attachment(gateway, name(row["vpc_id"]), gateway))
    if associations:
        facts.add(
            ROUTE_TABLES,
            own_id(row, "route_table_id"),
            name(row["vpc_id"]),
            any(is_true(association.get("Main")) for association in associations),
            any((association.get("GatewayId") or "").startswith("igw-") for association in associations),
            [name(association["SubnetId"]) for association in associations if association.get("SubnetId")],
            _share(row, facts, "routes", _routes),
        )


def _routes(routes: list[Any], _is_inbound: bool) -> Iterator[Rule]:
    to_ranges = [route for route in routes if _destination(route)]
    local = [address_span(_destination(route)) for route in to_ranges if route.get("GatewayId") == "local"]

    def priority(route: Any) -> tuple[int, bool]:
        first, end = address_span(_destination(route))
        return end - first, _is_propagated(route)

    unrouted = [_EVERY_ADDRESS]
    for route in sorted(to_ranges, key=priority):
        span = address_span(_destination(route))
        # A propagated route never takes the VPC's own addresses, however long its prefix.
        if not (_is_propagated(route) and any(first <= span[0] and span[1] <= end for first, end in local)):
            yield _route(route, intersect(unrouted, span), _destination(route))
            unrouted = subtract(unrouted, span)
    yield Rule("none", multirange(unrouted), None, None, "", "has no route")

    outside = [_EVERY_ADDRESS]
    for span in local:
        outside = subtract(outside, span)
    for route in routes:
        if prefix_list := route.get("DestinationPrefixListId"):
            rule = _route(route, outside, prefix_list)._replace(reference=name(prefix_list))
            if not _target(route).startswith("vpce-"):
                yield rule
            elif rule.action != "blackhole":
                yield rule._replace(action="gateway endpoint")


def _route(route: Any, peers: list[Span], destination: str) -> Rule:
    target = _target(route)
    if route.get("State") == "blackhole":
        summary = f"sends {destination} to a blackhole" + (f", since {target} is gone" if target else "")
        return Rule("blackhole", multirange(peers), None, None, target, summary)
    action = _ROUTE_ACTIONS.get(target.partition("-")[0], "remote")
    summary = f"keeps {destination} in the VPC" if action == "local" else f"sends {destination} to {target}"
    return Rule(action, multirange(peers), None, None, target, summary)


def _destination(route: Any) -> str:
    return route.get("DestinationCidrBlock") or route.get("DestinationIpv6CidrBlock") or ""


def _target(route: Any) -> str:
    return next((name(route[key]) for key in _ROUTE_TARGETS if route.get(key)), "")


def _is_propagated(route: Any) -> bool:
    return bool(route.get("Origin") == "EnableVgwRoutePropagation")


READERS = (
    Reader("aws_ec2_security_groups", ("ip_permissions", "ip_permissions_egress"), _read_group, ("group_id",)),
    Reader("aws_ec2_network_acls", ("vpc_id", "associations", "entries"), _read_acl, ("network_acl_id",)),
    Reader("aws_ec2_route_tables", ("vpc_id", "associations", "routes"), _read_route_table, ("route_table_id",)),
)
