"""A worker process: `python -m awsrel_pg.job.workers.worker CHANNEL INDEX`, both open descriptors.

Its standard input is a pipe from the main process, and it ends when that closes, whatever it is waiting for.
"""

import logging
import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection as Channel
from typing import Any

from awsrel_pg.db.connection import connect
from awsrel_pg.db.snapshot import snapshot
from awsrel_pg.errors import AwsrelError
from awsrel_pg.job.workers.tasks import Tasks
from awsrel_pg.process import tune_interpreter


def serve(channel: "Channel[Any, Any]", index_descriptor: int) -> None:
    dsn, exported = channel.recv()
    try:
        with connect(dsn) as connection, snapshot(connection, exported):
            channel.send(None)
            tasks = Tasks(connection, channel.recv(), index_descriptor)
            while True:
                task, selection = channel.recv()
                for result in task(tasks, selection):
                    channel.send(result)
                channel.send(None)
    except AwsrelError as error:
        channel.send(error)


def _end_with_main_process() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    logging.disable()  # the main process reports failures
    threading.Thread(target=_end_with_main_process, daemon=True).start()
    tune_interpreter()
    with suppress(EOFError, ConnectionError):
        serve(Channel(int(sys.argv[1])), int(sys.argv[2]))
