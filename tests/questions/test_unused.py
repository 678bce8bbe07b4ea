"""People delete what `unused` prints."""

import pytest

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.rules.unused import load_kinds
from tests.questions.estates import HERE, arn, build, dated, ec2, ec2_id, instance, queue, said, sync, volume
from tests.support.rows import R2, A, B, R, Row, row

ESTATE = [
    instance(1, block_device_mappings=[{"Ebs": {"VolumeId": ec2_id("vol", 1)}}]),
    volume(1),
    volume(2, attachments=[{"InstanceId": ec2_id("i", 404)}]),
    volume(3),
]


def volumes(dsn, **options):
    answer = awsrel_pg.unused(dsn, kinds=["volumes"], **options)
    return answer, {int(one["identifier"][-17:], 16): one["verified"] for one in answer}


def test_mentions_and_records_are_not_use_but_any_other_reference_is(dsn):
    snapshot = ec2("ebs_snapshots", "snapshot", "snapshot_id", ec2_id("snap", 1), volume_id=ec2_id("vol", 3))
    event = row("aws_cloudtrail_events", **HERE, event_id="e", resources=[{"ResourceName": ec2_id("vol", 3)}])
    build(dsn, [*ESTATE, snapshot, event, volume(4), queue("q", setting=ec2_id("vol", 4))])
    answer, found = volumes(dsn)
    assert found == {3: True}
    assert answer.rows[0]["mentions"] == 1


@pytest.mark.parametrize(
    ("rows", "settings", "reason"),
    [
        (ESTATE[1:], {}, "not synced: aws_ec2_instances"),
        (ESTATE, {"skip_tables": "aws_ec2_inst*"}, "by the last run: aws_ec2_instances"),
        (ESTATE, {"skip_tables": "aws_ec2_ebs_volumes"}, "by the last run: aws_ec2_ebs_volumes"),
        (ESTATE, {"skip_columns": "block_device_mappings[].Ebs"}, "by the last run: aws_ec2_instances"),
        (ESTATE, {"types": "arn,name,parent"}, "id_reference"),
        (ESTATE, {"shard": "1/2"}, "not every shard"),
    ],
)
def test_a_kind_is_left_out_when_a_use_could_not_be_seen(dsn, rows, settings, reason):
    build(dsn, rows, **settings)
    with pytest.raises(Refused, match=f"Cannot check volumes: .*{reason}"):
        volumes(dsn)
    answer = awsrel_pg.unused(dsn)
    assert (answer.rows, "volumes" in answer.left_out_kinds) == ([], True)
    (note,) = [note for note in answer.notes if note.startswith("Left out") and "volumes" in note.partition(":")[0]]
    assert ("not synced" if "not synced" in reason else reason) in note
    assert not any(volumes(dsn, include_left_out=True)[1].values())


def test_the_kind_returns_once_every_slot_has_been_read_in_full(dsn):
    build(dsn, ESTATE, skip_tables="aws_ec2_instances")
    awsrel_pg.run(dsn, shard="1/2", skip_columns="tags")
    assert awsrel_pg.unused(dsn).checked_kinds == []
    awsrel_pg.run(dsn, shard="2/2", skip_columns="tags")
    assert volumes(dsn)[1] == {3: True}
    sync(dsn, ESTATE)
    awsrel_pg.run(dsn, shard="2/2", skip_columns="tags")
    assert awsrel_pg.unused(dsn).checked_kinds == []


def test_an_answer_that_rests_on_an_empty_table_is_unverified(dsn):
    build(dsn, [volume(3)], empty=["aws_ec2_instances"])
    assert [(one["verified"], one["empty_tables"]) for one in volumes(dsn)[0]] == [(False, ["aws_ec2_instances"])]
    build(dsn, [*ESTATE, volume(4, account=B), volume(5, region=R2)])
    assert volumes(dsn)[1] == {3: True, 4: False, 5: False}
    assert volumes(dsn, account=A, region=R2)[1] == {5: False}
    assert volumes(dsn, trust_empty=True)[1] == {3: True, 4: True, 5: True}


@pytest.mark.parametrize("cells", [{"_cq_id": None}, {"placement": "[" * 2000 + f'"{ec2_id("vol", 3)}"' + "]" * 2000}])
def test_an_answer_that_rests_on_an_unread_row_is_unverified(dsn, cells):
    build(dsn, [*ESTATE, Row("aws_ec2_instances", instance(2).cells | cells)])
    assert [(one["verified"], one["unread_tables"]) for one in volumes(dsn)[0]] == [(False, ["aws_ec2_instances"])]


def test_a_user_that_gave_no_edge_is_still_a_use(dsn):
    def certificate(name, *users):
        return row("aws_acm_certificates", arn=f"arn:aws:acm:{R}:{A}:certificate/{name}", **HERE, in_use_by=users)

    build(dsn, [certificate("idle"), certificate("busy", f"arn:aws:novel:{R}:{A}:gateway/g")])
    assert [one["name"] for one in awsrel_pg.unused(dsn, kinds="certificates", include_left_out=True)] == ["idle"]


def test_an_answer_that_cannot_see_another_sync_group_is_unverified(dsn):
    elsewhere = dated(2, [queue("q", account=B, disk=arn(volume(3)))], source="other")
    build(dsn, [*dated(1, ESTATE), *elsewhere], sync_group="day1")
    answer, found = volumes(dsn)
    assert (found, said(answer, "latest sync of the groups day2")) == ({3: False}, True)
    awsrel_pg.run(dsn, sync_group="day2")
    assert volumes(dsn)[1] == {}
    answer, found = volumes(dsn, sync_group="day1")
    assert (found, said(answer, "the current graph also has day2")) == ({3: False}, True)

    build(dsn, [*dated(1, ESTATE), *dated(2, ESTATE)], sync_group="day2")
    build(dsn, [*dated(1, ESTATE), *dated(2, ESTATE), *dated(3, ESTATE)], sync_group="day3")
    awsrel_pg.run(dsn, sync_group="day1")
    assert [volumes(dsn, sync_group=picked)[1] for picked in (None, "day3", "day1")] == [{3: True}] * 2 + [{3: False}]


def test_an_account_split_between_sync_groups_proves_nothing(dsn):
    pair = ec2("key_pairs", "key-pair", "key_pair_id", ec2_id("key", 1), key_name="deploy")
    build(dsn, [*dated(1, [pair, volume(3)]), *dated(2, [instance(1, key_name="deploy")], source="other")])
    answer, found = volumes(dsn)
    assert (found, said(answer, f"several hold the accounts {A}")) == ({3: False}, True)
    assert [one["certain"] for one in awsrel_pg.dangling(dsn, include_uncertain=True)] == [False]


def test_the_defaults_that_aws_makes_are_not_listed(dsn):
    defaults = {
        "elasticache_parameter_groups": ("elasticache", "parametergroup", "cache_parameter_group", "default.redis7"),
        "elasticache_subnet_groups": ("elasticache", "subnetgroup", "cache_subnet_group", "default"),
        "rds_cluster_parameter_groups": ("rds", "cluster-pg", "db_cluster_parameter_group", "default.docdb5.0"),
        "rds_db_parameter_groups": ("rds", "pg", "db_parameter_group", "default.mysql8.0"),
        "rds_option_groups": ("rds", "og", "option_group", "default:mysql-8-0"),
        "rds_subnet_groups": ("rds", "subgrp", "db_subnet_group", "default"),
    }
    rows = [
        row(f"aws_{table}", arn=f"arn:aws:{service}:{R}:{A}:{kind}:{name}", **HERE, **{f"{column}_name": name})
        for table, (service, kind, column, default) in defaults.items()
        for name in (default, "mine")
    ]
    build(dsn, rows)
    assert [one["name"] for one in awsrel_pg.unused(dsn, include_left_out=True)] == ["mine"] * len(defaults)


def test_an_alias_alone_does_not_use_its_key(dsn):
    def key(name, *aliases):
        key_id = name.encode().hex().ljust(8, "0")[:8] + "-0000-4000-8000-000000000000"
        made = row("aws_kms_keys", arn=f"arn:aws:kms:{R}:{A}:key/{key_id}", **HERE, key_id=key_id, tags={"Name": name})
        return made, *(
            row("aws_kms_aliases", arn=f"arn:aws:kms:{R}:{A}:{alias}", **HERE, alias_name=alias, target_key_id=key_id)
            for alias in aliases
        )

    (granted,) = key("granted")
    rows = [
        *key("bare"), *key("idle", "alias/idle"), *key("busy", "alias/old", "alias/busy"),
        *key("managed", "alias/aws/s3"),
        granted, row("aws_kms_key_grants", granted, **HERE, key_arn=arn(granted), grant_id="1"),
        queue("q", kms_master_key_id="alias/busy"),
    ]  # fmt: skip
    build(dsn, rows, empty=[f"aws_{names.split('|')[-1]}" for names in load_kinds()["kms_keys"].used_by])
    answer = awsrel_pg.unused(dsn, kinds="kms_keys")
    assert {one["name"] for one in answer} == {"bare", "idle"}
    assert said(answer, "Data encrypted with a key")


def test_a_mistyped_filter_is_not_an_empty_answer(day1):
    with pytest.raises(Refused, match=r'no kind "disks".* volumes'):
        awsrel_pg.unused(day1, kinds=["disks"])
    with pytest.raises(Refused, match="Nothing is synced in account prod"):
        awsrel_pg.unused(day1, account="prod")
