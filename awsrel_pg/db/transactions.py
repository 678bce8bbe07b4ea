"""The transaction in which we write to a schema."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query


@contextmanager
def writing(connection: Connection, schema: str, *, roll_back: bool = False) -> Iterator[None]:
    """A transaction in which our objects need no schema before their names."""
    with connection.transaction(force_rollback=roll_back):
        connection.execute(
            sql.SQL("set transaction isolation level read committed; {}; {}").format(
                query("session_settings"), search_path(schema)
            )
        )
        yield


def search_path(schema: str) -> sql.Composed:
    return sql.SQL("set local search_path = {}, pg_temp").format(sql.Identifier(schema))


def exists(connection: Connection, schema: str, name: str) -> bool:
    """Whether the schema has a table, view or other relation of this name."""
    found = connection.execute(
        "select from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace"
        " where (n.nspname, c.relname) = (%s, %s)",
        [schema, name],
    )
    return found.rowcount > 0
