"""Keeping other people's text from acting as anything but text."""

from collections.abc import Sequence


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
