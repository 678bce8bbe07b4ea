"""Creating new tables ahead of the publishing transaction, which could not hold the locks for hundreds of them.

A staged table is empty and has a private name until that transaction commits.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

import psycopg
from psycopg import sql

from awsrel_pg.errors import Busy
from awsrel_pg.transform.plan import TablePlan
from awsrel_pg.transform.shapes import definition
from awsrel_pg.transform.target import PREFIX, Target

STAGED = f"{PREFIX}new_"
TABLES_PER_TRANSACTION = 100

T = TypeVar("T")


@contextmanager
def staged(target: Target, tables: Sequence[TablePlan]) -> Iterator[None]:
    """Stages the tables that are not yet published, and afterwards removes whatever was not used."""
    schema = sql.Identifier(target.schema)
    with target.locked():
        if new_schema := not target.exists():
            target.writer.execute(sql.SQL("create schema {}").format(schema))
        taken = target.contents().relations
    try:
        for batch in _batches([table for table in tables if table.name not in taken]):
            with target.locked():
                target.writer.execute(sql.SQL("; ").join(_create(target, table)[1] for table in batch))
        yield
    finally:
        with suppress(psycopg.Error, Busy):  # the next run removes what is left
            left = target.contents().relations
            for names in _batches([name for name in left if name.startswith(STAGED)]):
                with target.locked():
                    target.writer.execute(sql.SQL("drop table if exists {}").format(target.identifiers(names)))
            if new_schema and all(name.startswith(STAGED) for name in left):
                with target.locked():
                    target.writer.execute(sql.SQL("drop schema {}").format(schema))


def claim(target: Target, table: TablePlan) -> sql.Composable:
    """Gives a staged table its public name. It is created here if another run has removed it meanwhile."""
    name, create = _create(target, table)
    return sql.SQL("{}; alter table {} rename to {}").format(create, name, sql.Identifier(table.name))


def _create(target: Target, table: TablePlan) -> tuple[sql.Identifier, sql.Composable]:
    columns = sql.SQL(", ").join(map(definition, table.columns))
    name = target.identifier(STAGED + hashlib.sha256(f"{table.name} {columns.as_string()}".encode()).hexdigest()[:24])
    return name, sql.SQL("create table if not exists {} ({})").format(name, columns)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + TABLES_PER_TRANSACTION] for start in range(0, len(items), TABLES_PER_TRANSACTION))
