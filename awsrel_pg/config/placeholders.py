"""`${NAME}` and `${file:PATH}`. They are filled after parsing, so that only the parts in use need their values."""

import os
import re
from pathlib import Path

import yaml

from awsrel_pg.config import nodes
from awsrel_pg.config.files import read_text
from awsrel_pg.errors import Refused

MAX_EXPANDED_CHARACTERS = 4_000_000

PLACEHOLDER = re.compile(r"\$\{([^${}\x00-\x1f]+)\}")
# Braces would end a value in [a, ${B}], so private-use characters stand in for them while YAML is parsed.
MASKED = re.compile("\ue000((?:[0-9a-f]{2})+)\ue001")


def mask(text: str) -> str:
    return PLACEHOLDER.sub(lambda found: f"\ue000{found[1].encode().hex()}\ue001", text)


def unmask(text: str) -> str:
    return MASKED.sub(lambda found: f"${{{bytes.fromhex(found[1]).decode(errors='replace')}}}", text)


class Expander:
    """Turns nodes into plain values, and remembers which were substituted so that messages can leave them out."""

    def __init__(self) -> None:
        self.empty: list[str] = []  # the placeholders that gave blank text or null, as they were written
        self._written: dict[str, str] = {}
        self._room = MAX_EXPANDED_CHARACTERS

    def value(self, node: yaml.Node, within: str | None = None) -> object:
        """Numbers and dates stay text, as typed. `within` is the placeholder that supplied the node, if one did."""
        if isinstance(node, yaml.MappingNode):
            entries = nodes.fields(node).items()
            return {self._spend(unmask(key), node): self.value(item, within) for key, item in entries}
        if isinstance(node, yaml.SequenceNode):
            self._spend(" " * len(node.value), node)
            return [self.value(item, within) for item in node.value]
        if nodes.is_null(node):
            return None
        if node.tag == "tag:yaml.org,2002:bool":
            return node.value.lower() in ("true", "yes", "on")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise Refused(f"{nodes.place(node)}: YAML tags are not supported. Quote a value that starts with !.")
        if within:
            self._written[node.value] = within
            return self._spend(node.value, node)
        written = unmask(self._spend(node.value, node))
        text = MASKED.sub(lambda found: self._content(unmask(found[0])[2:-1], node), node.value)
        if isinstance(node, yaml.ScalarNode) and not node.style and MASKED.fullmatch(node.value):
            # Unquoted, a placeholder takes its type from its content.
            supplied = nodes.parse(text, f"{nodes.place(node)}: the unquoted {written}")
            if len(supplied) > 1:
                raise Refused(f"{nodes.place(node)}: {written} holds several YAML documents. Leave one.")
            if not supplied and text.strip():
                self.empty.append(written)
            return self.value(supplied[0], written) if supplied else None
        return text

    def conceal(self, message: str) -> str:
        """Puts the placeholder back wherever a message quotes a substituted value."""
        for text, written in self._written.items():
            message = message.replace(repr(text), repr(written))
            if text and text in message:
                message = _replaced_in_quotes(message, text, written)
        return unmask(message)

    def _content(self, name: str, node: yaml.Node) -> str:
        if name.startswith("file:"):
            text = self._spend(read_text(Path(name.removeprefix("file:"))), node).rstrip("\n")
            text = PLACEHOLDER.sub(lambda found: self._variable(found[1], node), text)
        else:
            text = self._variable(name, node)
        self._written[text] = f"${{{name}}}"
        if not text.strip():
            self.empty.append(self._written[text])
        return text

    def _variable(self, name: str, node: yaml.Node) -> str:
        if name.startswith("time:"):
            raise Refused(f"{nodes.place(node)}: ${{time:...}} is not supported here. Pass the time in a variable.")
        if name not in os.environ:
            raise Refused(f"{nodes.place(node)}: the environment variable {name} is not set. Set it.")
        try:
            return self._spend(os.fsencode(os.environ[name]).decode(), node)
        except UnicodeDecodeError:
            raise Refused(f"{nodes.place(node)}: the environment variable {name} is not UTF-8 text.") from None

    def _spend(self, text: str, node: yaml.Node) -> str:
        self._room -= len(text)
        if self._room < 0:
            raise Refused(
                f"{nodes.place(node)}: aliases and placeholders expand the config past the limit of "
                f"{MAX_EXPANDED_CHARACTERS:,} characters."
            )
        return text


def _replaced_in_quotes(message: str, text: str, replacement: str) -> str:
    """Whole words only, so that a short value does not garble the rest."""

    def replace(found: re.Match[str]) -> str:
        return replacement if message.count('"', 0, found.start()) % 2 else text

    return re.sub(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", replace, message)
