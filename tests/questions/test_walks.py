"""show, impact and path on graphs of known shape."""

import random
from itertools import pairwise

import networkx as nx
import pytest

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.questions.session import session
from tests.questions.estates import HERE, arn, build, ec2_id, function, group, instance, names, queue, said, volume
from tests.support.rows import A, R, row


def caller(number, *called):
    """A security group that breaks without those that it may send to."""
    rules = [{"UserIdGroupPairs": [{"GroupId": ec2_id("sg", other)} for other in called]}]
    return group(number, ip_permissions_egress=rules)


def test_random_graphs_agree_with_networkx(dsn):
    chance, graph = random.Random(6), nx.DiGraph()
    for size, density in ((12, 0.25), (30, 0.05), (40, 0.03)):
        graph = nx.disjoint_union(graph, nx.gnp_random_graph(size, density, chance, directed=True))
    build(dsn, [caller(number, *graph[number]) for number in graph])
    graph = nx.relabel_nodes(graph, "g{}".format)
    both_ways = graph.to_undirected()
    with session(dsn, None) as opened:
        for start in graph:
            impact = opened.ask("awsrel_impact", resource=start).rows
            depths = dict(nx.shortest_path_length(graph, target=start))
            assert sorted((one["name"], one["depth"]) for one in impact) == sorted(depths.items() - {(start, 0)})
            for one in impact:
                chain = [f"g{int(step[-17:], 16)}" for step in one["chain"]]
                assert (chain[0], chain[-1], len(chain)) == (start, one["name"], one["depth"] + 1)
                assert nx.is_path(graph, chain[::-1])

            near = nx.single_source_shortest_path_length(both_ways, start, 3).items() - {(start, 0)}
            assert {
                (one["name"], one["depth"]) for one in opened.ask("awsrel_show", resource=start, max_depth=3)
            } == near

            for end in (start, *chance.sample(sorted(nx.node_connected_component(both_ways, start)), 1), "g0"):
                steps = opened.ask("awsrel_path", a=start, b=end).rows
                if not nx.has_path(both_ways, start, end):
                    assert steps == []
                    continue
                assert (steps[0]["name"], steps[-1]["name"]) == (start, end)
                assert [one["step"] for one in steps] == list(range(nx.shortest_path_length(both_ways, start, end) + 1))
                for before, after in pairwise(steps):
                    assert graph.has_edge(
                        *[before["name"], after["name"]][:: 1 if after["direction"] == "outgoing" else -1]
                    )


def test_an_answer_that_is_cut_says_so(dsn):
    hub = [caller(0), *(caller(number, 0) for number in range(1, 60))]
    chain = [caller(1000), *(caller(number, number - 1) for number in range(1001, 1210))]
    build(dsn, [*hub, *chain, caller(2000, 2001, 2002, 2003)])
    for answer, count, cut in (
        (awsrel_pg.show("g0", dsn, limit=59), 59, False),
        (awsrel_pg.show("g0", dsn, limit=58), 58, True),
        (awsrel_pg.impact("g0", dsn, limit=10), 10, True),
        (awsrel_pg.impact("g1206", dsn, depth=3), 3, False),
        (awsrel_pg.impact("g1205", dsn, depth=3), 3, True),
        (awsrel_pg.show("g1000", dsn, depth=3), 3, False),
        (awsrel_pg.show("g1000", dsn, depth=10**12), 200, True),
    ):
        assert (len(answer), answer.truncated, {one["truncated"] for one in answer}) == (count, cut, {cut})
    assert len(awsrel_pg.path("g1", "g2", dsn, limit=5)) == 3
    with pytest.raises(Refused, match="cut at its limit of 5"):
        awsrel_pg.path("g1000", "g1100", dsn, limit=5)
    assert said(awsrel_pg.path("g1", "g2000", dsn, limit=5), "No chain")
    with pytest.raises(Refused, match="cut at 200 steps"):
        awsrel_pg.path("g1000", "g1209", dsn)
    for options in ({"depth": 0}, {"limit": -1}):
        with pytest.raises(Refused, match="at least 1"):
            awsrel_pg.show("g0", dsn, **options)


def test_records_and_regions_connect_nothing(dsn):
    first, second = queue("first"), queue("second")
    findings = [
        row(
            "aws_inspector2_findings",
            arn=f"arn:aws:inspector2:{R}:{A}:finding/f{n}",
            **HERE,
            resources=[arn(first), arn(second)],
        )
        for n in range(25)
    ]
    build(dsn, [first, second, *findings, row("aws_regions", **HERE), function("f", Queue=arn(first))])
    assert said(awsrel_pg.path("first", "second", dsn), "No chain")
    assert names(awsrel_pg.impact("first", dsn)) == {"f"}
    shown = awsrel_pg.show("first", dsn, depth=5)
    assert [one["meaning"] for one in shown] == ["uses"] + ["record"] * 20
    assert said(shown, "only 20 of the records")
    assert [one["name"] for one in awsrel_pg.path("f", "f3", dsn)] == ["f", "first", "f3"]


def test_impact_follows_what_a_field_means_and_not_who_holds_it(dsn):
    disk = volume(1, attachments=[{"InstanceId": ec2_id("i", 1)}], tags={"Name": "disk"})
    build(dsn, [disk, instance(1, tags={"Name": "box"}), queue("tagged", tags={"about": ec2_id("vol", 1)})])
    assert names(awsrel_pg.impact("disk", dsn)) == {"box"}
    assert names(awsrel_pg.impact("box", dsn)) == set()
    assert names(awsrel_pg.impact("disk", dsn, mentions=True)) == {"box", "tagged"}


def test_who_made_a_resource_is_only_mentioned(dsn):
    role = row("aws_iam_roles", arn=f"arn:aws:iam::{A}:role/admin", account_id=A, role_name="admin")
    session_arn = f"arn:aws:sts::{A}:assumed-role/admin/me"
    definition = f"arn:aws:ecs:{R}:{A}:task-definition/web:1"
    rows = [
        row("aws_ssm_parameters", **HERE, name="/p", last_modified_user=session_arn),
        row("aws_ecs_task_definitions", **HERE, arn=definition, registered_by=session_arn),
    ]
    build(dsn, [role, function("f", Role=arn(role)), *rows])
    assert names(awsrel_pg.impact("admin", dsn)) == {"f"}
    assert names(awsrel_pg.impact("admin", dsn, mentions=True)) == {"f", "/p", "web:1"}


def test_a_database_cluster_and_its_instances_depend_on_each_other(dsn):
    def database(table, kind, name, **cells):
        return row(f"aws_rds_{table}", arn=f"arn:aws:rds:{R}:{A}:{kind}:{name}", **HERE, **cells)

    members = [{"DBInstanceIdentifier": "writer"}]
    cluster = database("clusters", "cluster", "ledger", db_cluster_identifier="ledger", db_cluster_members=members)
    writer = database("instances", "db", "writer", db_instance_identifier="writer")
    build(dsn, [cluster, writer, function("f", Database=arn(cluster))])
    assert names(awsrel_pg.impact("writer", dsn)) == {"ledger", "f"}
    assert names(awsrel_pg.impact("ledger", dsn)) == {"writer", "f"}


@pytest.mark.parametrize("types", [None, "arn,id"])
def test_the_parts_of_an_unknown_table_fold_into_it(dsn, types):
    target = queue("q")
    thing = row("aws_novel_things", keyed_by=["arn"], arn=f"arn:aws:novel:{R}:{A}:thing/t", **HERE)
    setting = row("aws_novel_thing_settings", thing, keyed_by=["sink"], **HERE, thing_arn=arn(thing), sink=arn(target))
    event = row("aws_novel_thing_events", thing, keyed_by=["about"], **HERE, about=arn(target))
    build(dsn, [target, thing, setting, event], types=types)
    assert [(one["name"], one["source_table"]) for one in awsrel_pg.impact("q", dsn)] == [("t", setting.table)]
    answer = awsrel_pg.show("t", dsn)
    assert [one["name"] for one in answer if one["meaning"] != "record"] == ["q"]
    assert said(answer, "skipped the types of edge") == bool(types)


def test_a_walk_over_the_adjacency_view_reads_no_table_whole(day1):
    walk = """
        explain with recursive reached (name, id, hops) as (
            select 'aws_ec2_vpcs', gen_random_uuid(), 0
            union
            select b_table, b_cq_id, hops + 1
            from reached join aws_resource_adjacency on (a_table, a_cq_id) = (name, id)
            where hops < 3
        )
        table reached
    """
    with session(day1, None) as opened:
        plan = "\n".join(line for (line,) in opened.connection.execute(walk))
    assert "awsrel_edges_by_target" in plan
    assert "Seq Scan on aws_resource_relationships" not in plan
