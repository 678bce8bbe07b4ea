"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL. docs/python.md has the API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from awsrel_pg.errors import AwsrelError, Busy, Refused

if TYPE_CHECKING:
    from awsrel_pg.graph_files.draw import draw
    from awsrel_pg.graph_files.export import Written, export
    from awsrel_pg.job.run import run
    from awsrel_pg.job.status import Status, status
    from awsrel_pg.job.summary import Summary
    from awsrel_pg.questions.ask import coverage, dangling, diff, impact, path, show, unused
    from awsrel_pg.questions.session import Answer
    from awsrel_pg.schema.install import upgrade
    from awsrel_pg.schema.uninstall import Removal, uninstall

# Imported on first use, so that `--help` and a DAG file that only names `run` load quickly.
_EXPORTS = {
    "job.run": ["run"],
    "job.status": ["Status", "status"],
    "job.summary": ["Summary"],
    "schema.install": ["upgrade"],
    "schema.uninstall": ["Removal", "uninstall"],
    "questions.ask": ["coverage", "dangling", "diff", "impact", "path", "show", "unused"],
    "questions.session": ["Answer"],
    "graph_files.export": ["Written", "export"],
    "graph_files.draw": ["draw"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = [
    "Answer", "AwsrelError", "Busy", "Refused", "Removal", "Status", "Summary", "Written",
    "coverage", "dangling", "diff", "draw", "export", "impact", "path", "run", "show", "status", "uninstall",
    "unused", "upgrade",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
