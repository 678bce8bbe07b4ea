"""Resolves cells made to nearly match each pattern, over and over. Each ends with a reference that must be found."""

import re
import sys

from awsrel_pg.resolve.references import MAX_NAME_LENGTH
from awsrel_pg.rules.facts import Form
from tests.support.rows import A, R, catalog, resolve
from tests.support.syncs import queue, topic

LENGTH = 500_000
PIECES = [
    "a", "a-", "-", ".", "a.", ":", " ", "\\", '"', "'", "%7B", "%22", "${", "$(", "arn:aws", "arn:aws:",
    "arn:aws:s3:::a/", "'arn:aws:s3:::a ", "vpc-0a1b2c3", "-0a1b2c3d", "://", "s3://", "s3://a/", ".amazonaws.com",
    "a.s3.", "Action Effect:", "a.amazonaws.com/", "us-east-",
]  # fmt: skip


def texts():
    return [piece * (LENGTH // len(piece)) for piece in PIECES]


def arns():
    """Each of the catalog's shapes, with its separators repeated, at the longest that is read and beyond."""
    for table in catalog().tables.values():
        for shape in filter(None, [table.arn, *(f.match if isinstance(f, Form) else f for f in table.forms)]):
            start, *between = re.split(r"\{.*?\}", shape.replace("{region}", R).replace("{account}", A))
            piece = "a" + "a".join(between)
            for length in (MAX_NAME_LENGTH - 200, MAX_NAME_LENGTH * 10):
                yield f"arn:aws:{start}{piece * (length // len(piece))}*"


if __name__ == "__main__":
    target = topic("t")
    cells = {"texts": texts, "arns": arns}[sys.argv[1]]()
    rows = [queue(f"q{number}", note=f"{cell} {target.cells['arn']}") for number, cell in enumerate(cells)]
    reaching = {edge.source for edge in resolve(*rows, target).edges if edge.target == target.node}
    assert reaching == {row.node for row in rows}
