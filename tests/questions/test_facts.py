"""catalog/questions against the plugin's table lists and the rest of the catalog."""

import re

import pytest

from awsrel_pg import globs
from awsrel_pg.resolve.estate import Layout
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.roles import PREFIX, globs_for, load_facts, matches, role_of
from awsrel_pg.rules.skipped import narrowed_tables
from tests.catalog.models import COLUMNS
from tests.support.rows import catalog
from tools.examples import read_examples

FACTS = load_facts()
FIELD_LISTS = [
    *(getattr(FACTS.meanings, name) for name in FACTS.meanings.__struct_fields__),
    FACTS.shared.shared_fields,
]
# Tables and fields that can name a resource of any kind.
NAME_ANYTHING = ("aws_cloudwatch_alarms", "aws_cloudformation_stack_resources", "aws_shield_protections")


def tables(pattern):
    return [table for table in COLUMNS if matches((pattern,), table)]


def role(table):
    return role_of(table, catalog(), {})


def users(kind):
    return {PREFIX + name for names in kind.used_by for name in names.split("|")}


def test_every_table_glob_matches_a_table():
    lists = [*(getattr(FACTS.roles, name) for name in FACTS.roles.__struct_fields__), FACTS.shared.shared_tables]
    assert [pattern for held in (*lists, *FIELD_LISTS) for pattern in held if not tables(pattern)] == []


def test_every_field_glob_starts_with_a_column_of_its_tables():
    wrong = []
    for key, paths in (entry for fields in FIELD_LISTS for entry in fields.items()):
        columns = {"_cq_parent_id"}.union(*(COLUMNS[table] for table in tables(key)))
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


@pytest.mark.parametrize("kind", FACTS.kinds.values(), ids=FACTS.kinds)
def test_a_kind_names_every_table_that_the_catalog_knows_to_use_it(kind):
    own, examples = PREFIX + kind.table, read_examples()
    assert {
        table: role(table) for table in users(kind) if table not in COLUMNS or role(table) not in ("resource", "part")
    } == {}
    assert role(own) == "resource"

    fields = {
        (one.table, path) for one in examples.values() for path, label in one.links if examples[label].table == own
    }
    for table, facts in catalog().tables.items():
        fields |= {(table, at) for rule in facts.refs if rule.to in catalog().tables[own].names for at in each(rule.at)}
    known = {
        table
        for table, path in fields
        if table in COLUMNS
        and table not in (own, *NAME_ANYTHING)
        and role(table) in ("resource", "part")
        and catalog().tables[table].parent != own
        and not table.startswith(("aws_docdb_", "aws_neptune_"))
        and not globs.matcher(globs_for(table, FACTS.meanings.mention))(path)
    }
    assert known - users(kind) - {PREFIX + name for name in kind.not_needed} == set()


@pytest.mark.parametrize(
    ("pattern", "narrows"),
    [
        ("key_name", True),
        ("aws_ec2_instances.key_name", True),
        ("placement.HostId", True),
        ("aws_ec2_*.placement[].x", True),
        ("*password*", True),
        ("sse_description", True),
        ("*description", True),
        ("*.*description", True),
        ("description", False),
        ("*.Description", False),
        ("*.Tags.*", False),
        ("tags", False),
        ("*.tags", False),
        ("aws_ec2_instances.tags.Owner", False),
        ("aws_s3_buckets.*", False),
        ("user_data", False),
        ("key", False),
    ],
)
def test_which_skipped_columns_could_hide_a_use(pattern, narrows):
    columns = ("_cq_source_name", "description", "key_name", "placement", "sse_description", "tags")
    assert bool(narrowed_tables([Layout("aws_ec2_instances", columns, columns)], [pattern])) == narrows
