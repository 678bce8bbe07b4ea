"""Cloud Map's services and their instances, to which an HTTP API can send requests through a VPC link."""

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.cells import dns_stage, document, name
from awsrel_pg.analyses.network.ranges import TCP, all_ports, checked_address, ports
from awsrel_pg.analyses.network.tables import FORWARDS, SETTINGS, Forward

SERVICES = "aws_servicediscovery_services"
INSTANCES = "aws_servicediscovery_instances"
_MAX_COUNT = 2**31 - 1


def registries(row: SyncedRow) -> str:
    """The stage that leads to all of the Cloud Map services that a VPC link could use."""
    return f"registries {row.account} {row.region}"


def add_unseen_instances(facts: Facts, step: Forward) -> None:
    """The questions narrow this scope to the VPCs that the step's VPC link can send to."""
    doubt = "Cloud Map's instances are not all synced, and it may be one of them"
    step = step._replace(target="any host", sends=all_ports(TCP), doubt=doubt, if_unseen=[SERVICES, INSTANCES])
    facts.add(FORWARDS, *step)


def add_any_service(row: SyncedRow, facts: Facts, step: Forward) -> None:
    """Leads a step to the instances of every service in the row's account and region."""
    facts.add(FORWARDS, *step._replace(target=registries(row)))
    add_unseen_instances(facts, Forward(registries(row)))


def _read_service(row: SyncedRow, facts: Facts) -> None:
    registry, instances = f"registry {name(row.arn)}", f"instances {row.cq_id}"
    facts.add(FORWARDS, *Forward(registries(row), registry))
    facts.add(FORWARDS, *Forward(registry, instances))
    # The questions compare the count with the rows, to tell whether the last step is needed.
    count = [] if row["instance_count"] is None else [str(min(int(row["instance_count"]), _MAX_COUNT))]
    facts.add(SETTINGS, registry, "instances", [instances, registries(row), *count])
    doubt = "its Cloud Map service may have instances with no row, since CloudQuery keeps one for each instance id"
    facts.add(FORWARDS, *Forward(registry, "any host", sends=all_ports(TCP), doubt=doubt, if_unseen=[INSTANCES]))


def _read_instance(row: SyncedRow, facts: Facts) -> None:
    attributes = document(row, "attributes") or {}
    # Only its parent row tells which service an instance is in.
    step = Forward(f"instances {name(row.parent_id)}", summary=f"Cloud Map instance {row['id']}")
    if port := attributes.get("AWS_INSTANCE_PORT"):
        step = step._replace(sends=ports([int(port)]))
    else:
        step = step._replace(sends=all_ports(TCP), doubt=f"{step.summary} gives no port")

    if address := attributes.get("AWS_INSTANCE_IPV4") or attributes.get("AWS_INSTANCE_IPV6"):
        facts.add(FORWARDS, *step._replace(address=checked_address(address)))
        return
    step = step._replace(doubt=f"{step.summary} gives no address")
    if instance := attributes.get("AWS_EC2_INSTANCE_ID"):
        facts.add(FORWARDS, *step._replace(target=name(instance)))
    elif host_name := attributes.get("AWS_INSTANCE_CNAME") or attributes.get("AWS_ALIAS_DNS_NAME"):
        facts.add(FORWARDS, *step._replace(target=dns_stage(host_name)))


READERS = (
    Reader(SERVICES, (), _read_service, ("instance_count",)),
    Reader(INSTANCES, ("attributes",), _read_instance, ("id",)),
)
