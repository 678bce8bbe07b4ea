"""Who may use what an upgrade makes. Nobody loses a question by an upgrade, and nobody gains the details."""

from collections.abc import Sequence
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.schema.inventory import SchemaObject

GRAPH = SchemaObject("table", "awsrel_resources")
DETAILS = SchemaObject("table", "awsrel_detail_tags")


class Grant(NamedTuple):
    role: str  # already quoted
    privilege: str
    is_grantable: bool = False


def read(connection: Connection, one: SchemaObject) -> list[Grant]:
    is_function = one.kind == "function"
    names = {"function": one.name if is_function else None, "relation": None if is_function else one.name}
    return [Grant(*row) for row in connection.execute(query("schema/grants"), names)]


def replace(connection: Connection, one: SchemaObject, grants: Sequence[Grant]) -> None:
    """Takes away what default privileges gave the object, and gives it these grants instead."""
    target = f"function {one.name}" if one.kind == "function" else one.name
    if roles := {grant.role for grant in read(connection, one)}:
        connection.execute(sql.SQL(f"revoke all on {target} from {', '.join(roles)}"))
    _give(connection, target, grants)


def readers(connection: Connection, one: SchemaObject) -> list[Grant]:
    return [grant for grant in read(connection, one) if grant.privilege == "SELECT"]


def keep_owner(connection: Connection, objects: Sequence[SchemaObject]) -> None:
    """If an administrator upgrades, the role that runs the job must still own everything."""
    ((owner, upgrader),) = connection.execute(
        "select quote_ident(pg_get_userbyid(relowner)), quote_ident(current_user)"
        " from pg_class where oid = %s::regclass",
        [GRAPH.name],
    )
    if owner != upgrader:
        owned = [one for one in objects if one.kind not in ("index", "trigger")]
        connection.execute(sql.SQL("; ".join(f"alter {one} owner to {owner}" for one in owned)))


def extend(connection: Connection, made: Sequence[SchemaObject], detail_readers: Sequence[Grant]) -> None:
    """Lets those who could ask questions before the upgrade use its new objects too."""
    details = {name for (name,) in connection.execute("select relation::text from awsrel_detail_relations() relation")}
    relations = [one for one in made if one.kind in ("table", "view")]
    for one in relations:
        if one.name in details:
            replace(connection, one, detail_readers)
    if others := [one.name for one in relations if one.name not in details]:
        _give(connection, ", ".join(others), readers(connection, GRAPH))

    # A private function can do only what its caller could, unless it runs as its owner.
    private = [one.name for one in made if one.kind == "function" and not one.is_public]
    select = "select oid::regprocedure::text from pg_proc where oid = any(%s::regprocedure[]) and prosecdef"
    run_as_owner = [name for (name,) in connection.execute(select, [private])]
    for name in run_as_owner:
        replace(connection, SchemaObject("function", name), [])
    harmless = ", ".join(name for name in private if name not in run_as_owner)
    _give(connection, f"function {harmless}", [Grant("public", "EXECUTE")])


def _give(connection: Connection, target: str, grants: Sequence[Grant]) -> None:
    for grant in grants:
        option = " with grant option" if grant.is_grantable else ""
        connection.execute(sql.SQL(f"grant {grant.privilege} on {target} to {grant.role}{option}"))
