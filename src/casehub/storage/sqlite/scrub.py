"""Making deleted rows leave a SQLite file's bytes.

A delete leaves its text in free pages, in the unused parts of live pages, and in the write-ahead
log. Rewriting the file costs time in proportion to its size, so this is for erasures only.
"""

import sqlite3
import time

from casehub.errors import StorageError

_PAUSE = 0.02


def scrub(connection: sqlite3.Connection, *, patience: float = 30.0) -> None:
    """Rewrite the file and empty its log. It blocks, and must be called outside a transaction.

    Other connections may stay open. One that holds a transaction for more than `patience` seconds
    makes this raise `StorageError`; calling again then finishes the work.
    """
    give_up = time.monotonic() + patience
    [usual_wait] = connection.execute("PRAGMA busy_timeout").fetchone()
    # A checkpoint keeps writers out while it waits for a reader, so it waits in short turns.
    connection.execute("PRAGMA busy_timeout = 100")
    try:
        connection.execute("PRAGMA secure_delete = ON")
        for step in (_vacuum, _empty_log):
            while not step(connection):
                if time.monotonic() > give_up:
                    raise StorageError(
                        "The rows are deleted, but their bytes are still in the database's files, "
                        "since another connection keeps a transaction open. Erase again later."
                    )
                time.sleep(_PAUSE)
    except sqlite3.Error as error:
        raise StorageError(
            f"The rows are deleted, but the file cannot be rewritten without them: {error}. "
            "That takes free space of up to twice the file's size."
        ) from error
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual_wait:d}")


def _vacuum(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("VACUUM")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            return False
        raise
    return True


def _empty_log(connection: sqlite3.Connection) -> bool:
    busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy
