import pytest

import awsrel_pg
from tests.analyses.terraform.estate import ROWS
from tests.analyses.terraform.plans import plan_of
from tests.questions.conftest import new_database  # noqa: F401
from tests.questions.estates import build


@pytest.fixture(scope="session")
def estate(new_database):  # noqa: F811
    """Tests only read it."""
    dsn = new_database("terraform")
    build(dsn, ROWS, empty=["aws_elbv2_target_group_target_health_descriptions"])
    return dsn


@pytest.fixture
def ask(estate):
    return lambda *changes, **more: awsrel_pg.plan(plan_of(*changes, **more), estate)
