"""Printing the rows of a walk, each below the row from which it was reached."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from awsrel_pg.cli import names
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.terminal import Line, print_lines

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row


def print_tree(answer: "Answer", if_empty: str) -> None:
    def branches(parent: "Row", indent: str) -> Iterator[Line]:
        # A resource that both refers to its parent and is referred to by it has two lines, but one subtree.
        rows = children.pop(parent["id"], [])
        for place, row in enumerate(rows, 1):
            joint, below = ("└", "   ") if place == len(rows) else ("├", "│  ")
            hanging = indent + below + ("│  " if row["id"] in children else "   ")
            yield Line(names.located(answer, row, parent), why(row, parent), f"{indent}{joint}─{arrow(row)} ", hanging)
            yield from branches(row, indent + below)

    assert answer.resource is not None
    children = {rows[0]["parent_id"]: rows for rows in grouped(answer, lambda row: row["parent_id"])}
    lines = list(branches(answer.resource, "")) or [Line(if_empty)]
    print_lines([Line(names.located(answer, answer.resource)), *lines])


def arrow(row: "Row") -> str:
    return "→" if row["direction"] == "outgoing" else "←"


def why(row: "Row", before: "Row") -> str:
    """The field that links a row to the one before it."""
    return names.field(row, before["table"] if row["direction"] == "outgoing" else None)
