import pytest

from tests.server.running import running


@pytest.fixture
async def server():
    async with running(":memory:") as server:
        yield server


@pytest.fixture
async def stored_server(db):
    """For what runs the server's own SQL, and so must hold on each database."""
    async with running(db) as server:
        yield server
