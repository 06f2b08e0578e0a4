import gzip
import json
from pathlib import Path

import asyncpg
import pytest

from tests.releases.story import HERE


@pytest.fixture
async def told(release, db):
    """Fills `db` with what `release` stored, and gives what that release said of it."""
    kind = "postgres" if db.startswith("postgres") else "sqlite"
    stored = gzip.decompress((HERE / f"{release}.{kind}.gz").read_bytes())
    if kind == "sqlite":
        Path(db).write_bytes(stored)
    else:
        connection = await asyncpg.connect(db)
        await connection.execute(stored.decode())
        await connection.close()
    return json.loads(gzip.decompress((HERE / f"{release}.{kind}.json.gz").read_bytes()))
