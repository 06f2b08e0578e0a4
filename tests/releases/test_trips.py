"""Steps, waits, messages, undos, claims and plans that the second release stored still serve."""

from collections import Counter
from datetime import datetime

import pytest

from casehub import Conflict, open_hub
from casehub.definition import parse_definition
from casehub.testing import ManualClock
from tests.releases.story import shown
from tests.releases.trips import DAY, TRIP, Agency, answer, clerk, memories_of, reply, seen

VISA_STEPS = ["apply", "stamp 1", "stamp 2", "collect"]
BEFORE_THE_QUESTION = [
    "receiving",
    "rebooked",
    "sent to",
    "early",
    "faulted",
    "postponed",
    "cut off",
]
TRAVELLING = [*BEFORE_THE_QUESTION, "asking", "sleeping", "claimed", "assigned"]
CANCELLED = ["undoing", "parked", "erased", "half erased"]
EACH_ACT_ONCE = Counter(
    [f"{who}: {act}" for who in [*TRAVELLING, "completed"] for act in ["book Oslo", *VISA_STEPS]]
    + [f"{who}: {act}" for who in CANCELLED for act in ["book Oslo", "apply", "release Oslo"]]
    + ["rebooked: release Oslo", "rebooked: book Rome"]
    + ["approving: convert 5", "approving: convert 7", "approving: transfer", "banking: transfer"]
    + ["refunded: convert 4", "refunded: transfer", "refunded: take back 8"]
)


@pytest.fixture
def release():
    return "format-2-trips"


@pytest.fixture
def clock(told):
    return ManualClock(datetime.fromisoformat(told["now"]))


async def test_it_looks_as_it_did_and_its_cases_are_found(db, told, clock):
    ids, again = told["ids"], TRIP.replace("  completion:", "  goals: []\n  completion:")
    async with open_hub(db, clock=clock) as hub:
        assert await shown(hub) == told["views"]
        assert await seen(hub) == told["seen"]
        assert [row.id for row in await hub.summaries(search="trip rom")] == [ids["rebooked"]]
        assert [row.id for row in await hub.summaries(where={"nights": 9})] == [ids["claimed"]]
        assert [row.id for row in await hub.summaries(fault="stamp")] == [ids["faulted"]]
        asked = await hub.tasks(search="same person", assignee="ana")
        assert [task.case_id for task in asked] == [ids["asking"]]
        assert await hub.summaries(search="trip erased", attention=False) == []
        replayed = await hub.replay(parse_definition(again))
    assert (replayed.changed, set(replayed.skipped)) == ([], {ids["erased"], ids["half erased"]})


async def test_its_claims_and_keys_still_hold(db, told, clock):
    ids = told["ids"]
    async with Agency().open(db, clock) as hub:
        [claimed] = await hub.tasks(assignee="bo")
        with pytest.raises(Conflict):
            await clerk(hub, "cy").claim_task(claimed.id)

        await hub.case(ids["completed"]).comment("Had a good time. 😀", key="note")
        assert len(await hub.case(ids["completed"]).comments()) == 1

        assert await memories_of(hub, "completed") == ["Went to Oslo"]
        again = await hub.start("trip", {"traveller": "completed", "city": "Bern", "nights": 1})
        await reply(hub, "completed")
        await clock.advance(0 * DAY)
        assert await memories_of(hub, "completed") == ["Went to Bern"]
        assert await hub.tasks(case_id=again.id) == [], "A repeated message was received."


async def test_every_open_case_finishes_and_nothing_is_done_twice(db, told, clock):
    agency = Agency()
    async with agency.open(db, clock) as hub:
        cases = {who: hub.case(case_id) for who, case_id in told["ids"].items()}
        for who in ("faulted", "parked", "half erased"):
            await cases[who].retry()
        await finish_expenses(hub, cases)
        await finish_trips(hub, cases, clock)
    async with open_hub(db, clock=clock) as hub:
        for who in ("erased", "half erased"):
            case = hub.case(told["ids"][who])
            assert (await case.view()).erased
            assert (await case.comments(), await memories_of(hub, who)) == ([], [])
        assert await hub.count_jobs() == {}
    assert Counter(told["done"]) + agency.done == EACH_ACT_ONCE


async def finish_expenses(hub, cases):
    await answer(hub, cases["approving"], "APPROVED")
    for who, refund in {"approving": 24, "banking": 0}.items():
        await hub.send(f"bank:{who}", "done")
        await cases[who].signal("filed", True)
        view = await cases[who].wait()
        assert (view.status, view.working["refund"]) == ("COMPLETED", refund)
    await cases["refunded"].cancel()


async def finish_trips(hub, cases, clock):
    for who in ("receiving", "rebooked"):
        await reply(hub, who)
    await clock.advance(DAY / 2)
    assert await hub.tasks(case_id=cases["sleeping"].id) == []
    for who in [*BEFORE_THE_QUESTION, "asking"]:
        await answer(hub, cases[who], "YES")
    await clock.advance(DAY)
    for who in TRAVELLING:
        await answer(hub, cases[who], "APPROVED")
        view = await cases[who].view()
        visa = {"steps": VISA_STEPS, "reply": {"for": who}, "answer": "YES"}
        assert (view.status, view.working["visa"]) == ("COMPLETED", visa)
