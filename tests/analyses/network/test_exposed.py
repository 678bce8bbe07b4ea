"""The rows of `exposed` and `exposed --new`, and both questions through Python and the command line."""

import json

import psycopg
import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from tests.analyses.network.asking import exposed
from tests.analyses.network.scenarios import build
from tests.support.network import ANYWHERE, Estate, permission

OFFICES = "203.0.113.0/24"
LOGIN = {"Type": "authenticate-oidc", "AuthenticateOidcConfig": {"OnUnauthenticatedRequest": "authenticate"}}


class Shop:
    """A small estate on two days. On the second, someone opens the database, and takes the login off the site."""

    def __init__(self, dsn):
        self.dsn, estate = dsn, Estate()
        vpc = estate.vpc()
        public = vpc.subnet(public=True)
        ssh = vpc.group(("tcp", 22, OFFICES), ("tcp", (8000, 8001), ANYWHERE), ("tcp", 8000, OFFICES))
        self.bastion = public.instance(ssh, public=True)
        self.database = vpc.database("orders", [public], [sql := vpc.group(("tcp", 5432, vpc.cidr))])
        self.balancer = vpc.balancer("app", [public], [vpc.group(("tcp", 443, ANYWHERE))])
        self.site = vpc.subnet().instance()
        listener = self.balancer.listen(443, LOGIN, self.balancer.forward(self.site))
        estate.add("elbv2_load_balancer_web_acls", load_balancer_arn=self.balancer.arn, name="shield")
        estate.record("shop.example.com", self.balancer.dns_name)
        self.maybe = public.instance(vpc.group(("tcp", 3389, estate.prefix_list())), public=True)
        estate.load(dsn)
        with pytest.raises(awsrel_pg.Refused, match="no earlier sync"):
            awsrel_pg.exposed(dsn, new=True)
        self.first_day = json.dumps(awsrel_pg.exposed(dsn).rows)

        estate.row(sql)["ip_permissions"].append(permission("tcp", 5432, ANYWHERE))
        estate.row(ssh)["ip_permissions"][1] = permission("tcp", (8000, 8002), ANYWHERE)
        estate.row(listener)["default_actions"].remove(LOGIN)
        estate.load(dsn, time="2024-03-02 01:00:00")

    def command(self, *arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--dsn", self.dsn])


@pytest.fixture(scope="module")
def shop(new_database):
    return Shop(new_database("network_shop"))


def summary(answer):
    return [(row["verdict"], row["risk"], row["identifier"], row["ports"], row["source_ranges"]) for row in answer]


def arn(instance):
    return f"arn:aws:ec2:us-east-1:100000000000:instance/{instance}"


def test_the_widest_and_most_sensitive_come_first(shop):
    assert summary(awsrel_pg.exposed(shop.dsn)) == [
        ("reachable", "critical", shop.database, "5432", [ANYWHERE]),
        ("reachable", "medium", arn(shop.bastion), "8000-8002", [ANYWHERE]),
        ("reachable", "medium", arn(shop.site), "8080", [ANYWHERE]),
        ("reachable", "medium", shop.balancer.arn, "443", [ANYWHERE]),
        ("reachable", "medium", arn(shop.bastion), "22", [OFFICES]),
        ("unknown", "critical", arn(shop.maybe), "3389", [ANYWHERE]),
    ]


def test_a_row_names_its_entry_point_and_guards(shop):
    (row,) = [row for row in json.loads(shop.first_day) if row["identifier"] == arn(shop.site)]
    assert (row["entry_identifier"], row["entry_ports"]) == (shop.balancer.arn, "tcp 443")
    assert row["dns_names"] == [shop.balancer.dns_name, "shop.example.com"]
    assert (row["authentication"], row["waf"], row["risk"]) == (["OIDC"], ["shield"], "low")


def test_filters(shop):
    assert [row["services"] for row in awsrel_pg.exposed(shop.dsn, port=22)] == [["SSH"]]
    assert [row["identifier"] for row in awsrel_pg.exposed(shop.dsn, table="rds_instances")] == [shop.database]
    assert awsrel_pg.exposed(shop.dsn, protocol="udp").rows == []
    with pytest.raises(awsrel_pg.Refused, match="Nothing is synced in account 1"):
        awsrel_pg.exposed(shop.dsn, account="1")


def test_new_is_what_the_last_sync_opened(shop):
    assert summary(awsrel_pg.exposed(shop.dsn, new=True)) == [
        ("reachable", "critical", shop.database, "5432", [ANYWHERE]),
        ("reachable", "medium", arn(shop.bastion), "8002", [ANYWHERE]),
        ("reachable", "medium", arn(shop.site), "8080", [ANYWHERE]),
    ]


def test_check_and_baseline(shop, tmp_path):
    assert shop.command("exposed", "--check").exit_code == 4
    assert shop.command("exposed", "--check", "--port", 25).exit_code == 0
    baseline = tmp_path / "accepted.json"
    baseline.write_text(shop.first_day)
    result = shop.command("exposed", "--check", "--baseline", baseline, "--format", "json")
    assert (result.exit_code, [row["ports"] for row in json.loads(result.stdout)]) == (4, ["5432", "8000-8002", "8080"])
    baseline.write_text(shop.command("exposed", "--format", "json").stdout)
    assert shop.command("exposed", "--check", "--baseline", baseline).exit_code == 0

    asked = [("orders", 5432), ("orders", 22), (shop.maybe, 3389)]
    assert [shop.command("reach", "internet", name, "--port", port, "--check").exit_code for name, port in asked] == [
        4,
        0,
        4,
    ]


def test_what_people_read(shop):
    lines = [" ".join(line.split()) for line in shop.command("exposed").stdout.splitlines()]
    assert lines[2].startswith("RDS instance orders critical tcp 5432 (PostgreSQL) anyone orders.abc.")
    assert any(line.startswith("Might be reachable") and "never synced" in line for line in lines)
    printed = shop.command("reach", "internet", shop.bastion).stdout
    assert f"to EC2 instance {shop.bastion}: reachable on tcp 22,8000-8002." in printed
    printed = " ".join(shop.command("reach", "192.0.2.1", shop.bastion, "--port", 22).stdout.split())
    assert "blocked for tcp 22" in printed
    assert "no inbound rule allows tcp 22 from 192.0.2.1" in printed


def test_both_commands_draw(shop, tmp_path):
    for command in (["exposed"], ["reach", "internet", "orders"]):
        assert shop.command(*command, "--draw", tmp_path / "page.html").exit_code == 0
        assert "orders" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_rules_need_their_own_grant(shop):
    with psycopg.connect(shop.dsn) as connection, connection.transaction(force_rollback=True):
        connection.execute("create role network_reader; set role network_reader")
        with pytest.raises(psycopg.Error, match="awsrel_grant_details"):
            connection.execute("select * from awsrel_exposed()")


def test_a_parallel_worker_finds_what_one_process_does(db, dsn):
    estate, _ = build()
    vpc = estate.vpc()
    for subnet in (vpc.subnet(public=True) for _ in range(3)):
        for _ in range(200):
            subnet.interface(vpc.open, public=True)
    estate.load(dsn)
    in_parallel = exposed(db)
    db.execute("set max_parallel_workers_per_gather = 0; discard plans")
    assert exposed(db) == in_parallel
    assert len({row["identifier"] for row in in_parallel}) > 600
