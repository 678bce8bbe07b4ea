"""Spreading pieces over worker processes that share the run's snapshot.

They are plain subprocesses. A fork would inherit the connection that holds our locks, and `multiprocessing`
cannot start inside a Celery or Airflow worker, or from a script with no main guard.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection as Channel
from multiprocessing.connection import Pipe
from typing import Any, TypeVar

from awsrel_pg.db.connection import Connection
from awsrel_pg.errors import AwsrelError
from awsrel_pg.job.read.plan import Piece
from awsrel_pg.job.workers.tasks import Briefing, Tasks

BUFFERED_BYTES = 32_000_000
JOIN_SECONDS = 10

T = TypeVar("T")
Task = Callable[[Tasks, Piece], Iterator[T]]

logger = logging.getLogger(__name__)


class Pool(ExitStack):
    """With one job, or when no worker gets a connection, the main process does the work itself."""

    def __init__(self, connection: Connection, dsn: str, jobs: int, index_descriptor: int) -> None:
        super().__init__()
        self._connection, self._index_descriptor = connection, index_descriptor
        self._dsn, self._workers = dsn, jobs if jobs > 1 else 0
        self._pending: queue.SimpleQueue[tuple[Task[Any], Piece] | None] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[tuple[Any, int]] = queue.SimpleQueue()
        self._room, self._buffered = threading.Condition(), 0
        self._arrivals: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._briefing: Briefing | None = None
        self._own_tasks: Tasks | None = None

    def start(self) -> None:
        """Starts the workers, which import and connect while the plan is made."""
        if self._workers:
            (exported,) = self._connection.execute("select pg_catalog.pg_export_snapshot()").fetchone() or ()
            for _ in range(self._workers):
                self._start_worker(exported)

    def brief(self, briefing: Briefing) -> None:
        self._briefing = briefing
        try:
            if any(self._arrivals.get(timeout=JOIN_SECONDS) for _ in range(self._workers)):
                return
        except queue.Empty:
            pass
        if self._workers:
            message = "No worker got a connection, so the run goes on in one process."
            logger.warning(message, extra={"event": "no_workers"})
        self.close()
        self._own_tasks = Tasks(self._connection, briefing, self._index_descriptor)

    def stream(self, task: Task[T], pieces: Sequence[Piece]) -> Iterator[T]:
        """The task's results for all pieces, in no order. Workers begin before the first is asked for."""
        if tasks := self._own_tasks:
            results = (result for piece in pieces for result in task(tasks, piece))
            self.callback(results.close)
            return results
        for piece in pieces:
            self._pending.put((task, piece))
        return self._collect(len(pieces))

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
            descriptors = (theirs.fileno(), self._index_descriptor)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "awsrel_pg.job.workers.worker", *map(str, descriptors)],
                pass_fds=descriptors,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=subprocess.PIPE,
                process_group=0,  # Ctrl-C is for the main process, which then stops the workers
            )
        thread = threading.Thread(target=self._relay, args=(ours, exported), daemon=True)
        self.callback(self._stop_worker, process)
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
        briefed = False
        while (work := self._pending.get()) is not None:
            if not briefed:
                channel.send(self._briefing)
                briefed = True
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
