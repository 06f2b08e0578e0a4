"""Group commit: writes that arrive while the disk is busy share the next fsync.

Statements run on the event loop, where they take microseconds and need not fight for the GIL. Only
what can wait, the fsync or another process's lock, goes to a thread. A lone write to a fast disk
does not even do that: waking a thread and being woken by it would take as long as the fsync.
"""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeAlias

from casehub.errors import StorageError
from casehub.storage.database import Stale
from casehub.storage.sqlite.file import PATIENCE, is_busy
from casehub.threads import in_executor

Operation: TypeAlias = Callable[[sqlite3.Connection], Any]
"""May raise `Stale`, but only before it has written anything."""

_Batch: TypeAlias = list[tuple[Operation, "asyncio.Future[Any]", Callable[[], None] | None]]

_FAST_DISK_SECONDS = 0.002


class Writer:
    def __init__(
        self,
        connection: sqlite3.Connection,
        where: str,
        begun: Operation,
        ending: Operation,
        *,
        threaded: bool,
    ) -> None:
        """`begun` runs at the start of each transaction, and `ending` at its end."""
        self._connection = connection
        self._where = where
        self._begun = begun
        self._ending = ending
        self._loop = asyncio.get_running_loop()
        self._waiting: _Batch = []
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="casehub-writer", daemon=True)
        self._threaded = threaded
        self._closed = False
        self._commit_seconds = _FAST_DISK_SECONDS
        """How long the last commit took."""
        self.busy = False
        """While it is, the connection is not for anyone else to use."""
        connection.execute("PRAGMA busy_timeout = 0")
        if threaded:
            self._thread.start()

    def submit(
        self, operation: Operation, then: Callable[[], None] | None = None
    ) -> "asyncio.Future[Any]":
        """The operation's value, once it is on disk. If that succeeds `then` is called, which
        must not raise."""
        done = self._loop.create_future()
        if self._closed:
            done.set_exception(StorageError("The hub is closed."))
            return done
        self._waiting.append((operation, done, then))
        if not self.busy:
            self.busy = True
            self._loop.call_soon(self._flush)
        return done

    async def close(self) -> None:
        self._closed = True
        while self.busy:
            await asyncio.sleep(0.001)
        self._calls.put(None)
        await in_executor(None, self._connection.close)

    def _flush(self) -> None:
        batch, self._waiting = self._waiting, []
        try:
            self._connection.execute("BEGIN IMMEDIATE")
            outcomes = self._run(batch)
        except Exception as error:
            self._roll_back()
            waits = isinstance(error, sqlite3.Error) and is_busy(error)
            self._off_loop(batch, lambda: self._patiently(batch, singly=not waits))
        else:
            if len(batch) == 1 and self._commit_seconds < _FAST_DISK_SECONDS:
                self._report(batch, self._commit(outcomes))
            else:
                self._off_loop(batch, lambda: self._commit(outcomes))

    def _run(self, batch: _Batch) -> list[Any]:
        self._begun(self._connection)
        outcomes = []
        for operation, _, _ in batch:
            try:
                outcomes.append(operation(self._connection))
            except Stale as stale:
                outcomes.append(stale)
        self._ending(self._connection)
        return outcomes

    def _commit(self, outcomes: list[Any]) -> list[Any]:
        began = time.perf_counter()
        try:
            self._connection.execute("COMMIT")
        except sqlite3.Error as error:
            return self._failed(error, len(outcomes))
        self._commit_seconds = time.perf_counter() - began
        return outcomes

    def _patiently(self, batch: _Batch, *, singly: bool) -> list[Any]:
        """Wait for the lock. After a failure, go one by one so that it falls on its cause alone."""
        if singly and len(batch) > 1:
            return [self._patiently([each], singly=False)[0] for each in batch]
        try:
            self._connection.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
            try:
                self._connection.execute("BEGIN IMMEDIATE")
            finally:
                self._connection.execute("PRAGMA busy_timeout = 0")
            return self._commit(self._run(batch))
        except Exception as error:
            return self._failed(error, len(batch))

    def _failed(self, error: Exception, count: int) -> list[Any]:
        self._roll_back()
        return [StorageError(f"{self._where} cannot be written: {error}.") for _ in range(count)]

    def _roll_back(self) -> None:
        with suppress(sqlite3.Error):
            self._connection.rollback()

    def _off_loop(self, batch: _Batch, call: Callable[[], list[Any]]) -> None:
        def run_and_report() -> None:
            outcomes = call()
            with suppress(RuntimeError):  # The loop has ended without closing the hub.
                self._loop.call_soon_threadsafe(self._report, batch, outcomes)

        if self._threaded:
            self._calls.put(run_and_report)
        else:
            self._report(batch, call())

    def _report(self, batch: _Batch, outcomes: list[Any]) -> None:
        if self._waiting:
            self._loop.call_soon(self._flush)
        else:
            self.busy = False
        for (_, done, then), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                if not done.cancelled():
                    done.set_exception(outcome)
                continue
            if not done.cancelled():
                done.set_result(outcome)
            if then:
                then()

    def _serve(self) -> None:
        while call := self._calls.get():
            call()
