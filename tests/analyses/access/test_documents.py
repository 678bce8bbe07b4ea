"""Reading documents in each shape that they are synced in, and what they tell the questions about topology."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awsrel_pg.analyses.access.documents import MAX_DOCUMENT_CHARACTERS, normalise, read_document
from awsrel_pg.analyses.access.readers import readers
from awsrel_pg.rules.load import load_catalog
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, deny, policy

TEXT = json.dumps(policy(allow("s3:GetObject", "arn:aws:s3:::b/*")))


@pytest.mark.parametrize(
    "cell", [json.dumps(TEXT), quote(TEXT), json.dumps(quote(TEXT)), json.dumps(TEXT)[1:-1], f"\ufeff {TEXT}\r\n"]
)
def test_each_encoding_gives_the_same_document(cell):
    assert read_document(cell, False) == read_document(TEXT, False)
    assert read_document(cell, False).problem is None


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        (TEXT[:-5], "it is not a JSON object"),
        ('{"Version": "2012-10-17"}', "it has no Statement"),
        ("[" * 5000, "it is nested too deeply"),
        (" " * MAX_DOCUMENT_CHARACTERS + TEXT, "it is longer than 1,000,000 characters"),
        (json.dumps(policy(allow(), allow(resource=None))), "in statement 2, it has no Resource"),
        (json.dumps(policy(allow(action=[{}]))), "in statement 1, its Action holds something other than text"),
        (json.dumps(policy(allow(when={"Bool": 1}))), "in statement 1, its Condition is not an object of operators"),
    ],
    ids=lambda text: text[-30:],
)
def test_problems(cell, problem):
    assert read_document(cell, False).problem == problem


def test_the_key_does_not_depend_on_a_secret():
    keys = {normalise(policy(allow(when={"StringEquals": {"sts:ExternalId": one}})), False).key for one in "ab"}
    assert len(keys) == 1


WORDS = st.sampled_from(
    ["Effect", "Action", "NotAction", "Principal", "NotPrincipal", "AWS", "Service", "Condition", "Sid", "Allow", "*",
     "DateLessThan", "IpAddress", "Null", "aws:SourceIp", "aws:SourceArn", "aws:userid", "arn:",
     "arn:aws:iam:::role/", "${"]
)  # fmt: skip
VALUES = st.recursive(
    WORDS | st.text(max_size=5) | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(WORDS, VALUES, max_size=2), st.booleans())
def test_no_statement_raises(changes, has_principals):
    document = normalise(policy(allow(principal="*") | changes), has_principals)
    assert bool(document.key) == bool(document.statements)


def test_every_table_that_is_read_is_one_that_cloudquery_has():
    assert {reader.table for reader in readers()} <= load_catalog().tables.keys()


def test_names_gone_names_and_malformed_policies(db, dsn):
    def sync(time, *doomed):
        estate = Estate()
        a = estate.account()
        named, by_wildcard, itself = (a.bucket(name=name) for name in ("named", "wild", "itself"))
        a.add("s3_bucket_policies", bucket_arn=itself, policy_json=policy(deny(resource=f"{itself}/*", principal="*")))
        for name in doomed:
            a.bucket(name=name)
        role = a.role(
            allow(resource=[f"{named}/logs/*", f"{by_wildcard}*", "arn:aws:s3:::doomed", "arn:aws:s3:::theirs"]),
            name="x/r",
        )
        session = f"arn:aws:sts::{a.id}:assumed-role/r/s"
        gone, foreign = (f"arn:aws:iam::{account}:role/gone" for account in (a.id, OUTSIDER))
        a.queue(allow(principal=aws(session, gone, foreign)))
        a.queue(body={"Statement": "none"}, name="bad")
        estate.sync(dsn, time=time)
        return named, by_wildcard, itself, role, gone

    sync("2024-03-01 01:00:00", "doomed")
    named, by_wildcard, itself, role, gone = sync("2024-03-02 01:00:00")
    for arn, expected in [
        (named, [("aws_iam_role_policies", "Resource")]),
        (role, [("aws_sqs_queues", "Principal")]),
        (by_wildcard, []),
        (itself, []),
    ]:
        assert (
            db.execute("select row_table, element from awsrel_policies_naming(%s, null)", [arn]).fetchall() == expected
        )
        assert db.execute("select awsrel_is_named_in_policy(%s)", [arn]).fetchone() == (bool(expected),)
    assert dict(db.execute("select target_identifier, is_ours from awsrel_policies_naming_gone(null)").fetchall()) == {
        "arn:aws:s3:::doomed": True,
        "arn:aws:s3:::theirs": False,
        gone: True,
    }
    assert db.execute("select holder, problem from awsrel_malformed_policies(null)").fetchall() == [
        (f"arn:aws:sqs:{REGION}:100000000001:bad", "it has no Statement")
    ]
