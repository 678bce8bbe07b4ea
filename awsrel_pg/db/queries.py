"""The SQL kept in sql/queries."""

from functools import cache
from importlib.resources import files

from psycopg import sql


@cache
def query(name: str) -> sql.SQL:
    """Loads sql/queries/NAME.sql. Its `{placeholders}` are filled by `.format()`."""
    return sql.SQL((files("awsrel_pg") / "sql" / "queries" / f"{name}.sql").read_text(encoding="utf-8"))
