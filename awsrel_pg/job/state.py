"""The lock on a range of slots, and what runs record about themselves."""

import hashlib
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from psycopg import errors
from psycopg.types.json import Jsonb

import awsrel_pg
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Busy
from awsrel_pg.job.settings import Settings, Slots


@dataclass(frozen=True)
class Stored:
    """What earlier runs left for a range of slots."""

    edits: int = 0
    is_intact: bool = False  # nobody else has written to the edges
    is_empty: bool = True
    fingerprints: tuple[str, str] | None = None  # of the rows and inputs, if one run wrote just these slots
    summary: dict[str, Any] | None = None


def lock_slots(connection: Connection, schema: str, slots: Slots, *, wait: bool) -> None:
    """Takes a lock for each slot, in order, so shards run side by side unless their ranges overlap."""
    try:
        connection.execute(query("run/lock").format(schema=schema, timeout=0 if wait else 1, **slots._asdict()))
    except errors.LockNotAvailable as error:
        raise Busy(f'Another run is updating schema "{schema}". Try again later, or pass --wait.') from error
    connection.execute(query("session_settings"))


def read_stored(connection: Connection, slots: Slots, sync_group: str | None) -> Stored:
    found = connection.execute(query("run/stored_state"), scope(slots, sync_group)).fetchone()
    assert found is not None
    edits, is_intact, is_empty, rows_fingerprint, inputs_fingerprint, summary = found
    return Stored(edits, is_intact, is_empty, summary and (rows_fingerprint, inputs_fingerprint), summary)


def scope(slots: Slots, sync_group: str | None) -> dict[str, Any]:
    """The parameters with which the run's queries keep to its own rows."""
    first_id, last_id = slots.ids
    return {**slots._asdict(), "first_id": first_id, "last_id": last_id, "group": sync_group}


def code_fingerprint(rule_texts: Collection[str]) -> str:
    """Of the package's code, SQL and catalog, and of the user's rules."""
    package, digest = Path(awsrel_pg.__file__).parent, hashlib.sha256(repr(rule_texts).encode())
    for pattern in ("*.py", "db/*.py", "job/*.py", "resolve/*.py", "rules/*.py", "sql/**/*.sql", "catalog/*/*"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def inputs_fingerprint(code: str, settings: Settings) -> str:
    return hashlib.sha256(repr((code, asdict(settings) | {"rules": None})).encode()).hexdigest()


def record_run(
    connection: Connection,
    started: datetime,
    outcome: str,
    slots: Slots,
    settings: dict[str, Any],
    summary: dict[str, Any],
) -> int:
    found = connection.execute(
        "insert into awsrel_runs (started_at, finished_at, outcome, first_slot, last_slot, settings, summary)"
        " values (%s, clock_timestamp(), %s, %s, %s, %s, %s) returning id",
        [started, outcome, *slots, Jsonb(settings), Jsonb(summary)],
    ).fetchone()
    assert found is not None
    return int(found[0])
