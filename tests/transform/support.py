import hashlib
import hmac
import json
from uuid import UUID

from psycopg import sql
from psycopg.types.json import Jsonb

from awsrel_pg.db.snapshot import discover
from tests.support import DATA

CASES_DIRECTORY = DATA / "transform"
with (CASES_DIRECTORY / "cases.jsonl").open(encoding="utf-8") as lines:
    CASES = {case["name"]: case for case in map(json.loads, lines)}
CLOCKS = {"_cq_sync_time", "_record_processed_at", "loaded_at"}
REDACTED = "Redacted by CloudQuery"
NO_CHANGE = {"kind": "uppercase", "columns": ["no_such_column"]}


def transformer(steps):
    spec = {"name": "basic", "path": "cloudquery/basic", "spec": {"transformations": list(steps)}}
    return {"kind": "transformer", "spec": spec}


def step(kind, table, *columns, **fields):
    return {"kind": kind, "tables": [table], "columns": list(columns), **fields}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def marker(text):
    return f"{REDACTED} | {sha(text)}"


def keyed_marker(db, text):
    (key,) = values(db, "select key from public.awsrel_transform_key")
    return f"{REDACTED} | {hmac.digest(hmac.digest(key, b'markers', 'sha256'), text.encode(), 'sha256').hex()}"


def make_table(db, name, *rows):
    """Columns take their types from their values. `id` and `parent` are numbers that stand for the two UUIDs."""
    types = {"_cq_id": "uuid", "_cq_parent_id": "uuid"}
    for row in rows:
        types |= {
            column: "text" if isinstance(value, str) else "jsonb" for column, value in row.items() if value is not None
        }
    types = {column: kind for column, kind in types.items() if column not in ("id", "parent")}
    db.execute(f"create table {name} ({', '.join(f'{column} {kind}' for column, kind in types.items())})")
    for number, row in enumerate(rows, 1000):
        ids = {
            "_cq_id": UUID(int=row.get("id", number)),
            "_cq_parent_id": row.get("parent") and UUID(int=row["parent"]),
        }
        cells = [(ids | row).get(column) for column in types]
        cells = [
            Jsonb(cell) if kind == "jsonb" and cell is not None else cell
            for cell, kind in zip(cells, types.values(), strict=True)
        ]
        db.execute(f"insert into {name} values ({', '.join(['%s'] * len(cells))})", cells)


def everything(db, schema="published"):
    """All the rows of all the schema's tables, ours included, as one text."""
    tables = values(db, f"select tablename from pg_tables where schemaname = '{schema}'")
    return "\n".join(
        row for table in tables for row in values(db, f'select to_json(t)::text from {schema}."{table}" t')
    )


def contents(db, schema="published"):
    """Each table's columns, key and rows as text, in the shape that the cases record."""
    tables = {}
    for table in discover(db, schema):
        cells = [sql.SQL("'CLOCK'" if c in CLOCKS else "{}::text").format(sql.Identifier(c)) for c in table.columns]
        rows = db.execute(sql.SQL("select {} from {}").format(sql.SQL(", ").join(cells), table.identifier))
        tables[table.name] = {
            "columns": [list(column) for column in table.columns.items()],
            "primary_key": [name for name in table.columns if name in table.primary_key],
            "rows": sorted(map(list, rows), key=json.dumps),
        }
    return tables


def values(db, statement):
    return [value for (value,) in db.execute(statement)]
