"""A file is not upgraded under a process that would go on writing to it in its old format."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from casehub import StorageError, open_hub
from tests.releases.story import shown


@pytest.fixture
def db(tmp_path):
    return str(tmp_path / "cases.db")


def lock_as_the_first_release(db):
    """As each of its processes does for as long as it runs the engine's jobs."""
    file = Path(f"{db}-locks", hashlib.sha256(b"engine").hexdigest()[:32])
    file.parent.mkdir()
    lock = sqlite3.connect(file, isolation_level=None)
    lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    return closing(lock)


@pytest.mark.parametrize("release", ["format-1-unknown-keys"])
async def test_a_file_is_left_alone_until_the_old_process_has_stopped(db, told, tmp_path):
    before, link = Path(db).read_bytes(), tmp_path / "link.db"
    link.symlink_to(db)
    with lock_as_the_first_release(db), pytest.raises(StorageError, match="Stop that process"):
        async with open_hub(link):
            pass
    assert Path(db).read_bytes() == before
    async with open_hub(link) as hub:
        assert await shown(hub) == told["views"]
