"""Real readers load what `export` writes."""

import csv
import io
import json
import re
import subprocess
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
    label = r'"((?:[\w ./,-]|#\d+;)+)'
    first, *lines = text(hostile, "mermaid").splitlines()
    nodes = [found[1] for line in lines if (found := re.fullmatch(rf'  n\w+\[{label}<br>\w+"\]', line))]
    links = [line for line in lines if re.fullmatch(rf'  n\w+ -[-.]+>\|{label}"\| n\w+', line)]
    assert {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), node) for node in nodes} == LABELS
    assert (first, len(links), len(lines)) == ("flowchart LR", LINKS, LINKS + len(LABELS))


def test_no_csv_cell_is_a_formula(hostile, tmp_path):
    awsrel_pg.export(tmp_path / "neo", hostile, format="neo4j")
    texts = [
        text(hostile, "csv"),
        *((tmp_path / "neo" / name).read_text() for name in ("nodes.csv", "relationships.csv")),
    ]
    edges, nodes, relationships = (list(csv.DictReader(held.splitlines())) for held in texts)
    assert {one["name"] for one in nodes} == LABELS - {"=SUM(1,2)"} | {"'=SUM(1,2)"}
    assert {one["target_name"] for one in edges} == {one["name"] for one in nodes} - {"g0"}
    assert {one[end] for one in relationships for end in (":START_ID", ":END_ID")} == {one["id:ID"] for one in nodes}
    assert {one[":TYPE"] for one in relationships} == {"USES", "MENTION"}
    assert len(edges) == len(relationships) == LINKS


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
