"""A worker may ask to be called later, or say that trying again is pointless."""

import pytest

from casehub import GiveUp, InvalidInput, RetryAfter
from tests.definitions import case_with, work
from tests.hub.stage import giving, in_memory

ONE_STEP = case_with(work("call"), done=".call")


async def test_a_pause_lasts_as_asked_and_costs_neither_an_attempt_nor_trust(play):
    busy = giving("call", RetryAfter(600, "The provider is busy."), attempts=1)
    case = await play.start(ONE_STEP, {}, busy)
    await case.settled()
    await play.interlude()
    [wait] = (await case.explain()).waits
    assert "in 10 minutes" in wait.text
    assert "The provider is busy." in wait.text
    await play.advance(seconds=1199)
    assert len(busy.inputs) == 2
    busy.result = True
    await play.advance(seconds=1)
    assert (await case.settled()).status == "COMPLETED"
    assert len(set(busy.keys)) == 1
    [score] = await play.hub.trust()
    assert (score.observations, round(score.trust, 2)) == (1, 0.67)


@in_memory
@pytest.mark.parametrize(
    ("seconds", "calls", "cause"), [(0, 101, "100 times"), (8 * 86_400, 1, "more than 7 days")]
)
async def test_waiting_does_not_go_on_unseen_for_ever(stage, seconds, calls, cause):
    busy = giving("call", RetryAfter(seconds, "Busy."))
    case = await stage.start(ONE_STEP, {}, busy)
    fault = (await case.settled()).fault
    assert (len(busy.inputs), cause in fault, "Busy." in fault) == (calls, True, True)
    await case.retry()
    await case.settled()
    assert len(busy.inputs) == 2 * calls


@in_memory
async def test_a_worker_that_gives_up_is_not_tried_again_but_the_next_one_is(stage):
    first = giving("call", GiveUp("The key is revoked."), name="first", attempts=5)
    case = await stage.start(ONE_STEP, {}, first, giving("call"))
    assert (await case.settled()).status == "COMPLETED"
    [failed] = await case.logged("PlanItemFailed")
    assert (len(first.inputs), failed.reason) == (1, "The key is revoked.")


@pytest.mark.parametrize("seconds", [-1, "60", None, float("nan")])
def test_a_pause_that_is_no_duration_is_refused(seconds):
    with pytest.raises(InvalidInput, match="The pause of RetryAfter"):
        RetryAfter(seconds)


@in_memory
async def test_an_exception_may_be_the_reason_for_a_pause(stage):
    case = await stage.start(ONE_STEP, {}, giving("call", RetryAfter(60, OSError("Too many."))))
    await case.settled()
    [wait] = (await case.explain()).waits
    assert "Too many." in wait.text
