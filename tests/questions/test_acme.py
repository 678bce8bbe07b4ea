"""The answers on acme, as exact sets worked out from the truth files."""

from itertools import pairwise, product

import networkx as nx
import pytest

import awsrel_pg
from awsrel_pg.questions.session import session
from tests.questions.estates import said
from tests.questions.truth import truth_of
from tests.support.rows import A, R

# By the holder's service and the start of the API's field, as the truth files spell it.
POINTS_THE_OTHER_WAY = {
    "autoscaling_groups": "Instances[].InstanceId",
    "dynamodb_tables": "LatestStreamArn",
    "ec2_ebs_volumes": "Attachments",
    "ec2_eips": "",
    "ec2_network_acls": "Associations",
    "ec2_network_interfaces": "Attachment",
    "ec2_route_tables": "Associations",
    "ec2_vpc_endpoints": "RouteTableIds",
    "elbv2_target_groups": "LoadBalancerArns",
}
POINTS_BOTH_WAYS = {"rds_clusters": "DBClusterMembers"}
ALSO_SUPPLIES = {
    "autoscaling_groups": "TargetGroupARNs",
    "cloudtrail_trails": "Sns",
    "cloudwatch_alarms": ("AlarmActions", "OKActions"),
    "ec2_vpc_endpoints": "VpcId",
    "ecs_clusters": "",
    "eventbridge_event_buses": "",
    "rds_event_subscriptions": "SnsTopicArn",
    "s3_buckets": ("aws_s3_bucket_notification", "replication_rules[].Destination.Bucket"),
    "sns_subscriptions": "Endpoint",
}
ONLY_MENTIONS = {
    "dynamodb_backups": "",
    "ec2_ebs_snapshots": "",
    "ec2_ebs_volumes": ("SnapshotId", "Tags"),
    "ec2_instances": "Tags",
    "iam_instance_profiles": "Roles[].PermissionsBoundary",
    "kms_keys": "aws_kms_key_grants",
    "rds_cluster_snapshots": "DBClusterIdentifier",
    "rds_db_snapshots": "DBInstanceIdentifier",
    "sqs_queues": "tags.",
}


@pytest.fixture
def truth(day1):
    return truth_of(day1, 1)


def dependents(truth):
    """An arrow from each resource to those that depend on it."""
    graph = nx.DiGraph()
    graph.add_nodes_from(truth.known)
    for holder, target, note in truth.links:
        table = holder[0].removeprefix("aws_")
        if not note.startswith(ONLY_MENTIONS.get(table, ())):
            graph.add_edge(
                *((holder, target) if note.startswith(POINTS_THE_OTHER_WAY.get(table, ())) else (target, holder))
            )
        if note.startswith(POINTS_BOTH_WAYS.get(table, ())):
            graph.add_edge(holder, target)
    return graph


@pytest.mark.parametrize(
    "table",
    [
        "aws_ec2_instances", "aws_ec2_security_groups", "aws_ec2_subnets", "aws_iam_policies", "aws_iam_roles",
        "aws_kms_keys", "aws_s3_buckets", "aws_sqs_queues", "aws_ssm_parameters",
    ],
)  # fmt: skip
def test_show_lists_exactly_the_links_in_both_directions(day1, truth, table):
    starts = [one for one in truth.all(table) if one in truth.known]
    assert len(starts) > 5
    with session(day1, None) as opened:
        for start in starts:
            rows = opened.rows("awsrel_show", resource=start[1], in_table=table)
            rows = [row for row in rows if row["meaning"] != "named_in_policy" and not row["implied"]]
            for direction, near, far in (("outgoing", 0, 1), ("incoming", 1, 0)):
                found = truth.names(row for row in rows if row["direction"] == direction) & truth.known
                assert found == {pair[far] for pair in truth.pairs if pair[near] == start}, (start, direction)


def test_a_role_shows_its_policies_in_one_step_and_says_why(day1):
    answer = awsrel_pg.show("app", day1, account=A, table="iam_roles")
    assert {
        (row["name"], row["source_table"], row["source_column"]) for row in answer if row["direction"] == "outgoing"
    } == {
        ("AmazonSSMManagedInstanceCore", "aws_iam_role_attached_policies", "policy_arn"),
        ("app-common", "aws_iam_role_attached_policies", "policy_arn"),
        ("common-boundary", "aws_iam_roles", "permissions_boundary.PermissionsBoundaryArn"),
    }


@pytest.mark.parametrize(
    "table", ["aws_ec2_subnets", "aws_ec2_ebs_volumes", "aws_kms_keys", "aws_s3_buckets", "aws_iam_roles"]
)
def test_impact_is_what_depends_on_it(day1, truth, table):
    """The truth files do not tell a cluster's services or a bus's rules apart, so past those they give only bounds."""
    least, most = dependents(truth), dependents(truth)
    least.remove_edges_from(
        [edge for edge in most.edges if edge[0][0] in ("aws_ecs_clusters", "aws_eventbridge_event_buses")]
    )
    for holder, target, note in truth.links:
        if note.startswith(ALSO_SUPPLIES.get(holder[0].removeprefix("aws_"), ())):
            most.add_edge(holder, target)
    exact = 0
    with session(day1, None) as opened:
        for start in (one for one in truth.all(table) if one in truth.known):
            rows = opened.rows("awsrel_impact", resource=start[1], past_effects=True)
            assert nx.descendants(least, start) <= truth.names(rows), start
            # The truth files have no implied links.
            implied = {row["identifier"] for row in rows if row["implied"]}
            affected = (row for row in rows if row["effect"] not in ("none", "named_in_policy"))
            stated = (row for row in affected if implied.isdisjoint(row["chain"]))
            found = truth.names(stated) & truth.known
            assert found <= nx.descendants(most, start), start
            exact += found == nx.descendants(least, start) != set()
    assert exact


def test_a_subnets_impact_holds_its_instances_but_not_its_vpc(day1):
    rows = awsrel_pg.impact("private-a", day1, account=A, region=R).rows
    assert [row["depth"] for row in rows if (row["table"], row["name"]) == ("aws_ec2_instances", "app")] == [1]
    assert {"aws_ec2_vpcs", "aws_ec2_network_acls"}.isdisjoint(row["table"] for row in rows)


def test_a_keys_impact_goes_through_its_alias_to_a_bucket_and_its_function(day1):
    alias = awsrel_pg.show("alias/data", day1, account=A, region=R)
    (key,) = (row["identifier"] for row in alias if row["table"] == "aws_kms_keys")
    chains = [row["chain"] for row in awsrel_pg.impact(key, day1)]
    bucket, function = f"arn:aws:s3:::acme-prod-uploads-{R}", f"arn:aws:lambda:{R}:{A}:function:notify"
    assert [key, alias.resource["identifier"], bucket] in chains
    assert any(chain[-1] == function for chain in chains)


def test_paths_are_as_short_as_the_truth_allows_and_made_of_its_links(day1, truth):
    graph = nx.Graph(truth.pairs)
    starts = truth.all("aws_ec2_instances", account_id=A, region=R)
    ends = [
        *truth.all("aws_kms_keys", account_id=A, region=R),
        *truth.all("aws_ec2_ebs_snapshots", account_id=A, region=R),
    ]
    assert len(starts) * len(ends) >= 12
    with session(day1, None) as opened:
        for a, b in product(starts, (end for end in ends if end in graph)):
            rows = opened.ask("awsrel_path", a=a[1], b=b[1]).rows
            steps = [truth.name((row["table"], row["cq_id"])) for row in rows]
            assert (steps[0], steps[-1], len(steps) - 1) == (a, b, nx.shortest_path_length(graph, a, b))
            for (before, after), row in zip(pairwise(steps), rows[1:], strict=True):
                assert ((before, after) if row["direction"] == "outgoing" else (after, before)) in truth.pairs


def test_unused_is_what_nothing_depends_on(day1, truth):
    graph = dependents(truth)
    idle = {
        table: {one for one in truth.all(table) if ":aws:policy/" not in one[1] and not graph.adj.get(one)}
        for table in ("aws_ec2_ebs_volumes", "aws_ec2_eips", "aws_iam_policies", "aws_rds_subnet_groups")
    }
    answer = awsrel_pg.unused(day1)
    rows = [row for row in answer if row["table"] in idle]
    assert truth.names(rows) == set().union(*idle.values()) != set()
    # Its volumes have a tag of Kubernetes', and EKS is not synced.
    assert {(row["kind"], row["verified"], *row["unread_tables"]) for row in rows} == {
        ("iam_policies", True),
        ("volumes", False, "aws_eks_clusters"),
    }
    assert [one for one in truth.names(answer) if graph.adj.get(one)] == []
    assert said(answer, "key_pairs, kms_keys, launch_templates, security_groups, target_groups: some tables that")
    assert said(answer, "Not seen: application code")

    groups = awsrel_pg.unused(day1, kinds="security_groups", include_left_out=True)
    defaults = truth.all("aws_ec2_security_groups", group_name="default")
    expected = {one for one in truth.all("aws_ec2_security_groups") if one not in defaults and not graph[one]}
    assert truth.names(groups) == expected != set()
    assert not any(row["verified"] for row in groups)


def deleted_targets(truth):
    return [line for line in truth.lines if line["hard"] == "deleted-target"]


def test_dangling_is_the_references_to_deleted_things(day2):
    truth = truth_of(day2, 2)
    expected = set()
    for line in deleted_targets(truth):
        expected.add((truth.name(truth.pick(line["a"])[0]), line["b"]["table"]))
    # The emulator's own loose ends, which the files leave out: it names things that it never made.
    made_up = {"service_linked_role_arn", "member_clusters[]"}
    rows = [row for row in awsrel_pg.dangling(day2, mentions=True) if row["source_column"] not in made_up]
    of_images = {b for a, b in truth.pairs if a[0] == "aws_ec2_images"}
    found = {(holder, row["target_table"]) for row in rows for holder in truth.names([row]) - of_images}
    assert found == expected
    assert len(expected) > 30


def test_diff_is_the_difference_between_the_two_days(day1, day2):
    before, after = truth_of(day1, 1), truth_of(day2, 2)
    answer = awsrel_pg.diff(day2)

    def pairs(change, truth):
        rows = (row for row in answer if row["change"] == change)
        return {(a, b) for row in rows for a in truth.names([row]) for b in truth.names([row], "target_") if a != b}

    # A reference that outlives its target dangles, and keeps its link if the target's id can be worked out.
    dangling = {
        (after.name(after.pick(line["a"])[0]), before.name(target))
        for line in deleted_targets(after)
        for target in before.pick(line["b"])
    }
    assert pairs("added", after) == after.pairs - before.pairs != set()
    # One field can stop naming what another still names.
    assert pairs("removed", before) - after.pairs - dangling == before.pairs - after.pairs - dangling != set()


def test_coverage_accounts_for_every_reference_that_the_run_could_not_join(day2):
    summary, answer = awsrel_pg.run(day2, dry_run=True), awsrel_pg.coverage(day2)
    assert sum(row["reference_count"] for row in answer) == summary.unjoined + summary.unresolved
    to_add = {table for row in answer for table in row["tables_to_add"]}
    assert {"aws_account_information", "aws_ec2_managed_prefix_lists", "aws_rds_option_groups"} <= to_add
    assert to_add.isdisjoint(table for table, _ in truth_of(day2, 2).rows)
