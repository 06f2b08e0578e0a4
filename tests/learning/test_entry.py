import pytest

from casehub import InvalidInput
from casehub.learning import CbrCaseEntry
from casehub.memory import MemoryInput, MemoryQuery, open_memory

WHERE = {"domain": "precedents", "tenant_id": "default"}


@pytest.mark.parametrize(
    "entry",
    [
        CbrCaseEntry("A late parcel", "refund"),
        CbrCaseEntry("Größe", "", "WRONG", 0.25, {"n": 2**70, "tags": ["a"], "outcome": "x"}),
    ],
)
async def test_an_entry_comes_back_from_memory_as_it_went_in(entry):
    async with open_memory("memory:") as memory:
        await memory.store(entry.to_memory_input(entity_id="claims", case_id="c1", **WHERE))
        [found] = await memory.query(MemoryQuery(entity_ids=["claims"], **WHERE))
    assert found.text == entry.problem
    assert CbrCaseEntry.from_memory(found) == entry


def test_an_entry_uses_the_reserved_attributes():
    stored = CbrCaseEntry("p", "s", "COMPLETED", 0.5).to_memory_input(entity_id="e", **WHERE)
    assert stored.attributes == {"solution": "s", "outcome": "COMPLETED", "confidence": "0.5000"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [((" ", "s"), "problem"), (("p", None), "solution"), (("p", "s", None, 1.5), "confidence")],
)
def test_a_bad_entry_is_refused_by_field(arguments, named):
    with pytest.raises(InvalidInput, match=named):
        CbrCaseEntry(*arguments)


def test_an_ordinary_memory_is_no_precedent():
    with pytest.raises(InvalidInput, match="no precedent"):
        CbrCaseEntry.from_memory(MemoryInput(entity_id="e", text="A fact.", **WHERE))
