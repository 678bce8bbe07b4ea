"""Load balancers, with the steps from each through its listeners, rules and target groups to its targets."""

from typing import Any

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.cells import dns_stage, document, is_true, name, optional_name
from awsrel_pg.analyses.network.cloud_map import registries
from awsrel_pg.analyses.network.interfaces import ecs_service_key, owner_key
from awsrel_pg.analyses.network.ranges import TCP, UDP, addresses, all_ports, checked_address, ports
from awsrel_pg.analyses.network.tables import FORWARDS, HOSTS, PRIVATE_LINK, SETTINGS, Delivery, Forward, Host

BALANCERS = "aws_elbv2_load_balancers"
LISTENERS = "aws_elbv2_listeners"
RULES = "aws_elbv2_listener_rules"
TARGET_GROUPS = "aws_elbv2_target_groups"
TARGETS = "aws_elbv2_target_group_target_health_descriptions"
HTTPS = ports([443])

_ENFORCES_GROUPS = "enforce_security_group_inbound_rules_on_private_link_traffic"
_PROTOCOLS = {"UDP": (UDP,), "QUIC": (UDP,), "GENEVE": (UDP,), "TCP_UDP": (TCP, UDP), "TCP_QUIC": (TCP, UDP)}
_AUTHENTICATIONS = {"authenticate-oidc": "OIDC", "authenticate-cognito": "Cognito", "jwt-validation": "JWT"}


def function_key(arn: str) -> str:
    """A function's ARN without its version or alias."""
    return name(":".join(arn.split(":")[:7]))


def any_function(row: SyncedRow) -> str:
    return f"any function {row.account} {row.region}"


def _balancer(row: SyncedRow, description: str, subnets: list[str], families: list[int]) -> Host:
    scheme, groups = row["scheme"], [name(group) for group in document(row, "security_groups") or ()]
    if not scheme and row["dns_name"] and not description.startswith(("net/", "gwy/")):
        scheme = "internal" if row["dns_name"].startswith("internal-") else "internet-facing"  # as AWS names them
    may_have_no_groups = description.startswith(("net/", "gwy/")) and "security_groups" in row
    return Host(
        name(row.arn),
        "balancer",
        row.account,
        row.region,
        interfaces=owner_key(row, f"ELB {description}"),
        vpc_id=optional_name(row["vpc_id"]),
        subnets=[name(subnet) for subnet in subnets] or None,
        groups=groups if groups or may_have_no_groups else None,
        public_families=None if not scheme else families if scheme == "internet-facing" else [],
        why_private="its scheme is internal" if scheme == "internal" else None,
    )


def _read_classic(row: SyncedRow, facts: Facts) -> None:
    host = _balancer(row, row.arn.rpartition("/")[2], document(row, "subnets") or [], [4])
    facts.add(HOSTS, *host)
    _add_name(row, facts)
    instances = f"instances {host.host}"
    for description in document(row, "listener_descriptions") or ():
        listener = description["Listener"]
        front, back = listener["LoadBalancerPort"], listener["InstancePort"]
        summary = f"listener {listener['Protocol']}:{front} forwards to port {back}"
        step = Forward(host.host, instances, None, summary, ports([front]), ports([back]), delivery="proxy")
        facts.add(FORWARDS, *step)
    for instance in document(row, "instances") or ():
        facts.add(FORWARDS, *Forward(instances, name(instance["InstanceId"])))
    if "listener_descriptions" not in row:
        any_port = all_ports(TCP)
        step = Forward(host.host, instances, accepts=any_port, delivery="proxy", doubt="its listeners are not synced")
        facts.add(FORWARDS, *step._replace(sends=any_port))
    if "instances" not in row:
        facts.add(FORWARDS, *Forward(instances, f"any instance {host.vpc_id}", doubt="its instances are not synced"))
    if is_true(((document(row, "attributes") or {}).get("CrossZoneLoadBalancing") or {}).get("Enabled")):
        facts.add(SETTINGS, host.host, "cross_zone", ["true"])


def _add_name(row: SyncedRow, facts: Facts) -> None:
    if row["dns_name"]:
        facts.add(FORWARDS, *Forward(dns_stage(row["dns_name"]), row.arn))


def _read_balancer(row: SyncedRow, facts: Facts) -> None:
    description = row.arn.partition(":loadbalancer/")[2]
    is_application = description.startswith("app/")
    families = {"dualstack": [4, 6], "dualstack-without-public-ipv4": [6]}.get(row["ip_address_type"], [4])
    subnets = [zone["SubnetId"] for zone in document(row, "availability_zones") or ()]
    has_failed = (document(row, "state") or {}).get("Code") == "failed"
    host = _balancer(row, description, subnets, families)._replace(
        has_ipv6=6 in families,
        why_stopped="its state is failed" if has_failed else None,
        why_closed="a gateway load balancer accepts no connections" if description.startswith("gwy/") else None,
    )
    facts.add(HOSTS, *host)
    _add_name(row, facts)

    any_port = all_ports(TCP) if is_application else all_ports(TCP, UDP)
    facts.add(FORWARDS, *Forward(host.host, accepts=any_port, if_unseen=[LISTENERS]))
    delivery: Delivery = "proxy" if is_application else "either"
    unseen = Forward(
        host.host, f"any address {host.vpc_id}", sends=any_port, delivery=delivery, if_unseen=[TARGET_GROUPS]
    )
    facts.add(FORWARDS, *unseen)
    if row[_ENFORCES_GROUPS] == "off":
        facts.add(SETTINGS, host.host, "admits_private_link", ["true"])


def _read_attribute(row: SyncedRow, facts: Facts) -> None:
    if row["key"] == "load_balancing.cross_zone.enabled" and is_true(row["value"]):
        facts.add(SETTINGS, name(row["load_balancer_arn"]), "cross_zone", ["true"])
    elif row["key"] == "ipv6.deny_all_igw_traffic" and not is_true(row["value"]):
        facts.add(SETTINGS, name(row["load_balancer_arn"]), "admits_public_ipv6", ["true"])


def _read_listener(row: SyncedRow, facts: Facts) -> None:
    balancer, listener = name(row["load_balancer_arn"]), f"listener {name(row.arn)}"
    if not row["port"]:  # A gateway load balancer's.
        return
    port = ports([row["port"]], _PROTOCOLS.get(row["protocol"], (TCP,)))
    verifies = (document(row, "mutual_authentication") or {}).get("Mode") == "verify"
    step = Forward(balancer, listener, summary=f"listener {row['protocol']}:{row['port']}", accepts=port)
    facts.add(FORWARDS, *step._replace(authentication="mutual TLS" if verifies else None))
    facts.add(FORWARDS, *Forward(f"port {row.arn}", balancer, sends=port))  # An HTTP API names the listener.
    _add_actions(facts, Forward(listener, summary="the default rule"), document(row, "default_actions"))


def _read_rule(row: SyncedRow, facts: Facts) -> None:
    if is_true(row["is_default"]):  # The listener's row has it.
        return
    sources: list[str] = []
    matches: list[str] = []
    for condition in document(row, "conditions") or ():
        if condition.get("Field") == "source-ip":
            sources += condition["SourceIpConfig"]["Values"]
        elif condition.get("Field") in ("host-header", "path-pattern"):
            config = condition.get("HostHeaderConfig") or condition.get("PathPatternConfig") or condition
            matches += config.get("Values") or ()
        else:
            matches.append(f"a certain {condition.get('Field')}")  # A header's value may be a secret.
    summary = f"rule {row['priority']}" + (f" for {', '.join(matches + sources)}" if matches or sources else "")
    step = Forward(
        f"listener {name(row['listener_arn'])}", summary=summary, clients=addresses(sources) if sources else None
    )
    _add_actions(facts, step, document(row, "actions"))


def _add_actions(facts: Facts, step: Forward, actions: Any) -> None:
    weights: dict[str, int | None] = {}
    for action in actions or ():
        if action.get("Type") in _AUTHENTICATIONS:
            config = action.get("AuthenticateOidcConfig") or action.get("AuthenticateCognitoConfig") or {}
            if config.get("OnUnauthenticatedRequest") != "allow":
                step = step._replace(authentication=_AUTHENTICATIONS[action["Type"]])
        if action.get("TargetGroupArn"):
            weights[action["TargetGroupArn"]] = None
        for group in (action.get("ForwardConfig") or {}).get("TargetGroups") or ():
            weights[group["TargetGroupArn"]] = group.get("Weight")
    for group, weight in weights.items():
        forwarded = step._replace(
            target=f"group {name(group)}",
            summary=f"{step.summary} forwards to target group {group.split('/')[1]}",
            why_closed=f"{step.summary} gives its target group a weight of 0"
            if weight == 0 and any(weights.values())
            else None,
        )
        facts.add(FORWARDS, *forwarded)


def _read_target_group(row: SyncedRow, facts: Facts) -> None:
    group, targets = f"group {name(row.arn)}", f"targets {row.arn}"
    kind, protocol, vpc = row["target_type"], row["protocol"], optional_name(row["vpc_id"])
    protocols = _PROTOCOLS.get(protocol, (TCP,))
    delivery: Delivery = "either"
    if kind == "lambda":
        delivery = "service"
    elif protocol in ("HTTP", "HTTPS"):
        delivery = "proxy"
    elif kind == "alb" or UDP in protocols:
        delivery = "preserve"
    sends = HTTPS if kind == "lambda" else all_ports(*protocols)
    family = 6 if row["ip_address_type"] == "ipv6" else None
    facts.add(FORWARDS, *Forward(group, targets, sends=sends, delivery=delivery, vpc_id=vpc, family=family))

    scopes = {"lambda": any_function(row), "instance": f"any instance {vpc}", "alb": f"any balancer {vpc}"}
    facts.add(FORWARDS, *Forward(targets, scopes.get(kind, f"any address {vpc}"), if_unseen=[TARGETS]))
    for balancer in map(name, document(row, "load_balancer_arns") or ()):
        unseen = [LISTENERS, RULES] if ":loadbalancer/app/" in balancer else [LISTENERS]
        facts.add(FORWARDS, *Forward(balancer, group, if_unseen=unseen))


def _read_target(row: SyncedRow, facts: Facts) -> None:
    nested = document(row, "target") or {}  # Older plugins keep the target as one object.
    target, port = name(row["target_id"] or nested.get("Id")), row["target_port"] or nested.get("Port")
    step = Forward(f"targets {name(row['target_group_arn'])}", target)
    if ":function:" in target:
        step = step._replace(target=function_key(target))
    elif port:
        step = step._replace(accepts=ports([port], (TCP, UDP)))
    else:
        step = step._replace(doubt="the target's port is not synced")
    if not target.startswith(("i-", "arn:")):
        step = step._replace(target=None, address=checked_address(target))
    facts.add(FORWARDS, *step)


def _read_ecs_service(row: SyncedRow, facts: Facts) -> None:
    """A service whose tasks have no interfaces of their own is reached through its instances, and is no host."""
    config = (document(row, "network_configuration") or {}).get("AwsvpcConfiguration")
    if not config:
        return
    host = Host(
        ecs_service_key(row["cluster_arn"], row["service_name"] or row.arn.rpartition("/")[2]),
        "task",
        row.account,
        row.region,
        why_stopped="it is set to run no tasks" if str(row["desired_count"]) == "0" else None,
        subnets=[name(subnet) for subnet in config["Subnets"]],
        groups=[name(group) for group in config.get("SecurityGroups") or ()] or None,
        public_families=[4] if config.get("AssignPublicIp") == "ENABLED" else [],
        why_private="it assigns its tasks no public address",
        has_members=True,
    )
    facts.add(HOSTS, *host)
    for balancer in document(row, "load_balancers") or ():
        if balancer.get("TargetGroupArn"):
            port = ports([balancer["ContainerPort"]], (TCP, UDP))
            facts.add(FORWARDS, *Forward(f"targets {name(balancer['TargetGroupArn'])}", host.host, accepts=port))
    for registry in document(row, "service_registries") or ():
        port = registry.get("ContainerPort") or registry.get("Port")
        step = Forward(f"registry {name(registry['RegistryArn'])}", host.host)
        facts.add(FORWARDS, *Forward(registries(row), step.source))
        doubt = None if port else "the port that it registers in Cloud Map is not synced"
        facts.add(FORWARDS, *step._replace(sends=ports([port]) if port else all_ports(TCP), doubt=doubt))


def _read_endpoint_service(row: SyncedRow, facts: Facts) -> None:
    for balancer in document(row, "network_load_balancer_arns") or ():
        step = Forward(PRIVATE_LINK, name(balancer), accepts=all_ports(TCP, UDP), doubt="it serves an endpoint service")
        facts.add(FORWARDS, *step)
        if row["service_name"]:
            facts.add(FORWARDS, *step._replace(source=f"service {name(row['service_name'])}", delivery="private"))


def _read_endpoint(row: SyncedRow, facts: Facts) -> None:
    """A public load balancer may have an interface endpoint's addresses as its targets."""
    service = row.text("service_name") or ""
    if ".vpce-svc-" in service or service.endswith(".execute-api"):
        stage = f"private APIs {row.region}" if service.endswith(".execute-api") else f"service {name(service)}"
        facts.add(FORWARDS, *Forward(name(row.arn), stage))


def _read_balancer_web_acl(row: SyncedRow, facts: Facts) -> None:
    facts.add(SETTINGS, name(row["load_balancer_arn"]), "waf", [name(row["name"])])


def _read_web_acl(row: SyncedRow, facts: Facts) -> None:
    for resource in document(row, "resources_for_web_acl") or ():
        facts.add(SETTINGS, name(resource), "waf", [name(row["name"])])


_BALANCER = ("scheme", "vpc_id", "security_groups", "dns_name")

READERS = (
    Reader(
        "aws_elbv1_load_balancers",
        (*_BALANCER, "subnets", "listener_descriptions", "instances"),
        _read_classic,
        ("attributes",),
    ),
    Reader(
        BALANCERS,
        (*_BALANCER, "availability_zones"),
        _read_balancer,
        ("ip_address_type", "state", _ENFORCES_GROUPS),
    ),
    Reader("aws_elbv2_load_balancer_attributes", ("load_balancer_arn", "key", "value"), _read_attribute),
    Reader(
        "aws_ec2_vpc_endpoint_service_configurations",
        ("network_load_balancer_arns",),
        _read_endpoint_service,
        ("service_name",),
    ),
    Reader("aws_ec2_vpc_endpoints", (), _read_endpoint, ("service_name",)),
    Reader("aws_elbv2_load_balancer_web_acls", ("load_balancer_arn", "name"), _read_balancer_web_acl),
    Reader("aws_wafv2_web_acls", ("resources_for_web_acl", "name"), _read_web_acl),
    Reader(
        LISTENERS,
        ("load_balancer_arn", "port", "protocol", "default_actions"),
        _read_listener,
        ("mutual_authentication",),
    ),
    Reader(RULES, ("listener_arn", "actions", "conditions"), _read_rule, ("is_default", "priority")),
    Reader(
        TARGET_GROUPS,
        ("target_type", "protocol", "vpc_id", "load_balancer_arns"),
        _read_target_group,
        ("ip_address_type",),
    ),
    Reader(TARGETS, ("target_group_arn",), _read_target, ("target_id", "target_port", "target")),
    Reader(
        "aws_ecs_cluster_services",
        ("cluster_arn", "network_configuration"),
        _read_ecs_service,
        ("service_name", "desired_count", "load_balancers", "service_registries"),
    ),
)
