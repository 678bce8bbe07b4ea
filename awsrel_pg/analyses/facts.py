"""What an analysis is: the synced rows that it reads, and the tables of facts that it keeps from them.

A reader turns one synced row into facts, and must depend on nothing else, because a run calls it only for the rows
that changed. Whatever needs several rows is a join in SQL: in the question itself, or in the analysis's `link` step.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import orjson

from awsrel_pg.db.connection import Connection
from awsrel_pg.rules.facts import Catalog

if TYPE_CHECKING:
    from awsrel_pg.resolve.cells import Position

Values = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class FactTable:
    """A table whose every row comes from one synced row. `columns` are those that follow `like fact_columns`."""

    name: str
    columns: tuple[str, ...]
    keeps_previous: bool = False  # Removed facts stay for one more sync, so that a question can say what is new.


@dataclass(frozen=True, eq=False)
class SharedTable:
    """A table of what many synced rows have in common, such as a policy's statements.

    The first column is the key, a hash of the content. A key's rows go when none of the `used_by` columns holds it.
    """

    name: str
    columns: tuple[str, ...]
    used_by: tuple[tuple[FactTable, str], ...]


class SyncedRow:
    """One synced row, as a reader sees it."""

    __slots__ = ("_cells", "_columns", "account", "arn", "cq_id", "parent_id", "region", "root", "table")

    def __init__(
        self,
        table: str,
        columns: Mapping[str, tuple[int, Callable[[str], Any]]],
        cells: Sequence[str | None],
        *,
        arn: str,
        account: str,
        region: str,
        root: "Position",
    ) -> None:
        self._columns, self._cells = columns, cells
        self.table, self.cq_id, self.parent_id = table, cells[0] or "", cells[1]
        self.arn, self.account, self.region = arn, account, region  # The last two say where it was synced from.
        self.root = root  # Spells the paths below a column, and knows which of them the run skips.

    def __getitem__(self, column: str) -> Any:
        """The cell as JSON, a list, a boolean, a number or text, by the column's type. None if NULL or absent."""
        if column not in self._columns:
            return None
        position, decode = self._columns[column]
        cell = self._cells[position]
        return None if cell is None else decode(cell)

    def __contains__(self, column: str) -> bool:
        """Whether the column was read, which tells a NULL from a column that this plugin version lacks."""
        return column in self._columns

    def text(self, column: str) -> str | None:
        """The cell unparsed, which makes a cheap key for a cache."""
        return self._cells[self._columns[column][0]] if column in self._columns else None

    def with_cells(self, changed: Mapping[str, str | None]) -> "SyncedRow":
        cells = list(self._cells)
        for column, cell in changed.items():
            cells[self._columns[column][0]] = cell
        return SyncedRow(
            self.table, self._columns, cells, arn=self.arn, account=self.account, region=self.region, root=self.root
        )


def decoder(column_type: str) -> Callable[[str], Any]:
    """How to turn the text of a column of this PostgreSQL type into a value."""
    is_json = column_type.endswith("[]") or column_type in ("json", "jsonb", "boolean", "smallint", "integer", "bigint")
    if is_json:
        return orjson.loads
    return float if column_type.startswith(("real", "double", "numeric")) else str


class Facts:
    """Collects what a reader finds in one row.

    A value is None, a boolean, a number, text, a list for an array, a dict for JSON, or what else psycopg can adapt.
    PostgreSQL must accept it, so a reader checks addresses and ports. If a reader raises one of `UNREADABLE`, the row
    gives that analysis no facts and is listed in awsrel_unread_rows.
    """

    __slots__ = ("_known", "own", "shared")

    def __init__(self, known: set[tuple[SharedTable, Hashable]]) -> None:
        self._known = known
        self.own: list[tuple[FactTable, Values]] = []
        self.shared: list[tuple[SharedTable, Hashable, list[Values]]] = []

    def add(self, table: FactTable, *values: Any) -> None:
        self.own.append((table, values))

    def share(self, table: SharedTable, key: Hashable, rows: Callable[[], Iterable[Values]]) -> None:
        """Stores a key's rows, each without the key. `rows` is not called if this process has already given them."""
        if (table, key) not in self._known:
            self.shared.append((table, key, list(rows())))
            self._known.add((table, key))


# What a row raises when its shape is not the one that AWS documents.
UNREADABLE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Reader:
    """`table` may be a glob. A table that has none of the columns is then passed over."""

    table: str
    columns: tuple[str, ...]
    read: Callable[[SyncedRow, Facts], None]
    optional: tuple[str, ...] = ()  # More columns to read, whose absence says nothing.
    keeps_rest: bool = False  # Where `--skip-columns` hides a part of a cell, the facts of the rest are still true.


@dataclass(frozen=True)
class Changes:
    """What a run changed."""

    pass_id: int  # The same for all the shards of one run.
    tables: frozenset[str]  # The synced tables in which a row was scanned or has gone.
    groups: frozenset[str]  # The sync groups of those rows.
    is_everything: bool  # Nothing stored can be relied on: it is a first or a full run, or the rules have changed.
    catalog: Catalog  # With the user's rules, and what the run learned of unknown tables.


@dataclass(frozen=True)
class Analysis:
    name: str
    tables: tuple[FactTable | SharedTable, ...]
    readers: Callable[[], Sequence[Reader]]
    # Runs in the run's transaction once the edges and facts are written, and never beside another shard's.
    link: Callable[[Connection, Changes], None] | None = None
    questions: tuple[str, ...] = ()  # The commands that need its facts.
