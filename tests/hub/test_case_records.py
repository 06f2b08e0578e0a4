"""What a case tells of itself beyond its view: its outcome and its hold."""

import pytest

from casehub import InvalidInput
from tests.definitions import case_with, sub_case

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


async def test_a_hold_shows_in_the_rows_of_all_the_cases_below_it(stage):
    leaf = case_with(name="leaf")
    middle = case_with(sub_case("leaf", "leaf"), name="middle")
    root = case_with(sub_case("middle", "middle"), name="root")
    top = await stage.start(case_with(sub_case("root", "root")), children=[root, middle, leaf])
    await top.settled()
    [row] = await stage.hub.summaries(definition="root")

    await stage.case(row.id).hold("An audit.")

    held = {row.definition: row.held for row in await stage.hub.summaries()}
    assert held == {"case": False, "root": True, "middle": True, "leaf": True}


@pytest.mark.parametrize("reason", ["", " \n\u00a0"])
async def test_a_hold_needs_a_reason(stage, reason):
    case = await stage.start(DECIDED)
    with pytest.raises(InvalidInput, match="reason"):
        await case.hold(reason)
