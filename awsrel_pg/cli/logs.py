"""Writing the library's log to stderr, as text or as JSON lines, and the options that choose how."""

import json
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from awsrel_pg.cli.terminal import Span, say

logger = logging.getLogger("awsrel_pg")

_NOT_OURS = frozenset(vars(logging.makeLogRecord({})))


class LogFormat(StrEnum):
    text = "text"
    json = "json"


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        extra = {name: value for name, value in vars(record).items() if name not in _NOT_OURS}
        return json.dumps({"time": time, "level": record.levelname.lower(), **extra, "message": record.getMessage()})


class _Stderr(logging.Handler):
    """Looks sys.stderr up each time, because the progress bar replaces it to keep messages above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a closed stderr is no reason to stop a run
            if self.formatter:
                print(self.format(record), file=sys.stderr)
            else:
                self._say(record)
            sys.stderr.flush()

    def _say(self, record: logging.LogRecord) -> None:
        first, *others = record.getMessage().split("\n")
        label = Span(f"{record.levelname.capitalize()}: ", "bold red" if record.levelno >= logging.ERROR else "yellow")
        say(label if record.levelno >= logging.WARNING else None, first, file=sys.stderr)
        for line in others:  # an indented line is a listing, or text to paste, and so is not wrapped
            say(Span(line, whole=line.startswith(" ")), file=sys.stderr)


_handler = _Stderr()


def start_logging() -> None:
    _handler.setFormatter(None)
    logger.setLevel(logging.NOTSET)
    logger.addHandler(_handler)
    # The driver warns of each rollback that a lost connection prevents, and its messages can quote a row.
    logging.getLogger("psycopg").addHandler(logging.NullHandler())


def _set_verbose(verbose: bool) -> None:
    if verbose:
        logger.setLevel(logging.INFO)


def _set_format(log_format: LogFormat) -> None:
    if log_format == LogFormat.json:
        _handler.setFormatter(_Json())
        _set_verbose(True)


def log_options(
    log_format: Annotated[
        LogFormat,
        typer.Option(
            envvar="AWSREL_LOG_FORMAT",
            callback=_set_format,
            expose_value=False,
            help="How to log on stderr. json logs every event.",
        ),
    ] = LogFormat.text,
    verbose: Annotated[
        bool,
        typer.Option("--verbose", callback=_set_verbose, expose_value=False, help="Log each stage, not just warnings."),
    ] = False,
) -> None:
    """Never called: its parameters are added to every command."""
