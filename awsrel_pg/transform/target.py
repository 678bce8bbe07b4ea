"""The target schema: its lock, and the register of what we have published in it."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.locks import ALL_SLOTS, Patience, lock_slots
from awsrel_pg.db.queries import query
from awsrel_pg.db.transactions import writing
from awsrel_pg.errors import Busy
from awsrel_pg.schema import inventory

PREFIX = "awsrel_transform_"
COPIES = f"{PREFIX}copies"
STATE = f"{PREFIX}state"


@dataclass(frozen=True)
class Contents:
    relations: dict[str, int]  # every name in use, with its oid
    copies: dict[str, int]  # those that we published
    graph: dict[str, int]  # the tables that `run` fills from the copies
    owned: set[str]  # the relations that this role may alter and analyze


@dataclass(frozen=True)
class Target:
    writer: Connection
    schema: str

    def identifier(self, name: str) -> sql.Identifier:
        return sql.Identifier(self.schema, name)

    def identifiers(self, names: Iterable[str]) -> sql.Composable:
        return sql.SQL(", ").join(map(self.identifier, names))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One transaction, in which neither another transform nor a `run` on the copy writes to the schema."""
        with writing(self.writer, self.schema):
            self.writer.execute("set local search_path to default")  # users' types and views may rely on it
            try:
                lock_slots(self.writer, self.schema, ALL_SLOTS, Patience.BRIEF)
            except Busy:
                raise Busy(f'Another run is writing to "{self.schema}". Try again when it has finished.') from None
            yield

    def exists(self) -> bool:
        return bool(
            self.writer.execute("select from pg_catalog.pg_namespace where nspname = %s", [self.schema]).rowcount
        )

    def contents(self) -> Contents:
        found = self.writer.execute(query("transform/relations"), {"schema": self.schema}).fetchall()
        relations = {name: oid for name, oid, _, _ in found}
        registered, graph = [], inventory.graph_tables(self.writer, self.schema)
        if COPIES in relations:
            read = sql.SQL("select name, relation::oid from {}").format(self.identifier(COPIES))
            registered = self.writer.execute(read).fetchall()
        return Contents(
            relations,
            {name: oid for name, oid in registered if relations.get(name) == oid},
            {name: oid for name, oid, is_table, _ in found if is_table and name in graph},
            {name for name, _, _, owned in found if owned},
        )

    def rekeyed_under(self, config: bytes) -> bool | None:
        """Whether the published ids are re-keyed; None unless they were published under this very config."""
        if STATE not in self.contents().relations:
            return None
        read = sql.SQL("select salt, fingerprint, rekeyed from {}").format(self.identifier(STATE))
        state = self.writer.execute(read).fetchone()
        return bool(state[2]) if state and _fingerprint(config, state[0]) == state[1] else None

    def register(self, copies: Mapping[str, int]) -> None:
        tables = {"copies": self.identifier(COPIES), "state": self.identifier(STATE)}
        self.writer.execute(query("transform/create_register").format(**tables))
        self.writer.execute(
            sql.SQL("delete from {0}; insert into {0} select * from unnest({1}::text[], {2}::oid[])").format(
                tables["copies"], list(copies), list(copies.values())
            )
        )

    def remember(self, config: bytes, rekeyed: bool) -> None:
        salt = secrets.token_bytes(16)
        self.writer.execute(
            sql.SQL("delete from {0}; insert into {0} values ({1}, {2}, {3})").format(
                self.identifier(STATE), salt, _fingerprint(config, salt), rekeyed
            )
        )


@lru_cache(maxsize=1)
def _fingerprint(config: bytes, salt: bytes) -> bytes:
    # Slow and salted: the target's readers can see it, and a config can hold a value whose rows are dropped.
    return hashlib.scrypt(config, salt=salt, n=2**14, r=8, p=1)
