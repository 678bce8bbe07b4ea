"""Made-up networks, as the rows that CloudQuery would sync for them."""

import ipaddress
import json
from collections import defaultdict
from itertools import count

import psycopg
from psycopg import sql

import awsrel_pg
from awsrel_pg.analyses.network import ANALYSIS
from awsrel_pg.aws import ids
from awsrel_pg.rules.load import load_catalog
from tests.support.rows import R

ANYWHERE = "0.0.0.0/0"
EVERYTHING = ("-1", None, ANYWHERE)
OPEN_ACL = (("allow", "-1", None, ANYWHERE), ("allow", "-1", None, "::/0"))
PROTOCOL_NUMBERS = {"tcp": "6", "udp": "17", "icmp": "1"}
_TYPES = {dict: "jsonb", list: "jsonb", bool: "boolean", int: "bigint", str: "text"}


def _range(ports):
    return ports if isinstance(ports, tuple) else (ports, ports)


def permission(protocol, ports, peer):
    """A security group's rule. The peer is a CIDR block, a group or a prefix list."""
    field, key = {"sg": ("UserIdGroupPairs", "GroupId"), "pl": ("PrefixListIds", "PrefixListId")}.get(
        peer[:2], ("Ipv6Ranges", "CidrIpv6") if ":" in peer else ("IpRanges", "CidrIp")
    )
    first, last = _range(ports)
    return {"IpProtocol": protocol, "FromPort": first, "ToPort": last, field: [{key: peer}]}


def acl_entry(number, is_egress, action, protocol, ports, cidr):
    entry = {"RuleNumber": number, "Egress": is_egress, "RuleAction": action}
    entry |= {
        "Protocol": PROTOCOL_NUMBERS.get(protocol, protocol),
        "Ipv6CidrBlock" if ":" in cidr else "CidrBlock": cidr,
    }
    if protocol == "icmp":
        return entry | {"IcmpTypeCode": {"Type": ports, "Code": -1}}
    return entry | ({"PortRange": dict(zip(("From", "To"), _range(ports), strict=True))} if ports else {})


def route(destination, target, **more):
    kind = "PrefixListId" if destination.startswith("pl-") else "Ipv6CidrBlock" if ":" in destination else "CidrBlock"
    key = {
        "nat": "NatGatewayId",
        "pcx": "VpcPeeringConnectionId",
        "tgw": "TransitGatewayId",
        "eni": "NetworkInterfaceId",
        "arn:aws:networkmanager": "CoreNetworkArn",
        "eigw": "EgressOnlyInternetGatewayId",
    }.get(target.partition("::")[0].partition("-")[0], "GatewayId")
    return {f"Destination{kind}": destination, key: target, "State": "active"} | more


def listing(interface):
    """An interface's row as its instance's row repeats it."""
    columns = ("network_interface_id", "vpc_id", "subnet_id", "groups", "private_ip_address", "association")
    columns += ("ipv6_addresses", "ipv4_prefixes")
    return {column.title().replace("_", ""): interface.get(column) for column in columns}


def row_id(row):
    return ids.cq_id({"arn": row.get("arn") or json.dumps(row)})


class Estate:
    """Rows by table. Each row is a dict that a test may still change, and its `parent` is its parent row's ARN."""

    def __init__(self):
        self.tables = defaultdict(list)
        self.account = "100000000000"
        self._numbers, self._blocks = count(1), count(1)

    def next_account(self):
        self.account = str(int(self.account) + 1)

    def new_id(self, prefix):
        return f"{prefix}-{next(self._numbers):017x}"

    def arn(self, service, resource):
        return f"arn:aws:{service}:{R}:{self.account}:{resource}"

    def add(self, table, /, **cells):
        self.tables[f"aws_{table}"].append(row := {"account_id": self.account, "region": R} | cells)
        return row

    def add_ec2(self, table, kind, prefix, column, /, **cells):
        own = self.new_id(prefix)
        self.add(f"ec2_{table}", arn=self.arn("ec2", f"{kind}/{own}"), **{column: own}, **cells)
        return own

    def row(self, own_id):
        """The row with this ARN, or whose ARN ends with this id."""
        return next(row for rows in self.tables.values() for row in rows if row.get("arn", "").endswith(own_id))

    def vpc(self, cidr=None, **cells):
        return Vpc(self, cidr or f"10.{next(self._blocks)}.0.0/16", cells)

    def public_address(self):
        return str(ipaddress.ip_address("198.51.0.0") + next(self._numbers))

    def prefix_list(self, name="offices"):
        cells = {"prefix_list_name": name, "address_family": "IPv4"}
        return self.add_ec2("managed_prefix_lists", "prefix-list", "pl", "prefix_list_id", **cells)

    def peer(self, one, other, state="active"):
        sides = {"requester_vpc_info": {"VpcId": one.id}, "accepter_vpc_info": {"VpcId": other.id}}
        names = "vpc_peering_connections", "vpc-peering-connection", "pcx", "vpc_peering_connection_id"
        return self.add_ec2(*names, status={"Code": state}, **sides)

    def attach(self, gateway, *subnets, **cells):
        self.add(
            "ec2_transit_gateway_vpc_attachments",
            transit_gateway_id=gateway,
            transit_gateway_attachment_id=self.new_id("tgw-attach"),
            vpc_id=subnets[0].vpc.id,
            subnet_ids=[subnet.id for subnet in subnets],
            **{"state": "available"} | cells,
        )

    def function(self, name, subnet=None, groups=(), invoked_by=None):
        config = {"SubnetIds": [subnet.id], "SecurityGroupIds": list(groups)} if subnet else None
        policy = {"Statement": [{"Principal": {"Service": f"{invoked_by}.amazonaws.com"}}] if invoked_by else []}
        arn = self.arn("lambda", f"function:{name}")
        self.add("lambda_functions", arn=arn, configuration={"VpcConfig": config}, policy_document=policy)
        return arn

    def distribution(self, origin, policy="https-only", behaviour=None, origin_cells=None, **config):
        own = f"E{next(self._numbers):012}"
        custom = {"HTTPPort": 80, "HTTPSPort": 443, "OriginProtocolPolicy": policy}
        config = {
            "Enabled": True,
            "Origins": {
                "Items": [{"Id": "o", "DomainName": origin, **(origin_cells or {"CustomOriginConfig": custom})}]
            },
            "DefaultCacheBehavior": {"TargetOriginId": "o", "ViewerProtocolPolicy": "https-only"} | (behaviour or {}),
        } | config
        arn = f"arn:aws:cloudfront::{self.account}:distribution/{own}"
        self.add(
            "cloudfront_distributions", arn=arn, domain_name=f"{own.lower()}.cloudfront.net", distribution_config=config
        )
        return arn

    def record(self, name, value):
        self.add(
            "route53_hosted_zone_resource_record_sets",
            hosted_zone_arn="arn:aws:route53:::hostedzone/Z1",
            name=f"{name}.",
            type="A" if value[0].isdigit() else "CNAME",
            alias_target={},
            resource_records=[{"Value": value}],
        )

    def rest_api(self, uri, *, kind="REGIONAL", link=None, authorization="NONE", **cells):
        own = f"api{next(self._numbers):07}"
        api = f"arn:aws:apigateway:{R}::/restapis/{own}"
        resource = f"{api}/resources/root"
        self.add("apigateway_rest_apis", arn=api, id=own, endpoint_configuration={"Types": [kind]}, **cells)
        self.add("apigateway_rest_api_stages", arn=f"{api}/stages/live", rest_api_arn=api, stage_name="live")
        self.add("apigateway_rest_api_resources", arn=resource, rest_api_arn=api, path="/")
        if uri.startswith("arn:"):
            uri = f"arn:aws:apigateway:{R}:lambda:path/2015-03-31/functions/{uri}/invocations"
        self.add(
            "apigateway_rest_api_resource_methods",
            arn=f"{resource}/methods/GET",
            resource_arn=resource,
            http_method="GET",
            authorization_type=authorization,
            method_integration={"Uri": uri} | ({"ConnectionType": "VPC_LINK", "ConnectionId": link} if link else {}),
        )
        return api

    def http_api(self, uri, *, link=None, authorization="NONE", **cells):
        own = f"api{next(self._numbers):07}"
        api = f"arn:aws:apigateway:{R}::/apis/{own}"
        self.add("apigatewayv2_apis", arn=api, api_id=own, **cells)
        self.add("apigatewayv2_api_stages", arn=f"{api}/stages/$default", api_arn=api, stage_name="$default")
        routed = {"route_key": "GET /", "target": "integrations/one", "authorization_type": authorization}
        self.add("apigatewayv2_api_routes", arn=f"{api}/routes/one", api_arn=api, **routed)
        self.add(
            "apigatewayv2_api_integrations",
            arn=f"{api}/integrations/one",
            api_arn=api,
            integration_id="one",
            integration_uri=uri,
            connection_type="VPC_LINK" if link else "INTERNET",
            connection_id=link,
        )
        return api

    def load(self, dsn, *, without=(), time="2024-03-01 01:00:00"):
        """Syncs the rows and runs the job. `without` names tables, or columns as `table.column`, to leave out.

        Every other table that the network's questions read is there, if only empty.
        """
        columns = defaultdict(dict)
        for reader in ANALYSIS.readers():
            columns[reader.table] |= dict.fromkeys(("account_id", *reader.columns), "text")
        for table, rows in self.tables.items():
            columns[table] |= {
                name: _TYPES[type(cell)] for row in rows for name, cell in row.items() if cell is not None
            }
        known = load_catalog().tables
        with psycopg.connect(dsn) as connection:
            for table, types in columns.items():
                connection.execute(sql.SQL("drop table if exists {}").format(sql.Identifier(table)))
                if table in known and table not in without:
                    kept = {name: kind for name, kind in types.items() if f"{table}.{name}" not in without}
                    self._write(connection, table, kept, time)
        awsrel_pg.run(dsn, jobs=1)

    def _write(self, connection, table, types, time):
        listed = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
        own = "_cq_id uuid primary key, _cq_parent_id uuid, _cq_sync_time timestamp"
        connection.execute(f"create table {table} ({own}, {listed})")
        with connection.cursor().copy(f"copy {table} from stdin") as copy:
            for row in self.tables.get(table, ()):
                cells = [json.dumps(c) if isinstance(c := row.get(name), dict | list) else c for name in types]
                copy.write_row([row_id(row), row.get("parent") and row_id({"arn": row["parent"]}), time, *cells])


class Vpc:
    def __init__(self, estate, cidr, cells):
        self.estate, self.cidr = estate, cidr
        self.id = estate.add_ec2("vpcs", "vpc", "vpc", "vpc_id", cidr_block=cidr, **cells)
        self.ipv6 = f"2001:db8:{int(self.id[-4:], 16):x}::/56"
        attachments = [{"VpcId": self.id, "State": "available"}]
        names = "internet_gateways", "internet-gateway", "igw", "internet_gateway_id"
        self.gateway = estate.add_ec2(*names, attachments=attachments)
        self._blocks = enumerate(ipaddress.ip_network(cidr).subnets(new_prefix=24))
        self.main_routes = self.route_table({"Main": True})
        self.open = self.group(EVERYTHING, ("-1", None, "::/0"))

    def route_table(self, association):
        """Returns the table's list of routes."""
        routes = [route(self.cidr, "local"), route(self.ipv6, "local")]
        cells = {"vpc_id": self.id, "associations": [association], "routes": routes}
        self.estate.add_ec2("route_tables", "route-table", "rtb", "route_table_id", **cells)
        return routes

    def group(self, *inbound, outbound=(EVERYTHING, ("-1", None, "::/0"))):
        return self.estate.add_ec2(
            *("security_groups", "security-group", "sg", "group_id"),
            vpc_id=self.id,
            ip_permissions=[permission(*rule) for rule in inbound],
            ip_permissions_egress=[permission(*rule) for rule in outbound],
        )

    def subnet(self, *, public=False, zone="a", inbound=OPEN_ACL, outbound=OPEN_ACL, **cells):
        subnet = Subnet(self, *next(self._blocks), zone, cells)
        if public:
            subnet.route(ANYWHERE, self.gateway).route("::/0", self.gateway)
        entries = [
            acl_entry(100 + position, is_egress, *entry)
            for is_egress, listed in enumerate((inbound, outbound))
            for position, entry in enumerate(listed)
        ]
        subnet.acl = self.estate.add_ec2(
            *("network_acls", "network-acl", "acl", "network_acl_id"),
            vpc_id=self.id,
            associations=[{"SubnetId": subnet.id}],
            entries=[entry | {"Egress": bool(entry["Egress"])} for entry in reversed(entries)],
        )
        return subnet

    def balancer(self, kind, subnets, groups=(), *, scheme="internet-facing", **cells):
        return Balancer(self, kind, subnets, list(groups), scheme, cells)

    def database(self, name, subnets, groups, *, public=True, zone="a", table="rds_instances", **cells):
        arn = self.estate.arn("rds", f"db:{name}")
        own = {
            "arn": arn,
            "endpoint": {"Port": 5432, "Address": f"{name}.abc.{R}.rds.amazonaws.com"},
            "db_subnet_group": {"VpcId": self.id, "Subnets": [{"SubnetIdentifier": subnet.id} for subnet in subnets]},
            "availability_zone": R + zone,
            "vpc_security_groups": [{"VpcSecurityGroupId": group} for group in groups],
            "publicly_accessible": public,
            "db_instance_status": "available",
        }
        self.estate.add(table, **own | cells)
        return arn


class Subnet:
    def __init__(self, vpc, number, block, zone, cells):
        self.vpc, self.estate, self.cidr, self.zone = vpc, vpc.estate, str(block), R + zone
        self._ipv6 = f"{vpc.ipv6.removesuffix(':/56')}{number:x}::"
        self._block, self._hosts, self._routes = block, count(4), None
        self.id = self.estate.add_ec2(
            *("subnets", "subnet", "subnet", "subnet_id"),
            vpc_id=vpc.id,
            cidr_block=self.cidr,
            availability_zone=self.zone,
            ipv6_cidr_block_association_set=[{"Ipv6CidrBlock": f"{self._ipv6}/64"}],
            **cells,
        )

    def route(self, destination, target, **more):
        self._routes = self._routes or self.vpc.route_table({"SubnetId": self.id})
        self._routes.append(route(destination, target, **more))
        return self

    def interface(self, *groups, public=False, ipv6=False, description="", **cells):
        """Returns the interface's row."""
        number = next(self._hosts)
        own = {
            "vpc_id": self.vpc.id,
            "subnet_id": self.id,
            "groups": [{"GroupId": group} for group in groups],
            "private_ip_address": str(self._block[number]),
            "association": {"PublicIp": self.estate.public_address()} if public else {},
            "ipv6_addresses": [{"Ipv6Address": f"{self._ipv6}{number:x}"}] if ipv6 else [],
            "attachment": {},
            "description": description,
            "status": "in-use",
        }
        self.estate.add_ec2("network_interfaces", "network-interface", "eni", "network_interface_id", **own | cells)
        return self.estate.tables["aws_ec2_network_interfaces"][-1]

    def instance(self, *groups, state="running", **cells):
        interface = self.interface(*groups or [self.vpc.open], **cells)
        cells = {
            "state": {"Name": state},
            "network_interfaces": [listing(interface)],
            "vpc_id": self.vpc.id,
            "subnet_id": self.id,
        }
        instance = Instance(self.estate.add_ec2("instances", "instance", "i", "instance_id", **cells))
        interface["attachment"] = {"InstanceId": str(instance), "DeviceIndex": 0}
        instance.interface, instance.address = interface, interface["private_ip_address"]
        return instance

    def nat_gateway(self, connectivity="public"):
        """Returns its id and its public address."""
        interface = self.interface(public=connectivity == "public", interface_type="nat_gateway")
        address = {
            "NetworkInterfaceId": interface["network_interface_id"],
            "PrivateIp": interface["private_ip_address"],
        }
        gateway = self.estate.add_ec2(
            *("nat_gateways", "natgateway", "nat", "nat_gateway_id"),
            vpc_id=self.vpc.id,
            subnet_id=self.id,
            state="available",
            connectivity_type=connectivity,
            nat_gateway_addresses=[address | interface["association"]],
        )
        return gateway, interface["association"].get("PublicIp")


class Instance(str):
    """An instance's id, with its first `interface` and `address`."""


class Balancer:
    def __init__(self, vpc, kind, subnets, groups, scheme, cells):
        self.estate, self.vpc, self.kind = vpc.estate, vpc, kind
        self.name = self.estate.new_id("lb")
        self._path = f"{kind}/{self.name}/abc"
        self.arn = self.estate.arn("elasticloadbalancing", f"loadbalancer/{self._path}")
        self.dns_name = f"{self.name}.{R}.elb.amazonaws.com"
        self.estate.add(
            "elbv2_load_balancers",
            arn=self.arn,
            scheme=scheme,
            vpc_id=vpc.id,
            security_groups=groups,
            dns_name=self.dns_name,
            availability_zones=[{"SubnetId": subnet.id, "ZoneName": subnet.zone} for subnet in subnets],
            **cells,
        )
        for subnet in subnets:
            has_ipv6 = cells.get("ip_address_type") == "dualstack"
            subnet.interface(*groups, public=scheme != "internal", ipv6=has_ipv6, description=f"ELB {self._path}")

    def forward(self, *targets, port=8080, protocol=None, kind="instance"):
        """Makes a target group, and returns the action that forwards to it."""
        group = self.estate.arn("elasticloadbalancing", f"targetgroup/{self.estate.new_id('tg')}/abc")
        self.estate.add(
            "elbv2_target_groups",
            arn=group,
            target_type=kind,
            protocol=protocol or ("HTTP" if self.kind == "app" else "TCP"),
            vpc_id=self.vpc.id,
            load_balancer_arns=[self.arn],
        )
        for target in targets:
            cells = {"target_group_arn": group, "target_id": str(target), "target_port": port}
            self.estate.add("elbv2_target_group_target_health_descriptions", **cells)
        return {"Type": "forward", "TargetGroupArn": group}

    def listen(self, port, *actions, protocol=None):
        arn = self.estate.arn("elasticloadbalancing", f"listener/{self._path}/{port}")
        protocol = protocol or ("HTTPS" if self.kind == "app" else "TCP")
        cells = {"load_balancer_arn": self.arn, "port": port, "protocol": protocol, "default_actions": list(actions)}
        self.estate.add("elbv2_listeners", arn=arn, **cells)
        return arn

    def rule(self, listener, conditions, *actions):
        arn = f"{listener.replace(':listener/', ':listener-rule/')}/{self.estate.new_id('r')}"
        cells = {"listener_arn": listener, "priority": "1", "conditions": conditions, "actions": list(actions)}
        self.estate.add("elbv2_listener_rules", arn=arn, **cells)
