"""Times `awsrel-pg transform` against the least that any copy costs: CREATE TABLE AS of every table, with its key.

python benchmarks/transform.py DSN    # a database that holds the acme estate
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from psycopg import sql

from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.snapshot import discover

SCHEMA = "awsrel_benchmark"
CONFIG = """
kind: transformer
spec:
  name: basic
  path: cloudquery/basic
  spec:
    transformations:
      - {kind: drop_rows, columns: [region], value: eu-west-1}
      - {kind: obfuscate_columns, columns: [account_id, tags]}
      - {kind: obfuscate_columns, tables: [aws_ec2_instances], columns: ["security_groups.#.GroupName"]}
      - {kind: remove_columns, tables: [aws_lambda_functions], columns: [configuration.Environment.Variables]}
      - {kind: add_column, name: published_by, value: platform}
      - {kind: change_table_names, new_table_name_template: "p_{{.OldName}}"}
"""


def measure(dsn: str) -> dict[str, float]:
    """Seconds for the plain copy and for the whole command, and the command's peak memory."""
    drop = sql.SQL("drop schema if exists {} cascade").format(sql.Identifier(SCHEMA))
    with connect(dsn) as connection, tempfile.TemporaryDirectory() as directory:
        config = Path(directory, "benchmark.yml")
        config.write_text(CONFIG, encoding="utf-8")
        connection.execute(drop)
        baseline = _plain_copy(connection)
        connection.execute(drop)
        first, first_peak = _command(dsn, config)
        repeated, repeated_peak = _command(dsn, config)
        connection.execute(drop)
    return {
        "baseline_seconds": baseline,
        "first_seconds": first,
        "repeated_seconds": repeated,
        "peak_megabytes": max(first_peak, repeated_peak),
    }


def _plain_copy(connection: Connection) -> float:
    tables = discover(connection, resolve_schema(connection, None))
    start = time.perf_counter()
    with connection.transaction():
        connection.execute(sql.SQL("create schema {}").format(sql.Identifier(SCHEMA)))
        for table in tables:
            copy = sql.Identifier(SCHEMA, table.name)
            connection.execute(sql.SQL("create table {} as select * from {}").format(copy, table.rows))
            if table.primary_key:
                key = sql.SQL(", ").join([sql.Identifier(name) for name in table.primary_key])
                connection.execute(sql.SQL("alter table {} add primary key ({})").format(copy, key))
    return time.perf_counter() - start


def _command(dsn: str, config: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "awsrel_pg", "transform", str(config), "--to-schema", SCHEMA]
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | {"AWSREL_DSN": dsn}, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)  # unlike getrusage, this gives the peak of that one process
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]), indent=2))
