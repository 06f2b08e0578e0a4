"""Memory's side of a copy, in SQLite."""

from collections.abc import AsyncIterator, Sequence

from casehub.memory.backends import rows as columns
from casehub.memory.backends import sqlite_file
from casehub.memory.backends.sql import pending_migrations
from casehub.memory.backends.sqlite_tables import SQL, restore
from casehub.memory.backends.transfer import FACTS, VECTORS
from casehub.storage.database import Row
from casehub.storage.transfer.ends import Table
from casehub.storage.transfer.sqlite import SqliteEnd


class SqliteMemories:
    def __init__(self, end: SqliteEnd) -> None:
        self._end = end
        self.count = end.count

    async def tables(self) -> list[Table]:
        if FACTS.name not in await self._end.names():
            return []
        [[version]] = self._end.run("SELECT max(version) FROM memory_schema")
        pending_migrations("sqlite", version, self._end.where)  # It refuses a newer one.
        return [FACTS, VECTORS]

    def rows(self, table: Table) -> AsyncIterator[Sequence[Row]]:
        return self._end.stream(SQL["memories"]) if table is FACTS else self._end.rows(table)

    async def install(self, version: int) -> None:
        with self._end.failures():
            sqlite_file.migrate(self._end.connection, self._end.where)

    async def add(self, table: Table, rows: Sequence[Row]) -> None:
        if table is VECTORS:
            await self._end.add(table, rows)
        else:
            with self._end.failures():
                restore(self._end.connection, columns.memories(rows))

    async def complete(self) -> None:
        self._end.run(SQL["rebuild_words"])
