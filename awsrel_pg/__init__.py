"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL. docs/python.md has the API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from awsrel_pg.errors import AwsrelError, Busy, Refused

if TYPE_CHECKING:
    from awsrel_pg.db.install import upgrade
    from awsrel_pg.db.uninstall import Removal, uninstall
    from awsrel_pg.drawing.draw import draw
    from awsrel_pg.exporting.export import Written, export
    from awsrel_pg.job.run import run
    from awsrel_pg.job.status import Status, status
    from awsrel_pg.job.summary import Summary
    from awsrel_pg.questions.ask import coverage, dangling, diff, impact, path, show, unused
    from awsrel_pg.questions.session import Answer

# Imported on first use, so that `--help` and a DAG file that only names `run` load quickly.
_HOMES = {"run": "job.run", "Summary": "job.summary", "upgrade": "db.install"}
_HOMES |= {"status": "job.status", "Status": "job.status", "uninstall": "db.uninstall", "Removal": "db.uninstall"}
_HOMES |= dict.fromkeys(["show", "impact", "path", "unused", "dangling", "diff", "coverage"], "questions.ask")
_HOMES |= {"Answer": "questions.session", "export": "exporting.export", "Written": "exporting.export"}
_HOMES |= {"draw": "drawing.draw"}

__all__ = [
    "Answer", "AwsrelError", "Busy", "Refused", "Removal", "Status", "Summary", "Written",
    "coverage", "dangling", "diff", "draw", "export", "impact", "path", "run", "show", "status", "uninstall",
    "unused", "upgrade",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
