"""`--draw` draws the answer that the command prints. test_draw.py checks how a page shows it."""

import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from awsrel_pg.cli import app
from tests.support.browsers import data_of
from tests.support.rows import A, R

HERE = ["--account", A, "--region", R]
DATABASE = f"arn:aws:rds:{R}:{A}:db:orders"


@pytest.fixture
def ask(day1, tmp_path):
    """Returns a command's rows, and its page's data."""

    def run(*arguments):
        file = tmp_path / "answer.html"
        result = CliRunner().invoke(app, [*arguments, "--format", "json", "--draw", str(file), "--dsn", day1])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout), data_of(file)

    return run


def arrows(page):
    return {
        (page["nodes"][link[0]].get("identifier"), page["nodes"][link[1]].get("identifier")) for link in page["links"]
    }


@pytest.mark.parametrize(
    ("command", "words"),
    [(["impact", "alias/data"], "breaks"), (["needs", "worker", "--table", "lambda_functions"], "if lost: breaks")],
)
def test_a_walk_has_each_row_with_its_effect_and_the_last_link_of_its_chain(ask, command, words):
    rows, page = ask(*command, *HERE)
    start, *others = page["nodes"]
    assert Counter((node["identifier"], node["status"]) for node in others) == Counter(
        (row["identifier"], row["effect"]) for row in rows
    )
    assert arrows(page) == {tuple(row["chain"][-2:]) for row in rows}
    assert (start["status"], page["statuses"]["breaks"]["words"]) == ("start", words)
    assert page["syncedAt"] is not None


def test_a_path_has_its_resources_in_order(ask):
    rows, page = ask("path", "worker-errors", "private-a", *HERE)
    assert [node["identifier"] for node in page["nodes"]] == [row["identifier"] for row in rows]
    assert [link[:2] for link in page["links"]] == [[0, 1], [1, 2]]


def test_reach_shows_every_block_and_nothing_allowed_after_the_first(ask):
    (row,), page = ask("reach", "i-8b0a34974c081888d", DATABASE, "--port", "5432")
    source, target, *hops = (node.get("status") for node in page["nodes"])
    assert (source, target) == ("source", "blocked")
    assert hops == ["allows"] * 3 + ["blocks"] * len(row["blocked_by"]) + [None] * 2
    assert [link[4] for link in page["links"]] == ["allows"] * 4 + [None] * 5


def test_exposed_has_each_resource_once_behind_its_front_doors(ask):
    rows, page = ask("exposed")
    rows = [row for row in rows if row["identifier"]]
    drawn = [node["identifier"] for node in page["nodes"] if node.get("status") not in ("source", None)]
    assert sorted(drawn) == sorted({row["identifier"] for row in rows})
    last_steps = {
        (row["front_doors"][-1]["identifier"] if row["front_doors"] else None, row["identifier"]) for row in rows
    }
    assert last_steps <= arrows(page)


def test_a_file_that_cannot_be_written_is_refused_before_the_question(day1, tmp_path):
    result = CliRunner().invoke(app, ["impact", "nothing", "--draw", str(tmp_path / "no" / "a.html"), "--dsn", day1])
    assert (result.exit_code, "there is no directory" in " ".join(result.output.split())) == (2, True)
