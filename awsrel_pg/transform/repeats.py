"""Finding a hidden value where the copy would still show it.

A value is compared as a whole. A string is looked for as text. An object or a list is looked for as its set of
members, so that the order of keys, or holding tags as a list of Key and Value, makes no difference.

Most rows repeat nothing, so each search starts with substring tests on the row's text, and parses only what passes.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from awsrel_pg.rules.documents import parse
from awsrel_pg.transform import steps
from awsrel_pg.transform.documents import Taken, folded, pair_fields
from awsrel_pg.transform.encoded import decoded, with_decoded
from awsrel_pg.transform.paths import Each, JsonPath
from awsrel_pg.transform.plan import Column, Hide, TablePlan
from awsrel_pg.transform.values import (
    CELL_END,
    NULL,
    REDACTED,
    UNREADABLE,
    Content,
    Json,
    compact,
    escape,
    is_marker,
    read_value,
)

# A shorter string, such as `prod`, turns up by chance. It counts only beside its name, or as a part of an ARN.
LONG = 8
ACCOUNT_DIGITS = 12
ALL_TAGS = ""

Member = tuple[str, bytes]  # A key, or "" in a list, and its value as compact JSON.

_LOWER_CASE = bytes(range(256)).lower()
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_UNICODE_ESCAPES = re.compile(rb"(?:\\+u(?!00[01])[0-9a-fA-F]{4})+")
_PERCENT_ESCAPE = re.compile(rb"%([2-9a-fA-F][0-9a-fA-F])")
_BINARY_CELL = re.compile(rb"(?<![^\t])\\\\x((?:[0-9a-f]{2})*)(?![^\t])")
_IPV4_ADDRESS = re.compile(rb"(?:[0-9]{1,3}\.){3}[0-9]{1,3}")
_TAGS_NAME = re.compile(r"[Tt]ag(s|List|Set)$")
_TAGS_COLUMN = re.compile(r"_tags$|tags_raw$|tag_(list|set)$")
_GAP = rb"(?: |\\+[nrt])*"  # JSON that is held in a string may be indented.
_NESTED_TAGS = re.compile(rb'ag(?:s|List|Set)\\*"%b:%b(?:\[%b\{|\{%b\\*")' % ((_GAP,) * 4))  # Before a list or a map.
_MARKER = REDACTED.lower().encode()
_FIELD_NAME = re.compile(r"[A-Za-z_]+[0-9]{0,3}[A-Za-z_]*")


class Hidden(NamedTuple):
    """A value that a step hid, in the form in which it is looked for. It has either a text or members."""

    label: str
    by_allowlist: bool
    name: str  # The key or column that it stood under.
    probes: tuple[tuple[bytes, bytes], ...]  # A cell that repeats it has both texts of one of these.
    text: bytes = b""
    members: frozenset[Member] = frozenset()
    is_common: bool = False  # Like {"Name": "web"}, it may be part of a larger object by chance.
    telling: frozenset[Member] = frozenset()  # One of these is enough, in a map of the same name.


class Wanted(NamedTuple):
    """What is looked for in every row of a table, each with the label of the step that hides it."""

    accounts: dict[bytes, str]
    tag_keys: dict[str, str]  # Each is folded, or is ALL_TAGS.


@dataclass
class Repeat:
    """A column in which the copy would show hidden values."""

    labels: set[str] = field(default_factory=set)  # The steps that hid them.
    paths: set[JsonPath] = field(default_factory=set)  # Where they stand. The empty path is the whole column.


Repeats = dict[tuple[TablePlan, Column], Repeat]


def hidden_values(operation: Hide, taken: Taken) -> tuple[Hidden, ...]:
    # The catalog names each secret itself, but a user may hide a whole `configuration` for what is inside it.
    with_nested = not isinstance(operation.step, steps.ObfuscateSensitive)
    step = operation.label, isinstance(operation.step, steps.ObfuscateExcept)
    found: list[Hidden] = []
    for name, value in taken:
        if operation.column.type.endswith("[]"):
            found += (one for element in value for one in _of_scalar(step, name, element, is_column=True))
            continue
        if not operation.is_whole and (fields := pair_fields(value)):
            name, value = value[fields[0]], value[fields[1][0]]
        if not isinstance(value, dict | list):
            found += _of_scalar(step, name, value, is_column=operation.is_whole)
        if isinstance(value, str) and _is_long(inner := decoded(value)):
            found += _of_scalar(step, name, inner, is_column=False)
        try:
            if isinstance(document := parse(value) if isinstance(value, str) else value, dict | list):
                found += _of_container(step, name, document, with_nested)
        except UNREADABLE:  # Removing its column is the remedy for such a value, so that must not fail.
            continue
    return tuple(found)


def _of_scalar(step: tuple[str, bool], name: str, value: Json, *, is_column: bool) -> list[Hidden]:
    if value in (None, "", "{}", "[]", "null") or isinstance(value, bool) or is_marker(value):
        return []
    spelled = value if isinstance(value, str) else compact(value).decode()
    text = normalised(escape(spelled.encode()))
    if _IPV4_ADDRESS.fullmatch(text):  # EC2 makes host names of addresses, as in ip-10-0-0-1.ec2.internal.
        return [Hidden(*step, name, ((b"", text), (b"", b"-" + text.replace(b".", b"-") + b".")), text)]
    if text.strip() and (len(spelled) >= LONG or (is_column and isinstance(value, str))):
        return [Hidden(*step, name, ((b"", text),), text, is_common=len(spelled) < LONG)]
    if name and not is_column:
        return [Hidden(*step, name, (_probe(name, value),), members=_members([(name, value)]))]
    return []


def _of_container(
    step: tuple[str, bool], name: str, node: Json, with_nested: bool, is_top: bool = True
) -> Iterator[Hidden]:
    pairs = _pairs(node)
    leaves = [(len(str(leaf)), key, leaf) for key, value in pairs for leaf in _leaves(value)]
    if not leaves:
        return
    _, key, longest = max(leaves, key=itemgetter(0))
    is_map = all(key and isinstance(value, str) for key, value in pairs)
    telling = [(key, value) for key, value in pairs if is_map and _is_long(value)]
    if is_top or _is_long(longest):
        probes = tuple(_probe(*pair) for pair in telling or [(key, longest)])
        is_common = len(pairs) == 1 and not _is_long(longest)
        yield Hidden(*step, name, probes, members=_members(pairs), is_common=is_common, telling=_members(telling))
    for key, child in node.items() if with_nested and isinstance(node, dict) else ():
        if isinstance(child, dict) or _is_list_of_pairs(child):
            yield from _of_container(step, key, child, with_nested, is_top=False)


def _is_long(value: Json) -> bool:
    return isinstance(value, str) and len(value) >= LONG


def _is_list_of_pairs(node: Json) -> bool:
    return isinstance(node, list) and all(map(pair_fields, node))


def _pairs(node: Json) -> list[tuple[str, Json]]:
    """The members of an object or a list, without those that say nothing."""
    pairs: Iterable[tuple[str, Json]] = ()
    if isinstance(node, dict):
        pairs = node.items()
    elif isinstance(node, list):
        with_fields = ((element, pair_fields(element)) for element in node)
        pairs = ((one[fields[0]], one[fields[1][0]]) if fields else ("", one) for one, fields in with_fields)
    return [(key, value) for key, value in pairs if value not in (None, [], {}) and not is_marker(value)]


def _members(pairs: Iterable[tuple[str, Json]]) -> frozenset[Member]:
    return frozenset((key, compact(value)) for key, value in pairs)


def _leaves(node: Json) -> list[str | int]:
    """The strings and integers in a value, at any depth."""
    leaves, nodes = [], [node]
    for one in nodes:
        if isinstance(one, dict | list):
            nodes += one.values() if isinstance(one, dict) else one
        elif type(one) is int or (isinstance(one, str) and not one.startswith(REDACTED)):
            leaves.append(one)
    return leaves


def _probe(key: str, value: Json) -> tuple[bytes, bytes]:
    spelled = normalised(compact(value))
    return normalised(compact(key))[1:] if key else b"", spelled[1:-1] if _is_long(value) else spelled


def normalised(text: bytes) -> bytes:
    """In lower case and without escapes, a value reads the same in a text column, in JSON, and in JSON in a string."""
    if b"\\u" in text:
        text = _UNICODE_ESCAPES.sub(_unescaped, text)
    if b"%" in text:
        text = _PERCENT_ESCAPE.sub(lambda found: bytes.fromhex(found[1].decode()), text)
    if not text.isascii():
        text = text.decode(errors="replace").casefold().encode()
    return text.translate(_LOWER_CASE, b"\\").replace(_MARKER, b"")


def _unescaped(escapes: re.Match[bytes]) -> bytes:
    text: str = json.loads(b'"' + re.sub(rb"\\+", rb"\\", escapes[0]) + b'"')
    return text.encode(errors="replace")


class Search:
    """Looks in one table's rows. A row is given as the transformed cells of `columns`, joined by tabs."""

    def __init__(self, table: TablePlan, columns: Sequence[Column], wanted: Wanted, repeats: Repeats) -> None:
        self._table, self._columns, self._repeats = table, columns, repeats
        self._wanted = wanted
        self._has_binary = any(column.content is Content.BINARY for column in columns)
        self._tag_columns = [at for at, column in enumerate(columns) if _TAGS_COLUMN.search(column.origin or "")]
        self._containers = lru_cache(maxsize=64)(_containers_in_cell)

    def look_in_all(self, rows: Sequence[bytes]) -> None:
        """Notes where the rows have what is wanted in every row."""
        text = b"\n".join(rows) if any(self._wanted) else b""
        if self._wanted.accounts:
            self._look_for_accounts(with_decoded(text))
        for found in _NESTED_TAGS.finditer(text) if self._wanted.tag_keys else ():
            start = max(text.rfind(b"\t", 0, found.start()), text.rfind(b"\n", 0, found.start())) + 1
            end = CELL_END.search(text, start)
            self._look_for_tags(self._column_at(text, start), text[start : end.start() if end else None])
        for at in self._tag_columns if self._wanted.tag_keys else ():
            for cell in {row.split(b"\t")[at] for row in rows} - {NULL}:
                self._look_for_tags(self._columns[at], cell)

    def _look_for_accounts(self, text: bytes) -> None:
        digits, any_account = text.translate(_DIGITS_AS_ZERO), b"0" * ACCOUNT_DIGITS
        start = digits.find(any_account)
        while start >= 0:
            if label := self._wanted.accounts.get(text[start : start + ACCOUNT_DIGITS]):
                self._note(self._column_at(text, start), label, [()])
            start = digits.find(any_account, start + 1)

    def _look_for_tags(self, column: Column, cell: bytes) -> None:
        tag_keys = self._wanted.tag_keys
        try:
            containers = self._containers(column, cell)
        except UNREADABLE:
            self._note(column, min(tag_keys.values()), [()])
            return
        for name, path, members in containers:
            holds_tags = _TAGS_NAME.search(name) if path else _TAGS_COLUMN.search(column.origin or "")
            keys = [key for key, _ in members if key] if holds_tags else []
            if keys and ALL_TAGS in tag_keys:
                self._note(column, tag_keys[ALL_TAGS], [path])
            for key in keys:
                if label := tag_keys.get(folded(key)):
                    self._note(column, label, [(*path, key)])

    def _column_at(self, text: bytes, offset: int) -> Column:
        return self._columns[text.count(b"\t", text.rfind(b"\n", 0, offset) + 1, offset)]

    def look(self, row: bytes, values: Iterable[Hidden]) -> list[Hidden]:
        """Notes where the row repeats the values. Returns those that it shows because its allowlist says to."""
        text = normalised(with_decoded(_BINARY_CELL.sub(_binary_as_text, row) if self._has_binary else row))
        shown = []
        for hidden in values:
            for key, value in hidden.probes:
                if value in text and key in text:
                    for column, paths in self._locate(hidden, row, text):
                        if hidden.by_allowlist and self._table.has_allowlist:
                            shown.append(hidden)
                        else:
                            self._note(column, hidden.label, paths)
                    break
        return shown

    def _locate(self, hidden: Hidden, row: bytes, text: bytes) -> Iterator[tuple[Column, list[JsonPath]]]:
        texts = text.split(b"\t")
        having = {at for key, value in hidden.probes for at, one in enumerate(texts) if value in one and key in one}
        cells = row.split(b"\t") if having else []
        for position in having:
            column = self._columns[position]
            if cells[position] == NULL:
                continue
            if hidden.text:
                if not hidden.is_common or _stands_alone(hidden, column, texts[position]):
                    yield column, [()]
                continue
            try:
                paths = list(_paths_to(hidden, column, self._containers(column, cells[position])))
            except UNREADABLE:
                paths = [()]  # Its text looks like a repeat, and we cannot show that it is none.
            if paths:
                yield column, paths

    def _note(self, column: Column, label: str, paths: Iterable[JsonPath]) -> None:
        if (repeat := self._repeats.get((self._table, column))) is None:
            repeat = self._repeats[self._table, column] = Repeat()
        repeat.labels.add(label)
        repeat.paths.update(paths if column.content is Content.JSON else [()])


def _binary_as_text(cell: re.Match[bytes]) -> bytes:
    return escape(bytes.fromhex(cell[1].decode()))


def _stands_alone(hidden: Hidden, column: Column, text: bytes) -> bool:
    """Whether a short text is a whole segment of an ARN or a URL, or the whole value under a name like its own."""
    name = folded(hidden.name)
    if text == hidden.text:
        return name in folded(column.name) or folded(column.name) in name
    value = re.escape(hidden.text)
    pattern = rb'[:/]%b(?![^:/",}])|%b": ?"%b"' % (value, re.escape(name.encode()), value)
    return re.search(pattern, text) is not None


class Container(NamedTuple):
    name: str
    path: JsonPath
    members: frozenset[Member]


def _containers_in_cell(column: Column, cell: bytes) -> list[Container]:
    return list(_containers(column.name, (), read_value(column.type, cell)))


def _containers(name: str, path: JsonPath, node: Json) -> Iterator[Container]:
    if isinstance(node, str) and (document := parse(decoded(node) or node)) is not None:
        yield from _containers(name, path, document)
    if isinstance(node, dict | list) and node:
        yield Container(name, path, _members(_pairs(node)))
    if isinstance(node, list):
        for element in node:
            yield from _containers("" if pair_fields(element) else name, (*path, Each.ELEMENT), element)
    if isinstance(node, dict):
        for key, child in node.items():
            # The path is printed, so a key that looks like data becomes #, which finds an object's values too.
            yield from _containers(key, (*path, key if _FIELD_NAME.fullmatch(key) else Each.ELEMENT), child)


def _paths_to(hidden: Hidden, column: Column, containers: Iterable[Container]) -> Iterator[JsonPath]:
    wanted, telling, is_recased = hidden.members, hidden.telling, column.was("recased")
    if is_recased:
        wanted, telling = _in_lower_case(wanted), _in_lower_case(telling)
    # A short value was hidden at a path, and its name stands for the whole of it.
    is_one_value = not hidden.is_common and not telling and [key for key, _ in hidden.members] == [hidden.name]
    for container in containers:
        members = _in_lower_case(container.members) if is_recased else container.members
        if members == wanted if hidden.is_common else members >= wanted:
            yield (*container.path, hidden.name) if is_one_value else container.path
        elif not members.isdisjoint(telling) and folded(hidden.name) in folded(container.name):
            yield container.path


def _in_lower_case(members: frozenset[Member]) -> frozenset[Member]:
    return frozenset((key.casefold(), normalised(value)) for key, value in members)
