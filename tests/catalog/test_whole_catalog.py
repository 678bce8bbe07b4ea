"""Every fact in the catalog refers to something that CloudQuery's tables and AWS's models have."""

from collections import Counter

import pytest

from awsrel_pg import globs
from awsrel_pg.rules.check import faults
from awsrel_pg.rules.facts import each
from awsrel_pg.rules.paths import FieldPath
from awsrel_pg.rules.templates import Field, Template
from tests.catalog.models import COLUMNS, NOT_IN_THE_MODELS, leads_to_text
from tests.support.rows import catalog


def tables_named(pattern):
    return list(filter(globs.matcher([pattern]), COLUMNS))


def absolute(path, at):
    """A path's column and steps from the row, given the path of the value that its rule matched."""
    if path.column:
        return path.column, path.steps
    steps, levels = list(at.steps), path.levels_up
    while levels and steps:
        levels -= steps.pop().key is not None
    return at.column, steps + path.steps


def paths_of(facts):
    """Each path that a table's names and rules read, as a column and steps."""
    yield from (absolute(FieldPath(text), None) for text in each(facts.unscanned))
    for texts in [*facts.names.values(), facts.identifier]:
        yield from (absolute(field.path, None) for text in each(texts) for field in Template(text).fields)
    for rule in facts.refs:
        fields = [field for text in (rule.value, rule.account, rule.region, rule.by) for field in Template(text).fields]
        fields += Template(rule.exact.value).fields if rule.exact else []
        fields += map(Field, [*rule.when, *rule.unless])
        for at in map(FieldPath, each(rule.at)):
            yield at.column, at.steps
            yield from (absolute(field.path, at) for field in fields if field.path)


def spelled(column, steps):
    return column + "".join("[]" if step.key is None else f".{step.key}" for step in steps)


def unconfirmed_paths():
    for pattern, facts in catalog().tables.items():
        for column, steps in paths_of(facts):
            tables = [table for table in tables_named(pattern) if column in COLUMNS[table]]
            if steps and not any(leads_to_text(table, column, steps) for table in tables):
                yield f"{pattern}.{spelled(column, steps)}"


def test_the_catalog_has_no_faults():
    assert list(faults(catalog(), catalog())) == []


def test_every_table_and_column_is_in_a_table_list():
    missing = []
    for pattern, facts in catalog().tables.items():
        listed = set().union(*(COLUMNS[table] for table in tables_named(pattern)))
        named = {facts.own_arn, facts.id_column, *each(facts.not_context)}
        named |= set() if "{" in facts.identifier else {facts.identifier}
        named |= {column for column, _ in paths_of(facts)}
        named |= {column for form in facts.forms if not isinstance(form, str) for column in form.key}
        missing += [f"{pattern}.{column}" for column in named - listed - {""}] if listed else [pattern]
    assert missing == []


def test_every_json_path_is_in_the_models():
    paths = set(unconfirmed_paths())
    assert sorted(path for path in paths if not globs.matcher(NOT_IN_THE_MODELS)(path)) == []


@pytest.mark.parametrize(
    ("text", "exists"),
    [
        ("launch_template_data.IamInstanceProfile.Name", True),
        ("launch_template_data.**.KmsKeyId", True),
        ("launch_template_data.IamInstanceProfile", False),
        ("launch_template_data.IamInstanceProfile.name", False),
        ("launch_template_data.BlockDeviceMappings.Ebs.KmsKeyId", False),
        ("launch_template_data.BlockDeviceMappings[Device=xvda].Ebs.KmsKeyId", False),
    ],
)
def test_the_walk_through_the_models_tells_real_paths_from_near_misses(text, exists):
    path = FieldPath(text)
    assert leads_to_text("aws_ec2_launch_template_versions", path.column, path.steps) == exists


def test_every_kind_of_name_is_looked_up_somewhere():
    known = catalog()
    users = [*known.urls, *(option for options in known.choices.values() for option in options)]
    for facts in known.tables.values():
        users += [*facts.refs, *(form for form in facts.forms if not isinstance(form, str))]
    exact = [rule.exact for facts in known.tables.values() for rule in facts.refs if rule.exact]
    looked_up = {user.to for user in (*users, *exact)} | {one.within for one in exact}
    assert set(known.tables_by_kind()) - looked_up == {"account", "region", "host"}


def test_only_two_services_share_an_id_prefix():
    primary = (facts for facts in catalog().tables.values() if not facts.secondary)
    prefixes = Counter(prefix for facts in primary for prefix in each(facts.id_prefix))
    assert [prefix for prefix, tables in prefixes.items() if tables > 1] == ["fs"]  # EFS and FSx
