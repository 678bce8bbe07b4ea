"""Bounding how long a stopped run keeps a synced table's lock, over a Unix socket.

Over TCP, the timeouts in sql/queries/lock_synced_table.sql do it. But no timeout ends a backend that is waiting to
write to a Unix socket, so there one more connection keeps watch, inside the server.
"""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import psycopg

from awsrel_pg.db import snapshot
from awsrel_pg.db.connection import Connection, open_connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import AwsrelError


@contextmanager
def watched(reader: Connection, dsn: str) -> Iterator[None]:
    """Watches the reader, and the workers that share its snapshot."""
    with ExitStack() as stack:
        if _is_direct_and_local(reader):
            with suppress(AwsrelError):  # A server with no connection to spare must not stop the run.
                watchdog = stack.enter_context(closing(open_connection(dsn)))
                watch = query("watchdog").format(reader=reader.info.backend_pid, seconds=snapshot.MAX_STALL_SECONDS)
                watchdog.pgconn.send_query(watch.as_bytes(watchdog))
                stack.callback(_stop, watchdog)
        yield


def _stop(watchdog: Connection) -> None:
    with suppress(psycopg.Error):  # It then ends within a second of the reader.
        watchdog.cancel_safe()


def _is_direct_and_local(connection: Connection) -> bool:
    """A pooler makes up the process id that it reports, and has few connections to spare."""
    if not connection.info.host.startswith(("/", "@")):
        return False
    return connection.execute("select pg_catalog.pg_backend_pid()").fetchone() == (connection.info.backend_pid,)
