"""Bringing a published table to its planned shape in place, so that what users built on it stays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.transform.plan import Column, TablePlan


@dataclass
class Shape:
    types: dict[str, str] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    pinned: set[str] = field(default_factory=set)
    key: dict[int, str] = field(default_factory=dict)  # by position
    key_name: str | None = None


def read_shapes(connection: Connection, tables: Iterable[int]) -> dict[int, Shape]:
    shapes = {oid: Shape() for oid in tables}
    found = connection.execute(query("transform/shapes"), {"tables": list(shapes)})
    for oid, name, kind, required, pinned, key_name, key_position in found:
        shape = shapes[oid]
        shape.types[name] = kind
        shape.key_name = key_name
        if required:
            shape.required.add(name)
        if pinned:
            shape.pinned.add(name)
        if key_position:
            shape.key[key_position] = name
    return shapes


def definition(column: Column) -> sql.Composable:
    return sql.SQL("{} {}{}").format(
        sql.Identifier(column.name), sql.SQL(column.type), sql.SQL(" not null" if column.required else "")
    )


def alterations(shape: Shape, table: TablePlan) -> tuple[list[sql.Composable], list[sql.Composable]]:
    """The ALTER TABLE actions for before the rows are written, and for after, when a key is quicker to build."""
    kept = _kept_columns(shape, table.columns)
    key = [column.name for column in table.key]
    required = {*key, *(column.name for column in table.columns if column.required)}
    key_stays = [name for _, name in sorted(shape.key.items())] == key and set(key) <= set(kept)
    before = [
        *_each("drop constraint {}", [shape.key_name] if shape.key_name and not key_stays else []),
        *_each("drop column {}", [name for name in shape.types if name not in kept]),
        *_each("alter column {} drop not null", [name for name in kept if name in shape.required - required]),
        *(sql.SQL("add column {}").format(definition(column)) for column in table.columns if column.name not in kept),
    ]
    add_key = sql.SQL("add primary key ({})").format(sql.SQL(", ").join(map(sql.Identifier, key)))
    return before, [add_key] if key and not key_stays else []


def _kept_columns(shape: Shape, columns: Sequence[Column]) -> list[str]:
    """A column can only be added last. Those after it are added again, unless one is pinned: then order gives way."""
    wanted = {column.name: column.type for column in columns}
    kept = [name for name, kind in shape.types.items() if wanted.get(name) == kind]
    in_place = next((i for i, (name, planned) in enumerate(zip(kept, wanted, strict=False)) if name != planned), None)
    return kept[:in_place] if shape.pinned.isdisjoint(kept[in_place:]) else kept


def _each(action: str, names: Iterable[str]) -> list[sql.Composable]:
    return [sql.SQL(action).format(sql.Identifier(name)) for name in names]
