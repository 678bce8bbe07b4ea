"""The target schema: its lock, the register of what we have published in it, and the shapes of those tables."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

import psycopg
from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.locks import ALL_SLOTS, Patience, lock_slots
from awsrel_pg.db.queries import query
from awsrel_pg.db.transactions import exists, writing
from awsrel_pg.errors import Busy
from awsrel_pg.schema import inventory
from awsrel_pg.transform.plan import Column, TablePlan, quoted

COPIES = "awsrel_transform_copies"
STATE = "awsrel_transform_state"
STAGED = "awsrel_transform_new_"
TABLES_PER_TRANSACTION = 100

T = TypeVar("T")


class Relation(NamedTuple):
    oid: int
    is_table: bool
    is_owned: bool  # This role may alter and analyze it.
    has_policies: bool
    has_grants: bool


@dataclass
class Shape:
    """The columns and the key that a published table has now."""

    types: dict[str, str] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    in_use: set[str] = field(default_factory=set)  # A user's view, index, grant or comment refers to these.
    key: dict[int, str] = field(default_factory=dict)  # By position.
    key_name: str | None = None

    def kept_columns(self, table: TablePlan) -> list[str]:
        """A column can only be added last. Those after it are added again, unless one is in use."""
        wanted = {column.name: column.type for column in table.columns}
        kept = [name for name, kind in self.types.items() if wanted.get(name) == kind]
        pairs = enumerate(zip(kept, wanted, strict=False))
        in_place = next((position for position, (name, planned) in pairs if name != planned), None)
        return kept[:in_place] if self.in_use.isdisjoint(kept[in_place:]) else kept

    def alterations(self, table: TablePlan) -> tuple[list[sql.Composable], list[sql.Composable]]:
        """The ALTER TABLE actions for before the rows are written, and for after, when a key is quicker to build."""
        kept = self.kept_columns(table)
        key = [column.name for column in table.key]
        required = {*key, *(column.name for column in table.columns if column.required)}
        key_stays = [name for _, name in sorted(self.key.items())] == key and set(key) <= set(kept)
        before = [
            *_each("drop constraint {}", [self.key_name] if self.key_name and not key_stays else []),
            *_each("drop column {}", [name for name in self.types if name not in kept]),
            *_each("alter column {} drop not null", [name for name in kept if name in self.required - required]),
            *(sql.SQL(f"add column {_definition(one)}") for one in table.columns if one.name not in kept),
        ]
        add_key = sql.SQL("add primary key ({})").format(sql.SQL(", ").join(map(sql.Identifier, key)))
        return before, [add_key] if key and not key_stays else []


@dataclass(frozen=True)
class Target:
    writer: Connection
    schema: str

    def identifier(self, name: str) -> sql.Identifier:
        return sql.Identifier(self.schema, name)

    def identifiers(self, names: Iterable[str]) -> sql.Composable:
        return sql.SQL(", ").join(map(self.identifier, names))

    def execute(self, statements: Sequence[sql.Composable]) -> None:
        if statements:
            self.writer.execute(sql.SQL("; ").join(statements))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, in which neither another transform nor a `run` on the copy writes to the schema."""
        with writing(self.writer, self.schema):
            self.writer.execute("set local search_path to default")  # Users' types and views may rely on it.
            try:
                lock_slots(self.writer, self.schema, ALL_SLOTS, Patience.BRIEF)
            except Busy:
                raise Busy(f'Another run is writing to "{self.schema}". Try again when it has finished.') from None
            yield

    def relations(self) -> dict[str, Relation]:
        found = self.writer.execute(query("transform/relations"), {"schema": self.schema})
        return {name: Relation(*facts) for name, *facts in found}

    def copies(self) -> dict[str, str | None]:
        """The tables that we published, each with the name of its synced table if that was recorded."""
        relations = self.relations()
        if COPIES not in relations:
            return {}
        read = sql.SQL("select name, relation::oid, to_jsonb(entry) ->> 'source' from {} entry")
        registered = self.writer.execute(read.format(self.identifier(COPIES)))
        return {name: source for name, oid, source in registered if name in relations and relations[name].oid == oid}

    def graph(self) -> list[str]:
        """The tables that `run` has filled from the copies."""
        relations = self.relations()
        tables = inventory.graph_tables(self.writer, self.schema)
        return [name for name in tables if name in relations and relations[name].is_table]

    def shapes(self, tables: Iterable[int]) -> dict[int, Shape]:
        shapes = {oid: Shape() for oid in tables}
        found = self.writer.execute(query("transform/shapes"), {"tables": list(shapes)})
        for oid, name, kind, is_required, is_in_use, key_name, key_position in found:
            shape = shapes[oid]
            shape.types[name] = kind
            shape.key_name = key_name
            if is_required:
                shape.required.add(name)
            if is_in_use:
                shape.in_use.add(name)
            if key_position:
                shape.key[key_position] = name
        return shapes

    def rekeyed_under(self, settings: bytes) -> bool | None:
        """Whether the published ids are re-keyed. None unless they were published under these very settings."""
        if not exists(self.writer, self.schema, STATE):
            return None
        read = sql.SQL("select salt, fingerprint, rekeyed from {}").format(self.identifier(STATE))
        state = self.writer.execute(read).fetchone()
        return bool(state[2]) if state and _fingerprint(settings, state[0]) == state[1] else None

    def register(self, copies: Mapping[str, str | None]) -> None:
        register = self.identifier(COPIES)
        self.writer.execute(query("transform/create_register").format(copies=register, state=self.identifier(STATE)))
        relations = self.relations()
        if "source" not in self.shapes([relations[COPIES].oid])[relations[COPIES].oid].types:
            self.writer.execute(sql.SQL("alter table {} add column source text").format(register))
        replace = sql.SQL("delete from {0}; insert into {0} select * from unnest({1}::text[], {2}::oid[], {3}::text[])")
        oids = [relations[name].oid for name in copies]
        self.writer.execute(replace.format(register, list(copies), oids, list(copies.values())))

    def remember(self, settings: bytes, rekeyed: bool) -> None:
        salt = secrets.token_bytes(16)
        replace = sql.SQL("delete from {0}; insert into {0} values ({1}, {2}, {3})")
        self.writer.execute(replace.format(self.identifier(STATE), salt, _fingerprint(settings, salt), rekeyed))

    @contextmanager
    def staged(self, tables: Sequence[TablePlan]) -> Iterator[None]:
        """Creates the new tables ahead of the publishing transaction, which could not hold the locks for hundreds.

        A staged table is empty and has a private name. Whatever is not claimed is removed afterwards.
        """
        schema = sql.Identifier(self.schema)
        with self.locked():
            found = self.writer.execute("select from pg_catalog.pg_namespace where nspname = %s", [self.schema])
            if is_new_schema := not found.rowcount:
                self.writer.execute(sql.SQL("create schema {}").format(schema))
            taken = self.relations()
        try:
            for batch in _batches([table for table in tables if table.name not in taken]):
                with self.locked():
                    self.execute([self._staging(table)[1] for table in batch])
            yield
        finally:
            with suppress(psycopg.Error, Busy):  # The next run removes what is left.
                left = self.relations()
                for names in _batches([name for name in left if name.startswith(STAGED)]):
                    with self.locked():
                        self.writer.execute(sql.SQL("drop table if exists {}").format(self.identifiers(names)))
                if is_new_schema and all(name.startswith(STAGED) for name in left):
                    with self.locked():
                        self.writer.execute(sql.SQL("drop schema {}").format(schema))

    def claim(self, table: TablePlan) -> sql.Composable:
        """Gives a staged table its public name. It is created here if another run has removed it meanwhile."""
        name, create = self._staging(table)
        return sql.SQL("{}; alter table {} rename to {}").format(create, name, sql.Identifier(table.name))

    def _staging(self, table: TablePlan) -> tuple[sql.Identifier, sql.Composable]:
        """The table's private name, and the statement that creates it."""
        columns = ", ".join(map(_definition, table.columns))
        name = self.identifier(STAGED + hashlib.sha256(f"{table.name} {columns}".encode()).hexdigest()[:24])
        return name, sql.SQL("create table if not exists {} ({})").format(name, sql.SQL(columns))


def _definition(column: Column) -> str:
    return f"{quoted(column.name)} {column.type}{' not null' * column.required}"


def _each(action: str, names: Iterable[str]) -> list[sql.Composable]:
    return [sql.SQL(action).format(sql.Identifier(name)) for name in names]


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + TABLES_PER_TRANSACTION] for start in range(0, len(items), TABLES_PER_TRANSACTION))


@lru_cache(maxsize=1)
def _fingerprint(settings: bytes, salt: bytes) -> bytes:
    # Slow and salted: the target's readers can see it, and a config can hold a value whose rows are dropped.
    return hashlib.scrypt(settings, salt=salt, n=2**14, r=8, p=1)
