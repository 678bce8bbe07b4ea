"""What becomes of one synced table: its new columns, the operations on its rows, and the summary that users see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from psycopg import sql

from awsrel_pg.db.snapshot import SyncedTable
from awsrel_pg.errors import Refused
from awsrel_pg.transform.documents import Taken
from awsrel_pg.transform.paths import Entry
from awsrel_pg.transform.steps import Step
from awsrel_pg.transform.table_names import check_name
from awsrel_pg.transform.values import CellEdit, Content, content_of

SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


@lru_cache(maxsize=4096)
def quoted(name: str) -> str:
    """A name as SQL. Tables share most of their thousands of columns, and composing each anew is slow."""
    return sql.Identifier(name).as_string()


@dataclass(eq=False)
class Column:
    name: str
    type: str
    read: str  # The SQL expression that reads it from the synced table.
    origin: str | None = None  # Its name in the synced table, unless a step added it.
    required: bool = False
    former_names: list[str] = field(default_factory=list)
    is_secret: bool = False  # The copy gives no way to confirm a guess at some part of it, so the ids must not either.
    is_replaced: bool = False  # Every value has become a marker or a re-keyed id.
    changes: list[tuple[str, str]] = field(default_factory=list)  # Each is an action, and what it applies to.

    @property
    def content(self) -> Content:
        return content_of(self.type)

    def record(self, action: str, paths: Sequence[Entry], *, but: bool = False) -> None:
        """Notes an action on the paths, on all `but` them, or on the whole column if there are none."""
        texts = [entry.text for entry in paths] or [self.name]
        self.changes += [(action, text) for text in ([f"{self.name} except {' and '.join(texts)}"] if but else texts)]

    def was(self, action: str) -> bool:
        return any(done == action for done, _ in self.changes)


@dataclass(frozen=True)
class Edit:
    """Changes each cell of a column, except NULL."""

    label: str
    column: Column
    apply: CellEdit


@dataclass(frozen=True)
class Hide:
    """An edit that hides or removes, and adds what it took to a list, so that repeats of it can be looked for."""

    label: str
    column: Column
    apply: Callable[[bytes, Taken], bytes]
    step: Step
    is_whole: bool


@dataclass(frozen=True)
class Filter:
    """Drops the rows whose cell in a column passes a test."""

    label: str
    column: Column
    drops: Callable[[bytes], bool]


Operation = Edit | Hide | Filter


@dataclass(eq=False)
class TablePlan:
    source: SyncedTable
    name: str
    columns: list[Column]
    key: list[Column]
    is_published: bool = True  # A table that is left out may still be read, for the sake of its child tables.
    parent: "TablePlan | None" = None
    former_names: list[str] = field(default_factory=list)
    removed: list[Column] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    key_steps: list[str] = field(default_factory=list)  # The labels of the steps that changed the key or its values.
    has_allowlist: bool = False

    @classmethod
    def unchanged(cls, source: SyncedTable) -> "TablePlan":
        columns = {name: Column(name, kind, quoted(name), name) for name, kind in source.columns.items()}
        return cls(source, source.name, list(columns.values()), [columns[name] for name in source.primary_key])

    @property
    def all_columns(self) -> list[Column]:
        return [*self.columns, *self.removed]

    @property
    def lineage(self) -> "list[TablePlan]":
        """The table's ancestors, the topmost first, and then the table itself."""
        return [*(self.parent.lineage if self.parent else ()), self]

    @property
    def drops_rows(self) -> bool:
        return any(isinstance(operation, Filter) for operation in self.operations)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def edit(self, operation: Edit | Hide) -> None:
        self.operations.append(operation)
        if operation.column.content is Content.TEXT:
            operation.column.type = "text"  # A marker may not fit a length limit.
        if operation.column in self.key:
            self.key_steps.append(operation.label)

    def remove(self, label: str, column: Column) -> None:
        self.columns.remove(column)
        self.removed.append(column)
        column.is_secret = True
        if column in self.key:
            self.key.remove(column)
            self.key_steps.append(label)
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

    def key_refusal(self, *, is_null: bool) -> Refused:
        fault = "NULL for some rows" if is_null else "the same for several rows"
        key = ", ".join(f'"{column.name}"' for column in self.key)
        return Refused(
            f'{", then ".join(dict.fromkeys(self.key_steps))}: the primary key of "{self.name}" ({key}) would be '
            f"{fault}. Keep a key that tells them apart, hashed if need be, or add _cq_id with add_primary_keys."
        )

    def _check_free(self, name: str) -> None:
        check_name(name)
        if self.column(name) or name in SYSTEM_COLUMNS:
            raise Refused(f'"{self.name}" already has a column "{name}". Choose another name.')


@dataclass(frozen=True)
class TableSummary:
    """What a transform did to one table, or would do."""

    table: str
    published_as: str
    rows: int
    kept: list[str]
    hidden: list[str]
    removed: list[str]
    renamed: dict[str, str]
    added: list[str]
    recased: list[str]
    rekeyed: list[str]
    rows_dropped_by: list[str]

    @classmethod
    def of(cls, plan: TablePlan, rows: int) -> "TableSummary":
        def affected(action: str) -> list[str]:
            changes = (change for column in plan.columns for change in column.changes)
            return list(dict.fromkeys(what for done, what in changes if done == action))

        filtered = [operation.column.name for operation in plan.operations if isinstance(operation, Filter)]
        synced = {column.origin: column for column in plan.columns if column.origin}
        by_parent = ["_cq_parent_id"] if any(ancestor.drops_rows for ancestor in plan.lineage[:-1]) else []
        return cls(
            table=plan.source.name,
            published_as=plan.name,
            rows=rows,
            kept=[name for name, column in synced.items() if all(done == "recased" for done, _ in column.changes)],
            hidden=affected("hidden"),
            removed=[*(column.origin for column in plan.removed if column.origin), *affected("removed")],
            renamed={name: column.name for name, column in synced.items() if column.name != name},
            added=[column.name for column in plan.columns if not column.origin],
            recased=affected("recased"),
            rekeyed=affected("rekeyed"),
            rows_dropped_by=list(dict.fromkeys([*filtered, *by_parent])),
        )
