"""The ways in which a Mem0 server would give a wrong answer, and that none reaches a caller."""

import asyncio
import json

import pytest

from casehub.errors import MemoryUnavailable
from casehub.identity import Principal
from casehub.memory import Selection, open_memory
from casehub.memory.backends.mem0 import Mem0Backend
from casehub.testing.memory_contract import DAY, NOON, about, fact, fill, texts

ACME = Principal("svc", tenant="acme")
SHOP = {"domain": "payments", "tenant_id": "acme"}


@pytest.fixture
async def memory(mem0):
    async with open_memory(mem0.url, principal=ACME) as memory:
        yield memory


@pytest.fixture
def lists_of_ten(monkeypatch):
    """The contract's tests fill a list of the server's real size."""
    for module in ("mem0", "mem0_rest"):
        monkeypatch.setattr(f"casehub.memory.backends.{module}.LIST_CAP", 10)


def rows(mem0):
    return mem0.library.vector_store.list(top_k=10_000)[0]


def copy_row(mem0, id, changes):
    """Adds a copy of a row for each change to its payload, far quicker than the routes would."""
    store = mem0.library.vector_store
    with store.connection_pool.connection() as connection:
        connection.execute(
            f"INSERT INTO {store.collection_name} (id, payload) "
            f"SELECT gen_random_uuid(), payload || change FROM {store.collection_name}, "
            "jsonb_array_elements(%s::jsonb) AS change WHERE id = %s",
            [json.dumps(changes), id],
        )


async def test_a_list_goes_past_the_default_of_twenty(memory):
    await fill(memory, [fact(f"Fact {n}") for n in range(25)])
    assert len(await texts(memory, limit=5000)) == 25
    assert len(await texts(memory, question="fact", limit=5000)) == 25


async def test_a_tenant_past_the_list_cap_is_exported_and_erased_by_case(
    memory, mem0, lists_of_ten
):
    id = await memory.store(fact())
    copy_row(mem0, id, [{"run_id": f"casehub-{n}"} for n in range(64)])
    await memory.store(fact("Last in the list", case_id="c"))
    assert len({each.id async for each in memory.export(tenant_id="acme")}) == 66
    assert await memory.erase_by_case("c", **SHOP) == 1


async def test_more_than_can_be_listed_is_an_error_and_can_still_be_erased(
    memory, mem0, lists_of_ten
):
    copy_row(mem0, await memory.store(fact()), [{}] * 10)
    with pytest.raises(MemoryUnavailable, match="cannot list all the memories of this entity"):
        await memory.query(about())
    backend = Mem0Backend(mem0.url)
    gone = await backend.erase(Selection(tenant_id="acme", entity_id="shop"))
    await backend.close()
    assert 0 < len(gone) == 11 - await memory.count("shop", tenant_id="acme")


async def test_order_is_by_time_although_an_update_moves_a_row(memory):
    await memory.store(fact("First", key="k", created_at=NOON))
    await memory.store(fact("Second", created_at=NOON + DAY))
    await memory.store(fact("First, edited", key="k", created_at=NOON))
    assert await texts(memory) == ["Second", "First, edited"]


async def test_a_repeated_keyed_write_changes_nothing(memory, mem0):
    again = fact(key="k", created_at=NOON)
    id = await memory.store(again)
    assert await memory.store(again) == id
    assert [entry["event"] for entry in mem0.library.history(id)] == ["ADD"]


async def test_a_replaced_memory_is_not_found_by_its_old_attributes(memory):
    await memory.store(fact("refund", key="k", case_id="c", attributes={"a": "1"}))
    await memory.store(fact("refund", key="k"))
    assert await texts(memory, question="refund", attributes={"a": "1"}) == []
    assert await texts(memory, question="refund", case_id="c") == []


async def test_a_twin_left_by_a_crash_is_hidden_and_goes_with_its_key(memory, mem0):
    twin = {"data": "Twin", "created_at": "2001-01-01T00:00:00+00:00"}
    id = await memory.store(fact("Current", key="k"))
    copy_row(mem0, id, [twin])
    assert await texts(memory) == ["Current"]
    await memory.store(fact("Newer", key="k"))
    assert len(rows(mem0)) == 1
    copy_row(mem0, id, [twin])
    assert await memory.erase_by_id(id, tenant_id="acme") == 1
    assert rows(mem0) == []


async def test_no_name_reaches_mem0_as_an_id(memory, mem0):
    """It would trim them, refuse their spaces, and take `*` or a blank for everyone."""
    mem0.library.add("Another program's", user_id="someone", infer=False)
    names = ["*", " ", " padded ", "a b"]
    await fill(memory, [fact(entity_id=name, domain=name, case_id=name) for name in names])
    for name in names:
        assert await memory.erase(name, domain=name, case_id=name, tenant_id="acme") == 1
    assert [row.payload["data"] for row in rows(mem0)] == ["Another program's"]
    assert ("DELETE", "/memories") not in mem0.requests


async def test_another_programs_memory_is_not_erased_by_its_id(memory, mem0):
    [theirs] = mem0.library.add("Another program's", user_id="someone", infer=False)["results"]
    assert await memory.erase_by_id(theirs["id"], tenant_id="acme") == 0
    assert len(rows(mem0)) == 1


async def test_an_id_that_is_no_uuid_is_not_sent(memory, mem0):
    assert await memory.erase_by_id("not-a-uuid", tenant_id="acme") == 0
    assert mem0.requests == []


async def test_erasures_that_race_both_succeed(memory, mem0):
    await fill(memory, [fact() for _ in range(8)])
    backend = Mem0Backend(mem0.url)
    shop = Selection(tenant_id="acme", entity_id="shop")
    one, other = await asyncio.gather(backend.erase(shop), backend.erase(shop))
    await backend.close()
    assert len({*one, *other}) == 8 and rows(mem0) == []


async def test_attributes_that_mem0_would_drop_or_obey_are_only_attributes(memory):
    lost = "user_id agent_id run_id actor_id role data hash id updated_at text_lemmatized casehub"
    attributes = dict.fromkeys(lost.split(), "mine")
    attributes |= {"created_at": "1700000000", "expiration_date": "2001-01-01"}
    await memory.store(fact("refund", attributes=attributes, created_at=NOON))
    for question in (None, "refund"):
        [found] = await memory.query(about(question=question, attributes=attributes))
        assert (found.attributes, found.created_at) == (attributes, NOON)
    assert await memory.erase_entity("shop", tenant_id="acme") == 1


async def test_a_memory_that_someone_set_to_expire_is_still_erased(memory, mem0):
    mem0.library.update(await memory.store(fact()), expiration_date="2001-01-01")
    assert await memory.erase_entity("shop", tenant_id="acme") == 1


@pytest.mark.parametrize("text", ["a\0b", "\0", "long " * 100_000], ids=len)
async def test_text_that_mem0_cannot_index_comes_back_whole(memory, text):
    await memory.store(fact(text, attributes={"note": "a\0b"}))
    assert await texts(memory, question=text, attributes={"note": "a\0b"}) == [text]


async def test_one_search_covers_all_entities_and_ranks_by_mem0s_scores(memory, mem0):
    stored = {"shop": "refund of a late order", "bank": "refund", "unasked": "refund"}
    await fill(memory, [fact(text, entity_id=id) for id, text in stored.items()])
    mem0.requests.clear()
    found = await memory.query(about("shop", "bank", question="refund", limit=2))
    assert [each.entity_id for each in found] == ["bank", "shop"]
    assert mem0.requests == [("POST", "/search")]


async def test_a_match_below_mem0s_default_threshold_is_found_by_search(memory, mem0):
    weak = "refund" + " filler" * 30
    await memory.store(fact(weak))
    assert await texts(memory, question="refund", limit=1) == [weak]
    assert ("GET", "/memories") not in mem0.requests


async def test_a_memory_that_the_vector_index_misses_is_found(memory, mem0):
    await fill(memory, [fact(f"refund w{n}", entity_id="bank") for n in range(60)])
    id = await memory.store(fact("A long note about a refund, and about much else."))
    await memory.store(fact("Prefers email."))
    shop = {"user_id": mem0.library.get(id)["user_id"]}
    assert mem0.library.search("refund", filters=shop, threshold=0) == {"results": []}
    assert [each.id for each in await memory.query(about(question="refund", limit=1))] == [id]


async def test_a_record_of_a_newer_format_is_an_error(memory, mem0):
    mem0.library.update(await memory.store(fact()), metadata={"casehub": '{"version": 2}'})
    with pytest.raises(MemoryUnavailable, match="newer casehub"):
        await memory.query(about())


async def test_the_history_that_keeps_erased_text_is_declared(memory, mem0):
    id = await memory.store(fact("Erase me"))
    await memory.erase_entity("shop", tenant_id="acme")
    assert mem0.library.history(id)[0]["new_memory"] == "Erase me"
    assert any("history" in place for place in Mem0Backend.out_of_reach)
