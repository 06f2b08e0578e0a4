"""A connection that is made when it is needed, and made again when it breaks."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from casehub.storage.postgres.connection import Connection
from casehub.storage.postgres.session import hub_session
from casehub.storage.postgres.url import Url
from casehub.storage.statements import named_statements

SQL = named_statements("casehub.storage.postgres", "statements.sql")


class Link:
    """For one user at a time. `on_connect` prepares each new connection."""

    def __init__(
        self, url: Url, on_connect: Callable[[Connection], Awaitable[None]] | None = None
    ) -> None:
        self._url = url
        self._on_connect = on_connect
        self._connection: Connection | None = None

    @property
    def is_up(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    async def connection(self) -> Connection:
        if self._connection is not None and not self._connection.is_closed():
            return self._connection
        connection = self._connection = await hub_session(self._url)
        try:
            if self._on_connect:
                await self._on_connect(connection)
        except BaseException:
            self.cut()
            raise
        return connection

    def is_broken_by(self, error: BaseException) -> bool:
        return self._connection is None or self._connection.is_broken_by(error)

    def cut(self) -> None:
        if self._connection is not None:
            self._connection.terminate()


class Outage:
    """Paces the attempts to reach a server that has gone."""

    def __init__(self, url: Url) -> None:
        self._deadline = time.monotonic() + url.patience
        self._pause = 0.0

    @property
    def is_too_long(self) -> bool:
        return time.monotonic() > self._deadline

    async def pause(self) -> None:
        await asyncio.sleep(self._pause)
        self._pause = min(2 * self._pause + 0.01, 0.5)
