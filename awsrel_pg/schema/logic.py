"""The stored logic: the views and functions in sql/views and sql/functions. Each upgrade makes them afresh.

Private objects are dropped and created again. Public ones stay in place, so that users' views and grants stay too.
A view is public if its source gives it a comment. A function NAME_body gets a public function NAME that calls it.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from psycopg import errors, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Refused
from awsrel_pg.schema import grants, inventory
from awsrel_pg.schema.inventory import SchemaObject
from awsrel_pg.schema.users_views import UsersViews, empty_view
from awsrel_pg.version import VERSION

BODY_SUFFIX = "_body"


@cache
def scripts() -> list[str]:
    """The source, in the order of the files' numbers, whatever their folders."""
    root = files("awsrel_pg") / "sql"
    found = sorted([*_files_in(root / "views"), *_files_in(root / "functions")], key=lambda file: file.name)
    return [file.read_text(encoding="utf-8") for file in found]


def _files_in(folder: Traversable) -> Iterator[Traversable]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _files_in(entry)
        elif entry.name.endswith(".sql"):
            yield entry


def checksum() -> str:
    return hashlib.sha256("".join([VERSION, *scripts()]).encode()).hexdigest()


def is_current(connection: Connection, schema: str) -> bool:
    """Whether the schema has this package's logic. Logic from a newer package is refused."""
    select = sql.SQL("select version, checksum from {}").format(sql.Identifier(schema, "awsrel_logic"))
    version, stored = connection.execute(select).fetchone() or ("0", "")
    if _numbers(version) > _numbers(VERSION):
        raise Refused(f'Schema "{schema}" is at version {version}, newer than this awsrel-pg. Upgrade the package.')
    return bool(stored == checksum())


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


def would_replace(one: SchemaObject) -> bool:
    """Whether installing the logic would overwrite this object without a word, were it someone else's."""
    name = one.name.partition("(")[0]
    body = name.removesuffix("_row") + BODY_SUFFIX
    starts = f"or replace view {name} ", f"function {body}("
    return any(start in script for script in scripts() for start in starts)


def detach(connection: Connection, ours: Sequence[SchemaObject]) -> None:
    """Empties the public views and functions, so that nothing private is held in place by them."""
    public = [one for one in ours if one.is_public]
    for view in public:
        if view.kind == "view":
            empty_view(connection, view)
    emptied = connection.execute(
        "select format('create or replace function %%I(%%s) returns %%s language plpgsql as ''begin end''',"
        " proname, pg_get_function_arguments(oid), pg_get_function_result(oid))"
        " from pg_proc where oid = any(%s::regprocedure[])",
        [[one.name for one in public if one.kind == "function"]],
    )
    connection.execute(sql.SQL("; ".join(statement for (statement,) in emptied)))


@dataclass(frozen=True)
class _Body:
    """A function named NAME_body, as its public function must repeat it."""

    name: str
    argument_types: str
    arguments: str
    argument_count: int
    result: str
    columns: list[str]  # Empty unless it returns a table.
    volatility: str
    comment: str | None

    @property
    def row_type(self) -> SchemaObject:
        return SchemaObject("type", f"{self.name}_row", is_public=True)


class Replacement:
    """One replacement of the stored logic. The revisions run between `remove_private` and `install`."""

    def __init__(self, connection: Connection, ours: Sequence[SchemaObject]) -> None:
        self._connection = connection
        self._private = [one for one in ours if not one.holds_data and not one.is_public]
        self._old_public = [one for one in ours if one.is_public]
        self._public: set[SchemaObject] = set()
        self._bodies: set[tuple[str, str]] = set()
        self._grants: dict[str, list[grants.Grant]] = {}  # Of each public function that had to be dropped, by its name.
        self.users_views = UsersViews(connection)

    def remove_private(self) -> None:
        """Leaves nothing that depends on a table's columns."""
        detach(self._connection, self._old_public)
        self.users_views.set_aside(self._private)
        inventory.drop(self._connection, self._private)

    def remove_public(self) -> None:
        inventory.drop(self._connection, self._old_public)

    def install(self) -> None:
        for view in self._old_public:
            if view.kind == "view":  # If the source does not give it a comment again, it is no longer ours to keep.
                self._connection.execute(sql.SQL(f"comment on {view} is null"))
        for script in scripts():
            self._connection.execute(script.encode())
            if BODY_SUFFIX in script:
                self._publish_new_bodies()
        self._public |= {one for one in inventory.candidates(self._connection) if one.is_public}
        self._drop([one for one in self._old_public if one not in self._public])
        self._connection.execute("delete from awsrel_logic")
        self._connection.execute("insert into awsrel_logic (version, checksum) values (%s, %s)", [VERSION, checksum()])

    def labelled(self, objects: Sequence[SchemaObject]) -> list[SchemaObject]:
        return [replace(one, is_public=one in self._public) for one in objects]

    def _publish_new_bodies(self) -> None:
        for row in self._connection.execute(query("schema/function_bodies")).fetchall():
            body = _Body(*row)
            if (body.name, body.argument_types) not in self._bodies:
                self._bodies.add((body.name, body.argument_types))
                self._publish(body)

    def _publish(self, body: _Body) -> None:
        if body.columns:
            self._fit_row_type(body)
        ((signature,),) = self._connection.execute(
            "select replace(%s::regprocedure::text, %s, '(')",
            [f"{body.name}{BODY_SUFFIX}({body.argument_types})", f"{BODY_SUFFIX}("],
        )
        function = SchemaObject("function", signature, is_public=True)
        old = self._old_functions(body.name)
        if old and function not in old:  # Its arguments changed, and the grants go to the new function.
            self._grants.setdefault(body.name, grants.read(self._connection, old[0]))
        try:
            with self._connection.transaction():
                self._create(body)
        except errors.InvalidFunctionDefinition:  # Its result changed, or an argument's name.
            self._drop([function])
            self._create(body)
        if body.name in self._grants and function not in self._old_public:
            grants.replace(self._connection, function, self._grants[body.name])
        self._public.add(function)

    def _create(self, body: _Body) -> None:
        statement = query("schema/public_function").format(
            name=sql.Identifier(body.name),
            body=sql.Identifier(body.name + BODY_SUFFIX),
            arguments=sql.SQL(body.arguments),
            argument_types=sql.SQL(body.argument_types),
            parameters=sql.SQL(", ".join(f"${number + 1}" for number in range(body.argument_count))),
            result=sql.SQL(f"setof {body.row_type.name}" if body.columns else body.result),
            volatility=sql.SQL(body.volatility),
            comment=body.comment,
        )
        self._connection.execute(statement)

    def _fit_row_type(self, body: _Body) -> None:
        """A named type can gain a column under a user's view, which `returns table` cannot."""
        held = [column for (column,) in self._connection.execute(query("schema/columns"), [body.row_type.name])]
        if held != body.columns[: len(held)]:
            self._drop([body.row_type, *self._old_functions(body.name)])
            held = []
        if not held:
            self._connection.execute(sql.SQL(f"create {body.row_type} as ()"))
        if added := [f"add attribute {column}" for column in body.columns[len(held) :]]:
            self._connection.execute(sql.SQL(f"alter {body.row_type} {', '.join(added)}"))
        self._public.add(body.row_type)

    def _old_functions(self, name: str) -> list[SchemaObject]:
        return [one for one in self._old_public if one.kind == "function" and one.name.startswith(f"{name}(")]

    def _drop(self, doomed: Sequence[SchemaObject]) -> None:
        for one in doomed:
            if one.kind == "function":
                self._grants.setdefault(one.name.partition("(")[0], grants.read(self._connection, one))
        self.users_views.set_aside(doomed)
        inventory.drop(self._connection, doomed)
        self._old_public = [one for one in self._old_public if one not in doomed]
