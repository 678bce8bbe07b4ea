"""acme, a made-up organisation that the real CloudQuery synced on two days."""

import lzma
import re
from collections.abc import Callable, Iterable
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

from awsrel_pg.db.connection import connect


class TableDump(NamedTuple):
    name: str
    columns: str
    rows: str  # in COPY's text format


class Dump(NamedTuple):
    definitions: str
    tables: list[TableDump]
    constraints: str


def acme(day: int) -> Traversable:
    return files("awsrel_pg.demo") / f"acme-day{day}.sql.xz"


def read_dump(file: Traversable) -> Dump:
    text, flags = lzma.decompress(file.read_bytes()).decode(), re.MULTILINE | re.DOTALL
    return Dump(
        "".join(re.findall(r"^CREATE TABLE .*?^\);", text, flags)),
        [TableDump(*found) for found in re.findall(r"^COPY (\w+) \((.*?)\) FROM stdin;\n(.*?)^\\\.$", text, flags)],
        "".join(re.findall(r"^ALTER TABLE .*?;", text, flags)),
    )


def load_dump(dsn: str, dump: Dump, rows: Callable[[TableDump], Iterable[str]] = lambda table: [table.rows]) -> None:
    """Replaces the dump's tables, without CASCADE, as a forced migration in CloudQuery does."""
    names = ", ".join(table.name for table in dump.tables)
    with connect(dsn) as connection, connection.transaction():
        connection.execute(f"drop table if exists {names}; {dump.definitions}")
        for table in dump.tables:
            with connection.cursor().copy(f"copy {table.name} ({table.columns}) from stdin") as copy:
                for chunk in rows(table):
                    copy.write(chunk)
        connection.execute(dump.constraints)


def load_estate(dsn: str, day: int = 1) -> None:
    """Loading day 2 over day 1 stands for the next sync."""
    load_dump(dsn, read_dump(acme(day)))
