import asyncio

import pytest

from casehub import Conflict
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, held, in_memory


def second(*bindings, **keys):
    return case_with(*bindings, version="2", **keys)


async def test_a_dry_run_says_what_the_move_then_does(play):
    old = case_with(work("a"), task("ask"))
    new = second(work("a", evidence=".x"), task("ask", "false"), task("new"))
    case = await play.start(old, {"x": 1}, giving("a"))
    await case.settled()
    before = await case.after("x", 2)
    rehearsed = await case.migrate(new, dry_run=True)
    assert await case.view() == before
    moved = await case.migrate(new)
    for each in (rehearsed, moved):
        assert (each.fires, each.retracted, each.withdrawn) == (["a", "new"], ["a"], ["ask"])
    await play.interlude()
    assert (await case.settled()).version == "2"
    assert len(await case.logged("CaseMigrated")) == 1
    assert not (await case.migrate(new)).changed


@in_memory
async def test_a_move_may_end_the_case(stage):
    case = await stage.start(case_with(done=".don"), {"done": True})
    assert (await case.migrate(second(done=".done"))).ends == "COMPLETED"
    with pytest.raises(Conflict, match="COMPLETED and cannot be migrated"):
        await case.migrate(case_with())


@pytest.mark.parametrize(
    "bindings", [[], [work("ask")], [task("ask", forEach=".list")]], ids=["gone", "kind", "fan-out"]
)
@in_memory
async def test_a_live_item_that_would_lose_its_binding_refuses_the_move(stage, bindings):
    case = await stage.start(case_with(task("ask")))
    before = await case.view()
    with pytest.raises(Conflict, match='Binding "ask" has a live item'):
        await case.migrate(second(*bindings))
    assert await case.view() == before


async def test_a_finished_binding_may_go_and_its_result_stays(play):
    case = await play.start(case_with(work("a", evidence=".x")), {}, giving("a"))
    await case.settled()
    await case.migrate(second())
    await play.interlude()
    assert (await case.after("x", 1)).working == {"a": True, "x": 1}
    assert [each.capability for each in await case.logged("PlanItemCompleted")] == ["a"]


async def test_a_task_stays_as_it_was_put(play):
    old = task("ask", title="Old", inputMapping="{x}", expiresIn="P1D", candidateGroups=["a"])
    new = task("ask", title="New", inputMapping="{x, y}", expiresIn="P9D", candidateGroups=["b"])
    case = await play.start(case_with(old), {"x": 1, "y": 1})
    before = await case.task()
    await case.migrate(second(new))
    await play.interlude()
    assert await case.task() == before
    await case.signal("y", 2)
    assert (await case.task()).title == "New"


async def test_a_gate_stays_open_though_the_move_drops_it(play):
    pay = giving("pay")
    case = await play.start(case_with(work("pay", gate={"candidateUsers": ["ana"]})), {}, pay)
    await case.migrate(second(work("pay")))
    await play.interlude()
    [gate] = await play.person("ana").tasks()
    await play.person("ana").complete_task(gate.id, "APPROVED")
    assert (await case.settled()).working == {"pay": True}


async def test_approved_work_never_runs_on_an_input_that_nobody_approved(stage):
    def paying(input):
        return work("pay", input=input, gate={"title": "Pay?"})

    pay = giving("pay")
    case = await stage.start(case_with(paying(".net")), {"net": 5, "gross": 500})
    await case.answer("APPROVED")
    await case.migrate(second(paying(".gross")))
    await stage.restart(workers=[pay])
    await case.settled()
    assert (pay.inputs, (await case.task()).input) == ([], 500)


@in_memory
async def test_rewording_the_evidence_retracts_nothing(stage):
    case = await stage.start(case_with(task("ok", evidence=".sha")), {"sha": "a"})
    await case.answer()
    assert (await case.migrate(second(task("ok", evidence="{sha}")))).retracted == []
    assert "ok" not in (await case.after("sha", "b")).working


@in_memory
async def test_running_work_goes_on_and_its_result_is_projected_anew(stage):
    a = held("a")
    case = await stage.start(case_with(work("a")), {}, a)
    call = await a.call()
    await case.migrate(second(work("a", output="{a: {wrapped: .}}")))
    await call.answer(1)
    assert ((await case.view()).working, a.count) == ({"a": {"wrapped": 1}}, 1)


async def test_a_mended_projection_takes_the_kept_result_at_retry(play):
    a = giving("a", "text")
    case = await play.start(case_with(work("a", output="{a: (. + 1)}")), {}, a)
    await case.settled()
    await play.interlude()
    assert (await case.migrate(second(work("a")))).status == "FAULTED"
    await case.retry()
    assert ((await case.settled()).working, len(a.inputs)) == ({"a": "text"}, 1)


@in_memory
async def test_a_move_brings_semantic_data_panels_goals_and_schedules(stage):
    old = case_with(
        work("a", "true", on={"schedule": {"every": "P1D"}}),
        semanticData={"x": 1, "y": 1},
        goals=[{"name": "g", "condition": "true"}],
    )
    hourly = work("a", "true", on={"schedule": {"every": "PT1H"}})
    await stage.open(old)
    case = await stage.another(semantic={"y": 9})
    await case.migrate(second(hourly, semanticData={"x": 2, "y": 2}, panels=["notes"]))
    await stage.advance(hours=1)
    view = await case.view()
    assert (view.semantic, view.panels, view.episodic["goals"]) == (
        {"x": 2, "y": 9},
        {"notes": {}},
        [],
    )
    assert await case.fired() == ["a"]


@in_memory
async def test_a_mended_guard_of_a_listening_binding_is_considered_at_the_move(stage):
    def listening(when):
        return work("a", when, on={"contextChange": {"listenPanel": "notes"}})

    case = await stage.start(case_with(listening(".notes.redy"), panels=["notes"]))
    await case.signal("notes.ready", True)
    assert (await case.migrate(second(listening(".notes.ready"), panels=["notes"]))).fires == ["a"]


async def test_a_child_still_reports_to_a_parent_that_has_moved(play):
    child = case_with(name="child", done=".v")
    parent = await play.start(case_with(sub_case("a", "child")), children=[child])
    await parent.settled()
    await parent.migrate(second(sub_case("a", "child", outputMapping="{a: .v}")))
    await play.interlude()
    await (await parent.children())[0].signal("v", 1)
    assert (await parent.settled()).working == {"a": 1}


@pytest.fixture
def crowd(db, play):
    """How many cases move. Only the quickest setting takes the full number."""
    return 2000 if play.restarts and "://" not in db else 40


@pytest.mark.timeout(600)
async def test_many_open_cases_move_to_a_mended_definition(play, crowd):
    review = task("review", expiresIn="P2D")
    broken = case_with(review, work("score", ".amount + 0 > 10 and .score == null"))
    mended = second(review, work("score", "(.amount | tonumber) > 5 and .score == null"))
    await play.open(broken, workers=[giving("score")])
    amounts = [1, 1, 7, "70"] * (crowd // 4)
    cases = await asyncio.gather(*(play.another({"amount": amount}) for amount in amounts))
    tasks = await play.hub.tasks(limit=None)
    assert len(tasks) == crowd
    await play.advance(days=1)

    plans = await asyncio.gather(*(case.migrate(mended, dry_run=True) for case in cases))
    foreseen = {
        (amount, *plan.fires, plan.status) for amount, plan in zip(amounts, plans, strict=True)
    }
    assert foreseen == {(1, "WAITING"), (7, "score", "RUNNING"), ("70", "FAULTED")}
    await asyncio.gather(*(case.migrate(mended) for case in cases))
    await play.interlude()

    faulted = await play.hub.cases(status="FAULTED", limit=None)
    await asyncio.gather(*(play.hub.case(view.id).retry() for view in faulted))
    assert await play.hub.tasks(limit=None) == tasks
    await play.advance(days=1)
    views = await play.hub.cases(limit=None)
    assert {
        (
            view.working["amount"],
            view.version,
            "score" in view.working,
            *view.system["workItemEscalated"],
        )
        for view in views
    } == {(1, "2", False, "review"), (7, "2", True, "review"), ("70", "2", True, "review")}
