"""Installing and upgrading our objects in a destination's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from psycopg import sql

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Refused

VERSION_TABLE = "awsrel_version"
EDGE_TABLE = "aws_resource_relationships"


def revisions() -> list[str]:
    """Every revision, oldest first. Read from the file names, because importing Alembic is slow."""
    names = (file.name for file in (files("awsrel_pg") / "migrations" / "versions").iterdir())
    return sorted(name.removesuffix(".py") for name in names if name.endswith(".py"))


@contextmanager
def writing(connection: Connection, schema: str, *, roll_back: bool = False) -> Iterator[None]:
    """A transaction in which our objects need no schema before their names."""
    with connection.transaction(force_rollback=roll_back):
        connection.execute(
            sql.SQL("set transaction isolation level read committed; {}; set local search_path = {}, pg_temp").format(
                query("session_settings"), sql.Identifier(schema)
            )
        )
        yield


def exists(connection: Connection, schema: str, name: str) -> bool:
    found = connection.execute(
        "select from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace"
        " where (n.nspname, c.relname) = (%s, %s)",
        [schema, name],
    )
    return found.rowcount > 0


def installed_revision(connection: Connection, schema: str) -> str | None:
    """None if nothing is installed. A database newer than the code is refused."""
    if not exists(connection, schema, VERSION_TABLE):
        return None
    select = sql.SQL("select version_num from {}").format(sql.Identifier(schema, VERSION_TABLE))
    revision: str | None = next((row[0] for row in connection.execute(select)), None)
    if revision is not None and revision not in revisions():
        raise Refused(f'Schema "{schema}" is at revision {revision}, newer than this awsrel-pg. Upgrade the package.')
    return revision


def begin_migration(connection: Connection, schema: str) -> None:
    """Waits for other migrations, and refuses a schema that ours cannot be applied to."""
    connection.execute("select pg_advisory_xact_lock(hashtext('awsrel-pg migration'), hashtext(%s))", [schema])
    if installed_revision(connection, schema) is None and exists(connection, schema, EDGE_TABLE):
        raise Refused(f'Schema "{schema}" already has an {EDGE_TABLE} that awsrel-pg did not make.')


def migrate(connection: Connection, schema: str) -> bool:
    """Upgrades inside the open `writing` transaction, and says whether that created the tables."""
    begin_migration(connection, schema)
    before = installed_revision(connection, schema)
    if before != revisions()[-1]:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection, "schema": schema})
        config.set_main_option("script_location", "awsrel_pg:migrations")
        command.upgrade(config, "head")
    return before is None


def upgrade(dsn: str = "", *, schema: str | None = None) -> str:
    """Installs or upgrades the tables, views and functions, and returns the revision."""
    with connect(dsn) as connection:
        schema = resolve_schema(connection, schema)
        with writing(connection, schema):
            migrate(connection, schema)
    return revisions()[-1]
