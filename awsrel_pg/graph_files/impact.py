"""The diagrams of impact, needs and path."""

from awsrel_pg.graph_files.diagram import Diagram, label_of
from awsrel_pg.graph_files.walks import add_path, add_walk
from awsrel_pg.questions.effects import in_a_sentence
from awsrel_pg.questions.naming import type_name
from awsrel_pg.questions.session import Answer, Row
from awsrel_pg.questions.walks import Impact


def impact_diagram(answer: Impact) -> Diagram:
    starts = answer.resources
    diagram = Diagram.of(
        answer,
        f"What depends on {_called(starts[0]) if len(starts) == 1 else f'{len(starts):,} resources'}",
        arrows="An arrow leads to a resource that depends on the one before it.",
        summary=f"{_counted(answer)} ({in_a_sentence(answer)})." if answer.rows else "Nothing in the graph does.",
    )
    add_walk(diagram, starts, answer.rows)
    return diagram


def needs_diagram(answer: Answer) -> Diagram:
    assert answer.resource is not None
    diagram = Diagram.of(
        answer,
        f"What {_called(answer.resource)} needs",
        arrows="An arrow leads to a resource that the one before it needs.",
        summary=f"{_counted(answer)}, coloured by the effect of losing each."
        if answer.rows
        else "Nothing in the graph.",
    )
    diagram.status_prefix = "if lost: "
    add_walk(diagram, [answer.resource], answer.rows)
    return diagram


def path_diagram(answer: Answer) -> Diagram:
    rows, links = answer.rows, len(answer) - 1
    diagram = Diagram.of(
        answer,
        f"From {_called(rows[0])} to {_called(rows[-1])}" if rows else "No path",
        arrows="An arrow starts at the resource that holds the reference.",
        summary=f"The path has {links} link{'s' * (links != 1)}." if rows else "No path leads from one to the other.",
    )
    add_path(diagram, rows)
    return diagram


def _called(row: Row) -> str:
    return f"{type_name(row['table'])} {label_of(row)}"


def _counted(answer: Answer) -> str:
    return f"{len(answer):,}{' or more' * answer.truncated} resource{'s' * (len(answer) != 1)}"
