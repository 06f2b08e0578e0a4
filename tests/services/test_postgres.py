import asyncpg
import pytest


async def test_a_new_database_is_empty_and_can_have_vectors(pgvector_url):
    connection = await asyncpg.connect(pgvector_url)
    assert await connection.fetch("SELECT FROM pg_tables WHERE schemaname = 'public'") == []
    await connection.execute("CREATE EXTENSION vector")
    assert await connection.fetchval("SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    await connection.close()


async def test_a_server_wants_its_password_and_keeps_data_through_a_crash(own_postgres):
    own_postgres.execute("CREATE TABLE kept AS SELECT current_setting('fsync') AS fsync")
    own_postgres.restart(crash=True)
    assert own_postgres.execute("SELECT fsync FROM kept")[0]["fsync"] == "on"
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(own_postgres.url, password="wrong")
