"""The hashes in a copy, and keeping them from confirming a guess at a hidden value.

A marker holds a hash of the value that it hides. `_cq_id` is an unsalted hash of its row's key. Anyone can test guesses
against an unsalted hash, so both are keyed by a secret that stays with the synced tables.
"""

import hmac
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

from psycopg import sql

from awsrel_pg.aws.ids import SpelledRow, find_key
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, reading
from awsrel_pg.transform.plan import Edit, TablePlan
from awsrel_pg.transform.values import (
    NULL,
    REDACTED,
    CellEdit,
    Content,
    compact,
    read_binary,
    read_json,
    speller,
    unescape,
)

ID_COLUMNS = ("_cq_id", "_cq_parent_id")
MAX_GUESSES = 200_000

Digest = Callable[[bytes], str]  # Gives 64 hexadecimal digits.


def unsalted(value: bytes) -> str:
    return sha256(value).hexdigest()


def keyed(key: bytes) -> Digest:
    """The hash for markers. Its key differs from that of the ids, so that no marker spells an id."""
    return _hmac(hmac.digest(key, b"markers", "sha256"))


def _hmac(key: bytes) -> Digest:
    prepared = hmac.new(key, digestmod="sha256")

    def digest(value: bytes) -> str:
        state = prepared.copy()
        state.update(value)
        return state.hexdigest()

    return digest


@dataclass(frozen=True)
class Markers:
    """Makes what stands in for a hidden value. Without a digest, all markers are alike."""

    digest: Digest | None

    def text(self, hidden: bytes) -> str:
        return f"{REDACTED} | {self.digest(hidden)}" if self.digest else REDACTED

    def for_cells(self, content: Content) -> CellEdit:
        if content is Content.JSON:
            return self._for_json
        if content is Content.BINARY:  # bytea reads plain ASCII as its bytes, but a later step expects hex.
            return lambda cell: b"\\\\x" + self.text(read_binary(cell)).encode().hex().encode()
        return lambda cell: self.text(unescape(cell)).encode()

    def _for_json(self, cell: bytes) -> bytes:
        return compact({"redacted_by_cloudquery": self.digest(compact(read_json(cell))) if self.digest else REDACTED})


def ids_reveal_a_secret(reader: Connection, tables: Sequence[TablePlan]) -> bool:
    """Whether some table's ids are hashes that cannot be shown to be independent of its secret columns."""
    for table in tables:
        secret = {column.origin for column in table.all_columns if column.origin and column.is_secret}
        # Of CloudQuery's own columns, only the parent's id is ever part of a key.
        if secret := {name for name in secret if name == "_cq_parent_id" or not name.startswith("_cq_")}:
            if table.parent and not table.parent.is_published:
                return True  # The parent's id may be a hash of the same value, and no step need name that table.
            key: Sequence[str] | None = table.source.primary_key
            for row in _rows_with_hashed_ids(reader, table.source):
                key = find_key([row], row, first_guess=key or (), max_guesses=MAX_GUESSES)
                if key is None or not secret.isdisjoint(key):
                    return True
    return False


def rekey(tables: Sequence[TablePlan], key: bytes) -> None:
    """Replaces every id in the copy by a keyed hash of it, so that child rows still join to their parents."""
    digest = _hmac(key)

    def keyed_id(cell: bytes) -> bytes:
        # A version 4 UUID, which says that the id cannot be computed from the row. The uuid module is much slower.
        x = digest(cell)
        return f"{x[:8]}-{x[8:12]}-4{x[13:16]}-{'89ab'[int(x[16], 16) & 3]}{x[17:20]}-{x[20:32]}".encode()

    for table in tables:
        for column in table.columns:
            if column.origin in ID_COLUMNS:
                table.operations.append(Edit("Re-keying", column, keyed_id))
                column.is_replaced = True
                column.record("rekeyed", [])


def _rows_with_hashed_ids(reader: Connection, table: SyncedTable) -> list[SpelledRow]:
    statement = query("transform/hashed_rows").format(
        columns=sql.SQL(", ").join(map(sql.Identifier, table.columns)),
        rows=table.rows,
        sync=sql.SQL("_cq_sync_time" if "_cq_sync_time" in table.columns else "()"),
    )
    with reading(reader, table), reader.cursor().copy(statement) as copy:
        rows = [bytes(line)[:-1].split(b"\t") for line in copy]
    columns = table.columns.items()
    return [{name: _as_hashed(cell, kind) for (name, kind), cell in zip(columns, row, strict=True)} for row in rows]


def _as_hashed(cell: bytes, column_type: str) -> str | None:
    if cell == NULL:
        return None
    text = speller(column_type)(cell)
    return re.sub(r"\.\d+", "", text) if column_type.startswith("timestamp") else text
