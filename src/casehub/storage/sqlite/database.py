"""The database on SQLite: WAL, `synchronous=FULL`, and the jobs in the same file."""

import asyncio
import logging
import re
import sqlite3
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from itertools import count
from pathlib import Path
from typing import Any, Self

from casehub.addresses import IN_MEMORY
from casehub.case.model.jobs import ENGINE
from casehub.errors import StorageError
from casehub.storage.database import Change, Commit, MalformedRow, Row, Stale, cases_in_feed
from casehub.storage.sqlite.copied_feed import CopiedFeed
from casehub.storage.sqlite.file import connect, is_corrupt, open_for_writing
from casehub.storage.sqlite.locks import Locks
from casehub.storage.sqlite.queue import SqliteQueue
from casehub.storage.sqlite.scrub import scrub
from casehub.storage.sqlite.writer import Writer
from casehub.storage.statements import Sql, Statement, named_statements
from casehub.storage.tables import trust
from casehub.threads import in_executor

logger = logging.getLogger("casehub")

SQL = named_statements("casehub.storage.sqlite", "statements.sql")

_POLL_SECONDS = 0.02
_POLLS_PER_LOCK_ATTEMPT = 5


def _real(path: str) -> str:
    """Locks lie beside the real file, by whichever name a process has reached it."""
    return path if path == IN_MEMORY else str(Path(path).resolve())


class SqliteDatabase:
    """Reads run on the event loop: under WAL they wait for no writer."""

    out_of_reach = ()

    @classmethod
    async def open(cls, path: str) -> Self:
        def is_served() -> bool:
            return Locks(_real(path)).is_taken(ENGINE)

        connection = await in_executor(None, open_for_writing, path, is_served)
        return cls(_real(path), connection)

    def __init__(self, path: str, connection: sqlite3.Connection) -> None:
        self.address = path
        self.queue = SqliteQueue(Locks(path), self._read, self.write)
        self._connection = connection
        self._reader = connection if path == IN_MEMORY else connect(path)
        threaded = path != IN_MEMORY
        self._writer = Writer(connection, path, self._begun, self._ending, threaded=threaded)
        self.shared_writer = self._writer.submit if threaded else None
        self._accepted: list[Commit] = []
        self._unwritten: dict[int, Commit] = {}
        self._notify: Callable[[Collection[str] | None], None] = lambda _: None
        self._epoch, self._reread_epoch = 0, True
        self._data_version = 0
        self._others_wrote = False
        self._closed = False
        self._copied = CopiedFeed(self._read)
        self._told_position = int(self.cursor())
        self._told_epoch = self._read(SQL["epoch"], ())[0][0]
        self._polling = asyncio.create_task(self._poll())

    async def fetch(self, sql: Sql, *arguments: Any) -> Sequence[Row]:
        return self._read(sql, arguments)

    async def write(self, *statements: Statement) -> None:
        raises_epoch = any(sql.raises_epoch for sql, _ in statements)

        def run(connection: sqlite3.Connection) -> None:
            self._execute(connection, statements)
            if raises_epoch:
                # The next transaction reads it again, since this one may yet be rolled back.
                self._epoch, self._reread_epoch = _read_epoch(connection), True

        await self._writer.submit(run)
        if raises_epoch:
            self._notify(None)
        self._look_for_added_jobs(statements)

    def append(self, commit: Commit) -> "asyncio.Future[int]":
        stored = partial(self._committed if commit.statements else self.queue.committed, commit)
        return self._writer.submit(partial(self._append, commit), stored)

    def watch(self, notify: Callable[[Collection[str] | None], None]) -> None:
        self._notify = notify

    def cursor(self) -> str:
        return str(max(self._read(SQL["position"], ())[0][0], self._copied.last_place))

    async def changes(self, tenant: str, after: str, limit: int) -> Sequence[Change]:
        copied, position = self._copied.changes(tenant, after, limit)
        rows = self._read(SQL["changes"], (position, tenant, limit - len(copied)))
        return [*copied, *(Change(str(position), *rest) for position, *rest in rows)]

    async def changed_cases(self, after: str) -> tuple[str, Sequence[tuple[str, str]]]:
        return cases_in_feed(after, self._read(SQL["changed_cases"], (int(after),)))

    async def scrub(self) -> None:
        def rewrite() -> None:
            with closing(connect(self.address)) as connection:
                scrub(connection)

        if self.address != IN_MEMORY:
            await in_executor(None, rewrite)

    async def close(self) -> None:
        self._polling.cancel()
        await self.queue.stop(0)
        self._closed = True
        if self._reader is not self._connection:
            self._reader.close()
        await self._writer.close()

    def _committed(self, commit: Commit) -> None:
        self.queue.committed(commit)
        self._look_for_added_jobs(commit.statements)

    def _look_for_added_jobs(self, statements: Sequence[Statement]) -> None:
        if any(sql.adds_jobs for sql, _ in statements):
            with suppress(StorageError):  # The next poll looks again, and reports it.
                self.queue.wake()

    def _read(self, sql: Sql, arguments: Sequence[Any]) -> Sequence[Row]:
        if self._closed:
            raise StorageError("The hub is closed.")
        try:
            return self._reader.execute(_translated(sql.text), arguments).fetchall()
        except sqlite3.Error as error:
            if not hasattr(error, "sqlite_errorcode") and self._reader.text_factory is str:
                return self._read_damaged_text(sql, arguments)
            kind = MalformedRow if is_corrupt(error) else StorageError
            raise kind(f"{self.address} cannot be read: {error}.") from error

    def _read_damaged_text(self, sql: Sql, arguments: Sequence[Any]) -> Sequence[Row]:
        """Text that is not UTF-8 fails in Python's module, and would take all rows with it."""
        self._reader.text_factory = partial(str, encoding="utf-8", errors="replace")
        try:
            return self._read(sql, arguments)
        finally:
            self._reader.text_factory = str

    def _append(self, commit: Commit, connection: sqlite3.Connection) -> int:
        if commit.epoch != self._epoch:
            raise Stale
        execute, number = connection.execute, commit.number
        if header := commit.header:
            names = commit.case_id, commit.tenant, header.namespace, header.name
            head = commit.seq, commit.status, commit.stalled, commit.at
            rest = header.parent, header.start_key, header.start_digest, header.has_recalls
            result = execute(SQL["add_case"].text, (*names, *head, *rest, commit.recall_count))
            number = result.lastrowid or 0
        else:
            if number in self._unwritten:
                self._execute(connection, ())  # It may drop a job that is not written yet.
            advance = number, commit.expected, commit.seq, commit.at
            if commit.status_changed:
                result = execute(
                    SQL["advance_status"].text, (*advance, commit.status, commit.stalled)
                )
            else:
                result = execute(SQL["advance"].text, advance)
        if result.rowcount != 1:
            raise Stale
        self._accepted.append(commit)
        self._unwritten[number] = commit
        if commit.statements:
            self._execute(connection, commit.statements)
        return number

    def _execute(self, connection: sqlite3.Connection, statements: Sequence[Statement]) -> None:
        """First the rows of the commits accepted so far, a table at a time, which is quicker."""
        if unwritten := self._unwritten:
            commits, dropped, added = [], [], []
            for number, commit in unwritten.items():
                commits.append(
                    (number, commit.seq, commit.at, commit.outline, commit.data, commit.checksum)
                )
                for name in commit.drop_jobs:
                    dropped.append((number, name))
                for job in commit.add_jobs:
                    set_at = None if job.due < 0 else commit.at
                    added.append((number, job.name, job.address, job.due, job.tenant, set_at))
            unwritten.clear()
            connection.executemany(SQL["add_commit"].text, commits)
            connection.executemany(SQL["drop_job"].text, dropped)
            connection.executemany(SQL["add_job"].text, added)
        for sql, arguments in statements:
            connection.execute(_translated(sql.text), arguments)

    def _begun(self, connection: sqlite3.Connection) -> None:
        self._accepted.clear()
        self._unwritten.clear()
        self._look_for_others(connection)
        if self._reread_epoch:
            self._epoch, self._reread_epoch = _read_epoch(connection), False

    def _ending(self, connection: sqlite3.Connection) -> None:
        self._execute(connection, trust.statements(self._accepted))
        self._accepted.clear()

    def _look_for_others(self, connection: sqlite3.Connection) -> None:
        """A connection's `data_version` changes only when another connection commits."""
        [[version]] = connection.execute("PRAGMA data_version")
        if version != self._data_version:
            self._data_version = version
            self._others_wrote = self._reread_epoch = True

    async def _poll(self) -> None:
        for polls in count():
            try:
                if polls % _POLLS_PER_LOCK_ATTEMPT == 0:
                    await self.queue.take_free_addresses()
                self._tell_of_others()
                self.queue.poll()
            except (StorageError, sqlite3.Error) as error:
                logger.warning("Looking for work failed: %s", error)
                await asyncio.sleep(1)
            await asyncio.sleep(_POLL_SECONDS)

    def _tell_of_others(self) -> None:
        if not self._writer.busy:
            # In this order: what lies before `position` is then known to be this process's own.
            position = int(self.cursor())
            self._look_for_others(self._connection)
            if not self._others_wrote:
                self._told_position = position
        if not self._others_wrote:
            return
        self._others_wrote = False
        rows = self._read(SQL["changed"], (self._told_position,))
        if rows:
            self._told_position = rows[-1][0]
        changed = {case_id for _, case_id in rows}
        was, self._told_epoch = self._told_epoch, self._read(SQL["epoch"], ())[0][0]
        self.queue.forget(changed)
        self._notify(changed if was == self._told_epoch else None)
        self.queue.wake()


def _read_epoch(connection: sqlite3.Connection) -> int:
    return int(connection.execute(SQL["epoch"].text).fetchall()[0][0])


@lru_cache(maxsize=2048)
def _translated(sql: str) -> str:
    return re.sub(r"\$(\d+)", r"?\1", sql)
