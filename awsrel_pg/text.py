"""Keeping other people's text from acting as anything but text."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def some(names: Sequence[str]) -> str:
    """The first few of a list, for a message."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def spreadsheet_safe(text: str) -> str:
    """Quotes a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else text


def comma_separated(values: str | Iterable[str]) -> list[str]:
    """A repeatable option's values, each of which may be several with commas between them."""
    texts = [values] if isinstance(values, str) else values
    return [part.strip() for text in texts for part in text.split(",")]
