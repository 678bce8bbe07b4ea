"""What the revisions install, read from their SQL, and which of it a schema holds."""

import re
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query

_CREATE = re.compile(r"(?:or replace |unique )?(\w+) (?:if not exists )?(\w+)")


class Installed(NamedTuple):
    kind: str  # table, view, index, function, type or trigger
    name: str
    table: str  # a trigger's; otherwise empty
    definition: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name} on {self.table}" if self.table else f"{self.kind} {self.name}"

    @property
    def drop(self) -> sql.SQL:
        return sql.SQL(f"drop {self}")


def revisions() -> list[str]:
    """Every revision, oldest first. Read from the file names, because importing Alembic is slow."""
    names = (file.name for file in (files("awsrel_pg") / "migrations" / "versions").iterdir())
    return sorted(name.removesuffix(".py") for name in names if name.endswith(".py"))


def sql_files(revision: str) -> list[Traversable]:
    return sorted((files("awsrel_pg") / "sql" / "schema" / revision).iterdir(), key=lambda file: file.name)


@cache
def objects(last_revision: str) -> list[Installed]:
    """In the order of their making. Each starts with `create` in the first column of a line."""
    found = {}
    for revision in revisions()[: revisions().index(last_revision) + 1]:
        for file in sql_files(revision):
            for rest in f"\n{file.read_text(encoding='utf-8')}".split("\ncreate ")[1:]:
                start = _CREATE.match(rest)
                assert start is not None
                table = rest.partition(" on ")[2].split()[0] if start[1] == "trigger" else ""
                found[start[1], start[2], table] = Installed(start[1], start[2], table, f"create {rest}")
    return list(found.values())


def shows_installation(present: list[Installed]) -> bool:
    """Without any of our private objects, those with the public names are someone else's."""
    return any(one.name.startswith("awsrel_") for one in present)


def take_stock(connection: Connection, schema: str, revision: str | None) -> tuple[list[Installed], list[Installed]]:
    """The objects of the revision, or else of the newest, that are present, and those that are missing."""
    wanted = objects(revision or revisions()[-1])
    held = set(connection.execute(query("install/objects"), {"schema": schema, "names": [one.name for one in wanted]}))
    return [one for one in wanted if one[:3] in held], [one for one in wanted if one[:3] not in held]
