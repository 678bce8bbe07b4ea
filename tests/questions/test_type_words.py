"""One vocabulary for the types of resource, in SQL and in Python."""

import psycopg
import pytest

from awsrel_pg.questions.naming import type_name
from awsrel_pg.rules.load import load_catalog
from awsrel_pg.rules.type_words import tables_named

TABLES = [table for table in load_catalog().tables if "*" not in table]


def named(dsn, word):
    with psycopg.connect(dsn) as connection:
        return connection.execute("select awsrel_tables_named(%s)", [word]).fetchone()[0]


@pytest.mark.parametrize(
    ("word", "tables"),
    [
        ("aws_iam_roles", ["aws_iam_roles"]),
        ("iam_roles", ["aws_iam_roles"]),
        ("IAM role", ["aws_iam_roles"]),
        ("security-group", ["aws_ec2_security_groups"]),
        ("Elastic IPs", ["aws_ec2_eips"]),
        ("eks_clusters", ["aws_eks_clusters"]),  # known, though not synced
        ("hosted_zone", ["aws_route53_hosted_zones"]),
        ("event_buses", ["aws_eventbridge_event_buses"]),
    ],
)
def test_a_word_names_the_same_tables_in_sql_and_python(day1, word, tables):
    assert (named(day1, word), tables_named(word, TABLES)) == (tables, tables)


def test_a_kind_of_unused_names_its_table_and_a_last_word_names_several(day1):
    assert named(day1, "addresses") == ["aws_ec2_eips"]
    assert {"aws_rds_clusters", "aws_ecs_clusters"} < set(named(day1, "clusters"))


def test_every_name_that_is_printed_can_be_typed(day1):
    with psycopg.connect(day1) as connection:
        lost = "select t from unnest(%s::text[]) t where t <> all(awsrel_tables_named(awsrel_type_name(t)))"
        assert connection.execute(lost, [TABLES]).fetchall() == []


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("secruity_groups", "Did you mean aws_ec2_security_groups"),
        ("rds", "Give one of that service's tables: aws_rds_"),
        ("zzz", "Give one such as"),
        ("", "Give one such as"),
    ],
)
def test_an_unknown_word_is_refused_by_name(day1, word, advice):
    with pytest.raises(psycopg.Error, match=f'is called "{word}". {advice}') as refusal:
        named(day1, word)
    assert refusal.value.sqlstate == "AW002"


def test_type_names():
    wanted = {
        "aws_lambda_functions": "Lambda function",
        "aws_iam_policies": "IAM policy",
        "aws_kms_aliases": "KMS alias",
        "aws_eventbridge_event_buses": "EventBridge event bus",
        "aws_glue_databases": "Glue database",
        "aws_elasticache_serverless_caches": "ElastiCache serverless cache",
        "my_own_things": "my_own_things",
    }
    assert {table: type_name(table) for table in wanted} == wanted
