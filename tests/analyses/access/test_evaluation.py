"""How identity policies, boundaries, resource policies, ACLs and grants combine. Each case has accounts of its own."""

import json

import pytest

from awsrel_pg.analyses.access.grants import ALL_USERS, AUTHENTICATED_USERS
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, deny, policy, root, verdicts

ALLOWED, CONDITIONAL = "allowed", "conditional"
SEND, GET, LIST, DECRYPT, ASSUME = "sqs:SendMessage", "s3:GetObject", "s3:ListBucket", "kms:Decrypt", "sts:AssumeRole"
MFA = {"Bool": {"aws:MultiFactorAuthPresent": "true"}}

ESTATE = Estate()
CASES = {}


def case(build):
    """`build` gets two accounts. It returns a resource, an action, who is allowed and who is so on a condition."""
    resource, action, allowed, *conditional = build(ESTATE.account(), ESTATE.account())
    expected = dict.fromkeys(allowed, ALLOWED) | dict.fromkeys(*conditional or [()], CONDITIONAL)
    CASES[build.__name__] = resource, action, expected, {"via_roles": build.__name__.startswith("via")}


def session(role, name):
    return f"arn:aws:sts::{role.split(':')[4]}:assumed-role/{role.rpartition('/')[2]}/{name}"


@case
def inline_managed_and_group_policies(a, b):
    sends = a.managed(allow(SEND))
    groups = [a.group(allow(SEND))], [a.group(managed=[sends])]
    a.user(allow(SEND), groups=[a.group(deny())])
    b.user(allow())
    return a.queue(), SEND, [a.role(allow(SEND)), a.role(managed=[sends]), *(a.user(groups=one) for one in groups)]


@case
def only_the_default_version_counts(a, b):
    arn = a.managed(allow("s3:*"))
    a.add(
        "iam_policy_versions", policy_arn=arn, version_id="v1", is_default_version=False, document_json=policy(allow())
    )
    a.user(managed=[arn])
    return a.queue(), SEND, []


@case
def newer_plugins_keep_default_versions_apart(a, b):
    arn = "arn:aws:iam::aws:policy/Sender"
    b.add("iam_policy_default_versions", policy_arn=arn, document_json=policy(allow(SEND)))
    return a.queue(), SEND, [a.user(managed=[arn])]


@case
def a_missing_document_may_allow_or_deny(a, b):
    missing = f"arn:aws:iam::{a.id}:policy/missing"
    a.user(deny(), managed=[missing])
    a.user(boundary=missing)
    b.user(managed=[missing])
    unsure = [a.user(managed=[missing]), a.user(allow(), managed=[missing]), a.role(allow(), boundary=missing)]
    return a.queue(), SEND, [], [*unsure, a.user(inline="not a policy")]


@case
def a_boundary_limits_and_never_grants(a, b):
    wide, narrow = a.managed(allow()), a.managed(allow("s3:*"))
    a.user(boundary=wide)
    a.user(allow(), boundary=narrow)
    return a.queue(), SEND, [a.user(allow(), boundary=wide)], [a.user(allow(), boundary=a.managed(allow(when=MFA)))]


@case
def a_boundary_limits_a_named_role_but_not_a_user_or_session(a, b):
    narrow = a.managed(allow("s3:*"))
    user, role, as_session = a.user(boundary=narrow), a.role(boundary=narrow), a.role(boundary=narrow, name="x/y")
    denied = a.user(boundary=a.managed(deny()))
    return a.queue(allow(principal=aws(user, role, denied, session(as_session, "job")))), SEND, [user], [as_session]


@case
def naming_the_account_only_delegates(a, b):
    a.user()
    b.user()
    return a.queue(allow(principal=aws(a.root, b.id))), SEND, [a.user(allow()), b.user(allow())]


@case
def across_accounts_both_sides_must_allow(a, b):
    named, limited = b.user(), b.user(allow(), boundary=b.managed(allow("s3:*")))
    b.user(allow())
    both = b.role(allow())
    return a.queue(allow(principal=aws(named, limited, both))), SEND, [both]


@case
def a_deny_of_an_account_catches_its_principals(a, b):
    a.user(allow())
    return a.queue(deny(principal=aws(a.root))), SEND, []


@case
def not_principal_exempts_only_those_it_names(a, b):
    named, bounded, role = a.user(allow()), a.user(allow(), boundary=a.managed(allow())), a.role(allow())
    a.user(allow())
    return a.queue(deny(NotPrincipal=aws(a.root, named, bounded, role, session(role, "audit")))), SEND, [named], [role]


@case
def a_key_needs_its_own_policy(a, b):
    a.user(allow())
    named = a.role()
    return a.key(allow(principal=aws(named))), DECRYPT, [named]


@case
def a_key_may_delegate(a, b):
    a.user()
    return a.key(allow(principal=aws(a.root))), DECRYPT, [a.user(allow())]


@case
def a_key_whose_policy_is_missing(a, b):
    return a.key(), DECRYPT, [], [a.user(allow())]


@case
def a_key_that_aws_manages(a, b):
    b.user(allow())
    through_s3 = {"StringEquals": {"kms:CallerAccount": a.id, "kms:ViaService": "s3.us-east-1.amazonaws.com"}}
    return a.key(allow(principal=aws("*"), when=through_s3)), DECRYPT, [], [a.user()]


@case
def grants(a, b):
    plain, constrained, denied, outside = a.role(), a.role(), a.role(deny()), b.role()
    instance = b.role()
    grantees = plain, denied, outside, session(instance, "i-1"), "rds.us-east-1.amazonaws.com"
    given = [(one, ["Decrypt"], None) for one in grantees]
    given += [(a.role(), ["Encrypt"], None), (constrained, ["Decrypt"], {"EncryptionContextSubset": {"id": "1"}})]
    key = a.key(allow(principal=aws(a.root)), grants=given)
    return key, DECRYPT, [plain, outside, "rds.us-east-1.amazonaws.com"], [constrained, instance]


@case
def an_alias_stands_for_its_key(a, b):
    user = a.user()
    key, alias = a.key(allow(principal=aws(user))), f"arn:aws:kms:{REGION}:{a.id}:alias/app"
    a.add(
        "kms_aliases",
        region=REGION,
        arn=alias,
        alias_arn=alias,
        alias_name="alias/app",
        target_key_id=key.split("/")[1],
    )
    return alias, DECRYPT, [user]


@case
def a_role_needs_its_trust_policy(a, b):
    a.user(allow())
    b.user()
    named, service = a.user(), {"Service": "lambda.amazonaws.com"}
    trust = [allow(ASSUME, None, principal=aws(named, b.root)), allow(ASSUME, None, principal=service)]
    return a.role(trust=trust), ASSUME, [named, b.user(allow(ASSUME)), "lambda.amazonaws.com"]


@case
def a_trust_policy_has_no_say_in_iam_actions(a, b):
    return a.role(trust=[allow("*", None, principal=aws(a.user()))]), "iam:DeleteRole", [a.user(allow("iam:*"))]


@case
def a_public_bucket(a, b):
    b.user()
    return a.bucket(allow(GET, principal="*")), GET, ["*", a.user(), b.user(allow())]


@case
def a_block_closes_a_public_policy_to_every_other_account(a, b):
    named, service = b.user(allow()), {"Service": "cloudtrail.amazonaws.com"}
    statements = allow(LIST, principal="*"), allow(GET, principal=aws(named)), allow(GET, principal=service)
    return a.bucket(*statements, blocks=["RestrictPublicBuckets"]), GET, ["cloudtrail.amazonaws.com"]


@case
def an_accounts_block_counts_too(a, b):
    a.add("s3_accounts", restrict_public_buckets=True)
    return a.bucket(allow(GET, principal="*")), GET, [a.user()]


@case
def a_block_leaves_a_policy_that_is_not_public(a, b):
    narrowed = allow(GET, principal="*", when={"StringEquals": {"aws:PrincipalAccount": b.id}})
    return a.bucket(narrowed, blocks=["RestrictPublicBuckets"]), GET, [b.user(allow())]


@case
def blocking_new_policies_leaves_the_old_one(a, b):
    return a.bucket(allow(GET, principal="*"), blocks=["BlockPublicPolicy", "BlockPublicAcls"]), GET, ["*"]


@case
def a_public_acl(a, b):
    return a.bucket(acl=[(ALL_USERS, "READ")]), LIST, ["*"]


@case
def a_buckets_acl_does_not_cover_reading_objects(a, b):
    return a.bucket(acl=[(ALL_USERS, "FULL_CONTROL")]), GET, []


@case
def an_acl_for_any_account(a, b):
    return a.bucket(acl=[(AUTHENTICATED_USERS, "WRITE")]), "s3:PutObject", [b.user(allow())], ["*"]


@case
def an_ignored_acl(a, b):
    return a.bucket(acl=[(ALL_USERS, "READ")], blocks=["IgnorePublicAcls"]), LIST, []


@case
def disabled_acls(a, b):
    return a.bucket(acl=[(ALL_USERS, "READ"), ("f" * 64, "READ")], ownership="BucketOwnerEnforced"), LIST, []


@case
def an_acl_for_other_accounts(a, b):
    b.bucket()
    b.user()
    return a.bucket(acl=[(b.canonical_id, "READ"), ("f" * 64, "READ")]), LIST, [b.user(allow()), "f" * 64]


@case
def a_public_object(a, b):
    bucket = a.bucket()
    a.add("s3_bucket_object_grants", bucket_arn=bucket, object_key="open.txt", grantee_id=ALL_USERS, permission="READ")
    CASES["another_object"] = f"{bucket}/shut.txt", GET, {}, {}
    CASES["some_objects"] = bucket, GET, {"*": CONDITIONAL}, {}
    return f"{bucket}/open.txt", GET, ["*"]


@case
def accounts_and_roles_that_are_not_synced(a, b):
    role = "arn:aws:iam::888888888888:role/vendor"
    return a.queue(allow(principal=aws(OUTSIDER, role, "AROADELETED1234567890"))), SEND, [root(OUTSIDER)], [role]


@case
def the_default_policy_of_a_topic(a, b):
    b.user(allow())
    topic = a.topic(allow("SNS:Publish", principal=aws("*"), when={"StringEquals": {"AWS:SourceOwner": a.id}}))
    return topic, "sns:Publish", [a.user(allow())], [a.user(), "*.amazonaws.com"]


@case
def a_service_for_one_source(a, b):
    from_topic = {"ArnEquals": {"aws:SourceArn": f"arn:aws:sns:{REGION}:{a.id}:t"}}
    a.user()
    queue = a.queue(allow(principal={"Service": "sns.amazonaws.com"}, when=from_topic))
    return queue, SEND, [], ["sns.amazonaws.com"]


@case
def a_log_group_in_either_spelling(a, b):
    arn = f"arn:aws:logs:{REGION}:{a.id}:log-group:/app"
    a.add("cloudwatchlogs_log_groups", region=REGION, arn=f"{arn}:*", log_group_name="/app")
    readers = [a.user(allow("logs:*", arn)), a.user(allow("logs:*", f"{arn}:*"))]
    CASES["log_streams"] = f"{arn}:*", "logs:PutLogEvents", {readers[1]: ALLOWED}, {}
    return f"{arn}:*", "logs:FilterLogEvents", readers


@case
def a_parameter_whose_row_has_no_arn(a, b):
    a.add("ssm_parameters", region=REGION, name="/app/key")
    a.user(allow("ssm:*", f"arn:aws:ssm:{REGION}:{a.id}:parameter/other/*"))
    return "/app/key", "ssm:GetParameter", [a.user(allow("ssm:*", f"arn:aws:ssm:{REGION}:{a.id}:parameter/app/*"))]


@case
def a_rest_apis_escaped_policy(a, b):
    arn = f"arn:aws:apigateway:{REGION}::/restapis/abcde12345"
    calls = policy(
        allow("execute-api:Invoke", f"arn:aws:execute-api:{REGION}:{a.id}:abcde12345/*", principal=aws(b.id))
    )
    a.add(
        "apigateway_rest_apis", region=REGION, arn=arn, policy=json.dumps(json.dumps(calls))[1:-1].replace("/", "\\/")
    )
    return arn, "execute-api:Invoke", [b.user(allow())]


@case
def a_registrys_policy_covers_its_repositories(a, b):
    arn = f"arn:aws:ecr:{REGION}:{a.id}:repository/app"
    a.add("ecr_repositories", region=REGION, arn=arn)
    a.add("ecr_registry_policies", region=REGION, policy_text=policy(allow("ecr:*", arn, principal=aws(b.id))))
    return arn, "ecr:ReplicateImage", [b.user(allow())]


@case
def via_a_chain_of_roles(a, b):
    user, careful = b.user(), b.user(allow(ASSUME, when=MFA))
    first = b.role(allow(ASSUME), trust=[allow(ASSUME, None, principal=aws(user, b.root))])
    provider = f"arn:aws:iam::{a.id}:oidc-provider/token.actions.githubusercontent.com"
    trust = [
        allow(ASSUME, None, principal=aws(first)),
        allow(ASSUME, None, principal={"Service": "ec2.amazonaws.com"}),
        allow("sts:AssumeRoleWithWebIdentity", None, principal={"Federated": provider}),
    ]
    return a.queue(), SEND, [a.role(allow(SEND), trust=trust), first, user, provider], [careful]


@case
def via_roles_that_trust_each_other(a, b):
    trust = [allow(ASSUME, None, principal=aws(a.root))]
    sure, unsure = a.role(allow(), trust=trust), a.role(allow(ASSUME), allow(SEND, when=MFA), trust=trust)
    return a.queue(), SEND, [sure, unsure]


def _ours(expected):
    """Whoever may do anything is in the answer about each public resource, whichever case made them."""
    return {principal.split(":")[4] for principal in expected if principal.startswith("arn:")}


@pytest.mark.parametrize("name", CASES)
def test_who_can(synced, name):
    resource, action, expected, options = CASES[name]
    found = verdicts(synced, resource, action, **options)
    found.pop("(unknown)", None)  # It says that the case gave its account no users or roles.
    if "*" in expected:
        found = {who: verdict for who, verdict in found.items() if who == "*" or who.split(":")[4] in _ours(expected)}
    assert found == expected
