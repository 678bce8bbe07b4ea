"""catalog/questions/unused.toml against the rest of the catalog."""

import pytest

from awsrel_pg import globs
from awsrel_pg.analyses.usage import ANALYSIS
from awsrel_pg.resolve.estate import Layout
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.roles import PREFIX, globs_for, load_facts, role_of
from awsrel_pg.rules.skipped import narrowed_tables
from awsrel_pg.rules.unused import load_kinds, load_usage
from tests.catalog.models import COLUMNS
from tests.support.rows import catalog
from tools.examples import read_examples

# Tables and fields that can name a resource of any kind.
NAME_ANYTHING = ("aws_cloudwatch_alarms", "aws_cloudformation_stack_resources", "aws_shield_protections")


def role(table):
    return role_of(table, catalog(), {})


def users(kind):
    return {PREFIX + name for names in (*kind.used_by, *kind.also_used_by) for name in names.split("|")}


@pytest.mark.parametrize("kind", load_kinds().values(), ids=load_kinds())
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
        and not globs.matcher(globs_for(table, load_facts().meanings.mention))(path)
    }
    assert known - users(kind) - {PREFIX + name for name in (*kind.not_needed, *kind.observers)} == set()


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


def test_every_sign_names_kinds_tables_and_columns_that_exist():
    usage = load_usage()
    assert {kind for sign in usage.signs for kind in sign.kinds} | set(usage.fields) <= set(load_kinds())
    assert {sign.named_in for sign in usage.signs} - {""} == set(usage.lists)
    assert [sign for sign in usage.signs if (sign.verdict == "unsure") != bool(sign.why)] == []
    assert all(column in COLUMNS[PREFIX + table] for table, column in usage.newer_columns.items())
    unknown = {
        column for reader in ANALYSIS.readers() for column in reader.optional if column not in COLUMNS[reader.table]
    }
    # AWS added service_managed after the catalog's newest plugin.
    assert unknown == {"service_managed"}
