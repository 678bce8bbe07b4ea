"""The page that `draw` writes, worked as a user would in Chromium and in Firefox."""

import hashlib
import json
import random
import shutil
from datetime import UTC, datetime
from itertools import combinations
from xml.etree import ElementTree

import psycopg
import pytest
from psycopg.rows import dict_row

import awsrel_pg
from awsrel_pg.graph_files import surroundings
from awsrel_pg.graph_files.diagram import STATUSES, Diagram
from awsrel_pg.graph_files.walks import add_path
from tests.questions.estates import HOSTILE_NAMES, arn, build, function, group, queue
from tests.questions.test_export import elements
from tests.support import browsers, cli
from tests.support.browsers import data_of
from tests.support.rows import A, R

SHARED = "777788889999"  # acme's account of shared services
WORKER = {"resource": "worker", "table": "lambda_functions", "account": A, "region": R}
BOXES = """[...document.querySelectorAll(".box")].map((box) => ({
  label: box.querySelector("title").textContent.split("\\n")[0],
  colour: getComputedStyle(box).color,
  ...box.querySelector(".body").getBoundingClientRect().toJSON(),
}))"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def running_browser(request, tmp_path_factory):
    names = {"chromium": ["chromium", "chromium-browser"], "firefox": ["firefox-esr", "firefox"]}[request.param]
    program = next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")
    folder = tmp_path_factory.mktemp(request.param)
    with browsers.chromium(program) if request.param == "chromium" else browsers.firefox(program, folder) as running:
        yield running


@pytest.fixture
def browser(running_browser):
    """A page must raise no error, and ask for nothing but itself."""
    running_browser.faults.clear()
    yield running_browser
    assert running_browser.faults == []


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Draws a page, once for each set of options, and returns its URL."""
    folder, urls = tmp_path_factory.mktemp("pages"), {}

    def draw(dsn, **options):
        key = json.dumps([dsn, options])
        if key not in urls:
            file = folder / f"{len(urls)}.html"
            awsrel_pg.draw(file, dsn, **options)
            urls[key] = file.as_uri()
        return urls[key]

    return draw


@pytest.fixture(scope="module")
def hub(new_database):
    """Group g0 with 399 groups that let it in, and functions whose names are hard to search for."""
    dsn = new_database("questions_hub")
    functions = [function(name) for name in ("gateway", *(f"api-gateway-{number}" for number in range(30)))]
    build(dsn, [group(0), *(group(number, 0) for number in range(1, 400)), *functions, queue("agatew")])
    return dsn


def written(diagram, folder):
    diagram.write(folder / "answer.html")
    return (folder / "answer.html").as_uri()


def neighbour_counts(file):
    """For each box, how many resources refer to it and how many it refers to, in the page or outside it."""
    page = data_of(file)
    counts = [[node.get("outside", {}).get(side, 0) for side in ("referrers", "targets")] for node in page["nodes"]]
    for source, target in {tuple(link[:2]) for link in page["links"]}:
        counts[target][0] += 1
        counts[source][1] += 1
    return {node["id"]: count for node, count in zip(page["nodes"], counts, strict=True)}


@pytest.fixture(scope="module")
def whole_graph_counts(day1, tmp_path_factory):
    file = tmp_path_factory.mktemp("whole") / "graph.html"
    awsrel_pg.draw(file, day1)
    return neighbour_counts(file)


def boxes(page):
    return {box["label"]: box for box in page.evaluate(BOXES)}


def on_screen(page):
    stage = page.evaluate("document.getElementById('stage').getBoundingClientRect().toJSON()")
    return {
        label
        for label, box in boxes(page).items()
        if stage["left"] <= box["left"] < box["right"] <= stage["right"]
        and stage["top"] <= box["top"] < box["bottom"] <= stage["bottom"]
    }


def links_drawn(page, lines):
    return sum(int(title.split()[0]) for title in page.texts(f"#world > {lines} > title"))


def assert_readable(page):
    found = page.evaluate(BOXES)
    assert 0 < len(found) <= 70
    assert page.evaluate("document.getElementById('world').getCTM().a") >= 0.44
    for a, b in combinations(found, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


@pytest.mark.parametrize(
    "scope",
    [
        WORKER,
        WORKER | {"depth": 2},
        WORKER | {"limit": 5},
        {"account": A},
        {"account": SHARED, "region": R},
        {"tags": "Name=app"},
    ],
    ids=str,
)
def test_each_count_of_neighbours_is_the_whole_graphs(day1, tmp_path, whole_graph_counts, scope):
    awsrel_pg.draw(tmp_path / "graph.html", day1, **scope)
    counts = neighbour_counts(tmp_path / "graph.html")
    assert counts == {box: whole_graph_counts[box] for box in counts}


def test_counts_agree_with_show(day1, whole_graph_counts):
    for node in random.Random(1).sample([node for node in elements(day1)[0] if not node["missing"]], 25):
        rows = [row for row in awsrel_pg.show(node["cq_id"], day1, table=node["table"]) if row["meaning"] != "record"]
        expected = [sum(row["direction"] == direction for row in rows) for direction in ("incoming", "outgoing")]
        assert whole_graph_counts[hashlib.sha256(node["id"].encode()).hexdigest()[:12]] == expected, node


def test_the_edge_of_a_page_says_how_many_are_outside(browser, drawn, hub):
    page = browser.open(drawn(hub, resource="g1")).click(".box", "g0")
    assert page.texts("#details h3")[:2] == ["Referred to by (399)", "Refers to (0)"]
    assert page.texts("#details .warning") == ["398 are outside this page."]
    assert page.texts(".pill.outside") == ["+398"]


def test_a_count_that_stopped_early_says_so(browser, hub, tmp_path, monkeypatch):
    monkeypatch.setattr(surroundings, "MAX_COUNTED", 100)
    awsrel_pg.draw(tmp_path / "graph.html", hub, resource="g1")
    page = browser.open((tmp_path / "graph.html").as_uri()).click(".box", "g0")
    assert page.texts("#details h3")[0] in ("Referred to by (at least 101)", "Referred to by (at least 102)")


def test_targets_with_no_row_are_marked_everywhere_and_can_be_found(browser, drawn, day1):
    missing = sum(node["missing"] for node in elements(day1, account=A)[0])
    page = browser.open(drawn(day1, account=A))
    assert f"Targets with no row ({missing})" in page.texts("#details h3")
    page.search("no row")
    assert len(page.texts("#results .missing .mark")) == len(page.texts("#results .entry")) == missing > 0
    page.press("Escape").search("legacy-jobs gone").press("Enter")
    assert (page.texts(".box.selected.missing .pill"), page.texts("#details h2 .mark")) == (["no row"], ["no row"])
    page.click("#details .entry .link")
    assert "legacy-jobs" in page.texts("#details .entry.missing .link")
    assert "no row (gone, or not synced)" in page.texts("#legend li")


def test_a_line_between_accounts_lists_both_directions(browser, drawn, day1):
    with psycopg.connect(day1, row_factory=dict_row) as connection:
        rows = connection.execute("select * from awsrel_graph(with_implied => true)").fetchall()
    nodes, links = ([row for row in rows if row["element"] == element] for element in ("node", "link"))
    accounts = {node["id"]: node["account_id"] for node in nodes if ":aws:policy/" not in node["id"]}
    ends = [(accounts.get(link["id"]), accounts.get(link["target_id"])) for link in links]
    there, back = ends.count((A, SHARED)), ends.count((SHARED, A))
    line = f'#world > [data-line="{A}~{SHARED}"]'
    page = browser.open(drawn(day1)).click(line)
    assert page.texts(f"{line} text") == page.texts("#details h2") == [f"{there + back} links"]
    assert set(page.texts("#details h3")) == {f"{A} → {SHARED} ({there})", f"{SHARED} → {A} ({back})"}
    assert (len(page.texts("#details code")), len(page.texts(f"{line} .head"))) == (there + back, 2)

    page.click("#filters-tab").click("#filters input")
    shown = links_drawn(page, ".line")
    assert shown == sum(None not in pair and pair[0] != pair[1] for pair in ends) + sum(
        link["target_id"] in accounts and accounts[link["target_id"]] is None for link in links
    )
    assert "Filters hide" in page.text("#notices")


def test_a_selection_draws_every_link_and_brings_their_ends_into_view(browser, drawn, day1):
    page = browser.open(drawn(day1, account=A)).search(f"worker lambda function {R}").press("Enter")
    neighbours = awsrel_pg.show(dsn=day1, **WORKER)
    assert len(page.texts("#details .entry")) == len(neighbours)
    assert links_drawn(page, ".lit") == len(page.texts("#details .entry code"))
    lengths = page.evaluate("d3.selectAll('#world > .lit .stroke').nodes().map((one) => one.getTotalLength())")
    linked = [title.partition("\n")[0] for title in page.texts(".box:not(.faded) > title")]
    assert len(lengths) == len(linked) - 1 > 5
    assert min(lengths) > 10
    assert set(linked) <= on_screen(page)
    assert_readable(page)


@pytest.mark.parametrize(("size", "is_answer"), [(18, False), (150, False), (150, True)])
def test_no_link_of_a_random_graph_is_lost_from_the_picture(browser, tmp_path, size, is_answer):
    chance, diagram = random.Random(size), Diagram("Random", "Arrows.", is_answer=is_answer)
    for number in range(size):
        place = {"account_id": chance.choice([A, SHARED]), "region": chance.choice([R, "eu-west-1", None])}
        table = chance.choice(["aws_ec2_subnets", "aws_ec2_instances", "aws_sqs_queues"])
        diagram.add_resource({"id": str(number), "table": table, "identifier": f"r{number}", **place})
    for number in range(2 * size):
        diagram.add_link(*map(str, chance.sample(range(size), 2)), f"field{number}")
    page = browser.open(written(diagram, tmp_path))
    for number, node in chance.sample(list(enumerate(data_of(tmp_path / "answer.html")["nodes"])), 4):
        page.evaluate(f"location.hash = '#selected={node['id']}'")
        page.wait_for(f"document.querySelector('.box.selected')?.dataset.item === '{node['id']}'")
        own = [link for link in diagram.links if str(number) in (link.source, link.target)]
        assert links_drawn(page, f'.lit[data-line*="{node["id"]}"]') == len(own)


def test_a_hub_is_drawn_in_pages_and_lists_every_neighbour(browser, drawn, hub):
    page = browser.open(drawn(hub, resource="g0"))
    assert set(boxes(page)) == {"g0", "security group"}
    page.click("#details li > button:not(.link)", "Show all 399")
    assert page.texts("#details .entry .link") == [f"g{number}" for number in range(1, 400)]
    page.click("#details .link", "g399")
    assert_readable(page)
    assert {"g399", "g0"} <= on_screen(page)
    assert "This answer was cut" in browser.open(drawn(hub, resource="g0", limit=300)).text("#notes")


def test_a_filter_moves_nothing(browser, drawn, day1):
    page = browser.open(drawn(day1, account=A)).click("#zoom-in")
    before = boxes(page)
    page.click("#filters-tab").click("#filters label:has(.swatch)")
    assert boxes(page) == {label: box for label, box in before.items() if label != "acm"} != before
    assert boxes(page.click("#notices .link")) == before


def test_a_group_opens_and_closes_by_itself(browser, drawn, day1):
    page = browser.open(drawn(day1, account=A))
    assert_readable(page)
    first = set(boxes(page))
    page.click('[aria-label="Open VPC main"]')
    assert "worker" in on_screen(page)
    assert_readable(page)
    assert set(boxes(page.click(".heading", "VPC main", count=2))) == first
    assert "jobs-dlq" in on_screen(page.click(".box", "sqs", count=2))
    assert set(boxes(page.click('[aria-label="Close sqs"]', count=2))) == first


def test_the_url_brings_a_view_back(browser, drawn, day1):
    def seen():
        corners = {label: (round(box["left"]), round(box["top"])) for label, box in boxes(page).items()}
        return corners, page.texts("#details h2")

    url = drawn(day1, account=A)
    page = browser.open(url).click('[aria-label="Open sqs"]').click(".box", "jobs-dlq").click("#zoom-out")
    page.click("#filters-tab").click("#filters label:has(.swatch)")
    expected, address = seen(), page.url
    page.click(".box", "jobs", count=2)
    assert "Only the direct links of jobs" in page.text("#notices")
    page.back().back()
    for reopened in (lambda: None, lambda: page.open(address)):
        reopened()
        corners, heading = seen()
        assert (corners.keys(), heading) == (expected[0].keys(), ["jobs-dlq"])
        assert all(corners[label] == pytest.approx(corner, abs=1) for label, corner in expected[0].items())
    assert_readable(page.open(f"{url}#around=x&open=%&selected=a~b&at=1_2_-3&hide=__proto__"))


def test_the_keyboard_alone_finds_opens_and_pans(browser, drawn, hub, day1):
    page = browser.open(drawn(hub)).search("gatew")
    assert page.texts("#results .link")[:2] == ["gateway", "api-gateway-0"]
    assert page.texts("#results .link")[-1] == "agatew"
    page.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter")
    assert page.texts("#details h2") == ["api-gateway-0"]

    page.open(drawn(day1, account=A)).search("x").press("Escape", "Tab", "Tab", "Enter")
    assert set(boxes(page)) == {A, SHARED, "managed by AWS"}
    left = boxes(page)[A]["left"]
    assert boxes(page.press("ArrowLeft"))[A]["left"] > left
    assert R not in boxes(page.press("Enter"))
    assert "sqs" in boxes(page)


def test_a_narrow_window_keeps_the_graph(browser, drawn, day1):
    page = browser.open(drawn(day1, **WORKER), width=600)
    assert_readable(page)
    assert len(on_screen(page)) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 600


def test_a_neighbourhood_says_why_and_has_a_map_with_the_same_colours(browser, drawn, day1):
    colour = boxes(browser.open(drawn(day1, account=A)))["sqs"]["colour"]
    page = browser.open(drawn(day1, **WORKER))
    assert "configuration.Role" in page.texts(".line text")
    assert boxes(page)["notify"]["right"] < boxes(page)["jobs-dlq"]["left"]
    page.click("#notices .link", "Show the map")
    assert_readable(page)
    assert boxes(page)["jobs-dlq"]["colour"] == colour
    assert set(page.texts(".heading .name")) == {A, R, "global", "VPC main"}
    vpc = page.evaluate("document.querySelector('.frame.VPC').getBoundingClientRect().toJSON()")
    assert vpc["left"] < boxes(page)["app"]["left"] < vpc["right"]
    assert vpc["top"] < boxes(page)["app"]["top"] < vpc["bottom"]


def test_an_answer_flows_to_the_right_in_the_colours_of_its_effects(browser, tmp_path):
    synced_at = datetime(2024, 3, 1, 6, 30, tzinfo=UTC)
    diagram = Diagram("What breaks", "An arrow leads to a dependant.", "2 break.", ["Not seen: code."], synced_at)
    effects = {"key": "start", "bucket": "breaks", "site": "breaks", "alarm": "degraded"}
    for name, status in effects.items():
        diagram.add_box(name, name, status=status)
    for source, target in (("key", "bucket"), ("bucket", "site"), ("site", "alarm"), ("key", "alarm")):
        diagram.add_link(source, target, f"{target}.field", status=effects[target])
    page = browser.open(written(diagram, tmp_path))
    found = boxes(page)
    assert sorted(found, key=lambda name: found[name]["left"]) == list(effects)
    for name, status in effects.items():
        assert found[name]["colour"] == "rgb({}, {}, {})".format(*bytes.fromhex(STATUSES[status].colour[1:]))
    assert page.texts("#legend li")[:3] == ["asked about", "breaks", "degraded"]
    assert page.text("#synced").startswith("Synced 2024-03-01 06:30 UTC, ")
    page.click(".box", "site")
    assert page.texts("#details ul:first-of-type .link") == ["key", "bucket", "site"]


def test_a_large_answer_is_stacked_by_type_and_effect(browser, tmp_path):
    diagram = Diagram("What breaks", "An arrow leads to a dependant.")
    diagram.add_box("key", "key", status="start")
    for number in range(3000):
        table = ("aws_sqs_queues", "aws_sns_topics", "aws_s3_buckets")[number % 3]
        row = {"id": str(number), "table": table, "identifier": f"r{number}", "account_id": A}
        diagram.add_link("key", diagram.add_resource(row, status=("breaks", "degraded")[number % 2]), "key_id")
    page = browser.open(written(diagram, tmp_path))
    assert page.texts(".box .caption").count("500 resources") == 6
    assert "r2999" in on_screen(page.search("r2999").press("Enter"))
    assert_readable(page)


def test_a_path_keeps_its_order_whichever_way_its_arrows_point(browser, dsn, tmp_path):
    build(dsn, [group(0), group(1, 0), group(2, 0)])
    diagram = Diagram("A path", "An arrow starts at the resource that holds the reference.")
    add_path(diagram, awsrel_pg.path("g1", "g2", dsn).rows)
    page = browser.open(written(diagram, tmp_path))
    found = boxes(page)
    assert sorted(found, key=lambda name: found[name]["left"]) == ["g1", "g0", "g2"]
    tips = page.evaluate("[...document.querySelectorAll('.head')].map((head) => head.getBoundingClientRect().x)")
    assert sorted(tips) == pytest.approx([found["g0"]["left"], found["g0"]["right"]], abs=12)


def test_an_empty_answer_is_still_a_page(browser, tmp_path):
    page = browser.open(written(Diagram("Exposed", "Traffic.", "Nothing is exposed."), tmp_path)).click("#fit")
    assert (page.text("#summary"), page.text("#details")) == ("Nothing is exposed.", "There is nothing to draw.")


def test_names_stay_text(browser, drawn, hostile):
    page = browser.open(drawn(hostile)).click(".box", "g0")
    assert set(page.texts("#details .entry .link")) == set(HOSTILE_NAMES)
    assert page.evaluate("[window.ran ?? null, document.images.length]") == [None, 0]
    image = ElementTree.fromstring(page.evaluate("pictureAsSvg().text"))
    assert len(image.findall(".//{*}g[@class='box']")) == len(HOSTILE_NAMES)
    for number, name in enumerate(HOSTILE_NAMES[:2], 1):
        assert page.open(drawn(hostile, resource=arn(group(number)))).text("h1") == f"security group {name}"


def test_copying_and_saving_images(browser, drawn, day1):
    if not isinstance(browser, browsers.Chromium):
        pytest.skip("Marionette can read neither the clipboard nor a download.")
    page = browser.open(drawn(day1, **WORKER)).click("#details button", "Copy ARN")
    assert page.evaluate("navigator.clipboard.readText()") == f"arn:aws:lambda:{R}:{A}:function:worker"
    saved = {}
    for suffix in ("png", "svg"):
        with page.page.expect_download() as download:
            page.click(f"#save-{suffix}")
        assert download.value.suggested_filename == f"Lambda-function-worker.{suffix}"
        saved[suffix] = download.value.path().read_bytes()
    assert saved["png"].startswith(b"\x89PNG")
    assert len(saved["png"]) > 50_000  # A blank one is far smaller.
    words = [text.text for text in ElementTree.fromstring(saved["svg"]).findall(".//{*}text")]
    assert {"Lambda function worker", "Only the direct links of worker are drawn.", "jobs-dlq"} <= set(words)


def test_too_large_a_graph_is_refused(day1, tmp_path):
    refused = cli("draw", "-o", tmp_path / "graph.html", "--limit", 100, "--dsn", day1)
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Name a resource, account, region or tag" in " ".join(refused.stderr.split())
