"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL. docs/python.md has the API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from awsrel_pg.errors import AwsrelError, Busy, Refused

if TYPE_CHECKING:
    from awsrel_pg.db.install import upgrade
    from awsrel_pg.job.run import run
    from awsrel_pg.job.summary import Summary

# Imported on first use, so that `--help` and a DAG file that only names `run` load quickly.
_HOMES = {"run": "job.run", "Summary": "job.summary", "upgrade": "db.install"}

__all__ = ["AwsrelError", "Busy", "Refused", "Summary", "run", "upgrade"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
