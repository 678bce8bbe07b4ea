"""The page that `draw` writes, in headless Chromium."""

import shutil
from itertools import combinations

import pytest
from playwright.sync_api import sync_playwright

import awsrel_pg
from tests.questions.estates import HOSTILE_NAMES, build, group
from tests.support import cli
from tests.support.rows import A, R

BOXES = (
    "cy.nodes().not(':parent').map(n => ({label: n.data('label'), ...n.renderedBoundingBox({includeLabels: false})}))"
)


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def drawn(browser, tmp_path):
    """Draws and opens a page, which must then raise no error and ask for nothing but itself."""
    page, events, file = browser.new_page(viewport={"width": 1440, "height": 860}), [], tmp_path / "graph.html"
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("console", lambda message: message.type == "error" and events.append(message.text))
    page.on("request", lambda request: events.append(request.url))

    def draw(dsn, **options):
        awsrel_pg.draw(file, dsn, **options)
        page.goto(file.as_uri())
        return page

    yield draw
    page.close()
    assert events == [file.as_uri()]


def labels(page):
    return [box["label"].split("\n")[0] for box in page.evaluate(BOXES)]


def click(page, label, **options):
    box = next(box for box in page.evaluate(BOXES) if box["label"].startswith(label))
    page.locator("#canvas").click(
        position={"x": (box["x1"] + box["x2"]) / 2, "y": (box["y1"] + box["y2"]) / 2}, **options
    )


def assert_readable(page):
    boxes = page.evaluate(BOXES)
    assert len(boxes) <= 70
    assert page.evaluate("cy.zoom()") >= 0.6
    for a, b in combinations(boxes, 2):
        assert a["x2"] <= b["x1"] or b["x2"] <= a["x1"] or a["y2"] <= b["y1"] or b["y2"] <= a["y1"]


def test_an_account_is_readable_and_opens_on_demand(drawn, day1):
    page = drawn(day1, account=A)
    assert_readable(page)
    assert {"global", "us-west-2", "sqs"} <= set(labels(page))
    assert "jobs-dlq" not in labels(page)
    click(page, "sqs", click_count=2)
    page.wait_for_function("cy.nodes().some(n => n.data('label').startsWith('jobs-dlq'))")
    assert_readable(page)
    page.click("#toggle")
    assert "jobs-dlq" not in labels(page)

    page.get_by_label("sqs").uncheck()
    assert "sqs" not in labels(page)
    page.locator("#search").press_sequentially(f"JOBS sqs {R}")
    page.press("#search", "Enter")
    assert "jobs" in labels(page)
    details = page.inner_text("#details")
    assert f"arn:aws:sqs:{R}:{A}:jobs" in details
    assert "redrive_policy.deadLetterTargetArn" in details


def test_a_neighbourhood_is_grouped_coloured_and_says_why(drawn, day1):
    page = drawn(day1, resource="worker", table="lambda_functions", account=A, region=R)
    assert_readable(page)
    around = page.evaluate("cy.$('.focus').ancestors().map(n => n.data('label'))")
    assert around[0].endswith("(main)")
    assert around[1:] == [R, A]
    colours = page.evaluate("resources.map(r => [r.service, cy.$id(r.id).style('background-color')])")
    assert len({tuple(pair) for pair in colours}) == len(dict(colours)) == len(set(dict(colours).values()))
    assert page.locator("#legend label").count() == len(dict(colours)) > 5
    page.evaluate("cy.$('.focus').edgesTo('[label $= \"iam_roles\"]').emit('tap').length")
    assert "configuration.Role" in page.inner_text("#details")


def test_names_stay_text(drawn, hostile):
    page = drawn(hostile)
    click(page, "g0")
    assert set(page.locator("#details button").all_text_contents()) == set(HOSTILE_NAMES)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_a_hub_is_drawn_in_pages_and_a_cut_is_announced(drawn, dsn):
    build(dsn, [group(0), *(group(number, 0) for number in range(1, 400))])
    page = drawn(dsn, resource="g0", limit=300)
    assert_readable(page)
    assert "This answer was cut" in page.inner_text("#notes")


def test_too_large_a_graph_is_refused(day1, tmp_path):
    refused = cli("draw", "-o", tmp_path / "graph.html", "--limit", 100, "--dsn", day1)
    assert (refused.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Name a resource, account or region" in refused.stderr
