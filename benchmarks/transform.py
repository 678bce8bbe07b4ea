"""Times `awsrel-pg transform` against the least that any copy costs: CREATE TABLE AS of every table, with its key."""

import re
import tempfile
import time
from pathlib import Path
from statistics import median

from psycopg import sql

from awsrel_pg.config import load
from awsrel_pg.db.connection import Connection, connect, resolve_schema
from awsrel_pg.db.snapshot import discover
from awsrel_pg.errors import Refused
from awsrel_pg.transform import transform
from benchmarks.estate import load_copies
from benchmarks.harness import REPEATS, Cost, awsrel, database, report_growth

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


def speed(server: str, estate: str, times: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        config = Path(directory, "benchmark.yml")
        config.write_text(CONFIG, encoding="utf-8")
        with database(server) as dsn:
            load_copies(dsn, 1)
            modes = {"with the checks": _allowing_repeats(dsn, config), "--like-cloudquery": ["--like-cloudquery"]}
        first = {}
        with database(server, like=estate) as dsn:
            for mode, options in modes.items():
                rounds = [_round(dsn, config, options) for _ in range(REPEATS)]
                plain = median(seconds for seconds, _, _ in rounds)
                first[mode] = sorted(cost for _, cost, _ in rounds)[REPEATS // 2]
                report_growth(f"transform {mode}, against a plain copy", first[mode].seconds, plain)
                report_growth("  over its earlier copy", median(cost.seconds for _, _, cost in rounds), plain)
        with database(server) as dsn:
            load_copies(dsn, 10 * times)
            for mode, options in modes.items():
                megabytes = _round(dsn, config, options)[1].megabytes
                report_growth(f"  memory on ten times the rows, {mode}", megabytes, first[mode].megabytes, "MiB")


def _allowing_repeats(dsn: str, config: Path) -> list[str]:
    """The config hides `account_id`, which ARNs repeat. Just those places are allowed, and all others are searched."""
    try:
        transform(load([config]), dsn=dsn, to_schema=SCHEMA, dry_run=True)
    except Refused as refusal:
        return ["--allow-repeats", ",".join(re.findall(r"^  (\S+)$", str(refusal), re.MULTILINE))]
    return []


def _round(dsn: str, config: Path, options: list[str]) -> tuple[float, Cost, Cost]:
    """The plain copy, the command, and the command again."""
    drop = sql.SQL("drop schema {} cascade").format(sql.Identifier(SCHEMA))
    with connect(dsn) as connection:
        plain = _plain_copy(connection)
        connection.execute(drop)
        first, repeated = (awsrel(dsn, "transform", str(config), "--to-schema", SCHEMA, *options) for _ in range(2))
        connection.execute(drop)
    return plain, first, repeated


def _plain_copy(connection: Connection) -> float:
    tables = discover(connection, resolve_schema(connection, None))
    connection.execute("checkpoint")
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
