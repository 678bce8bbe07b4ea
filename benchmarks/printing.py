"""Printing a long answer, against writing the same rows with the standard library's CSV writer."""

import csv
import os
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from awsrel_pg.cli import names
from awsrel_pg.cli.options import Format
from awsrel_pg.cli.output import print_rows
from awsrel_pg.cli.terminal import print_table
from awsrel_pg.process import tune_interpreter
from awsrel_pg.questions.session import Row
from benchmarks.harness import report_growth

ROWS_PER_COPY = 500


def speed(_server: str, _estate: str, times: int) -> None:
    rows: list[Row] = [
        {
            "table": "aws_ec2_ebs_volumes",
            "identifier": f"arn:aws:ec2:us-east-1:111122223333:volume/vol-{number:017x}",
            "name": f"data {number}",
            "account_id": "111122223333",
            "region": "us-east-1",
            "reason": "no instance has had it attached since the first sync that was read",
        }
        for number in range(times * ROWS_PER_COPY)
    ]

    def table() -> None:
        print_table([{"resource": names.thing(row), "region": row["region"], "why": row["reason"]} for row in rows])

    tune_interpreter()
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere:

        def seconds(work: Callable[[], object], columns: str = "") -> float:
            with redirect_stdout(nowhere), mock.patch.dict(os.environ, COLUMNS=columns):
                start = time.process_time()
                work()
                return time.process_time() - start

        plain = seconds(lambda: csv.DictWriter(nowhere, list(rows[0])).writerows(rows))
        cases = {
            "JSON": seconds(lambda: print_rows(rows, list(rows[0]), Format.json)),
            "CSV": seconds(lambda: print_rows(rows, list(rows[0]), Format.csv)),
            "a table in a pipe": seconds(table),
            "a wrapped table": seconds(table, "100"),
            "blocks": seconds(table, "50"),
        }
    for name, taken in cases.items():
        report_growth(f"printing {len(rows):,} rows as {name}", taken, plain)
