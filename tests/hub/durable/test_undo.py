"""A trip whose bookings are taken back."""

import asyncio
import threading
from datetime import timedelta

import pytest

from casehub import Conflict, Decline, GiveUp, open_hub, worker
from tests.definitions import case_with, sub_case, work
from tests.erasure.traces import holds
from tests.hub.stage import PATIENCE, giving, held, in_memory, set_by_thread, soon


def trip(**keys):
    """The room is booked for `.city` once the flight is."""
    flight = work("flight", input=".traveller", output="{flight: .seat}", undo="release")
    room = work(
        "room", ".flight and .room == null", input=".city", evidence=".city", undo="release"
    )
    return case_with(
        flight,
        {**room, **keys},
        subjects=[".traveller"],
        goals=[{"name": "off", "condition": ".off"}, {"name": "home", "condition": ".home"}],
        completion={"success": {"allOf": ["home"]}, "failure": {"anyOf": ["off"]}},
    )


TRIP, ADA = trip(), {"traveller": "ada", "city": "Oslo"}
SEAT = {"seat": "7A", "reference": "F1"}


def agents(room=None, release=None):
    room = room or giving("room", lambda city: f"room in {city}")
    return giving("flight", SEAT), room, release or giving("release")


def released(release):
    return [given["result"] for given in release.inputs]


@pytest.mark.parametrize(
    ("end", "status", "reason"),
    [
        (lambda case: case.cancel(), "CANCELLED", "the case was cancelled"),
        (lambda case: case.signal("off", True), "FAILED", "the case failed"),
    ],
)
async def test_a_case_that_ends_badly_undoes_its_work_latest_first(play, end, status, reason):
    flight, room, release = agents()
    case = await play.start(TRIP, ADA, flight, room, release)
    await case.after("traveller", "someone else")
    await play.interlude()
    await end(case)
    assert (await case.view()).status == status
    assert (await case.settled()).status == status
    assert release.inputs == [
        {"input": "Oslo", "result": "room in Oslo", "reason": reason},
        {"input": "ada", "result": SEAT, "reason": reason},
    ]
    assert len({*flight.keys, *room.keys, *release.keys}) == 4
    assert [each.state for each in (await case.explain()).bindings] == ["undone", "undone"]


@in_memory
async def test_a_case_that_completes_undoes_nothing(stage):
    *workers, release = agents()
    case = await stage.start(TRIP, ADA, *workers, release)
    await case.settled()
    assert ((await case.after("home", True)).status, release.inputs) == ("COMPLETED", [])


@pytest.mark.parametrize("once", [False, True])
async def test_a_retracted_result_is_undone_before_its_binding_fires_again(stage, once):
    flight, room, release = agents(release=held("release"))
    case = await stage.start(trip(once=once), ADA, flight, room, release)
    await case.settled()
    await case.signal("city", "Rome")
    call = await release.call()
    assert call.input == {
        "input": "Oslo",
        "result": "room in Oslo",
        "reason": "its evidence, .city, has changed",
    }
    assert await case.fired("room") == ["room"]
    assert (await case.explain()).summary.endswith('is waiting for the undo of "room".')
    call.result.set_result(None)
    view = await case.settled()
    assert (view.status, view.working["room"], release.count) == ("WAITING", "room in Rome", 1)


async def test_work_that_a_cancel_overtakes_runs_to_its_end_and_is_undone_first(play):
    flight, room, release = agents(room=held("room"))
    case = await play.start(TRIP, ADA, flight, room, release)
    first = call = await room.call()
    await case.cancel()
    assert 'It has yet to undo "room" and "flight".' in (await case.explain()).summary
    await play.interlude()
    if play.restarts:
        call = await room.call()
    assert (release.inputs, call.work.idempotency_key) == ([], first.work.idempotency_key)
    call.result.set_result("late room")
    view = await case.settled()
    assert (released(release), "room" in view.working) == (["late room", SEAT], False)


@in_memory
@pytest.mark.parametrize("once", [False, True])
async def test_so_does_work_that_a_retraction_overtakes(stage, once):
    flight, room, release = agents(room=held("room"))
    case = await stage.start(trip(once=once), ADA, flight, room, release)
    call = await room.call()
    await case.signal("city", "Rome")
    await call.answer("late room")
    again = await room.call()
    assert (released(release), again.input, (await case.view()).fault) == (
        ["late room"],
        "Rome",
        None,
    )


@in_memory
async def test_a_result_that_comes_after_the_case_has_completed_is_undone_alone(stage):
    flight, room, release = agents(room=held("room"))
    case = await stage.start(TRIP, ADA, flight, room, release)
    call = await room.call()
    await case.signal("home", True)
    call.result.set_result("late room")
    assert ((await case.settled()).status, released(release)) == ("COMPLETED", ["late room"])


@in_memory
async def test_work_whose_result_a_signal_supplies_is_undone_only_with_the_case(stage):
    flight, room, release = agents(room=held("room"))
    case = await stage.start(TRIP, ADA, flight, room, release)
    call = await room.call()
    await case.signal("room", "as the hotel says")
    await call.answer("room 12")
    await case.settled()
    assert release.inputs == []
    await case.cancel()
    await case.settled()
    assert released(release) == ["room 12", SEAT]


@in_memory
async def test_once_work_that_a_signal_and_then_a_retraction_overtake_is_undone(stage):
    flight, room, release = agents(room=held("room"))
    case = await stage.start(trip(once=True), ADA, flight, room, release)
    call = await room.call()
    await case.signal("room", "as the hotel says")
    await case.signal("city", "Rome")
    assert (await case.view()).fault is None
    await call.answer("room 12")
    assert ((await room.call()).input, released(release)) == ("Rome", ["room 12"])


@in_memory
async def test_overtaken_work_that_fails_is_not_tried_again_and_has_nothing_to_undo(stage):
    flight, room, release = agents(room=held("room", backoff=0))
    case = await stage.start(TRIP, ADA, flight, room, release)
    call = await room.call()
    await case.cancel()
    call.result.set_exception(OSError("No answer."))
    await case.settled()
    assert (room.count, released(release)) == (1, [SEAT])


@in_memory
async def test_once_work_that_is_taken_back_and_gives_no_result_faults_its_case(stage):
    flight, room, release = agents(room=held("room"))
    case = await stage.start(trip(once=True), ADA, flight, room, release)
    call = await room.call()
    await case.signal("city", "Rome")
    call.result.set_exception(OSError("No answer."))
    assert "gave no result to undo: OSError: No answer." in (await case.settled()).fault
    assert room.count == 1
    await case.retry()
    assert (await room.call()).input == "Rome"


@in_memory
async def test_overtaken_work_takes_its_steps_but_waits_for_nothing(stage):
    begun, go_on, steps = asyncio.Event(), asyncio.Event(), []

    @worker("room")
    async def room(_, work):
        begun.set()
        await go_on.wait()
        await work.step("book", steps.append, "booked")
        await work.ask("Is it a good one?")

    flight, _, release = agents()
    case = await stage.start(TRIP, ADA, flight, room, release)
    await soon(begun.wait())
    await case.cancel()
    go_on.set()
    await case.settled()
    assert (steps, await case.tasks(), released(release)) == (["booked"], [], [SEAT])


@in_memory
async def test_the_result_of_a_thread_that_had_timed_out_is_undone(stage):
    begun, go_on = threading.Event(), threading.Event()

    @worker("room", timeout=0.01, attempts=1)
    def room(_):
        begun.set()
        go_on.wait(PATIENCE)
        return "very late room"

    flight, _, release = agents(release=held("release"))
    case = await stage.start(TRIP, ADA, flight, room, release)
    await set_by_thread(begun)
    await case.until("CaseFaulted")
    await case.cancel()
    (await release.call()).result.set_result(None)
    await case.settled()
    go_on.set()
    assert (await release.call()).input["result"] == "very late room"


@in_memory
async def test_so_is_one_that_comes_when_the_case_has_completed_without_it(stage):
    go_on = threading.Event()

    @worker("room", timeout=0.01, attempts=1)
    def room(_):
        go_on.wait(PATIENCE)
        return "very late room"

    flight, _, release = agents(release=held("release"))
    goes_on = trip(outcomePolicy={"onFailure": "REROUTE"})
    case = await stage.start(goes_on, ADA, flight, room, release)
    await case.until("ReroutesExhausted")
    assert (await case.after("home", True)).status == "COMPLETED"
    go_on.set()
    assert (await release.call()).input["result"] == "very late room"


@in_memory
async def test_a_result_that_could_not_be_merged_is_undone(stage):
    _, room, release = agents()
    case = await stage.start(TRIP, ADA, giving("flight", "no object"), room, release)
    assert (await case.settled()).status == "FAULTED"
    await case.cancel()
    await case.settled()
    assert released(release) == ["no object"]


@in_memory
async def test_each_element_that_leaves_a_list_is_undone(stage):
    seats = work("seat", input="$item", forEach=".party", itemKey=".", undo="release")
    release = giving("release")
    workers = giving("seat", str.upper), release
    case = await stage.start(case_with(seats), {"party": ["a", "b", "c"]}, *workers)
    await case.settled()
    view = await case.after("party", ["a", "c"])
    assert (release.inputs, view.working["seat"]) == (
        [{"input": "b", "result": "B", "reason": "it has left the list"}],
        {"a": "A", "c": "C"},
    )


async def test_an_undo_that_keeps_failing_is_parked_and_holds_up_the_rest_until_a_retry(play):
    release = giving("release", OSError("The hotel is closed."), attempts=2, backoff=0)
    case = await play.start(TRIP, ADA, *agents(release=release))
    await case.settled()
    await case.cancel()
    await case.settled()
    await play.interlude()
    why = await case.explain()
    assert [wait.kind for wait in why.waits] == ["parked undo", "undo"]
    assert "OSError: The hotel is closed." in why.waits[0].text
    assert [each.parked for each in (await play.hub.count_jobs()).values()] == [1]
    assert [view.id for view in await play.hub.cases(attention=True)] == [case.id]
    await play.advance(days=2)
    assert (await play.hub.prune(older_than=timedelta(days=1))).pruned == 0

    release.result = True
    await case.retry()
    await case.settled()
    assert released(release) == ["room in Oslo"] * 3 + [SEAT]
    assert (len(set(release.keys)), await play.hub.count_jobs()) == (2, {})
    with pytest.raises(Conflict, match="is CANCELLED and cannot be retried"):
        await case.retry()
    await play.advance(days=2)
    assert (await play.hub.prune(older_than=timedelta(days=1))).pruned == 1


@in_memory
async def test_an_undo_that_one_worker_declines_goes_to_the_next(stage):
    second = giving("release", name="second")
    workers = agents(release=giving("release", Decline("Not mine.")))
    case = await stage.start(TRIP, ADA, *workers, second)
    await case.settled()
    await case.cancel()
    await case.settled()
    assert released(second) == ["room in Oslo", SEAT]


async def test_an_undo_waits_for_its_worker(stage):
    flight, room, release = agents()
    case = await stage.start(TRIP, ADA, flight, room)
    await case.settled()
    await case.suspend()
    await case.cancel()
    await case.settled()
    assert 'A worker for the undo of "room"' in str(await case.explain())
    await stage.restart(workers=[release])
    await case.settled()
    assert released(release) == ["room in Oslo", SEAT]


async def test_an_undo_has_steps_and_waits_though_its_case_has_ended(play):
    refunds = []

    @worker("release")
    async def release(given, work):
        if given["input"] == "Oslo":
            await work.step("refund", refunds.append, "asked for")
            await work.sleep(3600)
            refunds.append([await work.receive("bank"), (await work.ask("Tell her?"))["outcome"]])

    async def is_kept():
        await case.settled()
        await play.interlude()
        await play.advance(hours=2)
        return (await play.hub.prune(older_than=timedelta(minutes=1))).pruned == 0

    case = await play.start(TRIP, ADA, *agents(release=release))
    await case.settled()
    await case.after("city", "Rome")
    await case.cancel()
    assert await is_kept()
    await play.hub.send("bank", "refunded")
    assert await is_kept()
    await case.answer("YES")
    assert not await is_kept()
    assert refunds == ["asked for", ["refunded", "YES"]]


async def test_an_erasure_lets_a_case_undo_and_spares_one_that_is_started_meanwhile(stage):
    flight, room, release = agents(release=giving("release", GiveUp("Not today.")))
    case = await stage.start(TRIP, {**ADA, "city": "Tromsoe"}, flight, room, release)
    done = await stage.another(ADA)
    await case.settled()
    await done.settled()
    await done.signal("home", True)

    receipt = await stage.hub.erase_subject("ada")
    assert (receipt.cases, receipt.held) == ([done.id], [])
    assert receipt.pending == [f"Case {case.id} is erased once it has undone its work."]
    view, newer = await case.settled(), await stage.another(ADA)
    assert (view.status, view.erased) == ("CANCELLED", False)
    assert "and is then erased" in (await case.explain()).summary

    release.result = True
    await case.retry()
    await case.settled()
    await stage.restart()
    assert released(release) == ["room in Tromsoe"] * 2 + [SEAT]
    assert [(await each.view()).erased for each in (case, newer)] == [True, False]
    assert not await holds(stage.db, "Tromsoe")


async def test_a_sub_case_undoes_its_own_work_when_its_parent_is_cancelled(stage):
    *workers, release = agents()
    holiday = case_with(sub_case("trip", "case"), name="holiday")
    case = await stage.start(holiday, ADA, *workers, release, children=[TRIP])
    await case.settled()
    await case.cancel()
    await case.settled()
    assert released(release) == ["room in Oslo", SEAT]


@in_memory
async def test_a_migration_may_change_an_undo_but_not_drop_it(stage):
    *workers, release = agents()
    check_out = giving("check out")
    case = await stage.start(TRIP, ADA, *workers, release, check_out)
    await case.settled()
    with pytest.raises(Conflict, match='"flight" has done work that may have to be undone'):
        await case.migrate(case_with(work("flight"), work("room")))
    await case.migrate(trip(undo="check out", inputProjectionOverride="{city}"))
    await case.cancel()
    await case.settled()
    assert ([each["input"] for each in check_out.inputs], released(release)) == (["Oslo"], [SEAT])


@in_memory
async def test_a_migration_to_another_capability_lets_a_call_run_to_its_end(stage):
    room, suite, release = held("room"), giving("suite"), giving("release")
    case = await stage.start(case_with(work("room", undo="release")), {}, room, suite, release)
    call = await room.call()
    upgrade = work("suite", ".room == null", output="{room: .}", undo="release")
    await case.migrate(case_with({**upgrade, "name": "room"}))
    call.result.set_result("room 12")
    await case.settled()
    await case.cancel()
    await case.settled()
    assert (suite.inputs, released(release)) == ([], ["room 12"])


async def test_a_key_fires_again_only_when_all_of_its_results_are_undone(stage):
    hourly = {"schedule": {"every": "PT1H"}}
    keys = {"input": ".city", "evidence": ".city", "undo": "release"}
    room, release = giving("room", str.upper), held("release")
    case = await stage.start(case_with(work("room", "true", on=hourly, **keys)), ADA, room, release)
    await stage.advance(hours=2)
    await case.migrate(case_with(work("room", **keys)))
    await case.signal("city", "Rome")
    (await release.call()).result.set_result(None)
    last = await release.call()
    assert room.inputs == ["Oslo", "Oslo"]
    last.result.set_result(None)
    assert (await case.settled()).working["room"] == "ROME"


async def test_undoing_goes_on_from_a_snapshot(db):
    seats = work("seat", input="$item", forEach=".party", undo="release")
    party, release = list(range(50)), giving("release")
    workers = [giving("seat", str, concurrency=1)]
    async with open_hub(db, definitions=[case_with(seats)], workers=workers) as hub:
        case = await hub.start("case", {"party": party})
        await case.settle()
        await case.cancel()
    async with open_hub(db, workers=[release]) as hub:
        case = hub.case(case.id)
        await case.settle()
        done = [each.input for each in await case.events(limit=None) if "output" in each.data]
    assert [given["input"] for given in release.inputs] == done[::-1]
    assert sorted(done) == party
