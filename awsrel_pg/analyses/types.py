"""What each table's rows are called, so that the stored functions can read and print the names of types."""

from psycopg.types.json import Jsonb

from awsrel_pg.analyses.facts import Analysis, Changes
from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.questions.naming import type_name
from awsrel_pg.rules.type_words import full_names, short_names


def _store_names(connection: Connection, changes: Changes) -> None:
    ((is_empty, unnamed),) = connection.execute(query("derive/unnamed_tables"))
    tables = {*unnamed, *changes.tables, *(changes.catalog.tables if is_empty or changes.is_everything else ())}
    rows = [
        {
            "table_name": table,
            "type_name": type_name(table),
            "full_names": sorted(full_names(table)),
            "short_names": sorted(short_names(table)),
        }
        for table in sorted(tables)
        if "*" not in table
    ]
    connection.execute(query("derive/store_types"), [Jsonb(rows)])


ANALYSIS = Analysis("types", (), lambda: (), link=_store_names)
