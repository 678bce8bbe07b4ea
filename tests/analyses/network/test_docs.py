"""The manual's examples print what it shows."""

import re
import shlex
from pathlib import Path

import psycopg
import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from awsrel_pg.demo.estate import load_estate

MANUAL = (Path(__file__).parents[3] / "docs" / "network.md").read_text(encoding="utf-8")
OPEN_SSH = """
update aws_ec2_security_groups
set ip_permissions = ip_permissions
    || '{"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}'
where (account_id, region, group_name) = ('111122223333', 'us-east-1', 'web')
"""


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.M | re.S))


EXAMPLES = dict(re.findall(r"^\$ awsrel-pg (.*)\n((?:[^$\n].*\n|\n)*)", blocks("console"), re.M))


@pytest.fixture(scope="module")
def acme(new_database):
    load_estate(dsn := new_database("network_manual"), 2)
    awsrel_pg.run(dsn)
    return dsn


def printed(dsn, command):
    return CliRunner().invoke(app, shlex.split(command), env={"AWSREL_DSN": dsn, "COLUMNS": "120"}).stdout


@pytest.mark.parametrize("command", [command for command in EXAMPLES if "--new" not in command])
def test_commands(acme, command):
    assert printed(acme, command) == EXAMPLES[command]


def test_what_is_new(acme, new_database):
    dsn = new_database("network_manual_opened", like="network_manual")
    with psycopg.connect(dsn) as connection:
        connection.execute(OPEN_SSH)
    awsrel_pg.run(dsn)
    assert printed(dsn, "exposed --new") == EXAMPLES["exposed --new"]


@pytest.mark.parametrize("query", blocks("sql").splitlines())
def test_queries(acme, query):
    with psycopg.connect(acme) as connection:
        assert connection.execute(query).fetchall()
