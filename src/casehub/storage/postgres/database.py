"""The database on PostgreSQL. A node has one connection that writes and listens, one that
looks after its jobs, and a few that read."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import Any, Self, cast
from uuid import uuid4

import asyncpg

from casehub.storage.database import Change, Commit, MalformedRow, Row, cases_in_feed, read_cursor
from casehub.storage.postgres.connection import FAILURES, Unreachable, failure
from casehub.storage.postgres.lanes import Lanes
from casehub.storage.postgres.link import SQL
from casehub.storage.postgres.notices import Notice
from casehub.storage.postgres.pool import Pool
from casehub.storage.postgres.queue import PostgresQueue
from casehub.storage.postgres.session import hub_session
from casehub.storage.postgres.url import Url
from casehub.storage.postgres.writer import Writer
from casehub.storage.statements import Sql, Statement


class PostgresDatabase:
    shared_writer = None
    out_of_reach = ("PostgreSQL's write-ahead log, and dead rows until they are vacuumed.",)

    @classmethod
    async def open(cls, url: str) -> Self:
        """A server that cannot be reached is an error at once. Later outages are waited out."""
        database = cls(Url.parse(url))
        try:
            await database._writer.open()
        except (Unreachable, *FAILURES) as error:
            refusal = failure(database._url, "opened as a casehub database", error)
        else:
            return database
        raise refusal

    def __init__(self, url: Url) -> None:
        self.address = url.text
        self._url = url
        self._node = uuid4()
        self._lanes = Lanes()
        self.queue = PostgresQueue(url, self._node, self._lanes, self.fetch)
        self._writer = Writer(url, self._node, self._lanes, self._heard)
        self._readers = Pool("hub", url, hub_session)
        self._readers.expects_server = True
        self._notify: Callable[[Collection[str] | None], None] = lambda _: None

    async def fetch(self, sql: Sql, *arguments: Any) -> Sequence[Row]:
        try:
            return await self._readers.patiently(lambda: self._read(sql, arguments))
        except asyncpg.DataCorruptedError as error:
            raise MalformedRow(str(failure(self._url, "read", error))) from None
        except FAILURES as error:
            raise failure(self._url, "read", error) from None

    async def write(self, *statements: Statement) -> None:
        await self._writer.submit(None, statements)

    def append(self, commit: Commit) -> "asyncio.Future[int]":
        return self._writer.submit(commit, commit.statements)

    def watch(self, notify: Callable[[Collection[str] | None], None]) -> None:
        self._notify = notify

    def cursor(self) -> str:
        return str(self._writer.place)

    async def changes(self, tenant: str, after: str, limit: int) -> Sequence[Change]:
        rows = await self.fetch(SQL["changes"], *read_cursor(after), tenant, limit)
        return [Change(f"{place}-{position}", *rest) for place, position, *rest in rows]

    async def changed_cases(self, after: str) -> tuple[str, Sequence[tuple[str, str]]]:
        return cases_in_feed(after, await self.fetch(SQL["changed_cases"], int(after)))

    async def scrub(self) -> None:
        """The server reuses the space when it sees fit."""

    async def close(self) -> None:
        try:
            await self.queue.stop(0)
        finally:
            self._readers.close()
            await self._writer.close()

    async def _read(self, sql: Sql, arguments: Sequence[Any]) -> Sequence[Row]:
        async with self._readers.connection() as connection:
            try:
                rows = await connection.fetch(sql.text, *arguments)
            except asyncpg.CharacterNotInRepertoireError:
                rows = await connection.fetch(sql.text, *map(_without_nul, arguments))
        return cast(Sequence[Row], rows)

    def _heard(self, notice: Notice) -> None:
        self._lanes.expect(notice.queued)
        if notice.other_jobs:
            self._lanes.look_again()
        if notice.node != self._node.hex or notice.cases is None:
            self._notify(None if notice.cases is None else set(notice.cases))


def _without_nul(value: object) -> object:
    """No stored name holds NUL, or any other control character. Asking for one finds nothing."""
    return value.replace("\0", "\1") if isinstance(value, str) else value
