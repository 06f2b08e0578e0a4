"""Calls that time out or are cancelled: their cleanup, and their threads."""

import asyncio
import threading

import pytest

from casehub import CaseEnded, observer, open_hub, worker
from tests.definitions import case_with, work
from tests.hub.stage import giving, in_memory, set_by_thread, soon

CASE = case_with(work("a", input="{x}", evidence=".x"), done=".a")
OVER = case_with(done="true")


class Tidy:
    """The first call never ends by itself, and its cleanup takes a while. The next succeeds."""

    def __init__(self):
        self.log, self.began = [], asyncio.Event()

    async def __call__(self, input):
        self.log.append("began")
        if self.began.is_set():
            return True
        self.began.set()
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.3)
            self.log.append("cleaned up")


async def stubborn(input):
    for _ in range(2):
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            continue


@pytest.mark.parametrize("then", ["settle", "close"])
async def test_the_cleanup_of_a_cancelled_cases_worker_comes_first(stage, then):
    tidy = Tidy()
    case = await stage.start(CASE, {"x": 1}, worker("a")(tidy), drain=5)
    await soon(tidy.began.wait())
    await case.cancel()
    await (case.settled() if then == "settle" else stage.close())
    assert tidy.log == ["began", "cleaned up"]


async def test_the_next_attempt_waits_for_the_cleanup_of_one_that_timed_out(stage):
    tidy = Tidy()
    case = await stage.start(CASE, {"x": 1}, worker("a", timeout=0.1, backoff=0)(tidy), drain=5)
    await soon(case.wait())
    assert tidy.log == ["began", "cleaned up", "began"]


async def test_work_that_follows_a_retraction_waits_for_the_cleanup(stage):
    tidy = Tidy()
    case = await stage.start(CASE, {"x": 1}, worker("a")(tidy), drain=5)
    await soon(tidy.began.wait())
    await case.signal("x", 2)
    await soon(case.wait())
    assert tidy.log == ["began", "cleaned up", "began"]


async def test_so_it_does_where_another_process_retracts_and_has_the_worker_too(stage, db):
    tidy = Tidy()
    case = await stage.start(CASE, {"x": 1}, worker("a")(tidy), drain=5, clock=None)
    await soon(tidy.began.wait())
    async with open_hub(db, workers=[worker("a")(tidy)]) as other:
        await other.case(case.id).signal("x", 2)
        await soon(case.wait())
    assert tidy.log == ["began", "cleaned up", "began"]


async def test_another_process_gets_a_closing_hubs_job_only_after_the_cleanup(stage, db):
    tidy = Tidy()
    case = await stage.start(CASE, {"x": 1}, worker("a")(tidy))
    await soon(tidy.began.wait())
    async with open_hub(db, workers=[worker("a")(tidy)]) as other:
        await stage.close()
        await soon(other.case(case.id).wait())
    assert tidy.log == ["began", "cleaned up", "began"]


async def test_a_worker_that_ignores_its_cancellation_is_not_waited_for_long(stage):
    case = await stage.start(CASE, {"x": 1}, worker("a", timeout=0.01, attempts=1)(stubborn))
    assert "timed out" in (await soon(case.wait())).fault


@in_memory
async def test_nor_is_an_observer(stage):
    deaf = observer(CaseEnded, timeout=0.01, attempts=1)(stubborn)
    case = await stage.start(OVER, observers=[deaf])
    await case.settled()
    assert "parked" in str(await case.explain())
    for call in asyncio.all_tasks():
        if "ObserverRunner" in call.get_coro().__qualname__:
            call.cancel()


@pytest.fixture
def stuck():
    """A plain function that blocks until the test is over, and counts its `calls`."""

    def function(_):
        function.calls.append(threading.current_thread())
        function.called.set()
        function.release.wait()
        return True

    function.calls, function.called, function.release = [], threading.Event(), threading.Event()
    yield function
    function.release.set()


async def calls_of(stuck, at_least):
    """A thread may begin only after its call has timed out."""
    while len(stuck.calls) < at_least:
        await set_by_thread(stuck.called)
        stuck.called.clear()
    return len(stuck.calls)


async def test_a_worker_that_hangs_keeps_a_bounded_number_of_threads(stage, stuck):
    hangs = worker("a", timeout=0.02, attempts=1, concurrency=8)(stuck)
    await stage.open(
        CASE, case_with(work("b"), name="other", done=".b"), workers=[hangs, giving("b")]
    )
    cases = [await stage.another() for _ in range(50)]
    faults = [(await soon(case.wait())).fault for case in cases]
    assert await calls_of(stuck, 40) == 8 + 32
    assert sum("never began, since 40 earlier calls" in fault for fault in faults) == 10
    assert (await soon((await stage.hub.start("other")).wait())).status == "COMPLETED"


@in_memory
async def test_a_call_that_waits_for_a_thread_begins_when_one_returns(stage, stuck):
    await stage.open(CASE, workers=[worker("a", concurrency=1)(stuck)])
    for _ in range(1 + 32):
        stuck.called.clear()
        case = await stage.another()
        await set_by_thread(stuck.called)
        await case.cancel()
    case = await stage.another()
    await stage.hub.cases()
    assert len(stuck.calls) == 33
    stuck.release.set()
    assert (await soon(case.wait())).status == "COMPLETED"


@in_memory
async def test_an_observer_that_hangs_keeps_a_bounded_number_of_threads(stage, stuck):
    await stage.open(OVER, observers=[observer(CaseEnded, timeout=0.02, attempts=1)(stuck)])
    for case in [await stage.another() for _ in range(70)]:
        await case.settled()
    assert await calls_of(stuck, 64) == 64


@in_memory
async def test_so_does_a_step(stage, stuck):
    @worker("a", timeout=0.05, attempts=1, concurrency=8)
    async def stepping(input, work):
        return await work.step("stuck", stuck, input)

    await stage.open(CASE, workers=[stepping])
    for case in [await stage.another() for _ in range(80)]:
        await soon(case.wait())
    assert await calls_of(stuck, 40) == 8 + 32
