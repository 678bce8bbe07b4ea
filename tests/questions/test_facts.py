"""catalog/questions against the plugin's table lists and the rest of the catalog."""

import re

import pytest

from awsrel_pg import globs
from awsrel_pg.rules.roles import load_facts, matches, role_of
from tests.catalog.models import COLUMNS
from tests.support.rows import catalog

FACTS = load_facts()
FIELD_LISTS = [
    *(getattr(FACTS.meanings, name) for name in FACTS.meanings.__struct_fields__),
    *(getattr(FACTS.effects, name) for name in FACTS.effects.__struct_fields__ if name != "by_needed_table"),
    FACTS.shared.shared_fields,
]


def tables(pattern):
    return [table for table in COLUMNS if matches((pattern,), table)]


def role(table):
    return role_of(table, catalog(), {})


def test_every_table_glob_matches_a_table():
    lists = [*(getattr(FACTS.roles, name) for name in FACTS.roles.__struct_fields__), FACTS.shared.shared_tables]
    lists += FACTS.effects.by_needed_table.values()
    assert [pattern for held in (*lists, *FIELD_LISTS) for pattern in held if not tables(pattern)] == []


def test_every_field_glob_starts_with_a_column_of_its_tables():
    wrong = []
    for key, all_paths in (entry for fields in FIELD_LISTS for entry in fields.items()):
        columns = {"_cq_parent_id"}.union(*(COLUMNS[table] for table in tables(key)))
        paths = [path for path in all_paths if not path.startswith("*")]  # these may be anywhere below a column
        wrong += [(key, path) for path in paths if not any(map(globs.matcher([re.split(r"[.\[]", path)[0]]), columns))]
    assert wrong == []


def test_every_part_has_a_parent_to_fold_into():
    parents = {table: catalog().tables[table].parent for table in COLUMNS if role(table) == "part"}
    assert len(parents) > 150
    assert [table for table, parent in parents.items() if not parent or role(parent) not in ("resource", "part")] == []
    assert [table for pattern in FACTS.roles.parts for table in tables(pattern) if table not in parents] == []


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("aws_iam_role_attached_policies", "part"),
        ("aws_elbv2_listener_rules", "part"),
        ("aws_elbv2_listeners", "resource"),
        ("aws_ecs_cluster_services", "resource"),
        ("aws_lambda_function_aliases", "resource"),
        ("aws_ec2_regional_configs", "resource"),
        ("aws_securityhub_findings", "record"),
        ("aws_s3_bucket_object_grants", "record"),
        ("aws_rds_cluster_parameters", "listing"),
    ],
)
def test_roles(table, expected):
    assert role(table) == expected
