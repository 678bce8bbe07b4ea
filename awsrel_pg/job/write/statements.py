"""Running the statements in sql/queries/run on the writer's connection."""

from collections.abc import Sequence

from psycopg import Cursor, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope

MAX_SHARE_BY_INDEX = 0.25


def statement(name: str, scope: Scope, **values: object) -> sql.Composed:
    """Values go in as literals, which lets a file hold several statements and the planner see the scope."""
    return query(f"run/{name}").format(**scope.parameters, **values)


def execute(connection: Connection, name: str, scope: Scope, **values: object) -> Cursor[Row]:
    return connection.execute(statement(name, scope, **values))


def analyze_grown(connection: Connection, tables: Sequence[str], *, is_new: bool = False) -> None:
    """Renews the planner's statistics where they are out of date. `is_new` if this transaction made the tables."""
    stale = connection.execute(query("run/stale_statistics"), [list(tables), is_new]).fetchall()
    connection.execute("; ".join(command for (command,) in stale))


def as_arrays(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, list[object]]:
    """Some rows as an array for each column, for `unnest`."""
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def is_quicker_by_index(rows: int, plan: Plan) -> bool:
    """Whether to find this many rows' edges by their ids. An id leads to its edges in every sync group."""
    return rows * len(plan.groups) <= MAX_SHARE_BY_INDEX * plan.rows
