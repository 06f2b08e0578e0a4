import asyncio
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel

from casehub import Decline, InvalidInput, Limits, open_hub, worker
from tests.definitions import case_with, work
from tests.hub.stage import giving, held, in_memory, set_by_thread, soon

ONE = case_with(work("a", input="."), done=".a")


class Order(BaseModel):
    amount: int
    placed: date


@dataclass
class Quote:
    total: int
    due: date


async def test_twenty_workers_write_at_once_and_their_join_fires_once(stage):
    names, everyone = [f"w{number}" for number in range(20)], asyncio.Barrier(20)
    join = giving("join", len)
    definition = case_with(
        *map(work, names),
        work("join", " and ".join(f".{name} != null" for name in names), input="."),
    )
    workers = [giving(name, lambda _: everyone.wait()) for name in names]
    view = await (await stage.start(definition, {}, join, *workers)).settled()
    assert sorted(view.working[name] for name in names) == list(range(20))
    runs = {each["name"]: each["runs"] for each in view.episodic["workers"]}
    assert runs == dict.fromkeys([*names, "join"], 1)
    assert view.working["join"] == 20


async def test_quick_steps_do_not_wait_for_a_slow_branch(stage):
    definition = case_with(work("slow"), work("a"), work("b", ".a"), work("c", ".b"), done=".c")
    case = await stage.start(definition, {}, held("slow"), *map(giving, "abc"))
    assert (await soon(case.wait())).working == {"a": True, "b": True, "c": True}


async def test_two_bindings_that_rearm_each_other_fault_while_other_cases_go_on(stage):
    ping = work("ping", '.turn == "ping"', output="{turn: .}")
    pong = work("pong", '.turn == "pong"', output="{turn: .}")
    workers = [giving("ping", "pong"), giving("pong", "ping"), giving("a")]
    other = case_with(work("a"), name="other", done=".a")
    await stage.open(case_with(ping, pong), other, workers=workers)
    endless = await stage.another({"turn": "ping"})
    assert (await soon((await stage.hub.start("other")).wait())).status == "COMPLETED"
    assert (await endless.view()).status == "RUNNING"
    assert 'Binding "ping" has fired 100 times (maxFirings)' in (await soon(endless.wait())).fault


async def test_after_a_goal_fails_on_a_result_retry_does_not_run_its_worker_again(play):
    score = giving("score", "high")
    goal = {"name": "low", "condition": ".score != null and .score - 1 < 5"}
    definition = case_with(work("score"), goals=[goal], completion={"success": {"allOf": ["low"]}})
    case = await play.start(definition, {}, score)
    view = await soon(case.wait())
    assert (view.status, view.working) == ("FAULTED", {"score": "high"})
    assert 'goal "low"' in view.fault
    assert '.score = "high"' in view.fault
    await play.interlude()
    await case.signal("score", 3)
    await case.retry()
    assert ((await case.settled()).status, len(score.inputs)) == ("COMPLETED", 1)


async def test_attempts_back_off_and_share_one_idempotency_key_with_retry(play):
    a = giving("a", OSError("down"), attempts=3, backoff=10)
    case = await play.start(ONE, {}, a)
    for seconds, calls in [(9, 1), (1, 2), (19, 2), (1, 3)]:
        await play.advance(seconds=seconds)
        assert len(a.keys) == calls
        await play.interlude()
    assert (await case.view()).fault == 'Binding "a" failed: worker "a", attempt 3: OSError: down'
    await case.retry()
    await case.settled()
    a.result = True
    await play.advance(seconds=10)
    assert ((await case.view()).status, len(a.keys), len(set(a.keys))) == ("COMPLETED", 5, 1)


async def test_settle_waits_for_a_retry_under_the_real_clock(stage):
    @worker("a", backoff=0.01)
    async def shaky(input, work):
        return 1 / (work.attempt // 3)

    case = await stage.start(ONE, {}, shaky, clock=None)
    assert (await case.settled()).status == "COMPLETED"


@in_memory
async def test_a_decline_is_not_retried_and_the_next_worker_is_tried(stage):
    first, second = giving("a", Decline("not mine"), name="first"), giving("a", name="second")
    case = await stage.start(ONE, {}, first, second)
    view = await case.settled()
    outcomes = [(each["name"], each["lastOutcome"]) for each in view.episodic["workers"]]
    assert outcomes == [("first", "DECLINED"), ("second", "COMPLETED")]
    assert first.keys == second.keys
    [declined] = await case.logged("PlanItemDeclined")
    assert (declined.actor, declined.reason) == ("first", "not mine")


@pytest.mark.parametrize(
    ("policy", "error", "tried", "status"),
    [
        ({}, OSError(), 4, "FAULTED"),
        ({"maxRerouteAttempts": 1}, OSError(), 2, "FAULTED"),
        ({"maxRerouteAttempts": 9}, Decline(), 6, "FAULTED"),
        ({"onFailure": "FAULT"}, OSError(), 1, "FAULTED"),
        ({"onFailure": "FAULT"}, Decline(), 4, "FAULTED"),
        ({"onDecline": "FAULT"}, Decline(), 1, "FAULTED"),
        ({"onFailure": "REROUTE"}, OSError(), 4, "COMPLETED"),
        ({"onFailure": "REROUTE"}, Decline(), 4, "FAULTED"),
        ({"onDecline": "REROUTE"}, Decline(), 4, "COMPLETED"),
    ],
)
@in_memory
async def test_the_policy_says_who_is_tried_and_what_follows(stage, policy, error, tried, status):
    workers = [giving("a", error, name=f"w{number}", attempts=1) for number in range(6)]
    definition = case_with(
        work("a", outcomePolicy=policy), done='.a == {status: "REROUTES_EXHAUSTED"}'
    )
    view = await (await stage.start(definition, {}, *workers)).settled()
    assert [len(each.inputs) for each in workers] == [1] * tried + [0] * (6 - tried)
    assert view.status == status


@in_memory
async def test_a_worker_that_hangs_is_cancelled_at_its_timeout_under_on_expired(stage):
    hung = held("a", timeout=0.01, attempts=1)
    definition = case_with(work("a", outcomePolicy={"onExpired": "FAULT"}))
    case = await stage.start(definition, {}, hung, giving("a", name="next"))
    await (await hung.call()).cancelled()
    assert "timed out after 0.01 s" in (await case.settled()).fault


async def test_a_worker_that_blocks_its_thread_holds_up_nothing_and_answers_too_late(stage):
    go_on = threading.Event()

    @worker("a", timeout=0.05, attempts=1, concurrency=1)
    def blocking(input):
        go_on.wait()
        return "late"

    @worker("a")
    async def other(input):
        if input:
            raise Decline
        return "other"

    stuck = await stage.start(ONE, {"alone": True}, blocking, other)
    assert (await soon(stuck.wait())).status == "FAULTED"
    assert (await soon((await stage.another()).wait())).working == {"a": "other"}
    go_on.set()
    await stuck.until("ResultRefused")
    assert (await stuck.view()).working == {"alone": True}


@pytest.mark.parametrize("error", [SystemExit(3), StopIteration(), asyncio.CancelledError()])
@pytest.mark.parametrize("threaded", [False, True])
@in_memory
async def test_no_exception_of_a_worker_reaches_the_hub(stage, error, threaded):
    def plain(input):
        raise error

    async def awaited(input):
        raise error

    case = await stage.start(ONE, {}, worker("a", attempts=1)(plain if threaded else awaited))
    assert type(error).__name__ in (await case.settled()).fault


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ({"n": [Decimal(1)]}, "The result at .n[0] is of type Decimal"),
        ("x" * 2000, "over the limit value_bytes of 1,000"),
    ],
    ids=["not JSON", "too large"],
)
@in_memory
async def test_a_result_that_cannot_be_stored_is_a_failure_that_says_why(stage, result, complaint):
    case = await stage.start(ONE, {}, giving("a", result), limits=Limits(value_bytes=1000))
    assert complaint in (await case.settled()).fault


@in_memory
async def test_annotations_convert_input_and_result_in_a_thread(stage):
    @worker("a")
    def quote(order: Order) -> Quote:
        assert threading.current_thread() is not threading.main_thread()
        return Quote(order.amount * 2, order.placed.replace(day=28))

    good = await stage.start(ONE, {"amount": 4, "placed": "2026-02-01"}, quote)
    bad = await stage.another({"amount": "many", "placed": "2026-02-01"})
    assert (await good.settled()).working["a"] == {"total": 8, "due": "2026-02-28"}
    assert "The input does not fit Order. .amount:" in (await bad.settled()).fault


@in_memory
async def test_a_worker_is_told_of_its_case(stage):
    a = held("a")
    case = await stage.start(ONE, {}, a)
    told = (await a.call()).work
    assert (told.case_id, told.tenant, told.binding, told.attempt) == (case.id, "default", "a", 1)


async def test_no_more_calls_run_at_once_than_the_workers_concurrency(stage):
    a = held("a", concurrency=2)
    cases = [await stage.start(ONE, {}, a), *[await stage.another() for _ in range(4)]]
    running = [await a.call(), await a.call()]
    for begun in (2, 3, 4):
        await cases[0].view()
        assert a.count == begun
        await running.pop().answer()
        running.append(await a.call())


@pytest.mark.parametrize("threaded", [False, True])
async def test_a_worker_may_start_and_signal_cases_and_wait_for_them(stage, threaded):
    async def delegate(input, work):
        other = await work.hub.start("other", key=work.idempotency_key)
        await work.hub.case(work.case_id).signal("asked", True)
        await other.signal("done", True)
        return (await other.wait()).status

    def in_thread(input, work):
        return asyncio.run(delegate(input, work))

    a = worker("a", concurrency=1)(in_thread if threaded else delegate)
    case = await stage.start(ONE, {}, a, children=[case_with(name="other", done=".done")])
    assert (await soon(case.wait())).working == {"asked": True, "a": "COMPLETED"}


async def test_closing_drains_running_work(stage):
    begun, go_on = threading.Event(), threading.Event()

    @worker("a")
    def slow(input):
        begun.set()
        return go_on.wait()

    case = await stage.start(ONE, {}, slow, drain=60)
    await set_by_thread(begun)
    asyncio.get_running_loop().call_soon(go_on.set)
    await stage.restart(workers=[])
    assert (await case.view()).status == "COMPLETED"


async def test_work_cut_off_by_closing_resumes_with_its_key_and_costs_no_attempt(stage):
    a = held("a", attempts=1)
    case = await stage.start(ONE, {"x": 1}, a)
    before = await a.call()
    await case.signal("x", 2)
    await stage.restart()
    after = await a.call()
    assert (after.input, after.work.idempotency_key) == ({"x": 1}, before.work.idempotency_key)
    await after.answer()
    assert (await case.view()).status == "COMPLETED"


def test_a_worker_stays_callable_and_is_named_for_its_function():
    @worker("double")
    def twice(input):
        return input * 2

    assert (twice(2), twice.name, twice.capability) == (4, "twice", "double")


@pytest.mark.parametrize(
    ("options", "function", "complaint"),
    [
        ({"attempts": 0}, len, "attempts .* 1 or more"),
        ({"timeout": "soon"}, len, "timeout .* seconds or a timedelta"),
        ({"concurrency": 1.5}, len, "concurrency .* whole number"),
        ({}, lambda: None, r"must take \(input\) or \(input, work\)"),
    ],
)
def test_a_bad_worker_is_refused_where_it_is_written(options, function, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        worker("a", **options)(function)


@pytest.mark.parametrize(
    ("workers", "complaint"),
    [([len], "Decorate it with @worker"), ([giving("a"), giving("a")], "Two workers are called")],
)
async def test_a_bad_list_of_workers_is_refused_before_a_file_is_made(tmp_path, workers, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        async with open_hub(tmp_path / "cases.db", workers=workers):
            pass
    assert list(tmp_path.iterdir()) == []
