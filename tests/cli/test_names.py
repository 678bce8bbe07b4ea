"""What things are called at the terminal."""

import pytest

from awsrel_pg.cli import names
from awsrel_pg.cli.terminal import say


@pytest.mark.parametrize(
    ("table", "identifier", "name", "wanted"),
    [
        ("aws_lambda_functions", "arn:aws:lambda:us-east-1:111122223333:function:api", "api", "Lambda function api"),
        ("aws_ec2_subnets", "arn:aws:ec2:us-east-1:111122223333:subnet/subnet-1", "web a", "subnet web a (subnet-1)"),
        ("aws_ec2_ebs_volumes", "vol-1", None, "EBS volume vol-1"),
    ],
)
def test_a_thing_is_its_type_and_name(capsys, table, identifier, name, wanted):
    say(names.thing({"table": table, "identifier": identifier, "name": name}))
    assert capsys.readouterr().out == f"{wanted}\n"


@pytest.mark.parametrize(
    ("column", "others", "wanted"),
    [
        ("config.KMSKeyArn", ["versions.kms_key_arn"], "config.KMSKeyArn"),
        ("config.KMSKeyArn", ["functions.environment.KEY"], "config.KMSKeyArn and 1 other field"),
        ("_cq_parent_id", [], "belongs to it"),
    ],
)
def test_a_field_mentions_only_the_others_that_differ(column, others, wanted):
    row = {"table": "functions", "source_table": "functions", "source_column": column}
    assert names.field(row | {"fields": [f"functions.{column}", *others]}) == wanted
