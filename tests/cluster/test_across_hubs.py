"""What one hub does, as another on the same database sees it."""

import asyncio
from contextlib import aclosing

import pytest

from casehub import open_hub, worker
from tests.definitions import define

SLOW = define("""
    capabilities: [{name: slow}]
    bindings: [{name: slow, capability: slow, when: .go == true}]
    completion: {doneWhen: .done == true}
""")


@pytest.fixture
async def hub(db):
    async with open_hub(db, definitions=[SLOW]) as hub:
        yield hub


async def test_cancelling_a_case_stops_its_worker_in_another_hub(hub, db):
    began, stopped = asyncio.Event(), asyncio.Event()

    @worker("slow", timeout=600)
    async def slow(input):
        began.set()
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    async with open_hub(db, workers=[slow]):
        case = await hub.start("case", {"go": True})
        await began.wait()
        await case.cancel()
        await stopped.wait()
        assert (await case.view()).status == "CANCELLED"


async def test_waiting_and_subscribing_see_what_another_hub_does(hub, db):
    @worker("slow")
    async def slow(input):
        return {"done": True}

    async with open_hub(db, workers=[slow]) as other, aclosing(hub.subscribe()) as feed:
        case = await hub.start("case", {})
        waiting = asyncio.create_task(case.wait())
        await other.case(case.id).signal("go", True)
        assert (await waiting).status == "COMPLETED"
        logged = await case.events()
        assert [(await anext(feed)).seq for _ in logged] == [event.seq for event in logged]
