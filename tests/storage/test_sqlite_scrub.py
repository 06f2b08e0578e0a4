import sqlite3
from contextlib import closing

import pytest

from casehub.errors import StorageError
from casehub.storage.sqlite.scrub import scrub


@pytest.fixture
def other(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cases.db", isolation_level=None)) as other:
        other.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF; CREATE TABLE notes (text);"
            "INSERT INTO notes VALUES ('kept'), ('secret'); PRAGMA wal_checkpoint;"
            "DELETE FROM notes WHERE text = 'secret'"
        )
        yield other


@pytest.fixture
def connection(tmp_path, other):
    with closing(sqlite3.connect(tmp_path / "cases.db", timeout=7)) as connection:
        yield connection


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


def test_deleted_text_leaves_the_files_while_others_are_connected(tmp_path, connection, other):
    assert b"secret" in all_bytes(tmp_path)
    scrub(connection)
    assert b"secret" not in all_bytes(tmp_path)
    assert other.execute("SELECT text FROM notes").fetchall() == [("kept",)]
    assert connection.execute("PRAGMA busy_timeout").fetchone() == (7000,)


@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"])
def test_a_scrub_that_is_held_up_says_so_and_can_be_repeated(tmp_path, connection, other, begin):
    other.execute(begin)
    other.execute("SELECT * FROM notes").fetchall()
    with pytest.raises(StorageError, match="still in the database's files"):
        scrub(connection, patience=0)
    other.execute("COMMIT")
    scrub(connection)
    assert b"secret" not in all_bytes(tmp_path)
