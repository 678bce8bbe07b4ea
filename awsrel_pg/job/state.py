"""What earlier runs left, and the fingerprints that say whether it still holds."""

import hashlib
import os
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import awsrel_pg
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.job.settings import Settings, Slots


@dataclass(frozen=True)
class Stored:
    """What earlier runs left for a range of slots."""

    edits: int = 0
    is_intact: bool = False  # nobody else has written to the edges
    is_empty: bool = True
    fingerprints: tuple[str, str] | None = None  # of the rows and inputs, if one run wrote just these slots
    summary: dict[str, Any] | None = None
    kept_tables: tuple[str, ...] = ()  # absent when CloudQuery's table was adopted
    is_known_group: bool = False
    group_fingerprints: frozenset[str] = frozenset()


def read_stored(connection: Connection, slots: Slots, sync_group: str | None) -> Stored:
    found = connection.execute(query("run/stored_state"), scope(slots, sync_group)).fetchone()
    assert found is not None
    edits, is_intact, is_empty, rows_fingerprint, inputs_fingerprint, summary, kept, is_known_group, groups = found
    fingerprints = summary and (rows_fingerprint, inputs_fingerprint)
    return Stored(edits, is_intact, is_empty, fingerprints, summary, tuple(kept), is_known_group, frozenset(groups))


def scope(slots: Slots, sync_group: str | None) -> dict[str, Any]:
    """The parameters with which the run's queries keep to its own rows."""
    first_id, last_id = slots.ids
    return {**slots._asdict(), "first_id": first_id, "last_id": last_id, "group": sync_group}


def code_fingerprint(rule_texts: Collection[str]) -> str:
    """Of the package's code, SQL and catalog, and of the user's rules."""
    package, digest = Path(awsrel_pg.__file__).parent, hashlib.sha256(repr(rule_texts).encode())
    for folder, subfolders, names in os.walk(package, followlinks=True):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            digest.update(Path(folder, name).read_bytes())
    return digest.hexdigest()


def inputs_fingerprint(code: str, settings: Settings) -> str:
    return hashlib.sha256(repr((code, asdict(settings) | {"rules": None})).encode()).hexdigest()
