"""Calling the stored functions in one read-only snapshot, and collecting their caveats."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import psycopg
from psycopg import sql
from psycopg.rows import dict_row

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.errors import Refused
from awsrel_pg.schema import install

REFUSAL = "AW002"  # the SQLSTATE of awsrel_require
MAX_INTEGER = 2**31 - 1
BATCH_ROWS = 5000

Row = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """A question's rows, and the notes that say what they leave out."""

    rows: list[Row]
    columns: list[str]
    notes: list[str]
    resource: Row | None = None  # the one that was asked about

    @property
    def truncated(self) -> bool:
        return any(note.startswith("This answer was cut") for note in self.notes)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


@dataclass
class Session:
    """Arguments that are None keep the function's default."""

    connection: Connection
    notes: list[str] = field(default_factory=list)

    def ask(self, function: str, **arguments: object) -> Answer:
        with self.connection.cursor(row_factory=dict_row) as cursor:
            rows = list(map(_plain, cursor.execute(_call(function, arguments))))
            return Answer(rows, [column.name for column in cursor.description or ()], self.notes)

    def stream(self, function: str, **arguments: object) -> Generator[Row, None, None]:
        with self.connection.cursor(function, row_factory=dict_row) as cursor:
            cursor.itersize = BATCH_ROWS
            yield from map(_plain, cursor.execute(_call(function, arguments)))

    def note(self, notice: psycopg.errors.Diagnostic) -> None:
        if notice.message_primary and notice.message_primary not in self.notes:
            self.notes.append(notice.message_primary)


@contextmanager
def session(dsn: str, schema: str | None) -> Iterator[Session]:
    with connect(dsn) as connection, connection.transaction():
        connection.execute(
            "set transaction isolation level repeatable read, read only;"
            " set local client_min_messages = notice; set local timezone = 'UTC'; set local jit = off;"
            " set local lock_timeout = '30s'"
        )
        schema = resolve_schema(connection, schema)
        if install.installed_revision(connection, schema) != install.revisions()[-1]:
            raise Refused(
                f'Schema "{schema}" has no graph from this version of awsrel-pg. '
                "Build it with `awsrel-pg run`, or name the right schema with --schema."
            )
        connection.execute(sql.SQL("set local search_path = {}, pg_temp").format(sql.Identifier(schema)))
        opened = Session(connection)
        connection.add_notice_handler(opened.note)
        try:
            yield opened
        except psycopg.Error as error:
            if error.sqlstate == REFUSAL:
                raise Refused(error.diag.message_primary) from None
            raise


def _call(function: str, arguments: dict[str, object]) -> sql.Composed:
    given = [
        sql.SQL("{} => {}").format(sql.Identifier(name), _storable(value))
        for name, value in arguments.items()
        if value is not None
    ]
    return sql.SQL("select * from {}({})").format(sql.Identifier(function), sql.SQL(", ").join(given))


def _storable(value: object) -> object:
    if isinstance(value, list):
        return list(map(_storable, value))
    if isinstance(value, str) and ("\0" in value or value.encode(errors="replace").decode() != value):
        raise Refused("An argument holds a NUL or bytes that are not UTF-8. Type it again.")
    if isinstance(value, int) and not isinstance(value, bool):
        return max(-MAX_INTEGER, min(value, MAX_INTEGER))
    return value


def _plain(row: Row) -> Row:
    for column in ("cq_id", "target_cq_id"):
        if row.get(column):
            row[column] = str(row[column])
    return row
