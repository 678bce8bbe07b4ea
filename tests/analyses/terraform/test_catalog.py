"""catalog/terraform agrees with what is known of CloudQuery's tables."""

import json
import tomllib
from importlib.resources import files

from awsrel_pg.analyses.terraform.catalog import (
    Part,
    Whole,
    children,
    counted_lists,
    derived_fields,
    field_matcher,
    types,
)
from awsrel_pg.rules.roles import role_of
from awsrel_pg.rules.templates import Template
from tests.support.rows import catalog

CATALOG = files("awsrel_pg") / "catalog"
COLUMNS = json.loads((CATALOG / "generated/columns.json").read_text(encoding="utf-8"))
WHOLES = [kind for kind in types().values() if isinstance(kind, Whole)]
PARTS = [kind for kind in types().values() if isinstance(kind, Part)]


def with_other_role(tables, role):
    return [table for table in tables if table not in COLUMNS or role_of(table, catalog(), {}) != role]


def test_no_type_is_both_a_whole_resource_and_a_part():
    wholes, parts = (
        tomllib.loads((CATALOG / f"terraform/{name}.toml").read_text(encoding="utf-8"))
        for name in ("resources", "parts")
    )
    assert wholes.keys() & parts.keys() == set()
    assert len(wholes) >= 200


def test_a_whole_type_is_in_a_table_of_resources():
    """A part's row would give its parent, and deleting the part would read as deleting that."""
    assert all(kind.table for kind in WHOLES)
    tables = [
        table for kind in WHOLES for table in (*kind.table, *kind.followers, *kind.only_follower, *kind.pinned_by)
    ]
    assert with_other_role([*tables, *derived_fields().values()], "resource") == []


def test_child_tables_and_what_they_use_are_known():
    assert {table for name, child in children().items() for table in (name, child.parent, *child.uses)} <= set(COLUMNS)


def test_inline_tables_are_parts():
    assert with_other_role([table for kind in WHOLES for table in kind.inline], "part") == []


def test_a_parts_parent_is_a_known_table_spelt_from_attributes():
    assert all(kind.of or kind.harmless for kind in PARTS)
    for kind in PARTS:
        for table, templates in kind.of.items():
            assert table in COLUMNS
            assert all(Template(template).columns for template in templates)


def test_each_field_of_a_part_starts_with_a_known_column():
    known = [f"{table}.{column.rstrip('[]{}')}" for table, columns in COLUMNS.items() for column in columns.split()]
    for field in {field for kind in PARTS for field in kind.fields}:
        table_and_column = ".".join(field.partition("[")[0].split(".")[:2])
        assert any(map(field_matcher((table_and_column,)), known)), field


def test_a_counted_list_is_a_column_that_some_part_sets():
    fields = [f"aws_{field}" for kind in PARTS for field in kind.fields]
    for table, columns in counted_lists().items():
        for column in columns:
            assert any(field.startswith(f"{table}.{column}") for field in fields), (table, column)
