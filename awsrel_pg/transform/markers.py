"""What stands in for a hidden value."""

from hashlib import sha256

from awsrel_pg.transform.cells import CellEdit, Content, compact, read_binary, read_json, unescape

REDACTED = "Redacted by CloudQuery"


def marker(hidden: bytes, include_sha: bool) -> str:
    return f"{REDACTED} | {sha256(hidden).hexdigest()}" if include_sha else REDACTED


def hide_whole(content: Content, include_sha: bool) -> CellEdit:
    def hide_json(cell: bytes) -> bytes:
        digest = sha256(compact(read_json(cell))).hexdigest() if include_sha else REDACTED
        return compact({"redacted_by_cloudquery": digest})

    if content is Content.JSON:
        return hide_json
    if content is Content.BINARY:  # bytea reads plain ASCII as its bytes, but a later step expects hex
        return lambda cell: b"\\\\x" + marker(read_binary(cell), include_sha).encode().hex().encode()
    return lambda cell: marker(unescape(cell), include_sha).encode()
