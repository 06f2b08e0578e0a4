"""One process at a time serves an address, by a lock that the OS frees at its death.

Each lock is an empty SQLite file under an exclusive transaction. That works on every platform,
keeps two hubs of one process apart, and is not inherited by a forked child.

Beside it lies a mark, which its holder removes when it lets go. So the next one knows of a death.
"""

import hashlib
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from casehub.addresses import IN_MEMORY
from casehub.errors import StorageError
from casehub.storage.sqlite.file import is_busy


class Locks:
    def __init__(self, database: str) -> None:
        self._folder = None if database == IN_MEMORY else Path(f"{database}-locks")
        self._held: dict[str, sqlite3.Connection] = {}
        self._left_by_death: set[str] = set()

    def take(self, address: str) -> bool:
        if self._folder is None:
            return True
        try:
            self._folder.mkdir(exist_ok=True)
            lock = sqlite3.connect(self._file(address), timeout=0, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"A lock cannot be made in {self._folder}: {error}.") from error
        if _blocked(lock, "PRAGMA journal_mode = OFF", "BEGIN EXCLUSIVE"):
            lock.close()
            return False
        self._held[address] = lock
        try:
            self._mark(address).touch(exist_ok=False)
        except FileExistsError:
            self._left_by_death.add(address)
        except OSError:
            pass  # A full disk is no reason to leave the address unserved.
        return True

    def was_left_by_death(self, address: str) -> bool:
        """Of an address that has been taken."""
        return address in self._left_by_death

    def is_taken(self, address: str) -> bool:
        if self._folder is None or not self._file(address).exists():
            return False
        with closing(sqlite3.connect(self._file(address), timeout=0)) as probe:
            return _blocked(probe, "PRAGMA schema_version")

    def release(self) -> None:
        while self._held:
            address, lock = self._held.popitem()
            with suppress(OSError):
                self._mark(address).unlink()
            lock.close()

    def _mark(self, address: str) -> Path:
        return self._file(address).with_suffix(".held")

    def _file(self, address: str) -> Path:
        assert self._folder
        return self._folder / hashlib.sha256(address.encode()).hexdigest()[:32]


def _blocked(lock: sqlite3.Connection, *statements: str) -> bool:
    try:
        for statement in statements:
            lock.execute(statement)
    except sqlite3.Error as error:
        if not is_busy(error):
            raise StorageError(f"A lock beside the database cannot be used: {error}.") from error
        return True
    return False
