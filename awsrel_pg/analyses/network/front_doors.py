"""The front doors outside any VPC: CloudFront, API Gateway and function URLs, and the DNS names that lead to them."""

import re
from typing import Any
from urllib.parse import urlsplit

from awsrel_pg.analyses.facts import Facts, Reader, SyncedRow
from awsrel_pg.analyses.network.balancers import (
    BALANCERS,
    HTTPS,
    LISTENERS,
    any_function,
    function_key,
)
from awsrel_pg.analyses.network.cells import dns_stage, document, is_true, name
from awsrel_pg.analyses.network.cloud_map import add_any_service, add_unseen_instances
from awsrel_pg.analyses.network.footholds import (
    DISTRIBUTIONS,
    HTTP_APIS,
    HTTP_LINKS,
    ORIGIN_PORTS,
    UNSEEN_API,
    vpc_origins,
)
from awsrel_pg.analyses.network.interfaces import owner_key
from awsrel_pg.analyses.network.ranges import IPV4, TCP, all_ports, checked_address, multirange, ports
from awsrel_pg.analyses.network.tables import FORWARDS, HOSTS, INTERNET, PRIVATE_LINK, Forward, Host

REST_APIS = "aws_apigateway_rest_apis"
REST_STAGES = "aws_apigateway_rest_api_stages"
REST_RESOURCES = "aws_apigateway_rest_api_resources"
REST_METHODS = "aws_apigateway_rest_api_resource_methods"
REST_INTEGRATIONS = "aws_apigateway_rest_api_resource_method_integrations"
REST_LINKS = "aws_apigateway_vpc_links"
REST_DOMAINS = "aws_apigateway_domain_names"
REST_MAPPINGS = "aws_apigateway_domain_name_base_path_mappings"
HTTP_STAGES = "aws_apigatewayv2_api_stages"
HTTP_ROUTES = "aws_apigatewayv2_api_routes"
HTTP_INTEGRATIONS = "aws_apigatewayv2_api_integrations"
HTTP_DOMAINS = "aws_apigatewayv2_domain_names"
HTTP_MAPPINGS = "aws_apigatewayv2_domain_name_rest_api_mappings"
FUNCTION_URLS = "aws_lambda_function_url_configs"

_FUNCTION = re.compile(r"arn:[\w-]+:lambda:[\w-]+:\d+:function:[\w-]+")
_BUCKET_HOST = re.compile(r"(.+)\.s3(?:[.-][a-z0-9-]+)*\.amazonaws\.com(?:\.cn)?")
_REGION = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.")
_INSTANCE_HOST = re.compile(r"(?:ec2|ip)-(\d+)-(\d+)-(\d+)-(\d+)\.[a-z0-9.-]+\.(?:amazonaws\.com(?:\.cn)?|internal)")
_EDGE_FUNCTIONS = ("FunctionAssociations", "LambdaFunctionAssociations")
_INVITATIONS = {
    "FunctionUrl": "a function URL",
    "apigateway.amazonaws.com": "API Gateway",
    "elasticloadbalancing.amazonaws.com": "a load balancer",
}
_AUTHENTICATIONS = {
    "AWS_IAM": "IAM",
    "CUSTOM": "Lambda authorizer",
    "COGNITO_USER_POOLS": "Cognito",
    "JWT": "JWT",
}


def add_endpoint(facts: Facts, host_name: object, step: Forward, *, has_ipv6: bool) -> None:
    """Adds a DNS name that AWS serves to the internet itself, and the step from that name onwards."""
    stage = dns_stage(host_name)
    facts.add(FORWARDS, *Forward(INTERNET, stage, clients=None if has_ipv6 else multirange([IPV4])))
    facts.add(FORWARDS, *step._replace(source=stage, accepts=step.accepts or HTTPS, delivery="service"))


def _to_host_name(row: SyncedRow, step: Forward, host_name: str) -> Forward:
    """Aims a step at a host name, or at the bucket or address that the name spells."""
    host_name = host_name.lower().removesuffix(".")
    if bucket := _BUCKET_HOST.fullmatch(host_name):
        partition = row.arn.split(":")[1] if row.arn else "aws"
        return step._replace(target=name(f"arn:{partition}:s3:::{bucket[1]}"), sends=HTTPS, delivery="service")
    if instance := _INSTANCE_HOST.fullmatch(host_name):
        return step._replace(address=checked_address(".".join(instance.groups())))
    if re.fullmatch(r"[\d.]+|.*:.*", host_name):
        return step._replace(address=checked_address(host_name))
    return step._replace(target=dns_stage(host_name))


def _front_door(row: SyncedRow, why_stopped: str | None = None) -> Host:
    return Host(name(row.arn), "front door", row.account, row.region, why_stopped)


def _read_record(row: SyncedRow, facts: Facts) -> None:
    if row["type"] not in ("A", "AAAA", "CNAME"):
        return
    values = [record["Value"] for record in document(row, "resource_records") or ()]
    if alias := (document(row, "alias_target") or {}).get("DNSName"):
        values.append(alias)
    for value in values:
        if not value.removesuffix(".").endswith(".acm-validations.aws"):
            facts.add(FORWARDS, *_to_host_name(row, Forward(dns_stage(row["name"])), value))


def _read_distribution(row: SyncedRow, facts: Facts) -> None:
    config = document(row, "distribution_config")
    facts.add(HOSTS, *_front_door(row, None if is_true(config["Enabled"]) else "it is disabled"))
    behaviours = [config["DefaultCacheBehavior"], *_items(config.get("CacheBehaviors"))]
    endpoint = Forward("", row.arn, summary="CloudFront serves it", accepts=ports([80, 443]))
    endpoint = endpoint._replace(waf=_web_acl_name(config.get("WebACLId")))
    add_endpoint(facts, row["domain_name"], endpoint, has_ipv6=is_true(config.get("IsIPV6Enabled")))
    for alias in _items(config.get("Aliases")):
        facts.add(FORWARDS, *Forward(dns_stage(alias), dns_stage(row["domain_name"])))

    origins = {origin["Id"]: origin for origin in _items(config.get("Origins"))}
    failovers = {
        group["Id"]: [member["OriginId"] for member in _items(group.get("Members"))]
        for group in _items(config.get("OriginGroups"))
    }
    for behaviour in behaviours:
        for origin in failovers.get(behaviour["TargetOriginId"], [behaviour["TargetOriginId"]]):
            facts.add(FORWARDS, *(step := _to_origin(row, behaviour, origins[origin])))
            if step.delivery == "private" and step.target:
                facts.add(FORWARDS, *_to_unseen_origin(row, step, origins[origin]["DomainName"]))
        for association in _items(behaviour.get("LambdaFunctionAssociations")):
            step = Forward(row.arn, function_key(association["LambdaFunctionARN"]), sends=HTTPS, delivery="service")
            facts.add(FORWARDS, *step._replace(summary="it runs the function at the edge"))
    if any(_items(behaviour.get(key)) for behaviour in behaviours for key in _EDGE_FUNCTIONS):
        named = {behaviour["TargetOriginId"] for behaviour in behaviours}
        for origin in origins.keys() - named:
            step = _to_origin(row, {}, origins[origin])
            facts.add(FORWARDS, *step._replace(doubt="no behaviour names the origin, but an edge function may pick it"))


def _to_unseen_origin(row: SyncedRow, step: Forward, host_name: str) -> Forward:
    """A VPC origin's id picks its resource, so only a name that AWS gave shows which that is."""
    if ".elb." in host_name and (region := _REGION.search(host_name)):
        return step._replace(target=_any_balancer(row, region[1]), doubt=None, if_unseen=[BALANCERS])
    return step._replace(target=vpc_origins(row), doubt="the resource behind a VPC origin is not synced")


def _items(listing: Any) -> list[Any]:
    return (listing or {}).get("Items") or []


def _web_acl_name(arn_or_id: str | None) -> str | None:
    return arn_or_id.split("/")[-2] if arn_or_id and "/" in arn_or_id else arn_or_id or None


def _to_origin(row: SyncedRow, behaviour: Any, origin: Any) -> Forward:
    is_signed = any(
        is_true((behaviour.get(key) or {}).get("Enabled")) for key in ("TrustedKeyGroups", "TrustedSigners")
    )
    step = Forward(
        row.arn,
        summary=f"the behaviour for {behaviour.get('PathPattern') or '*'} forwards to origin {origin['DomainName']}",
        authentication="signed URLs" if is_signed else None,
    )
    if origin.get("VpcOriginConfig"):
        doubt = "the ports of a VPC origin are not synced"
        step = step._replace(sends=ORIGIN_PORTS, delivery="private", doubt=doubt)
    else:
        custom = origin.get("CustomOriginConfig") or {}
        http, https = custom.get("HTTPPort") or 80, custom.get("HTTPSPort") or 443
        as_viewer = [http, https] if behaviour.get("ViewerProtocolPolicy") == "allow-all" else [https]
        chosen = {"http-only": [http], "https-only": [https]}.get(custom.get("OriginProtocolPolicy", ""), as_viewer)
        step = step._replace(sends=ports(chosen), delivery="cloudfront")
    return _to_host_name(row, step, origin["DomainName"])


def _stages(row: SyncedRow, api_id: object) -> str:
    return f"stages {row.region} {name(api_id)}"


def _is_dual_stack(row: SyncedRow) -> bool:
    columns = ("ip_address_type", "endpoint_configuration", "domain_name_configurations")
    return any("dualstack" in (row.text(column) or "") for column in columns)


def _add_api(row: SyncedRow, facts: Facts, why_closed: str | None, stages: str, integrations: list[str]) -> None:
    api_id = row.arn.rpartition("/")[2]
    facts.add(HOSTS, *_front_door(row))
    suffix = "amazonaws.com.cn" if row.region.startswith("cn-") else "amazonaws.com"
    is_disabled = is_true(row["disable_execute_api_endpoint"])
    endpoint = Forward("", _stages(row, api_id), summary="the API's default endpoint")
    endpoint = endpoint._replace(
        why_closed=why_closed or ("the API's default endpoint is disabled" if is_disabled else None)
    )
    add_endpoint(facts, f"{api_id}.execute-api.{row.region}.{suffix}", endpoint, has_ipv6=_is_dual_stack(row))

    if is_disabled and not why_closed:
        domains = [REST_DOMAINS, REST_MAPPINGS] if stages == REST_STAGES else [HTTP_DOMAINS, HTTP_MAPPINGS]
        facts.add(FORWARDS, *Forward(INTERNET, endpoint.target, accepts=HTTPS, delivery="service", if_unseen=domains))
    facts.add(FORWARDS, *Forward(_stages(row, api_id), row.arn, if_unseen=[stages]))
    _add_unseen_integrations(row, facts, Forward(row.arn, if_unseen=integrations))
    links = REST_LINKS if stages == REST_STAGES else HTTP_LINKS
    facts.add(FORWARDS, *Forward(_links(row), _any_balancer(row), if_unseen=[links, BALANCERS]))


def _add_unseen_integrations(row: SyncedRow, facts: Facts, step: Forward) -> None:
    facts.add(FORWARDS, *step._replace(target=any_function(row), sends=HTTPS, delivery="service"))
    facts.add(FORWARDS, *step._replace(target=_links(row), sends=all_ports(TCP), delivery="private"))


def _any_balancer(row: SyncedRow, region: str = "") -> str:
    return f"any balancer {row.account} {region or row.region}"


def _links(row: SyncedRow) -> str:
    """The stage that leads to all of the VPC links that an API could use."""
    return f"links {row.account} {row.region}"


def _read_rest_api(row: SyncedRow, facts: Facts) -> None:
    is_private = "PRIVATE" in ((document(row, "endpoint_configuration") or {}).get("Types") or ())
    _add_api(row, facts, "the API is private" if is_private else None, REST_STAGES, [REST_RESOURCES, REST_METHODS])
    if is_private:
        step = Forward(PRIVATE_LINK, row.arn, accepts=HTTPS, doubt="it is a private API")
        facts.add(FORWARDS, *step)
        stages = _stages(row, row.arn.rpartition("/")[2])
        facts.add(FORWARDS, *step._replace(source=f"private APIs {row.region}", target=stages, delivery="service"))


def _read_http_api(row: SyncedRow, facts: Facts) -> None:
    _add_api(row, facts, None, HTTP_STAGES, [HTTP_INTEGRATIONS])


def _read_stage(row: SyncedRow, facts: Facts) -> None:
    api = name(row["rest_api_arn"] or row["api_arn"])
    step = Forward(_stages(row, api.rpartition("/")[2]), api, summary=f"stage {row['stage_name']}")
    facts.add(FORWARDS, *step._replace(waf=_web_acl_name(row["web_acl_arn"])))


def _read_domain(row: SyncedRow, facts: Facts) -> None:
    configurations = document(row, "domain_name_configurations") or ()
    is_private = "PRIVATE" in ((document(row, "endpoint_configuration") or {}).get("Types") or ())
    verifies = (document(row, "mutual_tls_authentication") or {}).get("TruststoreUri")
    domain = name(row["domain_name"])
    step = Forward(
        "",
        f"mappings {row.region} {domain}",
        summary=f"custom domain {domain}",
        authentication="mutual TLS" if verifies else None,
        why_closed=f"custom domain {domain} is private" if is_private else None,
    )
    # CloudFront may name the domain as its origin while the domain's own DNS record points at CloudFront.
    served_at = [configuration.get("ApiGatewayDomainName") for configuration in configurations]
    add_endpoint(facts, domain, step, has_ipv6=_is_dual_stack(row))
    for host_name in filter(None, [row["regional_domain_name"], row["distribution_domain_name"], *served_at]):
        facts.add(FORWARDS, *step._replace(source=dns_stage(host_name), accepts=HTTPS, delivery="service"))


def _read_mapping(row: SyncedRow, facts: Facts) -> None:
    domain = name(row["domain_name_arn"]).rpartition("/")[2]
    facts.add(FORWARDS, *Forward(f"mappings {row.region} {domain}", _stages(row, row["rest_api_id"] or row["api_id"])))


def _authentication(row: SyncedRow) -> str | None:
    return _AUTHENTICATIONS.get(row["authorization_type"]) or ("API key" if is_true(row["api_key_required"]) else None)


def _read_resource(row: SyncedRow, facts: Facts) -> None:
    facts.add(FORWARDS, *Forward(name(row["rest_api_arn"]), f"resource {name(row.arn)}", summary=f"path {row['path']}"))


def _read_method(row: SyncedRow, facts: Facts) -> None:
    method = f"method {name(row.arn)}"
    step = Forward(f"resource {name(row['resource_arn'])}", method, summary=f"method {row['http_method']}")
    facts.add(FORWARDS, *step._replace(authentication=_authentication(row)))
    if integration := document(row, "method_integration"):
        is_linked = integration.get("ConnectionType") == "VPC_LINK"
        _add_integration(row, facts, method, integration.get("Uri"), integration["ConnectionId"] if is_linked else None)
    else:
        _add_unseen_integrations(row, facts, Forward(method, if_unseen=[REST_INTEGRATIONS]))


def _link_of(row: SyncedRow) -> str | None:
    return name(row["connection_id"]) if row["connection_type"] == "VPC_LINK" else None


def _read_rest_integration(row: SyncedRow, facts: Facts) -> None:
    _add_integration(row, facts, f"method {name(row['method_arn'])}", row["uri"], _link_of(row))


def _read_route(row: SyncedRow, facts: Facts) -> None:
    if row["target"]:
        api = name(row["api_arn"])
        step = Forward(api, f"integration {api}/{name(row['target'])}", summary=f"route {row['route_key']}")
        facts.add(FORWARDS, *step._replace(authentication=_authentication(row)))


def _read_http_integration(row: SyncedRow, facts: Facts) -> None:
    api = name(row["api_arn"])
    integration = f"integration {api}/integrations/{name(row['integration_id'])}"
    facts.add(FORWARDS, *Forward(api, integration, if_unseen=[HTTP_ROUTES]))
    _add_integration(row, facts, integration, row["integration_uri"], _link_of(row))


def _add_integration(row: SyncedRow, facts: Facts, source: str, uri: str | None, link: str | None) -> None:
    """Adds the step to an integration's function, URL or load balancer. A URL may hold a secret, and is not kept."""
    uri = uri or ""
    url = urlsplit(uri) if uri.startswith(("http://", "https://")) else None
    decides = url.netloc if url else uri if ":lambda:" in uri or link else ""
    if "${" in decides + (link or ""):
        _add_unseen_integrations(row, facts, Forward(source, doubt="a stage variable picks the integration"))
    elif url and url.hostname:
        step = Forward(source, sends=ports([url.port or (443 if url.scheme == "https" else 80)]))
        if link:
            step = step._replace(summary=f"VPC link {link}", delivery="private")
            facts.add(FORWARDS, *step._replace(target=f"link {row.region} {link}"))
            facts.add(FORWARDS, *step._replace(target=_any_balancer(row), if_unseen=[REST_LINKS, BALANCERS]))
        else:
            step = step._replace(summary=f"the integration calls {url.hostname}", delivery="public")
            facts.add(FORWARDS, *_to_host_name(row, step, url.hostname))
    elif link:
        step = Forward(source, summary=f"VPC link {link}", delivery="proxy", sender=f"{row.region}/{link}")
        if ":listener/" in uri:
            facts.add(FORWARDS, *step._replace(target=name(f"port {uri.partition('?')[0]}")))
            balancer = name(uri.replace(":listener/", ":loadbalancer/").rpartition("/")[0])
            facts.add(FORWARDS, *step._replace(target=balancer, sends=all_ports(TCP), if_unseen=[LISTENERS]))
            facts.add(FORWARDS, *step._replace(target=_any_balancer(row), sends=all_ports(TCP), if_unseen=[BALANCERS]))
        else:
            service, _, query = uri.partition("?")
            doubt = "the integration picks Cloud Map instances by attributes, which are not compared" if query else None
            facts.add(FORWARDS, *step._replace(target=name(f"registry {service}"), doubt=doubt))
            add_unseen_instances(facts, step)
    elif function := _FUNCTION.search(uri):
        step = Forward(source, name(function[0]), summary="the integration invokes the function", sends=HTTPS)
        facts.add(FORWARDS, *step._replace(delivery="service"))


def _read_rest_link(row: SyncedRow, facts: Facts) -> None:
    link = f"link {row.region} {name(row['id'])}"
    facts.add(FORWARDS, *Forward(_links(row), link))
    unseen = Forward(INTERNET, link, sends=all_ports(TCP), delivery="private", doubt=UNSEEN_API, if_unseen=[REST_APIS])
    facts.add(FORWARDS, *unseen)
    for balancer in document(row, "target_arns") or ():
        facts.add(FORWARDS, *Forward(link, name(balancer)))


def _read_http_link(row: SyncedRow, facts: Facts) -> None:
    host = Host(
        f"{row.region}/{name(row['vpc_link_id'])}",
        "gateway",
        row.account,
        row.region,
        why_closed="a VPC link accepts no connections",
        subnets=[name(subnet) for subnet in document(row, "subnet_ids")],
        groups=[name(group) for group in document(row, "security_group_ids") or ()],
        public_families=[],
    )
    facts.add(HOSTS, *host)
    behind = f"behind {host.host}"
    step = Forward(behind, _any_balancer(row), sends=all_ports(TCP), delivery="proxy", sender=host.host)
    facts.add(FORWARDS, *step)
    add_any_service(row, facts, step)
    facts.add(FORWARDS, *Forward(_links(row), behind))
    # A REST API can use this kind of link too.
    doubt = "the load balancer that a REST API reaches through this link is not read"
    facts.add(FORWARDS, *Forward(f"link {row.region} {row['vpc_link_id']}", behind, doubt=doubt))
    unseen = Forward(INTERNET, behind, delivery="proxy", doubt=UNSEEN_API, if_unseen=[HTTP_APIS, REST_APIS])
    facts.add(FORWARDS, *unseen)


def _read_function(row: SyncedRow, facts: Facts) -> None:
    policy = row.text("policy_document") or ""
    invited = [door for words, door in _INVITATIONS.items() if words in policy] if "policy_document" in row else None
    host = Host(function_key(row.arn), "function", row.account, row.region, invited=invited)

    config = (document(row, "configuration") or {}).get("VpcConfig") or {}
    if config.get("SubnetIds"):
        groups = [name(group) for group in config["SecurityGroupIds"]]
        host = host._replace(
            why_closed="a function accepts no connections in its VPC",
            interfaces=owner_key(row, "AWS Lambda VPC ENI", groups),
            subnets=[name(subnet) for subnet in config["SubnetIds"]],
            groups=groups,
            has_ipv6=is_true(config.get("Ipv6AllowedForDualStack")),
            public_families=[6],
            why_private="a function gets no public address in a VPC",
        )
    elif "configuration" not in row:
        host = host._replace(doubt="its configuration is not synced")
    facts.add(HOSTS, *host)


def _read_function_url(row: SyncedRow, facts: Facts) -> None:
    authentication = _AUTHENTICATIONS.get(row["auth_type"])
    step = Forward("", function_key(row["function_arn"]), summary="its function URL", authentication=authentication)
    add_endpoint(facts, urlsplit(row["function_url"]).hostname, step, has_ipv6=True)


_GUARDS = ("authorization_type", "api_key_required")
_LINK = ("connection_type", "connection_id")
_DISABLED = ("disable_execute_api_endpoint",)
_MUTUAL_TLS = "mutual_tls_authentication"

READERS = (
    Reader(
        "aws_route53_hosted_zone_resource_record_sets",
        ("name", "type", "alias_target", "resource_records"),
        _read_record,
    ),
    Reader(DISTRIBUTIONS, ("distribution_config", "domain_name"), _read_distribution),
    Reader(REST_APIS, ("endpoint_configuration",), _read_rest_api, _DISABLED),
    Reader(REST_STAGES, ("rest_api_arn",), _read_stage, ("stage_name", "web_acl_arn")),
    Reader(REST_RESOURCES, ("rest_api_arn",), _read_resource, ("path",)),
    Reader(REST_METHODS, ("resource_arn",), _read_method, ("http_method", "method_integration", *_GUARDS)),
    Reader(REST_INTEGRATIONS, ("method_arn", "uri"), _read_rest_integration, _LINK),
    Reader(REST_LINKS, ("id", "target_arns"), _read_rest_link),
    Reader(
        REST_DOMAINS,
        ("domain_name",),
        _read_domain,
        ("endpoint_configuration", "regional_domain_name", "distribution_domain_name", _MUTUAL_TLS),
    ),
    Reader(REST_MAPPINGS, ("domain_name_arn", "rest_api_id"), _read_mapping),
    Reader(HTTP_APIS, (), _read_http_api, (*_DISABLED, "ip_address_type")),
    Reader(HTTP_STAGES, ("api_arn",), _read_stage, ("stage_name",)),
    Reader(HTTP_ROUTES, ("api_arn", "target"), _read_route, ("route_key", *_GUARDS)),
    Reader(HTTP_INTEGRATIONS, ("api_arn", "integration_id", "integration_uri"), _read_http_integration, _LINK),
    Reader(HTTP_LINKS, ("vpc_link_id", "subnet_ids", "security_group_ids"), _read_http_link),
    Reader(HTTP_DOMAINS, ("domain_name",), _read_domain, ("domain_name_configurations", _MUTUAL_TLS)),
    Reader(HTTP_MAPPINGS, ("domain_name_arn", "api_id"), _read_mapping),
    Reader("aws_lambda_functions", ("configuration",), _read_function, ("policy_document",)),
    Reader(FUNCTION_URLS, ("function_arn", "function_url", "auth_type"), _read_function_url),
)
