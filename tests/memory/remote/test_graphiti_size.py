"""More memories than FalkorDB gives in one result, which it cuts short in silence."""

import pytest

from casehub.identity import Principal
from casehub.memory import open_memory
from casehub.testing.memory_contract import about, fact, fill

ACME = Principal("svc", tenant="acme")
MANY = 10_500

# Far quicker than storing each. The copies' ids sort first, so a cut result loses the others.
COPY_EPISODE = """
    MATCH (e:Episodic {content: $text}) UNWIND range(1, $count) AS n
    CREATE (copy:Episodic) SET copy = properties(e), copy.uuid = '0000' + right(randomUUID(), 32)"""
COPY_FACT = """
    MATCH (a)-[f:RELATES_TO]->(b) UNWIND range(1, $count) AS n
    CREATE (a)-[:RELATES_TO {uuid: '0000' + right(randomUUID(), 32), episodes: f.episodes}]->(b)"""


@pytest.fixture
async def memory(graphiti):
    async with open_memory(graphiti, principal=ACME) as memory:
        yield memory


async def change(graphiti, statement, **parameters):
    client = graphiti.driver.client
    [name] = [name for name in await client.list_graphs() if name.startswith("casehub")]
    await client.select_graph(name).query(statement, parameters)


@pytest.fixture
async def crowded(memory, graphiti, falkordb_server):
    assert 0 < falkordb_server.execute("GRAPH.CONFIG", "GET", "RESULTSET_SIZE")[1] < MANY
    await memory.store(fact("Refunds", case_id="old"))
    await change(graphiti, COPY_EPISODE, text="Refunds", count=MANY - 4)
    await fill(memory, [fact("Refunded", case_id="new") for _ in range(3)])
    return memory


async def test_all_are_counted_exported_found_and_erased(crowded):
    assert await crowded.count("shop", tenant_id="acme") == MANY
    assert len({each.id async for each in crowded.export(tenant_id="acme")}) == MANY
    assert len(await crowded.query(about(question="refunding", limit=2 * MANY))) == MANY
    assert await crowded.erase_by_case("new", domain="payments", tenant_id="acme") == 3
    assert await crowded.erase_entity("shop", tenant_id="acme") == MANY - 3


async def test_a_case_with_more_than_a_result_holds_is_erased_whole(crowded):
    assert await crowded.erase_by_case("old", domain="payments", tenant_id="acme") == MANY - 3
    assert await crowded.count("shop", tenant_id="acme") == 3


async def test_validity_draws_on_every_fact(memory, graphiti):
    await memory.store(fact("Ana works at Acme since 2020"))
    await change(graphiti, COPY_FACT, count=MANY)
    await change(
        graphiti, "MATCH ()-[f:RELATES_TO]->() WHERE f.valid_at IS NOT NULL SET f.uuid = 'z'"
    )
    [found] = await memory.query(about())
    assert found.attributes["valid-from"].startswith("2020")
