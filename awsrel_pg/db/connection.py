"""Opening connections, and turning the driver's errors into ours."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import make_conninfo

from awsrel_pg.db.connection_strings import libpq_settings, system_roots
from awsrel_pg.errors import AwsrelError, Refused

Connection = psycopg.Connection[tuple[Any, ...]]

CONNECT_TIMEOUT_SECONDS = 15
KEEPALIVES = {"keepalives_idle": 60, "keepalives_interval": 10, "keepalives_count": 6}  # to notice a vanished server


def open_connection(dsn: str) -> Connection:
    """Opens an autocommit connection. It keeps no session state, so a transaction pooler can carry it."""
    given = libpq_settings(dsn)
    defaults: dict[str, Any] = {"fallback_application_name": "awsrel-pg", "client_encoding": "utf8"}
    defaults |= {name: value for name, value in KEEPALIVES.items() if name not in given}
    if "connect_timeout" not in given and "PGCONNECT_TIMEOUT" not in os.environ:
        defaults["connect_timeout"] = CONNECT_TIMEOUT_SECONDS
    try:
        conninfo = make_conninfo("", **given | system_roots(given))
        return psycopg.connect(conninfo, autocommit=True, prepare_threshold=None, **defaults)
    except psycopg.OperationalError as error:
        raise AwsrelError(f"Cannot connect to PostgreSQL: {_first_line(error)}\n{_connection_advice(error)}") from error


@contextmanager
def connect(dsn: str) -> Iterator[Connection]:
    """Opens a connection for one block, in which the driver's errors become ours."""
    with translated_errors(), open_connection(dsn) as connection:
        yield connection


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except errors.InsufficientPrivilege as error:
        raise AwsrelError(
            f"PostgreSQL refused: {_first_line(error)}\nGrant this role the privileges in docs/operations.md."
        ) from error
    except errors.LockNotAvailable as error:
        raise AwsrelError(
            f"Gave up waiting for a lock: {_first_line(error)}\nTry again when the sync or migration has finished."
        ) from error
    except errors.DependentObjectsStillExist as error:
        raise Refused(
            f"Nothing was changed, because this is in the way:\n{error.diag.message_detail}\n"
            "Drop or change what depends on it, and try again."
        ) from error
    except psycopg.Error as error:
        raise AwsrelError(f"PostgreSQL failed: {_first_line(error)}\n{_next_step(error)}") from error


def _connection_advice(error: psycopg.Error) -> str:
    if "unsupported startup parameter" in _first_line(error):
        return (
            "PgBouncer refuses server settings, such as search_path, from this driver. "
            "Pass a --dsn without them, and name the schema with --schema."
        )
    if "unrecognized configuration parameter" in _first_line(error):
        return "Neither the driver nor the server knows that setting of the connection string. Check its spelling."
    if "certificate" in _first_line(error):
        return "Name the server's root certificate, such as Amazon's bundle for RDS, in sslrootcert or PGSSLROOTCERT."
    return "Check the host, database, user and password in --dsn, AWSREL_DSN, --config or the PG* variables."


def _next_step(error: psycopg.Error) -> str:
    if "idle transaction timeout" in _first_line(error):
        return (
            "PgBouncer's idle_transaction_timeout ended a transaction that was waiting for our other connections. "
            "Raise it above the length of a run, or connect to PostgreSQL directly."
        )
    if "query_wait_timeout" in _first_line(error):
        return "PgBouncer had no connection to spare. Give its pool two for each run or shard, and one for each job."
    if isinstance(error, errors.ReadOnlySqlTransaction):
        return "Connect to the primary, as a role that may write. A dry run needs that too."
    if isinstance(error, errors.UndefinedTable | errors.UndefinedFunction):
        return "If something of ours was dropped by hand, `awsrel-pg status` says what to do."
    if isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(("08", "57P")):
        return (
            "The connection was lost. Nothing needs repair: try again. "
            "Behind PgBouncer, check that idle_transaction_timeout is longer than a run."
        )
    return "Fix the cause and try again."


def resolve_schema(connection: Connection, schema: str | None) -> str:
    """The destination's schema: the one named, else the connection's current one."""
    found = connection.execute(
        "select nspname from pg_catalog.pg_namespace where nspname = coalesce(%s::text, current_schema)", [schema]
    ).fetchone()
    if found is None:
        cause = f'There is no schema "{schema}"' if schema else "The connection has no current schema"
        raise Refused(f"{cause}. Name the one that CloudQuery syncs into with --schema.")
    return str(found[0])


def _first_line(error: psycopg.Error) -> str:
    # The later lines, DETAIL and CONTEXT, can quote a row's values.
    return str(error).strip().partition("\n")[0]
