"""Equal numbers, times, and what a case shows of itself."""

from datetime import UTC, datetime, timedelta

import pytest

from casehub import Conflict
from tests.definitions import case_with, task, work
from tests.hub.stage import PATIENCE, giving, held, in_memory

REVIEWED = case_with(
    task("review", evidence=".order", outputMapping="{review: .}"),
    task("second", inputMapping="{order}", outputMapping="{second: .}"),
)


async def test_an_equal_number_voids_no_answer_and_withdraws_no_task(play):
    case = await play.start(REVIEWED, {"order": {"amount": 900, "note": "a"}})
    [review] = [each for each in await case.tasks() if each.binding == "review"]
    await play.hub.complete_task(review.id, "APPROVED")
    second = await case.task()
    await case.signal("order.amount", 900.0)
    await play.interlude()
    await case.suspend()
    await case.resume()  # Everything is looked at again.
    assert (await case.view()).working["review"]["outcome"] == "APPROVED"
    assert (await case.task()).id == second.id
    assert (await case.logged("Signalled"))[0].changed_panels == ()
    assert "review" not in (await case.after("order.amount", 900.5)).working


async def test_a_key_may_be_repeated_with_an_equal_number(stage):
    await stage.open(REVIEWED)
    case = await stage.another({"order": 1}, key="k")
    assert (await stage.another({"order": 1.0}, key="k")).id == case.id
    await case.signal("n", [2.0], key="s")
    await case.signal("n", [2], key="s")
    assert len(await case.logged("Signalled")) == 1
    with pytest.raises(Conflict):
        await stage.another({"order": True}, key="k")


@in_memory
async def test_a_whole_float_names_an_item_and_a_subject_as_its_integer_does(stage):
    definition = case_with(work("each", forEach=".ids", itemKey="."), subjects=[".ids"])
    case = await stage.start(definition, {"ids": [7.0]}, giving("each"))
    assert (await case.settled()).working["each"] == {"7": True}
    assert (await stage.hub.erase_subject("7")).cases == [case.id]


@in_memory
async def test_the_engines_own_timestamps_can_be_read(stage):
    await stage.advance(microseconds=250_000)
    ran = ".episodic.workers[0].lastTimestamp // empty | fromdate"
    second = work("b", ".a and .b == null", input=ran)
    case = await stage.start(case_with(work("a"), second), {}, giving("a"), giving("b", float))
    view = await case.settled()
    assert view.working["b"] == view.created_at.timestamp()


async def test_a_deadline_may_be_a_time(stage):
    definition = case_with(task("review", expiresInExpression=".due"))
    case = await stage.start(definition, {"due": "2099-01-31t09:00:00.5+02:00"})
    assert (await case.task()).due == datetime(2099, 1, 31, 7, 0, 0, 500_000, UTC)
    late = await stage.another({"due": "1960-01-01T00:00:00Z"})
    assert "review" in (await late.settled()).system["workItemEscalated"]


async def test_system_keeps_each_gate_of_a_fan_out_by_its_key(play):
    gate = {"title": "#{$key}", "expiresIn": "PT1H"}
    definition = case_with(work("pay", forEach=".ids", itemKey=".", gate=gate))
    case = await play.start(definition, {"ids": ["a", "b", "c"]}, giving("pay"))
    await play.clock.advance(timedelta(hours=2))
    for each in await case.tasks():
        outcome = "APPROVED" if each.title == "c" else "REJECTED"
        await play.hub.complete_task(each.id, outcome, data={"about": each.title})
    await case.settled()
    await play.interlude()
    system = (await case.view()).system
    rejected = system["actionGateRejectedByKey"]["pay"]
    assert {key: each["data"]["about"] for key, each in rejected.items()} == {"a": "a", "b": "b"}
    assert system["actionGateRejected"]["pay"] in rejected.values()
    assert list(system["actionGateApprovedByKey"]["pay"]) == ["c"]
    assert sorted(system["workItemEscalatedByKey"]["pay"]) == ["a", "b", "c"]

    system = (await case.after("ids", ["b", "d"])).system
    assert list(system["actionGateRejectedByKey"]["pay"]) == ["b"]
    assert "actionGateApprovedByKey" not in system


async def test_an_events_cursor_goes_on_from_it(stage):
    case = await stage.start(REVIEWED, {"order": 1})
    first, *rest = await case.events()
    assert await case.events(after=first.cursor) == rest
    assert await case.until(rest[0].type, after=first.cursor) == rest[0]


async def test_why_tells_of_once_work_that_went_on_after_a_cancel(stage):
    pay = held("pay")
    case = await stage.start(case_with(work("pay", once=True)), {}, pay, drain=PATIENCE)
    call = await pay.call()
    await case.cancel()
    assert "may have acted" in (await case.explain()).bindings[0].text
    call.result.set_result(True)
    await stage.restart()
    assert "finished after the case ended" in (await case.explain()).bindings[0].text
