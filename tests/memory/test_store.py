import asyncio
from dataclasses import asdict

import pytest

from casehub.errors import InvalidInput, MemoryUnavailable, PermissionDenied
from casehub.identity import LOCAL, Principal
from casehub.limits import Limits
from casehub.memory import open_memory
from casehub.memory.store import writing_to
from casehub.testing.memory_contract import NOON, about, fact, fill, texts
from tests.memory.backends_of_others import ScriptedBackend, answering, failing

FOREIGN = {
    "store": lambda m: m.store(fact(tenant_id="other")),
    "store_all": lambda m: m.store_all([fact(), fact(tenant_id="other")]),
    "query": lambda m: m.query(about(tenant_id="other")),
    "erase": lambda m: m.erase("shop", domain="payments", tenant_id="other"),
    "erase_by_id": lambda m: m.erase_by_id("1", tenant_id="other"),
    "erase_entity": lambda m: m.erase_entity("shop", tenant_id="other"),
    "across_tenants": lambda m: m.erase_entity_across_tenants("shop", tenant_ids=["acme"]),
    "erase_by_key": lambda m: m.erase_by_key("k", entity_id="e", domain="d", tenant_id="other"),
    "erase_by_case": lambda m: m.erase_by_case("c", domain="d", tenant_id="other"),
    "domains": lambda m: m.domains("shop", tenant_id="other"),
    "count": lambda m: m.count("shop", tenant_id="other"),
    "export": lambda m: anext(m.export(tenant_id="other")),
    "restore": lambda m: m.restore([fact(), fact(tenant_id="other")]),
}


@pytest.mark.parametrize("operation", FOREIGN)
async def test_a_caller_is_refused_before_the_backend_is_touched(acme, operation):
    backend = answering([])
    async with open_memory(backend, principal=acme) as memory:
        with pytest.raises(PermissionDenied):
            await FOREIGN[operation](memory)
    assert backend.calls == []


@pytest.mark.parametrize("missing", [None, ""])
async def test_a_missing_name_never_widens_an_erasure(memory, missing):
    await memory.store(fact(key="k", case_id="c"))
    where = {"domain": "payments", "tenant_id": "acme"}
    for erase in [
        lambda: memory.erase(missing, **where),
        lambda: memory.erase("shop", domain=missing, tenant_id="acme"),
        lambda: memory.erase("shop", case_id="", **where),
        lambda: memory.erase_by_id(missing, tenant_id="acme"),
        lambda: memory.erase_entity(missing, tenant_id="acme"),
        lambda: memory.erase_by_key(missing, entity_id="shop", **where),
        lambda: memory.erase_by_case(missing, **where),
    ]:
        with pytest.raises(InvalidInput):
            await erase()
    assert len(await texts(memory)) == 1


async def test_tenant_ids_as_one_string_is_refused():
    async with open_memory("memory:") as root:
        with pytest.raises(InvalidInput, match="list"):
            await root.erase_entity_across_tenants("shop", tenant_ids="acme")


async def test_only_the_local_object_acts_as_another(acme):
    lookalike = Principal(LOCAL.id, roles=LOCAL.roles)
    async with open_memory("memory:") as root:
        for view in root.acting_as(lookalike), root.acting_as(acme):
            with pytest.raises(PermissionDenied):
                view.acting_as(LOCAL)


async def test_the_backend_that_keeps_nothing_still_checks_the_tenant(acme):
    async with open_memory("none:", principal=acme) as memory:
        assert len(set(await fill(memory, [fact(), fact()]))) == 2
        assert await texts(memory) == []
        assert await memory.erase_entity("shop", tenant_id="acme") == 0
        with pytest.raises(PermissionDenied):
            await memory.store(fact(tenant_id="other"))


async def test_text_over_the_limit_in_bytes_stores_none_of_its_batch(acme):
    limits = Limits(memory_text_bytes=10)
    async with open_memory("memory:", principal=acme, limits=limits) as memory:
        with pytest.raises(InvalidInput, match=r"Input 1: .* 12 bytes.* memory_text_bytes"):
            await memory.store_all([fact("é" * 5), fact("é" * 6)])
        with pytest.raises(InvalidInput, match="attributes is 11 bytes"):
            await memory.store(fact(attributes={"a": "x" * 10}))
        assert await texts(memory) == []


async def test_what_is_not_an_input_is_refused(memory):
    changed = fact()
    changed.attributes["amount"] = 900
    for inputs in [fact(), [{"text": "A fact."}], [changed]]:
        with pytest.raises(InvalidInput):
            await memory.store_all(inputs)
        with pytest.raises(InvalidInput):
            await memory.restore(inputs)


async def test_one_failure_leaves_the_rest_of_a_batch_to_go_on(acme):
    async def fail_on_bad(memories):
        if memories[0].text == "bad":
            raise ConnectionError
        return [memories[0].text]

    async with open_memory(ScriptedBackend(fail_on_bad), principal=acme) as memory:
        result = await memory.store_all(map(fact, ["a", "bad", "b", "bad", "c"]))
    assert result.stored == ["a", "b", "c"]
    assert [failure.input_index for failure in result.failures] == [1, 3]


@pytest.mark.parametrize("capabilities", [[], ["transactions"]])
async def test_a_backends_denial_is_raised_and_ends_the_batch(acme, capabilities):
    backend = failing(PermissionDenied("No."), capabilities=capabilities)
    async with open_memory(backend, principal=acme) as memory:
        with pytest.raises(PermissionDenied):
            await memory.store_all([fact()] * 50)
    assert len(backend.calls) <= 4


async def test_a_batch_is_sent_four_at_a_time(acme):
    four_in_flight, release = asyncio.Barrier(5), asyncio.Event()

    async def wait(memories):
        if not release.is_set():
            await four_in_flight.wait()
            await release.wait()
        return ["id"]

    backend = ScriptedBackend(wait)
    async with open_memory(backend, principal=acme) as memory:
        storing = asyncio.create_task(memory.store_all([fact()] * 20))
        await four_in_flight.wait()
        assert len(backend.calls) == 4
        release.set()
        assert len((await storing).stored) == 20


async def test_an_outbox_takes_the_checked_writes_and_nothing_else(acme):
    queued = []

    async def outbox(memories):
        queued.extend(memories)
        return ["queued"] * len(memories)

    async with open_memory("memory:") as root:
        await root.acting_as(acme).store(fact("Stored"))
        memory = writing_to(outbox, root).acting_as(acme)
        assert await memory.store(fact("One")) == "queued"
        await asyncio.to_thread(memory.blocking().store_all, [fact("Two")])
        with pytest.raises(PermissionDenied):
            await memory.store_all([fact("Three"), fact(tenant_id="other")])
        assert await texts(memory) == ["Stored"]
    assert [memory.text for memory in queued] == ["One", "Two"]


async def test_an_export_moves_to_another_backend_with_its_times_and_keys(memory, acme, database):
    inputs = [fact(f"Fact {n}", created_at=NOON, case_id="c") for n in range(600)]
    await fill(memory, [*inputs, fact(key="k", entity_id="bank", attributes={"a": "1"})])

    async def contents(store):
        exported = store.export(tenant_id="acme")
        return [{**asdict(each), "id": None} async for each in exported]

    async with open_memory(database, principal=acme) as target:
        first = await target.restore(memory.export(tenant_id="acme"))
        second = await target.restore(memory.export(tenant_id="acme"))
        assert (len(first.stored), len(second.stored)) == (601, 0)
        assert await contents(target) == await contents(memory)


async def test_restoring_two_versions_of_a_key_again_keeps_the_later(memory):
    for _ in range(2):
        await memory.restore([fact("Old", key="k"), fact("New", key="k")])
        assert await texts(memory) == ["New"]


async def test_every_view_closes_with_the_store(acme):
    async with open_memory("memory:") as root:
        memory = root.acting_as(acme)
    with pytest.raises(MemoryUnavailable, match="closed"):
        await texts(memory)
