"""Printing for people: lines and tables that fit the terminal, in colour where there is one.

Every string that is printed here stays text: it is never markup, and its control characters are spelt out.
Lines break only at spaces and are never cut, so that an identifier can be copied whole. Output that goes to a
pipe is not wrapped unless COLUMNS is set, and then rich is not even imported.

rich finds what the terminal can show, makes the colours and measures wide characters. Its Table is not used, because
it cuts words short, breaks names at their spaces, and is too slow for a long answer.
"""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple, TextIO, TypeAlias

from awsrel_pg.text import printable

if TYPE_CHECKING:
    from rich.console import Console

GAP = "  "  # between columns
MAX_REASON_INDENT = 72
MIN_WRAPPED_COLUMN = 20


class Span(NamedTuple):
    """Text in one of rich's styles, such as "bold red". One that is `whole` does not break at its spaces."""

    text: str
    style: str = ""
    whole: bool = False


Phrase: TypeAlias = "str | Span | list[Phrase] | None"  # the items of a list are joined with nothing between them


def say(*phrase: Phrase, indent: str = "", hanging: str | None = None, file: TextIO | None = None) -> None:
    """Prints one wrapped line. Its first row starts with `indent`, and the others with `hanging` if that is given."""
    screen = Screen(file)
    screen.write(_wrap(_spans(list(phrase)), screen.width, indent, indent if hanging is None else hanging))


def heading(text: str) -> None:
    say(Span(text, "bold"))


class Line(NamedTuple):
    """A line of a list or a tree: a thing, and the reason why it is there."""

    what: Phrase
    why: Phrase = None
    indent: str = ""  # spaces, or a tree's branches
    hanging: str | None = None  # what starts its further rows; by default, spaces


def print_lines(lines: Iterable[Line]) -> None:
    """Prints the reasons in a column, or below their things where there is no room for them."""
    screen = Screen()
    prepared = [(line, _spans(line.what), _spans(line.why, "dim")) for line in lines]
    widths = [(len(line.indent) + _width(what), _width(why)) for line, what, why in prepared if why]
    column = _reason_column(widths, screen.width)
    for line, what, why in prepared:
        used = len(line.indent) + _width(what)
        if why and max(used, column) + len(GAP) + _width(why) <= screen.width:
            screen.write([[Span(line.indent), *what, Span(" " * (column - used) + GAP), *why]])
            continue
        hanging = " " * (len(line.indent) + 2) if line.hanging is None else line.hanging
        screen.write(_wrap(what, screen.width, line.indent, hanging))
        if why:
            screen.write(_wrap(why, screen.width, hanging, hanging))


def _reason_column(widths: Sequence[tuple[int, int]], screen_width: int) -> int:
    """Where the most reasons line up and still fit. `widths` has each line's thing and its reason."""
    counts = Counter((min(what, MAX_REASON_INDENT), why) for what, why in widths)

    def aligned(column: int) -> int:
        return sum(count for (what, why), count in counts.items() if what <= column <= screen_width - len(GAP) - why)

    return max(sorted({what for what, _ in counts}), key=aligned, default=0)


def print_table(rows: Sequence[Mapping[str, Phrase]]) -> None:
    """Prints rows that have the same keys, which are the headings. Put first the column that names the row.

    A column that is empty in every row is left out. If the table is too wide, its cells wrap; if it is still too
    wide, each row becomes a block of its own.
    """
    columns = {name: [_spans(row[name]) for row in rows] for name in (rows[0] if rows else ())}
    columns = {name: [[Span(printable(name), "bold")], *cells] for name, cells in columns.items() if any(cells)}
    screen = Screen()
    room = screen.width - len(GAP) * (len(columns) - 1)
    lines = list(zip(*columns.values(), strict=True))
    widths = [max(map(_width, cells)) for cells in columns.values()]
    if sum(widths) <= room:
        screen.write(_padded(line, widths) for line in lines)
    elif shrunk := _shrink(list(columns.values()), widths, room):
        for line in lines:
            cells = [_wrap(cell, width, hanging=GAP) for cell, width in zip(line, shrunk, strict=True)]
            screen.write(_padded(parts, shrunk) for parts in zip_longest(*cells, fillvalue=[]))
    else:
        _print_blocks(screen, lines)


class Screen:
    """A stream, with the width and the colours that it can show."""

    def __init__(self, file: TextIO | None = None) -> None:
        self.file = file or sys.stdout
        self.width = sys.maxsize
        self.coloured = False
        if self.file.isatty() or os.environ.get("FORCE_COLOR"):
            self.coloured = self.console().color_system is not None and not os.environ.get("NO_COLOR")
        if columns := re.fullmatch(r"[1-9][0-9]{0,5}", os.environ.get("COLUMNS", "")):
            self.width = int(columns[0])
        elif self.file.isatty():
            self.width = os.get_terminal_size(self.file.fileno()).columns or 80

    def console(self) -> "Console":
        return _console(self.file)

    def write(self, lines: Iterable[Sequence[Span]]) -> None:
        for line in lines:
            if self.coloured:
                text = "".join(_style_codes(span.style).format(span.text) for span in line)
            else:
                text = "".join([span.text for span in line])
            self.file.write(text.rstrip(" ") + "\n")


@cache
def _console(file: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=file, markup=False, emoji=False, highlight=False)


@cache
def _style_codes(style: str) -> str:
    """A format string that puts the style's escape codes around a text."""
    from rich.style import Style

    return Style.parse(style).render("{}")


def _spans(phrase: Phrase, style: str = "") -> list[Span]:
    if not phrase:
        return []
    if isinstance(phrase, str):
        return [Span(printable(phrase), style)]
    if isinstance(phrase, Span):
        return [Span(printable(phrase.text), phrase.style or style, phrase.whole)] if phrase.text else []
    return [span for part in phrase for span in _spans(part, style)]


def _width(spans: Sequence[Span]) -> int:
    text = "".join([span.text for span in spans])
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _words(spans: Sequence[Span]) -> list[list[Span]]:
    words: list[list[Span]] = [[]]
    for span in spans:
        for place, piece in enumerate([span.text] if span.whole else span.text.split(" ")):
            if place and words[-1]:
                words.append([])
            if piece:
                words[-1].append(Span(piece, span.style))
    return [word for word in words if word]


def _wrap(spans: Sequence[Span], width: int, indent: str = "", hanging: str = "") -> list[list[Span]]:
    """Breaks at spaces. A word that is too wide gets a line to itself, which the terminal folds."""
    if len(indent) + _width(spans) <= width:
        return [[Span(indent), *spans]]
    lines, used = [[Span(indent)]], len(indent)
    for word in _words(spans):
        length = _width(word)
        if len(lines[-1]) > 1 and used + 1 + length > width:
            lines.append([Span(hanging)])
            used = len(hanging)
        elif len(lines[-1]) > 1:
            lines[-1].append(Span(" "))
            used += 1
        lines[-1] += word
        used += length
    return lines


def _padded(cells: Sequence[Sequence[Span]], widths: Sequence[int]) -> list[Span]:
    line: list[Span] = []
    for cell, width in zip(cells, widths, strict=True):
        line += [*cell, Span(" " * (width - _width(cell)) + GAP)]
    return line


def _shrink(columns: Sequence[Sequence[Sequence[Span]]], widths: Sequence[int], room: int) -> list[int] | None:
    """Widths that add up to the room and break no word, or None if there are none."""
    shrunk = []
    for cells, width in zip(columns, widths, strict=True):
        longest_word = max(_width(word) for cell in set(map(tuple, cells)) for word in _words(cell))
        shrunk.append(min(width, max(len(GAP) + longest_word, MIN_WRAPPED_COLUMN)))
        if sum(shrunk) > room:
            return None
    while sum(shrunk) < room:
        most_squeezed = max(range(len(widths)), key=lambda column: widths[column] - shrunk[column])
        shrunk[most_squeezed] += 1
    return shrunk


def _print_blocks(screen: Screen, lines: Sequence[Sequence[Sequence[Span]]]) -> None:
    """Prints each row's first cell as its title, and the others below it, each after its heading."""
    headings = [cell[0].text for cell in lines[0][1:]]
    width = max(map(len, headings), default=0)
    labels = [f"{GAP}{text:<{width}}{GAP}" for text in headings]
    for number, (title, *cells) in enumerate(lines[1:]):
        screen.write([[]] * (number > 0) + _wrap(title, screen.width, "", GAP))
        for label, cell in zip(labels, cells, strict=True):
            if cell:
                wrapped = _wrap(cell, screen.width, label, " " * len(label))
                wrapped[0][0] = Span(label, "dim")
                screen.write(wrapped)
