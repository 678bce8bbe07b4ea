"""Hiding, removing, keeping and changing what paths find in a JSON document.

A path has exact matches, which are those of CloudQuery, and near misses: the values that its author surely meant, but
which the document spells or nests in another way. `_near_places` lists the ways.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol
from urllib.parse import quote

from awsrel_pg.rules.documents import parse
from awsrel_pg.transform.paths import Each, Entry, JsonPath
from awsrel_pg.transform.steps import Unmatched
from awsrel_pg.transform.values import Json, compact, is_marker

INDEX = re.compile(r"-1|[0-9]{1,18}")
KEY_FIELD = re.compile(r"(tag|parameter|output|option|attribute|header)?_?(key|name)", re.IGNORECASE)
VALUE_FIELD = re.compile(r"(tag|parameter|output|option|attribute|header|resolved)?_?values?", re.IGNORECASE)
SCALARS = frozenset([str, int, bool, type(None)])
GONE = object()  # Stands where a value was removed, so that later elements keep their indexes until the end.

Place = tuple[Json, str | int]  # A container, and a key or index in it.
Taken = list[tuple[str, Json]]  # The values that a step hid or removed, each with the name that it stood under.
Onward = tuple[Json, str | int, JsonPath]  # A place, and what is left of the path there.
Marker = Callable[[bytes], str]


class Watcher(Protocol):
    def found(self, entry: Entry) -> None: ...

    def crossed_an_array(self, entry: Entry) -> None:
        """The path would have found a value but for a missing #."""


@dataclass(frozen=True)
class PathEdit:
    """Puts a marker in place of what the paths find or, without a marker, removes it."""

    entries: Sequence[Entry]
    marker: Marker | None
    with_near_misses: bool
    watcher: Watcher

    def apply(self, document: Json, taken: Taken) -> Json:
        # All paths are followed, and hashed, before any is applied, so their order does not matter.
        found = [(entry, places) for entry in self.entries if (places := list(_places(document, entry.path)))]
        replacements = [self._replacement(_matches(document, entry.path)) for entry, _ in found]
        for (entry, places), replacement in zip(found, replacements, strict=True):
            self.watcher.found(entry)
            for place in places:
                _replace(place, replacement, taken)
        for entry in self.entries:
            if any(map(_is_clear, _places(document, entry.path, through_arrays=True))):
                self.watcher.crossed_an_array(entry)
        root = [document]
        for entry in self.entries if self.with_near_misses else ():
            for container, key in list(_near_places(root, 0, entry.path, whole_pairs=not self.marker)):
                self.watcher.found(entry)
                if _is_clear((container, key)) and container[key] is not None:
                    _replace((container, key), self._replacement(_finished(container[key])), taken)
        return None if root[0] is GONE else _finished(root[0])

    def _replacement(self, value: Json) -> Json:
        return self.marker(compact(value)) if self.marker else GONE


def change_strings(document: Json, entries: Sequence[Entry], change: Callable[[str], str]) -> Json:
    for entry in entries:
        for container, key in _places(document, entry.path):
            if isinstance(container[key], str):
                container[key] = change(container[key])
    return document


def pair_fields(node: Json) -> tuple[str, tuple[str, ...]] | None:
    """For an object such as {"Key": "owner", "Value": "ann"}, the field with its key and the fields with its value."""
    fields = _pair_fields(tuple(node)) if isinstance(node, dict) and len(node) < 10 else None
    return fields if fields and isinstance(node[fields[0]], str) else None


@lru_cache(maxsize=1024)
def _pair_fields(names: tuple[str, ...]) -> tuple[str, tuple[str, ...]] | None:
    keys = sorted(filter(KEY_FIELD.fullmatch, names), key=lambda name: name.lower().endswith("name"))
    values = tuple(sorted(filter(VALUE_FIELD.fullmatch, names)))
    return (keys[0], values) if keys and values else None


@lru_cache(maxsize=4096)
def folded(key: str) -> str:
    """`Cost Center`, `cost-center` and `CostCenter` are one key to the person who wants it hidden."""
    return re.sub(r"[\s_-]", "", key).casefold() or key


def _keys(node: Json, segment: str | Each) -> Sequence[str | int]:
    if isinstance(node, dict):
        return [segment] if isinstance(segment, str) and segment in node else []
    if not isinstance(node, list):
        return []
    if isinstance(segment, Each):
        return range(len(node)) if segment is Each.ELEMENT else []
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


def _is_clear(place: Place) -> bool:
    container, key = place
    return container[key] is not GONE and not is_marker(container[key])


def _replace(place: Place, replacement: Json, taken: Taken) -> None:
    container, key = place
    if _is_clear(place):
        fields = pair_fields(container)
        name = container[fields[0]] if fields and key in fields[1] else key
        taken.append((name if isinstance(name, str) else "", _finished(container[key])))
    container[key] = replacement


@dataclass
class Opened:
    """A string that holds JSON, while a path is followed through it."""

    text: str
    root: list[Json]  # The parsed document is its one element.

    def closed(self) -> str:
        document = None if self.root[0] is GONE else _finished(self.root[0])
        if document == parse(self.text):
            return self.text
        text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
        return quote(text, safe="") if self.text.lstrip().startswith("%") else text


def _finished(node: Json) -> Json:
    """The document without what was removed from it, and with each opened string a string again."""
    if isinstance(node, dict):
        members = ((key, child) for key, child in node.items() if child is not GONE)
        return {key: child if type(child) in SCALARS else _finished(child) for key, child in members}
    if isinstance(node, list):
        return [_finished(child) for child in node if child is not GONE]
    return node.closed() if isinstance(node, Opened) else node


def _near_places(container: Json, key: str | int, path: JsonPath, *, whole_pairs: bool) -> Iterator[Place]:
    """All that the path may mean under `container[key]`. With `whole_pairs`, a Key goes along with its Value."""
    if not path:
        yield container, key
        return
    node = container[key]
    if isinstance(node, str) and isinstance(document := parse(node), dict | list | str):
        node = container[key] = Opened(node, [document])
    if isinstance(node, Opened):
        onward: list[Onward] = [(node.root, 0, path)]
    elif path[0] is Each.DEPTH:
        children = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
        onward = [(container, key, path[1:]), *((node, child, path) for child in children)]
    elif isinstance(node, list):
        onward = _near_in_list(node, path, whole_pairs)
    else:
        onward = _near_in_object(node, path) if isinstance(node, dict) else []
        if _may_stand_for_a_list(node, path):
            onward.append((container, key, path[1:]))
    for next_container, next_key, rest in onward:
        yield from _near_places(next_container, next_key, rest, whole_pairs=whole_pairs)


def _may_stand_for_a_list(node: Json, path: JsonPath) -> bool:
    """Where a list has one element, AWS often leaves the list out, as with a policy's Statement and Action."""
    if not isinstance(node, dict):
        return node is not None and path[0] in (Each.ELEMENT, "0", "-1")
    if path[0] is Each.ELEMENT:
        return len(path) > 1  # A final # finds the object's values.
    return path[0] in ("0", "-1") and not any(map(INDEX.fullmatch, node))


def _near_in_object(node: dict[str, Json], path: JsonPath) -> list[Onward]:
    segment, rest = path[0], path[1:]
    if isinstance(segment, Each):
        # A path written for a list of Key and Value means the values of a map too.
        is_value = len(rest) == 1 and isinstance(rest[0], str) and VALUE_FIELD.fullmatch(rest[0])
        is_map = is_value and not pair_fields(node)
        return [(node, key, () if is_map and isinstance(child, str) else rest) for key, child in node.items()]
    names = possible_keys(path)
    return [(node, key, names[folded(key)]) for key in node if folded(key) in names]


def _near_in_list(node: list[Json], path: JsonPath, whole_pairs: bool) -> list[Onward]:
    segment, rest = path[0], path[1:]
    if isinstance(segment, Each) or INDEX.fullmatch(segment):
        onward: list[Onward] = [(node, index, rest) for index in _keys(node, segment)]
    else:
        onward = [(node, index, path) for index in range(len(node))]
    names = possible_keys(path)
    for index, element in enumerate(node):
        if (fields := pair_fields(element)) and (after := names.get(folded(element[fields[0]]))) is not None:
            is_whole = whole_pairs and not after
            onward += [(node, index, ())] if is_whole else [(element, field, after) for field in fields[1]]
        elif isinstance(element, str) and "=" in element and names.get(folded(element.partition("=")[0])) == ():
            onward.append((node, index, ()))
    return onward


@lru_cache(maxsize=1024)
def possible_keys(path: JsonPath) -> dict[str, JsonPath]:
    """Each key that the path may start with, and what then follows. The key may have dots that were not escaped."""
    names, segments = {}, []
    for segment in path:
        if isinstance(segment, Each):
            break
        segments.append(segment)
        names[folded(".".join(segments))] = path[len(segments) :]
    return names


Rest = tuple[str | Each | None, ...]  # What is left of a listed path. None matches nothing.


@dataclass(frozen=True)
class Allowlist:
    """Keeps only the listed paths. A near miss is not listed, so it is hidden."""

    paths: Sequence[Rest]
    unmatched: Unmatched
    marker: Marker

    def apply(self, document: Json, taken: Taken) -> Json:
        kept = self._judge("", document, self.paths, taken)
        return None if kept is GONE else kept

    def _judge(self, name: str, node: Json, paths: Sequence[Rest], taken: Taken) -> Json:
        if () in paths:
            return node
        if not paths:
            taken.append((name, node))
        if not paths and self.unmatched != "redact":
            return self._hidden(node)
        below = taken if paths else []  # What is inside a hidden node has been taken with it.
        if isinstance(node, dict):
            judged = ((key, self._judge(key, child, self._below_key(paths, key), below)) for key, child in node.items())
            return {key: kept for key, kept in judged if kept is not GONE}
        if isinstance(node, list):
            rests = (_below(paths, str(index), Each.ELEMENT) for index in range(len(node)))
            elements = (self._judge("", child, rest, below) for child, rest in zip(node, rests, strict=True))
            return [kept for kept in elements if kept is not GONE]
        return self._hidden(node)

    def _hidden(self, node: Json) -> Json:
        if self.unmatched == "drop":
            return GONE
        html_escaped = compact(node).replace(b"<", b"\\u003c").replace(b">", b"\\u003e").replace(b"&", b"\\u0026")
        return None if node is None else self.marker(html_escaped)

    def _below_key(self, paths: Sequence[Rest], key: str) -> list[Rest]:
        below = _below(paths, key)
        if self.unmatched == "collapse" and key.isascii() and key.isdigit():
            # CloudQuery takes such a key for an index. We put the markers where it does, but keep no value.
            below += [(*rest[:-1], None) for rest in _below(paths, Each.ELEMENT) if rest]
        return below


def _below(paths: Sequence[Rest], *segments: str | Each) -> list[Rest]:
    return [path[1:] for path in paths if path[0] in segments]
