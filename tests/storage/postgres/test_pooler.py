"""A hub and a memory behind the real PgBouncer."""

import asyncio

import asyncpg
import pytest

from casehub import open_hub
from casehub.errors import MemoryUnavailable, StorageError
from casehub.memory import open_memory
from casehub.testing.memory_contract import fact, texts
from tests.services.pgbouncer import PgBouncer
from tests.storage.commits import Desk, commit, rows, until
from tests.storage.postgres.samples import ACME, NOTE, shout

LEFT_BEHIND = """
SELECT name FROM pg_prepared_statements
UNION ALL SELECT name FROM pg_settings WHERE setting <> reset_val AND source = 'session'
    AND name NOT IN ('application_name', 'client_encoding')
UNION ALL SELECT pg_listening_channels()
"""


async def test_in_session_mode_a_hub_runs_and_recalls_also_after_a_restart(db):
    with PgBouncer(db, pool_mode="session") as pooler:
        async with open_hub(pooler.url, definitions=[NOTE], workers=[shout]) as hub:
            await hub.memory.store(fact("Known", tenant_id="default"))
            await asyncio.to_thread(pooler.restart)
            start = {"who": "shop", "text": "hi"}
            cases = await asyncio.gather(*(hub.start("note", start) for _ in range(20)))
            for case in cases:
                view = await case.wait()
                assert view.working["loud"] == "HI"
                assert [each["text"] for each in view.episodic["memory"]] == ["Known"]


async def test_in_session_mode_nodes_hear_and_see_each_other(db, connect):
    with PgBouncer(db, pool_mode="session") as pooler:
        one, other, heard = await connect(pooler.url), await connect(pooler.url), asyncio.Queue()
        await Desk().serve(one)
        other.watch(heard.put_nowait)
        await one.append(commit("a"))
        assert await heard.get() == {"a"}
        assert await other.queue.present(["here"]) == {"here"}

        async def is_absent():
            return not await other.queue.present(["here"])

        await one.close()
        await until(is_absent)


async def test_in_session_mode_the_urls_settings_reach_the_server(db, connect):
    with PgBouncer(db, pool_mode="session") as pooler:
        database = await connect(pooler.url + "&work_mem=5MB&casehub.takeover=9&connect_timeout=9")
        assert await rows(database, "SHOW work_mem") == [("5MB",)]


@pytest.mark.parametrize("mode", ["transaction", "statement"])
@pytest.mark.parametrize("in_turn", [0, 1], ids=["last freed", "in turn"])
async def test_a_hub_refuses_shared_sessions_and_leaves_nothing_in_them(db, psql, mode, in_turn):
    with PgBouncer(db, pool_mode=mode, server_round_robin=in_turn) as pooler:
        others = [await asyncpg.connect(pooler.url, statement_cache_size=0) for _ in range(3)]
        await asyncio.gather(*(each.execute("SELECT pg_sleep(0.2)") for each in others))
        with pytest.raises(StorageError, match=f"pooler in {mode} mode.*session mode"):
            async with open_hub(pooler.url):
                pass
        for each in others:
            assert await each.fetch(LEFT_BEHIND) == []
            each.terminate()
    assert await psql.fetch("SELECT FROM pg_namespace WHERE nspname = 'casehub'") == []


async def test_a_pool_that_is_too_small_is_named(db, connect):
    with (
        PgBouncer(db, pool_mode="session", default_pool_size=1) as pooler,
        pytest.raises(StorageError, match="pooler has no second connection free"),
    ):
        await connect(pooler.url + "&casehub.patience=1")


async def test_memory_alone_works_in_transaction_mode(db):
    with PgBouncer(db, pool_mode="transaction", default_pool_size=2) as pooler:
        async with open_memory(pooler.url, principal=ACME) as memory:
            await asyncio.gather(*(memory.store(fact(f"Refund {n}", key=f"{n}")) for n in range(8)))
            found = await asyncio.gather(*(texts(memory, question="refund") for _ in range(8)))
            assert list(map(len, found)) == [8] * 8
            assert await memory.erase_entity("shop", tenant_id="acme") == 8
        other = await asyncpg.connect(pooler.url, statement_cache_size=0)
        assert await other.fetch(LEFT_BEHIND) == []
        other.terminate()


@pytest.mark.parametrize(
    ("mode", "setting", "lost"),
    [("statement", "", "transactions"), ("transaction", "&work_mem=5MB", "work_mem")],
)
async def test_memory_refuses_a_mode_that_would_lose_something(db, mode, setting, lost):
    with PgBouncer(db, pool_mode=mode) as pooler:
        async with open_memory(pooler.url + setting, principal=ACME) as memory:
            with pytest.raises(MemoryUnavailable, match=f"{mode} mode, which cannot keep {lost}"):
                await texts(memory)
