"""Keeping only the listed paths of a JSON document."""

from collections.abc import Sequence
from dataclasses import dataclass

from awsrel_pg.transform.cells import Json, compact
from awsrel_pg.transform.documents import GONE
from awsrel_pg.transform.markers import marker
from awsrel_pg.transform.paths import Each
from awsrel_pg.transform.steps import Unmatched

Rest = tuple[str | Each | None, ...]  # what is left of a listed path; None matches nothing


@dataclass(frozen=True)
class Allowlist:
    paths: Sequence[Rest]
    unmatched: Unmatched
    include_sha: bool

    def apply(self, document: Json) -> Json:
        kept = self._judge(document, self.paths)
        return None if kept is GONE else kept

    def _judge(self, node: Json, paths: Sequence[Rest]) -> Json:
        if () in paths:
            return node
        opened = paths or self.unmatched == "redact"
        if opened and isinstance(node, dict):
            entries = ((key, self._judge(child, self._below_key(paths, key))) for key, child in node.items())
            return {key: kept for key, kept in entries if kept is not GONE}
        if opened and isinstance(node, list):
            elements = (self._judge(child, _below(paths, str(i), Each.ELEMENT)) for i, child in enumerate(node))
            return [kept for kept in elements if kept is not GONE]
        if self.unmatched == "drop":
            return GONE
        return None if node is None else marker(_html_escaped(compact(node)), self.include_sha)

    def _below_key(self, paths: Sequence[Rest], key: str) -> list[Rest]:
        below = _below(paths, key)
        if self.unmatched == "collapse" and key.isascii() and key.isdigit():
            # CloudQuery takes such a key for an index. We put the markers where it does, but keep no value.
            below += [(*rest[:-1], None) for rest in _below(paths, Each.ELEMENT) if rest]
        return below


def _below(paths: Sequence[Rest], *segments: str | Each) -> list[Rest]:
    return [path[1:] for path in paths if path[0] in segments]


def _html_escaped(text: bytes) -> bytes:
    return text.replace(b"<", b"\\u003c").replace(b">", b"\\u003e").replace(b"&", b"\\u0026")
