"""Condition operators, variables and wildcards, as the IAM User Guide describes them."""

import pytest

from tests.analyses.access.estate import Estate, allow, deny, policy, unique_id, verdicts

ALLOWED, CONDITIONAL, DENIED = "allowed", "conditional", "denied"
SEND = "sqs:SendMessage"
TEAM, LEVEL, ABSENT = "aws:PrincipalTag/team", "aws:PrincipalTag/level", "aws:PrincipalTag/absent"
IP, VPCE, MFA, NOW = "aws:SourceIp", "aws:SourceVpce", "aws:MultiFactorAuthPresent", "aws:CurrentTime"
PATHS, AGE = "aws:PrincipalOrgPaths", "aws:MultiFactorAuthAge"

ESTATE = Estate()
MANAGER, A = ESTATE.account(), ESTATE.account()
ESTATE.organization("o-ours123456", [MANAGER.id, A.id])
QUEUE = A.queue(name="red_jobs-1", tags={"Owner": "Red"})
TAGS = {"Team": "Red", "level": "3", "wild": "*", "queue": "red_jobs-1"}


def when(operator, key, *values):
    return {operator: {key: list(values)}}


def given(*condition):
    return allow(when=when(*condition))


def unless(*condition):
    return deny(when=when(*condition))


ONE_CONDITION = [
    (ALLOWED, "StringEquals", TEAM, "Blue", "Red"),
    (DENIED, "StringEquals", TEAM, "red"),
    (DENIED, "StringEquals", TEAM, "R*"),
    (DENIED, "StringEquals", TEAM, "R%"),
    (DENIED, "StringEquals", TEAM),
    (ALLOWED, "StringEquals", "AWS:principaltag/TEAM", "Red"),
    (ALLOWED, "StringEqualsIgnoreCase", TEAM, "rED"),
    (DENIED, "StringNotEqualsIgnoreCase", TEAM, "rED"),
    (DENIED, "StringNotEquals", TEAM, "Blue", "Red"),
    (ALLOWED, "StringNotEquals", TEAM, "Blue", "Green"),
    (ALLOWED, "StringLike", TEAM, "R?d"),
    (DENIED, "StringLike", TEAM, "R_d"),
    (DENIED, "StringLike", TEAM, "Red\\"),
    (DENIED, "StringNotLike", TEAM, "*e*"),
    (DENIED, "StringEquals", ABSENT, "x"),
    (DENIED, "StringLike", ABSENT, "*"),
    (ALLOWED, "StringNotEquals", ABSENT, "x"),
    (ALLOWED, "StringEqualsIfExists", ABSENT, "x"),
    (DENIED, "StringEqualsIfExists", TEAM, "x"),
    (ALLOWED, "ForAllValues:StringEquals", ABSENT, "x"),
    (DENIED, "ForAnyValue:StringEquals", ABSENT, "x"),
    (DENIED, "ForAnyValue:StringNotEquals", ABSENT, "x"),
    (ALLOWED, "ForAnyValue:StringEqualsIfExists", ABSENT, "x"),
    (ALLOWED, "ForAnyValue:StringLike", PATHS, "o-ours123456/r-aaaa/ou-aaaa-11111111/*"),
    (DENIED, "ForAnyValue:StringEquals", PATHS, "o-ours123456/r-aaaa/"),
    (DENIED, "ForAllValues:StringNotLike", PATHS, "o-ours123456/*"),
    (ALLOWED, "Null", ABSENT, "true"),
    (ALLOWED, "Null", TEAM, False),
    (DENIED, "Null", TEAM, True),
    (ALLOWED, "Bool", "aws:SecureTransport", True),
    (DENIED, "Bool", "aws:SecureTransport", "False"),
    (ALLOWED, "NumericEquals", LEVEL, 3),
    (ALLOWED, "NumericEquals", LEVEL, "3.0"),
    (DENIED, "NumericNotEquals", LEVEL, 3),
    (ALLOWED, "NumericLessThan", LEVEL, 10),
    (DENIED, "NumericLessThan", LEVEL, 3),
    (ALLOWED, "NumericLessThanEquals", LEVEL, 3),
    (DENIED, "NumericGreaterThan", LEVEL, 3),
    (ALLOWED, "NumericGreaterThanEquals", LEVEL, 3),
    (DENIED, "NumericEquals", TEAM, 3),
    (CONDITIONAL, "NumericLessThan", AGE, 3600),
    (DENIED, "DateLessThan", NOW, "2020-06-30T23:59:59Z"),
    (DENIED, "DateEquals", NOW, "2020-06"),
    (DENIED, "DateLessThanEquals", "aws:EpochTime", 1600000000),
    (ALLOWED, "DateGreaterThan", NOW, "2020"),
    (ALLOWED, "DateNotEquals", NOW, "2020-04-01T00:00:00+02:00"),
    (CONDITIONAL, "DateLessThan", NOW, "2999-01-01"),
    (CONDITIONAL, "DateGreaterThanEquals", NOW, "2999-01-01T00:00Z"),
    (CONDITIONAL, "DateLessThan", "aws:TokenIssueTime", "2020-01-01"),
    (CONDITIONAL, "DateLessThan", NOW, "next week"),
    (ALLOWED, "ArnEquals", "aws:PrincipalArn", "arn:aws:iam::*:user/*"),
    (DENIED, "ArnNotLike", "aws:PrincipalArn", f"arn:aws:iam::{A.id}:*"),
    (DENIED, "ArnLike", "aws:SourceArn", "arn:aws:sns:*:*:*"),
    (CONDITIONAL, "BinaryEquals", "some:key", "QmluYXJ5"),
    (CONDITIONAL, "IpAddress", IP, "203.0.113.7", "2001:db8::/32"),
    (CONDITIONAL, "IpAddress", IP, "not an address"),
    (CONDITIONAL, "IpAddress", TEAM, "10.0.0.0/8"),
    (CONDITIONAL, "StringEquals", "newservice:NewKey", "x"),
    (CONDITIONAL, "SomeNewOperator", TEAM, "Red"),
    (ALLOWED, "StringEquals", "aws:RequestedRegion", "us-east-1"),
    (ALLOWED, "StringEquals", "aws:PrincipalType", "User"),
    (ALLOWED, "StringEquals", "aws:ResourceTag/owner", "${aws:PrincipalTag/team}"),
    (DENIED, "StringLike", "aws:ResourceTag/owner", "${aws:PrincipalTag/wild}"),
    (ALLOWED, "StringEquals", "aws:PrincipalTag/wild", "${*}"),
    (DENIED, "StringLike", TEAM, "${*}"),
    (DENIED, "StringEquals", TEAM, "${aws:PrincipalTag/absent}"),
    (ALLOWED, "StringNotEquals", TEAM, "${aws:PrincipalTag/absent}"),
    (ALLOWED, "StringEquals", TEAM, "${aws:PrincipalTag/absent, 'Red'}"),
    (CONDITIONAL, "StringEquals", TEAM, "${aws:SourceIdentity}"),
    (DENIED, "StringEquals", TEAM, "x${aws:SourceIdentity}"),
    (ALLOWED, "StringEquals", "aws:ResourceAccount", "${aws:PrincipalAccount}"),
    (ALLOWED, "StringEquals", "aws:ResourceOrgID", "${aws:PrincipalOrgID}"),
]

SEVERAL_STATEMENTS = {
    "every key must match": (DENIED, allow(when={"StringEquals": {TEAM: "Red", LEVEL: "4"}})),
    "a known failure settles an unknown": (DENIED, allow(when=when("Bool", MFA, True) | when("Null", TEAM, True))),
    "a deny that may apply": (CONDITIONAL, allow(), unless("BoolIfExists", MFA, False)),
    "a deny that has expired": (ALLOWED, allow(), unless("DateLessThan", NOW, "2020-01-01")),
    "with or without MFA": (ALLOWED, given("Bool", MFA, True), given("BoolIfExists", MFA, False)),
    "MFA may be absent": (CONDITIONAL, given("Bool", MFA, True), given("Bool", MFA, False)),
    "a deny takes all back": (DENIED, given("StringEquals", VPCE, "vpce-1"), unless("StringNotEquals", VPCE, "vpce-2")),
    "a deny leaves some": (CONDITIONAL, given("StringLike", VPCE, "vpce-*"), unless("StringNotEquals", VPCE, "vpce-2")),
    "a wider range is denied": (DENIED, given("IpAddress", IP, "10.1.0.0/16"), unless("IpAddress", IP, "10.0.0.0/8")),
    "a narrower one": (CONDITIONAL, given("IpAddress", IP, "10.0.0.0/8"), unless("IpAddress", IP, "10.0.0.0/9")),
    "every address": (DENIED, given("IpAddress", IP, "0.0.0.0/0"), unless("IpAddress", IP, "0.0.0.0/0", "::/0")),
    "an endpoint has no source address": (
        DENIED,
        given("StringEquals", VPCE, "vpce-1"),
        unless("NotIpAddress", IP, "203.0.113.0/24"),
    ),
    "disjoint numbers": (DENIED, given("NumericLessThan", AGE, 60), unless("NumericLessThan", AGE, 61)),
    "overlapping numbers": (CONDITIONAL, given("NumericLessThan", AGE, 61), unless("NumericLessThan", AGE, 60)),
    "patterns that one text fits": (
        CONDITIONAL,
        given("StringLike", "s3:prefix", "a*"),
        unless("StringNotLike", "s3:prefix", "*b"),
    ),
    "a key with several values": (
        CONDITIONAL,
        given("ForAnyValue:StringEquals", "aws:TagKeys", "a"),
        unless("ForAllValues:StringNotEquals", "aws:TagKeys", "b"),
    ),
    "two secrets": (
        DENIED,
        given("StringEquals", "aws:Referer", "one"),
        unless("StringNotEquals", "aws:Referer", "two"),
    ),
    "one secret": (
        CONDITIONAL,
        given("StringEquals", "aws:Referer", "one"),
        unless("StringNotEquals", "aws:Referer", "one"),
    ),
    "too many cases to try": (
        CONDITIONAL,
        *(given("StringEquals", f"key:{number // 2}", str(number)) for number in range(30)),
    ),
    "an action in any case": (ALLOWED, allow("SQS:sendMESS?GE")),
    "one of several services": (ALLOWED, allow(["s3:Get*", "sqs:Send*", "sns:*"])),
    "NotAction": (ALLOWED, allow(NotAction=["iam:*", "sqs:Delete*"])),
    "NotAction leaves it out": (DENIED, allow(NotAction="sqs:*")),
    "a deny of all else": (DENIED, allow(), deny(NotAction="s3:*")),
    "a resource in another case": (DENIED, allow(resource=QUEUE.replace("red", "Red"))),
    "an underscore is itself": (DENIED, allow(resource=QUEUE.replace("-1", "_1"))),
    "a short ARN": (ALLOWED, allow(resource="arn:aws:sqs")),
    "NotResource": (ALLOWED, allow(NotResource="arn:aws:s3:::*")),
    "NotResource leaves it out": (DENIED, allow(NotResource=QUEUE)),
    "a variable in a resource": (ALLOWED, allow(resource="arn:aws:sqs:*:*:${aws:PrincipalTag/queue}")),
    "a tag is not a wildcard": (DENIED, allow(resource="arn:aws:sqs:*:*:${aws:PrincipalTag/wild}")),
    "a variable with no value": (DENIED, allow(resource="arn:aws:sqs:*:*:*${aws:PrincipalTag/absent}")),
    "one in NotResource": (DENIED, allow(), deny(NotResource="arn:aws:sqs:*:*:*${aws:PrincipalTag/absent}")),
}

EXPECTED = {
    " ".join(map(str, condition)): (A.user(given(*condition), tags=TAGS), verdict)
    for verdict, *condition in ONE_CONDITION
} | {name: (A.user(*statements, tags=TAGS), verdict) for name, (verdict, *statements) in SEVERAL_STATEMENTS.items()}

for version in ("2008-10-17", None):
    old = policy(allow(resource="arn:aws:sqs:*:*:${aws:PrincipalTag/queue}"), version=version)
    EXPECTED[f"no variables in version {version}"] = A.user(inline=old, tags=TAGS), DENIED
EXPECTED["a lone statement"] = A.user(inline={"Statement": allow()}), ALLOWED
for name, ending, verdict in [("any", ":*", ALLOWED), ("one", ":bob", CONDITIONAL), ("no", "X:*", DENIED)]:
    own_id = unique_id(f"arn:aws:iam::{A.id}:role/{name}")
    EXPECTED[f"{name} session"] = A.role(given("StringLike", "aws:userid", own_id + ending), name=name), verdict
EXPECTED["a role has no user name"] = A.role(given("StringLike", "aws:username", "*")), DENIED


@pytest.fixture(scope="module")
def senders(synced):
    return verdicts(synced, QUEUE, SEND)


@pytest.mark.parametrize("case", EXPECTED)
def test_verdict(synced, senders, case):
    principal, verdict = EXPECTED[case]
    assert senders.get(principal, DENIED) == verdict
    assert verdicts(synced, QUEUE, SEND, for_principal=principal) == {principal: verdict}


B = ESTATE.account()
STORE = B.bucket(name="store", tags={"team": "Red"})
READERS = {
    "all": B.user(allow("s3:GetObject", "arn:aws:s3:::sto*")),
    "reports": B.user(allow("s3:GetObject", f"{STORE}/reports/*")),
    "csv": B.user(allow("s3:GetObject", f"{STORE}/*.csv")),
    "but_reports": B.user(allow("s3:GetObject", f"{STORE}/*"), deny(resource=f"{STORE}/reports/*")),
    "taken_back": B.user(allow("s3:GetObject", f"{STORE}/reports/2024/*"), deny(resource=f"{STORE}/reports/*")),
    "home": B.user(allow("s3:GetObject", STORE + "/${aws:username}/*"), name="ann"),
    "bucket_only": B.user(allow("s3:GetObject", STORE)),
    "other_bucket": B.user(allow("s3:GetObject", f"{STORE}2/*")),
    "by_tag": B.user(allow("s3:GetObject", when=when("StringEquals", "aws:ResourceTag/team", "Red"))),
    "by_other_tag": B.user(allow("s3:GetObject", when=when("StringEquals", "aws:ResourceTag/team", "Blue"))),
}


@pytest.mark.parametrize(
    ("resource", "allowed", "conditional"),
    [
        (STORE, "all", "reports csv but_reports home"),
        (f"{STORE}/*", "all", "reports csv but_reports home"),
        ("s3://store/reports/", "all reports", "csv"),
        (f"{STORE}/reports/2024/a.csv", "all reports csv", ""),
        ("s3://store/ann/50%_off.txt", "all but_reports home", ""),
    ],
)
def test_a_bucket_stands_for_its_objects(synced, resource, allowed, conditional):
    expected = dict.fromkeys(allowed.split(), ALLOWED) | dict.fromkeys([*conditional.split(), "by_tag"], CONDITIONAL)
    assert verdicts(synced, resource, "s3:GetObject") == {READERS[name]: verdict for name, verdict in expected.items()}


def test_the_conditions_are_those_left_to_the_request(synced):
    select = "select conditions from awsrel_who_can(%s, %s, %s)"
    assert synced.execute(select, [STORE, "s3:GetObject", READERS["but_reports"]]).fetchone() == (
        [f"unless the resource is {STORE}/reports/*"],
    )
    assert synced.execute(select, [QUEUE, SEND, EXPECTED["a narrower one"][0]]).fetchone() == (
        ["if IpAddress aws:SourceIp 10.0.0.0/8", "unless IpAddress aws:SourceIp 10.0.0.0/9"],
    )
