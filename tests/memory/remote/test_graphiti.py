"""What Graphiti adds to memory, and what it must not keep or mix."""

import asyncio

import pytest

from casehub.identity import Principal
from casehub.memory import open_memory
from casehub.memory.backends.graphiti import GraphitiBackend
from casehub.testing.memory_contract import NOON, about, fact, fill, texts

ACME = Principal("svc", tenant="acme")


@pytest.fixture
async def memory(graphiti):
    async with open_memory(graphiti, principal=ACME) as memory:
        yield memory


async def graphs(graphiti):
    return [name for name in await graphiti.driver.client.list_graphs() if name != "default_db"]


async def held(graphiti, statement):
    """The first column of what a statement finds in each graph of memories."""
    client = graphiti.driver.client
    results = [await client.select_graph(g).ro_query(statement) for g in await graphs(graphiti)]
    return sorted((row[0] for result in results for row in result.result_set), key=str)


async def facts(graphiti):
    return await held(graphiti, "MATCH ()-[f:RELATES_TO]->() RETURN f.fact")


async def everything(graphiti):
    nodes = await held(graphiti, "MATCH (n) RETURN properties(n)")
    return str([nodes, await held(graphiti, "MATCH ()-[r]->() RETURN properties(r)")])


async def attributes(memory):
    return {each.text: each.attributes for each in await memory.query(about())}


async def test_a_write_is_in_the_graph_with_its_facts_when_it_returns(memory, graphiti):
    await memory.store(fact("We hear that Ana works at Acme."))
    assert await facts(graphiti) == ["Ana works at Acme"]
    assert await texts(memory) == ["We hear that Ana works at Acme."]


async def test_the_validity_of_facts_becomes_attributes(memory):
    ended, open_ended = "Ana works at Acme since 2020 until 2022", "Bo works at Zeta since 2021"
    await fill(memory, [fact(ended), fact(open_ended), fact("No facts")])
    assert await attributes(memory) == {
        ended: {"valid-from": year(2020), "valid-until": year(2022)},
        open_ended: {"valid-from": year(2021)},
        "No facts": {},
    }
    assert await texts(memory, attributes={"valid-from": year(2021)}) == [open_ended]


async def test_validity_that_the_caller_gave_wins(memory):
    await memory.store(
        fact("Ana works at Acme since 2020", attributes={"valid-from": "1999-01-01"})
    )
    assert list((await attributes(memory)).values()) == [{"valid-from": "1999-01-01"}]


async def test_a_contradiction_ends_a_fact_until_it_is_erased(memory):
    old = "Ana works at Acme since 2020"
    await memory.store(fact(old))
    id = await memory.store(fact("Ana works at Zeta since 2023"))
    assert (await attributes(memory))[old]["valid-until"] == year(2023)
    await memory.erase_by_id(id, tenant_id="acme")
    assert await attributes(memory) == {old: {"valid-from": year(2020)}}


async def test_a_question_finds_a_memory_through_a_fact_in_other_words(memory):
    await memory.store(fact("Ana secretly works at Acme"))
    await fill(memory, [fact("Ana works at Acme"), fact("Prefers email.")])
    found = await texts(memory, question="secretly?")
    assert found == ["Ana secretly works at Acme", "Ana works at Acme"]


async def test_a_question_finds_a_memory_that_has_no_facts_by_any_form_of_a_word(memory):
    await fill(memory, [fact("Chargeback on a card order."), fact("Prefers email.")])
    assert await texts(memory, question="Any chargebacks?") == ["Chargeback on a card order."]
    assert await texts(memory, question="payments domain version") == []


async def test_any_question_is_text_to_the_search_of_facts(memory):
    await memory.store(fact("Ana works at Acme"))
    for noise in ["_", "\0", "“’”", "🎉", "1e999 -5", "½ ٣", "the", " ".join(map(str, range(500)))]:
        assert await texts(memory, question=f"Ana {noise}") == ["Ana works at Acme"]
        assert await texts(memory, question=noise) == []


@pytest.mark.parametrize("text", ["a\0b", '\\" RETURN 1 //', "long " * 100_000], ids=len)
async def test_any_text_comes_back_whole(memory, text):
    await memory.store(fact(text, attributes={"note": text}))
    assert await attributes(memory) == {text: {"note": text}}


async def test_erasing_a_memory_takes_its_facts_entities_and_summaries(memory, graphiti):
    await memory.store(fact("Bo works at Acme"))
    id = await memory.store(fact("Zelda works at Acme"))
    assert "Zelda" in str(await held(graphiti, "MATCH (n {name: 'Acme'}) RETURN n.summary"))
    calls = graphiti.llm_client.calls
    assert await memory.erase_by_id(id, tenant_id="acme") == 1
    assert "Zelda" not in await everything(graphiti)
    assert await facts(graphiti) == ["Bo works at Acme"]
    assert graphiti.llm_client.calls == calls


async def test_a_shared_fact_goes_only_with_the_memory_that_worded_it(memory, graphiti):
    first = await memory.store(fact("Ana secretly works at Acme"))
    second, _ = await fill(memory, [fact("Ana works at Acme")] * 2)
    await memory.erase_by_id(second, tenant_id="acme")
    assert await facts(graphiti) == ["Ana secretly works at Acme"]
    await memory.erase_by_id(first, tenant_id="acme")
    assert "secretly" not in await everything(graphiti)
    assert await texts(memory) == ["Ana works at Acme"]


async def test_a_replacement_keeps_only_the_facts_that_it_repeats(memory, graphiti):
    await memory.store(fact("Ana works at Acme. Zelda works at Zeta.", key="k"))
    await memory.store(fact("Ana works at Acme.", key="k"))
    assert await facts(graphiti) == ["Ana works at Acme"]
    await memory.erase_by_key("k", entity_id="shop", domain="payments", tenant_id="acme")
    assert await everything(graphiti) == "[[], []]"


async def test_a_repeated_keyed_write_does_not_ask_the_model(memory, graphiti):
    again = fact("Ana works at Acme", key="k", created_at=NOON)
    id = await memory.store(again)
    calls = graphiti.llm_client.calls
    assert (await memory.store(again), graphiti.llm_client.calls) == (id, calls)


async def test_writers_that_share_no_lock_leave_one_memory_for_a_key(memory, graphiti):
    async def store(n):
        async with open_memory(GraphitiBackend(graphiti), principal=ACME) as own:
            await own.store(fact(f"Take {n}", key="k"))

    await asyncio.gather(*map(store, range(4)))
    assert len(await held(graphiti, "MATCH (e:Episodic) RETURN e.uuid")) == 1


async def test_erasing_an_entity_deletes_its_graphs_and_reading_makes_none(memory, graphiti):
    await fill(memory, [fact("Ana works at Acme", domain=domain) for domain in ("a", "b")])
    assert len(await graphs(graphiti)) == 2
    assert await memory.erase_entity("shop", tenant_id="acme") == 2
    assert await texts(memory, domain="a", question="Ana") == []
    assert await graphs(graphiti) == []


async def test_an_erased_entity_leaves_no_key_in_the_database(memory, falkordb_server):
    await memory.store(fact("Zelda works at Acme"))
    assert falkordb_server.execute("KEYS", "*casehub*") != []
    await memory.erase_entity("shop", tenant_id="acme")
    assert falkordb_server.execute("KEYS", "*casehub*") == []


async def test_writes_to_many_groups_at_once_stay_in_their_own(memory, graphiti):
    driver, together = graphiti.driver, asyncio.Barrier(4)
    graphiti.llm_client.before = together.wait
    await fill(
        memory, [fact(f"P{n} works at C{n}", entity_id=f"not/a group {n}") for n in range(4)]
    )
    for name in await graphs(graphiti):
        graph = driver.client.select_graph(name)
        found = await graph.ro_query("MATCH (n) RETURN n.group_id, count(n)")
        assert found.result_set == [[name, 3]]
    assert len(await graphs(graphiti)) == 4
    assert graphiti.driver is graphiti.clients.driver is driver
    assert (await driver.execute_query("MATCH (n) RETURN n"))[0] == []


async def test_an_erasure_waits_for_a_write_in_flight_and_takes_it(memory, graphiti):
    asked, answer = asyncio.Event(), asyncio.Event()

    async def hold():
        asked.set()
        await answer.wait()

    graphiti.llm_client.before = hold
    write = asyncio.create_task(memory.store(fact("Ana works at Acme")))
    await asked.wait()
    erasure = asyncio.create_task(memory.erase("shop", domain="payments", tenant_id="acme"))
    answer.set()
    assert (await asyncio.gather(write, erasure))[1] == 1
    assert await graphs(graphiti) == []


def year(number):
    return f"{number}-01-01T00:00:00+00:00"
