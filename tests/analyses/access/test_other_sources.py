"""The authorization details, which stand in for IAM's child tables, and the policies that cover a whole service."""

import json
from urllib.parse import quote

import pytest

import awsrel_pg
from tests.analyses.access.estate import OUTSIDER, REGION, Estate, allow, aws, deny, policy, root, verdicts

DETAILS = "iam_account_authorization_details"
CHILDREN = [
    "iam_user_groups", "iam_policy_versions",
    *(f"iam_{kind}_{child}" for kind in ("user", "group", "role") for child in ("policies", "attached_policies")),
]  # fmt: skip


def add_details(account):
    """Lists the account's entities as GetAccountAuthorizationDetails does."""
    rows = account.estate.rows

    def own(table, column="account_id", value=account.id):
        return [row for row in rows[table] if row[column] == value]

    def entity(kind, arn):
        inline = own(f"iam_{kind}_policies", f"{kind}_arn", arn)
        return {
            "Arn": arn,
            f"{kind.title()}Name": arn.rpartition("/")[2],
            f"{kind.title()}PolicyList": [
                {"PolicyName": row["policy_name"], "PolicyDocument": quote(json.dumps(row["policy_document"]))}
                for row in inline
            ],
            "AttachedManagedPolicies": [
                {"PolicyArn": row["policy_arn"]} for row in own(f"iam_{kind}_attached_policies", f"{kind}_arn", arn)
            ],
            "GroupList": [row["arn"].rpartition("/")[2] for row in own("iam_user_groups", "user_arn", arn)],
        }

    def versions(document):
        listed = ((policy(allow()), False), (document, True))
        return [{"Document": quote(json.dumps(one)), "IsDefaultVersion": is_default} for one, is_default in listed]

    account.add(
        DETAILS,
        user_detail_list=[entity("user", row["arn"]) for row in own("iam_users")],
        role_detail_list=[entity("role", row["arn"]) for row in own("iam_roles")],
        group_detail_list=[entity("group", row["arn"]) for row in own("iam_user_groups")],
        policies=[
            {"Arn": row["policy_arn"], "PolicyVersionList": versions(row["document_json"])}
            for row in own("iam_policy_versions")
        ],
    )


def detailed_estate():
    estate = Estate()
    account, sends = estate.account(), allow("sqs:SendMessage")
    managed = account.managed(sends)
    allowed = [
        account.user(sends),
        account.user(managed=[managed]),
        account.user(groups=[account.group(sends)]),
        account.user(groups=[account.group(managed=[managed])]),
        account.role(sends),
        account.role(managed=[managed]),
    ]
    denied = account.user(sends, groups=[account.group(deny("sqs:*"))])
    account.role(managed=[account.managed(allow("s3:*"))])
    add_details(account)
    return account, account.queue(), allowed, denied


def unread(dsn, queue):
    return {table for row in awsrel_pg.who_can("sqs:SendMessage", queue, dsn) for table in row["unread_tables"]}


@pytest.mark.parametrize("left_out", [[], CHILDREN[::2], CHILDREN[1::2], CHILDREN])
def test_the_details_give_the_same_answer_as_the_child_tables(db, dsn, left_out):
    account, queue, allowed, denied = detailed_estate()
    account.estate.sync(dsn, without=left_out)
    rows = awsrel_pg.who_can("sqs:SendMessage", queue, dsn)
    assert {row["principal"]: (row["verdict"], len(row["statements"]), row["unread_tables"]) for row in rows} == {
        principal: ("allowed", 1, []) for principal in allowed
    }
    assert verdicts(db, queue, "sqs:SendMessage", for_principal=denied) == {denied: "denied"}
    assert [row["identifier"] for row in awsrel_pg.can(allowed[2], dsn)] == [queue]


def test_a_synced_child_table_outranks_the_details(db, dsn):
    account, queue, allowed, _ = detailed_estate()
    account.estate.rows["iam_role_policies"].clear()
    account.estate.rows["iam_policy_versions"][0]["document_json"] = policy(allow("sns:*"))
    account.estate.sync(dsn)
    assert set(verdicts(db, queue, "sqs:SendMessage")) == {allowed[0], allowed[2]}


def test_details_that_lack_an_account_settle_nothing(db, dsn):
    account, queue, allowed, _ = detailed_estate()
    account.estate.account().role(allow())
    account.estate.sync(dsn, without=["iam_role_policies"])
    assert set(verdicts(db, queue, "sqs:SendMessage")) == set(allowed)
    assert unread(dsn, queue) == {"aws_iam_role_policies"}


def test_a_role_that_only_the_details_list_is_a_gap(dsn):
    account, queue, _, _ = detailed_estate()
    del account.estate.rows["iam_roles"][0]
    account.estate.sync(dsn)
    assert unread(dsn, queue) == {"aws_iam_roles"}


def shares(dsn):
    return {(row["identifier"], row["shared_with"], *row["actions"]) for row in awsrel_pg.shared(dsn)}


def test_an_xray_policy(db, dsn):
    estate = Estate()
    owner, other = estate.account(), estate.account()
    reader, _ = other.role(allow("xray:*")), owner.role()
    area = f"arn:aws:xray:{REGION}:{owner.id}:"
    owner.add("xray_groups", region=REGION, arn=(group := f"{area}group/web/ABC"))
    owner.add("xray_groups", region="eu-west-1", arn=(far := group.replace(REGION, "eu-west-1")))
    document = policy(
        allow("xray:GetGroup", principal=aws(other.root)), allow("xray:PutTraceSegments", principal=aws(root(OUTSIDER)))
    )
    owner.add("xray_resource_policies", region=REGION, policy_name="traces", policy_document=json.dumps(document))
    estate.sync(dsn)
    assert verdicts(db, group, "xray:GetGroup") == {reader: "allowed"}
    assert verdicts(db, far, "xray:GetGroup") == {}
    assert shares(dsn) == {(f"{area}*", OUTSIDER, "xray:PutTraceSegments")}
    assert [len(row["statements"]) for row in awsrel_pg.shared(dsn)] == [1]

    estate.sync(dsn, without=["xray_resource_policies"], time="2024-03-02 01:00:00")
    assert verdicts(db, group, "xray:GetGroup", for_principal=reader) == {reader: "unknown"}
    assert shares(dsn) == {("aws_xray_resource_policies", "(unknown)")}


def test_the_organisations_delegation_policy(db, dsn):
    estate = Estate()
    manager, delegate = estate.account(), estate.account()
    estate.organization("o-aaaaaaaaaa", [manager.id, delegate.id])
    admin, _ = delegate.role(allow("organizations:*")), manager.role()
    area = f"arn:aws:organizations::{manager.id}:"
    manager.add("organizations_organizational_units", arn=(unit := f"{area}ou/o-aaaaaaaaaa/ou-aaaa-11111111"))
    document = policy(
        allow("organizations:AttachPolicy", principal=aws(delegate.root)),
        allow("organizations:ListAccounts", principal=aws(root(OUTSIDER))),
    )
    summary = {"Arn": f"{area}resourcepolicy/o-aaaaaaaaaa/rp-1"}
    delegate.add("organization_resource_policies", content=json.dumps(document), resource_policy_summary=summary)
    estate.sync(dsn)
    assert verdicts(db, unit, "organizations:AttachPolicy") == {admin: "allowed"}
    assert verdicts(db, unit, "organizations:DeleteOrganizationalUnit") == {}
    assert unit in {row["identifier"] for row in awsrel_pg.can(admin, dsn, action="organizations:AttachPolicy")}
    assert shares(dsn) == {(f"{area}*", OUTSIDER, "organizations:ListAccounts")}

    estate.sync(dsn, without=["organization_resource_policies"], time="2024-03-02 01:00:00")
    assert verdicts(db, unit, "organizations:AttachPolicy", for_principal=admin) == {admin: "unknown"}
    assert shares(dsn) == {("aws_organization_resource_policies", "(unknown)")}
