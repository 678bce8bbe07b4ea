import json
import re
from uuid import UUID

import pytest

from awsrel_pg.aws import ids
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


@pytest.mark.parametrize(
    "key", [("account_id",), ("arn",), ("account_id", "name", "region"), ("colour", "name", "region", "size")]
)
def test_the_key_behind_an_id_is_found(key):
    row = {"size": "3", "colour": None, "name": "a", "arn": "arn:aws:s3:::a", "account_id": "1", "region": "r"}
    row["_cq_id"] = ids.cq_id({column: row[column] for column in key})
    assert ids.find_key([row], row, max_guesses=200) == key
    assert ids.find_key([row], row.keys() - {key[0]}, max_guesses=200) is None
    assert ids.find_key([row], row, first_guess=key, max_guesses=1) == key
