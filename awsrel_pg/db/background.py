"""Keeping a connection busy while Python does something else."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import psycopg

from awsrel_pg.db.connection import Connection

T = TypeVar("T")


class Background(ExitStack):
    """Does jobs on a connection, in order, while the run goes on. Nothing else may use it until they are done."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self._jobs: list[Future[Any]] = []
        self.callback(self._cancel)

    def start(self, job: Callable[[], T]) -> Future[T]:
        """If an earlier job fails, this one is not done, and fails with that error."""
        self._jobs.append(started := self._thread.submit(_after, self._jobs[-1:], job))
        return started

    @property
    def is_busy(self) -> bool:
        """Raises the error of a job that failed."""
        while self._jobs and self._jobs[0].done():
            self._jobs.pop(0).result()
        return bool(self._jobs)

    def wait(self) -> None:
        while self.is_busy:
            wait(self._jobs[:1])

    def _cancel(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        while running := [job for job in self._jobs if job.running()]:
            with suppress(psycopg.Error):
                self.connection.cancel_safe()
            wait(running, timeout=0.1)


def _after(earlier: list[Future[Any]], job: Callable[[], T]) -> T:
    for done in earlier:
        done.result()
    return job()
