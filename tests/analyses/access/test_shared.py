"""What is public or open outside, and above all what only looks so."""

import json

import pytest

import awsrel_pg
from awsrel_pg.analyses.access.grants import ALL_USERS
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, deny, policy, root, unique_id

OURS, THEIRS, MEMBER = "o-ours123456", "o-theirs1234", "888888888888"
PUBLIC, GITHUB = {("public", "*")}, "token.actions.githubusercontent.com"

ESTATE = Estate()
A, B = ESTATE.account(), ESTATE.account()
ESTATE.organization(OURS, [A.id, B.id, MEMBER])
ROLE, BUCKET = B.role(), B.bucket()
A.add(
    "ec2_vpc_endpoints",
    region=REGION,
    arn=f"arn:aws:ec2:{REGION}:{A.id}:vpc-endpoint/vpce-0aaaaaaaa",
    vpc_endpoint_id="vpce-0aaaaaaaa",
)
A.add(
    "eks_clusters",
    region=REGION,
    arn=f"arn:aws:eks:{REGION}:{A.id}:cluster/c",
    identity={"Oidc": {"Issuer": "https://oidc.eks.example/id/1"}},
)


def anyone(operator=None, key=None, *values):
    return allow(principal="*", when=operator and {operator: {key: list(values)}})


def nobody(operator, key, *values):
    return deny(principal="*", when={operator: {key: list(values)}})


def sns(**keys):
    return allow(
        principal={"Service": "sns.amazonaws.com"}, when={"StringEquals": {f"aws:{k}": v for k, v in keys.items()}}
    )


def stored(table, arn, **cells):
    A.add(table, region=REGION, arn=arn, **cells)
    return arn


def volume_snapshot(number, *permissions, account=A):
    arn = f"arn:aws:ec2:{REGION}:{account.id}:snapshot/snap-0000000{number}"
    account.add("ec2_ebs_snapshots", region=REGION, arn=arn)
    account.add(
        "ec2_ebs_snapshot_attributes", region=REGION, snapshot_arn=arn, create_volume_permissions=list(permissions)
    )
    return arn


def image(number, public=False, owner=A.id, **permission):
    arn = stored("ec2_images", f"arn:aws:ec2:{REGION}:{A.id}:image/ami-0000000{number}", public=public, owner_id=owner)
    nothing = dict.fromkeys(["group", "user_id", "organization_arn", "organizational_unit_arn"])
    ESTATE.add("ec2_image_launch_permissions", image_arn=arn, **nothing | permission)
    return arn


def restorable(table, kind, *accounts):
    attributes = [{"AttributeName": "restore", "AttributeValues": list(accounts)}]
    return stored(table, f"arn:aws:rds:{REGION}:{A.id}:{kind}:{A.name('s')}", attributes=attributes)


B.add("ec2_snapshot_block_public_access_states", region=REGION, state="block-all-sharing")
OPEN = policy(anyone())
CASES = {
    "no policy": (A.queue(), set()),
    "public": (A.queue(anyone()), PUBLIC),
    "a synced account or role": (A.queue(allow(principal=aws(B.id, ROLE))), set()),
    "another account": (A.queue(allow(principal=aws(root(OUTSIDER)))), {("account", OUTSIDER)}),
    "its role": (
        A.queue(allow(principal=aws(f"arn:aws:iam::{OUTSIDER}:role/r"))),
        {("role", f"arn:aws:iam::{OUTSIDER}:role/r")},
    ),
    "a member that is not synced": (A.queue(allow(principal=aws(MEMBER))), {("account", MEMBER)}),
    "our organisation": (A.queue(anyone("StringEquals", "aws:PrincipalOrgID", OURS)), set()),
    "our unit": (A.queue(anyone("ForAnyValue:StringLike", "aws:PrincipalOrgPaths", f"{OURS}/*/ou-a/*")), set()),
    "the resource's organisation": (
        A.queue(anyone("StringEquals", "aws:PrincipalOrgID", "${aws:ResourceOrgID}")),
        set(),
    ),
    "the caller's own account": (
        A.queue(anyone("StringEquals", "aws:ResourceAccount", "${aws:PrincipalAccount}")),
        set(),
    ),
    "two organisations": (
        A.queue(anyone("StringEquals", "aws:PrincipalOrgID", OURS, THEIRS)),
        {("organization", THEIRS)},
    ),
    "any organisation": (A.queue(anyone("StringLike", "aws:PrincipalOrgID", "o-*")), PUBLIC),
    "ours if it has one": (A.queue(anyone("StringEqualsIfExists", "aws:PrincipalOrgID", OURS)), PUBLIC),
    "all of no paths": (A.queue(anyone("ForAllValues:StringLike", "aws:PrincipalOrgPaths", f"{OURS}/*")), PUBLIC),
    "all but one account": (A.queue(anyone("StringNotEquals", "aws:PrincipalAccount", OUTSIDER)), PUBLIC),
    "our account": (A.queue(anyone("StringEquals", "AWS:PrincipalAccount", B.id)), set()),
    "their account": (A.queue(anyone("StringEquals", "aws:PrincipalAccount", OUTSIDER)), {("account", OUTSIDER)}),
    "our roles": (A.queue(anyone("ArnLike", "aws:PrincipalArn", f"arn:aws:iam::{B.id}:role/*")), set()),
    "a role of any account": (A.queue(anyone("ArnLike", "aws:PrincipalArn", "arn:aws:iam::*:role/admin")), PUBLIC),
    "our role's id": (A.queue(anyone("StringLike", "aws:userid", unique_id(ROLE) + ":*")), set()),
    "a tag that anyone can have": (A.queue(anyone("StringEquals", "aws:PrincipalTag/team", "red")), PUBLIC),
    "denied outside the organisation": (
        A.queue(anyone(), nobody("StringNotEquals", "aws:PrincipalOrgID", OURS)),
        set(),
    ),
    "denied but for one account": (
        A.queue(anyone(), nobody("StringNotEquals", "aws:PrincipalAccount", A.id, OUTSIDER)),
        {("account", OUTSIDER)},
    ),
    "an account that a deny keeps out": (
        A.queue(allow(principal=aws(OUTSIDER)), nobody("StringNotEquals", "aws:PrincipalOrgID", OURS)),
        set(),
    ),
    "denied without TLS": (A.queue(anyone(), nobody("Bool", "aws:SecureTransport", "false")), PUBLIC),
    "only a deny": (A.queue(nobody("StringNotEquals", "aws:PrincipalAccount", OUTSIDER)), set()),
    "all but one principal": (A.queue(allow(NotPrincipal=aws(ROLE))), PUBLIC),
    "another queue": (A.queue(allow(resource=f"arn:aws:sqs:{REGION}:{A.id}:other", principal="*")), set()),
    "a topic's default": (A.topic(anyone("StringEquals", "AWS:SourceOwner", A.id)), set()),
    "our topic": (A.queue(anyone("ArnEquals", "aws:SourceArn", f"arn:aws:sns:{REGION}:{B.id}:t")), set()),
    "our bucket": (A.queue(anyone("ArnLike", "aws:SourceArn", BUCKET)), set()),
    "our bucket in any region": (A.queue(anyone("ArnLike", "aws:SourceArn", BUCKET.replace(":::", ":*:*:"))), set()),
    "their bucket": (A.queue(anyone("ArnLike", "aws:SourceArn", "arn:aws:s3:::theirs")), {("source_bucket", "theirs")}),
    "any bucket": (A.queue(anyone("ArnLike", "aws:SourceArn", "arn:aws:s3:::*")), PUBLIC),
    "a service for us": (A.queue(sns(SourceAccount=A.id)), set()),
    "a service for them": (A.queue(sns(SourceAccount=OUTSIDER)), {("source_account", OUTSIDER)}),
    "our endpoint": (A.queue(anyone("StringEquals", "aws:SourceVpce", "vpce-0aaaaaaaa")), set()),
    "another endpoint": (A.queue(anyone("StringEquals", "aws:SourceVpce", "vpce-0b")), {("network", "vpce-0b")}),
    "an office": (A.queue(anyone("IpAddress", "aws:SourceIp", "203.0.113.0/24")), {("network", "203.0.113.0/24")}),
    "denied outside an office": (
        A.queue(anyone(), nobody("NotIpAddress", "aws:SourceIp", "203.0.113.0/24")),
        {("network", "203.0.113.0/24")},
    ),
    "our account in any case": (A.queue(anyone("StringEqualsIgnoreCase", "aws:PrincipalAccount", A.id)), set()),
    "many accounts": (A.queue(anyone("StringLike", "aws:PrincipalAccount", "9*")), PUBLIC),
    "a queue by its path": (A.queue(allow(resource=f"/{A.id}/old", principal="*"), name="old"), PUBLIC),
    "half the internet": (A.queue(anyone("IpAddress", "aws:SourceIp", "0.0.0.0/1")), PUBLIC),
    "our organisation in an office": (
        A.queue(
            allow(
                principal="*",
                when={"StringEquals": {"aws:PrincipalOrgID": OURS}, "IpAddress": {"aws:SourceIp": "203.0.113.0/24"}},
            )
        ),
        set(),
    ),
    "a referer": (A.bucket(anyone("StringLike", "aws:Referer", "https://example.com/*")), PUBLIC),
    "some objects": (A.bucket(allow("s3:GetObject", "arn:aws:s3:::some/www/*", principal="*"), name="some"), PUBLIC),
    "a blocked policy": (A.bucket(anyone(), blocks=["RestrictPublicBuckets"]), set()),
    "a public ACL": (A.bucket(acl=[(ALL_USERS, "READ")]), PUBLIC),
    "a blocked ACL": (A.bucket(acl=[(ALL_USERS, "READ")], blocks=["IgnorePublicAcls"]), set()),
    "an ACL for our other account": (A.bucket(acl=[(B.canonical_id, "FULL_CONTROL")]), set()),
    "an ACL for theirs": (A.bucket(acl=[("f" * 64, "FULL_CONTROL")]), {("canonical_user", "f" * 64)}),
    "an ACL for log delivery": (A.bucket(acl=[("http://acs.amazonaws.com/groups/s3/LogDelivery", "WRITE")]), set()),
    "CloudFront": (
        A.bucket(allow(principal=aws("arn:aws:iam::cloudfront:user/CloudFront Origin Access Identity E1"))),
        set(),
    ),
    "a grant": (
        A.key(allow(principal=aws(A.id)), grants=[(root(OUTSIDER), ["Decrypt"], None)]),
        {("account", OUTSIDER)},
    ),
    "a key that AWS manages": (A.key(anyone("StringEquals", "kms:CallerAccount", A.id)), set()),
    "a key with no synced policy": (A.key(), {("unknown", "(unknown)")}),
    "a malformed policy": (A.queue(body={"Statement": [{"Effect": "Perhaps"}]}), {("unknown", "(unknown)")}),
    "a role that anyone can assume": (A.role(trust=[allow("sts:AssumeRole", None, principal=aws("*"))]), PUBLIC),
    "a service's role": (
        A.role(trust=[allow("sts:AssumeRole", None, principal={"Service": "ec2.amazonaws.com"})]),
        set(),
    ),
    "a private snapshot": (volume_snapshot(1), set()),
    "a public snapshot": (volume_snapshot(2, {"Group": "all", "UserId": None}), PUBLIC),
    "a shared snapshot": (volume_snapshot(3, {"UserId": OUTSIDER}, {"UserId": B.id}), {("account", OUTSIDER)}),
    "a blocked snapshot": (volume_snapshot(4, {"Group": "all"}, account=B), set()),
    "a public image": (image(1, public=True), PUBLIC),
    "someone else's public image": (image(2, public=True, owner=OUTSIDER), set()),
    "an image for our organisation": (
        image(3, organization_arn=f"arn:aws:organizations::{A.id}:organization/{OURS}"),
        set(),
    ),
    "an image for their unit": (
        image(4, organizational_unit_arn=f"arn:aws:organizations::{OUTSIDER}:ou/{THEIRS}/ou-b"),
        {("organization", THEIRS)},
    ),
    "a database snapshot": (restorable("rds_db_snapshots", "snapshot", "all"), PUBLIC),
    "a cluster snapshot": (restorable("rds_cluster_snapshots", "cluster-snapshot", OUTSIDER), {("account", OUTSIDER)}),
    "a Redshift snapshot": (
        stored(
            "redshift_snapshots",
            f"arn:aws:redshift:{REGION}:{A.id}:snapshot:c/s",
            accounts_with_restore_access=[{"AccountId": OUTSIDER}],
        ),
        {("account", OUTSIDER)},
    ),
    "a document": (stored("ssm_documents", f"arn:aws:ssm:{REGION}:{A.id}:document/d", permissions=["all"]), PUBLIC),
    "an identity's policies": (
        stored("ses_identities", f"arn:aws:ses:{REGION}:{A.id}:identity/example.com", policies={"p": json.dumps(OPEN)}),
        PUBLIC,
    ),
}
CASES["our id anywhere in an ARN"] = A.queue(anyone("StringLike", "aws:PrincipalArn", f"arn:aws:iam::*{A.id}*")), PUBLIC
for table, column, service, name in [
    ("backup_vaults", "access_policy", "backup", "backup-vault:v"),
    ("efs_filesystems", "file_system_policy", "elasticfilesystem", "file-system/fs-0aaaaaaaa"),
    ("elasticsearch_domains", "access_policies", "es", "domain/old"),
    ("opensearch_domains", "access_policies", "es", "domain/new"),
    ("eventbridge_event_buses", "policy", "events", "event-bus/b"),
    ("lambda_functions", "policy_document", "lambda", "function:f"),
    ("secretsmanager_secrets", "policy", "secretsmanager", "secret:s-AbC123"),
    ("wafv2_rule_groups", "policy", "wafv2", "regional/rulegroup/g/1"),
]:
    CASES[table] = stored(table, f"arn:aws:{service}:{REGION}:{A.id}:{name}", **{column: json.dumps(OPEN)}), PUBLIC
for parent, table, holder, column, service, name in [
    ("dynamodb_tables", "dynamodb_table_resource_policies", "table_arn", "policy", "dynamodb", "table/t"),
    (None, "dynamodb_table_stream_resource_policies", "stream_arn", "policy", "dynamodb", "table/t/stream/2024"),
    ("ecr_repositories", "ecr_repository_policies", "repository_arn", "policy_text", "ecr", "repository/r"),
    ("glacier_vaults", "glacier_vault_access_policies", "vault_arn", "policy", "glacier", "vaults/v"),
    ("kafka_clusters", "kafka_cluster_policies", "cluster_arn", "policy", "kafka", "cluster/c/1"),
    ("lambda_layer_versions", "lambda_layer_version_policies", "layer_version_arn", "policy", "lambda", "layer:l:1"),
]:
    arn = f"arn:aws:{service}:{REGION}:{A.id}:{name}"
    A.add(table, region=REGION, **{holder: arn, column: json.dumps(OPEN)})
    CASES[table] = stored(parent, arn) if parent else arn, PUBLIC


def trusting(host, operator=None, claim=None, value=None):
    condition = {"StringEquals": {f"{host}:aud": "sts.amazonaws.com"}}
    if operator:
        condition.setdefault(operator, {})[f"{host}:{claim}"] = value
    provider = {"Federated": f"arn:aws:iam::{A.id}:oidc-provider/{host}"}
    return A.role(trust=[allow("sts:AssumeRoleWithWebIdentity", None, principal=provider, when=condition)])


ANY_SUBJECT = {
    "no subject": (trusting(GITHUB), [True]),
    "a wildcard": (trusting(GITHUB, "StringLike", "sub", "*"), [True]),
    "any repository": (trusting(GITHUB, "StringLike", "sub", "repo:*:ref:refs/heads/main"), [True]),
    "anyone's main branch": (trusting(GITHUB, "StringLike", "sub", "*:ref:refs/heads/main"), [True]),
    "a branch named after us": (trusting(GITHUB, "StringLike", "sub", "*acme/app*"), [True]),
    "one of two is open": (trusting(GITHUB, "StringLike", "sub", ["repo:acme/app:*", "repo:*"]), [True]),
    "all but one": (trusting(GITHUB, "StringNotEquals", "sub", "repo:acme/app:pull_request"), [True]),
    "our repositories": (trusting(GITHUB, "StringLike", "sub", "repo:acme/*"), [False]),
    "a token always has a subject": (trusting(GITHUB, "ForAllValues:StringLike", "sub", "repo:acme/*"), [False]),
    "another claim": (trusting(GITHUB, "StringEquals", "repository_owner_id", "42"), [False]),
    "our cluster's pod": (trusting("oidc.eks.example/id/1", "StringEquals", "sub", "system:serviceaccount:a:b"), []),
    "any pod of it": (trusting("oidc.eks.example/id/1"), [True]),
    "SAML": (
        A.role(
            trust=[
                allow("sts:AssumeRoleWithSAML", None, principal={"Federated": f"arn:aws:iam::{A.id}:saml-provider/p"})
            ]
        ),
        [False],
    ),
}


@pytest.fixture(scope="module")
def answer(module_dsn):
    return awsrel_pg.shared(module_dsn)


@pytest.mark.parametrize("case", CASES)
def test_with_whom(answer, case):
    arn, expected = CASES[case]
    found = [(row["shared_with_type"], row["shared_with"]) for row in answer if row["identifier"] == arn]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("case", ANY_SUBJECT)
def test_any_subject(answer, case):
    arn, expected = ANY_SUBJECT[case]
    assert [row["any_subject"] for row in answer if row["identifier"] == arn] == expected


def test_a_row_says_for_what_and_on_which_conditions(answer):
    (row,) = [row for row in answer if row["identifier"] == CASES["some objects"][0]]
    assert (row["table"], row["verdict"], row["access_levels"], row["actions"], row["conditions"]) == (
        "aws_s3_buckets",
        "conditional",
        ["read"],
        ["s3:GetObject"],
        ["if the resource is arn:aws:s3:::some/www/*"],
    )
    assert [row["shared_with"] for row in answer if row["in_organization"]] == [MEMBER]


def test_new_lists_what_the_last_sync_opened(dsn):
    def sync(day):
        estate = Estate()
        a = estate.account()
        office = {"IpAddress": {"aws:SourceIp": "203.0.113.0/24"}}
        mfa = {"Bool": {"aws:MultiFactorAuthPresent": True}}
        outsider = aws(OUTSIDER)
        for name, *days in [
            ("same", [anyone()], [anyone()]),
            ("opened", [], [anyone()]),
            ("closed", [anyone()], []),
            ("more-actions", [allow("sqs:Send*", principal=outsider)], [allow("sqs:*", principal=outsider)]),
            ("fewer-actions", [allow("sqs:*", principal=outsider)], [allow("sqs:Send*", principal=outsider)]),
            ("loosened", [allow(principal=outsider, when=mfa)], [allow(principal=outsider)]),
            ("tightened", [allow(principal=outsider)], [allow(principal=outsider, when=mfa)]),
            ("tightened-more", [allow(principal=outsider, when=mfa)], [allow(principal=outsider, when=mfa | office)]),
            ("deny-removed", [anyone(), deny(principal="*")], [anyone()]),
        ]:
            a.queue(*days[min(day, 1)], name=name)
        a.bucket(anyone(), name="unblocked", blocks=[] if day else ["RestrictPublicBuckets"])
        estate.sync(dsn, time=f"2024-03-0{day + 1} 01:00:00")

    sync(0)
    with pytest.raises(awsrel_pg.Refused, match="no earlier sync"):
        awsrel_pg.shared(dsn, new=True)
    sync(1)
    opened = {row["identifier"].rpartition(":")[2] for row in awsrel_pg.shared(dsn, new=True)}
    assert opened == {"opened", "more-actions", "loosened", "deny-removed", "unblocked"}
    sync(2)
    assert awsrel_pg.shared(dsn, new=True).rows == []
