"""Scratch databases, and timing whole commands as users run them."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import NamedTuple

import psutil
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from awsrel_pg.db.connection import connect

REPEATS = 3
SAMPLE_SECONDS = 0.1

_numbers = count(1)


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the resident memory of the command and its workers, added up


@contextmanager
def database(server: str, *, like: str | None = None) -> Iterator[str]:
    """Yields the connection string of a new database: empty, or a copy of another."""
    name, template = f"awsrel_benchmark_{next(_numbers)}", conninfo_to_dict(like)["dbname"] if like else "template0"
    with connect(server) as connection:
        connection.execute(f"create database {name} template {template}")
        try:
            yield make_conninfo(server, dbname=name)
        finally:
            connection.execute(f"drop database {name} with (force)")


def awsrel(dsn: str, *arguments: str) -> Cost:
    with connect(dsn) as connection:
        connection.execute("checkpoint")  # so that the command does not pay for what was loaded before it
    return python("-m", "awsrel_pg", *arguments, env={"AWSREL_DSN": dsn})


def python(*arguments: str, env: dict[str, str] | None = None) -> Cost:
    peak, start = 0, time.perf_counter()
    command, environment = [sys.executable, *arguments], os.environ | (env or {})
    with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                _, notes = process.communicate(timeout=SAMPLE_SECONDS)
                break
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
    if process.returncode:
        sys.stderr.buffer.write(notes)
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return Cost(time.perf_counter() - start, peak / 2**20)


def report(case: str, figure: str, detail: str) -> None:
    print(f"{case:<50}{figure:>16}   {detail}", flush=True)


def report_speed(case: str, ours: float, baseline: float) -> None:
    report(case, f"{baseline / ours:.1f}x as fast", f"{ours:.3g} s against {baseline:.3g} s")


def report_growth(case: str, measured: float, reference: float, unit: str = "s") -> None:
    report(case, f"{measured / reference:.2f} times", f"{measured:.4g} {unit} against {reference:.4g} {unit}")
