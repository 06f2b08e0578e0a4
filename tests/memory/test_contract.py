import socket
import sqlite3
from contextlib import closing

import asyncpg
import pytest

from casehub.memory import open_memory
from casehub.testing.memory_contract import MemoryContract
from tests.memory.backends_of_others import ListBackend, failing
from tests.memory.embedders import TopicEmbedder
from tests.services.availability import unavailable


class WithoutTables:
    """SQLite is never down, but its tables can be damaged."""

    @pytest.fixture
    async def broken_backend(self, tmp_path):
        path = tmp_path / "broken.db"
        async with open_memory(path):
            pass
        with closing(sqlite3.connect(path)) as db:
            db.execute("DROP TABLE memory_scopes")
        return path


class TestSqlite(WithoutTables, MemoryContract):
    @pytest.fixture
    def backend(self, tmp_path):
        return tmp_path / "memory.db"


class TestInProcess(WithoutTables, MemoryContract):
    @pytest.fixture
    def backend(self):
        return "memory:"


class TestInProcessWithAnEmbedder(TestInProcess):
    @pytest.fixture
    def embedder(self):
        return TopicEmbedder()


class TestPostgres(MemoryContract):
    @pytest.fixture(scope="class")
    @classmethod
    def database(cls, postgres_server):
        with postgres_server.database() as url:
            yield url

    @pytest.fixture
    async def backend(self, database):
        # Far quicker than a new database for each test.
        connection = await asyncpg.connect(database)
        await connection.execute("DROP SCHEMA IF EXISTS casehub CASCADE")
        await connection.close()
        return database

    @pytest.fixture
    def broken_backend(self):
        with socket.socket() as not_listening:
            not_listening.bind(("127.0.0.1", 0))
            yield f"postgresql://casehub:secret@127.0.0.1:{not_listening.getsockname()[1]}/casehub"


class TestPostgresWithAnEmbedder(TestPostgres):
    @pytest.fixture
    def embedder(self, postgres_server):
        if not postgres_server.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'"):
            unavailable("This PostgreSQL has no pgvector.")
        return TopicEmbedder()


class TestABlockingBackendWithNoCapabilities(MemoryContract):
    @pytest.fixture
    def backend(self):
        return ListBackend()

    @pytest.fixture
    def broken_backend(self):
        return failing(ConnectionError())
