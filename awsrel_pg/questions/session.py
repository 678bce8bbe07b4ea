"""Calling the stored functions in one read-only snapshot, and collecting their caveats."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import orjson
import psycopg
from psycopg import sql
from psycopg.rows import dict_row
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Refused
from awsrel_pg.schema import install
from awsrel_pg.text import comma_separated

CUT = "AW001"  # the SQLSTATE of the notice that awsrel_note_cut raises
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
    truncated: bool = False
    synced_at: datetime | None = None
    account_names: dict[str, str] = field(default_factory=dict)  # by id, for the accounts whose names were synced

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


@dataclass
class Session:
    """Arguments that are None keep the function's default."""

    connection: Connection
    notes: list[str] = field(default_factory=list)
    truncated: bool = False

    def rows(self, function: str, **arguments: object) -> list[Row]:
        return self._fetch(function, arguments)[0]

    def ask(self, function: str, **arguments: object) -> Answer:
        """The function's rows, with all the notes that this session has had so far."""
        rows, columns = self._fetch(function, arguments)
        context = self.connection.execute(query("questions/context"), {"group": arguments.get("sync_group")})
        ((synced_at, names),) = context
        return Answer(rows, columns, self.notes, truncated=self.truncated, synced_at=synced_at, account_names=names)

    def ask_about(self, function: str, resource: str, filters: Mapping[str, object], **arguments: object) -> Answer:
        """Asks a function about one resource, and finds which resource that was."""
        answer = self.ask(function, resource=resource, **filters, **arguments)
        return replace(answer, resource=self.rows("awsrel_find", resource=resource, **filters)[0])

    def stream(self, function: str, **arguments: object) -> Generator[Row, None, None]:
        with self.connection.cursor(function, row_factory=dict_row) as cursor:
            cursor.itersize = BATCH_ROWS
            yield from cursor.execute(_call(function, arguments))

    def note(self, notice: psycopg.errors.Diagnostic) -> None:
        if notice.message_primary and notice.message_primary not in self.notes:
            self.notes.append(notice.message_primary)
        self.truncated |= notice.sqlstate == CUT

    def _fetch(self, function: str, arguments: dict[str, object]) -> tuple[list[Row], list[str]]:
        with self.connection.cursor(row_factory=dict_row) as cursor:
            rows = cursor.execute(_call(function, arguments)).fetchall()
            return rows, [column.name for column in cursor.description or ()]


@contextmanager
def session(dsn: str, schema: str | None) -> Iterator[Session]:
    with connect(dsn) as connection, connection.transaction():
        connection.execute(
            "set transaction isolation level repeatable read, read only;"
            " set local client_min_messages = notice; set local timezone = 'UTC'; set local jit = off;"
            " set local lock_timeout = '30s'; set local standard_conforming_strings = on;"
            " set local datestyle = 'ISO'; set local intervalstyle = 'postgres'"
        )
        schema = resolve_schema(connection, schema)
        if install.installed_revision(connection, schema) != install.revisions()[-1]:
            raise Refused(
                f'Schema "{schema}" has no graph from this version of awsrel-pg. '
                "Build it with `awsrel-pg run`, or name the right schema with --schema."
            )
        connection.execute(sql.SQL("set local search_path = {}, pg_temp").format(sql.Identifier(schema)))
        connection.adapters.register_loader("uuid", TextLoader)
        set_json_loads(orjson.loads, connection)
        opened = Session(connection)
        connection.add_notice_handler(opened.note)
        try:
            yield opened
        except psycopg.Error as error:
            if error.sqlstate == REFUSAL:
                raise Refused(error.diag.message_primary) from None
            raise


def filters(
    account: str | None = None, region: str | None = None, table: str | None = None, sync_group: str | None = None
) -> dict[str, object]:
    """The usual filters, under the names that the stored functions have for them."""
    return {"in_account": account, "in_region": region, "in_table": table, "sync_group": sync_group}


def listed(values: str | Iterable[str] | None) -> list[str] | None:
    """A repeatable option's values, each of which may be several with commas between them. None if there are none."""
    return comma_separated(values or ()) or None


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
