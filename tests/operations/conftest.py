import pytest

import awsrel_pg
from tests.support.runs import first_sync, next_sync
from tests.support.syncs import edges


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
