"""Removing what we installed, and nothing else."""

from dataclasses import dataclass

from psycopg import sql

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.locks import ALL_SLOTS, Patience, lock_migrations, lock_slots
from awsrel_pg.db.transactions import exists, writing
from awsrel_pg.schema import inventory, logic
from awsrel_pg.schema.adoption import EDGE_TABLE, PUBLIC_VIEWS, SET_ASIDE, is_adopted
from awsrel_pg.schema.revisions import installed_revision


@dataclass(frozen=True)
class Removal:
    schema: str
    removed: list[str]  # each as its kind and name
    left_adopted_table: bool


def uninstall(dsn: str = "", *, schema: str | None = None, dry_run: bool = False) -> Removal:
    """Drops our objects in one transaction. It is refused if anyone else's depends on one of them."""
    with connect(dsn) as connection:
        schema = resolve_schema(connection, schema)
        with writing(connection, schema, roll_back=dry_run):
            lock_migrations(connection, schema, Patience.BOUNDED)
            lock_slots(connection, schema, ALL_SLOTS, Patience.BRIEF)
            ours = inventory.take_stock(connection, schema, installed_revision(connection, schema))[0]
            adopted = any(one.name == EDGE_TABLE for one in ours) and is_adopted(connection)
            doomed = [one for one in ours if not (adopted and one.name == EDGE_TABLE)]
            logic.detach(connection, doomed)
            # An upgrade keeps the tables and the public objects, so their age does not say what depends on them.
            inventory.drop(connection, sorted(doomed, key=lambda one: (not one.holds_data, not one.is_public)))
            if adopted:
                _put_views_back(connection, schema)
    return Removal(schema, list(map(str, reversed(doomed))), adopted)


def _put_views_back(connection: Connection, schema: str) -> None:
    for name in PUBLIC_VIEWS:
        if exists(connection, schema, name + SET_ASIDE):
            rename = sql.SQL("alter table {} rename to {}")
            connection.execute(rename.format(sql.Identifier(name + SET_ASIDE), sql.Identifier(name)))
