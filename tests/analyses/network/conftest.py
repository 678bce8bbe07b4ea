import psycopg
import pytest
from psycopg.rows import dict_row

from tests.analyses.network.scenarios import ESTATE
from tests.questions.conftest import new_database  # noqa: F401


@pytest.fixture(scope="session")
def scenarios_dsn(new_database):  # noqa: F811
    """The estate of scenarios.py, after one run. Tests only read it."""
    dsn = new_database("network_scenarios")
    ESTATE.load(dsn)
    return dsn


@pytest.fixture(scope="session")
def scenarios(scenarios_dsn):
    with psycopg.connect(scenarios_dsn, autocommit=True, row_factory=dict_row) as connection:
        yield connection
