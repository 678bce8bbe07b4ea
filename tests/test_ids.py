import json
import re
from uuid import UUID

import pytest

from awsrel_pg.resolve import ids
from tests.support import DATA

VECTORS = [json.loads(line) for line in (DATA / "cq-id-vectors.jsonl").read_text(encoding="utf-8").splitlines()]


def printed(column):
    """A value as CloudQuery prints it for hashing."""
    value = column["value"]
    if column["type"] == "timestamp":
        return re.sub(r"\.\d+", "", value)
    return value if value is None or isinstance(value, str) else json.dumps(value)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["cq_id"])
def test_ids_are_those_of_cloudquerys_sdk(vector):
    assert ids.cq_id({column["name"]: printed(column) for column in vector["key"]}) == vector["cq_id"]


@pytest.mark.parametrize("vector", VECTORS[-3:], ids=lambda vector: vector["cq_id"])
def test_edge_ids_are_too(vector):
    edge = {column["name"]: column["value"] for column in vector["key"]}
    target = ids.target_key(edge["target_table"], edge["target_cq_id"], edge["target_identifier"])
    computed = ids.edge_ids(edge["source_table"], [edge["source_cq_id"]], [(edge["source_column"], target)])
    assert computed == [UUID(vector["cq_id"]).bytes]
