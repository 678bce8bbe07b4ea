"""The interfaces and security groups that a front door outside any VPC makes inside one.

They show which VPCs it serves where its own rows are not synced, or do not say.
"""

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.cells import name, own_id
from awsrel_pg.analyses.network.cloud_map import add_any_service
from awsrel_pg.analyses.network.ranges import TCP, UDP, all_ports, multirange, port_span
from awsrel_pg.analyses.network.tables import FORWARDS, INTERNET, Forward

DISTRIBUTIONS = "aws_cloudfront_distributions"
HTTP_APIS = "aws_apigatewayv2_apis"
HTTP_LINKS = "aws_apigatewayv2_vpc_links"
ORIGIN_PORTS = multirange([port_span(TCP, 80), port_span(TCP, 443), port_span(TCP, 1024, 65535)])
UNSEEN_API = "an API that is not synced may lead to it through a VPC link"


def vpc_origins(row: SyncedRow) -> str:
    """The stage that leads to whatever could be one of an account's VPC origins."""
    return f"origins {row.account}"


def add_accelerator(row: SyncedRow, facts: Facts, if_unseen: list[str] | None = None) -> None:
    doubt = "Global Accelerator serves its VPC, and an accelerator's endpoints are never synced"
    step = Forward(INTERNET, sends=all_ports(TCP, UDP), delivery="preserve", doubt=doubt, if_unseen=if_unseen)
    _add_to_instances_and_balancers(row, facts, step)


def add_vpc_origin(row: SyncedRow, facts: Facts, sender: str) -> None:
    doubt = "CloudFront has an origin in its VPC, and the distributions are not all synced"
    step = Forward(INTERNET, vpc_origins(row), delivery="cloudfront", doubt=doubt, if_unseen=[DISTRIBUTIONS])
    facts.add(FORWARDS, *step)
    step = Forward(vpc_origins(row), sends=ORIGIN_PORTS, delivery="cloudfront", sender=sender)
    _add_to_instances_and_balancers(row, facts, step)


def add_api_link(row: SyncedRow, facts: Facts, interface_id: str) -> None:
    """Counts only if neither the link nor the APIs are synced."""
    stage = f"behind {interface_id}"
    facts.add(FORWARDS, *Forward(INTERNET, stage, delivery="proxy", doubt=UNSEEN_API, if_unseen=[HTTP_APIS]))
    step = Forward(stage, f"any balancer {name(row['vpc_id'])}", sends=all_ports(TCP), sender=interface_id)
    step = step._replace(doubt="the VPC link is not synced", if_unseen=[HTTP_LINKS])
    facts.add(FORWARDS, *step)
    add_any_service(row, facts, step)


def _add_to_instances_and_balancers(row: SyncedRow, facts: Facts, step: Forward) -> None:
    for hosts in ("instance", "balancer"):
        facts.add(FORWARDS, *step._replace(target=f"any {hosts} {name(row['vpc_id'])}"))


def _read_group(row: SyncedRow, facts: Facts) -> None:
    group_name = row.text("group_name") or ""
    if group_name == "GlobalAccelerator":
        add_accelerator(row, facts, if_unseen=["aws_ec2_network_interfaces"])
    elif group_name.startswith("CloudFront-VPCOrigins-Service-SG"):
        add_vpc_origin(row, facts, own_id(row, "group_id"))


READERS = (Reader("aws_ec2_security_groups", (), _read_group, ("group_id", "group_name", "vpc_id")),)
