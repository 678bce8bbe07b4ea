"""Running the statements in sql/queries/run on the writer's connection."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import psycopg
from psycopg import Cursor, sql

from awsrel_pg.db.connection import Connection
from awsrel_pg.db.queries import query
from awsrel_pg.db.snapshot import Row
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.settings import Scope

MAX_SHARE_BY_INDEX = 0.25

T = TypeVar("T")


def statement(name: str, scope: Scope, **values: object) -> sql.Composed:
    """Values go in as literals, which lets a file hold several statements and the planner see the scope."""
    return query(f"run/{name}").format(**scope.parameters, **values)


def execute(connection: Connection, name: str, scope: Scope, **values: object) -> Cursor[Row]:
    return connection.execute(statement(name, scope, **values))


def as_arrays(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, list[object]]:
    """Some rows as an array for each column, for `unnest`."""
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}


def is_quicker_by_index(rows: int, plan: Plan) -> bool:
    """Whether to find this many rows' edges by their ids. An id leads to its edges in every sync group."""
    groups = len({sync.group for table in plan.tables.values() for sync in table.counting})
    return rows * groups <= MAX_SHARE_BY_INDEX * sum(table.rows for table in plan.tables.values())


class Background(ExitStack):
    """Does jobs on a connection, in order, while the run goes on. Nothing else may use it until they are done."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self._jobs: list[Future[Any]] = []
        self.callback(self._cancel)

    def start(self, job: Callable[[], T]) -> Future[T]:
        self._jobs.append(started := self._thread.submit(job))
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
