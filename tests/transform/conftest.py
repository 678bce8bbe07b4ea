import json
import re
import uuid

import pytest

from awsrel_pg.config import load
from awsrel_pg.transform import transform
from tests.transform.support import CASES_DIRECTORY, NO_CHANGE, transformer


@pytest.fixture
def synced(db):
    """The tables of the recorded cases, in `public`."""
    script = (CASES_DIRECTORY / "input.sql").read_text(encoding="utf-8")
    pieces = re.split(r"^(COPY .*?;)\n(.*?)^\\\.$", script, flags=re.MULTILINE | re.DOTALL)
    db.execute(pieces[0])
    for statement, rows in zip(pieces[1::3], pieces[2::3], strict=True):
        with db.cursor().copy(statement) as copy:
            copy.write(rows)
    db.execute(pieces[-1])
    return db


@pytest.fixture
def config_file(tmp_path):
    def write(*steps):
        path = tmp_path / "config.yml"
        path.write_text(json.dumps(transformer(steps), ensure_ascii=False), encoding="utf-8")
        return path

    return write


@pytest.fixture
def publish(dsn, config_file):
    """Runs the steps through the library, into the schema `published` unless told otherwise."""

    def run(*steps, **options):
        defaults = {"dsn": dsn, "to_schema": "published", "tables_json": [CASES_DIRECTORY / "__tables.json"]}
        return transform(load([config_file(*steps or [NO_CHANGE])]), **defaults | options)

    return run


@pytest.fixture
def role(db):
    """Makes roles that may log in and nothing else."""
    made = []

    def make():
        made.append(f"role_{uuid.uuid4().hex}")
        db.execute(f"create role {made[-1]} login")
        return made[-1]

    yield make
    for name in made:
        db.execute(f"reset role; drop owned by {name} cascade; drop role {name}")
