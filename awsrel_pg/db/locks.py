"""The advisory locks with which runs and migrations take turns. They end with the transaction."""

from enum import StrEnum

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Busy

SLOT_COUNT = 256
ALL_SLOTS = (0, SLOT_COUNT - 1)


class Patience(StrEnum):
    BRIEF = "600ms"  # for a holder that is committing, or whose client has just been killed
    BOUNDED = "30s"
    LONG = "30min"
    UNBOUNDED = "0"


def lock_slots(connection: Connection, schema: str, slots: tuple[int, int], patience: Patience) -> None:
    """Takes a lock for each slot, so shards run side by side unless their ranges overlap."""
    _take(connection, schema, query("lock_slots").format(schema=schema, first=slots[0], last=slots[1]), patience)


def lock_migrations(connection: Connection, schema: str, patience: Patience) -> None:
    """Whoever holds slots must not ask for this, as its holder goes on to ask for all of them."""
    _take(connection, schema, _named_lock("migration", schema), patience)


def lock_finishing(connection: Connection, schema: str) -> None:
    """Every shard ends by writing to the same few tables. The wait is only for other shards, however many."""
    _take(connection, schema, _named_lock("finish", schema), Patience.LONG)


def _named_lock(purpose: str, schema: str) -> sql.Composed:
    return sql.SQL("select pg_advisory_xact_lock(hashtext({}), hashtext({}))").format(f"awsrel-pg {purpose}", schema)


def _take(connection: Connection, schema: str, lock: sql.Composable, patience: Patience) -> None:
    statements = sql.SQL("set local lock_timeout = {}; {}; set local lock_timeout to default; {}")
    try:
        connection.execute(statements.format(patience.value, lock, query("session_settings")))
    except errors.LockNotAvailable as error:
        raise Busy(
            f'Another run or upgrade is writing to schema "{schema}". Try again later; `run --wait` waits its turn.'
        ) from error
