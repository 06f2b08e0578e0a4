"""Ten times the job takes about ten times the calls, and readers of the log share their work."""

import asyncio
import copy
import dataclasses
import pickle
import sys
import tracemalloc
from collections import Counter
from contextlib import contextmanager
from functools import partial

import pytest

from benchmarks import growth
from casehub import Principal
from casehub.budget.meter import OverBudget
from casehub.case.model.people import exclusions
from casehub.values import decode, encode
from tests.definitions import case_with, task, work
from tests.hub.stage import PATIENCE, giving, in_memory


@contextmanager
def counting(calls, *also_in):
    """Counts the calls in the rules and in reading the log, which do not depend on timing."""

    packages = "casehub.case", "casehub.storage.tables", *also_in

    def count(frame, event, _):
        if frame.f_globals["__name__"].startswith(packages):
            calls[event] += 1

    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("job", growth.JOBS, ids=lambda job: job.__name__)
async def test_ten_times_the_job_takes_at_most_fifteen_times_the_calls(job, db):
    small, large = Counter(), Counter()
    await job(db, 15, lambda: counting(small))
    await job(db, 150, lambda: counting(large))
    assert 0 < large.total() <= 15 * small.total()


async def test_an_undo_costs_no_more_for_all_that_wait_behind_it():
    small, large = Counter(), Counter()
    await growth.undoing_a_fan_out(":memory:", 30, lambda: counting(small))
    await growth.undoing_a_fan_out(":memory:", 300, lambda: counting(large))
    assert large.total() <= 11 * small.total()


@in_memory
async def test_a_list_of_tasks_works_out_no_field_of_their_case(stage):
    asking = task("a", forEach=".keys", inputMapping="$item")
    total = "[.keys[] | select(. >= 0)] | add"
    definition = case_with(asking, label="Batch", fields={"total": total})
    calls = {size: Counter() for size in (15, 150)}
    hub = await stage.open(definition)
    for size in calls:
        case = await hub.start(definition.name, {"keys": list(range(size))})
        with counting(calls[size], "purejq", "casehub.expr"):
            tasks = await hub.tasks(case_id=case.id, limit=None)
        assert [each.case_label for each in tasks] == ["Batch"] * size
    assert 0 < calls[150].total() <= 15 * calls[15].total()


async def answer_all(stage, case, outcome=None):
    for each in await case.tasks():
        await stage.hub.complete_task(each.id, outcome)


async def claim_and_answer_all(stage, case):
    for each in await case.tasks():
        await stage.hub.claim_task(each.id)
    await answer_all(stage, case)


async def send_each(stage, case):
    for key in (await case.view()).working["keys"]:
        await case.signal(["docs", str(key)], "new")


@in_memory
@pytest.mark.parametrize(
    ("binding", "act"),
    [
        (work("a", forEach=".keys", input=".docs[$key]"), send_each),
        (task("a", forEach=".keys", inputMapping=".docs[$key]"), send_each),
        (task("a", forEach=".keys", inputMapping="$item", evidence=".docs[$key]"), send_each),
        (
            work("a", forEach=".keys", gate={"title": "Go?"}, contextWrite={"asked": True}),
            partial(answer_all, outcome="REJECTED"),
        ),
        (task("a", forEach=".keys", inputMapping="$item"), claim_and_answer_all),
    ],
    ids=["input", "a task's input", "evidence", "rejected gates", "claims"],
)
async def test_a_change_for_one_key_concerns_only_that_key(stage, binding, act):
    await stage.open(case_with(binding), workers=[giving("a")])
    calls = {10: Counter(), 100: Counter()}
    for size, counted in calls.items():
        case = await stage.another({"keys": list(range(size)), "docs": {}})
        await case.settled()
        with counting(counted):
            await act(stage, case)
            await case.settled()
        again = act is send_each
        assert len(await case.fired()) == (2 * size if again else size)
    assert calls[100].total() <= 12 * calls[10].total()


@in_memory
@pytest.mark.parametrize(
    "rule",
    [{"notBy": "review"}, {"excludeUsers": ".review[$key].completedBy"}, {"excludeUsers": ".by"}],
    ids=["notBy", "by key", "by data"],
)
async def test_an_answer_or_a_claim_checks_no_task_that_it_cannot_rule_out(stage, rule):
    each_key = {"forEach": ".keys", "inputMapping": "$item"}
    await stage.open(case_with(task("review", **each_key), task("sign", **each_key, **rule)))
    calls = {5: Counter(), 50: Counter()}
    for size, counted in calls.items():
        tasks = await (await stage.another({"keys": list(range(size))})).tasks()
        with counting(counted):
            for each in tasks:
                await stage.person(each.binding).claim_task(each.id)
            for each in tasks:
                await stage.person(each.binding).complete_task(each.id)
    assert calls[50].total() <= 12 * calls[5].total()


@in_memory
async def test_a_list_of_tasks_or_a_signal_looks_through_the_earlier_answers_once(
    stage, monkeypatch
):
    each_key = {"forEach": ".keys", "inputMapping": "$item"}
    review, sign = task("review", **each_key), task("sign", **each_key, notBy="review")
    case = await stage.start(case_with(review, sign), {"keys": list(range(50))})
    for each in (await case.tasks())[:50]:
        await stage.person("ana").complete_task(each.id)
    compared = []
    monkeypatch.setattr(exclusions, "person_key", lambda id: compared.append(id) or id)
    assert (len(await stage.person("bo").tasks()), compared.count("ana")) == (50, 50)
    compared.clear()
    bo = stage.person("bo", roles=["operator"]).case(case.id)
    await bo.signal("sign", {str(key): {} for key in range(50)})
    assert (await case.tasks(), compared.count("ana")) == ([], 50)


@in_memory
@pytest.mark.parametrize(
    ("source", "path", "value", "again"),
    [
        (".docs[$key]", "docs.1", 2, ["1"]),
        (".docs[$key]", "docs", {"0": 2, "1": 2}, ["0", "1"]),
        ("[.docs[$key], (.docs | add)]", "docs.1", 2, ["0", "1"]),
        ('"1" as $key | .docs[$key]', "docs.1", 2, ["0", "1"]),
        ('{key: "1"} as {$key} | .docs[$key]', "docs.1", 2, ["0", "1"]),
    ],
)
async def test_every_key_whose_input_has_changed_runs_again(stage, source, path, value, again):
    given = {"keys": [0, 1], "docs": {"0": 1, "1": 1}}
    case = await stage.start(
        case_with(work("a", forEach=".keys", input=source)), given, giving("a")
    )
    await case.settled()
    await case.after(path, value)
    assert [each.data["key"] for each in await case.logged("PlanItemOpened")][2:] == again


def reads_of_the_feed(hub, monkeypatch):
    feed, tenants = hub._services.storage.feed, []
    changes = feed.changes
    monkeypatch.setattr(feed, "changes", lambda *given: tenants.append(given[0]) or changes(*given))
    return tenants


async def test_a_commit_wakes_only_its_tenants_subscribers_who_share_one_read(stage, monkeypatch):
    hub = await stage.open(case_with(task("review", "false")))
    idle, tenants = (
        hub.acting_as(Principal("x", tenant="idle", roles={"operator"})),
        reads_of_the_feed(hub, monkeypatch),
    )
    sleepers = [asyncio.ensure_future(anext(idle.subscribe())) for _ in range(50)]
    streams = [hub.subscribe() for _ in range(50)]
    for _ in range(5):
        coming = asyncio.gather(*map(anext, streams))
        case = await hub.start("case", {})
        assert {event.case_id for event in await asyncio.wait_for(coming, PATIENCE)} == {case.id}
    assert tenants.count("idle") == 1
    assert len(tenants) <= 12
    await idle.start("case", {})
    await asyncio.wait_for(asyncio.gather(*sleepers), PATIENCE)
    for stream in streams:
        await stream.aclose()


@in_memory
async def test_subscribers_who_share_a_read_get_events_of_their_own(stage):
    case = await stage.start(case_with(work("a", input=".n")), {"n": [1]}, giving("a"))
    one, other = await asyncio.gather(*(case.until("PlanItemCompleted") for _ in range(2)))
    for changed in (one.input, one.output, one.data):
        changed.clear()
    assert (other.input, other.output, other.data["actor"]) == ([1], {"a": True}, "a")


async def test_reading_a_log_copies_no_input_until_it_is_asked_for(stage):
    step = work("n", ".n < 40", input="{n, doc}")
    given = {"n": 0, "doc": "x" * 1_000_000}
    case = await stage.start(case_with(step), given, giving("n", lambda input: input["n"] + 1))
    await case.settled()
    await stage.restart()
    tracemalloc.start()
    results = await case.logged("PlanItemCompleted")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 15_000_000
    assert [event.input for event in results] == [{**given, "n": n} for n in range(40)]


@in_memory
@pytest.mark.parametrize(
    "through",
    [
        lambda event: decode(encode(event))["input"],
        lambda event: dataclasses.asdict(event)["input"],
        lambda event: dataclasses.replace(event, seq=0).input,
        lambda event: copy.deepcopy(event).input,
        lambda event: pickle.loads(pickle.dumps(event)).input,
    ],
    ids=["json", "asdict", "replace", "deepcopy", "pickle"],
)
async def test_an_input_that_is_not_yet_derived_is_a_field_like_any_other(stage, through):
    case = await stage.start(case_with(work("a", input="{n}")), {"n": 1}, giving("a"))
    assert through(await case.until("PlanItemCompleted")) == {"n": 1}


@in_memory
async def test_a_context_write_goes_with_the_last_of_the_items_that_made_it(stage):
    ask = task("ask", ".open", forEach=".keys", contextWrite={"note": {"a": 1, "b": 2}})
    case = await stage.start(case_with(ask), {"keys": [1, 2, 3], "open": True, "note": {"a": 0}})
    assert (await case.view()).working["note"] == {"a": 1, "b": 2}
    assert (await case.after("open", False)).working["note"] == {"a": 0}


@in_memory
async def test_a_guard_that_runs_out_of_steps_faults_its_case_until_the_data_is_mended(stage):
    guard = '.name | test("^(a+)+$")'
    case = await stage.start(case_with(task("review", guard)), {"name": "a" * 50 + "!"})
    assert "more than the budget of 2,000,000 steps" in (await case.view()).fault
    await case.signal("name", "aaa")
    await case.retry()
    assert (await case.task()).binding == "review"


@in_memory
@pytest.mark.parametrize("needs", [{}, {"needs": []}], ids=["alone", "with prerequisites"])
async def test_a_runaway_guard_spends_one_budget_for_each_call(stage, monkeypatch, needs):
    overruns = []
    monkeypatch.setattr(OverBudget, "__init__", lambda self: overruns.append(1))
    runaway = case_with(task("review", ".name * 99999999 | length > 0", **needs))
    case = await stage.start(runaway, {"name": "a"})
    assert (await case.view()).fault
    assert len(overruns) == 1
    await case.explain()
    assert len(overruns) == 2
    await case.retry()
    assert len(overruns) == 3
