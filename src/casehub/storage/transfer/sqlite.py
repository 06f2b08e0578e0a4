"""A SQLite file as one end of a copy."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from casehub.case.model.jobs import ENGINE
from casehub.errors import StorageError
from casehub.storage.database import Row
from casehub.storage.schema import UNFINISHED
from casehub.storage.sqlite import file
from casehub.storage.sqlite.locks import Locks
from casehub.storage.statements import named_statements
from casehub.storage.transfer.ends import BATCH, Table, quoted, shared_tables

_STATEMENTS = named_statements("casehub.storage.transfer", "statements.sqlite.sql")
SQL = {name: statement.text for name, statement in _STATEMENTS.items()}

_PATIENCE = 5.0
_FEED = Table("copied_feed", ["position", "place"])


class SqliteEnd:
    def __init__(self, path: str, *, is_source: bool) -> None:
        self.where = path
        self._path = Path(path).resolve()
        # Only a connection that may write tidies its own side files away. But it would also move
        # into the file what a process that died has left in them.
        has_log = Path(f"{self._path}-wal").exists()
        mode = "rwc" if not is_source else "ro" if has_log else "rw"
        with self.failures():
            self.connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode={mode}", _PATIENCE, isolation_level=None, uri=True
            )
            self.connection.execute(f"PRAGMA query_only = {is_source}")
            self.connection.execute("PRAGMA fullfsync = ON")

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"{self.where} cannot be used for a copy: {error}.") from error

    def run(self, sql: str, *arguments: Any) -> list[Row]:
        with self.failures():
            return self.connection.execute(sql, arguments).fetchall()

    def run_each(self, sql: str, rows: Iterable[Row]) -> None:
        with self.failures():
            self.connection.executemany(sql, rows)

    async def stream(self, sql: str) -> AsyncIterator[Sequence[Row]]:
        with self.failures():
            cursor = self.connection.execute(sql)
            while rows := cursor.fetchmany(BATCH):
                yield rows

    async def version(self) -> int:
        with self.failures():
            return file.schema_version(self.connection, self.where)

    async def names(self) -> set[str]:
        return set(self._columns())

    async def is_served(self) -> bool:
        return Locks(str(self._path)).is_taken(ENGINE)

    async def take_snapshot(self) -> None:
        self.connection.rollback()
        self.run("BEGIN")

    async def lock(self) -> None:
        self.run("BEGIN IMMEDIATE")

    async def mark_unfinished(self) -> None:
        self.run(f"CREATE TABLE IF NOT EXISTS {UNFINISHED} (mark INTEGER)")
        self.run("COMMIT")
        await self.lock()

    async def tables(self) -> list[Table]:
        return shared_tables(self._columns())

    async def count(self, table: Table) -> int:
        return int(self.run(SQL["count"].format(table=table.name))[0][0])

    def rows(self, table: Table) -> AsyncIterator[Sequence[Row]]:
        origin = table.name
        if table.name == "commits":
            origin = SQL["copied_commits" if _FEED.name in self._columns() else "own_commits"]
        return self.stream(SQL["rows"].format(columns=quoted(table.columns), table=origin))

    async def install(self, version: int) -> None:
        with self.failures():
            file.migrate(self.connection, await self.version(), version)
        self.run(SQL["create_feed"])
        self.run("DELETE FROM epoch")

    async def add(self, table: Table, rows: Sequence[Row]) -> None:
        if table.name == "commits":
            position = table.columns.index("position")
            await self.add(_FEED, [(row[position], row[-1]) for row in rows])
            table, rows = Table(table.name, table.columns[:-1]), [row[:-1] for row in rows]
        columns, marks = quoted(table.columns), ", ".join("?" * len(table.columns))
        self.run_each(SQL["add"].format(table=table.name, columns=columns, marks=marks), rows)

    async def complete(self) -> None:
        with self.failures():
            file.migrate(self.connection, await self.version(), len(file.scripts()))
        self.run(SQL["index_feed"])
        self.run(SQL["give_jobs_tenants"])

    async def counters(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self.run(SQL["counters"])}

    async def commit(self, counters: Mapping[str, int]) -> None:
        self.run_each(SQL["drop_counter"], [[name] for name in counters])
        self.run_each(SQL["add_counter"], counters.items())
        self.run(f"DROP TABLE {UNFINISHED}")
        self.run("COMMIT")

    async def close(self) -> None:
        self.connection.close()

    def _columns(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for table, column in self.run(SQL["columns"]):
            columns.setdefault(table, []).append(column)
        return columns
