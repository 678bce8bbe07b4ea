"""Changing case as Go does: each code point to one code point, whatever the locale or its neighbours."""

from collections.abc import Callable
from functools import cache

from awsrel_pg.transform.cells import CellEdit, Content, Json, escape, json_edit, unescape


def upper(text: str) -> str:
    return text.upper() if text.isascii() else "".join(map(_upper_char, text))


def lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(char.lower()[0] for char in text)


def change_whole(content: Content, change: Callable[[str], str]) -> CellEdit:
    def changed(node: Json) -> Json:
        if isinstance(node, dict):  # of keys that become equal, the last in byte order wins
            return {change(key): changed(node[key]) for key in sorted(node)}
        if isinstance(node, list):
            return [changed(element) for element in node]
        return change(node) if isinstance(node, str) else node

    if content is Content.JSON:
        return json_edit(changed)
    return lambda cell: escape(change(unescape(cell).decode()).encode())


@cache
def _upper_char(char: str) -> str:
    # Where Python's uppercase has several characters, Unicode's one-character mapping is the title case, or none.
    return next(mapped for mapped in (char.upper(), char.title(), char) if len(mapped) == 1)
