"""Reading the text that a cell, or a string in its JSON, holds in base64, as user data does. It may be gzipped."""

import binascii
import re
import zlib
from functools import lru_cache

from awsrel_pg.transform.values import CELL_END, escape

MAX_BYTES = 32 * 2**20  # Twice what the 16 KB that AWS allows for user data can unpack to.
MAX_DEPTH = 3

# Four characters that stand for three of ASCII text. Few names start with two of these, so few are decoded in vain.
_TEXT = rb"[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][A-Za-z0-9+/]"
_ENCODED = rb"(?:%b%b|H4sI)(?:[A-Za-z0-9+/]++|\\++[nr])++={0,2}" % (_TEXT, _TEXT)  # It may be broken into lines.
_QUOTED = re.compile(rb'"(%b)(?![^"\\])' % _ENCODED)
_CELLS_AS_QUOTED = bytes.maketrans(b"\t\n", b'""')  # A search for one first byte is much quicker than for any of three.
_ANY_WORD = re.compile(rb"(?:\\n|[^A-Za-z0-9+/])(%b)" % _ENCODED)
_LINE_BREAK = re.compile(rb"\\+[nr]")


def with_decoded(cells: bytes) -> bytes:
    """Some cells in COPY's text format, each followed by what its values in base64 hold."""
    parts, copied = [], 0
    for found in _QUOTED.finditer(b'"' + cells.translate(_CELLS_AS_QUOTED)):
        if copied <= found.start():
            end = CELL_END.search(cells, found.start())
            parts.append(cells[copied : (copied := end.start() if end else len(cells))])
        parts.append(_spelt_out(found[1], 1))
    return b"".join([*parts, cells[copied:]]) if parts else cells


def decoded(value: str) -> str | None:
    """The text that a whole value holds in base64, if it does."""
    found = _QUOTED.match(b'"' + escape(value.encode(errors="replace")))
    return (found and _text_in(found[1]).decode(errors="replace")) or None


@lru_cache(maxsize=16)
def _spelt_out(encoded: bytes, depth: int) -> bytes:
    """A start-up script often carries files, each in base64 of its own."""
    text = b" " + escape(_text_in(encoded))
    inner = _ANY_WORD.findall(text) if depth < MAX_DEPTH else []
    for one in inner:
        if len(text) < MAX_BYTES:
            text += _spelt_out(one, depth + 1)
    return text


def _text_in(encoded: bytes) -> bytes:
    try:
        content = binascii.a2b_base64(_LINE_BREAK.sub(b"", encoded) + b"==")
        if encoded.startswith(b"H4sI"):
            return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(content, MAX_BYTES)
    except (binascii.Error, zlib.error):
        return b""
    return content
