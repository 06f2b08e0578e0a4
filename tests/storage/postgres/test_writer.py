"""Commits when connections break, and when other transactions are slow."""

import asyncio

import pytest

from casehub.errors import StorageError
from casehub.storage.database import Stale
from casehub.storage.tables.roster import NEXT_EPOCH
from tests.storage.commits import Desk, commit, job, pin, rows, statement, until

WAITERS = """
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND wait_event_type = 'Lock'
"""


async def slow_commit(database, psql, *arguments):
    """One that has written its rows, and goes no further until `psql` rolls back."""
    await psql.execute("BEGIN; INSERT INTO definitions VALUES ('gate', '', '')")
    task = asyncio.ensure_future(database.append(commit(*arguments, statements=[pin("gate")])))
    await until(lambda: waiting(database, 1))
    return task


async def waiting(database, count):
    return await rows(database, WAITERS) == [(count,)]


@pytest.mark.parametrize("statements", [[], [pin("x")]], ids=["one statement", "several"])
async def test_a_commit_whose_answer_is_lost_succeeds_once(relay, connect, statements):
    database = await connect(relay.url + "&casehub.takeover=600")
    desk = await Desk().serve(database)
    relay.break_at(b"COMMIT\0" if statements else b"marker", then_refuse=True)
    relay.deliver.set()
    lost = commit("a", data=b"marker", add_jobs=[job("a")], statements=statements)
    appending = asyncio.gather(
        database.append(lost), database.append(commit("b", epoch=2)), return_exceptions=True
    )
    await relay.delivered.wait()
    relay.refusing = False

    number, refusal = await appending
    assert isinstance(refusal, Stale)
    assert await rows(database, "SELECT case_number FROM commits") == [(number,)]
    assert await desk.next() == job("a")


async def test_a_write_whose_answer_is_lost_runs_once(relay, connect):
    database = await connect(relay.url)
    relay.break_at(b"COMMIT\0")
    relay.deliver.set()
    await database.write(NEXT_EPOCH)
    assert relay.broken.is_set()
    assert await rows(database, "SELECT epoch FROM epoch") == [(2,)]


async def test_a_commit_that_never_arrives_is_made_again(relay, connect):
    database = await connect(relay.url + "&casehub.takeover=2")
    relay.break_at(b"COMMIT\0")
    number = await database.append(commit("a", statements=[pin("x")]))
    assert relay.broken.is_set()
    assert await rows(database, "SELECT case_number FROM commits") == [(number,)]


async def test_a_commit_that_arrives_after_it_was_given_up_is_refused(relay, connect, psql):
    database = await connect(relay.url)
    relay.break_at(b"marker")
    await database.append(commit("a", data=b"marker"))
    await psql.execute("DELETE FROM commits; DELETE FROM cases")

    relay.deliver.set()
    await relay.delivered.wait()
    assert await rows(database, "SELECT id FROM cases") == []


async def test_a_long_outage_is_an_error_that_says_what_is_not_known(relay, connect):
    database = await connect(relay.url + "&casehub.patience=0.2")
    relay.break_at(b"marker", then_refuse=True)
    with pytest.raises(StorageError, match="may or may not have been stored"):
        await database.append(commit("a", data=b"marker"))
    for call in (database.append(commit("b")), rows(database, "SELECT 1")):
        with pytest.raises(StorageError, match="cannot be reached"):
            await call

    relay.refusing = False
    await database.append(commit("c"))
    assert await rows(database, "SELECT id FROM cases") == [("c",)]


async def test_a_node_whose_connections_are_ended_goes_on(database, other, psql):
    desk, heard = await Desk().serve(database), asyncio.Queue()
    await rows(database, "SELECT 1")
    database.watch(heard.put_nowait)
    await psql.execute(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'node'"
    )

    assert await heard.get() is None
    await other.append(commit("a", add_jobs=[job("a")]))
    assert await desk.next() == job("a")
    assert await rows(database, "SELECT id FROM cases") == [("a",)]
    assert await other.queue.present(["here"]) == {"here"}


async def test_the_feed_keeps_a_place_for_a_slow_commit(database, other, psql):
    slow = await slow_commit(database, psql, "slow")
    await other.append(commit("quick"))
    [quick] = await other.changes("acme", "0", 10)

    await psql.execute("ROLLBACK")
    await slow
    assert [each.case_id for each in await other.changes("acme", quick.cursor, 10)] == ["slow"]


async def test_the_next_epoch_waits_for_a_commit_under_way(database, other, db, connect, psql):
    third = await connect(db)
    slow = await slow_commit(database, psql, "slow")
    erasing = asyncio.create_task(
        other.write(NEXT_EPOCH, statement("UPDATE commits SET data = NULL"))
    )
    await until(lambda: waiting(database, 2))
    late = asyncio.ensure_future(third.append(commit("late")))
    await until(lambda: waiting(database, 3))

    await psql.execute("ROLLBACK")
    await asyncio.gather(slow, erasing)
    with pytest.raises(Stale):
        await late
    assert await rows(database, "SELECT data FROM commits") == [(None,)]


async def test_a_locked_case_holds_up_no_other(database, psql):
    number = await database.append(commit("a"))
    await psql.execute("BEGIN; SELECT FROM cases FOR UPDATE")
    locked = asyncio.ensure_future(database.append(commit("a", number, 2)))
    for id in "bc":
        await database.append(commit(id))
    assert not locked.done()

    await psql.execute("ROLLBACK")
    assert await locked == number


async def test_a_transaction_that_loses_a_deadlock_is_made_again(database, psql):
    await psql.execute("BEGIN; SET LOCAL deadlock_timeout = '1min'")
    await psql.execute("INSERT INTO definitions VALUES ('second', '', '')")
    writing = asyncio.create_task(database.write(pin("first"), pin("second")))
    await until(lambda: waiting(database, 1))
    await psql.execute("INSERT INTO definitions VALUES ('first', '', ''); ROLLBACK")
    await writing
    assert await rows(database, "SELECT count(*) FROM definitions") == [(2,)]


async def test_concurrent_commits_share_a_transaction(database):
    await asyncio.gather(*(database.append(commit(f"case{n}")) for n in range(100)))
    assert await rows(database, "SELECT count(DISTINCT xmin::text) FROM commits") == [(1,)]


async def test_deleted_commits_leave_the_feed(database, psql):
    for id in "ab":
        number = await database.append(commit(id))
    await database.write(statement("DELETE FROM commits WHERE case_number = $1", number))
    assert await psql.fetchval("SELECT count(*) FROM feed") == 1
