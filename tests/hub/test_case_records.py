"""What a case tells of itself beyond its view: its outcome and its hold."""

import pytest

from casehub import InvalidInput
from tests.definitions import case_with

DECIDED = case_with(done=".answer", cbr={"features": {"n": ".n"}, "solution": ".answer"})


async def test_an_outcome_has_the_cases_own_solution_and_the_latest_revision(stage):
    case = await stage.start(DECIDED, {"n": 1})
    assert await case.outcome() is None
    await case.after("answer", "pay")
    outcome = await case.outcome()
    assert (outcome.solution, outcome.success, outcome.right_solution) == ("pay", None, None)

    await stage.hub.revise(case.id, success=False, solution="refuse", note="Stolen card.")

    outcome = await case.outcome()
    assert (outcome.solution, outcome.success, outcome.right_solution) == ("pay", False, "refuse")
    assert (outcome.note, outcome.revised_by) == ("Stolen card.", "local")


async def test_a_cancelled_case_has_no_outcome(stage):
    case = await stage.start(DECIDED)
    await case.cancel()
    assert await case.outcome() is None


@pytest.mark.parametrize("reason", ["", " \n\u00a0"])
async def test_a_hold_needs_a_reason(stage, reason):
    case = await stage.start(DECIDED)
    with pytest.raises(InvalidInput, match="reason"):
        await case.hold(reason)
