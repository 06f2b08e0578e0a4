"""Several hubs on one database, which bring different workers and observers."""

import asyncio
import sys

import pytest

from casehub import CaseEnded, Conflict, NotFound, PermissionDenied
from tests.definitions import case_with, task, work
from tests.hub.stage import Stage, giving, hearing, held, soon

ONE = case_with(work("a", ".go and .a == null", evidence=".go"), done=".a")


@pytest.fixture
async def elsewhere(db, clock):
    stage = Stage(db, clock)
    yield stage
    await stage.close()


async def test_a_hub_with_no_staff_causes_jobs_that_run_where_the_staff_is(stage, elsewhere):
    bare, audit = await elsewhere.start(ONE), hearing(CaseEnded)
    await stage.open(workers=[giving("a")], observers=[audit])
    assert (await bare.after("go", True)).status == "COMPLETED"
    assert [event.case_id for event in audit.events] == [bare.id]


async def test_work_for_a_capability_with_no_worker_is_pending_until_one_comes(stage):
    case = await stage.start(ONE, {"go": True})
    assert ((await case.settled()).status, (await case.view()).fault) == ("RUNNING", None)
    assert "no worker" in str(await case.explain()).lower()
    await stage.restart(workers=[giving("a")])
    assert (await soon(case.wait())).status == "COMPLETED"


async def test_work_whose_worker_is_absent_goes_to_one_that_is_present(stage):
    old, new = held("a", name="old"), giving("a", name="new")
    case = await stage.start(ONE, {"go": True}, old)
    call = await old.call()
    await stage.restart(workers=[new])
    assert (await case.settled()).status == "COMPLETED"
    assert new.keys == [call.work.idempotency_key]


async def test_once_work_that_has_been_called_waits_for_its_own_worker(stage):
    old, new = held("pay", name="old"), giving("pay", name="new")
    case = await stage.start(case_with(work("pay", once=True)), {}, old)
    await old.call()
    await stage.restart(workers=[new])
    assert ((await case.settled()).status, new.inputs) == ("RUNNING", [])
    await stage.restart(workers=[new, old])
    await (await old.call()).answer("paid")
    assert (await case.view()).working == {"pay": "paid"}


async def test_an_observers_calls_wait_for_it(stage):
    audit = hearing(CaseEnded)
    await stage.open(ONE, observers=[audit])
    await stage.restart(observers=[])
    case = await stage.another({"a": True})
    await case.settled()
    [entry] = await stage.hub.roster()
    assert (entry.name, entry.events, entry.present, entry.waiting) == (
        "audit",
        ["CaseEnded"],
        False,
        1,
    )
    await stage.restart(observers=[audit])
    await case.settled()
    assert len(audit.events) == 1


async def test_a_retired_observer_has_no_calls_waiting_and_gets_no_more(stage):
    audit = hearing(CaseEnded)
    await stage.open(ONE, observers=[audit])
    await stage.restart(observers=[])
    cases = [await stage.another({"a": True})]
    with pytest.raises(PermissionDenied):
        await stage.person("root", roles=["admin"]).retire("audit")
    await stage.hub.retire("audit")
    with pytest.raises(NotFound):
        await stage.hub.retire("audit")
    cases.append(await stage.another({"a": True}))
    await stage.restart(observers=[audit])
    await asyncio.gather(*(case.settled() for case in cases))
    assert audit.events == []


async def test_a_change_from_another_hub_cancels_work_and_wakes_those_who_wait(stage, elsewhere):
    a = held("a")
    case = await stage.start(ONE, {"go": True}, a)
    call, waiting = await a.call(), asyncio.ensure_future(case.wait())
    there = (await elsewhere.open()).case(case.id)
    await there.signal("go", False)
    await call.cancelled()
    await there.cancel()
    assert (await soon(waiting)).status == "CANCELLED"


async def test_hubs_that_write_one_case_at_once_lose_nothing(stage, elsewhere):
    case = await stage.start(ONE)
    await elsewhere.open()

    async def count(where, name):
        for number in range(15):
            await where.case(case.id).signal([name, str(number)], True)

    await asyncio.gather(count(stage, "here"), count(elsewhere, "there"))
    view = await case.view()
    assert (len(view.working["here"]), len(view.working["there"]), view.seq) == (15, 15, 31)


async def test_a_key_and_a_task_are_taken_once_across_hubs(stage, elsewhere):
    hubs = [await each.open(case_with(task("t"))) for each in (stage, elsewhere)]
    here, there = await asyncio.gather(*(hub.start("case", key="k") for hub in hubs))
    assert here.id == there.id
    [open_task] = await hubs[0].tasks()
    answers = (hub.complete_task(open_task.id) for hub in hubs)
    outcomes = await asyncio.gather(*answers, return_exceptions=True)
    assert sum(isinstance(each, Conflict) for each in outcomes) == 1


async def test_hubs_with_the_same_worker_run_each_job_once_and_stand_in(stage, elsewhere):
    a = giving("a")
    for each in (stage, elsewhere):
        await each.open(ONE, workers=[a])
    cases = [await each.another({"go": True}) for each in (stage, elsewhere) * 3]
    await asyncio.gather(*(case.settled() for case in cases))
    assert len(a.keys) == len(set(a.keys)) == 6
    await stage.close()
    assert (await soon((await elsewhere.another({"go": True})).wait())).status == "COMPLETED"


SIGNALLING = """
import asyncio, sys
from casehub import open_hub

async def main(db, id):
    async with open_hub(db) as hub:
        await hub.case(id).signal("go", True)

asyncio.run(main(*sys.argv[1:]))
"""


async def test_a_signal_from_a_process_with_no_staff_is_worked_on_in_this_one(stage, db):
    audit = hearing(CaseEnded)
    case = await stage.start(ONE, {}, giving("a"), observers=[audit], clock=None)
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", SIGNALLING, db, case.id)
    assert await process.wait() == 0
    assert (await case.settled()).status == "COMPLETED"
    assert [event.case_id for event in audit.events] == [case.id]
