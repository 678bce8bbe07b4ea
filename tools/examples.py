"""Reads tests/catalog/examples.txt: made-up synced rows, each with the links that it must have.

    LABEL: TABLE [OWN ARN] [< PARENT]     the table without `aws_`, the ARN without `arn:aws:`
      PATH = VALUE [-> LABEL...]          `[]` in a path is a list's first element, `[1]` its second

In a value, `<label>` is that row's ARN and `<label.path>` one of its values. The cell must link to those
rows and no others, unless labels after `->` say otherwise. `$A` and `$R` are the account and region. `$N` is
a digit, `$I` and `$J` are 17 hex digits and `$U` and `$V` are UUIDs, all of which differ in each copy of the estate.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).parents[1] / "tests"

_HEADING = re.compile(r"(?P<label>\w+): (?P<table>\w+)(?: (?P<arn>[^< ]+))?(?: < (?P<parent>\w+))?")
_CELL = re.compile(r"  (?P<path>.+?) = (?P<value>.+?)(?: -> (?P<targets>.+))?")
_BORROWED = re.compile(r"<(\w+)(?:\.([^>]+))?>")


@dataclass
class Example:
    table: str
    parent: str | None
    values: dict[str, str] = field(default_factory=dict)  # by path
    links: set[tuple[str, str]] = field(default_factory=set)  # source_column and label


class PeerPair(NamedTuple):
    holder: str
    target: str
    peers: int
    reason: str  # why it is not linked, or ""


def read_examples() -> dict[str, Example]:
    examples: dict[str, Example] = {}
    for line in (TESTS / "catalog" / "examples.txt").read_text(encoding="utf-8").splitlines():
        if (heading := _HEADING.fullmatch(line)) and heading["label"] not in examples:
            example = examples[heading["label"]] = Example(f"aws_{heading['table']}", heading["parent"])
            if heading["arn"]:
                example.values["arn"] = f"arn:aws:{heading['arn']}"
            if example.parent:
                example.links.add(("_cq_parent_id", example.parent))
        elif cell := _CELL.fullmatch(line):
            example.values[cell["path"]] = cell["value"]
            labels = (cell["targets"] or "").split() or [label for label, _ in _BORROWED.findall(cell["value"])]
            example.links |= {(re.sub(r"\[\d+\]", "[]", cell["path"]), label) for label in labels}
        elif line and not line.startswith("#"):
            raise ValueError(f"Cannot read this line, or its label is taken: {line}")

    def filled(value: str) -> str:
        return _BORROWED.sub(lambda found: filled(examples[found[1]].values[found[2] or "arn"]), value)

    for example in examples.values():
        example.values = {path: filled(value) for path, value in example.values.items()}
    return examples


def linked_pairs(examples: dict[str, Example]) -> set[tuple[str, str]]:
    """The pairs of tables with a link from the first, or from one of its child rows, to the second."""
    return {
        (examples[holder].table, examples[target].table)
        for label, example in examples.items()
        for _, target in example.links
        for holder in _lineage(examples, label)
        if target != holder
    }


def _lineage(examples: dict[str, Example], label: str | None) -> Iterator[str]:
    while label:
        yield label
        label = examples[label].parent


def read_peer_pairs() -> list[PeerPair]:
    with (TESTS / "data" / "peer-pairs.tsv").open(encoding="utf-8", newline="") as file:
        return [
            PeerPair(line["holder"], line["target"], int(line["peers"]), line["reason"] or "")
            for line in csv.DictReader(file, delimiter="\t")
        ]
