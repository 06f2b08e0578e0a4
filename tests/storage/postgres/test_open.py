import asyncio
import secrets
from urllib.parse import urlsplit

import pytest

from casehub import open_hub
from casehub.errors import InvalidInput, StorageError
from casehub.storage.open import open_database
from tests.services.daemon import free_port
from tests.storage.commits import commit, rows, statement

SECRET = "hunter2secret"


async def refusal(url, kind):
    """The message, once neither it nor any error behind it is found to hold the password."""
    with pytest.raises(kind) as raised:
        await open_database(url)
    error = raised.value
    while error:
        assert SECRET not in f"{error!r} {error}"
        error = error.__cause__ or error.__context__
    return str(raised.value)


def as_user(url, login):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


async def test_a_wrong_password_is_not_shown(db):
    message = await refusal(as_user(db, f"stranger:{SECRET}"), StorageError)
    assert "stranger" in message and urlsplit(db).path in message


async def test_a_missing_database_is_named(db):
    url = urlsplit(db)._replace(path="/absent").geturl()
    assert '"absent" does not exist' in await refusal(url, StorageError)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:{secret}@{place}/cases",
        "postgres://{place}/cases?user=ana&password={secret}",
        "postgresql://ana:{secret}@{place}/cases?sslmode=perhaps",
        "postgresql://ana:{secret}@{place}/cases?{secret}",
    ],
)
async def test_a_server_that_is_not_there_is_named_without_the_password(url):
    place = f"127.0.0.1:{free_port()}"
    message = await refusal(url.format(secret=SECRET, place=place), StorageError)
    assert f"PostgreSQL at {place}/cases cannot be reached" in message


@pytest.mark.parametrize(
    "login", [f"ana:{SECRET}{mark}x@127.0.0.1" for mark in "/#?@"] + [f"ana:{SECRET}"]
)
async def test_a_url_that_is_ambiguous_is_not_quoted(login):
    assert "percent-encode" in await refusal(f"postgresql://{login}/cases", InvalidInput)


@pytest.mark.parametrize(
    "parameter",
    ["takeover=5", "casehub.takover=5", *(f"casehub.takeover={x}" for x in ("", 0, "nan", "5s"))],
)
async def test_a_bad_parameter_is_refused_by_name(parameter):
    url = f"postgresql://ana:{SECRET}@127.0.0.1:{free_port()}/cases?{parameter}"
    assert "casehub.takeover" in await refusal(url, InvalidInput)


async def test_a_newer_schema_is_refused_also_by_nodes_that_are_running(database, db, psql):
    await psql.execute("UPDATE schema_version SET version = 999")
    assert "schema version 999" in await refusal(db, StorageError)
    with pytest.raises(StorageError, match="upgrade casehub"):
        await database.append(commit("a"))


async def test_a_schema_that_holds_anothers_tables_is_left_as_it_was(db, psql):
    await psql.execute("CREATE SCHEMA casehub; CREATE TABLE jobs (title text)")
    assert '"jobs" already exists' in await refusal(db, StorageError)
    assert await psql.fetchval("SELECT count(*) FROM pg_tables WHERE schemaname = 'casehub'") == 1


async def test_a_role_that_owns_only_the_schema_is_enough(db, psql):
    role = f"casehub_{secrets.token_hex(8)}"
    await psql.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{SECRET}'")
    try:
        await psql.execute(f"CREATE SCHEMA casehub AUTHORIZATION {role}")
        async with open_hub(as_user(db, f"{role}:{SECRET}")) as hub:
            assert await hub.cases() == []
    finally:
        await psql.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


async def test_commits_wait_for_the_disk_even_where_the_server_would_not(db, connect):
    database = await connect(db + "&synchronous_commit=off")
    setting = "INSERT INTO definitions VALUES (current_setting('synchronous_commit'), '', '')"
    await database.write(statement(setting))
    assert await rows(database, "SELECT hash FROM definitions") == [("on",)]


async def test_closing_leaves_no_task_behind(db):
    before = asyncio.all_tasks()
    async with open_hub(db) as hub:
        await hub.cases()
    await asyncio.sleep(0)
    assert asyncio.all_tasks() == before
