"""Whether the graph is that of the rows now synced, and how the last runs went."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from psycopg import DataError

from awsrel_pg.db import transactions
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import SLOT_COUNT
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import SyncedTable, TableChanged, discover, snapshot, until_stable
from awsrel_pg.errors import AwsrelError, Refused
from awsrel_pg.job.read import summaries
from awsrel_pg.job.read.survey import Survey, can_matter, survey
from awsrel_pg.schema import install
from awsrel_pg.text import some

MAX_RUNS = 10_000

_OLD_REVISION = "old_revision", "An older awsrel-pg built the graph. Run `awsrel-pg run`."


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
    synced_at: datetime | None = None  # when the graph's newest rows were synced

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


def status(
    dsn: str = "",
    *,
    schema: str | None = None,
    sync_group: str | None = None,
    runs: int = 10,
    max_age: timedelta | str | None = None,
) -> Status:
    """Only reads. With `sync_group`, a run of that group alone is enough. `max_age` may be text, such as "36h"."""
    if not 0 <= runs <= MAX_RUNS:
        raise Refused(f"The number of runs to show must be from 0 to {MAX_RUNS:,}.")
    with connect(dsn) as connection:
        name = resolve_schema(connection, schema)
        age = None if max_age is None else _as_age(connection, max_age)
        return until_stable(lambda: _read(connection, name, sync_group, runs, age))


def rows_have_changed(connection: Connection) -> bool:
    """Whether this role can see that the synced rows are no longer those of the last run. Needs a snapshot."""
    ((schema,),) = connection.execute("select current_schema()")
    tables = _tables_that_matter(connection, schema)
    if not any(table.readable and table.name.startswith("aws_") for table in tables):
        return False
    try:
        with connection.transaction(force_rollback=True):
            connection.execute(query("session_settings"))
            found = survey(connection, tables)
    except TableChanged:
        return True
    ((seen, synced_at),) = connection.execute(query("status/last_seen"))
    if not _hidden_tables(connection, schema, found):
        return found.fingerprint not in seen
    times = [sync.time for name, held in found.syncs.items() if name.startswith("aws_") for sync in held if sync.time]
    return synced_at is not None and max(times, default="") > synced_at


def _tables_that_matter(connection: Connection, schema: str) -> list[SyncedTable]:
    """Only a run knows the user's rules, so the tables that it surveyed stand for those that they name."""
    surveyed = {name for (name,) in connection.execute("select table_name from awsrel_tables")}
    return [table for table in discover(connection, schema) if can_matter(table, surveyed)]


def _as_age(connection: Connection, age: timedelta | str) -> timedelta:
    if isinstance(age, str):
        text, age = age, timedelta()
        # PostgreSQL would read a bare number as seconds.
        if any(map(str.isalpha, text)) and text.isprintable():
            with suppress(DataError):
                ((age,),) = connection.execute("select %s::interval", [text])
    if not isinstance(age, timedelta) or age <= timedelta():
        raise Refused('The maximum age must be a length of time with its unit, such as 90m, 36h or "2 days".')
    return age


def _read(connection: Connection, schema: str, sync_group: str | None, runs: int, max_age: timedelta | None) -> Status:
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
        found = survey(connection, _tables_that_matter(connection, schema))
        _require_readable(connection, schema, found)
        parts = [_Part(*row) for row in connection.execute(query("status/parts"))]
        records = [RunRecord(*row) for row in connection.execute(query("status/runs"), [runs])]
        kept = [name for (name,) in connection.execute("select table_name from awsrel_kept_tables order by 1")]
        ((synced_at, partial, too_old),) = connection.execute(
            query("status/sync"), {"group": sync_group, "max_age": max_age}
        )
    problems = dict(_problems(parts, found, sync_group))
    if partial:
        problems["partial_sync"] = f"The sync looks partial: {partial}. Sync again, and then run."
    if too_old and parts:
        problems["too_old"] = f"{too_old}. Sync again, and then run."
    return Status(schema, revision, problems, records, kept, synced_at)


def _hidden_tables(connection: Connection, schema: str, found: Survey) -> list[str]:
    """The tables that the last run read and this role may not."""
    read = {name for (name,) in connection.execute("select table_name from awsrel_tables where readable")}
    hidden = [name for name, table in found.tables.items() if name in read and not table.readable]
    ((had_summaries,),) = connection.execute("select exists (select from awsrel_sources where places <> '{}')")
    if had_summaries and summaries.is_readable(connection, schema) is False:
        hidden.append(summaries.TABLE)
    return hidden


def _require_readable(connection: Connection, schema: str, found: Survey) -> None:
    if hidden := _hidden_tables(connection, schema, found):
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
        yield "rows_changed", "The synced rows have changed since the graph was built. Run `awsrel-pg run`."
    if not all(part.inputs_fingerprint for part in parts):
        yield _OLD_REVISION
    elif len({part.inputs_fingerprint for part in parts}) > 1:
        yield "shards_had_other_settings", "The shards had different settings or versions. Use the same for all."
    if any(part.is_edited for part in parts):
        yield "edited", "Something else has written to the edges. A run without --sync-group repairs them."
    groups = {sync.group for syncs in found.syncs.values() for sync in syncs}
    for only in sorted({part.only_group for part in parts if part.only_group is not None} - {sync_group}):
        if groups != {only}:
            yield "one_group", f'The last run wrote sync group "{only}" alone. Run for all, or ask with --sync-group.'
