"""The progress bar."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from awsrel_pg.cli.logs import logger
from awsrel_pg.cli.terminal import Screen
from awsrel_pg.progress import Step
from awsrel_pg.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[str], None]]:
    """Gives a `progress` callback. It draws only on a terminal where no log is being written, and leaves no trace."""
    if not sys.stderr.isatty() or logger.isEnabledFor(logging.INFO):
        yield lambda _message: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = BarColumn(24), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Screen(sys.stderr).console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def show(message: str) -> None:
            bar.tasks[task].total = 1.001 if isinstance(message, Step) else None  # a full bar would stop the clock
            bar.update(task, description=printable(message), completed=getattr(message, "done", 0))

        yield show
