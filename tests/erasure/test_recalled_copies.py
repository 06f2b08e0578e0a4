"""Erasing one person's precedent from the cases of others, which have recalled it."""

import asyncio

import pytest

from casehub import open_hub, worker
from tests.definitions import case_with, work
from tests.hub.stage import giving

ADVISED = case_with(
    work("advise", ".go and .advise == null", input="{who, seen: .episodic.precedents}"),
    subjects=[".who"],
    cbr={"features": {"topic": ".topic"}, "solution": ".topic"},
    done=".advise",
)


async def test_a_case_that_recalled_it_loses_the_suggestion_too_and_goes_on(db):
    async with open_hub(db, definitions=[ADVISED], workers=[giving("advise")]) as hub:
        await (await hub.start("case", {"who": "ann", "topic": "rash", "go": True})).settle()
        bob = await hub.start("case", {"who": "bob", "topic": "rash"})
        assert (await bob.view()).episodic["suggestion"]["solution"] == "rash"
        await hub.erase_subject("ann")
        await bob.signal("go", True)
        view = await bob.settle()
    assert view.status == "COMPLETED"
    assert (view.episodic["precedents"], view.episodic["suggestion"]) == ([], None)


@pytest.mark.parametrize("elsewhere", [False, True], ids=["by this hub", "by another"])
async def test_a_worker_that_was_waiting_for_its_turn_is_not_given_it(db, elsewhere):
    gate, seen = asyncio.Event(), {}

    @worker("advise", concurrency=1)
    async def advise(input):
        seen[input["who"]] = input["seen"]
        return input["who"] != "slow" or await gate.wait()

    async with open_hub(db, definitions=[ADVISED], workers=[advise]) as hub, open_hub(db) as other:
        await (await hub.start("case", {"who": "ann", "topic": "rash", "go": True})).settle()
        await hub.start("case", {"who": "slow", "go": True})
        bob = await hub.start("case", {"who": "bob", "topic": "rash", "go": True})
        waiting = asyncio.ensure_future(bob.wait())
        await (other if elsewhere else hub).erase_subject("ann")
        # Once this hub has heard of a later commit, it has heard of the erasure.
        later = await hub.start("case", {"who": "eve"})
        await asyncio.gather(later.wait(), other.case(later.id).cancel())
        gate.set()
        await waiting
    assert seen["bob"] == []
