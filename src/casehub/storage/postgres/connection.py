"""One connection to PostgreSQL, on which every wait has a deadline."""

import asyncio
import os
import socket
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import asyncpg

from casehub.errors import StorageError
from casehub.storage.postgres.url import Url

T = TypeVar("T")

FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)

GRACE_SECONDS = 0.5
"""The server ends a slow statement first, which leaves no doubt about its outcome."""
_MIGRATION_FACTOR = 20
_CACHED_STATEMENTS = 256
_CONFIGURE = """
SELECT set_config(name, value, false) FROM unnest($1::text[], $2::text[]) AS given (name, value)
UNION ALL
SELECT set_config('statement_timeout', $3::integer::text, false)
WHERE extract(epoch FROM current_setting('statement_timeout')::interval) * 1000
    NOT BETWEEN 1 AND $3::integer
"""


class Unreachable(StorageError):
    """No connection can be made just now."""


class Connection:
    """A wait that passes `seconds` ends the connection, and raises `TimeoutError`."""

    def __init__(
        self, driver: "asyncpg.Connection[asyncpg.Record]", url: Url, shares_session: bool
    ) -> None:
        self.shares_session = shares_session
        """Whether a pooler gives it a session only for the length of a transaction."""
        self.driver = driver
        """Await what it gives through `in_time`."""
        self.seconds = url.statement_seconds + GRACE_SECONDS
        self._url = url

    async def in_time(self, request: Awaitable[T], seconds: float | None = None) -> T:
        # asyncpg's own time-out does not cover all of its waits.
        try:
            async with asyncio.timeout(seconds or self.seconds):
                return await request
        except TimeoutError:
            self.terminate()
            raise

    async def execute(self, sql: str, *arguments: Any) -> str:
        return await self.in_time(self.driver.execute(sql, *arguments))

    async def executemany(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        await self.in_time(self.driver.executemany(sql, rows))

    async def fetch(self, sql: str, *arguments: Any) -> list[asyncpg.Record]:
        return await self.in_time(self.driver.fetch(sql, *arguments))

    async def fetchval(self, sql: str, *arguments: Any) -> Any:
        return await self.in_time(self.driver.fetchval(sql, *arguments))

    async def migrate(self, script: str) -> None:
        """Run what may take long: a migration, or the wait for another process's."""
        seconds = self._url.statement_seconds * _MIGRATION_FACTOR
        script = f"SET LOCAL statement_timeout = {seconds * 1000:.0f}; {script}"
        await self.in_time(self.driver.execute(script), seconds + GRACE_SECONDS)

    async def configure(self, settings: Mapping[str, str]) -> None:
        """A pooler takes no settings at the start. A shorter `statement_timeout` is kept."""
        milliseconds = round(self._url.statement_seconds * 1000)
        await self.execute(_CONFIGURE, list(settings), list(settings.values()), milliseconds)

    def is_broken_by(self, error: BaseException) -> bool:
        """Whether the connection failed, and not the statement. If so, it is given up."""
        fatal = getattr(error, "severity_en", None) in ("FATAL", "PANIC")
        # After a failover, the old primary may come back as a standby.
        lost = OSError, asyncpg.InternalClientError, asyncpg.ReadOnlySQLTransactionError
        if fatal or isinstance(error, lost):
            self.terminate()
        return self.is_closed()

    def is_closed(self) -> bool:
        return self.driver.is_closed()

    def terminate(self) -> None:
        self.driver.terminate()


async def connect(url: Url, *, shares_session: bool = False) -> Connection:
    """To the first of the URL's hosts that takes it."""

    class Tuned(asyncpg.Connection):
        def __init__(self, protocol: Any, transport: Any, *arguments: Any, **options: Any) -> None:
            super().__init__(protocol, transport, *arguments, **options)
            _tune(transport.get_extra_info("socket"), url)

    for target in url.targets:
        try:
            driver = await asyncpg.connect(
                target,
                timeout=url.connect_seconds,
                connection_class=Tuned,
                statement_cache_size=0 if shares_session else _CACHED_STATEMENTS,
            )
        except (ValueError, OverflowError, IndexError, *FAILURES) as error:
            refusal = unreachable(url, error)
        else:
            return Connection(driver, url, shares_session)
    # Raised out here, so that it has no context that could quote the URL.
    raise refusal


def unreachable(url: Url, error: BaseException) -> Unreachable:
    # The error of a certificate that cannot be opened names no file.
    if isinstance(error, FileNotFoundError | PermissionError):
        for name, path in url.files.items():
            if not os.access(path, os.R_OK):
                return Unreachable(f"{url.where} cannot be reached: its {name} cannot be read.")
    if isinstance(error, FAILURES):
        return Unreachable(failure(url, "reached", error))
    return Unreachable(
        f"{url.where} cannot be reached: the driver refuses a part of the URL. "
        "Check the port and the parameters."
    )


def failure(url: Url, what: str, error: BaseException) -> StorageError:
    if isinstance(error, StorageError):
        return StorageError(str(error))
    # The server's DETAIL, which `str` adds, quotes the row.
    text = str(error.args[0] if isinstance(error, asyncpg.PostgresError) and error.args else error)
    silent = "it does not answer" if isinstance(error, TimeoutError) else type(error).__name__
    reason = url.hide(text).rstrip(".") or silent
    if isinstance(error, asyncpg.QueryCanceledError):
        reason += ". If it needs longer, raise casehub.patience in the URL"
    return StorageError(f"{url.where} cannot be {what}: {reason}.")


def _tune(wire: socket.socket, url: Url) -> None:
    with suppress(OSError):  # A Unix socket has no such settings, and needs none.
        wire.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, url.keepalives)
        for name, value in url.tcp_options.items():
            if hasattr(socket, name):
                wire.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
