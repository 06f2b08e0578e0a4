"""Opening the file: making sure that it is ours, and bringing its schema up to date."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from casehub.addresses import IN_MEMORY
from casehub.errors import StorageError
from casehub.storage.schema import UNFINISHED, migrations, refuse_newer, refuse_unfinished
from casehub.values import storable

PATIENCE = 60.0
"""Seconds to wait for another process's write."""

_APPLICATION_ID = int.from_bytes(b"case")
_WORDS = {
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    "bytes": "BLOB",
    "clustered": "WITHOUT ROWID",
}


def connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=PATIENCE, isolation_level=None, check_same_thread=False, cached_statements=256
    )


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def is_corrupt(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT


def open_for_writing(path: str, is_served: Callable[[], bool]) -> sqlite3.Connection:
    """Changes nothing in a file that it refuses. `is_served` says if a process runs its jobs."""
    try:
        if path != IN_MEMORY and Path(path).is_dir():
            raise StorageError(f"{path} is a folder, not a database file.")
        if not Path(path).parent.is_dir():
            raise StorageError(f"{path} cannot be made, since its folder does not exist.")
        connection = connect(path)
        try:
            _prepare(connection, path, is_served)
        except BaseException:
            connection.close()
            raise
    except (sqlite3.Error, OSError, UnicodeError) as error:
        problem = f"{path} cannot be opened as a casehub database: {error}."
        raise StorageError(storable(problem)) from error
    return connection


def _prepare(connection: sqlite3.Connection, path: str, is_served: Callable[[], bool]) -> None:
    connection.execute("BEGIN")
    refuse_unfinished(path, _tables(connection))
    version = schema_version(connection, path)
    connection.execute("COMMIT")
    _use_wal(connection)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone does not reach the disk.
    if version == len(scripts()):
        return
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have migrated, or begun a copy, while this one waited for the lock.
    refuse_unfinished(path, _tables(connection))
    version = schema_version(connection, path)
    # A process reads the version only as it opens the file, so it would write on in its own format.
    if 0 < version < len(scripts()) and is_served():
        raise StorageError(
            f"{path} is in use by a process of an earlier release, so it cannot be upgraded. "
            "Stop that process first."
        )
    migrate(connection, version, len(scripts()))
    connection.execute("COMMIT")


@cache
def scripts() -> list[str]:
    return migrations("sqlite", _WORDS)


def migrate(connection: sqlite3.Connection, version: int, wanted: int) -> None:
    """Within the caller's transaction."""
    for script in scripts()[version:wanted]:
        for statement in _split(script):
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {wanted}")


def schema_version(connection: sqlite3.Connection, path: str) -> int:
    [[application]] = connection.execute("PRAGMA application_id")
    [[version]] = connection.execute("PRAGMA user_version")
    if application != _APPLICATION_ID:
        # Memory may have been in the file first.
        ours = "memory_", "sqlite_", UNFINISHED
        foreign = [name for name in _tables(connection) if not name.startswith(ours)]
        if application or version or foreign:
            raise StorageError(
                f"{path} is not a casehub database: another application made it. Name another file."
            )
    refuse_newer(path, version, len(scripts()))
    return int(version)


def _tables(connection: sqlite3.Connection) -> list[str]:
    return [name for [name] in connection.execute("SELECT tbl_name FROM sqlite_master")]


def _use_wal(connection: sqlite3.Connection) -> None:
    # This one statement does not wait for a lock, so processes that start together try again.
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return


def _split(script: str) -> Iterator[str]:
    """`executescript` would commit first, and so give up the lock."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
