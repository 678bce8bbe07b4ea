"""Hiding, removing and changing what paths find in a JSON document. Each edits the document in place."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from awsrel_pg.transform.cells import Json, compact
from awsrel_pg.transform.markers import REDACTED, marker
from awsrel_pg.transform.paths import Each, Entry, JsonPath

INDEX = re.compile(r"-1|[0-9]{1,18}")
GONE = object()

Place = tuple[Json, str | int]  # a container, and a key or index in it


class Watcher(Protocol):
    def found(self, entry: Entry) -> None: ...

    def missed(self, entry: Entry) -> None:
        """The path would have found a value, still in clear, but for a missing #."""


def hide_paths(document: Json, entries: Sequence[Entry], include_sha: bool, watcher: Watcher) -> Json:
    """All paths are followed, and hashed, before any is applied, so their order does not matter."""
    found = [(_found(document, entry, watcher), entry.path) for entry in entries]
    marked = [(places, marker(compact(_matches(document, path)), include_sha)) for places, path in found if places]
    for places, replacement in marked:
        for container, key in places:
            container[key] = replacement
    _report_missed(document, entries, watcher)
    return document


def remove_paths(document: Json, entries: Sequence[Entry], watcher: Watcher) -> Json:
    places = [place for entry in entries for place in _found(document, entry, watcher)]
    for container, key in places:
        container[key] = GONE  # deleting now would shift the indexes of later places
    _report_missed(document, entries, watcher)
    for container, key in places:
        if isinstance(container, dict):
            container.pop(key, None)
    for array in {id(container): container for container, _ in places if isinstance(container, list)}.values():
        array[:] = [element for element in array if element is not GONE]
    return document


def change_strings(document: Json, entries: Sequence[Entry], change: Callable[[str], str]) -> Json:
    for entry in entries:
        for container, key in _places(document, entry.path):
            if isinstance(container[key], str):
                container[key] = change(container[key])
    return document


def _found(document: Json, entry: Entry, watcher: Watcher) -> list[Place]:
    if places := list(_places(document, entry.path)):
        watcher.found(entry)
    return places


def _keys(node: Json, segment: str | Each) -> Sequence[str | int]:
    if isinstance(node, dict):
        return [segment] if isinstance(segment, str) and segment in node else []
    if not isinstance(node, list):
        return []
    if isinstance(segment, Each):
        return range(len(node))
    return [int(segment)] if node and INDEX.fullmatch(segment) and int(segment) < len(node) else []


def _places(node: Json, path: JsonPath, *, through_arrays: bool = False) -> Iterator[Place]:
    """With `through_arrays`, a key is also looked for in each element of an array, as if a # came before it."""
    segment = path[0]
    if through_arrays and isinstance(node, list) and isinstance(segment, str) and not INDEX.fullmatch(segment):
        for element in node:
            yield from _places(element, path, through_arrays=True)
    for key in _keys(node, segment):
        if len(path) == 1:
            yield node, key
        else:
            yield from _places(node[key], path[1:], through_arrays=through_arrays)


def _matches(node: Json, path: JsonPath) -> Json:
    """What a path finds, with an array for each #. That is what CloudQuery hashes."""
    if not path:
        return node
    found = [match for key in _keys(node, path[0]) if (match := _matches(node[key], path[1:])) is not GONE]
    if isinstance(path[0], Each) and isinstance(node, list):
        return found
    return found[0] if found else GONE


def _report_missed(document: Json, entries: Sequence[Entry], watcher: Watcher) -> None:
    for entry in entries:
        values = (container[key] for container, key in _places(document, entry.path, through_arrays=True))
        if not all(value is GONE or (isinstance(value, str) and value.startswith(REDACTED)) for value in values):
            watcher.missed(entry)
