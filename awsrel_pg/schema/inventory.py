"""Which of a schema's objects are ours. A name is no proof, so each upgrade lists what it made in awsrel_objects.

The schema must be the first on the connection's search path.
"""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from importlib.resources import files

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.transactions import exists
from awsrel_pg.schema.revisions import VERSION_TABLE

LIST_TABLE = "awsrel_objects"


@dataclass(frozen=True)
class SchemaObject:
    kind: str  # table, index, view, function, type or trigger
    name: str  # As DROP takes it: a function's has its argument types, and a trigger's has its table.
    is_public: bool = field(default=False, compare=False)  # An upgrade keeps it in place, for what users built on it.
    definition: str | None = field(default=None, compare=False)  # Only an index has one.

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def holds_data(self) -> bool:
        return self.kind in ("table", "index")


VERSION = SchemaObject("table", VERSION_TABLE)
LIST = SchemaObject("table", LIST_TABLE)


def candidates(connection: Connection) -> list[SchemaObject]:
    """The objects that are named as ours are, oldest first. A view of ours is public if it has a comment."""
    found = connection.execute(query("schema/objects"))
    return [SchemaObject(kind, name, comment is not None, definition) for kind, name, definition, comment in found]


def listed(connection: Connection, schema: str, revision: str | None) -> list[SchemaObject]:
    """What was installed, in the order of its making, whether or not it is still there."""
    if exists(connection, schema, LIST_TABLE):
        found = connection.execute("select kind, name, is_public, definition from awsrel_objects order by position")
        return [SchemaObject(*row) for row in found]
    # Release 0.1.0 kept no list.
    text = (files("awsrel_pg") / "sql" / "schema" / "objects_before_0003.tsv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t"))
    objects = [
        SchemaObject(row["kind"], row["name"], row["audience"] == "public", row["definition"])
        for row in rows
        if revision is None or row["revision"] <= revision
    ]
    has_lost_list = revision is not None and revision > rows[-1]["revision"]
    return [VERSION, *objects, *([LIST] if has_lost_list else [])]


def take_stock(
    connection: Connection, schema: str, revision: str | None
) -> tuple[list[SchemaObject], list[SchemaObject]]:
    """Our objects that are present, and those that are missing."""
    wanted, held = listed(connection, schema, revision), set(candidates(connection))
    present = [one for one in wanted if one in held]
    if revision is not None:
        return present, [one for one in wanted if one not in held]
    # Without any of our private objects, those that have the public names are someone else's.
    if any(one.name.startswith("awsrel_") and one != VERSION for one in present):
        return present, [VERSION]
    return [one for one in present if one == VERSION], []


def record(connection: Connection, objects: Sequence[SchemaObject]) -> None:
    connection.execute("delete from awsrel_objects")
    with connection.cursor().copy("copy awsrel_objects from stdin") as copy:
        for position, one in enumerate(objects):
            copy.write_row((position, *astuple(one)))


def drop(connection: Connection, objects: Iterable[SchemaObject]) -> None:
    """Drops the last first, and without CASCADE, so that PostgreSQL names whatever of a user's is in the way."""
    statements = [f"drop {one}" for one in objects]
    connection.execute(sql.SQL("; ".join(reversed(statements))))


def graph_tables(connection: Connection, schema: str) -> list[str]:
    """The tables that runs have filled from the schema's synced rows. Emptying them leaves a schema with no graph."""
    from_elsewhere = {VERSION_TABLE, LIST_TABLE, "awsrel_logic", "awsrel_settings"}
    if exists(connection, schema, LIST_TABLE):
        select = sql.SQL("select name from {} where kind = 'table'").format(sql.Identifier(schema, LIST_TABLE))
        names = [name for (name,) in connection.execute(select)]
    else:
        names = [one.name for one in listed(connection, schema, None) if one.kind == "table"]
    return [name for name in names if name not in from_elsewhere]
