"""After a change of config: ridding statistics and materialized views of the old values."""

from collections.abc import Mapping

from psycopg import sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.errors import Refused


def scrub(writer: Connection, schema: str, tables: Mapping[str, int]) -> None:
    """The tables, by name and oid, have been truncated in this transaction, and perhaps filled again."""
    for name in tables:
        if _statistics_outlive_analyze(writer, schema, name):
            _overwrite_statistics(writer, sql.Identifier(schema, name))
    views = writer.execute(query("transform/materialized_views"), {"tables": list(tables.values())})
    for view_schema, name, populated, owned in views.fetchall():
        if owned and populated:
            writer.execute(sql.SQL("refresh materialized view {}").format(sql.Identifier(view_schema, name)))
        if not owned or _statistics_outlive_analyze(writer, view_schema, name):
            cause = "would be empty, with statistics of" if owned else "belongs to another role, and holds"
            raise Refused(
                f"The materialized view {view_schema}.{name} {cause} the old values. "
                "Drop it, publish, and create it again."
            )


def _statistics_outlive_analyze(writer: Connection, schema: str, name: str) -> bool:
    writer.execute(sql.SQL("analyze {}").format(sql.Identifier(schema, name)))
    return writer.execute(query("transform/stale_statistics"), {"schema": schema, "name": name}).fetchone() == (True,)


def _overwrite_statistics(writer: Connection, table: sql.Identifier) -> None:
    """Only a superuser can delete statistics, so those of an empty table are replaced by those of one blank row."""
    named = {"table": table.as_string()}
    blanks: dict[str, str] = dict(writer.execute(query("transform/blank_row"), named).fetchall())
    constraints: dict[str, str] = dict(writer.execute(query("transform/row_constraints"), named).fetchall())
    row = sql.SQL("({}) overriding system value values ({})" if blanks else "default values").format(
        sql.SQL(", ").join(map(sql.Identifier, blanks)), sql.SQL(", ").join(blanks.values())
    )
    statements = [
        *(sql.SQL("alter table {} drop constraint {}").format(table, sql.Identifier(name)) for name in constraints),
        sql.SQL("insert into {table} {row}; analyze {table}; delete from {table}").format(table=table, row=row),
        *(
            sql.SQL("alter table {} add constraint {} {}").format(table, sql.Identifier(name), sql.SQL(definition))
            for name, definition in constraints.items()
        ),
    ]
    writer.execute(sql.SQL("; ").join(statements))
