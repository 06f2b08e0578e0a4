"""A result as it was before its projection can be had from the log, and is never there twice."""

import pytest

from casehub.case.model.facts import PlanItemCompleted
from casehub.case.model.panels import ABSENT
from casehub.case.model.raw_results import raw_result
from casehub.commit.recent_log import RecentLog
from casehub.values import encode
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving

RESULT = {"score": 1, "note": "Seen before."}


async def completions(stage, case):
    """As a new process reads them."""
    services = (await stage.restart())._services
    stored = await services.loader.read("default", case.id)
    entries = await RecentLog(services.storage.log).entries(stored, 0, stored.state.seq)
    return [entry.fact for entry in entries if isinstance(entry.fact, PlanItemCompleted)]


@pytest.mark.parametrize(
    ("output", "result", "stored_apart"),
    [
        (".", RESULT, False),
        ("{a: .}", RESULT, False),
        ("{a: .}", None, False),
        ("{a: ., done: true}", RESULT, False),
        ("{a: {b: .}}", [1, 2], False),
        ("{score, note}", RESULT, False),
        ("{note, score}", RESULT, True),
        ("{score}", RESULT, True),
        ("{score: true}", {"score": 1}, True),
        ("{a: 1}", None, True),
        ("empty", RESULT, True),
    ],
)
async def test_a_workers_result_comes_back_exactly(stage, output, result, stored_apart):
    case = await stage.start(case_with(work("a", "true", output=output)), {}, giving("a", result))
    await case.settled()
    [completed] = await completions(stage, case)
    assert encode(raw_result(completed)) == encode(result)
    assert (completed.raw is not ABSENT) == stored_apart


async def test_so_does_a_persons_answer(stage):
    case = await stage.start(case_with(task("ask", outputMapping="{ask: .outcome}")))
    await case.answer("YES", note="Fine.")
    [completed] = await completions(stage, case)
    assert raw_result(completed) == {"note": "Fine.", "outcome": "YES", "completedBy": "local"}


async def test_what_a_projection_drops_is_in_no_event_that_callers_see(stage):
    case = await stage.start(case_with(work("a", output="{a: .score}")), {}, giving("a", RESULT))
    await case.settled()
    assert "Seen before" not in str([event.data for event in await case.events()])


async def test_a_parent_keeps_no_more_of_a_sub_case_than_it_projects(stage):
    parent = case_with(sub_case("part", "child", inputMapping="{}", outputMapping="{part: true}"))
    child = case_with(work("a"), name="child", done=".a")
    case = await stage.start(parent, {}, giving("a", RESULT), children=[child])
    await case.settled()
    [completed] = await completions(stage, case)
    assert (completed.output, raw_result(completed)) == ({"part": True}, ABSENT)
