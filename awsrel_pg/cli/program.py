"""The program around the commands: finding them, listing them in --help, and ending with the right exit code."""

import io
import os
import pkgutil
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import groupby
from types import FrameType, ModuleType
from typing import Any, cast

import typer
from typer.core import TyperGroup

from awsrel_pg.cli import commands
from awsrel_pg.cli.help import Command, Group, write_commands
from awsrel_pg.cli.logs import log_options, logger, start_logging
from awsrel_pg.cli.option_sets import with_option_sets
from awsrel_pg.cli.output import print_json
from awsrel_pg.errors import AwsrelError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STOP_SECONDS = 8  # to unwind in; Docker kills after 10
SIGNALLED = 128  # as in a shell, the exit code is this plus the signal's number


class Program(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._stopped_by: signal.Signals | None = None
        self._errors_as_json = False

    def list_commands(self, ctx: Any) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """Imports only the command that is asked for."""
        if cmd_name not in self.list_commands(ctx):
            self.commands = dict.fromkeys(self.list_commands(ctx), self)  # from which Typer suggests a near name
            return None
        function = getattr(_module(cmd_name), cmd_name.replace("-", "_"))
        command = _as_command(cmd_name, with_option_sets(function))
        command.params += _as_command("log-options", log_options).params
        return command

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        names = sorted(self.list_commands(ctx), key=lambda name: list(Group).index(_module(name).GROUP))
        groups = groupby(names, lambda name: _module(name).GROUP)
        write_commands(formatter, {group: [self.get_command(ctx, name) for name in some] for group, some in groups})

    def invoke(self, ctx: Any) -> None:
        self._errors_as_json = "--with-notes" in ctx.args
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
            self._print_error(f"Stopped by {self._stopped_by.name}.", code)
            return code
        if isinstance(error, OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try it again at exit
            if isinstance(error, BrokenPipeError):  # the reader has had enough, as `head` does
                return SIGNALLED + signal.SIGPIPE
            error = AwsrelError(f"The system refused: {error}\nFix the cause and try again.")
        if isinstance(error, AwsrelError):
            logger.error("%s", error, extra={"event": "failed", "exit_code": error.exit_code})
            self._print_error(str(error), error.exit_code)
            return error.exit_code
        if isinstance(error, typer.TyperException):  # bad usage, which Typer goes on to report
            self._print_error(error.format_message(), error.exit_code)
        raise error

    def _print_error(self, message: str, exit_code: int) -> None:
        if self._errors_as_json:
            print_json({"error": message, "exit_code": exit_code})


def _module(command_name: str) -> ModuleType:
    return import_module(f"{commands.__name__}.{command_name.replace('-', '_')}")


def _as_command(name: str, function: Callable[..., None]) -> Any:
    single = typer.Typer(add_completion=False, rich_markup_mode=None)
    single.command(name, cls=Command)(function)
    return typer.main.get_command(single)
