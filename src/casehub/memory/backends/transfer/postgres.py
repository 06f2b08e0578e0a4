"""Memory's side of a copy, in PostgreSQL."""

import struct
from collections.abc import AsyncIterator, Sequence

from casehub.memory.backends import postgres_pool
from casehub.memory.backends import rows as columns
from casehub.memory.backends.postgres import restore
from casehub.memory.backends.sql import pending_migrations
from casehub.memory.backends.transfer import FACTS, VECTORS
from casehub.storage.database import Row
from casehub.storage.transfer.ends import Table
from casehub.storage.transfer.postgres import PostgresEnd


class PostgresMemories:
    def __init__(self, end: PostgresEnd) -> None:
        self._end = end
        self.count = end.count

    async def tables(self) -> list[Table]:
        if FACTS.name not in await self._end.names():
            return []
        [[version]] = await self._end.run("SELECT max(version) FROM memory_schema")
        pending_migrations("postgres", version, self._end.where)  # It refuses a newer one.
        return [FACTS, VECTORS]

    async def rows(self, table: Table) -> AsyncIterator[Sequence[Row]]:
        shared = bytes.decode if table is FACTS else _packed
        async for rows in self._end.rows(table):
            yield [(*rest, shared(last)) for *rest, last in rows]

    async def install(self, version: int) -> None:
        with self._end.failures():
            await postgres_pool.migrate(self._end.connection)

    async def add(self, table: Table, rows: Sequence[Row]) -> None:
        if table is VECTORS:
            await self._end.add(table, [(*rest, _unpacked(last)) for *rest, last in rows])
        else:
            with self._end.failures():
                await restore(self._end.connection, columns.memories(rows))

    async def complete(self) -> None:
        """Each row has come with its words."""


def _packed(vector: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(vector)}f", *vector)


def _unpacked(vector: bytes) -> Sequence[float]:
    return struct.unpack(f"<{len(vector) // 4}f", vector)
