"""What every command shares: its log options, and how it ends."""

import io
import os
import signal
import sys
from types import FrameType
from typing import Any, cast

import typer
from typer.core import TyperGroup

from awsrel_pg.cli.logs import log_options, logger, start_logging
from awsrel_pg.errors import AwsrelError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STOP_SECONDS = 8  # to unwind in; Docker kills after 10
SIGNALLED = 128  # as in a shell, the exit code is this plus the signal's number


class Program(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        shared = typer.Typer(add_completion=False)
        shared.command()(log_options)
        options = typer.main.get_command(shared).params
        for command in self.commands.values():
            command.params += options
        self._stopped_by: signal.Signals | None = None

    def invoke(self, ctx: Any) -> None:
        cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
        start_logging()
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._stop)
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BaseException as error:
            raise typer.Exit(self._report(error)) from None

    def _stop(self, number: int, _frame: FrameType | None) -> None:
        """Unwinds as Ctrl-C does, for which the driver cancels its query. A second signal ends the process at once."""
        self._stopped_by = signal.Signals(number)
        signal.signal(number, signal.SIG_DFL)
        # The server may not answer, and Python drops an exception that is raised in a finalizer.
        signal.signal(signal.SIGALRM, lambda *_: os._exit(self._report(KeyboardInterrupt())))
        signal.alarm(STOP_SECONDS)
        raise KeyboardInterrupt

    def _report(self, error: BaseException) -> int:
        if self._stopped_by:  # unwinding from any point can raise something else
            code = SIGNALLED + self._stopped_by
            logger.error("Stopped by %s.", self._stopped_by.name, extra={"event": "stopped", "exit_code": code})
            return code
        if isinstance(error, OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try it again at exit
            if isinstance(error, BrokenPipeError):  # the reader has had enough, as `head` does
                return SIGNALLED + signal.SIGPIPE
            error = AwsrelError(f"The system refused: {error}\nFix the cause and try again.")
        if isinstance(error, AwsrelError):
            logger.error("%s", error, extra={"event": "failed", "exit_code": error.exit_code})
            return error.exit_code
        raise error
