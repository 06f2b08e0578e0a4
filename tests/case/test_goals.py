import pytest

from tests.definitions import case_with, task, work
from tests.hub.stage import giving, held


def goals(*names):
    return [{"name": name, "condition": f".{name}"} for name in names]


@pytest.mark.parametrize(
    ("mode", "given", "status"),
    [
        ("allOf", {"a": True}, "WAITING"),
        ("allOf", {"a": True, "b": True}, "COMPLETED"),
        ("anyOf", {}, "WAITING"),
        ("anyOf", {"b": True}, "COMPLETED"),
        ("anyOf", {"bad": True}, "FAILED"),
        ("anyOf", {"a": True, "bad": True}, "FAILED"),
    ],
)
async def test_goals_end_a_case_and_failure_comes_first(stage, mode, given, status):
    completion = {"success": {mode: ["a", "b"]}, "failure": {"anyOf": ["bad"]}}
    case = await stage.start(case_with(goals=goals("a", "b", "bad"), completion=completion), given)
    assert (await case.view()).status == status


async def test_completion_comes_before_bindings(stage):
    case = await stage.start(case_with(work("a", ".done"), done=".done"))
    assert (await case.after("done", True)).status == "COMPLETED"
    assert await case.fired() == []


async def test_a_check_that_passes_and_then_fails_does_not_complete_the_case(stage):
    definition = case_with(
        work("tests", "true", input=".sha"),
        goals=goals("tests", "approved"),
        completion={"success": {"allOf": ["tests", "approved"]}},
    )
    case = await stage.start(definition, {"sha": "a"}, giving("tests", lambda sha: sha != "b"))
    assert (await case.settled()).episodic["goals"] == ["tests"]
    await case.after("sha", "b")
    view = await case.after("approved", True)
    assert (view.status, view.episodic["goals"]) == ("WAITING", ["approved"])
    assert (await case.after("sha", "c")).status == "COMPLETED"


async def test_goals_and_bindings_see_a_milestone_in_the_same_decision(stage):
    reached = '.episodic.milestones | index("ready") != null'
    definition = case_with(
        work("a", reached), milestones=goals("ready"), goals=[{"name": "g", "condition": reached}]
    )
    case = await stage.start(definition)
    await case.signal("ready", True)
    types = [event.type for event in await case.events(after=1)]
    assert types == ["Signalled", "MilestoneReached", "GoalReached", "PlanItemOpened"]


async def test_a_milestone_stays_reached_unless_a_retraction_makes_it_false(stage):
    definition = case_with(work("a", ".x == 1", evidence=".x"), milestones=goals("seen", "a"))
    case = await stage.start(definition, {"x": 1, "seen": True}, giving("a"))
    await case.settled()
    assert (await case.after("seen", False)).episodic["milestones"] == ["seen", "a"]
    assert (await case.after("x", 2)).episodic["milestones"] == ["seen"]
    assert (await case.after("x", 1)).episodic["milestones"] == ["seen", "a"]


async def test_a_milestone_is_lost_when_one_signal_brings_new_evidence_and_a_result(stage):
    check = work("check", "false", output="{pr: {check: .}}", evidence=".pr.sha")
    definition = case_with(check, milestones=[{"name": "green", "condition": ".pr.check"}])
    case = await stage.start(definition)
    view = await case.after("pr", {"sha": "a", "check": True})
    assert view.episodic["milestones"] == ["green"]
    assert (await case.after("pr", {"sha": "b"})).episodic["milestones"] == []


async def test_a_milestone_is_not_reached_before_its_entry(stage):
    milestone = {"name": "m", "entryCriteria": ".begun", "condition": ".done"}
    case = await stage.start(case_with(milestones=[milestone]), {"done": True})
    assert (await case.view()).episodic["milestones"] == []
    assert (await case.after("begun", True)).episodic["milestones"] == ["m"]


async def test_a_goal_that_undoes_itself_faults_the_case(stage):
    case = await stage.start(case_with(goals=[{"name": "g", "condition": ".episodic.goals == []"}]))
    assert "never comes to rest" in (await case.view()).fault


async def test_ending_cancels_work_tasks_and_timers(stage):
    slow = held("slow")
    definition = case_with(
        work("slow"), task("ask", expiresIn="PT1H"), work("later", after="PT1H"), done=".done"
    )
    case = await stage.start(definition, {}, slow)
    call = await slow.call()
    await case.signal("done", True)
    await call.cancelled()
    await stage.advance(days=1)
    assert await stage.hub.tasks() == []
    assert (await case.events())[-1].type == "CaseEnded"


@pytest.mark.parametrize(
    ("definition", "status", "stalled"),
    [
        (case_with(work("a", ".never")), "WAITING", True),
        (case_with(work("a")), "RUNNING", False),
        (case_with(task("a")), "WAITING", False),
        (case_with(work("a", after="P1D")), "WAITING", False),
        (case_with(signals=[{"path": "reply"}]), "WAITING", False),
        (case_with(signals=[{"path": "reply", "when": ".asked"}]), "WAITING", True),
    ],
    ids=["nothing", "work", "task", "timer", "signal", "signal not yet expected"],
)
async def test_a_case_is_stalled_when_nothing_known_would_move_it(
    stage, definition, status, stalled
):
    view = await (await stage.start(definition)).view()
    assert (view.status, view.stalled) == (status, stalled)
    assert len(await stage.hub.cases(stalled=True)) == stalled


async def test_a_stalled_case_names_the_clause_that_fails_and_the_value_it_saw(stage):
    definition = case_with(work("pay", ".ready and .amount < 100"), done=".pay")
    case = await stage.start(definition, {"ready": True, "amount": 9001})
    assert (await case.view()).stalled
    why = str(await case.explain())
    assert ".amount < 100" in why
    assert "9001" in why
