"""Network interfaces, and the hosts whose own rows list theirs: instances, ECS tasks and NAT gateways.

An interface that two rows describe is stored twice, so that either table is enough.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.catalog import ManagedInterface, load_services
from awsrel_pg.analyses.network.cells import dns_stage, document, is_true, name, optional_name, own_id
from awsrel_pg.analyses.network.footholds import add_accelerator, add_api_link, add_vpc_origin
from awsrel_pg.analyses.network.ranges import TCP, UDP, all_ports, checked_address
from awsrel_pg.analyses.network.tables import FORWARDS, HOSTS, INTERFACES, Forward, Host, Interface

# The columns of an interface's row, with the keys under which an instance's row has the same.
_INTERFACE_COLUMNS = {
    "association": "Association",
    "attachment": "Attachment",
    "groups": "Groups",
    "private_ip_addresses": "PrivateIpAddresses",
    "ipv6_addresses": "Ipv6Addresses",
    "ipv4_prefixes": "Ipv4Prefixes",
    "ipv6_prefixes": "Ipv6Prefixes",
}
_NAT_IS_CLOSED = "a NAT gateway accepts no connections"


def owner_key(row: SyncedRow, description: str, groups: Sequence[str] | None = None) -> str:
    """What ties a service's interfaces to its host. Where all have one description, their groups narrow it down."""
    return name(" ".join([row.account, row.region, description, *sorted(groups or ())]))


def _read_interface(row: SyncedRow, facts: Facts) -> None:
    interface_id = own_id(row, "network_interface_id")
    listed = {key: document(row, column) for column, key in _INTERFACE_COLUMNS.items() if column in row}
    listed |= {
        "NetworkInterfaceId": interface_id,
        "VpcId": row["vpc_id"],
        "SubnetId": row["subnet_id"],
        "PrivateIpAddress": row["private_ip_address"],
        "DenyAllIgwTraffic": row["deny_all_igw_traffic"],
    }
    instance = (listed.get("Attachment") or {}).get("InstanceId")
    managed, description = _managed_by(row["interface_type"] or "", row["description"] or "")
    owner, kind, why_closed = interface_id, "interface", None
    if instance and not _is_a_tasks(row["description"]):
        owner = name(instance)
    elif row["status"] == "available":
        why_closed = "it is attached to nothing"
    elif managed:
        kind, why_closed = managed.kind, managed.why_closed
        if description:
            owner = owner_key(row, description, _group_ids(listed.get("Groups")) if managed.is_shared else None)
    for interface in _addresses(row, listed, owner):
        facts.add(INTERFACES, *interface._replace(kind=kind, why_closed=why_closed))
    if kind == "balancer":
        scope, doubt = f"any address {name(row['vpc_id'])}", "its load balancer is not synced"
        facts.add(FORWARDS, *Forward(interface_id, scope, sends=all_ports(TCP, UDP), delivery="either", doubt=doubt))
    elif kind == "accelerator":
        add_accelerator(row, facts)
    elif kind == "origin":
        add_vpc_origin(row, facts, interface_id)
    elif kind == "link":
        add_api_link(row, facts, interface_id)


def _is_a_tasks(description: str | None) -> bool:
    """An ECS task's interface is attached to the instance that runs it, and yet leads only to the task."""
    return bool(description and description.startswith("arn:") and ":ecs:" in description)


@lru_cache(maxsize=1024)
def _managed_by(interface_type: str, description: str) -> tuple[ManagedInterface | None, str]:
    """The catalog's entry for an interface that a service made, and the words that name its owner."""
    for managed in load_services().interfaces:
        if managed.description and (match := re.match(managed.description, description)):
            return managed, match[1] if match.groups() else ""
        if interface_type in managed.types:
            return managed, ""
    return None, ""


def _group_ids(groups: Any) -> list[str]:
    return [name(group["GroupId"]) for group in groups or ()]


def _addresses(row: SyncedRow, listed: dict[str, Any], owner: str) -> Iterator[Interface]:
    """An interface as EC2 lists it, address by address."""
    public: dict[str, str | None] = {}
    if listed.get("PrivateIpAddress"):
        public[listed["PrivateIpAddress"]] = (listed.get("Association") or {}).get("PublicIp")
    for entry in listed.get("PrivateIpAddresses") or ():
        address = entry["PrivateIpAddress"]
        public[address] = (entry.get("Association") or {}).get("PublicIp") or public.get(address)
    for field, key in (
        ("Ipv6Addresses", "Ipv6Address"),
        ("Ipv4Prefixes", "Ipv4Prefix"),
        ("Ipv6Prefixes", "Ipv6Prefix"),
    ):
        for entry in listed.get(field) or ():
            public[entry[key]] = None
    if not public:
        raise ValueError("An interface has no address.")

    knows_public = "Association" in listed or "PrivateIpAddresses" in listed
    for address, public_address in public.items():
        if ":" in address:
            is_public: bool | None = address[0] in "23" and not is_true(listed.get("DenyAllIgwTraffic"))
        else:
            is_public = bool(public_address) if knows_public else None
        yield Interface(
            name(listed["NetworkInterfaceId"]),
            owner,
            row.account,
            row.region,
            optional_name(listed.get("VpcId")),
            optional_name(listed.get("SubnetId")),
            _group_ids(listed["Groups"]) if "Groups" in listed else None,
            checked_address(address),
            checked_address(public_address) if public_address else None,
            is_public,
            is_primary=not (listed.get("Attachment") or {}).get("DeviceIndex"),
        )


def _read_instance(row: SyncedRow, facts: Facts) -> None:
    instance, state = own_id(row, "instance_id"), (document(row, "state") or {}).get("Name")
    listings = document(row, "network_interfaces") or []
    if not listings and row["private_ip_address"]:
        listings = [_primary_interface(row, instance)]
    for listed in listings:
        if not _is_a_tasks(listed.get("Description")):
            for interface in _addresses(row, listed, instance):
                facts.add(INTERFACES, *interface)
    host = Host(
        instance,
        "instance",
        row.account,
        row.region,
        why_stopped=None if state in (None, "running", "pending") else f"it is {state}",
        doubt=None if state else "its state is not synced",
        interfaces=instance,
        vpc_id=optional_name(row["vpc_id"]),
        subnets=[name(row["subnet_id"])] if row["subnet_id"] else None,
        groups=_group_ids(document(row, "security_groups")) or None,
    )
    facts.add(HOSTS, *host)
    if row["public_dns_name"]:
        facts.add(FORWARDS, *Forward(dns_stage(row["public_dns_name"]), instance))


def _primary_interface(row: SyncedRow, instance: str) -> dict[str, Any]:
    """What an instance's other columns say of its first interface."""
    listed = {
        "NetworkInterfaceId": instance,
        "VpcId": row["vpc_id"],
        "SubnetId": row["subnet_id"],
        "PrivateIpAddress": row["private_ip_address"],
        "Ipv6Addresses": [{"Ipv6Address": row["ipv6_address"]}] if row["ipv6_address"] else [],
    }
    if "public_ip_address" in row:
        listed["Association"] = {"PublicIp": row["public_ip_address"]}
    if groups := document(row, "security_groups"):
        listed["Groups"] = groups
    return listed


def ecs_service_key(cluster_arn: object, service_name: object) -> str:
    """A service's ARN in the long format. The old format lacks the cluster, and so is not unique."""
    return f"{name(cluster_arn).replace(':cluster/', ':service/')}/{name(service_name)}"


def _read_task(row: SyncedRow, facts: Facts) -> None:
    """A task that has no interface of its own is reached through its instance, and is no host."""
    for attachment in document(row, "attachments") or ():
        details = {detail["Name"]: detail["Value"] for detail in attachment.get("Details") or ()}
        if not (interface_id := optional_name(details.get("networkInterfaceId"))):
            continue
        started_by, _, service = (row["group"] or "").partition(":")
        is_stopped = row["last_status"] in ("STOPPED", "DEPROVISIONING", "DELETED")
        subnet = name(details["subnetId"])
        host = Host(
            name(row.arn),
            "task",
            row.account,
            row.region,
            why_stopped="it is stopped" if is_stopped else None,
            interfaces=interface_id,
            subnets=[subnet],
            part_of=ecs_service_key(row["cluster_arn"], service) if started_by == "service" else None,
        )
        facts.add(HOSTS, *host)
        ipv4, ipv6 = details.get("privateIPv4Address"), details.get("ipv6Address")
        if (ipv4 or ipv6) and not is_stopped:
            listed = {
                "NetworkInterfaceId": interface_id,
                "SubnetId": subnet,
                "PrivateIpAddress": ipv4,
                "Ipv6Addresses": [{"Ipv6Address": ipv6}] if ipv6 else [],
            }
            for interface in _addresses(row, listed, interface_id):
                facts.add(INTERFACES, *interface)
        return


def _read_nat_gateway(row: SyncedRow, facts: Facts) -> None:
    gateway, state = own_id(row, "nat_gateway_id"), row["state"]
    is_working = state in (None, "available")
    listed = [entry for entry in document(row, "nat_gateway_addresses") or () if entry.get("NetworkInterfaceId")]
    host = Host(
        gateway,
        "gateway",
        row.account,
        row.region,
        why_stopped=None if is_working else f"its state is {state}",
        why_closed=_NAT_IS_CLOSED,
        interfaces=name(listed[0]["NetworkInterfaceId"]) if listed and is_working else None,
        vpc_id=optional_name(row["vpc_id"]),
        subnets=[name(row["subnet_id"])] if row["subnet_id"] else None,
        groups=[],
        public_families=[] if row["connectivity_type"] == "private" else [4],
        why_private="it is a private NAT gateway",
    )
    facts.add(HOSTS, *host)
    for entry in listed if is_working else ():
        if entry.get("PrivateIp"):
            own = {"VpcId": host.vpc_id, "SubnetId": row["subnet_id"], "PrivateIpAddress": entry["PrivateIp"]}
            own |= {"Association": entry, "Groups": []}
            for interface in _addresses(row, entry | own, name(entry["NetworkInterfaceId"])):
                facts.add(INTERFACES, *interface)


READERS = (
    Reader(
        "aws_ec2_network_interfaces",
        ("vpc_id", "subnet_id", "private_ip_address", "association", "attachment", "groups", "description"),
        _read_interface,
        (*_INTERFACE_COLUMNS, "network_interface_id", "interface_type", "status", "deny_all_igw_traffic"),
    ),
    Reader(
        "aws_ec2_instances",
        ("state", "network_interfaces"),
        _read_instance,
        (
            *("instance_id", "vpc_id", "subnet_id", "security_groups"),
            *("private_ip_address", "public_ip_address", "public_dns_name", "ipv6_address"),
        ),
    ),
    Reader("aws_ecs_cluster_tasks", ("attachments", "last_status"), _read_task, ("group", "cluster_arn")),
    Reader(
        "aws_ec2_nat_gateways",
        ("subnet_id", "state", "nat_gateway_addresses"),
        _read_nat_gateway,
        ("nat_gateway_id", "vpc_id", "connectivity_type"),
    ),
)
