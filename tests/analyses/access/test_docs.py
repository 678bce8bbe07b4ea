"""The examples in docs/access.md print what it shows."""

import re
import shlex
from pathlib import Path

import psycopg
import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg.cli import app
from awsrel_pg.cli.commands.shared import HEADINGS
from awsrel_pg.demo.estate import load_estate
from tests.analyses.access.estate import OUTSIDER, Estate, allow, aws

PAGE = (Path(__file__).parents[3] / "docs/access.md").read_text(encoding="utf-8")
GITHUB = "token.actions.githubusercontent.com"

ESTATE = Estate()
A = ESTATE.account()
A.bucket(allow("s3:GetObject", "arn:aws:s3:::site/www/*", principal="*"), name="site")
A.role(
    name="monitoring",
    trust=[allow("sts:AssumeRole", None, principal=aws(OUTSIDER), when={"StringEquals": {"sts:ExternalId": "x"}})],
)
A.role(
    name="deploy",
    trust=[
        allow(
            "sts:AssumeRoleWithWebIdentity",
            None,
            principal={"Federated": f"arn:aws:iam::{A.id}:oidc-provider/{GITHUB}"},
            when={"StringLike": {f"{GITHUB}:sub": "repo:*"}},
        )
    ],
)


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def assert_prints(example, dsn):
    command, _, shown = example.partition("\n")
    assert CliRunner().invoke(app, shlex.split(command)[2:], env={"AWSREL_DSN": dsn}).stdout == shown


@pytest.fixture(scope="module")
def acme(new_database):
    dsn = new_database("access_acme")
    load_estate(dsn, 1)
    awsrel_pg.run(dsn)
    return dsn


@pytest.mark.parametrize("example", examples("console"), ids=lambda example: example[12:40])
def test_commands(acme, example):
    assert_prints(example, acme)


def test_shared(module_dsn):
    (example,) = examples("text")
    assert_prints(example, module_dsn)
    assert [kind for kind in HEADINGS if f"`{kind}`" not in PAGE] == []


def test_query(acme):
    (query,) = examples("sql")
    with psycopg.connect(acme) as connection:
        assert [row[:2] for row in connection.execute(query)] == [
            ("arn:aws:iam::111122223333:user/automation/deploy-bot", "allowed")
        ]
