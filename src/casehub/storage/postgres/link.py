"""A connection that is made when it is needed, and made again when it breaks."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeAlias

import asyncpg

from casehub.errors import StorageError
from casehub.storage.postgres.url import Url
from casehub.storage.statements import named_statements

SQL = named_statements("casehub.storage.postgres", "statements.sql")

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)

_CONNECT_SECONDS = 10
# A peer whose machine has vanished says nothing. Each side finds out within about ten seconds.
_KEEPALIVE = {"TCP_KEEPIDLE": 4, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}
_UNACKNOWLEDGED_MILLISECONDS = 30_000
_SESSION = {
    "search_path": "casehub",
    "default_transaction_isolation": "read committed",
    "tcp_keepalives_idle": "4",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
    # Every statement is written to follow indexes. A plan is kept, and one that was made while a
    # table was empty, as the jobs often are, must still be good when it is full.
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
}


class Unreachable(StorageError):
    """No connection can be made just now."""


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
        connection = self._connection = await _connect(self._url)
        try:
            if self._on_connect:
                await self._on_connect(connection)
        except BaseException:
            self.cut()
            raise
        return connection

    def is_broken_by(self, error: BaseException) -> bool:
        """Whether the connection failed, and not the statement. If so, it is given up."""
        fatal = getattr(error, "severity_en", None) in ("FATAL", "PANIC")
        # After a failover, the old primary may come back as a standby.
        lost = OSError, asyncpg.InternalClientError, asyncpg.ReadOnlySQLTransactionError
        if fatal or isinstance(error, lost):
            self.cut()
        return not self.is_up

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


def failure(url: Url, what: str, error: BaseException) -> StorageError:
    if isinstance(error, StorageError):
        return StorageError(str(error))
    return StorageError(f"{url.where} cannot be {what}: {_reason(url, error)}.")


def _reason(url: Url, error: BaseException) -> str:
    # The server's DETAIL, which `str` adds, quotes the row.
    text = str(error.args[0] if isinstance(error, asyncpg.PostgresError) and error.args else error)
    silent = "it does not answer" if isinstance(error, TimeoutError) else type(error).__name__
    return url.hide(text).rstrip(".") or silent


class _KeptAlive(asyncpg.Connection):
    def __init__(self, protocol: Any, transport: Any, *arguments: Any, **options: Any) -> None:
        super().__init__(protocol, transport, *arguments, **options)
        wire = transport.get_extra_info("socket")
        settings = {**_KEEPALIVE, "TCP_USER_TIMEOUT": _UNACKNOWLEDGED_MILLISECONDS}
        with suppress(OSError):  # A Unix socket has no such settings, and needs none.
            wire.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in settings.items():
                if hasattr(socket, name):
                    wire.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


async def _connect(url: Url) -> Connection:
    # A paused node loses its locks well before its jobs are taken over.
    settings = {**_SESSION, "idle_in_transaction_session_timeout": f"{url.takeover * 500:.0f}"}
    if "application_name=" not in url.text:
        settings["application_name"] = "casehub"
    try:
        return await asyncpg.connect(
            url.text,
            timeout=_CONNECT_SECONDS,
            server_settings=settings,
            connection_class=_KeptAlive,
            statement_cache_size=256,
        )
    except (ValueError, OverflowError, IndexError):
        reason = "the driver refuses a part of the URL. Check the port and the parameters"
    except FAILURES as error:
        reason = _reason(url, error)
    # Raised out here, so that it has no context that could quote the URL.
    raise Unreachable(f"{url.where} cannot be reached: {reason}.")
