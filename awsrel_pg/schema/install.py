"""Installing and upgrading our objects in a destination's schema."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from psycopg import sql

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import ALL_SLOTS, Patience, lock_migrations, lock_slots
from awsrel_pg.db.transactions import exists, writing
from awsrel_pg.errors import Refused
from awsrel_pg.schema import adoption, grants, inventory, logic
from awsrel_pg.schema.adoption import EDGE_TABLE as EDGE_TABLE
from awsrel_pg.schema.inventory import SchemaObject
from awsrel_pg.schema.revisions import installed_revision as installed_revision
from awsrel_pg.schema.revisions import revisions as revisions
from awsrel_pg.schema.transform_key import protect_key
from awsrel_pg.text import some

logger = logging.getLogger(__name__)

_alembic_in_use = threading.Lock()  # Alembic keeps a migration's state in globals.


def upgrade(dsn: str = "", *, schema: str | None = None, adopt: bool = False) -> str:
    """Installs or upgrades the tables, views and functions, and returns the revision.

    With `adopt`, a table that CloudQuery's transformer made becomes the edge table.
    """
    head = revisions()[-1]
    with connect(dsn) as connection:
        schema = resolve_schema(connection, schema)
        with writing(connection, schema):
            lock_migrations(connection, schema, Patience.BOUNDED)
            if not is_current(connection, schema) or inventory.take_stock(connection, schema, head)[1]:
                migrate(connection, schema, Patience.BOUNDED, adopt=adopt)
    return head


def is_current(connection: Connection, schema: str) -> bool:
    """Whether the schema has this package's tables and logic. One that is newer than the package is refused."""
    if installed_revision(connection, schema) != revisions()[-1]:
        return False
    return exists(connection, schema, "awsrel_logic") and logic.is_current(connection, schema)


def require_whole(connection: Connection, schema: str, revision: str | None) -> None:
    """Refuses a schema from which some of our objects were dropped. It must be first on the search path."""
    missing = inventory.take_stock(connection, schema, revision)[1]
    if revision != revisions()[-1]:  # The upgrade that it needs anyway makes everything else again.
        missing = [one for one in missing if one.kind == "table"]
    if missing:
        raise _damaged(schema, missing)


def _damaged(schema: str, missing: Sequence[SchemaObject]) -> Refused:
    tables = [one for one in missing if one.kind == "table"]
    remedy = "Rebuild with `awsrel-pg uninstall` and then `run`." if tables else "`awsrel-pg upgrade` restores that."
    return Refused(f'Schema "{schema}" has lost {some(list(map(str, tables or missing)))}. {remedy}')


def migrate(connection: Connection, schema: str, patience: Patience, *, adopt: bool = False) -> bool:
    """Upgrades inside the open `writing` transaction, and says whether that created the tables."""
    logger.info('Migrating schema "%s" to %s.', schema, revisions()[-1], extra={"event": "migrating"})
    with changing(connection, schema, patience, adopt=adopt) as is_new:
        if installed_revision(connection, schema) != revisions()[-1]:
            _apply_revisions(connection, schema)
    return is_new


def _apply_revisions(connection: Connection, schema: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "schema": schema})
    config.set_main_option("script_location", "awsrel_pg:migrations")
    with _alembic_in_use:
        command.upgrade(config, "head")


@contextmanager
def changing(connection: Connection, schema: str, patience: Patience, *, adopt: bool = False) -> Iterator[bool]:
    """All of an upgrade or downgrade but the revisions, which the block applies. Yields whether the tables are new.

    Runs are kept out until the commit.
    """
    lock_slots(connection, schema, ALL_SLOTS, patience)
    revision = installed_revision(connection, schema)
    ours = _restore_data_objects(connection, schema, revision)
    is_adopting = revision is None and exists(connection, schema, EDGE_TABLE)
    if is_adopting:
        adoption.require_adoptable(connection, schema, asked=adopt)
        ours.append(SchemaObject("table", EDGE_TABLE))
    adopting = adoption.adopting(connection, schema) if is_adopting else nullcontext()
    with adopting, _replacing_logic(connection, schema, ours):
        yield revision is None and not is_adopting


def _restore_data_objects(connection: Connection, schema: str, revision: str | None) -> list[SchemaObject]:
    """Makes again the indexes that were dropped by hand, and returns all that is ours. A lost table is refused."""
    ours, missing = inventory.take_stock(connection, schema, revision)
    if any(one.kind == "table" for one in missing):
        raise _damaged(schema, missing)
    if revision == revisions()[-1]:
        logic.is_current(connection, schema)  # It refuses logic that is newer than ours.
    for one in missing:
        if one.definition:
            connection.execute(sql.SQL(one.definition))
            ours.append(one)
        if one.definition or revision == revisions()[-1]:
            logger.warning("Restoring %s.", one, extra={"event": "restored"})
    if any(one.kind == "trigger" for one in missing):
        connection.execute("insert into awsrel_edits default values")  # Edits may have gone unnoticed.
    return ours


@contextmanager
def _replacing_logic(connection: Connection, schema: str, ours: Sequence[SchemaObject]) -> Iterator[None]:
    others = set(inventory.candidates(connection)) - set(ours)
    for one in sorted(others, key=str):
        if logic.would_replace(one):
            raise Refused(f'Schema "{schema}" already has a {one} that awsrel-pg did not make. Rename it.')
    detail_readers = grants.readers(connection, grants.DETAILS)
    replacement = logic.Replacement(connection, ours)
    replacement.remove_private()
    kept = set(inventory.candidates(connection))

    yield

    is_at_head = installed_revision(connection, schema) == revisions()[-1]
    if is_at_head:
        replacement.install()
    else:  # This package's logic does not fit an older revision's tables.
        replacement.remove_public()
    installed = replacement.labelled([one for one in inventory.candidates(connection) if one not in others])
    if exists(connection, schema, inventory.LIST_TABLE):
        inventory.record(connection, installed)
    if is_at_head:
        grants.keep_owner(connection, installed)
        grants.extend(connection, [one for one in installed if one not in kept], detail_readers)
        _store_name_forms(connection)
    replacement.users_views.put_back()
    protect_key(connection, schema)


def _store_name_forms(connection: Connection) -> None:
    """A graph that is older than these forms would otherwise not know a resource by its URL until the next run."""
    if connection.execute("select from awsrel_history where not exists (select from awsrel_name_forms)").rowcount:
        from awsrel_pg.analyses.name_forms import store_name_forms
        from awsrel_pg.rules.load import load_catalog

        store_name_forms(connection, load_catalog())
