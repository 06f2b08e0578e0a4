"""What SQLite and PostgreSQL do alike, beyond the contract."""

import asyncio
from datetime import UTC, datetime

import pytest

from casehub.limits import MB
from casehub.memory import open_memory
from casehub.testing.memory_contract import about, fact, fill, texts


@pytest.fixture
async def memory(database, acme):
    async with open_memory(database, principal=acme) as memory:
        yield memory


async def test_words_match_across_endings_case_accents_and_scripts(memory):
    answers = {
        "Any chargebacks?": "Chargeback on a card order.",
        "CAFE": "Café’s owner",
        "strasse": "Große Straße",
        "ВОЗВРАТ": "Просил возврат",
        "वापसी": "पैसे वापसी",
        "猫": "他有一只猫",
        "환불": "고객이 환불을 요청했다",
        "ｶｰﾄﾞ": "クレジットカードで支払い",
        "คืนเงิน": "ลูกค้าขอคืนเงิน",
        "iphone": "买了iPhone15和iPhone手机",
        "1e5x": "Code 1e5x, see ana@example.org",
        "The Who": "Saw The Who live.",
        "🎉": "Party🎉",
        "after": "Before\0after",
    }
    await fill(memory, map(fact, answers.values()))
    assert {asked: await texts(memory, question=asked) for asked in answers} == {
        asked: [answer] for asked, answer in answers.items()
    }
    assert await texts(memory, question="Is there a zebra?") == []
    assert await texts(memory, question="???") == []


async def test_a_rare_word_a_repeated_word_and_a_neighbour_each_count(memory):
    rare = ["fraud case", "card case", "card note", "card memo"]
    repeated = ["card card case", "card memo case"]
    neighbour = ["trip when", "paris then", "x", "x", "x", "paris once"]
    for entity, stored in {"rare": rare, "repeated": repeated, "neighbour": neighbour}.items():
        await fill(memory, [fact(text, entity_id=entity) for text in stored])
    assert (await texts(memory, "rare", question="card fraud"))[0] == "fraud case"
    assert await texts(memory, "repeated", question="card") == repeated
    assert (await texts(memory, "neighbour", question="paris trip"))[1:] == neighbour[1::4]


async def test_other_entities_do_not_move_a_score(memory):
    await fill(memory, map(fact, ["A card.", "A refund.", "A refund to a card."]))
    before = await memory.query(about(question="card refund"))
    await fill(memory, [fact("A card.", entity_id="bank")] * 50)
    assert await memory.query(about(question="card refund")) == before


async def test_the_largest_values_are_kept_and_found(memory):
    name = "".join(chr(0x20000 + n * 61) for n in range(512))
    where = {"entity_id": name, "domain": name, "case_id": name, "key": name}
    text = " ".join(f"w{n}" for n in range(200_000))[: MB - 7] + " needle"
    attributes = {"odd": 'nul\0 "\n\u2028'}
    earliest = datetime.min.replace(tzinfo=UTC)
    await memory.store(fact(text, attributes=attributes, created_at=earliest, **where))
    [found] = await memory.query(
        about(name, domain=name, question="needle", attributes=attributes, limit=10**30)
    )
    assert (found.text, found.attributes, found.created_at) == (text, attributes, earliest)


async def test_an_erasure_goes_on_past_a_page(memory):
    await fill(memory, [fact()] * 5_001)
    assert await memory.erase("shop", domain="payments", tenant_id="acme") == 5_001


async def test_many_may_open_a_new_database_at_once(database, acme):
    async def open_and_store():
        async with open_memory(database, principal=acme) as memory:
            await fill(memory, [fact(), fact(key="shared")])

    await asyncio.gather(*(open_and_store() for _ in range(5)))
    async with open_memory(database, principal=acme) as memory:
        assert len(await texts(memory)) == 6
