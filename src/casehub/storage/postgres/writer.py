"""Group commit: what arrives while one transaction is under way shares the next.

Each transaction leaves a receipt. When the connection breaks before the answer comes, the receipt
says whether it landed, and the log says which of its commits did.

The same connection listens. So a node has heard of its own commit by the time it is acknowledged.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

import asyncpg
import msgspec
from asyncpg.prepared_stmt import PreparedStatement

from casehub.errors import StorageError
from casehub.storage.database import Commit, Stale
from casehub.storage.postgres.batch import Batch, BatchResult, Request, next_requests
from casehub.storage.postgres.connection import FAILURES, Connection, failure
from casehub.storage.postgres.lanes import Lanes
from casehub.storage.postgres.link import SQL, Link, Outage
from casehub.storage.postgres.notices import CHANNEL, Notice, read_notice
from casehub.storage.postgres.schema import install, scripts
from casehub.storage.postgres.url import Url
from casehub.storage.statements import Sql, Statement
from casehub.storage.tables import trust

logger = logging.getLogger("casehub")

_RECEIPT, _RECEIPT_PARAMETERS = SQL["receipt"].numbered()
_ADD_TRUST = trust.ADD.format(sums=SQL["trust_sums"])
_APPEND, _APPEND_PARAMETERS = (
    SQL["append"].format(receipt=SQL["receipt"], add_trust=_ADD_TRUST).numbered()
)
_MOST_PREPARED = 200
_LONGEST_PAUSE = 0.1
_CLOSING_SECONDS = 5


class Writer:
    def __init__(self, url: Url, node: UUID, lanes: Lanes, heard: Callable[[Notice], None]) -> None:
        self.place = 0
        """The latest in the feed of which this node has heard."""
        self._url = url
        self._node = node
        self._lanes = lanes
        self._heard = heard
        self._link = Link(url, self._on_connect)
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[Request] = deque()
        self._unanswered: set[asyncio.Future[Any]] = set()
        self._asked_at = 0.0
        self._wakeup = asyncio.Event()
        self._prepared: dict[Sql, PreparedStatement[asyncpg.Record]] = {}
        self._serial = 0
        self._writing: asyncio.Task[None] | None = None
        self._alarm: asyncio.TimerHandle | None = None
        self._closed = False

    async def open(self) -> None:
        await self._link.connection()
        self._writing = self._loop.create_task(self._write_for_ever())
        self._wake_regularly()

    def submit(
        self, commit: Commit | None, statements: Sequence[Statement]
    ) -> "asyncio.Future[Any]":
        """A commit's case number, once it is on disk. Cancelling does not take it back."""
        done = self._loop.create_future()
        if self._closed:
            done.set_exception(StorageError("The hub is closed."))
            return done
        self._unanswered.add(done)
        self._asked_at = time.monotonic()
        self._put(Request(commit, statements, done, self._asked_at))
        done.add_done_callback(self._unanswered.discard)
        return done

    async def close(self) -> None:
        self._closed = True
        if self._alarm:
            self._alarm.cancel()
        try:
            if self._unanswered:
                left = self._asked_at + _CLOSING_SECONDS - time.monotonic()
                await asyncio.wait(self._unanswered, timeout=left)
        finally:
            self._link.cut()
            for done in self._unanswered:
                _answer(done, StorageError("The hub was closed before the database answered."))
            if self._writing:
                self._writing.cancel()
                await asyncio.wait([self._writing])

    def _put(self, request: Request) -> None:
        self._waiting.append(request)
        self._wakeup.set()

    def _wake_regularly(self) -> None:
        self._alarm = self._loop.call_later(self._url.statement_seconds / 3, self._wake_regularly)
        self._wakeup.set()

    async def _on_connect(self, connection: Connection) -> None:
        self._prepared = {}
        if not self._writing:
            await install(connection, self._url.where)
            await connection.execute(SQL["forget_receipts"].text)
        connection.driver.add_termination_listener(lambda _: self._wakeup.set())
        await connection.in_time(connection.driver.add_listener(CHANNEL, self._hear))
        self.place = await connection.fetchval(SQL["listen"].text)
        self._heard(Notice())  # Anything may have happened while nobody listened.

    def _hear(self, connection: object, pid: int, channel: str, payload: object) -> None:
        place, notice = read_notice(str(payload))
        self.place = max(self.place, place)
        self._heard(notice)

    async def _write_for_ever(self) -> None:
        while True:
            await self._wakeup.wait()
            self._wakeup.clear()
            if self._link.is_up and not self._waiting:
                await self._check_link()
            while self._waiting or not self._link.is_up:
                connection = await self._reconnect()
                if self._waiting:
                    await self._write(connection, Batch(next_requests(self._waiting), self._lanes))
                    # Those who have just been answered get a turn to ask again.
                    await asyncio.sleep(0)

    async def _check_link(self) -> None:
        """A connection that only listens would never find out that nothing reaches it."""
        try:
            await (await self._link.connection()).execute("SELECT")
        except FAILURES:
            self._link.cut()

    async def _reconnect(self) -> Connection:
        outage = None
        while True:
            try:
                return await self._link.connection()
            except (StorageError, *FAILURES) as error:
                if not outage:
                    outage = Outage(self._url)
                    logger.warning("%s Trying again.", failure(self._url, "reached", error))
                self._fail_overdue(failure(self._url, "reached", error))
            await outage.pause()

    def _fail_overdue(self, error: StorageError, grace: float = 0) -> None:
        while self._waiting and self._is_overdue(self._waiting[0], grace):
            _answer(self._waiting.popleft().done, StorageError(*error.args))

    def _is_overdue(self, request: Request, grace: float = 0) -> bool:
        return time.monotonic() > request.made_at + self._url.patience + grace

    async def _write(self, connection: Connection, batch: Batch) -> None:
        try:
            result = await self._store(connection, batch)
        except Exception as error:
            batch.release()
            await self._recover(connection, batch.requests, error)
            return
        batch.release()
        for request in batch.requests:
            if request.commit is None:
                _answer(request.done, None)
            elif request.commit.case_id in result.busy:
                self._wait_for_case(request)
            else:
                _answer(request.done, result.numbers.get(request.commit.case_id) or Stale())
        # Last, so that those who committed have noted the new state by the time a job reads it.
        batch.start_jobs(result)

    def _wait_for_case(self, request: Request) -> None:
        if self._is_overdue(request):
            reason = "another transaction keeps the case locked"
            _answer(request.done, StorageError(f"{self._url.where} cannot be written: {reason}."))
        else:
            request.pause = min(2 * request.pause, _LONGEST_PAUSE)
            self._loop.call_later(request.pause, self._put, request)

    async def _store(self, connection: Connection, batch: Batch) -> BatchResult:
        """Raises `StorageError` if the outcome is unknown. After any other, nothing is stored."""
        self._serial += 1
        try:
            return await self._transact(connection, batch)
        except Exception as error:
            if self._link.is_broken_by(error) and (result := await self._settle(error)):
                self._lanes.look_again()
                return result
            raise

    async def _transact(self, connection: Connection, batch: Batch) -> BatchResult:
        # The server does not time out a client that pauses half way through preparing a statement,
        # so all are prepared before any lock is taken.
        first = _APPEND if batch.commits else _RECEIPT
        further = batch.further_sql
        if len(self._prepared) > _MOST_PREPARED:
            self._prepared = {}
        for sql in {first, *further} - self._prepared.keys():
            self._prepared[sql] = await connection.in_time(connection.driver.prepare(sql.text))

        if not further:
            return await self._append(connection, batch)
        await connection.execute("BEGIN")
        result = await self._append(connection, batch)
        if batch.needs_turn:
            await connection.execute(SQL["take_turn"].text)
        for sql, values in batch.runs(result):
            await connection.in_time(self._prepared[sql].executemany(values))
        await connection.execute("COMMIT")
        return result

    async def _append(self, connection: Connection, batch: Batch) -> BatchResult:
        notice = batch.notice(self._node.hex).encode()
        values = {"node": self._node, "serial": self._serial, "notice": notice}
        if not batch.commits:
            arguments = map(values.__getitem__, _RECEIPT_PARAMETERS)
            await connection.in_time(self._prepared[_RECEIPT].fetch(*arguments))
            return BatchResult({}, (), {})
        values.update(batch.columns(), schema_version=len(scripts()))
        arguments = map(values.__getitem__, _APPEND_PARAMETERS)
        appending = self._prepared[_APPEND].fetch(*arguments)
        [[numbers, busy, tickets]] = await connection.in_time(appending)
        jobs = ((batch.jobs[ordinal - 1][0], ticket) for ordinal, ticket in tickets)
        by_key = {(job.case_id, job.name): ticket for job, ticket in jobs}
        return BatchResult(msgspec.json.decode(numbers), busy, by_key)

    async def _settle(self, cause: Exception) -> BatchResult | None:
        """What became of the last transaction. None if it did not land, and now never will."""
        outage = Outage(self._url)
        while not outage.is_too_long:
            await outage.pause()
            try:
                connection = await self._link.connection()
                [[landed, batch]] = await connection.fetch(
                    SQL["void"].text, self._node, self._serial
                )
                if not landed:
                    return None
                numbers = await connection.fetch(SQL["landed"].text, batch)
                tickets = await connection.fetch(SQL["landed_tickets"].text, batch, self._node)
            except (StorageError, *FAILURES) as error:
                self._link.is_broken_by(error)
                cause = error
            else:
                by_key = {(case_id, name): ticket for case_id, name, ticket in tickets}
                return BatchResult({row[0]: row[1] for row in numbers}, (), by_key)
        raise StorageError(
            f"{failure(self._url, 'written', cause)} The connection broke during a write, "
            "which may or may not have been stored."
        )

    async def _recover(
        self, connection: Connection, requests: list[Request], error: Exception
    ) -> None:
        """Try again what may yet succeed. After a refusal, go one by one to find its cause."""
        unknown = isinstance(error, StorageError)
        slow = isinstance(error, asyncpg.QueryCanceledError)
        lost_race = isinstance(error, asyncpg.TransactionRollbackError)
        passing = connection.is_closed() or slow or lost_race
        # The time that it took to find a connection silent leaves the requests another try.
        grace = connection.seconds if isinstance(error, TimeoutError) else 0
        self._prepared = {}
        if not connection.is_closed():
            try:
                await connection.execute("ROLLBACK")
            except FAILURES:
                self._link.cut()
        for request in reversed(requests):
            if unknown or (self._is_overdue(request, grace) if passing else len(requests) == 1):
                _answer(request.done, failure(self._url, "written", error))
            else:
                request.alone = request.alone or not passing
                self._waiting.appendleft(request)
        if passing:
            cause = TimeoutError() if unknown else error
            self._fail_overdue(failure(self._url, "written", cause), grace)


def _answer(done: "asyncio.Future[Any]", outcome: object) -> None:
    if done.done():
        return
    if isinstance(outcome, Exception):
        done.set_exception(outcome)
    else:
        done.set_result(outcome)
