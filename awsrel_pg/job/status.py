"""Whether the graph is that of the rows now synced, and how the last runs went."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from awsrel_pg.db import transactions
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import SLOT_COUNT
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import discover, snapshot, until_stable
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job.read.survey import Survey, survey
from awsrel_pg.schema import install
from awsrel_pg.text import some

MAX_RUNS = 10_000

_OLD_REVISION = "old_revision", "An older awsrel-pg built the graph. Run again."


@dataclass(frozen=True)
class RunRecord:
    id: int
    started_at: datetime
    finished_at: datetime
    outcome: str  # updated, unchanged, failed, refused, busy or interrupted
    settings: dict[str, Any]
    summary: dict[str, Any]  # the fields of Summary; error and seconds if the run did not finish


@dataclass(frozen=True)
class Status:
    schema: str
    revision: str | None
    problems: dict[str, str]  # why the graph is not current: a fixed name, and a message
    runs: list[RunRecord] = field(default_factory=list)  # newest first
    kept_tables: list[str] = field(default_factory=list)

    @property
    def current(self) -> bool:
        return not self.problems


class _Part(NamedTuple):
    """The slots that one run was the last to write."""

    slots: int
    rows_fingerprint: str
    inputs_fingerprint: str  # empty after an upgrade
    is_edited: bool
    only_group: str | None


def status(dsn: str = "", *, schema: str | None = None, sync_group: str | None = None, runs: int = 10) -> Status:
    """Only reads. With `sync_group`, a run of that group alone is enough."""
    if not 0 <= runs <= MAX_RUNS:
        raise Refused(f"The number of runs to show must be from 0 to {MAX_RUNS:,}.")
    with connect(dsn) as connection:
        name = resolve_schema(connection, schema)
        return until_stable(lambda: _read(connection, name, sync_group, runs))


def _read(connection: Connection, schema: str, sync_group: str | None, runs: int) -> Status:
    with snapshot(connection):
        connection.execute(transactions.search_path(schema))
        revision = install.installed_revision(connection, schema)
        try:
            install.require_whole(connection, schema, revision)
        except Refused as damage:
            return Status(schema, revision, {"damaged": str(damage)})
        if revision is None:
            return Status(schema, None, {"not_built": "Nothing is installed. Build the graph with `awsrel-pg run`."})
        if not install.is_current(connection, schema):
            return Status(schema, revision, dict([_OLD_REVISION]))
        found = survey(connection, discover(connection, schema))
        _require_readable(connection, found)
        parts = [_Part(*row) for row in connection.execute(query("status/parts"))]
        records = [RunRecord(*row) for row in connection.execute(query("status/runs"), [runs])]
        kept = [name for (name,) in connection.execute("select table_name from awsrel_kept_tables order by 1")]
    return Status(schema, revision, dict(_problems(parts, found, sync_group)), records, kept)


def _require_readable(connection: Connection, found: Survey) -> None:
    read = {name for (name,) in connection.execute("select table_name from awsrel_tables where readable")}
    if hidden := [name for name, table in found.tables.items() if name in read and not table.readable]:
        raise AwsrelError(
            f"Privileges or row-level security hide {some(hidden)}, which the last run read.\n"
            "Ask as a role that may read the same tables."
        )


def _problems(parts: list[_Part], found: Survey, sync_group: str | None) -> Iterator[tuple[str, str]]:
    if not parts:
        yield "not_built", "No run has finished. Build the graph with `awsrel-pg run`."
        return
    if sum(part.slots for part in parts) < SLOT_COUNT:
        yield "shards_missing", "Some shards have never run. Run them."
    seen = {part.rows_fingerprint for part in parts}
    if len(seen) > 1:
        yield "shards_saw_other_rows", "The shards did not all see the same synced rows. Run them all again."
    if found.fingerprint not in seen:
        yield "rows_changed", "The synced rows have changed since the graph was built. Run again."
    if not all(part.inputs_fingerprint for part in parts):
        yield _OLD_REVISION
    elif len({part.inputs_fingerprint for part in parts}) > 1:
        yield "shards_had_other_settings", "The shards ran with different settings or versions. Run them all alike."
    if any(part.is_edited for part in parts):
        yield "edited", "Something else has written to the edges. A run without --sync-group repairs them."
    groups = {sync.group for syncs in found.syncs.values() for sync in syncs}
    for only in sorted({part.only_group for part in parts if part.only_group is not None} - {sync_group}):
        if groups != {only}:
            yield "one_group", f'The last run wrote sync group "{only}" alone. Run for all, or ask with --sync-group.'
