"""What must hold for any policies. They are drawn at random, from a seed."""

import random
from copy import deepcopy

import psycopg
import pytest

from tests.analyses.access.estate import OUTSIDER, Estate, aws, statement, verdicts

RANK = {None: 0, "conditional": 1, "allowed": 2}
ACTIONS = ["*", "s3:*", "s3:Get*", "s3:ListBucket", "sqs:*", "sqs:SendMessage", "kms:*", "kms:Decrypt", "sts:*"]
ASKED = {
    "s3": ["s3:GetObject", "s3:ListBucket"],
    "sqs": ["sqs:SendMessage"],
    "kms": ["kms:Decrypt"],
    "iam": ["sts:AssumeRole"],
}
RESOURCES = ["*", "*", "*", "arn:aws:s3:::*", "arn:aws:s3:::*/a/*", "arn:aws:s3:::*/${aws:username}", "*-1?"]
CONDITIONS = [
    *[None] * 7,
    {"Bool": {"aws:MultiFactorAuthPresent": "true"}},
    {"BoolIfExists": {"aws:MultiFactorAuthPresent": "false"}},
    {"NotIpAddress": {"aws:SourceIp": "203.0.113.0/24"}},
    {"StringEquals": {"aws:SourceVpce": "vpce-1"}},
    {"StringEquals": {"aws:PrincipalTag/team": "red"}},
    {"StringNotEquals": {"aws:PrincipalAccount": "100000000001"}},
    {"StringEquals": {"aws:PrincipalAccount": "100000000002"}},
]


def draw(chance, effect=None, principals=None):
    effect = effect or chance.choice(["Allow"] * 5 + ["Deny"])
    elements = {"NotAction": "s3:*"} if chance.random() < 0.1 else {}
    if principals:
        named = aws(*chance.sample(principals, 2))
        elements |= {"NotPrincipal": named} if effect == "Deny" and chance.random() < 0.3 else {"principal": named}
    return statement(
        effect, chance.choice(ACTIONS), chance.choice(RESOURCES), when=chance.choice(CONDITIONS), **elements
    )


def random_estate(chance):
    """The estate, its users and roles, and each question that can be asked of it."""
    estate = Estate()
    accounts = [estate.account(), estate.account()]
    names = [f"arn:aws:iam::{one.id}:{kind}/p{n}" for one in accounts for kind in ("user", "role") for n in range(3)]
    parties = [*names, "*", "*", OUTSIDER, *[one.root for one in accounts] * 3]

    def some(principals=None):
        return [draw(chance, principals=principals) for _ in range(chance.randint(1, 3))]

    resources = [name for name in names if ":role/" in name]
    for account in accounts:
        managed = [account.managed(*some()) for _ in range(4)] + [f"arn:aws:iam::{account.id}:policy/missing"]
        group = account.group(*some())
        for number in range(3):
            for make, more in (
                (account.user, {"groups": [group] * (number % 2)}),
                (account.role, {"trust": some(parties)}),
            ):
                boundary = chance.choice([None] * 12 + managed)
                tags = {"team": chance.choice(["red", "blue"])}
                make(
                    *some(),
                    name=f"p{number}",
                    managed=chance.sample(managed, number % 2),
                    boundary=boundary,
                    tags=tags,
                    **more,
                )
        resources += [make(*some(parties)) for make in (account.bucket, account.queue, account.key) * 2]
    return estate, names, [(arn, action) for arn in resources for action in ASKED[arn.split(":")[2]]]


def who_can(dsn, questions, **options):
    with psycopg.connect(dsn) as connection:
        return {
            (principal, *question): verdict
            for question in questions
            for principal, verdict in verdicts(connection, *question, **options).items()
        }


def can(dsn, principals, questions, via_roles):
    found = {}
    with psycopg.connect(dsn) as connection:
        for principal in principals:
            select = "select identifier, actions, conditional_actions from awsrel_can(%s, via_roles => %s)"
            for arn, always, sometimes in connection.execute(select, [principal, via_roles]):
                for action in sometimes:
                    found.setdefault((principal, arn, action), "conditional")
                found |= {(principal, arn, action): "allowed" for action in always}
    return {key: verdict for key, verdict in found.items() if key[1:] in questions}


@pytest.fixture(scope="module", params=range(3))
def drawn(request, new_database):
    estate, principals, questions = random_estate(random.Random(request.param))
    return estate, estate.sync(new_database(f"access_drawn_{request.param}")), principals, questions


@pytest.mark.parametrize("via_roles", [False, True])
def test_who_can_and_can_agree(drawn, via_roles):
    _, dsn, principals, questions = drawn
    listed = {key: found for key, found in who_can(dsn, questions, via_roles=via_roles).items() if key[0] in principals}
    assert set(listed.values()) == {"allowed", "conditional"}
    assert can(dsn, principals, questions, via_roles) == listed


def test_shared_and_who_can_agree_on_an_outside_account(drawn):
    _, dsn, _, questions = drawn
    with psycopg.connect(dsn) as connection:
        shared = {arn for (arn,) in connection.execute("select identifier from awsrel_shared()")}
    reached = who_can(dsn, questions, for_principal=OUTSIDER)
    assert set() < {arn for (_, arn, _), verdict in reached.items() if verdict != "denied"} <= shared


def test_adding_a_deny_never_grants(drawn, dsn):
    estate, before_dsn, principals, questions = drawn
    estate, chance = deepcopy(estate), random.Random(0)
    for rows in estate.rows.values():
        for row in rows:
            for column, cell in row.items():
                if isinstance(cell, dict) and "Statement" in cell:
                    is_identity = column in ("policy_document", "document_json")
                    cell["Statement"].append(draw(chance, "Deny", None if is_identity else [*principals, "*"]))
    before, after = who_can(before_dsn, questions), who_can(estate.sync(dsn), questions)
    assert after != before
    # A party that only the new deny names had this access before too, as one of the public.
    assert [key for key in after if RANK[after[key]] > RANK[before.get(key, before.get(("*", *key[1:])))]] == []
