"""Subnets, prefix lists, and the gateways that tie a VPC to other networks."""

from typing import Any

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.cells import document, name, own_id
from awsrel_pg.analyses.network.ranges import IPV4, IPV6, addresses, multirange
from awsrel_pg.analyses.network.tables import ATTACHMENTS, PREFIX_LISTS, SETTINGS, SUBNETS, Attachment

_BLOCK_COLUMN = "block_public_access_states"  # Only plugins that were built after November 2024 can have it.
_WORKING_STATES = (None, "available", "modifying", "active")


def _public_access_block(row: SyncedRow) -> str | None:
    mode = (document(row, _BLOCK_COLUMN) or {}).get("InternetGatewayBlockMode")
    return name(mode) if mode else None


def _read_vpc(row: SyncedRow, facts: Facts) -> None:
    if (mode := _public_access_block(row)) not in (None, "off"):
        facts.add(SETTINGS, own_id(row, "vpc_id"), "public_access_block", [mode])


def _read_subnet(row: SyncedRow, facts: Facts) -> None:
    cidrs = [row["cidr_block"]] if row["cidr_block"] else []
    for block in document(row, "ipv6_cidr_block_association_set") or ():
        if (block.get("Ipv6CidrBlockState") or {}).get("State", "associated") == "associated":
            cidrs.append(block["Ipv6CidrBlock"])
    if not cidrs:  # The questions allow for a subnet of which they know nothing.
        return
    facts.add(
        SUBNETS,
        own_id(row, "subnet_id"),
        name(row["vpc_id"]),
        row.account,
        row["availability_zone"] or None,
        row["availability_zone_id"] or None,
        addresses(cidrs),
        _public_access_block(row),
    )


def _read_managed_prefix_list(row: SyncedRow, facts: Facts) -> None:
    families = {"ipv4": [IPV4], "ipv6": [IPV6]}.get((row["address_family"] or "").lower(), [IPV4, IPV6])
    facts.add(PREFIX_LISTS, own_id(row, "prefix_list_id"), row["prefix_list_name"], multirange(families), False)


def _read_service_prefix_list(row: SyncedRow, facts: Facts) -> None:
    if cidrs := document(row, "cidrs"):
        facts.add(PREFIX_LISTS, name(row["prefix_list_id"]), row["prefix_list_name"], addresses(cidrs), True)


def _fault(state: Any) -> str | None:
    return None if state in _WORKING_STATES else f"its state is {state}"


def _read_internet_gateway(row: SyncedRow, facts: Facts) -> None:
    gateway = own_id(row, "internet_gateway_id")
    attachments = document(row, "attachments")
    if not attachments and "attachments" in row:
        facts.add(ATTACHMENTS, *Attachment(gateway, "", gateway, "it is detached"))
    for attachment in attachments or ():
        facts.add(ATTACHMENTS, *Attachment(gateway, name(attachment["VpcId"]), gateway))


def _read_peering(row: SyncedRow, facts: Facts) -> None:
    peering, fault = own_id(row, "vpc_peering_connection_id"), _fault((document(row, "status") or {}).get("Code"))
    for side in ("requester_vpc_info", "accepter_vpc_info"):
        facts.add(ATTACHMENTS, *Attachment(peering, name(document(row, side)["VpcId"]), peering, fault))


def _read_transit_attachment(row: SyncedRow, facts: Facts) -> None:
    fault = _fault(row["state"])
    if row["resource_type"] != "vpc":  # another gateway, a VPN, Direct Connect or an appliance
        if not fault:
            facts.add(SETTINGS, name(row["transit_gateway_id"]), "leads_on", [])
        return
    # Only the gateway's owner is sure to see which route table an attachment has.
    is_owner = row["transit_gateway_owner_id"] == row.account
    if is_owner and "association" in row and not (document(row, "association") or {}).get("TransitGatewayRouteTableId"):
        fault = fault or "it is associated with no route table"
    facts.add(ATTACHMENTS, *_transit_attachment(row, "resource_id", fault)._replace(is_seen_by_owner=is_owner))


def _transit_attachment(row: SyncedRow, vpc_column: str, fault: str | None) -> Attachment:
    gateway, attachment = name(row["transit_gateway_id"]), name(row["transit_gateway_attachment_id"])
    return Attachment(gateway, name(row[vpc_column]), attachment, fault)


def _read_transit_vpc_attachment(row: SyncedRow, facts: Facts) -> None:
    options = document(row, "options") or {}
    support = options.get("SecurityGroupReferencingSupport")
    attachment = _transit_attachment(row, "vpc_id", _fault(row["state"]))._replace(
        subnets=[name(subnet) for subnet in document(row, "subnet_ids") or ()] or None,
        passes_references=support == "enable" if support else None,
        keeps_zone=bool(options) and options.get("ApplianceModeSupport") != "enable",
    )
    facts.add(ATTACHMENTS, *attachment)


_TRANSIT = ("transit_gateway_id", "transit_gateway_attachment_id", "state")

READERS = (
    Reader("aws_ec2_vpcs", (), _read_vpc, ("vpc_id", _BLOCK_COLUMN)),
    Reader(
        "aws_ec2_subnets",
        ("vpc_id", "cidr_block"),
        _read_subnet,
        ("subnet_id", "availability_zone", "availability_zone_id", "ipv6_cidr_block_association_set", _BLOCK_COLUMN),
    ),
    Reader(
        "aws_ec2_managed_prefix_lists",
        (),
        _read_managed_prefix_list,
        ("prefix_list_id", "prefix_list_name", "address_family"),
    ),
    Reader("aws_ec2_prefix_lists", ("prefix_list_id", "cidrs"), _read_service_prefix_list, ("prefix_list_name",)),
    Reader("aws_ec2_internet_gateways", ("attachments",), _read_internet_gateway, ("internet_gateway_id",)),
    Reader(
        "aws_ec2_vpc_peering_connections",
        ("requester_vpc_info", "accepter_vpc_info", "status"),
        _read_peering,
        ("vpc_peering_connection_id",),
    ),
    Reader(
        "aws_ec2_transit_gateway_attachments",
        (*_TRANSIT, "resource_type", "resource_id"),
        _read_transit_attachment,
        ("association", "transit_gateway_owner_id"),
    ),
    Reader(
        "aws_ec2_transit_gateway_vpc_attachments",
        (*_TRANSIT, "vpc_id", "subnet_ids"),
        _read_transit_vpc_attachment,
        ("options",),
    ),
)
