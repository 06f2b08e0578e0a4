"""What each figure counts."""

import asyncio
from datetime import UTC, date, datetime, timedelta

import pytest

from casehub import CaseFilter, Decline, GiveUp, InvalidInput, NotFound, Principal, Status, worker
from tests.definitions import case_with, sub_case, task, work
from tests.hub.stage import giving, in_memory
from tests.stats.reckoning import check_stats

HOUR = 3600


def refund(**keys):
    return case_with(
        work("assess"),
        task(
            "approve",
            ".assess != null and .amount > 100 and .approve == null",
            expiresIn="PT3H",
            outputMapping="{approve: .}",
        ),
        goals=[
            {"name": "small", "condition": ".assess != null and .amount <= 100"},
            {"name": "approved", "condition": ".approve != null"},
            {"name": "withdrawn", "condition": ".withdrawn == true"},
        ],
        milestones=[{"name": "answered", "condition": ".approve != null", "slaDuration": "PT4H"}],
        completion={"success": {"anyOf": ["small", "approved"]}},
        **{"name": "refund", "fields": {"amount": ".amount"}, "subjects": ".who", **keys},
    )


async def refunds(stage):
    """One is small. Three are approved, after 1, 2 and 5 hours. One has waited for 6."""
    await stage.open(refund(), workers=[giving("assess")])
    cases = [await stage.another({"amount": n, "who": f"c:{n}"}) for n in (50, 200, 300, 400, 500)]
    await stage.advance(hours=0)
    for case, hours in zip(cases[1:], (1, 1, 3), strict=False):
        await stage.advance(hours=hours)
        await case.answer()
    await stage.advance(hours=1)
    return cases


async def test_it_counts_outcomes_waits_and_missed_deadlines(stage):
    await refunds(stage)
    stats = await check_stats(stage.hub, "refund")
    assert (stats.definition, stats.cases) == ("test/refund", 5)
    assert stats.by_status == {Status.WAITING: 1, Status.COMPLETED: 4}
    assert stats.by_goal == {"small": 1, "approved": 3, "withdrawn": 0}
    assert (stats.median_seconds, stats.p90_seconds) == (1.5 * HOUR, 14760)
    approve, answered = stats.bindings["approve"], stats.milestones["answered"]
    assert (approve.fired, approve.completed, approve.open, approve.overdue) == (4, 3, 1, 2)
    assert (approve.median_seconds, approve.total_seconds) == (2 * HOUR, 14 * HOUR)
    assert (answered.reached, answered.missed) == (3, 2)
    assert (stats.cost, stats.suggestions) == (None, [])


async def test_filters_narrow_it_and_no_other_tenant_counts(stage):
    await refunds(stage)
    hub, later = stage.hub, stage.hub.now()
    acme = hub.acting_as(Principal("al", tenant="acme", roles={"operator"}))
    assert (await acme.stats("refund")).cases == 0
    await (await acme.start("refund", {"amount": 1})).wait()
    await (await stage.another({"amount": 2})).wait()
    assert (await acme.stats("refund")).bindings["assess"].fired == 1
    assert (await hub.stats("refund", since=later)).by_goal["small"] == 1
    assert (await hub.stats(refund(), until=later)).cases == 5
    large = await hub.stats(definition="test/refund", where={"amount": {">": 250}})
    assert (large.cases, large.median_seconds) == (3, 3.5 * HOUR)


@in_memory
async def test_a_case_belongs_to_the_week_of_its_start_which_begins_on_monday(stage):
    await stage.open(refund(), workers=[giving("assess")])
    await stage.clock.advance(datetime(2030, 1, 6, 23, 59, 59, tzinfo=UTC) - stage.hub.now())
    sunday = await stage.another({"amount": 200})
    await stage.advance(seconds=1)
    await stage.another({"amount": 200})
    await stage.advance(days=14)
    await sunday.cancel()
    await (await stage.another({"amount": 1})).wait()
    weeks = (await stage.hub.stats("refund")).weeks
    assert [(each.start, each.by_status, each.median_seconds) for each in weeks] == [
        (date(2029, 12, 31), {Status.CANCELLED: 1}, 14 * 24 * HOUR + 1),
        (date(2030, 1, 7), {Status.WAITING: 1}, None),
        (date(2030, 1, 21), {Status.COMPLETED: 1}, 0),
    ]


@in_memory
async def test_what_happens_after_its_end_does_not_lengthen_a_case(stage):
    case = await stage.start(refund(), {"amount": 1}, giving("assess"))
    await case.wait()
    await stage.advance(days=1)
    await stage.hub.revise(case.id, success=False)
    assert (await stage.hub.stats("refund")).median_seconds == 0


@in_memory
async def test_each_element_of_a_fan_out_counts_and_their_time_together_counts_once(stage):
    signing = task("sign", forEach=".docs", itemKey=".", outputMapping="{sign: {($key): .}}")
    case = await stage.start(case_with(signing), {"docs": ["a", "b", "c"]})
    await stage.advance(hours=1)
    await stage.hub.complete_task((await case.tasks())[0].id)
    await stage.advance(hours=1)
    await case.after("docs", ["c"])
    await stage.advance(hours=1)
    sign = (await check_stats(stage.hub, "case")).bindings["sign"]
    assert (sign.fired, sign.completed, sign.retracted, sign.open) == (3, 1, 2, 1)
    assert (sign.median_seconds, sign.total_seconds) == (HOUR, 3 * HOUR)


@in_memory
async def test_the_wait_at_a_gate_is_part_of_the_work_and_a_rejection_ends_it(stage):
    approved = await stage.start(case_with(work("pay", gate={"title": "Pay?"})), {}, giving("pay"))
    rejected = await stage.another()
    await stage.advance(hours=2)
    await approved.answer("APPROVED")
    await rejected.answer("REJECTED")
    await approved.settled()
    await stage.advance(hours=9)
    pay = (await check_stats(stage.hub, "case")).bindings["pay"]
    assert (pay.fired, pay.completed, pay.declined, pay.open) == (2, 1, 1, 0)
    assert (pay.median_seconds, pay.total_seconds) == (2 * HOUR, 4 * HOUR)


@in_memory
async def test_reroutes_steps_and_an_undo_are_all_one_firing(stage):
    @worker("book", name="third")
    async def book(input, work):
        await work.step("reserve", dict)
        await work.sleep(timedelta(hours=1))
        return await work.step("confirm", dict)

    first = giving("book", GiveUp("Full."), name="first")
    second = giving("book", Decline("Not mine."), name="second")
    trip = case_with(work("book", undo="unbook"))
    case = await stage.start(trip, {}, first, second, book, giving("unbook"))
    await case.settled()
    await stage.advance(hours=1)
    await case.cancel()
    await case.until("UndoCompleted")
    found = (await check_stats(stage.hub, "case")).bindings["book"]
    assert (found.fired, found.failed, found.declined) == (1, 1, 1)
    assert (found.completed, found.undone, found.median_seconds) == (1, 1, HOUR)


@in_memory
async def test_a_sub_case_counts_under_its_own_definition_and_as_a_wait_of_its_parent(stage):
    child = case_with(task("sign", outputMapping="{sign: .}"), name="child", done=".sign != null")
    parent = await stage.start(case_with(sub_case("audit", "child")), children=[child])
    await parent.settled()
    await stage.advance(hours=2)
    await (await parent.children())[0].answer()
    await parent.until("PlanItemCompleted")
    above, below = await stage.hub.stats("case"), await stage.hub.stats("child")
    assert (above.cases, [*above.bindings], below.cases) == (1, ["audit"], 1)
    assert above.bindings["audit"].median_seconds == below.median_seconds == 2 * HOUR


async def test_a_migrated_case_keeps_its_past_and_needs_no_definition_at_hand(stage):
    sign = task("sign", outputMapping="{sign: .}")
    seen = [{"name": "seen", "condition": "true"}]
    case = await stage.start(case_with(work("old"), sign, goals=seen), {}, giving("old"))
    await case.settled()
    await stage.advance(hours=1)
    await case.migrate(case_with(sign, work("new", "false"), version="2"))
    await stage.advance(hours=1)
    await case.answer()
    await stage.open()
    stats = await check_stats(stage.hub, "case")
    fired = [(name, each.fired) for name, each in stats.bindings.items()]
    assert (fired, stats.by_goal) == ([("sign", 1), ("new", 0), ("old", 1)], {})
    assert stats.bindings["sign"].median_seconds == 2 * HOUR


def _agent(capability):
    @worker(capability)
    async def agent(input, work):
        work.record_usage(input["usage"])
        return input["result"]

    return agent


@in_memory
async def test_usage_counts_once_however_often_a_kept_result_is_tried(stage):
    used = {"input_tokens": 100, "output_tokens": 7, "cost": 0.1}
    asking = work("ask", ".done == null", input="{usage, result}", output="{done: (. + 1)}")
    kept = await stage.start(case_with(asking), {"usage": used, "result": "x"}, _agent("ask"))
    await kept.settled()
    await kept.retry()
    await kept.migrate(case_with(work("ask", input="{usage, result}"), version="2"))
    await kept.retry()
    assert len(await kept.logged("ResultKept")) == 2
    odd = {"input_tokens": "many", "output_tokens": True, "cost": -1}
    for usage in used, used, odd, {"input_tokens": 1, "cost": None}:
        await (await stage.another({"usage": usage, "result": 1})).settled()
    stats = await stage.hub.stats("case")
    ask = stats.bindings["ask"]
    assert (ask.completed, ask.input_tokens, ask.output_tokens, ask.cost) == (5, 301, 21, 0.3)
    assert (stats.input_tokens, stats.output_tokens, stats.cost) == (301, 21, 0.3)


@in_memory
async def test_it_gives_way_and_shows_progress_and_a_long_case_counts_whole(stage):
    counting = work("count", ".count < .to", input="{count}", output="{count: .}")
    loop = case_with(counting, limits={"maxFirings": 1000})
    await stage.open(loop, workers=[giving("count", lambda input: input["count"] + 1)])
    for to in 1, 600, *[2] * 30:
        await (await stage.another({"count": 0, "to": to})).settled()
    shown, turns = [], 0
    running = asyncio.create_task(stage.hub.stats("case", progress=lambda *n: shown.append(n)))
    while not running.done():
        turns += 1
        await asyncio.sleep(0)
    assert running.result().bindings["count"].completed == 661
    assert shown == sorted(shown)
    assert shown[0] < shown[-1] == (32, 32)
    assert turns > len(shown)


async def test_a_name_that_means_no_one_definition_is_refused(stage):
    await stage.open(refund(), refund(namespace="other"), workers=[giving("assess")])
    for name in "test/refund", "other/refund":
        await stage.hub.start(name, {"amount": 1})
    for _ in range(2):
        assert (await stage.hub.stats("other/refund")).cases == 1
        with pytest.raises(InvalidInput, match="Write other/refund or test/refund"):
            await stage.hub.stats("refund")
        with pytest.raises(NotFound, match='no definition "third/refund"'):
            await stage.hub.stats("third/refund")
        await stage.open()
    for arguments in (), ("a", CaseFilter(definition="b")), ("",), (7,):
        with pytest.raises(InvalidInput, match="definition"):
            await stage.hub.stats(*arguments)
