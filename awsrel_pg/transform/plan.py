"""What becomes of one synced table: its new shape, and the operations on its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from psycopg import sql

from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.errors import Refused
from awsrel_pg.transform.cells import CellEdit, Content
from awsrel_pg.transform.paths import Entry

MAX_NAME_BYTES = 63
SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


@dataclass(eq=False)
class Column:
    name: str
    type: str
    read: sql.Composable  # its expression on the source's side
    origin: str | None = None  # its name in the synced table
    required: bool = False
    former_names: list[str] = field(default_factory=list)
    lost: bool = False  # whether any of it was removed, or hidden without a hash
    changes: list[tuple[str, str]] = field(default_factory=list)  # each an action, and what it applies to

    @property
    def content(self) -> Content:
        return Content.of(self.type)

    def record(self, action: str, paths: Sequence[Entry], *, lost: bool, but: bool = False) -> None:
        """Notes an action on the paths, on all `but` them, or on the whole column if there are none."""
        texts = [entry.text for entry in paths] or [self.name]
        self.changes += [(action, text) for text in ([f"{self.name} except {' and '.join(texts)}"] if but else texts)]
        self.lost |= lost


@dataclass(frozen=True)
class Edit:
    step: str
    column: Column
    apply: CellEdit  # never sees NULL


@dataclass(frozen=True)
class Filter:
    step: str
    column: Column
    drops: Callable[[bytes], bool]


@dataclass(eq=False)
class TablePlan:
    source: SyncedTable
    name: str
    columns: list[Column]
    key: list[Column]
    former_names: list[str] = field(default_factory=list)
    removed: list[Column] = field(default_factory=list)
    operations: list[Edit | Filter] = field(default_factory=list)
    key_steps: list[str] = field(default_factory=list)  # the steps that changed the key or its values

    @classmethod
    def unchanged(cls, source: SyncedTable) -> "TablePlan":
        columns = {name: Column(name, kind, sql.Identifier(name), name) for name, kind in source.columns.items()}
        return cls(source, source.name, list(columns.values()), [columns[name] for name in source.primary_key])

    @property
    def all_columns(self) -> list[Column]:
        return [*self.columns, *self.removed]

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def edit(self, step: str, column: Column, apply: CellEdit) -> None:
        self.operations.append(Edit(step, column, apply))
        if column.content is Content.TEXT:
            column.type = "text"  # a marker may not fit a length limit
        if column in self.key:
            self.key_steps.append(step)

    def remove(self, step: str, column: Column) -> None:
        self.columns.remove(column)
        self.removed.append(column)
        column.lost = True
        if column in self.key:
            self.key.remove(column)
            self.key_steps.append(step)
        if not self.columns:
            raise Refused(f'no column of "{self.name}" would be left. Keep one.')

    def add(self, column: Column) -> None:
        self._check_free(column.name)
        self.columns.append(column)

    def rename(self, column: Column, name: str) -> None:
        if name != column.name:
            self._check_free(name)
            column.former_names.append(column.name)
            column.name = name

    def _check_free(self, name: str) -> None:
        check_name(name)
        if self.column(name) or name in SYSTEM_COLUMNS:
            raise Refused(f'"{self.name}" already has a column "{name}". Choose another name.')


def check_name(name: str) -> None:
    """PostgreSQL would cut a long name short without an error."""
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES or "\0" in name:
        raise Refused(f'"{name}" cannot be a name in PostgreSQL. Use 1 to {MAX_NAME_BYTES} bytes, none of them NUL.')
