"""Spreading the work over worker processes that share the run's snapshot.

They are plain subprocesses. A fork would inherit the connection that holds our locks, and `multiprocessing`
cannot start inside a Celery or Airflow worker, or from a script with no main guard.
"""

import logging
import math
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection as Channel
from multiprocessing.connection import Pipe
from typing import Any, TypeVar

from awsrel_pg.db.connection import Connection
from awsrel_pg.errors import AwsrelError
from awsrel_pg.job.read.plan import Plan
from awsrel_pg.job.read.selects import Selection
from awsrel_pg.job.workers.tasks import Tasks

DEFAULT_JOBS = 4
ROWS_WORTH_WORKERS = 20_000
BYTES_WORTH_WORKERS = 30_000_000
PARTS_PER_JOB = 3
BUFFERED_BYTES = 32_000_000
JOIN_SECONDS = 10

T = TypeVar("T")
Task = Callable[[Tasks, Selection], Iterator[T]]

logger = logging.getLogger(__name__)


class Pool(ExitStack):
    """The main process does the work itself when there is little of it, or when no worker gets a connection."""

    def __init__(self, connection: Connection, dsn: str, jobs: int | None) -> None:
        super().__init__()
        self._connection, self._dsn, self._jobs = connection, dsn, jobs
        self.index_file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._workers = 0
        self._has_joined: bool | None = None  # Whether any worker got a connection, once that is known.
        self._processes = self.enter_context(ExitStack())
        self._pending: queue.SimpleQueue[tuple[Task[Any], Selection] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[Any, int]] = queue.SimpleQueue()
        self._room, self._buffered = threading.Condition(), 0
        self._arrivals: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def start_for(self, rows: float, size: float) -> None:
        """Starts the workers if this much work is worth it. They import and connect while the run goes on."""
        jobs = self._jobs or (_default_jobs() if rows >= ROWS_WORTH_WORKERS or size >= BYTES_WORTH_WORKERS else 1)
        if jobs > 1 and not self._workers:
            self._workers = jobs
            ((exported,),) = self._connection.execute("select pg_catalog.pg_export_snapshot()")
            for _ in range(jobs):
                self._start_worker(exported)

    def follow(self, plan: Plan) -> Tasks:
        """Gives every process the plan, and returns the main process's own tasks."""
        self._plan, self._own_tasks = plan, self.enter_context(Tasks(self._connection, plan, self.index_file.fileno()))
        self._has_workers()
        return self._own_tasks

    def stream(self, task: Task[T], selections: Sequence[Selection]) -> Iterator[T]:
        """The task's results for all the selections, in no order. Workers begin before the first is asked for."""
        self.start_for(*work_in(self._plan, selections))
        if not self._has_workers():
            results = (result for selection in selections for result in task(self._own_tasks, selection))
            self.callback(results.close)
            return results
        parts = _divided(self._plan, selections, self._workers)
        for part in parts:
            self._pending.put((task, part))
        return self._collect(len(parts))

    def _has_workers(self) -> bool:
        if self._workers and self._has_joined is None:
            try:
                self._has_joined = any(self._arrivals.get(timeout=JOIN_SECONDS) for _ in range(self._workers))
            except queue.Empty:
                self._has_joined = False
            if not self._has_joined:
                message = "No worker got a connection, so the run goes on in one process."
                logger.warning(message, extra={"event": "no_workers"})
                self._processes.close()
        return bool(self._has_joined)

    def _collect(self, unfinished: int) -> Iterator[Any]:
        while unfinished:
            result, size = self._results.get()
            self._buffer(-size)
            if isinstance(result, Exception):
                raise result
            if result is None:
                unfinished -= 1
            else:
                yield result

    def _start_worker(self, exported: str) -> None:
        ours, theirs = Pipe()
        with theirs:
            descriptors = (theirs.fileno(), self.index_file.fileno())
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "awsrel_pg.job.workers.worker", *map(str, descriptors)],
                pass_fds=descriptors,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                process_group=0,  # Ctrl-C is for the main process, which then stops the workers
            )
        thread = threading.Thread(target=self._relay, args=(ours, exported), daemon=True)
        self._processes.callback(self._stop_worker, process)
        thread.start()

    def _stop_worker(self, process: "subprocess.Popen[bytes]") -> None:
        process.kill()
        process.communicate()
        self._pending.put(None)
        self._buffer(-sys.maxsize)

    def _relay(self, channel: "Channel[Any, Any]", exported: str) -> None:
        with channel:
            try:
                channel.send((self._dsn, exported))
                refusal = channel.recv()
            except (EOFError, OSError) as error:
                refusal = error
            self._arrivals.put(refusal is None)
            if refusal is not None:
                logger.info("A worker could not start: %s", refusal, extra={"event": "worker_refused"})
                return
            try:
                self._feed(channel)
            except (EOFError, OSError):
                died = AwsrelError("A worker process died, perhaps for lack of memory. Try fewer --jobs.")
                self._results.put((died, 0))

    def _feed(self, channel: "Channel[Any, Any]") -> None:
        has_plan = False
        while (work := self._pending.get()) is not None:
            if not has_plan:
                channel.send(self._plan)
                has_plan = True
            channel.send(work)
            result: Any = work
            while result is not None:
                data = channel.recv_bytes()
                result = pickle.loads(data)
                self._results.put((result, len(data)))
                self._buffer(len(data))

    def _buffer(self, size: int) -> None:
        """Counts bytes in or out. While too many wait for the writer, the workers wait too."""
        with self._room:
            self._buffered += size
            self._room.notify_all()
            self._room.wait_for(lambda: size <= 0 or self._buffered < BUFFERED_BYTES)


def work_in(plan: Plan, selections: Iterable[Selection]) -> tuple[float, float]:
    """About how many rows and bytes the selections hold."""
    rows = size = 0.0
    for selection in selections:
        table = plan.tables[selection.table]
        if selection.nodes is None:
            groups = set(selection.groups)
            selected = sum(sync.rows for sync in table.counting if sync.group in groups) * selection.slots.share
        else:
            selected = len(selection.nodes)
        rows += selected
        size += table.table.bytes * selected / max(table.rows, 1)
    return rows, size


def _divided(plan: Plan, selections: Sequence[Selection], jobs: int) -> list[Selection]:
    """Largest first, and none so large that the other workers would wait for it."""
    sizes = [work_in(plan, [selection])[1] for selection in selections]
    largest = max(sum(sizes) / (jobs * PARTS_PER_JOB), 1)
    parts = []
    for selection, size in zip(selections, sizes, strict=True):
        ranges = selection.slots.split(max(1, math.ceil(size / largest)))
        parts += [(size / len(ranges), selection._replace(slots=slots)) for slots in ranges]
    return [part for _, part in sorted(parts, key=lambda sized: sized[0], reverse=True)]


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(DEFAULT_JOBS, cores)
