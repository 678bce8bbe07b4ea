import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from psycopg.conninfo import make_conninfo

import awsrel_pg
from awsrel_pg.demo.cluster import server_programs
from tests.support.runs import first_sync, next_sync
from tests.support.syncs import edges

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.pop("COLUMNS", None)  # Output is wrapped to it, and pytest-xdist's workers can inherit one.


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    pg_ctl = str(server_programs() / "pg_ctl")
    if os.geteuid() == 0:
        os.environ["AWSREL_TEST_PG_CTL"] = pg_ctl
        pg_ctl = str(Path(__file__).with_name("pg_ctl_as_postgres"))
        config.option.basetemp = tempfile.mkdtemp()
        config.add_cleanup(lambda: shutil.rmtree(config.option.basetemp, ignore_errors=True))
    config.option.postgresql_exec = pg_ctl
    config.option.postgresql_postgres_options = "-c fsync=off -c synchronous_commit=off"


@pytest.fixture
def db(postgresql):
    """An autocommit connection to an empty database."""
    postgresql.autocommit = True
    return postgresql


@pytest.fixture
def dsn(db):
    info = db.info
    return make_conninfo(host=info.host, port=info.port, user=info.user, dbname=info.dbname)


@pytest.fixture
def outdated(db, dsn):
    """The edges of one sync, beside the rows of the next."""
    first_sync(db)
    awsrel_pg.run(dsn)
    next_sync(db)
    return edges(db)


@pytest.fixture
def role(db):
    """Makes roles, which belong to the whole server and so are dropped afterwards."""
    made = []

    def make(name, options=""):
        db.execute(f"create role {name} login {options}")
        made.append(name)
        return name

    yield make
    for name in made:
        db.execute(f"drop owned by {name} cascade; drop role {name}")
