"""A connection to memory's SQLite file, on a thread of its own. The engine may share the file."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakSet

from casehub.errors import MemoryUnavailable, StorageError
from casehub.memory.backends.sql import pending_migrations
from casehub.threads import in_executor

T = TypeVar("T")

IN_PROCESS = ":memory:"
_PATIENCE = 30.0


class SqliteThread:
    """Opens the file on first use, and again after a fork."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._new_thread()
        with _registering:
            _threads.add(self)

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work(connection, *arguments)`."""
        return await in_executor(self._thread, self._run, work, *arguments)

    async def run_briefly(self, work: Callable[..., T], *arguments: object) -> T:
        """`run`, for work that waits for nothing and is done sooner than a thread would wake."""
        if self._connection is None or not self._lock.acquire(blocking=False):
            return await self.run(work, *arguments)
        try:
            return self._run_locked(work, *arguments)
        finally:
            self._lock.release()

    async def close(self) -> None:
        self._closed = True
        await in_executor(self._thread, self._close)
        self._thread.shutdown(wait=False)

    def _run(self, work: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            return self._run_locked(work, *arguments)

    def _run_locked(self, work: Callable[..., T], *arguments: object) -> T:
        if self._closed:
            raise MemoryUnavailable("This memory is closed.")
        try:
            self._connection = self._connection or _connect(self._path)
            return work(self._connection, *arguments)
        except sqlite3.OperationalError as error:
            raise MemoryUnavailable(f"The memory in {self._path} failed: {error}.") from None

    def _close(self) -> None:
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _new_thread(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="casehub-memory-sqlite")


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with connection:
        yield


def _connect(path: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StorageError(f"Memory needs SQLite 3.35 or later, not {sqlite3.sqlite_version}.")
    connection = None
    try:
        connection = sqlite3.connect(
            path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
        )
        # Before anything is written, so that a file that is not ours stays as it is.
        pending = pending_migrations("sqlite", _version(connection, path), path)
        _use_wal(connection)
        connection.execute("PRAGMA synchronous = FULL")
        # On macOS, fsync alone stops short of the disk.
        connection.execute("PRAGMA fullfsync = ON")
        if pending:
            with transaction(connection, write=True):
                migrate(connection, path)
    except BaseException as error:
        if connection:
            connection.close()
        if isinstance(error, sqlite3.Error) and not _is_busy(error):
            raise StorageError(f"Cannot open the memory in {path}: {error}.") from None
        raise
    return connection


def _version(connection: sqlite3.Connection, path: str) -> int:
    tables = {
        name
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        if not name.startswith("sqlite_")
    }
    if "memory_schema" in tables:
        return int(connection.execute("SELECT max(version) FROM memory_schema").fetchone()[0])
    if tables and "cases" not in tables:
        raise StorageError(f"{path} is another application's database. Give memory another file.")
    return 0


def _use_wal(connection: sqlite3.Connection) -> None:
    """Two connections that switch a new file at once are not covered by the busy timeout."""
    give_up = time.monotonic() + _PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > give_up:
                raise
        time.sleep(0.01)


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Within the caller's transaction. Another process may have got here first."""
    for number, script in pending_migrations("sqlite", _version(connection, path), path):
        # `executescript` would commit.
        statement = ""
        for line in script.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                connection.execute(statement)
                statement = ""
        connection.execute("INSERT INTO memory_schema (version) VALUES (?)", (number,))


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


# A child inherits SQLite's record of the file locks that it holds, but not the locks, and could
# then lose writes even on a new connection. So no file is open while the process forks.
_threads: WeakSet[SqliteThread] = WeakSet()
_registering = threading.Lock()
_paused: list[SqliteThread] = []


def _before_fork() -> None:
    _registering.acquire()
    _paused.extend(_threads)
    for thread in _paused:
        thread._lock.acquire()
        if thread._path != IN_PROCESS:
            thread._disconnect()


def _after_fork() -> None:
    while _paused:
        _paused.pop()._lock.release()
    _registering.release()


def _after_fork_in_child() -> None:
    while _paused:
        thread = _paused.pop()
        # A thread of the parent's may have been waiting for the old lock.
        thread._lock = threading.Lock()
        thread._new_thread()
    _registering.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork_in_child
    )
