"""A few connections that take turns, and wait out an outage: a hub's readers, and a memory's."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import asyncpg

from casehub.errors import StorageError
from casehub.storage.postgres.connection import (
    FAILURES,
    Connection,
    Unreachable,
    failure,
    unreachable,
)
from casehub.storage.postgres.link import Outage
from casehub.storage.postgres.url import Url

T = TypeVar("T")

_SIZE = 4


class _Overdue(Unreachable):
    """The caller's patience ran out while it waited for its turn."""


class Pool:
    def __init__(
        self, owner: str, url: Url, open_session: Callable[[Url], Awaitable[Connection]]
    ) -> None:
        self.expects_server = False
        """Until the server is known to be there, a failure is more likely a wrong address."""
        self._owner = owner
        self._url = url
        self._open_session = open_session
        self._turns = asyncio.Semaphore(_SIZE)
        self._idle: list[Connection] = []
        self._busy: set[Connection] = set()
        self._trouble: StorageError | None = None
        """Why the latest turn came to nothing, if the server was gone or too slow."""
        self._closed = False

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Repeat `attempt`, which uses `connection`, while the server cannot be reached."""
        outage = None
        while True:
            try:
                return await attempt()
            except Unreachable as error:
                outage = outage or Outage(self._url)
                if isinstance(error, _Overdue) or outage.is_too_long or not self.expects_server:
                    raise
            await outage.pause()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """Raises `Unreachable` if none can be made, or if it breaks while in use."""
        # Those ahead in the line may take a statement's time to find their connections silent.
        overdue_at = time.monotonic() + self._url.statement_seconds + self._url.patience
        async with self._turns:
            # Otherwise each caller in the line would wait out a deadline of its own in turn.
            if self._trouble and time.monotonic() > overdue_at:
                raise _Overdue(self._trouble)
            connection = await self._take()
            try:
                yield connection
                self._trouble = None
            except FAILURES as error:
                raise self._judge(connection, error) from None
            finally:
                self._give_back(connection)

    def close(self) -> None:
        self._closed = True
        for connection in (*self._idle, *self._busy):
            connection.terminate()

    async def _take(self) -> Connection:
        connection = None
        while not connection or connection.is_closed():
            if self._closed:
                raise StorageError(f"The {self._owner} is closed.")
            try:
                connection = self._idle.pop() if self._idle else await self._open_session(self._url)
            except Unreachable as error:
                self._trouble = error
                raise
            if self._closed:
                connection.terminate()
        self.expects_server = True
        self._busy.add(connection)
        return connection

    def _judge(self, connection: Connection, error: BaseException) -> BaseException:
        if connection.is_broken_by(error):
            self._trouble = unreachable(self._url, error)
            # What silenced one connection has likely silenced those that lie idle.
            while self._idle:
                self._idle.pop().terminate()
            return self._trouble
        slow = isinstance(error, asyncpg.QueryCanceledError)
        self._trouble = failure(self._url, "used", error) if slow else None
        return error

    def _give_back(self, connection: Connection) -> None:
        self._busy.discard(connection)
        if not connection.is_closed():
            self._idle.append(connection)
