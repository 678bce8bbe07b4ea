"""Diagrams of the answers that walk the graph from one resource to the next."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from awsrel_pg.graph_files.diagram import Diagram
from awsrel_pg.questions.link_words import link_words
from awsrel_pg.questions.session import Row


def add_walk(diagram: Diagram, starts: Iterable[Row], rows: Sequence[Row], *, start_status: str = "start") -> None:
    """Adds where a walk began, and each row with an arrow from the row that its `parent_id` names."""
    for start in starts:
        diagram.add_resource(start, status=start_status)
    for row in rows:
        diagram.add_resource(row, status=row.get("effect"))
    for row in rows:
        why = link_reason(row, diagram.boxes[row["parent_id"]].get("table", ""))
        diagram.add_link(row["parent_id"], row["id"], why, status=row.get("effect"), meaning=row["meaning"])


def add_path(diagram: Diagram, rows: Sequence[Row]) -> None:
    """Adds a path's resources in order. Each arrow starts at the resource that holds the reference."""
    for position, row in enumerate(rows):
        diagram.add_resource(row, status="start" if position in (0, len(rows) - 1) else None)
    for before, row in pairwise(rows):
        holder, target = (before, row) if row["direction"] == "outgoing" else (row, before)
        diagram.add_link(
            holder["id"],
            target["id"],
            link_reason(row, before["table"]),
            meaning=row["meaning"],
            against_flow=holder is row,
        )


def link_reason(row: Row, previous_table: str) -> str:
    """A link's main reason alone. A line has no room for the other fields, and shows a mention by its dashes."""
    return link_words(row | {"fields": None, "meaning": None}, previous_table)
