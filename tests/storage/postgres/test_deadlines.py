"""A server, or a proxy before it, that keeps its connections open and does not answer."""

import asyncio

import pytest

from casehub import open_hub
from casehub.errors import StorageError
from tests.storage.commits import Desk, commit, job, pin, rows
from tests.storage.postgres.samples import NOTE

BRIEF = "&casehub.patience=0.5"


async def errors(*calls):
    """The limit is far above the deadlines, and far below one deadline for each of many calls."""
    async with asyncio.timeout(30):
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert all(isinstance(outcome, StorageError) for outcome in outcomes), outcomes
    return " ".join(map(str, outcomes))


async def test_a_node_replaces_connections_that_fall_silent(relay, connect):
    database = await connect(relay.url + "&casehub.patience=2")
    desk = await Desk().serve(database)
    await asyncio.gather(*(rows(database, "SELECT 1") for _ in range(4)))
    relay.stall()
    later = commit("a", add_jobs=[job("a")], statements=[pin("x")])
    reads = [rows(database, "SELECT 1") for _ in range(10)]
    _, *found = await asyncio.gather(database.append(later), *reads)
    assert found == [[(1,)]] * 10
    assert await rows(database, "SELECT id FROM cases") == [("a",)]
    assert await desk.next() == job("a")


async def test_a_commit_whose_answer_never_comes_is_stored_once(relay, connect):
    database = await connect(relay.url + BRIEF)
    relay.stall_after(b"marker")
    number = await database.append(commit("a", data=b"marker"))
    assert await rows(database, "SELECT case_number FROM commits") == [(number,)]


async def test_a_node_that_only_listens_finds_out_that_it_hears_nothing(relay, connect, other):
    database, heard = await connect(relay.url + BRIEF), asyncio.Queue()
    database.watch(heard.put_nowait)
    relay.stall()
    await other.append(commit("a"))
    assert await heard.get() is None
    assert database.cursor() == other.cursor()


async def test_many_calls_to_a_silent_server_fail_together(relay, connect):
    database = await connect(relay.url + BRIEF)
    relay.silent = True
    relay.stall()
    reads = [rows(database, "SELECT 1") for _ in range(100)]
    commits = [database.append(commit(f"case{n}")) for n in range(400)]
    assert "it does not answer" in await errors(*reads, *commits)


async def test_opening_a_silent_server_fails(relay, connect):
    relay.silent = True
    assert "it does not answer" in await errors(connect(relay.url + BRIEF))


async def test_a_hub_closes_while_its_server_is_silent(relay):
    async with asyncio.timeout(30):
        url = relay.url + "&casehub.patience=600"
        async with open_hub(url, definitions=[NOTE], drain=0) as hub:
            case = await hub.start("note", {})
            relay.stall_after(b"marker")
            calls = asyncio.gather(case.signal("text", "marker"), return_exceptions=True)
            await relay.stalled.wait()
        [outcome] = await calls
    assert isinstance(outcome, StorageError)


async def test_a_lock_that_is_never_freed_fails_those_who_wait_for_it(db, connect, psql):
    database = await connect(db + BRIEF)
    await psql.execute("BEGIN; LOCK cases")
    reads = [rows(database, "SELECT id FROM cases") for _ in range(100)]
    commits = [database.append(commit(f"case{n}")) for n in range(400)]
    assert "raise casehub.patience" in await errors(*reads, *commits)

    await psql.execute("ROLLBACK")
    assert await rows(database, "SELECT id FROM cases") == []


async def test_a_case_that_stays_locked_fails_its_commit(db, connect, psql):
    database = await connect(db + BRIEF)
    number = await database.append(commit("a"))
    await psql.execute("BEGIN; SELECT FROM cases FOR UPDATE")
    assert "keeps the case locked" in await errors(database.append(commit("a", number, 2)))


@pytest.mark.parametrize(("given", "kept"), [("1500", "1500ms"), ("0", "30s"), ("1h", "30s")])
async def test_only_a_shorter_statement_timeout_is_kept(db, connect, given, kept):
    database = await connect(f"{db}&statement_timeout={given}")
    assert await rows(database, "SHOW statement_timeout") == [(kept,)]


async def test_a_migration_may_take_longer_than_a_statement(db, connect, psql):
    await psql.execute("SELECT pg_advisory_lock(1667330917, 1)")
    migrating = psql.execute("SELECT pg_sleep(3); SELECT pg_advisory_unlock_all()")
    database, _ = await asyncio.gather(connect(db + BRIEF), migrating)
    assert await rows(database, "SHOW statement_timeout") == [("2s",)]
