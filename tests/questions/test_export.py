"""Real readers load what `export` writes."""

import csv
import io
import json
import re
import resource
import stat
import subprocess
import sys
from xml.etree import ElementTree

import networkx as nx
import pytest

import awsrel_pg
from awsrel_pg import Refused
from awsrel_pg.text import printable
from tests.questions.estates import HERE, HOSTILE_NAMES, arn, build, group, queue
from tests.questions.truth import truth_of
from tests.support import cli
from tests.support.rows import A, B, R, row

LABELS = {"g0", *map(printable, HOSTILE_NAMES)}
LINKS = 2 * len(HOSTILE_NAMES)


def text(dsn, format, **options):
    file = io.StringIO()
    awsrel_pg.export(file, dsn, format=format, **options)
    return file.getvalue()


def elements(dsn, **options):
    rows = list(map(json.loads, text(dsn, "jsonl", **options).splitlines()))
    return [[one for one in rows if one["element"] == element] for element in ("node", "link")]


def test_the_whole_graph_holds_every_true_link_once(day1, tmp_path):
    truth = truth_of(day1, 1)
    nodes, links = elements(day1)
    assert {(a, b) for one in links for a in truth.names([one]) for b in truth.names([one], "target_")} >= truth.pairs
    assert len({(one["id"], one["target_id"], one["source_table"], one["source_column"]) for one in links}) == len(
        links
    )
    written = awsrel_pg.export(tmp_path / "acme.graphml", day1)
    graph = nx.read_graphml(tmp_path / "acme.graphml")
    assert all(re.fullmatch(r"[A-Za-z0-9._:-]+", token) for token in graph)  # GraphML's schema wants NMTOKENs.
    graph = nx.relabel_nodes(graph, dict(graph.nodes(data="resource_id")))
    assert sorted(graph) == sorted(one["id"] for one in nodes)
    assert sorted(graph.edges()) == sorted((one["id"], one["target_id"]) for one in links)
    assert (written.nodes, written.links) == (len(nodes), len(links))


def test_a_part_is_the_same_graph_cut_down(day1):
    def keys(links):
        return sorted((one["id"], one["target_id"], one["source_table"], one["source_column"]) for one in links)

    nodes, links = elements(day1)
    centre = f"arn:aws:sqs:{R}:{A}:jobs"
    near = set(nx.ego_graph(nx.Graph((one["id"], one["target_id"]) for one in links), centre, 2))
    found_nodes, found_links = elements(day1, resource=centre, depth=2)
    assert {one["id"] for one in found_nodes} == near
    assert keys(found_links) == keys(one for one in links if {one["id"], one["target_id"]} <= near)

    inside = {one["id"] for one in nodes if (one["account_id"], one["region"], one["missing"]) == (B, R, False)}
    touching = [one for one in links if {one["id"], one["target_id"]} & inside]
    found_nodes, found_links = elements(day1, account=B, region=R)
    assert keys(found_links) == keys(touching)
    assert {one["id"] for one in found_nodes} == inside | {one[end] for one in touching for end in ("id", "target_id")}


def test_records_are_exported_only_when_asked_for(dsn):
    build(dsn, [queue("q"), row("aws_cloudtrail_events", **HERE, event_id="e", resources=[arn(queue("q"))])])
    for scope in ({}, {"resource": "q"}, {"account": A}):
        assert list(map(len, elements(dsn, **scope))) == [1, 0]
        assert [one["meaning"] for one in elements(dsn, records=True, **scope)[1]] == ["record"]


def test_names_stay_text_in_graphml(hostile):
    graph = nx.parse_graphml(text(hostile, "graphml"))
    assert ({label for _, label in graph.nodes(data="label")}, graph.number_of_edges()) == (LABELS, LINKS)


def test_names_stay_text_in_dot(hostile, program):
    drawn = subprocess.run(
        [program("dot"), "-Tsvg"], input=text(hostile, "dot").encode(), capture_output=True, check=True
    )
    shapes = ElementTree.fromstring(drawn.stdout).findall(".//{*}g[@class]")
    assert {shape.find(".//{*}text").text for shape in shapes if shape.get("class") == "node"} == LABELS
    assert (sum(shape.get("class") == "edge" for shape in shapes), drawn.stderr) == (LINKS, b"")


def test_names_stay_text_in_mermaid(hostile):
    label = r'"((?:[\w ./,()-]|#\d+;)+)'
    first, *lines = text(hostile, "mermaid").splitlines()
    nodes = [found[1] for line in lines if (found := re.fullmatch(rf'  n\d\[{label}<br>security group"\]', line))]
    arrows = [
        line for line in lines if re.fullmatch(r'  n\d -->\|"ip_permissions.UserIdGroupPairs.GroupId"\| n\d', line)
    ]
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), node) for node in nodes} == LABELS
    assert (first, len(arrows), len(lines)) == ("flowchart LR", len(HOSTILE_NAMES), len(arrows) + len(LABELS))


def test_mermaid_escapes_only_what_it_would_mangle(dsn):
    spellings = {
        "www.example.com": "www#46;example.com",
        "1. first": "1#46; first",
        "direction TB": "direction#32;TB",
        "- item": "#45; item",
        "_private_": "#95;private#95;",
        "api.example.com/v1.2 (my_api)": "api.example.com/v1.2 (my_api)",
    }
    build(dsn, [group(number, tags={"Name": name}) for number, name in enumerate(spellings)])
    assert set(re.findall(r'"(.*)<br>', text(dsn, "mermaid"))) == set(spellings.values())


def test_a_chart_that_mermaid_would_not_draw_is_refused(dsn, day1):
    with pytest.raises(Refused, match="500 arrows that Mermaid draws"):
        text(day1, "mermaid")
    build(dsn, [group(number, tags={"Name": f"{number}" + "x" * 200}) for number in range(250)])
    with pytest.raises(Refused, match="50,000 characters that Mermaid draws"):
        text(dsn, "mermaid")


def test_no_csv_cell_is_a_formula(hostile):
    links = list(csv.DictReader(text(hostile, "csv").splitlines()))
    assert {one["target_name"] for one in links} == LABELS - {"g0", "=SUM(1,2)"} | {"'=SUM(1,2)"}
    assert len(links) == LINKS


def test_neo4j_gets_names_without_the_spreadsheet_guard(hostile, tmp_path):
    awsrel_pg.export(tmp_path / "neo", hostile, format="neo4j")
    nodes, relationships = (
        list(csv.DictReader((tmp_path / "neo" / name).read_text().splitlines()))
        for name in ("nodes.csv", "relationships.csv")
    )
    assert {one["name"] for one in nodes} == LABELS
    assert {one[end] for one in relationships for end in (":START_ID", ":END_ID")} == {one["id:ID"] for one in nodes}
    assert ({one[":TYPE"] for one in relationships}, len(relationships)) == ({"USES", "MENTION"}, LINKS)


def test_a_tag_takes_its_resources_and_the_other_ends_of_their_links(dsn):
    def scope(tags):
        return {node["name"]: node["in_scope"] for node in elements(dsn, tags=tags)[0]}

    web, data = {"team": "web", "env": "prod"}, {"team": "data, ml", "a=b": "c"}
    build(dsn, [group(0), group(1, 0, tags=web), group(2, 1), group(3, 2), group(4, tags=data)])
    assert scope("team=web") == scope(["team", "env=prod"]) == {"g0": False, "g1": True, "g2": False}
    assert scope("team") == scope("team=web") | {"g4": True}
    assert scope("team=data, ml") == scope("a=b=c") == {"g4": True}
    for options, message in (
        ({"tags": "Team=web"}, "No resource has the tag Team=web"),
        ({"tags": ["a=b", "env"]}, "the tag a=b and the tag env"),
        ({"tags": "team", "resource": "g1"}, "not both"),
    ):
        with pytest.raises(Refused, match=message):
            elements(dsn, **options)


@pytest.mark.parametrize(
    ("command", "old_file"),
    [
        (["export", "-o", "old.csv"], "old.csv"),
        (["export", "--format", "neo4j", "-o", "."], "nodes.csv"),
        (["draw", "-o", "old.html"], "old.html"),
    ],
)
def test_a_write_that_fails_halfway_leaves_the_old_file(day1, tmp_path, command, old_file):
    (tmp_path / old_file).write_text("old")
    failed = subprocess.run(
        [sys.executable, "-B", "-m", "awsrel_pg", *command, "--dsn", day1],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    assert (failed.returncode, "File too large" in " ".join(failed.stderr.split())) == (1, True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {old_file: "old"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(hostile, tmp_path):
    private, link = tmp_path / "private.dot", tmp_path / "latest.dot"
    private.touch(mode=0o600)
    link.symlink_to(private)
    awsrel_pg.export(link, hostile)
    assert (link.is_symlink(), stat.S_IMODE(private.stat().st_mode)) == (True, 0o600)
    assert private.read_text() == cli("export", "--format", "dot", "-o", "/dev/stdout", "--dsn", hostile).stdout != ""


@pytest.mark.parametrize("format", ["graphml", "dot", "mermaid"])
def test_a_file_says_that_it_was_cut(hostile, format):
    assert "This answer was cut" in text(hostile, format, resource=arn(group(0)), limit=2)


def test_a_mistake_is_refused_and_leaves_the_last_export_alone(hostile, tmp_path):
    kept = tmp_path / "graph.dot"
    assert cli("export", "-o", kept, "--dsn", hostile).stderr == f"Wrote 6 resources and {LINKS} links to {kept}.\n"
    for output, options, message in (
        (kept, {"resource": "nothing"}, "No resource matches"),
        (kept, {"limit": 2}, "more than the limit of 2"),
        (kept, {"region": "mars"}, "Nothing is synced in region mars"),
        (kept, {"format": "xlsx"}, 'no format "xlsx"'),
        (kept, {"format": "neo4j"}, "not a directory"),
        (io.StringIO(), {"format": "neo4j"}, "two files"),
        (tmp_path / "no" / "graph.csv", {}, "no directory"),
    ):
        with pytest.raises(Refused, match=message):
            awsrel_pg.export(output, hostile, **options)
    assert kept.read_text().startswith("digraph")
