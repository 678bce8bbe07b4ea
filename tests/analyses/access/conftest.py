import psycopg
import pytest

from tests.questions.conftest import new_database  # noqa: F401


@pytest.fixture(scope="module")
def module_dsn(request, new_database):  # noqa: F811
    """The test module's ESTATE, synced and run once. Tests only read it."""
    return request.module.ESTATE.sync(new_database("access_" + request.module.__name__.rpartition(".")[2]))


@pytest.fixture(scope="module")
def synced(module_dsn):
    with psycopg.connect(module_dsn, autocommit=True) as connection:
        yield connection
