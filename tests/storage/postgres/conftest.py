import asyncpg
import pytest

from tests.storage.postgres.relay import Relay


@pytest.fixture
def db(postgres_url):
    return f"{postgres_url}{'&' if '?' in postgres_url else '?'}application_name=node"


@pytest.fixture
async def psql(postgres_url):
    """A plain connection, as an administrator has."""
    connection = await asyncpg.connect(postgres_url, server_settings={"search_path": "casehub"})
    yield connection
    connection.terminate()


@pytest.fixture
async def relay(db):
    async with Relay(db) as relay:
        yield relay
