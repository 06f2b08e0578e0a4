import asyncio
import traceback
from urllib.parse import urlsplit

import asyncpg
import pytest

from casehub.errors import MemoryUnavailable, StorageError
from casehub.memory import open_memory
from casehub.memory.backends.postgres import PostgresBackend
from casehub.testing.memory_contract import fact, texts
from tests.memory.embedders import TopicEmbedder


@pytest.fixture
async def db(postgres_url):
    connection = await asyncpg.connect(postgres_url)
    yield connection
    await connection.close()


def as_user(url, user, password):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{user}:{password}@{parts.hostname}:{parts.port}").geturl()


async def test_memory_keeps_to_its_own_tables_and_needs_no_pgvector(postgres_url, db, acme):
    await db.execute("CREATE SCHEMA casehub; CREATE TABLE casehub.cases ()")
    async with open_memory(postgres_url, principal=acme) as memory:
        await memory.store(fact("A refund."))
        assert await texts(memory, question="refunds") == ["A refund."]
    tables = await db.fetch("SELECT schemaname || '.' || relname FROM pg_stat_user_tables")
    assert [name for (name,) in tables if not name.startswith("casehub.memory_")] == [
        "casehub.cases"
    ]
    assert not await db.fetch("SELECT FROM pg_extension WHERE extname = 'vector'")


async def test_a_user_who_cannot_install_pgvector_is_told_what_to_ask_for(postgres_url, db, acme):
    user = urlsplit(postgres_url).path[1:]
    await db.execute(
        f"CREATE USER {user} PASSWORD 'pw'; CREATE SCHEMA casehub AUTHORIZATION {user}"
    )
    try:
        url = as_user(postgres_url, user, "pw")
        async with open_memory(url, principal=acme, embedder=TopicEmbedder()) as memory:
            with pytest.raises(StorageError, match="CREATE EXTENSION vector"):
                await texts(memory)
        async with open_memory(url, principal=acme) as memory:
            assert await texts(memory) == []
    finally:
        await db.execute(f"DROP OWNED BY {user}; DROP USER {user}")


async def test_a_newer_schema_is_refused(postgres_url, db, acme):
    async with open_memory(postgres_url, principal=acme) as memory:
        await texts(memory)
    await db.execute("INSERT INTO casehub.memory_schema VALUES (999)")
    async with open_memory(postgres_url, principal=acme) as memory:
        with pytest.raises(StorageError, match="version 999"):
            await texts(memory)


async def test_a_batch_that_fails_midway_stores_nothing(postgres_url, db, acme):
    async with open_memory(postgres_url, principal=acme) as memory:
        await memory.store(fact("Old", key="k"))
        await db.execute("ALTER TABLE casehub.memory_facts ADD CHECK (text <> 'Bad')")
        result = await memory.store_all([fact("New", key="k"), *[fact()] * 1000, fact("Bad")])
        assert (result.stored, len(result.failures)) == ([], 1002)
        assert await texts(memory) == ["Old"]


async def test_a_wrong_password_is_not_repeated(postgres_url, acme):
    url = as_user(postgres_url, "nobody", "hunter2")
    async with open_memory(url, principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match="password authentication failed") as raised:
            await texts(memory)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


async def test_missed_deadlines_leave_memory_usable(postgres_url, db, acme):
    backend = PostgresBackend(postgres_url)
    async with open_memory(backend, principal=acme) as memory:
        await memory.store(fact("Kept"))
        async with db.transaction():
            await db.execute("LOCK casehub.memory_facts")
            backend.deadline = 0.2
            stores = [memory.store(fact("Late")) for _ in range(6)]
            errors = await asyncio.gather(*stores, return_exceptions=True)
        assert all(isinstance(error, MemoryUnavailable) for error in errors)
        backend.deadline = 10
        assert await texts(memory) == ["Kept"]


async def test_memory_comes_back_with_its_server(own_postgres, acme):
    async with open_memory(f"{own_postgres.url}?casehub.patience=0.2", principal=acme) as memory:
        await memory.store(fact("Kept"))
        await asyncio.to_thread(own_postgres.stop)
        with pytest.raises(MemoryUnavailable):
            await texts(memory)
        await asyncio.to_thread(own_postgres.start)
        assert await texts(memory) == ["Kept"]
