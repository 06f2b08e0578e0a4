import asyncio
import threading
import traceback
from dataclasses import replace

import pytest

from casehub.errors import MemoryUnavailable
from casehub.memory import Memory, open_memory
from casehub.memory.guard import DeadlineMissed
from casehub.testing.memory_contract import NOON, fact, texts
from tests.memory.backends_of_others import ListBackend, ScriptedBackend, answering, failing

FOUND = Memory(
    id="1", entity_id="shop", domain="payments", tenant_id="acme", text="Text", created_at=NOON
)


async def never(request):
    await asyncio.Event().wait()


async def test_a_silent_backend_misses_its_deadline(acme):
    async with open_memory(ScriptedBackend(never, deadline=0.1), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match=r"no answer in 0\.1 s"):
            await texts(memory)
        with pytest.raises(MemoryUnavailable, match="no answer"):
            await memory.count("shop", tenant_id="acme")


async def test_a_backend_that_hangs_in_its_cleanup_misses_its_deadline_all_the_same(acme):
    release = asyncio.Event()

    async def stubborn(request):
        try:
            await never(request)
        finally:
            await release.wait()

    async with open_memory(ScriptedBackend(stubborn, deadline=0.1), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match="no answer"):
            await texts(memory)
    release.set()


async def test_a_blocking_backend_that_hangs_holds_up_nothing(acme):
    release = threading.Event()
    backend = ListBackend()
    backend.query = lambda query: release.wait()
    async with open_memory(backend, principal=acme) as memory:
        backend.deadline = 0.05
        with pytest.raises(MemoryUnavailable, match="no answer"):
            await texts(memory)
        backend.deadline = None
        assert await memory.store(fact())
    release.set()


async def test_a_blocking_backend_that_hangs_keeps_a_bounded_number_of_threads(acme):
    release, calls, backend = threading.Event(), threading.Semaphore(0), ListBackend()
    backend.query = lambda query: calls.release() or release.wait()
    async with open_memory(backend, principal=acme) as memory:
        backend.deadline = 0.5
        outcomes = await asyncio.gather(*(texts(memory) for _ in range(70)), return_exceptions=True)
        assert {type(each) for each in outcomes} == {DeadlineMissed}
        assert all(calls.acquire(timeout=30) for _ in range(64))
        assert not calls.acquire(timeout=0.1)
        release.set()


async def test_a_batch_stops_trying_a_silent_backend(acme):
    backend = ScriptedBackend(never, deadline=0.1)
    async with open_memory(backend, principal=acme) as memory:
        result = await memory.store_all([fact()] * 100)
    assert [failure.input_index for failure in result.failures] == list(range(100))
    assert len(backend.calls) < 8


@pytest.mark.parametrize(
    "error",
    [
        ValueError("Illegal header value hunter2"),
        OSError(111, "Refused for hunter2"),
        MemoryUnavailable("The key hunter2 was refused."),
        MemoryUnavailable("Cannot reach https://user:undeclared@memory.example/"),
        asyncio.CancelledError("hunter2"),
    ],
    ids=lambda error: type(error).__name__,
)
async def test_no_secret_leaves_with_a_failure(acme, error, caplog):
    async with open_memory(failing(error, secrets=["hunter2"]), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable) as raised:
            await texts(memory)
        [failure] = (await memory.store_all([fact()])).failures
    for seen in raised.value, failure.error:
        assert (seen.__cause__, seen.__context__) == (None, None)
        shown = "".join(traceback.format_exception(seen)) + caplog.text
        assert "hunter2" not in shown and "undeclared" not in shown


@pytest.mark.parametrize(
    "answer",
    [
        None,
        [{"text": "Text"}],
        [replace(FOUND, tenant_id="other")],
        [replace(FOUND, entity_id="shop_eu")],
        [replace(FOUND, created_at=1714564800)],
    ],
)
async def test_memories_that_were_not_asked_for_are_nonsense(acme, answer):
    async with open_memory(answering(answer), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match="nonsense"):
            await texts(memory)
        with pytest.raises(MemoryUnavailable, match="nonsense"):
            await memory.count("shop", tenant_id="acme")


@pytest.mark.parametrize("answer", [None, [], "a", [7], ["a", "b"]])
async def test_a_write_without_its_one_id_is_nonsense(acme, answer):
    async with open_memory(answering(answer), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match="nonsense"):
            await memory.store(fact())


async def test_an_erasure_that_never_takes_is_nonsense(acme):
    async with open_memory(answering(["1"]), principal=acme) as memory:
        with pytest.raises(MemoryUnavailable, match="still holds"):
            await memory.erase_entity("shop", tenant_id="acme")
