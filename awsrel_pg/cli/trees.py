"""Printing the rows of a walk, each below the row from which it was reached."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from awsrel_pg.cli import names
from awsrel_pg.cli.effects import effect_words
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.terminal import Line, Phrase, Span, print_lines, say
from awsrel_pg.questions.link_words import link_words

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row


def reference_arrow(row: "Row") -> str:
    """Points from the resource that holds the reference."""
    return "→" if row["direction"] == "outgoing" else "←"


def print_tree(
    answer: "Answer", starts: Sequence["Row"], *, if_empty: str, arrow: Callable[["Row"], str] = reference_arrow
) -> None:
    def branches(parent: "Row", indent: str) -> Iterator[Line]:
        # A resource that both refers to its parent and is referred to by it has two lines, but one subtree.
        rows = children.pop(parent["id"], [])
        for place, row in enumerate(rows, 1):
            joint, below = ("└", "   ") if place == len(rows) else ("├", "│  ")
            hanging = indent + below + ("│  " if row["id"] in children else "   ")
            reason = link_words(row, parent["table"])
            yield Line(_described(answer, row, parent), reason, f"{indent}{joint}─{arrow(row)} ", hanging)
            yield from branches(row, indent + below)

    linked = [row for row in answer if row["meaning"] != "named_in_policy"]
    children = {rows[0]["parent_id"]: rows for rows in grouped(linked, lambda row: row["parent_id"])}
    lines = []
    for start in starts:
        lines += [Line(names.located(answer, start)), *branches(start, "")]
    # A baseline can leave out a row and keep those that were reached through it.
    listed = {row["id"] for row in linked}
    while children:
        parent_id = next((one for one in children if one not in listed), next(iter(children)))
        for row in children.pop(parent_id):
            lines += [Line(_described(answer, row), f"through {row['chain'][-2]}"), *branches(row, "")]
    print_lines(lines if linked else [*lines, Line(if_empty)])
    for start in starts if len(linked) < len(answer) else ():
        _print_policies(answer, start, is_only_start=len(starts) == 1)


def _print_policies(answer: "Answer", start: "Row", *, is_only_start: bool) -> None:
    if rows := [row for row in answer if row["meaning"] == "named_in_policy" and row["parent_id"] == start["id"]]:
        say()
        say(Span("Policies that name ", "bold"), Span("it", "bold") if is_only_start else names.thing(start))
        print_lines(Line(names.located(answer, row, start), link_words(row, start["table"]), "  ") for row in rows)


def _described(answer: "Answer", row: "Row", parent: "Row | None" = None) -> Phrase:
    vanished = row.get("vanished")
    return [
        names.located(answer, row | {"missing": False} if vanished else row, parent),
        Span(" [vanished in a partial sync]", "red") if vanished else None,
        [" [", effect_words(row["effect"]), "]"] if "effect" in row else None,
    ]
