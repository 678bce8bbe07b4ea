"""What CloudQuery's PostgreSQL destination does just to write the edges, with nothing scanned or resolved.

It sends one prepared upsert for each edge, 10,000 to a transaction, and then deletes the stale ones.
"""

import time
from datetime import datetime
from typing import NamedTuple

from awsrel_pg.db.connection import Connection, connect
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job.workers.output import EDGE_COLUMNS

TRANSACTION_ROWS = 10_000

_COLUMNS = [column for column in EDGE_COLUMNS if column not in ("_cq_sync_time", "_cq_sync_group_id")]
_UPSERT = f"""
    insert into baseline_edges (_cq_sync_time, {", ".join(_COLUMNS)}) values (%s{", %s" * len(_COLUMNS)})
    on conflict (_cq_id) do update set _cq_sync_time = excluded._cq_sync_time,
        {", ".join(f"{column} = excluded.{column}" for column in _COLUMNS if column != "_cq_id")}"""


class Baseline(NamedTuple):
    edges: int
    first: float
    next: float


def measure(dsn: str, where: str = "true") -> Baseline:
    """Seconds to write the database's edges into an empty table, and then over themselves."""
    with connect(dsn) as connection:
        connection.prepare_threshold = 0
        as_text = ", ".join(f"{column}::text" for column in _COLUMNS)
        edges = connection.execute(f"select {as_text} from aws_resource_relationships where {where}").fetchall()
        connection.execute(
            """
            create table baseline_edges (like aws_resource_relationships, primary key (_cq_id));
            alter table baseline_edges drop column _cq_sync_group_id;
            create index on baseline_edges (source_table, source_cq_id);
            create index on baseline_edges (target_table, target_cq_id);
            checkpoint""",
            prepare=False,
        )
        result = Baseline(len(edges), _sync(connection, edges), _sync(connection, edges))
        connection.execute("drop table baseline_edges")
    return result


def _sync(connection: Connection, edges: list[Row]) -> float:
    start, now = time.perf_counter(), datetime.now()
    for first in range(0, len(edges), TRANSACTION_ROWS):
        with connection.transaction():
            connection.cursor().executemany(_UPSERT, [(now, *edge) for edge in edges[first : first + TRANSACTION_ROWS]])
    connection.execute("delete from baseline_edges where _cq_sync_time < %s", [now])
    return time.perf_counter() - start
