"""A way to PostgreSQL on which connections can be dropped and stalled."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit


class Network:
    def __init__(self, url):
        self._target = urlsplit(url)
        self._flowing = {}
        """For each connection's task, whether its bytes get through."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        login = self._target.netloc.rpartition("@")[0]
        netloc = f"{login}@127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self.url = self._target._replace(netloc=netloc).geturl()
        return self

    async def __aexit__(self, *error):
        self._server.close()
        self.drop()
        await asyncio.gather(*self._flowing, return_exceptions=True)

    def drop(self):
        for connection in self._flowing:
            connection.cancel()

    def stall(self, seconds):
        """The present connections stay open and say nothing. What was sent arrives afterwards."""
        for flowing in self._flowing.values():
            flowing.clear()
            asyncio.get_running_loop().call_later(seconds, flowing.set)

    def _accept(self, reader, writer):
        flowing = asyncio.Event()
        flowing.set()
        connection = asyncio.create_task(self._relay(reader, writer, flowing))
        self._flowing[connection] = flowing
        connection.add_done_callback(self._flowing.pop)
        connection.add_done_callback(lambda _: writer.transport.abort())

    async def _relay(self, from_client, to_client, flowing):
        with suppress(OSError):
            from_server, to_server = await asyncio.open_connection(
                self._target.hostname, self._target.port
            )
            try:
                await asyncio.gather(
                    _pass_on(from_client, to_server, flowing),
                    _pass_on(from_server, to_client, flowing),
                )
            finally:
                to_server.transport.abort()


async def _pass_on(reader, writer, flowing):
    with suppress(OSError):
        while data := await reader.read(1 << 20):
            await flowing.wait()
            writer.write(data)
    await flowing.wait()
    writer.close()
