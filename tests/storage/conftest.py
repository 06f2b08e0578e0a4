import pytest

from casehub.storage.open import open_database


@pytest.fixture
async def connect():
    """Opens databases, and closes them after the test."""
    opened = []

    async def connect(address):
        opened.append(await open_database(address))
        return opened[-1]

    yield connect
    for database in opened:
        await database.close()


@pytest.fixture
async def database(db, connect):
    return await connect(db)


@pytest.fixture
async def other(db, connect, database):
    """The same database, as another process has it."""
    return await connect(db)
