"""An Airflow 3 DAG: sync, update the graph in shards, and check that it is current.

It needs awsrel-pg and cloudquery on the workers, and a PostgreSQL connection called `cloudquery`.
"""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Connection, dag, task
from psycopg.conninfo import make_conninfo

import awsrel_pg

CONFIG = "/etc/cloudquery/aws.yml"
SHARDS = 4


def connection_string() -> str:
    stored = Connection.get("cloudquery")
    return make_conninfo(
        host=stored.host,
        port=stored.port,
        dbname=stored.schema,  # Airflow's name for the database
        user=stored.login,
        password=stored.password,
        sslmode=stored.extra_dejson.get("sslmode"),
    )


@dag(schedule="0 2 * * *", start_date=datetime(2025, 1, 1, tzinfo=UTC), catchup=False, max_active_runs=1)
def aws_relationships() -> None:
    @task.bash
    def sync() -> str:
        return f"cloudquery sync {CONFIG}"

    @task
    def shards() -> list[str]:
        return [f"{number}/{SHARDS}" for number in range(1, SHARDS + 1)]

    # A shard that fails has changed nothing, so it is retried alone.
    @task(retries=2, retry_delay=timedelta(minutes=2), execution_timeout=timedelta(hours=1), multiple_outputs=False)
    def update(shard: str) -> dict[str, Any]:
        return asdict(awsrel_pg.run(connection_string(), shard=shard, wait=True))

    @task
    def check() -> None:
        status = awsrel_pg.status(connection_string())
        if not status.current:
            raise RuntimeError(" ".join(status.problems.values()))

    sync() >> update.expand(shard=shards()) >> check()


aws_relationships()
