"""A relay in front of the tests' PostgreSQL, which breaks connections or falls silent."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self._target = urlsplit(url)
        self._marker = None
        self._tasks = set()
        self._era = 0
        self._stall_marker = None
        self.refusing = False
        self.silent = False
        """Whether new connections, too, are taken and never answered."""
        self.stalled = asyncio.Event()
        self.broken = asyncio.Event()
        self.deliver = asyncio.Event()
        self.delivered = asyncio.Event()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        login = self._target.netloc.rpartition("@")[0]
        netloc = f"{login}@127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        query = "&".join(filter(None, [self._target.query, "sslmode=disable"]))
        self.url = self._target._replace(netloc=netloc, query=query).geturl()
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def break_at(self, marker, *, then_refuse=False):
        """Hang up on the next client that sends `marker`.

        The server still has the connection, and gets the message when `deliver` is set.
        """
        self._marker, self._then_refuse = marker, then_refuse

    def hang_up(self):
        """End the present connections on both sides."""
        for task in self._tasks:
            task.cancel()

    def stall(self):
        """Keep the present connections open, and pass nothing more on them."""
        self._era += 1
        self.stalled.set()

    def stall_after(self, marker):
        """`stall` once the server has been sent the next message with `marker`."""
        self._stall_marker = marker

    def _accept(self, reader, writer):
        if self.refusing:
            writer.close()
        else:
            self._tasks.add(asyncio.create_task(self._relay(reader, writer)))

    async def _relay(self, from_client, to_client):
        target = self._target.hostname, self._target.port or 5432
        from_server, to_server = await asyncio.open_connection(*target)
        era = None if self.silent else self._era
        answering = asyncio.create_task(self._answer(from_server, to_client, era))
        try:
            while message := await from_client.read(1 << 20):
                if era != self._era:
                    continue
                if self._stall_marker and self._stall_marker in message:
                    self._stall_marker = None
                    self.stall()
                if self._marker and self._marker in message:
                    self._marker, self.refusing = None, self._then_refuse
                    answering.cancel()
                    await asyncio.wait([answering])
                    to_client.close()
                    self.broken.set()
                    await self.deliver.wait()
                    to_server.write(message)
                    with suppress(ConnectionError):
                        await from_server.read(1)
                    self.delivered.set()
                    break
                to_server.write(message)
        finally:
            answering.cancel()
            to_client.close()
            to_server.close()

    async def _answer(self, from_server, to_client, era):
        with suppress(ConnectionError):
            while answer := await from_server.read(1 << 20):
                if era == self._era:
                    to_client.write(answer)
        if era == self._era:
            to_client.close()
