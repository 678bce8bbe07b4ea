"""A worker process: `python -m awsrel_pg.job.worker CHANNEL INDEX`, both open descriptors.

It ends when the channel closes, so it cannot outlive the main process for long.
"""

import gc
import sys
from contextlib import suppress
from multiprocessing.connection import Connection as Channel
from typing import Any

from awsrel_pg.db.connection import connect
from awsrel_pg.db.snapshot import snapshot
from awsrel_pg.errors import AwsrelError
from awsrel_pg.job.tasks import Tasks


def serve(channel: "Channel[Any, Any]", index_descriptor: int) -> None:
    dsn, exported = channel.recv()
    try:
        with connect(dsn) as connection, snapshot(connection, exported):
            channel.send(None)
            tasks = Tasks(connection, channel.recv(), index_descriptor)
            while True:
                task, piece = channel.recv()
                for result in task(tasks, piece):
                    channel.send(result)
                channel.send(None)
    except AwsrelError as error:
        channel.send(error)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # a scan makes many short-lived containers and almost no cycles
    with suppress(EOFError, ConnectionError):
        serve(Channel(int(sys.argv[1])), int(sys.argv[2]))
