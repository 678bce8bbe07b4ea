"""Alembic's entry point.

    alembic [-x dsn=DSN] [-x schema=SCHEMA] upgrade head

Without `dsn` the connection comes from AWSREL_DSN or libpq's PG* variables. The library passes in its own.
"""

import os
from contextlib import nullcontext

from alembic import context
from alembic.util import CommandError
from sqlalchemy import StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import Patience, lock_migrations
from awsrel_pg.db.transactions import writing
from awsrel_pg.errors import AwsrelError
from awsrel_pg.schema.install import changing
from awsrel_pg.schema.revisions import VERSION_TABLE


def migrate(connection: Connection, schema: str) -> None:
    """Migrates inside the connection's open transaction, which SQLAlchemy neither commits nor rolls back."""
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: connection,
        poolclass=StaticPool,
        skip_autocommit_rollback=True,
        use_native_hstore=False,
    )
    with engine.connect() as wrapped:
        wrapped.begin()
        context.configure(connection=wrapped, version_table=VERSION_TABLE, version_table_schema=schema)
        try:
            context.run_migrations()
        except DBAPIError as error:
            raise error.orig or error from None  # the driver's own errors are the ones that we explain


def has_destination() -> bool:
    """False for the commands that only look, such as `alembic current`."""
    try:
        context.get_revision_argument()
    except KeyError:
        return False
    return True


if context.is_offline_mode():
    raise CommandError("Offline mode is not supported. The SQL of each revision is in sql/schema.")
if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"], context.config.attributes["schema"])
else:
    arguments = context.get_x_argument(as_dictionary=True)
    try:
        with connect(arguments.get("dsn") or os.environ.get("AWSREL_DSN", "")) as own:
            name = resolve_schema(own, arguments.get("schema"))
            with writing(own, name):
                lock_migrations(own, name, Patience.BOUNDED)
                with changing(own, name, Patience.BOUNDED) if has_destination() else nullcontext():
                    migrate(own, name)
    except AwsrelError as error:
        raise CommandError(str(error)) from error
