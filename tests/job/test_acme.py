"""The whole job on databases that the real CloudQuery wrote."""

import pytest

import awsrel_pg
from awsrel_pg.aws.ids import cq_id
from awsrel_pg.demo.estate import load_estate
from tests.support.acme import load_both_days, mistakes, synced_tables
from tests.support.syncs import EDGE_COLUMNS, edges

TIMELESS = [column for column in EDGE_COLUMNS if column not in ("_cq_sync_time", "_cq_sync_group_id")]


def start_again(db):
    db.execute("drop schema public cascade; create schema public")


def fresh_edges(db, dsn, day, *columns):
    start_again(db)
    load_estate(dsn, day)
    awsrel_pg.run(dsn)
    return edges(db, *columns)


@pytest.mark.parametrize("day", [1, 2])
def test_every_link_is_found_and_no_decoy_is_hit(db, dsn, day):
    load_estate(dsn, day)
    summary = awsrel_pg.run(dsn)
    wrong, checked = mistakes(db, day)
    assert wrong == []
    assert checked > 2000
    by_type = dict(db.execute("select relationship_type, count(*) from aws_resource_relationships group by 1"))
    assert (summary.by_type, summary.edges, summary.added) == (by_type, sum(by_type.values()), sum(by_type.values()))


def test_an_edges_id_is_cloudquerys_hash_of_its_key(db, dsn):
    key = ["source_table", "source_cq_id", "target_table", "target_cq_id", "source_column", "target_identifier"]
    stored = fresh_edges(db, dsn, 1, "_cq_id", *key)
    assert {(cq_id(dict(zip(key, edge[1:], strict=True))), *edge[1:]) for edge in stored} == stored


def test_day_2_over_day_1_is_day_2_and_a_second_run_changes_nothing(db, dsn):
    expected = fresh_edges(db, dsn, 2)
    before = {edge[0] for edge in fresh_edges(db, dsn, 1)}
    load_estate(dsn, 2)
    summary = awsrel_pg.run(dsn)
    after = {edge[0] for edge in expected}
    assert edges(db) == expected
    assert (summary.added, summary.removed) == (len(after - before), len(before - after))
    for again in (awsrel_pg.run(dsn), awsrel_pg.run(dsn, full=True)):
        assert (again.added, again.removed, again.by_type, again.unjoined) == (0, 0, summary.by_type, summary.unjoined)
    assert edges(db) == expected


def test_appending_gives_day_2_and_the_record_that_overwriting_loses(db, dsn):
    expected = fresh_edges(db, dsn, 2, *TIMELESS)
    start_again(db)
    load_both_days(dsn, "append")
    awsrel_pg.run(dsn)
    appended = edges(db, *TIMELESS)
    (shared_id,) = db.execute("""
        select distinct _cq_id::text from aws_route53_hosted_zone_resource_record_sets
        group by _cq_id, _cq_sync_time having count(*) > 1""").fetchall()
    assert appended > expected
    assert {edge[2:4] for edge in appended - expected} == {("aws_route53_hosted_zone_resource_record_sets", *shared_id)}


def test_each_group_gets_its_days_edges(db, dsn):
    expected = {f"2024-03-0{day}": fresh_edges(db, dsn, day, *TIMELESS) for day in (1, 2)}
    pairs = set(db.execute("select * from aws_resource_adjacency"))
    start_again(db)
    load_both_days(dsn, "groups")
    awsrel_pg.run(dsn)
    assert {group: edges(db, *TIMELESS, where=f"_cq_sync_group_id = '{group}'") for group in expected} == expected
    assert set(db.execute("select * from aws_resource_adjacency")) == pairs


def test_random_ids_score_the_same(db, dsn):
    load_estate(dsn)
    scrambled = (
        f"{name} = overlay(md5({name}::text) placing '4' from 13)::uuid" for name in ("_cq_id", "_cq_parent_id")
    )
    assignments = ", ".join(scrambled)
    for table in synced_tables(db):
        db.execute(f"update {table} set {assignments}")
    awsrel_pg.run(dsn)
    assert mistakes(db, 1)[0] == []
    unjoined = """relationship_type in ('region_reference', 'parent_reference')
        and (target_table, target_cq_id) not in (select table_name, cq_id from awsrel_resources)"""
    assert edges(db, where=unjoined) == set()


def test_edges_to_dropped_tables_keep_their_target_ids(db, dsn):
    load_estate(dsn)
    awsrel_pg.run(dsn)
    pointing = """target_table in ('aws_ec2_vpcs', 'aws_s3_buckets')
        and relationship_type in ('arn_reference', 'id_reference')
        and source_table not in ('aws_ec2_vpcs', 'aws_s3_buckets', 'aws_ec2_vpc_peering_connections')"""
    before = edges(db, where=pointing)
    db.execute("drop table aws_ec2_vpcs, aws_s3_buckets")
    awsrel_pg.run(dsn)
    assert edges(db, where=pointing) == before
    assert len(before) > 500


def test_the_views_hold_every_edge_both_ways_and_each_pair_once(db, dsn):
    ends = ["source_table", "source_cq_id", "target_table", "target_cq_id", "source_column", "relationship_type"]
    stored = fresh_edges(db, dsn, 1, *ends)
    both_ways = [(*e, "outgoing") for e in stored] + [(*e[2:4], *e[:2], *e[4:], "incoming") for e in stored]
    pair = "a_table, a_cq_id::text, b_table, b_cq_id::text"
    undirected = db.execute(
        f"select {pair}, source_column, relationship_type, direction from aws_resource_relationships_undirected"
    )
    assert sorted(undirected) == sorted(both_ways)
    expected = {edge[:4] for edge in both_ways if edge[5] not in ("account_reference", "region_reference")}
    assert sorted(db.execute(f"select {pair} from aws_resource_adjacency")) == sorted(expected)
