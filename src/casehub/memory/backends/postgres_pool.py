"""Connections to memory's tables in PostgreSQL, which the first of them installs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TypeAlias

import asyncpg

from casehub.errors import StorageError
from casehub.memory.backends.sql import pending_migrations, statements

SQL = statements("postgres")

Connection: TypeAlias = "asyncpg.pool.PoolConnectionProxy[asyncpg.Record]"
_MOST_CONNECTIONS = 4


class PostgresPool:
    def __init__(self, url: str, *, needs_pgvector: bool) -> None:
        self._url = url
        self._needs_pgvector = needs_pgvector
        self._pool: asyncpg.Pool[asyncpg.Record] | None = None
        self._installing = asyncio.Lock()
        self._installed = False
        self.pgvector_schema: str | None = None

    @asynccontextmanager
    async def connection(self, begin: str | None = None) -> AsyncIterator[Connection]:
        """A connection, inside a transaction if `begin` is the statement that starts one."""
        if not self._installed:
            await self._install()
        async with self._connection(begin) as connection:
            yield connection

    async def close(self) -> None:
        if self._pool is not None:
            self._pool.terminate()

    @asynccontextmanager
    async def _connection(self, begin: str | None) -> AsyncIterator[Connection]:
        assert self._pool is not None
        async with self._pool.acquire() as connection:
            try:
                if begin:
                    await connection.execute(begin)
                yield connection
                if begin:
                    await connection.execute("COMMIT")
            except BaseException:
                # Hanging up rolls back too, and does not wait for a server that is silent.
                with suppress(asyncpg.InterfaceError):
                    connection.terminate()
                raise

    async def _install(self) -> None:
        async with self._installing:
            if self._installed:
                return
            if self._pool is None:
                self._pool = await asyncpg.create_pool(
                    self._url, min_size=0, max_size=_MOST_CONNECTIONS, reset=_keep_session
                )
            async with self._connection("BEGIN ISOLATION LEVEL READ COMMITTED") as connection:
                await connection.execute(SQL["lock_schema"])
                await _migrate(connection)
                if self._needs_pgvector:
                    self.pgvector_schema = await _install_pgvector(connection)
            self._installed = True


async def _keep_session(connection: object) -> None:
    """Nothing here changes a session, so the usual reset would be a wasted round trip."""


async def _migrate(connection: Connection) -> None:
    # A role that may use the schema may lack the right to create one, even "if not exists".
    if not await connection.fetchval(SQL["has_schema"]):
        await connection.execute("SAVEPOINT schema")
        try:
            await connection.execute("CREATE SCHEMA IF NOT EXISTS casehub")
        except asyncpg.UniqueViolationError:
            # The engine is creating it at this moment.
            await connection.execute("ROLLBACK TO schema")
    version = 0
    if await connection.fetchval(SQL["has_tables"]):
        version = await connection.fetchval("SELECT max(version) FROM casehub.memory_schema")
    for number, script in pending_migrations("postgres", version, "this PostgreSQL database"):
        await connection.execute(script)
        await connection.execute("INSERT INTO casehub.memory_schema VALUES ($1)", number)


async def _install_pgvector(connection: Connection) -> str:
    """Return the quoted name of the extension's schema."""
    if not await connection.fetchval(SQL["pgvector_schema"]):
        try:
            await connection.execute("CREATE EXTENSION vector")
        except (
            asyncpg.FeatureNotSupportedError,
            asyncpg.UndefinedFileError,
            asyncpg.InsufficientPrivilegeError,
        ) as error:
            raise StorageError(
                f"An embedder needs pgvector, which PostgreSQL did not install: {error.args[0]}. "
                'Have an administrator run "CREATE EXTENSION vector", or give no embedder.'
            ) from None
    return str(await connection.fetchval(SQL["pgvector_schema"]))
