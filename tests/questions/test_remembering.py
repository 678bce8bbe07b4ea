"""`dangling` and `diff` remember what existed."""

import pytest
from typer.testing import CliRunner

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.cli import app
from tests.questions.estates import (
    HERE,
    arn,
    build,
    dated,
    ec2_id,
    function,
    group,
    instance,
    queue,
    said,
    volume,
    with_random_ids,
)
from tests.questions.test_partial_syncs import INSTANCES, estate, on, summarise, without
from tests.support.rows import R2, A, B, R, row

BUCKET = row("aws_s3_buckets", arn="arn:aws:s3:::site", name="site", **HERE)
CDN = row(
    "aws_cloudfront_distributions",
    arn=f"arn:aws:cloudfront::{A}:distribution/E1",
    account_id=A,
    id="E1",
    distribution_config={"Origins": {"Items": [{"DomainName": "site.s3.amazonaws.com"}]}},
)


def zone(name, number):
    own = {"arn": f"arn:aws:route53:::hostedzone/Z{number}", "id": f"/hostedzone/Z{number}", "name": f"{name}."}
    return row(
        "aws_route53_hosted_zones", account_id=A, **own, delegation_set={"NameServers": [f"ns-{number}.awsdns-1.net"]}
    )


def record(name, kind, value):
    within = zone("example.com", 1)
    own = {"name": f"{name}.", "type": kind, "resource_records": [{"Value": value}], "hosted_zone_arn": arn(within)}
    return row("aws_route53_hosted_zone_resource_record_sets", within, account_id=A, **own)


def ends(dsn, **options):
    return [
        (one["name"], one["target_identifier"], one["risk"], one["certain"])
        for one in awsrel_pg.dangling(dsn, **options)
    ]


def changes(dsn, **options):
    return sorted({(one["change"], one["name"], one["target_name"]) for one in awsrel_pg.diff(dsn, **options)})


def printed(dsn, *arguments):
    result = CliRunner().invoke(app, [*arguments, "--dsn", dsn], env={"COLUMNS": "200"})
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("ids", [list, with_random_ids])
def test_a_bucket_deleted_behind_a_cdn_dangles_for_as_long_as_it_is_named(db, dsn, ids):
    reader = function("a", Queue=arn(queue("never")))
    build(dsn, on(1, ids([CDN, BUCKET, reader, queue("q")])))
    build(dsn, on(2, ids([CDN, reader, queue("q")])), empty=[BUCKET.table])
    expected = [("E1", arn(BUCKET), "claimable", True), ("a", arn(queue("never")), None, True)]
    assert ends(dsn) == expected
    assert [
        (one["change"], one["target_identifier"], one["target_change"], one["dangles"]) for one in awsrel_pg.diff(dsn)
    ] == [("removed", arn(BUCKET), "deleted", True)]
    assert printed(dsn, "dangling")[0] == "A stranger could claim what these point at: 1"

    db.execute("update awsrel_settings set history_runs = 0")
    build(dsn, on(3, ids([CDN, reader, queue("q")])), empty=[BUCKET.table])
    assert (ends(dsn), awsrel_pg.dangling(dsn).rows[0]["gone_since"].day) == (expected, 2)
    build(dsn, on(4, ids([reader, queue("q")])), empty=[BUCKET.table])
    assert db.execute("select count(*) from awsrel_departed_rows").fetchone() == (0,)


def test_the_last_of_its_table_is_gone_but_not_what_left_the_sync(dsn):
    holder = function("f", Last=arn(queue("last")), Elsewhere=arn(queue("q", account=B)))
    for day, rows in enumerate([[queue("last"), queue("q", account=B)], [], []], 1):
        build(dsn, on(day, [holder, *rows]), empty=["aws_sqs_queues"])
    assert ends(dsn, include_uncertain=True) == [("f", arn(queue("last")), None, True)]
    build(dsn, on(4, [holder]))
    assert ends(dsn, include_uncertain=True) == []


def test_a_name_is_remembered_only_in_its_own_account(dsn):
    def parameter(account):
        return row("aws_ssm_parameters", account_id=account, region=R, name="/key")

    holder = function("f", Key=f"arn:aws:ssm:{R}:{A}:parameter/key")
    build(dsn, on(1, [holder, parameter(B), queue("q", account=B)]))
    build(dsn, on(2, [holder, queue("q", account=B)]), empty=["aws_ssm_parameters"])
    assert ends(dsn, include_uncertain=True) == []


def test_a_clean_summary_shows_that_an_empty_table_lacks_the_target(db, dsn):
    summarise(db, 1)
    build(dsn, on(1, [function("f", Queue=arn(queue("q")))]), empty=["aws_sqs_queues"])
    assert ends(dsn) == [("f", arn(queue("q")), None, True)]


def test_nothing_is_certain_where_the_sync_looks_partial(dsn):
    holder = function("f", Host=arn(instance(100, region=R2)))
    build(dsn, on(1, [holder, *estate()]))
    build(dsn, on(2, [holder, *without(INSTANCES, A, R2)]))
    assert (ends(dsn), ends(dsn, include_uncertain=True)) == ([], [("f", arn(instance(100, region=R2)), None, False)])
    assert {
        one["certain"] for answer in (awsrel_pg.diff(dsn), awsrel_pg.diff(dsn, resources=True)) for one in answer
    } == {False}
    assert {"rows_in_doubt", "sync_partial"} <= {one["cause"] for one in awsrel_pg.coverage(dsn)}
    build(dsn, on(3, [holder, *without(INSTANCES, A, R2)]))
    assert ends(dsn) == [("f", arn(instance(100, region=R2)), None, True)]


def test_records_left_pointing_at_a_released_address_or_a_deleted_zone_come_first(dsn):
    def address(number):
        return row("aws_ec2_eips", **HERE, allocation_id=ec2_id("eipalloc", number), public_ip=f"203.0.113.{number}")

    kept = [
        zone("example.com", 1),
        record("example.com", "NS", "ns-1.awsdns-1.net."),
        record("dev.example.com", "NS", "ns-2.awsdns-1.net."),
        *(record(f"h{number}.example.com", "A", f"203.0.113.{number}") for number in (1, 2, 3)),
        address(2),
    ]
    build(dsn, on(1, [*kept, address(1), zone("dev.example.com", 2)]))
    build(dsn, on(2, kept))
    assert {(one["name"], one["target_table"], one["risk"]) for one in awsrel_pg.dangling(dsn)} == {
        ("dev.example.com NS", "aws_route53_hosted_zones", "claimable"),
        ("h1.example.com A", "aws_ec2_eips", "claimable"),
    }


def test_what_uses_something_that_is_pending_deletion(dsn):
    key_id = "0a1b2c3d-0000-4000-8000-000000000000"
    key = row(
        "aws_kms_keys", arn=f"arn:aws:kms:{R}:{A}:key/{key_id}", **HERE, key_id=key_id, key_state="PendingDeletion"
    )
    alias = row(
        "aws_kms_aliases", arn=f"arn:aws:kms:{R}:{A}:alias/a", **HERE, alias_name="alias/a", target_key_id=key_id
    )
    secret = row(
        "aws_secretsmanager_secrets",
        arn=f"arn:aws:secretsmanager:{R}:{A}:secret:s-AbC123",
        **HERE,
        deleted_date="2024-03-01",
        kms_key_id=key_id,
    )
    users = [
        queue("by-key", kms_master_key_id=key_id),
        queue("by-alias", kms_master_key_id="alias/a"),
        function("f", Secret=arn(secret)),
    ]
    build(dsn, [key, alias, secret, *users])
    assert sorted(ends(dsn)) == [
        ("by-alias", arn(key), "pending_deletion", True),
        ("by-key", arn(key), "pending_deletion", True),
        ("f", arn(secret), "pending_deletion", True),
    ]


def test_mentions_are_left_out_unless_asked_for(dsn):
    build(dsn, [queue("q", tags={"was": arn(queue("gone"))})])
    assert (ends(dsn), said(awsrel_pg.dangling(dsn), "as a tag does: 1.")) == ([], True)
    assert ends(dsn, mentions=True) == [("q", arn(queue("gone")), None, True)]


def test_a_policy_that_names_a_deleted_role(dsn):
    role = row("aws_iam_roles", arn=f"arn:aws:iam::{A}:role/kept", account_id=A, role_name="kept")
    gone = f"arn:aws:iam::{A}:role/gone"
    statement = {"Effect": "Allow", "Principal": {"AWS": gone}, "Action": "sqs:*", "Resource": "*"}
    build(dsn, [role, queue("q", policy={"Statement": [statement]})])
    assert [(one["name"], one["meaning"], one["target_identifier"]) for one in awsrel_pg.dangling(dsn)] == [
        ("q", "policy", gone)
    ]


def test_a_deleted_row_keeps_its_own_arn_though_the_reference_spells_another(dsn):
    own = f"arn:aws:secretsmanager:{R}:{A}:secret:db"
    secret = row("aws_secretsmanager_secrets", arn=f"{own}-AbC123", **HERE, name="db")
    build(dsn, [function("f", Secret=own), secret])
    build(dsn, [function("f", Secret=own)], empty=[secret.table])
    assert [(one["change"], one["target_identifier"], one["dangles"]) for one in awsrel_pg.diff(dsn)] == [
        ("removed", arn(secret), True)
    ]
    assert ends(dsn) == [("f", arn(secret), None, True)]


@pytest.mark.parametrize("mode", ["plain", "random ids", "groups"])
def test_resources_created_and_deleted(dsn, mode):
    days, kept = [("kept", "old"), ("kept", "brief"), ("kept", "new"), ("kept", "new")], []
    for day, names in enumerate(days, 1):
        rows = [queue(name, note=str(day)) for name in names]
        kept = kept + dated(day, rows) if mode == "groups" else with_random_ids(rows) if mode == "random ids" else rows
        build(dsn, kept)
    assert changes(dsn, resources=True) == [("created", "new", None), ("deleted", "brief", None)]
    start = {"sync_group": "day1"} if mode == "groups" else {"since": 1}
    assert changes(dsn, resources=True, **start) == [("created", "new", None), ("deleted", "old", None)]


def test_diff_takes_filters_and_tells_each_change_once(dsn):
    def disk(number, attached):
        mappings = [{"Ebs": {"VolumeId": ec2_id("vol", number)}}] * attached
        attachments = [{"InstanceId": ec2_id("i", 1)}] * attached
        return [
            instance(1, block_device_mappings=mappings, tags={"Name": "vm"}),
            volume(number, attachments=attachments, tags={"Name": "disk"}),
        ]

    def reader(name, target):
        return function(name, Queue=arn(target), Again=arn(target))

    queues = [queue("a"), queue("b"), queue("far", account=B)]
    build(dsn, [*queues, *disk(1, False), reader("moved", queues[0]), reader("old", queues[0]), group(1)])
    build(dsn, [*queues, *disk(1, True), reader("moved", queues[1]), reader("new", queues[2]), group(1)])
    assert changes(dsn, account=B) == [("added", "new", "far")]
    assert changes(dsn, resource="old") == [("removed", "old", "a")]
    assert changes(dsn, resource=arn(queues[0])) == [("removed", "moved", "a"), ("removed", "old", "a")]
    assert changes(dsn, table="volumes") == [("added", "disk", "vm"), ("added", "vm", "disk")]
    assert changes(dsn, resource="g1") == []
    for wrong in ({"resource": "nothing-like-it"}, {"region": "eu-south-9"}):
        with pytest.raises(Refused):
            awsrel_pg.diff(dsn, **wrong)

    lines = printed(dsn, "diff")
    assert lines[0] == "3 links added, 2 removed."
    assert [line.split()[0] for line in lines[lines.index("") + 1 :]] == [
        "created",
        "deleted",
        "changed",
        "added",
        "changed",
        "repointed",
    ]


def test_a_target_may_be_newer_than_its_tables_rows(dsn):
    def certain(day, *targets):
        functions = [function(name, DeadLetterConfig={"TargetArn": arn(queue(name))}) for name in targets]
        build(dsn, on(1, [queue("q")]) + on(day, functions))
        return {one["name"]: one["certain"] for one in awsrel_pg.dangling(dsn, include_uncertain=True)}

    assert certain(1, "gone") == {"gone": True}
    assert certain(2, "gone", "new") == {"gone": True, "new": False}


def test_a_record_left_pointing_at_a_terminated_instances_name(dsn):
    host = "ec2-203-0-113-7.compute-1.amazonaws.com"
    rows = [zone("example.com", 1), record("vm.example.com", "CNAME", host), instance(2)]
    build(dsn, on(1, [*rows, instance(1, public_dns_name=host)]))
    build(dsn, on(2, rows))
    assert [(one["target_identifier"], one["risk"]) for one in awsrel_pg.dangling(dsn)] == [
        (arn(instance(1)), "claimable")
    ]
