"""The filter --tag."""

from collections.abc import Iterable


def tag_list(tags: str | Iterable[str] | None) -> list[str] | None:
    """One tag or several, as the stored functions take them. A comma is part of a tag, and separates nothing."""
    return [tags] if isinstance(tags, str) else list(tags or ()) or None
