"""A PostgreSQL database as one end of a copy."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

from casehub.case.model.jobs import ENGINE
from casehub.storage.database import Row
from casehub.storage.postgres import schema
from casehub.storage.postgres.connection import FAILURES, Connection, failure
from casehub.storage.postgres.queue import is_announced
from casehub.storage.postgres.session import copy_session
from casehub.storage.postgres.url import Url
from casehub.storage.schema import UNFINISHED
from casehub.storage.statements import named_statements
from casehub.storage.tables.registry import POSTGRES_TABLES
from casehub.storage.transfer.ends import BATCH, Table, quoted, shared_tables

_STATEMENTS = named_statements("casehub.storage.transfer", "statements.postgres.sql")
SQL = {name: statement.text for name, statement in _STATEMENTS.items()}


class PostgresEnd:
    @classmethod
    async def open(cls, address: str) -> Self:
        url = Url.parse(address)
        return cls(url, await copy_session(url))

    def __init__(self, url: Url, connection: Connection) -> None:
        self.where = url.where
        self.connection = connection
        self._url = url

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except (*FAILURES, TypeError, OverflowError) as error:
            # SQLite takes any value in any column, and the driver refuses it in these two ways.
            raise failure(self._url, "used for a copy", error) from None

    async def run(self, sql: str, *arguments: Any) -> list[Row]:
        with self.failures():
            return [tuple(row) for row in await self.connection.fetch(sql, *arguments)]

    async def stream(self, sql: str) -> AsyncIterator[Sequence[Row]]:
        connection = self.connection
        with self.failures():
            await connection.execute(f"DECLARE batches NO SCROLL CURSOR FOR {sql}")
            # It is prepared anew each time, since the columns differ from one cursor to the next.
            fetch = await connection.in_time(connection.driver.prepare(f"FETCH {BATCH} batches"))
            while rows := await connection.in_time(fetch.fetch()):
                yield [tuple(row) for row in rows]
            await connection.execute("CLOSE batches")

    async def version(self) -> int:
        with self.failures():
            return await schema.schema_version(self.connection, self.where)

    async def names(self) -> set[str]:
        return set(await self._columns())

    async def is_served(self) -> bool:
        with self.failures():
            return await is_announced(self.connection, ENGINE)

    async def take_snapshot(self) -> None:
        await self.run("ROLLBACK")
        await self.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    async def lock(self) -> None:
        with self.failures():
            schema.require_utf8(self.connection, self.where)
            await schema.lock(self.connection)

    async def mark_unfinished(self) -> None:
        with self.failures():
            await schema.create_schema(self.connection)
        await self.run(f"CREATE TABLE IF NOT EXISTS {UNFINISHED} (mark INTEGER)")
        await self.run("BEGIN")

    async def tables(self) -> list[Table]:
        return shared_tables(await self._columns())

    async def count(self, table: Table) -> int:
        return int((await self.run(SQL["count"].format(table=table.name)))[0][0])

    def rows(self, table: Table) -> AsyncIterator[Sequence[Row]]:
        origin = SQL["commits"] if table.name == "commits" else table.name
        return self.stream(SQL["rows"].format(columns=quoted(table.columns), table=origin))

    async def install(self, version: int) -> None:
        with self.failures():
            await schema.migrate(self.connection, await self.version(), version)
        await self.run("DELETE FROM epoch")

    async def add(self, table: Table, rows: Sequence[Row]) -> None:
        columns = [*table.columns[:-1], "batch"] if table.name == "commits" else [*table.columns]
        driver = self.connection.driver
        with self.failures():
            copying = driver.copy_records_to_table(table.name, records=rows, columns=columns)
            await self.connection.in_time(copying)
        if table.name == "commits":
            await self.run(SQL["publish"], [row[-1] for row in rows])

    async def complete(self) -> None:
        with self.failures():
            await schema.migrate(self.connection, await self.version(), len(schema.scripts()))

    async def counters(self) -> dict[str, int]:
        counters: dict[str, int] = {}
        for table, sequence in await self.run(SQL["sequences"], POSTGRES_TABLES):
            [[last]] = await self.run(SQL["last_value"], sequence)
            counters[table] = max(last, counters.get(table, 0))
        return counters

    async def commit(self, counters: Mapping[str, int]) -> None:
        for table, sequence in await self.run(SQL["sequences"], POSTGRES_TABLES):
            if last := counters.get(table):
                await self.run(SQL["set_value"], sequence, last)
        await self.run(f"DROP TABLE {UNFINISHED}")
        await self.run("COMMIT")

    async def close(self) -> None:
        self.connection.terminate()

    async def _columns(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for table, column in await self.run(SQL["columns"]):
            columns.setdefault(table, []).append(column)
        return columns
