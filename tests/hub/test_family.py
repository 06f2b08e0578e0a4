import asyncio

import pytest

from casehub import DefinitionError, Principal
from casehub.hub.open import look_at_hub
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import PATIENCE, giving, in_memory, soon

CHILD = case_with(
    name="child",
    goals=[{"name": "good", "condition": ".v"}, {"name": "bad", "condition": ".bad"}],
    completion={"success": {"allOf": ["good"]}, "failure": {"allOf": ["bad"]}},
)


async def family(stage, *bindings, given=None, **keys):
    parent = await stage.start(case_with(*bindings, **keys), given, children=[CHILD])
    await parent.settled()
    return parent, *await parent.children()


async def statuses(*cases):
    await cases[0].settled()
    return [(await case.view()).status for case in cases]


async def test_a_child_gets_its_mapped_input_and_delivers_its_working_panel(play):
    binding = sub_case("a", "child", inputMapping="{x}")
    parent, child = await family(play, binding, given={"x": 1, "y": 2})
    assert ((await child.view()).parent_id, (await parent.view()).stalled) == (parent.id, False)
    await child.signal("v", 3)
    await play.interlude()
    assert (await parent.settled()).working["a"] == {"x": 1, "v": 3}
    [done] = await parent.logged("PlanItemCompleted")
    assert (done.via, done.actor, done.input) == ("subcase", child.id, {"x": 1})


@in_memory
async def test_a_child_that_is_not_waited_for_outlives_its_parent(stage):
    parent, child = await family(stage, sub_case("a", "child", waitForCompletion=False))
    await parent.cancel()
    assert await statuses(parent, child) == ["CANCELLED", "WAITING"]
    assert await parent.fired() == ["a"]


@pytest.mark.parametrize("end", ["cancel", "complete", "retract"])
async def test_the_end_of_a_wait_cancels_children_and_theirs(play, end):
    middle = case_with(sub_case("b", "child"), name="middle")
    top = case_with(sub_case("a", "middle", ".x == null", evidence=".x"), done=".done")
    parent = await play.start(top, children=[middle, CHILD])
    await parent.settled()
    [child] = await parent.children()
    [grandchild] = await child.children()
    await (
        parent.cancel()
        if end == "cancel"
        else parent.signal("x" if end == "retract" else "done", 1)
    )
    await play.interlude()
    assert (await statuses(parent, child, grandchild))[1:] == ["CANCELLED", "CANCELLED"]


async def test_a_parent_cancelled_at_once_leaves_no_child_running(stage):
    parent = await stage.start(case_with(sub_case("a", "child")), children=[CHILD])
    await parent.cancel()
    await parent.settled()
    assert {view.status for view in await stage.hub.cases()} == {"CANCELLED"}


async def test_a_child_that_fails_faults_its_parent_and_retry_starts_another(stage):
    parent, child = await family(stage, sub_case("a", "child"))
    await child.signal("bad", True)
    assert f"its sub-case {child.id} ended FAILED" in (await parent.settled()).fault
    await parent.retry()
    await parent.settled()
    _, second = await parent.children()
    await second.signal("v", 1)
    assert (await parent.settled()).working == {"a": {"v": 1}}


@in_memory
async def test_a_child_that_is_cancelled_is_a_failure_under_the_policy(stage):
    binding = sub_case("a", "child", outcomePolicy={"onFailure": "REROUTE"})
    parent, child = await family(stage, binding)
    await child.cancel()
    assert (await parent.settled()).working == {"a": {"status": "REROUTES_EXHAUSTED"}}


def jury(**keys):
    return sub_case("vote", "child", forEach=".jury", outputMapping="{vote: {($key): .v}}", **keys)


@in_memory
async def test_a_kept_child_still_delivers_after_the_threshold(stage):
    parent, *children = await family(stage, jury(requiredCount=2), given={"jury": [{}] * 3})
    for number, child in enumerate(children):
        await child.signal("v", number)
        await parent.settled()
    assert (await parent.view()).working["vote"] == {"0": 0, "1": 1, "2": 2}


async def test_a_child_cancelled_at_the_threshold_is_not_started_again(play):
    binding = jury(requiredCount=1, onThresholdReached="CANCEL")
    parent, first, second = await family(play, binding, given={"jury": [{}] * 2})
    await first.signal("v", 1)
    await parent.settled()
    await play.interlude()
    await parent.after("jury", [{}] * 2)
    assert await statuses(parent, first, second) == ["WAITING", "COMPLETED", "CANCELLED"]
    assert len(await parent.children()) == 2


@in_memory
async def test_a_group_bears_failures_while_enough_children_are_left(stage):
    parent, first, second, _ = await family(stage, jury(requiredCount=2), given={"jury": [{}] * 3})
    await first.signal("bad", True)
    assert (await parent.settled()).status == "WAITING"
    await second.signal("bad", True)
    assert (await parent.settled()).status == "FAULTED"


@in_memory
async def test_a_signalled_result_counts_towards_its_group(stage):
    binding = jury(requiredCount=1, onThresholdReached="CANCEL")
    parent, first, second = await family(stage, binding, given={"jury": [{}] * 2})
    await parent.signal("vote.0", "by post")
    assert await statuses(parent, first, second) == ["WAITING", "CANCELLED", "CANCELLED"]


def countdown(depth):
    return case_with(
        sub_case(
            "sum",
            "case",
            ".n > 0 and .sum == null",
            inputMapping="{n: (.n - 1)}",
            outputMapping="{sum: (.n + 1 + .sum)}",
            maxRecursionDepth=depth,
        ),
        done=".n == 0 or .sum",
    )


async def test_a_case_may_start_itself_up_to_its_recursion_limit(stage):
    case = await stage.start(countdown(3), {"n": 3})
    assert (await case.settled()).working["sum"] == 6
    await (await stage.another({"n": 4})).settled()
    [deepest] = await stage.hub.cases(status="FAULTED")
    assert "past its maxRecursionDepth of 3" in deepest.fault


async def test_a_parent_is_pinned_to_the_definitions_of_its_children(stage):
    old = case_with(work("a", output="{made: 1}"), name="child", done=".made")
    new = case_with(work("a", output="{made: 2}"), name="child", done=".made")
    top = case_with(sub_case("c", "child", ".go and .c == null", outputMapping="{c: .made}"))
    parent = await stage.start(top, {}, giving("a"), children=[old])
    await stage.restart(definitions=[top, new])
    assert (await parent.after("go", True)).working["c"] == 1


@in_memory
async def test_a_missing_sub_case_refuses_the_start(stage):
    await stage.open(case_with(sub_case("a", "absent")))
    with pytest.raises(DefinitionError, match=r'binding "a" needs a sub-case.*"absent"'):
        await stage.another()
    assert await stage.hub.cases() == []


async def test_a_child_belongs_to_its_parents_tenant(stage):
    top = case_with(sub_case("a", "child", inputMapping="{}"))
    await stage.open(top, case_with(task("ask"), name="child"))
    acme = stage.hub.acting_as(Principal("svc", tenant="acme", roles=["operator"]))
    await (await acme.start("case")).settle()
    assert (len(await acme.tasks()), await stage.hub.cases()) == (1, [])
    assert len(await acme.cases()) == 2


@in_memory
async def test_cancelling_a_parent_reaches_the_child_that_its_group_kept(stage):
    parent, first, kept = await family(stage, jury(requiredCount=1), given={"jury": [{}] * 2})
    await first.signal("v", 1)
    await parent.settled()
    await parent.cancel()
    assert await statuses(parent, first, kept) == ["CANCELLED", "COMPLETED", "CANCELLED"]


async def runaway(stage, **keys):
    """Left alone, it would grow to 88,573 cases."""
    again = sub_case("a", "case", forEach=".xs", inputMapping="{xs}", **keys)
    root = await stage.start(case_with(again, subjects=['"ana"']), {"xs": [1, 2, 3]})
    async with asyncio.timeout(PATIENCE):
        while await stage.hub.count() < 20:
            await asyncio.sleep(0)
    return root


async def cancelled_runaway(stage, **keys):
    """How many cases there were then, and all in the end."""
    root = await runaway(stage, **keys)
    await root.cancel()
    # A start that had passed its check by then is one more generation at most.
    born = await stage.hub.count()
    await root.settled()
    return born, await stage.hub.cases(limit=None)


async def test_cancelling_stops_a_runaway_recursion_and_faults_nobody(stage):
    born, cases = await cancelled_runaway(stage)
    assert len(cases) <= 13 * born
    assert {view.status for view in cases} == {"CANCELLED"}
    for view in cases:
        assert not await stage.case(view.id).logged("CaseFaulted")


async def test_cancelling_stops_a_recursion_that_nobody_waits_for(stage):
    born, cases = await cancelled_runaway(stage, waitForCompletion=False)
    assert len(cases) <= 13 * born


async def test_an_erasure_catches_up_with_a_runaway_recursion(stage):
    root = await runaway(stage)
    await soon(stage.hub.erase_subject("ana"))
    await root.settled()
    cases = await stage.hub.cases(limit=None)
    assert (len(cases) < 5000, {view.erased for view in cases}) == (True, {True})


async def test_a_held_case_goes_on_recurring_after_its_parent_is_erased(stage):
    again = sub_case("a", "case", ".go and .a == null", inputMapping="{}")
    root = await stage.start(case_with(again, subjects=['"ana"']), {"go": True})
    await root.settled()
    [child] = await root.children()
    await child.hold("An audit.")
    await stage.hub.erase_subject("ana")
    await child.after("go", True)
    assert await statuses(root, *await child.children()) == ["CANCELLED", "WAITING"]


async def test_a_descendant_of_a_cancelled_case_fires_nothing(stage):
    leaf = case_with(work("b"), name="leaf")
    middle = case_with(sub_case("m", "leaf", ".go"), name="middle")
    top = case_with(sub_case("a", "middle"))
    root = await stage.start(top, children=[middle, leaf], clock=None)
    await root.settled()
    [child] = await root.children()
    await stage.close()
    async with look_at_hub(stage.db) as idle:
        await idle.case(child.id).signal("go", True)
        await idle.case(root.id).cancel()
    await stage.restart()
    await root.settled()
    [grandchild] = await child.children()
    assert [event.type for event in await grandchild.events()] == ["CaseStarted", "CaseEnded"]


@in_memory
async def test_a_child_that_outlives_a_cancelled_parent_still_starts_its_own(stage):
    middle = case_with(sub_case("m", "child", ".go"), name="middle")
    top = case_with(sub_case("a", "middle", waitForCompletion=False))
    root = await stage.start(top, children=[middle, CHILD])
    await root.settled()
    [child] = await root.children()
    await root.cancel()
    await child.after("go", True)
    assert await statuses(child, *await child.children()) == ["WAITING", "WAITING"]
