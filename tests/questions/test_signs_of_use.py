"""What `unused` makes of a resource's own row, of its past, and of references that it cannot follow."""

from base64 import b64encode

import pytest
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from awsrel_pg.rules.unused import load_kinds, load_usage
from tests.questions.estates import (
    HERE,
    arn,
    build,
    dated,
    ec2,
    ec2_id,
    function,
    group,
    instance,
    queue,
    sync,
    volume,
    with_cells,
)
from tests.questions.test_partial_syncs import INSTANCES, estate, on, summarise, without
from tests.support.rows import R2, A, B, R, row

OLD, RECENT = "2020-01-01 00:00:00", "2024-02-20 00:00:00"
VERIFIED = ""


def users_of(*kinds):
    return [
        f"aws_{names.split('|')[0]}"
        for kind in map(load_kinds().get, kinds)
        for names in kind.used_by + kind.also_used_by
    ] + [f"aws_{source.table}" for kind in kinds for source in load_usage().sources_for(kind)]


def verdicts(dsn, kind, **options):
    """Each listed resource's doubts, by its name."""
    answer = awsrel_pg.unused(dsn, kinds=kind, **{"trust_empty": True} | options)
    assert all(one["verified"] == (one["doubts"] == []) for one in answer)
    return {one["name"]: "; ".join(one["doubts"]) for one in answer}


def judged(dsn, kind, rows):
    build(dsn, on(1, rows), empty=users_of(kind))
    return verdicts(dsn, kind)


def named(name, **tags):
    return {"tags": {"Name": name} | tags}


def address(number, **cells):
    return row(
        "aws_ec2_eips", **HERE, allocation_id=ec2_id("eipalloc", number), public_ip=f"203.0.113.{number}", **cells
    )


def iam(kind, name, path="/", **cells):
    table = "aws_iam_policies" if kind == "policy" else f"aws_iam_{kind}s"
    own = {"arn": f"arn:aws:iam::{A}:{kind}{path}{name}", f"{kind}_name": name, "id": name, "input_hash": ""}
    return row(table, account_id=A, **own, **cells)


def iam_role(name, last_used=None, path="/", created=OLD):
    return iam("role", name, path, create_date=created, role_last_used={"LastUsedDate": last_used})


def snapshot(number, **cells):
    return ec2("ebs_snapshots", "snapshot", "snapshot_id", ec2_id("snap", number), **cells)


def test_a_volume_is_believed_about_its_state_and_its_cluster(dsn):
    def tagged(number, name, **tags):
        return volume(number, state="available", **named(name, **tags))

    csi = {"kubernetes.io/created-for/pvc/name": "data"}
    rows = [
        volume(1, state="in-use"),
        tagged(2, "idle"),
        tagged(3, "eks", **{"kubernetes.io/cluster/prod": "owned"}),
        tagged(4, "kops", KubernetesCluster="own"),
        tagged(5, "dead", **csi, **{"kubernetes.io/cluster/old": "owned"}),
        tagged(6, "csi", **csi),
        volume(7, region=R2, **named("no cluster there", **csi)),
        row("aws_eks_clusters", arn=f"arn:aws:eks:{R}:{A}:cluster/prod", **HERE, name="prod"),
        instance(1, tags={"KubernetesCluster": "own"}),
    ]
    live = "it is tagged for a live Kubernetes cluster"
    assert judged(dsn, "volumes", rows) == {
        "idle": VERIFIED,
        "eks": live,
        "kops": live,
        "dead": VERIFIED,
        "csi": "Kubernetes made it, and a cluster there may still have it as a persistent volume",
        "no cluster there": VERIFIED,
    }
    awsrel_pg.run(dsn, skip_columns="tags")
    assert set(verdicts(dsn, "volumes").values()) == {"--skip-columns hid a column that could show a use"}


@pytest.mark.parametrize("table", ["aws_eks_clusters", "aws_autoscaling_groups"])
def test_what_kubernetes_made_is_unsure_without_the_tables_that_show_its_cluster(dsn, table):
    rows = [
        volume(1, **named("idle")),
        volume(2, **named("csi", CSIVolumeName="pvc-1")),
        volume(3, **named("tagged", KubernetesCluster="own")),
        instance(1),
    ]
    build(dsn, on(1, rows), empty=set(users_of("volumes")) - {table})
    doubt = f"not synced or not fully read: {table}"
    assert verdicts(dsn, "volumes") == {"idle": VERIFIED, "csi": doubt, "tagged": doubt}


def test_a_clusters_tables_may_be_empty_because_aws_refused_them(dsn):
    rows = [volume(1, **named("idle")), volume(2, **named("csi", CSIVolumeName="pvc-1")), instance(1, tags={"a": "b"})]
    assert judged(dsn, "volumes", rows) == {"idle": VERIFIED, "csi": VERIFIED}
    doubt = "no rows there in aws_autoscaling_groups, aws_eks_clusters"
    assert verdicts(dsn, "volumes", trust_empty=False) == {"idle": VERIFIED, "csi": doubt}
    awsrel_pg.run(dsn, skip_columns="aws_ec2_instances.tags")
    assert verdicts(dsn, "volumes")["csi"] == "--skip-columns hid a column that could show a use"
    awsrel_pg.run(dsn, skip_tables="aws_eks_clusters")
    assert verdicts(dsn, "volumes") == {"idle": VERIFIED, "csi": "not synced or not fully read: aws_eks_clusters"}


@pytest.mark.parametrize(
    ("kind", "made", "table"),
    [
        ("addresses", address(1, **named("it")), "aws_wafv2_ipsets"),
        ("images", ec2("images", "image", "image_id", ec2_id("ami", 1), **named("it")), "aws_ssm_parameters"),
        (
            "launch_templates",
            ec2("launch_templates", "launch-template", "launch_template_id", ec2_id("lt", 1), **named("it")),
            "aws_ec2_instances",
        ),
    ],
)
def test_a_sign_of_use_cannot_be_ruled_out_without_its_tables(dsn, kind, made, table):
    build(dsn, on(1, [made]), empty=set(users_of(kind)) - {table})
    assert verdicts(dsn, kind) == {"it": f"not synced or not fully read: {table}"}


def test_an_implied_link_is_a_use(dsn):
    script = b64encode(f"#!/bin/sh\naws ec2 attach-volume --volume-id {ec2_id('vol', 1)}\n".encode()).decode()
    own = f"arn:aws:autoscaling:{R}:{A}:launchConfiguration:0:launchConfigurationName/c"
    launcher = row("aws_autoscaling_launch_configurations", arn=own, **HERE, user_data=script)
    assert judged(dsn, "volumes", [launcher, volume(1), volume(2, **named("idle"))]) == {"idle": VERIFIED}


def test_an_address_in_a_groups_rule_is_unsure_for_every_role(db, dsn, role):
    rules = [{"IpRanges": [{"CidrIp": "203.0.113.2/32"}, {"CidrIp": "0.0.0.0/0"}]}]
    rows = [
        address(1, **named("idle")),
        address(2, **named("allowed")),
        address(3, association_id="eipassoc-0a1b2c3d"),
        group(1, account=B, ip_permissions=rules),
    ]
    expected = {"idle": VERIFIED, "allowed": "a security group or an address list names its address"}
    assert judged(dsn, "addresses", rows) == expected

    reader = make_conninfo(dsn, user=role("reader"))
    db.execute("grant select on all tables in schema public to reader; select awsrel_revoke_details('reader')")
    assert verdicts(reader, "addresses") == expected
    assert [one["tags"] for one in awsrel_pg.unused(reader, kinds="addresses")] == [None, None]
    with pytest.raises(Refused, match="awsrel_grant_details"):
        verdicts(reader, "addresses", ignore_tags="keep")


def test_a_policy_is_believed_about_its_counts(dsn):
    counts = {"idle": (0, 0), "attached": (1, 0), "boundary": (0, 1)}
    rows = [
        iam("policy", name, attachment_count=attached, permissions_boundary_usage_count=bounding)
        for name, (attached, bounding) in counts.items()
    ]
    assert judged(dsn, "iam_policies", rows) == {"idle": VERIFIED}


def test_images_that_a_service_manages_or_that_launch_are_not_listed(dsn):
    def image(number, name, **cells):
        return ec2("images", "image", "image_id", ec2_id("ami", number), name=name, **cells)

    rows = [
        image(1, "idle", last_launched_time="2021-01-01T00:00:00Z"),
        image(2, "backup", tags={"aws:backup:source-resource": "x"}),
        image(3, "launched", last_launched_time="2024-02-28T00:00:00Z"),
        image(4, "public", public=True),
        image(5, "shared with us", owner_id=B),
    ]
    assert judged(dsn, "images", rows) == {"idle": VERIFIED}


def test_an_images_last_launch_may_be_in_a_table_of_its_own(dsn):
    images = [ec2("images", "image", "image_id", ec2_id("ami", n), name=name) for n, name in enumerate(("idle", "ci"))]
    launches = [
        row("aws_ec2_image_last_launched_times", image, image_arn=arn(image), last_launched_time=time)
        for image, time in zip(images, (OLD, RECENT), strict=True)
    ]
    assert judged(dsn, "images", images + launches) == {"idle": VERIFIED}
    build(dsn, on(1, images), empty=set(users_of("images")) - {launches[0].table})
    assert verdicts(dsn, "images")["ci"].endswith("not synced or not fully read: aws_ec2_image_last_launched_times")


def test_signs_of_a_use_that_no_row_holds(dsn):
    def key(name, statement):
        own = row("aws_kms_keys", arn=f"arn:aws:kms:{R}:{A}:key/{name}", **HERE, key_id=name)
        policy = {"Statement": [{"Effect": "Allow", "Action": "kms:*", "Resource": "*"} | statement]}
        return [own, row("aws_kms_key_policies", own, **HERE, key_arn=arn(own), name="default", policy=policy)]

    def certificate(name, **cells):
        return row("aws_acm_certificates", arn=f"arn:aws:acm:{R}:{A}:certificate/{name}", **HERE, **cells)

    def template(number):
        return ec2("launch_templates", "launch-template", "launch_template_id", ec2_id("lt", number))

    unused = [*key("own", {"Principal": {"AWS": f"arn:aws:iam::{A}:root"}}), certificate("public"), template(1)]
    unsure = [
        *key("shared", {"Principal": {"AWS": B}}),
        *key("org", {"Principal": "*", "Condition": {"StringEquals": {"aws:PrincipalOrgID": "o-a1b2c3d4e5"}}}),
        certificate("private", type="PRIVATE"),
        certificate("exported", options={"Export": "ENABLED"}),
        template(2),
        ec2("images", "image", "image_id", ec2_id("ami", 1)),
    ]
    others = [
        instance(1, tags={"aws:ec2launchtemplate:id": ec2_id("lt", 2)}),
        row("aws_ssm_parameters", arn=f"arn:aws:ssm:{R}:{A}:parameter/ami", **HERE, data_type="aws:ec2:image"),
    ]
    kinds = ["kms_keys", "certificates", "launch_templates", "images"]
    build(dsn, on(1, unused + unsure + others), empty=users_of(*kinds))
    assert {one["identifier"]: one["verified"] for one in awsrel_pg.unused(dsn, kinds=kinds, trust_empty=True)} == {
        arn(one): one in unused for one in unused + unsure if "arn" in one.cells
    }


def test_a_table_shows_no_use_of_what_is_newer_than_its_rows(dsn):
    def hourly(time, *numbers):
        groups = with_cells(map(group, numbers), _cq_source_name="aws", _cq_sync_time=time)
        build(dsn, on(1, [function("f")]) + groups, empty=users_of("security_groups"))
        return verdicts(dsn, "security_groups")

    outdated = "synced too long before it to show a use: aws_lambda_functions"
    assert hourly("2024-03-01 00:00", 1) == {"g1": VERIFIED}
    assert hourly("2024-03-01 09:00", 1, 2) == {"g1": VERIFIED, "g2": outdated}
    assert hourly("2024-03-20 00:00", 1, 2) == {"g1": outdated, "g2": outdated}


def test_a_last_use_is_as_old_as_the_sync_that_wrote_it(dsn):
    roles = [iam_role("busy", "2024-02-28T00:00:00Z"), iam_role("new", created=RECENT), iam_role("never")]
    later = with_cells([queue("q", account=B)], _cq_source_name="other", _cq_sync_time="2024-09-01")
    build(dsn, on(1, roles) + later, empty=users_of("roles"))
    assert verdicts(dsn, "roles") == {"new": "it is less than 90 days old", "never": VERIFIED}


def test_roles(dsn):
    trust = {"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": arn(iam_role("in-policy"))}]}
    owner = iam_role("busy", "2024-02-28T00:00:00Z")
    rows = [
        owner,
        iam_role("stale", "2023-06-01T00:00:00Z"),
        iam_role("never"),
        iam_role("new", created=RECENT),
        iam_role("linked", path="/aws-service-role/ecs.amazonaws.com/"),
        iam_role("attached"),
        iam_role("in-policy"),
        iam_role("pathless", path="/team/"),
        iam("role", "unknown", create_date=OLD),
        function("f", Role=arn(iam_role("attached"))),
        queue("q", note=arn(iam_role("PATHLESS"))),
        row("aws_iam_role_policies", owner, account_id=A, role_arn=arn(owner), policy_name="p", policy_document=trust),
    ]
    assert judged(dsn, "roles", rows) == {
        "stale": VERIFIED,
        "never": VERIFIED,
        "new": "it is less than 90 days old",
        "in-policy": "a policy names it",
        "unknown": "its last use is not synced",
    }
    assert "stale" not in verdicts(dsn, "roles", idle_days=365)
    build(dsn, on(2, rows))
    assert verdicts(dsn, "roles")["never"].startswith("not synced or not fully read: aws_amplify_apps")


def test_secrets(dsn):
    def secret(name, **cells):
        own = f"arn:aws:secretsmanager:{R}:{A}:secret:{name}-AbC123"
        return row("aws_secretsmanager_secrets", arn=own, **HERE, name=name, created_date=OLD, **cells)

    rows = [
        secret("idle", last_accessed_date=OLD),
        secret("read", last_accessed_date=RECENT),
        secret("managed", owning_service="rds"),
        secret("going", deleted_date=RECENT),
        secret("misplaced"),
        queue("q", note=arn(secret("misplaced")).replace(R, R2)),
    ]
    assert judged(dsn, "secrets", rows) == {
        "idle": VERIFIED,
        "misplaced": "a reference in aws_sqs_queues that led to no row has its name",
    }


def test_snapshots(dsn):
    shared = snapshot(5)
    rows = [
        snapshot(1, volume_id=ec2_id("vol", 404), **named("orphan")),
        snapshot(2, volume_id=ec2_id("vol", 1), **named("backup")),
        snapshot(3),
        snapshot(4, tags={"aws:dlm:lifecycle-policy-id": "p"}),
        shared,
        row(
            "aws_ec2_ebs_snapshot_attributes",
            shared,
            **HERE,
            snapshot_arn=arn(shared),
            create_volume_permissions=[{"Group": "all"}],
        ),
        volume(1, **named("data")),
        ec2(
            "images",
            "image",
            "image_id",
            ec2_id("ami", 1),
            block_device_mappings=[{"Ebs": {"SnapshotId": ec2_id("snap", 3)}}],
        ),
    ]
    assert judged(dsn, "snapshots", rows) == {
        "orphan": VERIFIED,
        "backup": "it is a backup of data, which still exists",
    }


def test_log_groups(dsn):
    def logs(name, stored=0, days=None):
        cells = {
            "log_group_name": name,
            "stored_bytes": stored,
            "retention_in_days": days,
            "creation_time": 1577836800000,
        }
        return row("aws_cloudwatchlogs_log_groups", arn=f"arn:aws:logs:{R}:{A}:log-group:{name}:*", **HERE, **cells)

    rows = [logs("/aws/lambda/gone"), logs("/aws/lambda/f"), logs("written", 9, 7), logs("kept", 9), function("f")]
    assert judged(dsn, "log_groups", rows) == {
        "/aws/lambda/gone": VERIFIED,
        "kept": "it may hold logs, and when they were last written is not synced",
    }


def test_interfaces_and_nat_gateways(dsn):
    def interface(number, name, **cells):
        own_id = ec2_id("eni", number)
        return ec2("network_interfaces", "network-interface", "network_interface_id", own_id, **named(name), **cells)

    def gateway(number, name, state="available"):
        held = [{"NetworkInterfaceId": ec2_id("eni", 9)}]
        return ec2(
            "nat_gateways",
            "natgateway",
            "nat_gateway_id",
            ec2_id("nat", number),
            state=state,
            nat_gateway_addresses=held,
            **named(name),
        )

    rows = [
        interface(1, "idle", status="available"),
        interface(2, "attached", status="in-use"),
        interface(3, "managed", status="available", requester_managed=True),
        interface(9, "nat", status="in-use", description=f"Interface for NAT Gateway {ec2_id('nat', 1)}"),
        gateway(1, "unrouted"),
        gateway(2, "routed"),
        gateway(3, "deleted", "deleted"),
        ec2(
            "route_tables",
            "route-table",
            "route_table_id",
            ec2_id("rtb", 1),
            routes=[{"NatGatewayId": ec2_id("nat", 2)}],
        ),
        row(
            "aws_cloudwatch_alarms",
            arn=f"arn:aws:cloudwatch:{R}:{A}:alarm:a",
            **HERE,
            dimensions={"NatGatewayId": ec2_id("nat", 1)},
        ),
    ]
    assert judged(dsn, "network_interfaces", rows) == {"idle": VERIFIED}
    assert verdicts(dsn, "nat_gateways") == {"unrouted": VERIFIED}


def balancer(name, targets=0, action="forward"):
    start = f"arn:aws:elasticloadbalancing:{R}:{A}"
    own, group_arn = f"{start}:loadbalancer/app/{name}/0123456789abcdef", f"{start}:targetgroup/{name}/0123456789abcdef"
    made = row(
        "aws_elbv2_load_balancers", arn=own, **HERE, load_balancer_name=name, dns_name=f"{name}-1.{R}.elb.amazonaws.com"
    )
    targets_group = row("aws_elbv2_target_groups", arn=group_arn, **HERE, load_balancer_arns=[own])
    listener = {"arn": own.replace("loadbalancer/", "listener/") + "/0123456789abcdef", "load_balancer_arn": own}
    return [
        made,
        targets_group,
        row(
            "aws_elbv2_listeners",
            made,
            **HERE,
            **listener,
            default_actions=[{"Type": action, "TargetGroupArn": group_arn}],
        ),
        *(
            row(
                "aws_elbv2_target_group_target_health_descriptions",
                targets_group,
                **HERE,
                target_group_arn=group_arn,
                target_id=f"10.0.0.{n}",
            )
            for n in range(targets)
        ),
    ]


def test_load_balancers_with_no_target(dsn):
    record = {"name": "www.example.com.", "type": "A", "alias_target": {"DNSName": f"named-1.{R}.elb.amazonaws.com."}}
    rows = [
        *balancer("empty"),
        *balancer("redirects", action="redirect"),
        *balancer("named"),
        row("aws_route53_hosted_zone_resource_record_sets", account_id=A, **record),
    ]
    expected = {
        "empty": VERIFIED,
        "redirects": "a listener answers requests by itself",
        "named": "DNS record www.example.com A refers to it",
    }
    assert judged(dsn, "load_balancers", rows + balancer("serving", 2)) == expected
    build(dsn, on(2, rows + balancer("serving")), empty=users_of("load_balancers"))
    assert verdicts(dsn, "load_balancers") == expected | {"serving": "it was in use one sync ago"}


def test_groups_that_only_refer_to_each_other(dsn):
    rows = [
        group(1, 2), group(2, 1, 3), group(3),
        group(4, 5), group(5, 4, 6), group(6), instance(1, security_groups=[{"GroupId": ec2_id("sg", 4)}]),
        group(7, 8, tags={"kubernetes.io/cluster/x": "owned"}), group(8),
        group(9, 10, tags={"keep": "yes"}), group(10),
    ]  # fmt: skip
    found = judged(dsn, "security_groups", rows)
    assert {name for name in found if found[name] == VERIFIED} == {"g1", "g2", "g3", "g7", "g8", "g9", "g10"}
    users = {one["name"]: one["used_only_by"] for one in awsrel_pg.unused(dsn, kinds="security_groups")}
    assert (users["g1"], users["g3"], users["g7"]) == ([arn(group(2))], [arn(group(2))], [])

    cluster = row("aws_eks_clusters", arn=f"arn:aws:eks:{R}:{A}:cluster/x", **HERE, name="x")
    judged(dsn, "security_groups", [*rows, cluster])
    assert verdicts(dsn, "security_groups", ignore_tags=["keep=yes", "other"]) == {
        **dict.fromkeys(["g1", "g2", "g3"], VERIFIED),
        "g7": "it is tagged for a live Kubernetes cluster",
        "g8": "what uses it is not verified",
    }


def test_what_was_in_use_one_sync_ago_waits_for_the_next(dsn):
    def state():
        answer = awsrel_pg.unused(dsn, kinds="volumes")
        return {
            one["identifier"][-1]: (one["verified"], one["unused_since"] and one["unused_since"].day) for one in answer
        }

    def rows(*attached):
        mappings = [{"Ebs": {"VolumeId": ec2_id("vol", number)}} for number in attached]
        return [instance(1, block_device_mappings=mappings), volume(1), volume(2)]

    build(dsn, on(1, rows(1)))
    for _ in range(2):
        build(dsn, on(2, rows()))
        assert state() == {"1": (False, 2), "2": (True, None)}
    build(dsn, on(3, rows()))
    assert state() == {"1": (True, 2), "2": (True, None)}


def test_an_earlier_sync_group_shows_a_former_use_to_a_first_run(dsn):
    used = [instance(1, disk=arn(volume(1))), volume(1, **named("v"))]
    build(dsn, dated(1, used) + dated(2, [instance(1), used[1]]))
    assert verdicts(dsn, "volumes") == {"v": "it was in use one sync ago"}


def test_a_partial_sync_unverifies_only_where_it_could_matter(dsn):
    build(dsn, on(1, estate()))
    build(dsn, on(2, without(INSTANCES, A, R2)))
    answer = awsrel_pg.unused(dsn, kinds="volumes", trust_empty=True)
    assert {(one["account_id"], one["region"], one["verified"]) for one in answer} == {
        (A, R, True),
        (B, R, True),
        (A, R2, False),
    }


@pytest.mark.parametrize(
    ("summary", "verified"), [({}, True), ({"errors": 1}, False), ({"tables": ["aws_ec2_ebs_volumes"]}, False)]
)
def test_a_clean_summary_settles_an_empty_table(db, dsn, summary, verified):
    summarise(db, 1, **summary)
    build(dsn, on(1, [volume(1)]), empty=[INSTANCES])
    assert [one["verified"] for one in awsrel_pg.unused(dsn, kinds="volumes")] == [verified]


def test_nothing_is_verified_once_the_rows_have_changed(db, dsn, role):
    build(dsn, on(1, [volume(1, **named("v")), instance(1)]))
    sync(dsn, on(2, [volume(1, **named("v")), instance(1, disk=arn(volume(1)))]))
    changed = {"v": "the synced rows have changed since the last run"}
    assert verdicts(dsn, "volumes") == changed
    reader = make_conninfo(dsn, user=role("reader"))
    db.execute("grant select on all tables in schema public to reader; revoke select on aws_ec2_instances from reader")
    assert verdicts(reader, "volumes") == changed


@pytest.mark.parametrize(
    ("cells", "others", "expected"),
    [
        ({}, [], VERIFIED),
        ({}, ["aws_lexv2_bots"], "not synced or not fully read: aws_codedeploy_deployment_groups"),
        ({"key_agreement_algorithms": []}, [], None),
    ],
    ids=["older plugin", "in between", "newer plugin"],
)
def test_a_table_that_the_plugin_never_had_is_not_missing(dsn, cells, others, expected):
    key = row("aws_kms_keys", arn=f"arn:aws:kms:{R}:{A}:key/k", **HERE, **cells)
    target_group = row("aws_elbv2_target_groups", arn=arn(balancer("idle")[1]), **HERE, target_group_name="idle")
    tables = set(users_of("target_groups")) - {"aws_codedeploy_deployment_groups", "aws_eks_clusters"}
    build(dsn, [key, target_group], empty=[*tables, *others])
    if expected is None:
        with pytest.raises(Refused, match="Cannot check target_groups: not synced: aws_codedeploy_deployment_groups"):
            verdicts(dsn, "target_groups")
    else:
        assert verdicts(dsn, "target_groups") == {"idle": expected}


def test_the_command_shows_size_age_and_tags_and_fails_a_check_of_nothing(dsn):
    def unused(*options):
        return CliRunner().invoke(app, ["unused", "--dsn", dsn, *options], env={"COLUMNS": "200"})

    build(dsn, on(1, [volume(1, size=1536, create_time=RECENT, **named("big", team="data")), instance(1)]))
    assert unused("--table", "ec2_ebs_volumes").stdout.splitlines()[2].split()[-6:] == [
        "1.5",
        "TiB",
        "10",
        "days",
        "unused",
        "team=data",
    ]
    assert [unused("--check", *more).exit_code for more in ([], ["--ignore-tag", "team"], ["--kind", "roles"])] == [
        4,
        0,
        2,
    ]
    build(dsn, [queue("q")])
    assert (unused("--check").exit_code, unused().stdout) == (4, "No kind could be checked.\n")
