"""Cells past the limits are passed over, and below them cost is linear. A cap ends any process that breaks this."""

import json
import resource
import subprocess
import sys

import pytest

import awsrel_pg
from awsrel_pg.rules.documents import MAX_CELL_CHARACTERS, MAX_DEPTH
from tests.support import cli
from tests.support.runs import ROOT, T
from tests.support.syncs import links, queue, sync

ARN = T.cells["arn"]


def caps():
    resource.setrlimit(resource.RLIMIT_DATA, (700 << 20, 700 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def nested(depth):
    return f'{"[" * depth}"{ARN}"{"]" * depth}'


def test_cells_past_the_limits_are_counted_and_named(db, dsn):
    too_deep = {"deep": MAX_DEPTH + 1, "abyss": 1_000_000}
    sync(
        db,
        queue("fits", large=ARN, fits=nested(MAX_DEPTH - 1)),
        queue("passed-over", T, large=ARN, **{column: nested(depth) for column, depth in too_deep.items()}),
    )
    length = f"case when note is null then {MAX_CELL_CHARACTERS} else {MAX_CELL_CHARACTERS * 4} end"
    db.execute(f"update aws_sqs_queues set large = large || repeat(' ', {length} - length(large))")
    done = cli("run", "--dsn", dsn, "--jobs", 1, "--format", "json", preexec_fn=caps)
    assert json.loads(done.stdout)["cells_too_large"] == 3
    assert links(db, "left(source_column, 5)") == {
        ("fits", "t", "large"),
        ("fits", "t", "fits["),
        ("passed-over", "t", "note"),
    }
    named = {line["source_column"] for line in awsrel_pg.coverage(dsn) if line["cause"] == "too_large"}
    assert named == {"large", *too_deep}


@pytest.mark.parametrize("kind", ["texts", "arns"])
def test_no_pattern_backtracks(kind):
    """At these sizes, anything quadratic would take hours."""
    command = [sys.executable, "-m", "tests.operations.hard_cells", kind]
    assert subprocess.run(command, cwd=ROOT, preexec_fn=caps, check=False).returncode == 0
