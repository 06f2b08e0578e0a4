"""Memory in PostgreSQL waits for its server as a hub does."""

import asyncio
import itertools

import pytest

from casehub import open_hub
from casehub.commit import recall
from casehub.errors import MemoryUnavailable
from casehub.memory import open_memory
from casehub.storage.postgres.pool import Pool
from casehub.testing.memory_contract import fact, texts
from tests.memory.embedders import TopicEmbedder
from tests.services.daemon import free_port
from tests.storage.postgres.samples import ACME, NOTE


async def test_a_start_during_a_restart_recalls_although_memory_was_not_yet_used(
    own_postgres, monkeypatch
):
    monkeypatch.setattr(recall, "RECALL_SECONDS", 0.001)
    async with open_memory(own_postgres.url) as memory:
        await memory.store(fact("Known", tenant_id="default"))
    async with open_hub(own_postgres.url, definitions=[NOTE]) as hub:
        await hub.start("note", {})
        await asyncio.to_thread(own_postgres.stop)
        case, _, _ = await asyncio.gather(
            hub.start("note", {"who": "shop"}),
            hub.memory.store(fact("Meanwhile", entity_id="bank", tenant_id="default")),
            asyncio.to_thread(own_postgres.start),
        )
        episodic = (await case.view()).episodic
        assert [each["text"] for each in episodic["memory"]] == ["Known"]
        assert await hub.memory.count("bank", tenant_id="default") == 1


@pytest.mark.parametrize("arrives", [True, False])
async def test_a_write_that_breaks_at_its_commit_is_stored_once(relay, arrives):
    async with open_memory(relay.url + "&casehub.patience=2", principal=ACME) as memory:
        await texts(memory)
        relay.break_at(b"COMMIT\0")
        if arrives:
            relay.deliver.set()
        storing = asyncio.create_task(memory.store(fact("Once")))
        await relay.broken.wait()
        if not arrives:
            relay.hang_up()
        id = await storing
        assert [(each.id, each.text) async for each in memory.export(tenant_id="acme")] == [
            (id, "Once")
        ]


@pytest.mark.parametrize("embedder", [None, TopicEmbedder()], ids=["words", "meaning"])
async def test_a_search_outlasts_a_break_before_each_of_its_connections(
    pgvector_url, monkeypatch, embedder
):
    take, turns = Pool._take, itertools.count(1)

    async def broken_every_other_time(pool):
        connection = await take(pool)
        if next(turns) % 2:
            connection.terminate()
        return connection

    async with open_memory(pgvector_url, principal=ACME) as memory:
        await memory.store(fact("A refund."))
    monkeypatch.setattr(Pool, "_take", broken_every_other_time)
    async with open_memory(pgvector_url, principal=ACME, embedder=embedder) as memory:
        assert await texts(memory, question="refund") == ["A refund."]
        assert await memory.count("shop", tenant_id="acme") == 1
        assert await memory.erase_entity("shop", tenant_id="acme") == 1


async def test_memory_replaces_a_connection_that_falls_silent(relay):
    async with open_memory(relay.url + "&casehub.patience=1", principal=ACME) as memory:
        await memory.store(fact("Kept"))
        relay.stall()
        assert await texts(memory) == ["Kept"]


async def test_a_server_that_was_never_there_is_not_waited_for():
    url = f"postgresql://127.0.0.1:{free_port()}/memories?casehub.patience=600"
    async with open_memory(url, principal=ACME) as memory, asyncio.timeout(30):
        with pytest.raises(MemoryUnavailable, match="cannot be reached"):
            await texts(memory)
