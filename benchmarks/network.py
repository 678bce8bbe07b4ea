"""Times `reach` and `exposed` on many copies of acme, in one VPC of thousands of interfaces, and in many VPCs."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import awsrel_pg
from awsrel_pg.aws.ids import cq_id
from awsrel_pg.db.connection import Connection, connect
from benchmarks.harness import awsrel, database, report_growth
from benchmarks.questions import medians

ROUNDS = 7
HOME = "in_account => '111122223333', in_region => 'us-east-1'"
ACCOUNT, REGION, VPC = "111122223333", "us-east-1", "vpc-00000001"
INTERFACES, GROUPS, RULES, SUBNETS = 20_000, 500, 60, 40
VPCS = 1000
ANYWHERE = "0.0.0.0/0"

Row = dict[str, object]
Ways = dict[str, Callable[[], object]]


def speed(server: str, estate: str, times: int) -> None:
    with database(server, like=estate) as dsn:
        first_run = awsrel(dsn, "run").seconds
        with connect(dsn) as connection:
            ((target,),) = connection.execute(
                "select min(target_id) from aws_elbv2_target_group_target_health_descriptions"
                " where account_id = %s and target_id like 'i-%%'",
                [ACCOUNT],
            )
            calls = {
                "impact": f"awsrel_impact('alias/data', {HOME}, in_table => 'kms_aliases')",
                "from the internet": f"awsrel_reach('internet', '{target}', 8080)",
                "between resources": f"awsrel_reach('bastion', '{target}', 8080, {HOME})",
            }
            seconds = medians({name: partial(_ask, connection, call) for name, call in calls.items()}, ROUNDS)
            impact = 1000 * seconds.pop("impact")
            for name, taken in seconds.items():
                report_growth(f"reach {name}, against impact", 1000 * taken, impact, "ms")
            command = [sys.executable, "-m", "awsrel_pg", "exposed", "--dsn", dsn]
            ways: Ways = {
                "SQL": partial(_ask, connection, "awsrel_exposed()"),
                "Python": partial(awsrel_pg.exposed, dsn),
                "the command": partial(subprocess.run, command, capture_output=True, check=True),
            }
            for name, taken in medians(ways, 3).items():
                report_growth(f"exposed through {name}, against a first run", taken, first_run)


def large_vpc(server: str, estate: str, times: int) -> None:
    """Four times the interfaces make sixteen times the pairs, and should cost `exposed` four times as much."""
    calls = {"reach": f"awsrel_reach('{_id('eni', 1)}', '{_id('eni', 2)}', 443)", "exposed": "awsrel_exposed()"}
    _against_a_quarter(server, load_vpc, INTERFACES, "interfaces", calls)


def many_vpcs(server: str, estate: str, times: int) -> None:
    """Without routes and targets, any VPC's balancer may lead to any other VPC. The pairs should still cost nothing."""
    calls = {"reach": f"awsrel_reach('internet', '{_id('eni', 2)}', 443)", "exposed": "awsrel_exposed()"}
    _against_a_quarter(server, load_vpcs, VPCS, "VPCs", calls)


def _against_a_quarter(
    server: str, load: Callable[[Connection, int], None], count: int, counted: str, calls: dict[str, str]
) -> None:
    seconds = []
    for size in (count // 4, count):
        with database(server) as dsn, connect(dsn) as connection:
            load(connection, size)
            run = awsrel(dsn, "run").seconds
            ways: Ways = {name: partial(_ask, connection, call) for name, call in calls.items()}
            seconds.append({"run": run} | medians(ways, 3))
    small, large = seconds
    for name in large:
        report_growth(f"{name}, {count:,} {counted} against a quarter", large[name], small[name])


def _ask(connection: Connection, call: str) -> None:
    connection.execute(f"select * from {call}")


def _id(prefix: str, number: int) -> str:
    return f"{prefix}-{number:08x}"


def load_vpc(connection: Connection, interfaces: int) -> None:
    """One VPC of public subnets. A tenth of its interfaces have a public address, and each has up to three groups."""
    chance = random.Random(0)
    subnets = [_id("subnet", number) for number in range(SUBNETS)]
    routes = [
        {"DestinationCidrBlock": "10.0.0.0/16", "GatewayId": "local"},
        {"DestinationCidrBlock": ANYWHERE, "GatewayId": _id("igw", 1)},
    ]
    entry = {"RuleNumber": 100, "RuleAction": "allow", "Protocol": "-1", "CidrBlock": ANYWHERE}
    entries = [entry | {"Egress": is_egress} for is_egress in (False, True)]
    associations = [{"SubnetId": subnet} for subnet in subnets]
    blocks: list[Row] = [{"cidr_block": f"10.0.{4 * number}.0/22"} for number in range(SUBNETS)]
    _load(connection, "subnet", "subnet", "subnet_id", blocks)
    _load(connection, "route-table", "rtb", "route_table_id", [{"associations": [{"Main": True}], "routes": routes}])
    _load(connection, "network-acl", "acl", "network_acl_id", [{"associations": associations, "entries": entries}])
    _load(connection, "security-group", "sg", "group_id", _groups(chance))
    _load(connection, "network-interface", "eni", "network_interface_id", _interfaces(chance, interfaces))


def _groups(chance: random.Random) -> Iterator[Row]:
    """Half of the rules name a group, most others a private range, a few a public one, and now and then anyone."""
    for _ in range(GROUPS):
        rules = []
        for _ in range(RULES):
            port, share = chance.randrange(1, 10_000), chance.random()
            peer: Row = {"UserIdGroupPairs": [{"GroupId": _id("sg", chance.randrange(GROUPS))}]}
            if share < 0.5:
                start = "10.0" if share > 0.1 else "198.51"
                peer = {"IpRanges": [{"CidrIp": f"{start}.{chance.randrange(256)}.0/24" if share > 0.01 else ANYWHERE}]}
            rules.append({"IpProtocol": "tcp", "FromPort": port, "ToPort": port} | peer)
        yield {
            "ip_permissions": rules,
            "ip_permissions_egress": [{"IpProtocol": "-1", "IpRanges": [{"CidrIp": ANYWHERE}]}],
        }


def _interfaces(chance: random.Random, count: int) -> Iterator[Row]:
    for number in range(count):
        position, subnet = divmod(number, SUBNETS)
        yield {
            "subnet_id": _id("subnet", subnet),
            "private_ip_address": f"10.0.{4 * subnet + position // 250}.{4 + position % 250}",
            "association": {"PublicIp": f"203.0.{number // 250}.{number % 250}"} if position % 10 == 0 else {},
            "groups": [{"GroupId": _id("sg", group)} for group in chance.sample(range(GROUPS), chance.randint(1, 3))],
            "attachment": {},
            "description": "",
        }


def _load(
    connection: Connection, kind: str, prefix: str, id_column: str, listed: Iterable[Row], service: str = "ec2"
) -> None:
    rows = []
    for number, cells in enumerate(listed):
        arn = str(cells.get("arn", f"arn:aws:ec2:{REGION}:{ACCOUNT}:{kind}/{_id(prefix, number)}"))
        own: Row = {"_cq_id": cq_id({"arn": arn}), "account_id": ACCOUNT, "region": REGION, "arn": arn, "vpc_id": VPC}
        rows.append(own | {id_column: _id(prefix, number)} | cells)
    types = {name: "text" if isinstance(cell, str) else "jsonb" for name, cell in rows[0].items()} | {"_cq_id": "uuid"}
    table = f"aws_{service}_{kind.replace('-', '_')}s"
    connection.execute(f"create table {table} ({', '.join(f'{name} {kind}' for name, kind in types.items())})")
    with connection.cursor().copy(f"copy {table} from stdin") as copy:
        for row in rows:
            copy.write_row([cell if isinstance(cell, str) else json.dumps(cell) for cell in row.values()])


def load_vpcs(connection: Connection, count: int) -> None:
    """VPCs with a public load balancer and an interface behind it. Neither routes nor targets are synced."""
    subnets: list[Row] = []
    groups: list[Row] = []
    interfaces: list[Row] = []
    balancers: list[Row] = []
    for number in range(count):
        vpc, subnet, block = _id("vpc", number), _id("subnet", number), f"10.{number // 250}.{number % 250}"
        front, back = _id("sg", 2 * number), _id("sg", 2 * number + 1)
        subnets.append({"vpc_id": vpc, "cidr_block": f"{block}.0/24"})
        for peer in ({"IpRanges": [{"CidrIp": ANYWHERE}]}, {"UserIdGroupPairs": [{"GroupId": front}]}):
            rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443} | peer
            groups.append({"vpc_id": vpc, "ip_permissions": [rule], "ip_permissions_egress": []})
        own = {"vpc_id": vpc, "subnet_id": subnet, "private_ip_address": f"{block}.4", "groups": [{"GroupId": back}]}
        interfaces.append(own | {"association": {}, "attachment": {}, "description": ""})
        balancers.append(
            {
                "arn": f"arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT}:loadbalancer/app/web-{number}/abc",
                "vpc_id": vpc,
                "scheme": "internet-facing",
                "dns_name": f"web-{number}.{REGION}.elb.amazonaws.com",
                "security_groups": [front],
                "availability_zones": [{"SubnetId": subnet}],
            }
        )
    _load(connection, "subnet", "subnet", "subnet_id", subnets)
    _load(connection, "security-group", "sg", "group_id", groups)
    _load(connection, "network-interface", "eni", "network_interface_id", interfaces)
    _load(connection, "load-balancer", "lb", "load_balancer_name", balancers, service="elbv2")
