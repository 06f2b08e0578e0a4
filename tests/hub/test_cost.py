"""Cost follows the change, not the case. It is counted in calls, which no busy machine sways."""

import asyncio
import gc
import sys
import tracemalloc
from collections import Counter
from contextlib import contextmanager

import pytest

from casehub import worker
from tests.definitions import case_with, task, work
from tests.hub.stage import giving, in_memory

GOALS = 29


@contextmanager
def calls_in_deciding():
    """Counts the calls that folding, deciding and evaluating make."""
    calls = Counter()

    def count(frame, event, _):
        if frame.f_globals["__name__"].startswith(("casehub.case", "casehub.expr")):
            calls[event] += 1

    sys.setprofile(count)
    try:
        yield calls
    finally:
        sys.setprofile(None)


@pytest.mark.timeout(600)
async def test_a_step_and_a_reopening_cost_at_60_000_events_what_they_did_at_600(stage, db):
    # Each signal turns every goal over, which makes a long log quickly.
    goals = [{"name": f"g{number}", "condition": ".n % 2 == 1"} for number in range(GOALS)]
    definition = case_with(task("open"), work("a", ".step", input=".step"), goals=goals)
    case = await stage.start(definition, {"n": 0}, giving("a"))

    async def costs_at(events):
        while (view := await case.view()).seq < events:
            signals = min(100, (events - view.seq) // (GOALS + 1) + 1)
            numbers = range(view.working["n"] + 1, view.working["n"] + 1 + signals)
            await asyncio.gather(*(case.signal("n", n) for n in numbers))
        # Reopening folds the log since the last snapshot, so take the worst between two of them.
        reopenings = []
        for n in range(5):
            await case.signal("n", view.working["n"] + 1 + n)
            await stage.restart()
            with calls_in_deciding() as reopening:
                await case.task()
            reopenings.append(reopening.total())
        await case.after("step", -events)
        with calls_in_deciding() as step:
            await case.signal("step", events)
        return max(reopenings), step.total()

    # Writing the long log takes most of the time, so a server gets a tenth of it.
    young, old = await costs_at(600), await costs_at(6000 if "://" in db else 60_000)
    assert 0 < old[0] < 2 * young[0]
    assert 0 < old[1] < 2 * young[1]


@in_memory
async def test_of_a_thousand_extractions_only_those_that_fail_run_again(stage):
    attempts, join = Counter(), giving("join", len)

    @worker("extract", backoff=0)
    async def extract(doc, work):
        attempts[doc] += 1
        if doc in (3, 50, 99) and work.attempt == 1:
            raise OSError("The scanner has jammed.")
        return {"pages": doc}

    definition = case_with(
        work("extract", input=None, forEach=".docs", itemKey=".", evidence="$item"),
        work("join", "(.extract | length) == (.docs | length)", input=".extract"),
        done=".join",
    )
    await stage.open(definition, workers=[extract, join])
    costs = {}
    for size in (100, 1000):
        attempts.clear()
        with calls_in_deciding() as calls:
            view = await (await stage.another({"docs": list(range(size))})).wait()
        costs[size] = calls.total()
        assert view.working["join"] == size
        assert attempts == {**dict.fromkeys(range(size), 1), 3: 2, 50: 2, 99: 2}
    assert len(join.inputs) == 2
    assert costs[1000] < 12 * costs[100]


async def _cost_of_signal(case, note):
    """The calls, and the most bytes allocated."""
    tracemalloc.start()
    with calls_in_deciding() as counted:
        await case.signal("note", note)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return counted.total(), peak


@in_memory
@pytest.mark.parametrize(
    "binding",
    [
        work("a", input=None, forEach=".docs", evidence="$item"),
        task("a", forEach=".docs", inputMapping="$item", expiresIn="P1D", contextWrite={"on": 1}),
    ],
    ids=["work", "tasks"],
)
async def test_an_unrelated_signal_neither_visits_nor_copies_the_live_items(stage, binding):
    await stage.open(case_with(binding))
    calls, allocated = {}, {}
    for size in (10, 3000):
        case = await stage.another({"docs": list(range(size))})
        await case.signal("note", "first")
        # A chore or a snapshot may fall within any one signal.
        costs = [await _cost_of_signal(case, note) for note in "abcde"]
        calls[size], allocated[size] = map(min, zip(*costs, strict=True))
    assert calls[3000] == calls[10]
    assert allocated[3000] < 2 * allocated[10]


async def test_settling_reads_nothing_while_this_process_does_the_work(stage, monkeypatch):
    steps = [work(f"s{n}", f".s{n - 1} != null and .s{n} == null") for n in range(1, 30)]
    hub = await stage.open(case_with(*steps), workers=[giving(each["name"]) for each in steps])
    backlog, looks = hub._services.storage.backlog, []
    of_family = backlog.of_family
    monkeypatch.setattr(backlog, "of_family", lambda id: looks.append(id) or of_family(id))
    view = await (await hub.start("case", {"s0": True})).settle()
    assert (view.working["s29"], len(looks)) == (True, 1)


@in_memory
async def test_calls_in_threads_leave_nothing_that_only_the_garbage_collector_can_free(stage):
    await stage.open(case_with(work("a"), done=".a"), workers=[worker("a")(lambda given: 1)])
    await (await stage.another()).wait()
    gc.collect()
    gc.disable()
    try:
        for _ in range(50):
            await (await stage.another()).wait()
        assert gc.collect() < 50
    finally:
        gc.enable()
