import hashlib
import json

from psycopg import sql

from awsrel_pg.db.snapshot import discover
from tests.support import DATA

CASES_DIRECTORY = DATA / "transform"
with (CASES_DIRECTORY / "cases.jsonl").open(encoding="utf-8") as lines:
    CASES = {case["name"]: case for case in map(json.loads, lines)}
CLOCKS = {"_cq_sync_time", "_record_processed_at", "loaded_at"}
REDACTED = "Redacted by CloudQuery"


def transformer(steps):
    spec = {"name": "basic", "path": "cloudquery/basic", "spec": {"transformations": list(steps)}}
    return {"kind": "transformer", "spec": spec}


def step(kind, table, *columns, **fields):
    return {"kind": kind, "tables": [table], "columns": list(columns), **fields}


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def marker(text):
    return f"{REDACTED} | {sha(text)}"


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
