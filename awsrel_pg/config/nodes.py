"""Parsing YAML into nodes, within limits. Nodes keep their lines, and their scalars as they were typed."""

import io

import yaml

from awsrel_pg.errors import Refused

MAX_DEPTH = 50
MAX_NODES = 100_000
CHARACTERS_PER_NODE = 100  # a long text counts as several


def parse(text: str, origin: str) -> list[yaml.Node]:
    """The documents of a text, without the empty ones. No message quotes the text, which may hold a password."""
    stream = io.StringIO(text)
    stream.name = origin
    try:
        _check_limits(text, origin)
        return [node for node in yaml.compose_all(stream, yaml.CSafeLoader) if not is_null(node)]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Check quotes, and indent with spaces."
        if "\N{NO-BREAK SPACE}" in text:
            advice += " It holds no-break spaces, as text from a web page can: replace them with ordinary ones."
        raise Refused(f"{origin}{line} is not valid YAML: {error.problem}. {advice}") from None
    except (yaml.YAMLError, UnicodeError):
        raise Refused(f"{origin} is not valid YAML: it holds a control character. Save it as UTF-8 text.") from None


def place(node: yaml.Node) -> str:
    return f"{node.start_mark.name}, line {node.start_mark.line + 1}"


def is_null(node: yaml.Node) -> bool:
    return bool(node.tag == "tag:yaml.org,2002:null")


def fields(node: yaml.Node) -> dict[str, yaml.Node]:
    """A mapping's entries by lower-case key, since CloudQuery ignores the case of field names."""
    if not isinstance(node, yaml.MappingNode):
        raise Refused(f"{place(node)}: expected keys with values, such as kind and spec. Check the indentation.")
    merged: dict[str, yaml.Node] = {}
    own: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise Refused(f"{place(key)}: a key must be a word. Put quotes around a value that starts with a brace.")
        if key.tag == "tag:yaml.org,2002:merge":
            for mapping in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                merged = fields(mapping) | merged
        elif key.value.lower() in own:
            raise Refused(f'{place(key)}: the key "{key.value}" is repeated. Remove one, or add the missing - or ---.')
        else:
            own[key.value.lower()] = value
    return merged | own


def _check_limits(text: str, origin: str) -> None:
    """Measures the documents as if their aliases were written out, without writing them out."""
    anchored: dict[str | None, tuple[int, int]] = {}  # the nodes and levels that an alias stands for
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and the count of nodes before it
    deepest = [0]  # the deepest level reached in the document, and in each open collection
    count = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            anchored[event.anchor] = (MAX_NODES, 0)  # an alias within its own anchor never ends
            opened.append((event.anchor, count))
            deepest.append(len(opened))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            level = deepest.pop()
            anchored[anchor] = (count - before, level - len(opened))
            deepest[-1] = max(deepest[-1], level)
        elif isinstance(event, yaml.AliasEvent):
            nodes, levels = anchored.get(event.anchor, (1, 0))
            deepest[-1] = max(deepest[-1], len(opened) + levels)
            count += nodes
        elif isinstance(event, yaml.ScalarEvent):
            nodes = 1 + len(event.value) // CHARACTERS_PER_NODE
            anchored[event.anchor] = (nodes, 0)
            count += nodes
        if deepest[-1] > MAX_DEPTH:
            raise Refused(f"{origin} is nested deeper than the limit of {MAX_DEPTH} levels.")
        if count > MAX_NODES:
            raise Refused(f"{origin} has more than the limit of {MAX_NODES:,} values, with its aliases expanded.")
