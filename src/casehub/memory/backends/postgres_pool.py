"""Connections to memory's tables in PostgreSQL, which the first of them installs."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import TypeVar

import asyncpg

from casehub.errors import MemoryUnavailable, StorageError
from casehub.memory.backends.sql import pending_migrations, statements
from casehub.storage.postgres.connection import FAILURES, Connection, Unreachable
from casehub.storage.postgres.pool import Pool
from casehub.storage.postgres.session import memory_session
from casehub.storage.postgres.url import Url

T = TypeVar("T")

SQL = statements("postgres")


class PostgresPool:
    def __init__(self, url: Url, *, needs_pgvector: bool) -> None:
        self._needs_pgvector = needs_pgvector
        self._pool = Pool("memory", url, memory_session)
        self._installed = False
        self.pgvector_schema: str | None = None

    def expect_server(self) -> None:
        self._pool.expects_server = True

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            return await self._pool.patiently(attempt)
        except Unreachable as error:
            raise MemoryUnavailable(str(error)) from None

    @asynccontextmanager
    async def connection(self, begin: str | None = None) -> AsyncIterator[Connection]:
        """A connection, inside a transaction if `begin` is the statement that starts one."""
        async with self._pool.connection() as connection:
            if not self._installed:
                await self._install(connection)
            if connection.shares_session:
                # asyncpg may change a setting for a moment, and must put it back in that session.
                begin = begin or "BEGIN"
            async with _transaction(connection, begin) if begin else nullcontext():
                yield connection

    async def close(self) -> None:
        self._pool.close()

    async def _install(self, connection: Connection) -> None:
        async with _transaction(connection, "BEGIN ISOLATION LEVEL READ COMMITTED"):
            await connection.migrate(SQL["lock_schema"])
            await migrate(connection)
            if self._needs_pgvector:
                self.pgvector_schema = await _install_pgvector(connection)
        self._installed = True


@asynccontextmanager
async def _transaction(connection: Connection, begin: str) -> AsyncIterator[None]:
    try:
        await connection.execute(begin)
        yield
        await connection.execute("COMMIT")
    except FAILURES as error:
        if not connection.is_broken_by(error):
            await connection.execute("ROLLBACK")
        raise
    except BaseException:
        # Hanging up rolls back too, and does not wait for a server that is silent.
        connection.terminate()
        raise


async def migrate(connection: Connection) -> None:
    """Within the caller's transaction."""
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
        await connection.migrate(script)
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
