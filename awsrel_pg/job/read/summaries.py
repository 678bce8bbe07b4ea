"""CloudQuery's own account of each finished sync, which it keeps if the destination sets `send_sync_summary`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query

TABLE = "cloudquery_sync_summaries"
SUMMARIES_PER_SOURCE = 500  # The table only ever grows.


class SyncSummary(NamedTuple):
    source: str
    time: str
    group: str
    tables: frozenset[str]  # Those that the sync asked for. Empty if the summary does not say.
    failed_tables: frozenset[str]
    has_other_errors: bool  # Errors that the summary does not put down to a table.
    shard: int
    shards: int

    def covers(self, table: str) -> bool:
        return not self.tables or table in self.tables

    def is_clean_for(self, table: str) -> bool:
        return not self.has_other_errors and table not in self.failed_tables


def read_summaries(connection: Connection, schema: str, sources: Iterable[str]) -> list[SyncSummary]:
    """The summaries of AWS syncs, oldest first. `sources` are the source names that the AWS tables have rows from."""
    table = sql.Identifier(schema, TABLE)
    if not is_readable(connection, schema):
        return []
    try:
        # Leaving by a rollback frees the table's lock, which a sync's migration may be waiting for.
        with connection.transaction(force_rollback=True):
            rows = connection.execute(query("syncs/summaries").format(table=table, limit=SUMMARIES_PER_SOURCE))
            found = rows.fetchall()
    except (errors.UndefinedTable, errors.UndefinedColumn):
        return []
    known = set(sources)
    summaries = [_summary(*row) for row in found]
    return [one for one in summaries if one.source in known or any(name.startswith("aws_") for name in one.tables)]


def is_readable(connection: Connection, schema: str) -> bool | None:
    """None if there is no such table."""
    found = connection.execute(query("syncs/summaries_readable"), [schema, TABLE]).fetchone()
    return bool(found[0]) if found else None


def _summary(
    source: str,
    time: str,
    group: str,
    tables: list[str] | None,
    errors_by_table: Mapping[str, int] | None,
    source_errors: int,
    destination_errors: int,
    shard: int,
    shards: int,
) -> SyncSummary:
    failed = {table: count for table, count in (errors_by_table or {}).items() if count}
    has_other_errors = destination_errors > 0 or source_errors > sum(failed.values())
    return SyncSummary(source, time, group, frozenset(tables or ()), frozenset(failed), has_other_errors, shard, shards)
