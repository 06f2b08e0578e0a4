"""Each request costs a Mem0 server a bcrypt, so their number is what an operation costs."""

import asyncio

import pytest
from fastapi import FastAPI, HTTPException

from casehub.errors import MemoryUnavailable
from casehub.memory import open_memory
from casehub.memory.backends.mem0 import Mem0Backend
from casehub.testing.memory_contract import about, fact
from tests.memory.remote.mem0_server import GENERATED_KEY, mem0_app, serving
from tests.memory.remote.test_mem0 import ACME, SHOP, copy_row, rows


@pytest.fixture
async def memory(mem0):
    async with open_memory(mem0.url, principal=ACME) as memory:
        yield memory


@pytest.fixture
async def slow(mem0, memory, monkeypatch):
    """A store to which 60 requests take longer than the deadline."""
    monkeypatch.setenv("CASEHUB_MEM0_API_KEY", GENERATED_KEY)
    with serving(mem0_app(mem0.library, bcrypt_seconds=0.04)) as url:
        async with open_memory(Mem0Backend(f"mem0+{url}", deadline=2), principal=ACME) as slow:
            yield slow


async def test_an_erasure_may_take_longer_than_the_deadline(mem0, memory, slow):
    copy_row(mem0, await memory.store(fact()), [{}] * 59)
    assert await slow.erase_entity("shop", tenant_id="acme") == 60
    assert rows(mem0) == []


async def test_many_callers_do_not_use_up_each_others_deadline(slow):
    assert await asyncio.gather(*(slow.query(about()) for _ in range(60))) == [[]] * 60


async def test_many_callers_of_a_silent_server_fail_together(silent_port):
    backend = Mem0Backend(f"mem0+http://127.0.0.1:{silent_port}", deadline=1)
    async with open_memory(backend, principal=ACME) as memory, asyncio.timeout(30):
        queries = (memory.query(about()) for _ in range(800))
        errors = await asyncio.gather(*queries, return_exceptions=True)
    assert {str(error) for error in errors} == {'The memory backend "mem0" gave no answer in 1 s.'}


async def test_a_batch_stops_trying_a_silent_server(silent_port):
    backend = Mem0Backend(f"mem0+http://127.0.0.1:{silent_port}", deadline=0.2)
    async with open_memory(backend, principal=ACME) as memory, asyncio.timeout(30):
        assert len((await memory.store_all([fact()] * 2000)).failures) == 2000


async def test_an_erasure_ends_although_a_listed_memory_can_never_be_found(mem0, memory):
    await memory.store(fact())
    gateway = FastAPI()

    @gateway.delete("/memories/{id}")
    def delete(id: str):
        raise HTTPException(404, f"Memory with id {id} not found")

    gateway.mount("/", mem0_app(mem0.library))
    with serving(gateway) as url:
        async with open_memory(f"mem0+{url}", principal=ACME) as stuck:
            with pytest.raises(MemoryUnavailable, match="cannot find"):
                await stuck.erase_entity("shop", tenant_id="acme")


async def test_operations_take_as_many_requests_as_the_manual_says(mem0, memory):
    async def requests(operation):
        mem0.requests.clear()
        await operation
        return len(mem0.requests)

    async def exported():
        return [each async for each in memory.export(tenant_id="acme")]

    assert await requests(memory.store(fact())) == 1
    assert await requests(memory.store(fact("First", key="k"))) == 3
    assert await requests(memory.store(fact("Second", key="k"))) == 2
    assert await requests(memory.query(about("shop", "bank"))) == 2
    assert await requests(memory.query(about("shop", "bank", question="second"))) == 1 + 2
    assert await requests(exported()) == 1
    assert await requests(memory.erase_entity("shop", tenant_id="acme")) == 2 + 2
    await memory.store(fact())
    assert await requests(memory.erase("shop", **SHOP)) == 1 + 2

    copy_row(
        mem0, await memory.store(fact()), [{"run_id": f"casehub-{n % 64}"} for n in range(1100)]
    )
    await memory.store(fact(case_id="c"))
    assert await requests(memory.count("shop", tenant_id="acme")) == 65
    assert await requests(memory.erase_by_case("c", **SHOP)) == 1 + 2 * 65
