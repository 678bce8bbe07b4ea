"""The same DAG for Airflow before 3.1, whose SQLAlchemy is too old for awsrel-pg to share its environment.

Install awsrel-pg on the workers in an environment of its own. The tasks run its command.

    python3.11 -m venv /opt/awsrel-pg && /opt/awsrel-pg/bin/pip install PATH_TO_AWSREL_PG
"""

from datetime import timedelta

import pendulum
from airflow import DAG
from airflow.operators.bash import BashOperator

AWSREL_PG = "/opt/awsrel-pg/bin/awsrel-pg"
CONFIG = "/etc/cloudquery/aws.yml"
SHARDS = 4

with DAG(
    "aws_relationships",
    schedule="0 2 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    catchup=False,
    max_active_runs=1,
):
    sync = BashOperator(task_id="sync", bash_command=f"cloudquery sync {CONFIG}")
    # A shard that fails has changed nothing, so it is retried alone.
    updates = [
        BashOperator(
            task_id=f"update_{number}",
            bash_command=f"{AWSREL_PG} run --config {CONFIG} --shard {number}/{SHARDS} --wait",
            retries=2,
            retry_delay=timedelta(minutes=2),
            execution_timeout=timedelta(hours=1),
        )
        for number in range(1, SHARDS + 1)
    ]
    check = BashOperator(task_id="check", bash_command=f"{AWSREL_PG} status --config {CONFIG} --check")

    sync >> updates >> check
