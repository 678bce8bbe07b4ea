"""A DAG for Airflow 3.1 or later: sync, update the graph in shards, and check that it is current.

It needs awsrel-pg and cloudquery on the workers. Both take the database and their settings from CloudQuery's config.
"""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import dag, task

import awsrel_pg
from awsrel_pg.config import load

CONFIG = Path("/etc/cloudquery/aws.yml")
SHARDS = 4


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
        config = load([CONFIG])
        summary = awsrel_pg.run(
            config.connection_string(),
            skip_tables=config.skip_tables,
            skip_columns=config.skip_columns,
            shard=shard,
            wait=True,
        )
        return asdict(summary)

    @task
    def check() -> None:
        status = awsrel_pg.status(load([CONFIG]).connection_string())
        if not status.current:
            raise RuntimeError(" ".join(status.problems.values()))

    sync() >> update.expand(shard=shards()) >> check()


aws_relationships()
