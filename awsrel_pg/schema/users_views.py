"""Users' views on an object that an upgrade has to drop. They are set aside, and put back in the same transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Refused
from awsrel_pg.schema import grants
from awsrel_pg.schema.grants import Grant
from awsrel_pg.schema.inventory import SchemaObject


@dataclass(frozen=True)
class _SetAside:
    view: SchemaObject
    statements: list[str]  # These put it back.
    grants: list[Grant] | None = None  # A plain view never loses its own.
    had_rows: bool = False


class UsersViews:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._set_aside: list[_SetAside] = []

    def set_aside(self, doomed: Sequence[SchemaObject]) -> None:
        """Frees the objects of every view that depends on them."""
        names = {
            "functions": [one.name for one in doomed if one.kind == "function"],
            "relations": [one.name for one in doomed if one.kind.endswith("view")],
        }
        while found := self._connection.execute(query("schema/dependent_view"), names).fetchone():
            name, is_materialized, owner, may_alter = found
            view = SchemaObject("materialized view" if is_materialized else "view", name)
            if not may_alter:
                raise _refusal(view, f"it belongs to role {owner}")
            with _naming(view):
                self._set_aside.append(self._drop(view) if is_materialized else self._empty(view))

    def put_back(self) -> None:
        for one in reversed(self._set_aside):
            with _naming(one.view):
                self._connection.execute(sql.SQL("; ".join(one.statements)))
                if one.grants is not None:
                    grants.replace(self._connection, one.view, one.grants)
        # Only now, since a materialized view may read one that was still empty.
        for one in reversed(self._set_aside):
            if one.had_rows:
                with _naming(one.view):
                    self._connection.execute(sql.SQL(f"refresh {one.view}"))

    def _empty(self, view: SchemaObject) -> _SetAside:
        return _SetAside(view, [empty_view(self._connection, view)])

    def _drop(self, view: SchemaObject) -> _SetAside:
        self.set_aside([view])
        ((statements, had_rows),) = self._connection.execute(query("schema/materialized_view"), [view.name])
        held = grants.read(self._connection, view)
        self._connection.execute(sql.SQL(f"drop {view}"))
        return _SetAside(view, statements, held, had_rows)


def empty_view(connection: Connection, view: SchemaObject) -> str:
    """Makes a view depend on nothing, and returns the statement that puts it back."""
    ((empty, original),) = connection.execute(query("schema/empty_view"), [view.name])
    connection.execute(empty)
    return str(original)


@contextmanager
def _naming(view: SchemaObject) -> Iterator[None]:
    try:
        yield
    except (psycopg.OperationalError, psycopg.errors.DependentObjectsStillExist):
        raise  # These have their own messages.
    except psycopg.DatabaseError as error:
        raise _refusal(view, f"PostgreSQL said: {error.diag.message_primary}") from error


def _refusal(view: SchemaObject, cause: str) -> Refused:
    return Refused(
        f"Nothing was changed. The upgrade has to re-create your {view}, and cannot: {cause.rstrip('.')}.\n"
        "Upgrade as a role that may re-create it, or drop it and create it again after the upgrade."
    )
