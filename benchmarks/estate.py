"""acme many times over. Each copy is another organisation, with its own accounts, ids, names and hosts."""

import re
from collections.abc import Iterator

from psycopg.conninfo import make_conninfo

from awsrel_pg.aws.ids import cq_id
from awsrel_pg.db.connection import Connection, connect
from awsrel_pg.db.snapshot import discover
from awsrel_pg.demo.estate import Dump, TableDump, acme, load_dump, read_dump
from awsrel_pg.rules.conventions import ACCOUNT_COLUMNS
from awsrel_pg.rules.load import load_catalog

PLUGIN_VERSION = "2024-03"
ACCOUNT = "111122223333"  # The largest account of the first copy.

_HEX_PARTS = (
    r"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)",  # the start of a UUID
    r"(?<=[a-z]-)(?:[0-9a-f]{17}|[0-9a-f]{8})\b",  # a prefixed id
    r"[0-9a-f]{12}(?=\.[a-z0-9-]+\.rds\.)|\d{7,9}(?=\.[a-z0-9-]+\.elb\.)",  # the unique part of a host name
)
_GLOBAL_ID = r"(?:/restapis|/usageplans|hostedzone|distribution)/([A-Za-z0-9]{6,})"


def load_copies(dsn: str, times: int, day: int = 1) -> None:
    dump, catalog = read_dump(acme(day)), load_catalog()
    dump.tables.sort(key=lambda table: catalog.depth(table.name))  # parents first, for their new ids
    load_dump(dsn, dump, _Copier(dump, times).copies)
    with connect(dsn) as connection:
        connection.execute(f"vacuum analyze {', '.join(table.name for table in dump.tables)}")


def for_each_table(connection: Connection, statement: str) -> None:
    """Runs a statement on each synced table. `{account}` is its account column, or NULL if it has none."""
    tables = discover(connection, "public")
    for table in tables:
        account = next((column for column in ACCOUNT_COLUMNS if column in table.columns), "null::text")
        connection.execute(statement.format(table=table.name, account=account))
    connection.execute(f"vacuum analyze {', '.join(table.name for table in tables)}")


def sync_again(dsn: str, rows: str, *, copies: int, tables: str = "%") -> None:
    """Replaces the rows that match a condition by those of the second day, as a sync of only those rows would."""
    with connect(dsn) as connection:
        connection.execute("create schema day2")
        load_copies(make_conninfo(dsn, options="-c search_path=day2"), copies, day=2)
        replace = "delete from {table} where %s; insert into {table} select * from day2.{table} where %s"
        for_each_table(connection, replace % ((f"'{{table}}' like '{tables}' and {rows}",) * 2))
        connection.execute("drop schema day2 cascade")


class _Copier:
    def __init__(self, dump: Dump, times: int) -> None:
        self._times, self._tables = times, load_catalog().tables
        regions = next(table.rows for table in dump.tables if table.name == "aws_regions")
        self._accounts = sorted(set(re.findall(r"\t(\d{12})\t", regions)))
        self._words = {"acme", *(word for table in dump.tables for word in re.findall(_GLOBAL_ID, table.rows))}
        self._token = re.compile(f"({'|'.join([*self._accounts, *self._words, *_HEX_PARTS])})")
        self._parents = {facts.parent for facts in self._tables.values()}
        self._new_ids: dict[tuple[str, str], str] = {}

    def copies(self, table: TableDump) -> Iterator[str]:
        yield table.rows
        columns, facts = table.columns.replace('"', "").split(", "), self._tables[table.name]
        own, parent = columns.index("_cq_id"), columns.index("_cq_parent_id")
        key = {name: columns.index(name) for name in facts.keys[PLUGIN_VERSION]}

        def computed(cells: list[str]) -> str:
            return cq_id({name: None if cells[place] == r"\N" else cells[place] for name, place in key.items()})

        follows_key = [computed(cells) == cells[own] for cells in _rows(table.rows)]
        parts = self._token.split(table.rows)
        tokens = parts[1::2]
        for copy in range(1, self._times):
            spellings = {token: self._respell(token, copy) for token in set(tokens)}
            parts[1::2] = [spellings[token] for token in tokens]
            rows = _rows("".join(parts))
            for cells, follows in zip(rows, follows_key, strict=True):
                cells[parent] = self._new_ids.get((facts.parent, cells[parent]), cells[parent])
                if follows:
                    old, cells[own] = cells[own], computed(cells)
                    if table.name in self._parents:
                        self._new_ids[table.name, old] = cells[own]
            yield "".join("\t".join(cells) + "\n" for cells in rows)

    def _respell(self, token: str, copy: int) -> str:
        if token in self._accounts:
            return f"9{copy:07d}{self._accounts.index(token):04d}"
        if token in self._words:
            return f"{token}{copy}"
        if token.isdigit():
            return f"{(int(token) + copy * 7919) % 10 ** len(token):0{len(token)}d}"
        return f"{int(token, 16) ^ (copy * 2654435761 % 2**32):0{len(token)}x}"


def _rows(text: str) -> list[list[str]]:
    return [line.split("\t") for line in text.split("\n")[:-1]]
