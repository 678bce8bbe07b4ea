"""The filter --tag."""

from collections.abc import Iterable, Mapping


def tag_list(tags: str | Iterable[str] | None) -> list[str] | None:
    """One tag or several, as the stored functions take them. A comma is part of a tag, and separates nothing."""
    if isinstance(tags, Mapping):  # Iterating it would silently drop the values.
        return [f"{key}={value}" for key, value in tags.items()] or None
    return [tags] if isinstance(tags, str) else list(tags or ()) or None
