"""The digests and the index that the first release stored still serve."""

import pytest

from casehub import open_hub
from casehub.definition import parse_definition
from casehub.memory import MemoryQuery, open_memory
from tests.releases.spellings import ORDER, TEXTS


@pytest.fixture
def release():
    return "format-1-spellings"


@pytest.mark.parametrize(("amount", "count"), [(900.0, 2), (900, 2), (900, 2.0)])
async def test_a_stored_digest_matches_an_equal_value(db, told, amount, count):
    order = {"amount": amount, "count": count}
    async with open_hub(db, definitions=[parse_definition(ORDER)]) as hub:
        case = await hub.start("order", {"order": order}, key="start")
        await case.signal("note", [1, count], key="note")
        await case.signal("order", order)
        await case.suspend()
        await case.resume()  # Everything is looked at again.
        assert case.id == told["case"]
        assert [task.id for task in await hub.tasks()] == [told["task"]]
        await case.signal("order.amount", 901)
        assert "review" not in (await case.view()).working


@pytest.mark.parametrize("language", ["english", "german"])
async def test_a_stored_memory_is_found_with_or_without_its_strokes(db, told, language):
    async with open_memory(db, language=language) as memory:
        for question, text in {"Lodz": 0, "Łódź": 0, "bjorn": 1, "Bjørn": 1, "ascii": 2}.items():
            query = MemoryQuery(
                entity_ids=["ana"], domain="notes", tenant_id="default", question=question
            )
            assert [found.text for found in await memory.query(query)] == [TEXTS[text]]
        assert await memory.erase("ana", domain="notes", tenant_id="default") == len(TEXTS)
