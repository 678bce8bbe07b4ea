"""The table that holds the secret of `transform`. Whoever reads it can test guesses at hidden values."""

import logging
import secrets

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.transactions import exists, writing
from awsrel_pg.errors import AwsrelError

KEY_TABLE = "awsrel_transform_key"

logger = logging.getLogger(__name__)


def read_key(connection: Connection, schema: str) -> bytes:
    """The key is made on first use. After that it is only read, so a replica can serve as the source."""
    try:
        with writing(connection, schema):
            return _read_or_make(connection, schema)
    except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
        raise AwsrelError(
            f"Cannot read or create {schema}.{KEY_TABLE}, which holds the secret that hashes are keyed by: "
            f"{error.diag.message_primary}.\nIf it exists, publish as its owner or as a member of that role. "
            f'If not, publish once from the primary, as a role that may create tables in "{schema}".'
        ) from error


def protect_key(connection: Connection, schema: str) -> None:
    """Leaves the key, if the schema has one, to its owner alone. Logs a warning if others could read it."""
    readers, revoked = _revoke_from_others(connection, schema)
    if not readers:
        return
    state = "They no longer can" if revoked else "They still can, until its owner runs `awsrel-pg upgrade`"
    logger.warning(
        "These roles could read the secret in %s.%s: %s. %s. If any of them is given a redacted copy, delete the "
        "table's row; the next transform then makes a new secret, and new hashes and ids.",
        schema, KEY_TABLE, ", ".join(readers), state, extra={"event": "transform_key_exposed"},
    )  # fmt: skip


def _read_or_make(connection: Connection, schema: str) -> bytes:
    table = sql.Identifier(schema, KEY_TABLE)
    connection.execute("select pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtext(%s))", [table.as_string()])
    if not exists(connection, schema, KEY_TABLE):
        connection.execute(query("transform/create_key").format(table=table))
        _revoke_from_others(connection, schema)  # Default privileges apply to every new table.
    if stored := connection.execute(sql.SQL("select key from {}").format(table)).fetchone():
        return bytes(stored[0])
    key = secrets.token_bytes(32)
    # COPY keeps the key out of the server's log of statements.
    with connection.cursor().copy(sql.SQL("copy {} (key) from stdin").format(table)) as copy:
        copy.write_row([key])
    return key


def _revoke_from_others(connection: Connection, schema: str) -> tuple[list[str], bool]:
    """Returns the roles that held a privilege, and whether they have lost it."""
    found = connection.execute(query("transform/key_readers"), {"schema": schema, "name": KEY_TABLE}).fetchall()
    readers = [role for role, _ in found]
    may_revoke = any(may for _, may in found)
    if may_revoke:
        roles = sql.SQL(", ").join(map(sql.Identifier, readers))  # PostgreSQL reads "public" as PUBLIC.
        connection.execute(sql.SQL("revoke all on {} from {} cascade").format(sql.Identifier(schema, KEY_TABLE), roles))
    return readers, may_revoke
