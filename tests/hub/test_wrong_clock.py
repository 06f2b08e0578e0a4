"""The clock is ahead for a moment, and is then corrected."""

from datetime import UTC, datetime, timedelta

import pytest

from casehub import CaseEnded, open_hub
from tests.definitions import case_with, sub_case, work
from tests.hub.stage import giving, hearing, held, soon


class WallClock:
    error = timedelta(days=1)

    def now(self):
        return datetime.now(UTC) + self.error

    def correct(self):
        self.error = timedelta()


@pytest.fixture
def clock():
    return WallClock()


async def test_queued_work_runs_when_the_clock_has_been_set_back(stage, clock):
    slow = held("a", concurrency=1)
    first = await stage.start(case_with(work("a"), done=".a"), None, slow)
    call = await slow.call()
    await stage.another()
    clock.correct()
    await call.answer()
    await stage.restart(workers=[giving("a")])
    [second] = {view.id for view in await stage.hub.cases()} - {first.id}
    assert (await soon(stage.case(second).wait())).status == "COMPLETED"


async def test_what_a_process_with_a_fast_clock_causes_runs_at_once_in_another(db, clock):
    parent = case_with(sub_case("s", "child"), done=".s")
    child = case_with(work("a"), name="child", done=".a")
    audit = hearing(CaseEnded)
    async with (
        open_hub(db, workers=[giving("a")], observers=[audit]) as right,
        open_hub(db, definitions=[parent, child], clock=clock) as fast,
    ):
        case = right.case((await fast.start("case")).id)
        assert (await soon(case.wait())).status == "COMPLETED"
        await soon(case.settle())
    assert len(audit.events) == 2


async def test_a_pause_before_a_retry_is_counted_again(stage, clock):
    flaky = held("a", backoff=0.5)
    case = await stage.start(case_with(work("a"), done=".a"), None, flaky)
    (await flaky.call()).result.set_exception(RuntimeError("Not yet."))
    await case.until("AttemptFailed")
    await stage.close()
    clock.correct()
    await stage.restart(workers=[giving("a")])
    assert (await soon(case.wait())).status == "COMPLETED"


@pytest.mark.parametrize("schedule", [{"every": "PT0.2S"}, {"cron": "* * * * * *"}])
@pytest.mark.parametrize("suspended", [False, True])
async def test_a_schedule_ticks_again(stage, clock, schedule, suspended):
    case = await stage.start(case_with(work("a", "true", on={"schedule": schedule})))
    if suspended:
        await case.suspend()
    clock.correct()
    seq = (await case.view()).seq
    if suspended:
        await case.resume()
    await case.until("Scheduled", after=seq)
    assert (await case.until("Ticked", after=seq)).at <= clock.now()


async def test_so_does_one_that_its_guard_had_stopped(stage, clock):
    case = await stage.start(case_with(work("a", ".go", on={"schedule": {"every": "PT0.01S"}})))
    await case.until("ScheduleStopped")
    clock.correct()
    await case.signal("go", True)
    assert (await case.until("Ticked")).at <= clock.now()


async def test_a_delay_never_comes_early_for_a_clock_that_goes_back(stage, clock):
    ticking = work("t", "true", on={"schedule": {"every": "PT0.2S"}})
    case = await stage.start(case_with(work("a", after="PT1H"), ticking))
    [before] = [wait.due for wait in (await case.explain()).waits if wait.binding == "a"]
    clock.correct()
    await case.until("Scheduled", after=(await case.view()).seq)
    assert [wait.due for wait in (await case.explain()).waits if wait.binding == "a"] == [before]
