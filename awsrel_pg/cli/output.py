"""Printing rows as JSON, CSV or a table on stdout, and notes on stderr."""

import csv
import json
import logging
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING

import orjson

from awsrel_pg.cli.logs import logger
from awsrel_pg.cli.options import Format
from awsrel_pg.cli.terminal import Span, print_table, say
from awsrel_pg.text import printable, spreadsheet_safe

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Row


def print_rows(rows: Sequence[Mapping[str, object]], columns: Sequence[str], output_format: Format) -> None:
    """Prints whole rows as JSON, or the given columns as CSV or a table."""
    if output_format is Format.json:
        print(_rows_as_json(rows))
    elif output_format is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(columns)
        on_terminal = sys.stdout.isatty()
        for row in rows:
            cells = [spreadsheet_safe(cell_text(row[column])) for column in columns]
            writer.writerow(map(printable, cells) if on_terminal else cells)
    else:
        print_table([{column: cell_text(row[column]) for column in columns} for row in rows])


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=cell_text))


def _rows_as_json(rows: Sequence[Mapping[str, object]]) -> str:
    """What print_json would print, many times faster. It stays ASCII, so that no terminal takes it for a control."""
    text = orjson.dumps(rows, cell_text, orjson.OPT_INDENT_2 | orjson.OPT_PASSTHROUGH_DATETIME).decode()
    return text if text.isascii() else re.sub(r"[^\x00-~]+", lambda found: json.dumps(found[0])[1:-1], text)


def print_notes(notes: Iterable[str]) -> None:
    sys.stdout.flush()
    for note in notes:
        if logger.isEnabledFor(logging.INFO):  # as it is when stderr must be JSON
            logger.info("%s", printable(note), extra={"event": "note"})
        else:
            say(Span(note, "yellow"), hanging="  ", file=sys.stderr)


def grouped(rows: Iterable["Row"], key: Callable[["Row"], object]) -> list[list["Row"]]:
    """The rows that have each key, in the order in which the keys first appear."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return ", ".join(map(cell_text, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)
