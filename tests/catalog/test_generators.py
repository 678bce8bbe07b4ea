"""The tools that write catalog/generated and docs/relationships.md."""

import json
import shutil
import sys

import pytest

from tools import generate_catalog, generate_relationships


def column(name, kind="utf8", **flags):
    return {"name": name, "type": kind} | flags


NESTED = [
    {
        "name": "aws_memorydb_clusters",
        "columns": [
            column("_cq_id", "uuid", is_primary_key=True),
            column("account_id"),
            column("arn", is_primary_key_component=True),
            column("shards", "json"),
        ],
        "relations": [
            {
                "name": "aws_memorydb_cluster_events",
                "columns": [
                    column("id", is_primary_key=True),
                    column("date", "timestamp[us, tz=UTC]", is_incremental_key=True),
                    column("nodes", "list<item: utf8, nullable>"),
                ],
            }
        ],
    },
    {"name": "aws_ec2_vpcs", "columns": [column("vpc_id", is_primary_key_component=True), column("shiny")]},
]


@pytest.fixture
def generate(tmp_path, monkeypatch):
    directory = shutil.copytree(generate_catalog.GENERATED, tmp_path / "generated")

    def generate(version, tables):
        (tmp_path / "__tables.json").write_text(json.dumps(tables))
        arguments = [version, str(tmp_path / "__tables.json"), "--directory", str(directory)]
        monkeypatch.setattr(sys, "argv", ["generate_catalog", *arguments])
        generate_catalog.main()
        return [json.loads((directory / name).read_bytes()) for name in ("tables.json", "columns.json")]

    return generate


def test_a_newer_plugins_nested_tables_join_the_catalog(generate):
    before = json.loads((generate_catalog.GENERATED / "tables.json").read_bytes())
    catalog, columns = generate("v99", NESTED)
    tables = catalog["tables"]
    assert catalog["versions"] == [*before["versions"], "v99"]
    assert tables["aws_memorydb_clusters"] == {
        "keys": {"v99": ["arn"]},
        "own_arn": "arn",
        "arn": "memorydb:{region}:{account}:cluster/{cluster_name}",
    }
    assert tables["aws_memorydb_cluster_events"] == {
        "keys": {"v99": ["id"]},
        "parent": "aws_memorydb_clusters",
        "incremental": True,
        "identifier": "id",
    }
    assert columns["aws_memorydb_clusters"] == "account_id arn shards{}"
    assert columns["aws_memorydb_cluster_events"] == "date id nodes[]"
    assert tables["aws_ec2_vpcs"]["keys"] == before["tables"]["aws_ec2_vpcs"]["keys"] | {"v99": ["vpc_id"]}
    assert {"shiny", "cidr_block"} <= set(columns["aws_ec2_vpcs"].split())
    assert tables["aws_sqs_queues"] == before["tables"]["aws_sqs_queues"]
    assert generate("v99", NESTED) == [catalog, columns]


def test_a_flat_list_states_its_parents_and_keys(generate):
    child = {"name": "aws_sqs_queue_moves", "parent": "aws_sqs_queues", "key": ["b", "a"], "columns": [column("a")]}
    catalog, _ = generate("v99", [child])
    assert catalog["tables"]["aws_sqs_queue_moves"] == {"keys": {"v99": ["a", "b"]}, "parent": "aws_sqs_queues"}


def test_the_page_of_relationships_is_current():
    page = generate_relationships.PAGE.read_text(encoding="utf-8")
    assert page == generate_relationships.render(), "Run: python -m tools.generate_relationships"
