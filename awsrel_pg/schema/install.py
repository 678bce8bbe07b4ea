"""Installing and upgrading our objects in a destination's schema."""

import logging
import threading
from collections.abc import Sequence

from psycopg import sql

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import ALL_SLOTS, Patience, lock_migrations, lock_slots
from awsrel_pg.db.transactions import exists, writing
from awsrel_pg.errors import Refused
from awsrel_pg.schema import adoption
from awsrel_pg.schema.adoption import EDGE_TABLE as EDGE_TABLE
from awsrel_pg.schema.inventory import Installed, shows_installation, take_stock
from awsrel_pg.schema.inventory import revisions as revisions
from awsrel_pg.text import some

VERSION_TABLE = "awsrel_version"
VERSION = Installed("table", VERSION_TABLE, "", "")

logger = logging.getLogger(__name__)

_alembic_in_use = threading.Lock()  # it keeps a migration's state in globals


def installed_revision(connection: Connection, schema: str) -> str | None:
    """None if nothing is installed. A database newer than the code is refused."""
    if not exists(connection, schema, VERSION_TABLE):
        return None
    select = sql.SQL("select version_num from {}").format(sql.Identifier(schema, VERSION_TABLE))
    revision: str | None = next((row[0] for row in connection.execute(select)), None)
    if revision is not None and revision not in revisions():
        raise Refused(f'Schema "{schema}" is at revision {revision}, newer than this awsrel-pg. Upgrade the package.')
    return revision


def require_whole(connection: Connection, schema: str, revision: str | None) -> None:
    """Refuses a schema from which some of our objects were dropped."""
    present, missing = take_stock(connection, schema, revision)
    if revision is None:
        missing = [VERSION] if shows_installation(present) else []
    if missing:
        raise _damaged(schema, missing)


def _damaged(schema: str, missing: Sequence[Installed]) -> Refused:
    tables = [one for one in missing if one.kind == "table"]
    remedy = "Rebuild with `awsrel-pg uninstall` and then `run`." if tables else "`awsrel-pg upgrade` restores that."
    return Refused(f'Schema "{schema}" has lost {some(list(map(str, tables or missing)))}. {remedy}')


def prepare_migration(connection: Connection, schema: str, patience: Patience, *, adopt: bool = False) -> None:
    """Keeps runs out until the commit, and refuses a schema that the revisions cannot be applied to."""
    lock_slots(connection, schema, ALL_SLOTS, patience)
    if revision := installed_revision(connection, schema):
        _restore(connection, schema, revision)
        return
    require_whole(connection, schema, None)
    if exists(connection, schema, EDGE_TABLE):
        adoption.require_adoptable(connection, schema, asked=adopt)
    elif present := take_stock(connection, schema, None)[0]:
        raise Refused(f'Schema "{schema}" already has a {present[0]} that awsrel-pg did not make. Rename it.')


def _restore(connection: Connection, schema: str, revision: str) -> None:
    """Makes again what was dropped by hand, unless that took rows with it."""
    missing = take_stock(connection, schema, revision)[1]
    if any(one.kind == "table" for one in missing):
        raise _damaged(schema, missing)
    for one in missing:
        connection.execute(one.definition)
        logger.warning("Restored %s.", one, extra={"event": "restored"})
    if any(one.kind == "trigger" for one in missing):
        connection.execute("insert into awsrel_edits default values")  # there may have been some


def migrate(connection: Connection, schema: str, patience: Patience, *, adopt: bool = False) -> bool:
    """Upgrades inside the open `writing` transaction, and says whether that created the tables."""
    prepare_migration(connection, schema, patience, adopt=adopt)
    before = installed_revision(connection, schema)
    if before == revisions()[-1]:
        return False
    if before is None and exists(connection, schema, EDGE_TABLE):
        with adoption.adopting(connection, schema):
            _apply_revisions(connection, schema)
        return False
    _apply_revisions(connection, schema)
    return before is None


def _apply_revisions(connection: Connection, schema: str) -> None:
    from alembic import command
    from alembic.config import Config

    logger.info('Migrating schema "%s" to %s.', schema, revisions()[-1], extra={"event": "migrating"})
    config = Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", "awsrel_pg:migrations")
    with _alembic_in_use:
        command.upgrade(config, "head")


def upgrade(dsn: str = "", *, schema: str | None = None, adopt: bool = False) -> str:
    """Installs or upgrades the tables, views and functions, and returns the revision.

    With `adopt`, a table that CloudQuery's transformer made becomes the edge table.
    """
    head = revisions()[-1]
    with connect(dsn) as connection:
        schema = resolve_schema(connection, schema)
        with writing(connection, schema):
            lock_migrations(connection, schema, Patience.BOUNDED)
            if installed_revision(connection, schema) != head or take_stock(connection, schema, head)[1]:
                migrate(connection, schema, Patience.BOUNDED, adopt=adopt)
    return head
