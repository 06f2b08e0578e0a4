"""Graphiti's address, and its database or its model failing."""

import asyncio
import logging
import traceback

import pytest
from fastapi import FastAPI

from casehub.errors import InvalidInput, MemoryUnavailable
from casehub.identity import Principal
from casehub.memory import open_memory
from casehub.memory.backends.graphiti import GraphitiBackend
from casehub.testing.memory_contract import about, fact, texts
from tests.memory.remote.mem0_server import serving

ACME = Principal("svc", tenant="acme")


async def failure(operation):
    with pytest.raises(MemoryUnavailable) as caught:
        await operation
    return "".join(traceback.format_exception(caught.value))


async def test_a_url_reads_and_erases_without_models(graphiti, falkordb_url):
    async with open_memory(graphiti, principal=ACME) as memory:
        await memory.store(fact("Ana works at Acme"))
    async with open_memory(falkordb_url, principal=ACME) as memory:
        assert await texts(memory) == ["Ana works at Acme"]
        assert "Set OPENAI_API_KEY" in await failure(memory.store(fact()))
        assert await memory.erase_entity("shop", tenant_id="acme") == 1


async def test_a_url_uses_the_models_that_the_environment_names(falkordb_url, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    requests = []
    with serving(FastAPI(), requests) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
        async with open_memory(falkordb_url, principal=ACME) as memory:
            said = await failure(memory.store(fact()))
            assert await texts(memory) == []
    assert requests != [] and "hunter2" not in said + caplog.text


async def test_a_wrong_password_is_named_and_not_quoted(falkordb_server, caplog):
    caplog.set_level(logging.DEBUG)
    url = falkordb_server.url.replace(falkordb_server.password, "hunter2")
    async with open_memory(url, principal=ACME) as memory:
        said = await failure(memory.query(about()))
    assert "AuthenticationError" in said and "hunter2" not in said + caplog.text


async def test_a_database_that_comes_back_is_used_again(own_falkordb):
    async with open_memory(own_falkordb.url, principal=ACME) as memory:
        for _ in ("before the first connection", "after it"):
            own_falkordb.stop()
            assert "ConnectionError" in await failure(memory.query(about()))
            own_falkordb.start()
            assert await texts(memory) == []


async def test_a_silent_address_misses_the_deadline_and_blocks_no_loop(silent_port):
    backend = GraphitiBackend(f"graphiti+falkordb://127.0.0.1:{silent_port}", deadline=0.1)
    async with open_memory(backend, principal=ACME) as memory:
        assert "gave no answer in 0.1 s" in await failure(memory.query(about()))


async def test_a_database_that_stalls_misses_the_shorter_deadline(own_falkordb, graphiti_on):
    backend = GraphitiBackend(await graphiti_on(own_falkordb), deadline=0.1)
    own_falkordb.execute("CLIENT", "PAUSE", 600_000)
    async with open_memory(backend, principal=ACME) as memory:
        assert "gave no answer in 0.1 s" in await failure(memory.store(fact()))


async def test_many_stores_at_once_wait_for_room_in_the_database(own_falkordb, graphiti_on):
    graphiti = await graphiti_on(own_falkordb)
    # As if other processes had nearly filled its line.
    own_falkordb.execute("GRAPH.CONFIG", "SET", "MAX_QUEUED_QUERIES", 2)
    shops = [f"shop{n}" for n in range(8)]
    async with open_memory(graphiti, principal=ACME) as memory:
        await asyncio.gather(*(memory.store(fact("Ana works at Acme", entity_id=s)) for s in shops))
        assert len(await texts(memory, *shops, question="Acme")) == 8


async def test_a_server_that_is_not_falkordb_is_unavailable():
    async def babble(reader, writer):
        await reader.readline()
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(babble, "127.0.0.1", 0) as server:
        url = f"graphiti+falkordb://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with open_memory(url, principal=ACME) as memory:
            assert '"graphiti" failed' in await failure(memory.query(about()))


async def test_a_silent_model_misses_the_extraction_deadline(graphiti):
    graphiti.llm_client.before = asyncio.Event().wait
    backend = GraphitiBackend(graphiti, extraction_deadline=0.2)
    async with open_memory(backend, principal=ACME) as memory:
        assert "extracting facts in 0.2 s" in await failure(memory.store(fact()))
        graphiti.llm_client.before = None
        await memory.store(fact("Later"))
        assert await texts(memory) == ["Later"]


async def test_a_model_that_fails_leaves_the_memory_that_it_was_to_replace(graphiti):
    async def fail():
        raise RuntimeError("Incorrect API key provided: hunter2")

    async with open_memory(graphiti, principal=ACME) as memory:
        await memory.store(fact("Old", key="k"))
        graphiti.llm_client.before = fail
        said = await failure(memory.store(fact("New", key="k")))
        assert "hunter2" not in said
        assert await texts(memory) == ["Old"]


async def test_a_graphiti_that_keeps_no_text_is_refused(falkordb_server, graphiti_on):
    with pytest.raises(InvalidInput, match="store_raw_episode_content"):
        GraphitiBackend(await graphiti_on(falkordb_server, store_raw_episode_content=False))


def test_a_graphiti_on_another_database_is_refused(graphiti, monkeypatch):
    monkeypatch.setattr(graphiti, "driver", object())
    with pytest.raises(InvalidInput, match="needs a Graphiti on FalkorDB"):
        GraphitiBackend(graphiti)
    monkeypatch.undo()


@pytest.mark.parametrize(
    "rest", ["", ":hunter2@", ":hunter2/x@127.0.0.1", "127.0.0.1/graph", "127.0.0.1?p=hunter2"]
)
def test_a_bad_address_is_refused_and_not_quoted(rest):
    with pytest.raises(InvalidInput, match="Write a Graphiti address") as caught:
        GraphitiBackend(f"graphiti+falkordb://{rest}")
    assert "hunter2" not in str(caught.value) and caught.value.__context__ is None
