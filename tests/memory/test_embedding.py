import asyncio
import sys

import pytest

from casehub.errors import InvalidInput, MemoryUnavailable
from casehub.memory import open_memory
from casehub.testing.memory_contract import fact, fill, texts
from tests.memory.embedders import TOPICS, TopicEmbedder

FACTS = [fact("Owns a puppy."), fact("Drives a truck."), fact("Likes tea.")]


@pytest.mark.parametrize(
    "earlier",
    [
        None,
        TopicEmbedder("another name", TOPICS[1::-1] + TOPICS[2:]),
        TopicEmbedder(topics=TOPICS[::-1]),
        TopicEmbedder(topics=TOPICS[1:]),
    ],
    ids=["none", "another name", "same name", "fewer dimensions"],
)
async def test_memories_are_found_by_meaning_whatever_embedder_stored_them(database, acme, earlier):
    async with open_memory(database, principal=acme, embedder=earlier) as memory:
        await fill(memory, FACTS)
    async with open_memory(database, principal=acme, embedder=TopicEmbedder()) as memory:
        assert await texts(memory, question="Any dog?", limit=1) == ["Owns a puppy."]
        assert await texts(memory, question="Any vehicle?", limit=1) == ["Drives a truck."]
        assert await texts(memory, question="Tea?", limit=1) == ["Likes tea."]


async def test_a_memory_is_embedded_once(database, acme):
    async with open_memory(database, principal=acme) as memory:
        await memory.store(FACTS[0])
    embedder = TopicEmbedder()
    for new in FACTS[1:]:
        async with open_memory(database, principal=acme, embedder=embedder) as memory:
            await memory.store(new)
            await texts(memory, question="dog")
    assert [embedder.seen.count(each.text) for each in FACTS] == [1, 1, 1]


async def test_a_callers_embedder_needs_no_numpy(acme, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    async with open_memory("memory:", principal=acme, embedder=TopicEmbedder()) as memory:
        await fill(memory, FACTS)
        assert await texts(memory, question="dog", limit=1) == ["Owns a puppy."]


async def test_embedding_does_not_count_against_the_backends_deadline(acme, monkeypatch):
    loop = asyncio.get_running_loop()

    class TakesAnHour(TopicEmbedder):
        async def embed(self, texts):
            monkeypatch.setattr(loop, "time", lambda earlier=loop.time: earlier() + 3600)
            return super().embed(texts)

    async with open_memory("memory:", principal=acme, embedder=TakesAnHour()) as memory:
        assert await memory.store(fact())


@pytest.mark.parametrize("answer", [None, [], [[]], [[1.0]], [[float("nan"), 0, 0]], [["x"] * 3]])
async def test_a_bad_vector_stores_nothing(acme, answer):
    embedder = TopicEmbedder()
    async with open_memory("memory:", principal=acme, embedder=embedder) as memory:
        embedder.embed = lambda texts: answer
        with pytest.raises(MemoryUnavailable, match="embedder"):
            await memory.store(fact())
        assert await texts(memory) == []


async def test_what_is_not_an_embedder_is_refused_at_opening(tmp_path):
    for embedder, message in [(len, "`name`"), (tmp_path, "tokenizer.json")]:
        with pytest.raises(InvalidInput, match=message):
            async with open_memory("memory:", embedder=embedder):
                pass
