"""Printing data on stdout. Names and tags are other people's text, and stay text."""

import csv
import json
import sys
from collections.abc import Mapping, Sequence

from awsrel_pg.cli.options import Format
from awsrel_pg.text import printable, spreadsheet_safe


def print_rows(rows: Sequence[Mapping[str, object]], columns: Sequence[str], output_format: Format) -> None:
    """Prints whole rows as JSON, or the given columns as CSV or an aligned table."""
    if output_format is Format.json:
        print_json(rows)
        return
    lines = [list(columns), *([_cell(row[column]) for column in columns] for row in rows)]
    if output_format is Format.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(spreadsheet_safe, line) for line in lines)
        return
    lines = [list(map(printable, line)) for line in lines]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    return "" if value is None else str(value)
