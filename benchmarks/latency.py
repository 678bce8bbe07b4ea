"""A relay that delays what passes between a client and a local server, and counts the round trips."""

import asyncio
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from psycopg.conninfo import conninfo_to_dict, make_conninfo


@dataclass
class Relay:
    dsn: str
    server_socket: str
    delay: float  # in each direction
    round_trips: int = 0

    async def serve(self, client_in: asyncio.StreamReader, client_out: asyncio.StreamWriter) -> None:
        server_in, server_out = await asyncio.open_unix_connection(self.server_socket)
        last_writer = [server_out]
        await asyncio.gather(
            self._carry(client_in, server_out, last_writer, counted=False),
            self._carry(server_in, client_out, last_writer, counted=True),
        )

    async def _carry(
        self,
        source: asyncio.StreamReader,
        sink: asyncio.StreamWriter,
        last: list[asyncio.StreamWriter],
        *,
        counted: bool,
    ) -> None:
        """Only a change of direction waits, since data that flows one way is on the wire together."""
        with suppress(ConnectionError):
            while data := await source.read(1 << 20):
                if last[0] is not sink:
                    last[0] = sink
                    self.round_trips += counted
                    await asyncio.sleep(self.delay)
                sink.write(data)
                await sink.drain()
        sink.close()


@contextmanager
def delayed(dsn: str, round_trip_seconds: float) -> Iterator[Relay]:
    server, loop = conninfo_to_dict(dsn), asyncio.new_event_loop()
    name = f".s.PGSQL.{server['port']}"
    with tempfile.TemporaryDirectory() as directory:
        relay = Relay(make_conninfo(dsn, host=directory), f"{server['host']}/{name}", round_trip_seconds / 2)
        listener = loop.run_until_complete(asyncio.start_unix_server(relay.serve, f"{directory}/{name}"))
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield relay
        finally:
            loop.call_soon_threadsafe(listener.close)
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
