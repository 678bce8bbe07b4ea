import shutil

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.demo.estate import load_estate
from tests.questions.estates import HOSTILE_NAMES, build, ec2_id, group


@pytest.fixture(scope="session")
def new_database(postgresql_proc):
    """Makes databases that last for the session, empty or copied from another."""
    server = make_conninfo(host=postgresql_proc.host, port=postgresql_proc.port, user=postgresql_proc.user)

    def create(name, like="template0"):
        with psycopg.connect(server, dbname="postgres", autocommit=True) as connection:
            connection.execute(f"create database {name} template {like}")
        return make_conninfo(server, dbname=name)

    return create


@pytest.fixture(scope="session")
def day1(new_database):
    """acme after its first run. Tests only read it."""
    dsn = new_database("questions_day1")
    load_estate(dsn, 1)
    awsrel_pg.run(dsn)
    return dsn


@pytest.fixture(scope="session")
def day2(new_database, day1):
    """acme after a run on each day. Tests only read it."""
    dsn = new_database("questions_day2", like="questions_day1")
    load_estate(dsn, 2)
    awsrel_pg.run(dsn)
    return dsn


@pytest.fixture(scope="session")
def hostile(new_database):
    """A security group that lets in one named after each of HOSTILE_NAMES, and names it in a tag of that key too."""
    dsn = new_database("questions_hostile")
    others = [group(number, tags={"Name": name}) for number, name in enumerate(HOSTILE_NAMES, 1)]
    tags = {name: ec2_id("sg", number) for number, name in enumerate(HOSTILE_NAMES, 1)}
    build(dsn, [group(0, *range(1, len(others) + 1), tags=tags), *others])
    return dsn


@pytest.fixture
def program():
    """Finds a program on PATH, or skips the test."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")

    return find
