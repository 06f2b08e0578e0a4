"""A worker may run on an executor."""

import asyncio
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from casehub import InvalidInput, worker
from tests.definitions import case_with, work
from tests.hub.programs import offloaded
from tests.hub.stage import PATIENCE, giving, in_memory, soon

ONE_STEP = case_with(work("call", input="."), done=".call")


async def check_squares_elsewhere(stage):
    result = (await (await stage.another({"number": 7})).settled()).working["call"]
    assert (result["number"], result["process"] == os.getpid()) == (49, False)
    refused = await stage.another({"number": -1})
    assert "attempt 1: That is negative." in (await refused.settled()).fault


@in_memory
async def test_a_pool_process_that_dies_costs_one_attempt_and_the_pool_goes_on(stage, tmp_path):
    order = {"number": 3, "crash_mark": str(tmp_path / "crashed")}
    case = await stage.start(ONE_STEP, order, offloaded.pooled)
    assert (await case.settled()).working["call"]["number"] == 9
    [failure] = await case.logged("AttemptFailed")
    assert "terminated abruptly" in failure.data["reason"]
    await check_squares_elsewhere(stage)


@in_memory
async def test_a_worker_runs_on_a_dask_cluster(stage, tmp_path):
    from distributed import Client, LocalCluster

    def connect():
        local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
        scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        return Client(LocalCluster(n_workers=1, scheduler_kwargs=scheduler, **local))

    client = await asyncio.to_thread(connect)
    try:
        on_dask = worker("call", executor=client.get_executor(pure=False))(offloaded.square)
        await stage.open(ONE_STEP, workers=[on_dask])
        await check_squares_elsewhere(stage)
    finally:
        await asyncio.to_thread(client.shutdown)


class BusyPool(ThreadPoolExecutor):
    """Its one thread is never free for a call. While it is `slow`, `submit` does not return."""

    def __init__(self, *, slow=False):
        super().__init__(1)
        self._slow, self._first = slow, Future()
        self._may_return, self._closing = threading.Event(), threading.Event()
        super().submit(self._closing.wait)

    def submit(self, *arguments):
        future = super().submit(*arguments)
        self._first.set_result(future)
        if self._slow:
            self._may_return.wait()
        return future

    def shutdown(self, wait):
        self._may_return.set()
        self._closing.set()
        super().shutdown(wait)

    async def queued(self):
        return await soon(asyncio.wrap_future(self._first))

    async def has_its_call_cancelled(self):
        self._may_return.set()
        call = await self.queued()
        await asyncio.wait([asyncio.wrap_future(call)], timeout=PATIENCE)
        return call.cancelled()


@in_memory
@pytest.mark.parametrize("slow", [False, True], ids=["queued", "being handed over"])
@pytest.mark.parametrize("ending", ["cancel", "close"])
async def test_an_unwanted_call_that_waits_in_the_executor_is_cancelled(stage, ending, slow):
    with BusyPool(slow=slow) as pool:
        case = await stage.start(ONE_STEP, {}, worker("call", executor=pool)(lambda given: 1))
        await pool.queued()
        await (case.cancel() if ending == "cancel" else stage.close())
        assert await pool.has_its_call_cancelled()


@in_memory
async def test_a_replay_cancels_a_call_that_times_out_in_the_executors_queue(stage):
    await (await stage.start(ONE_STEP, {}, giving("call"))).settled()
    asking_more = case_with(work("call", input="{number: 2}"), done=".call")
    with BusyPool() as pool:
        late = worker("call", executor=pool, timeout=0.2, attempts=1)(lambda given: 1)
        await stage.hub.replay(asking_more, workers=[late])
        assert await pool.has_its_call_cancelled()


@in_memory
async def test_a_call_in_a_thread_pool_starts_from_the_context_in_which_the_hub_was_opened(stage):
    current = ContextVar("current", default="none")

    def call(given):
        found = current.get()
        current.set("of an earlier job")
        return found

    current.set("at the opening")
    with ThreadPoolExecutor(1) as pool:
        await stage.open(ONE_STEP, workers=[worker("call", executor=pool)(call)])
        current.set("of a request")
        for _ in range(2):
            assert (await (await stage.another()).settled()).working["call"] == "at the opening"


def test_an_executor_is_only_for_a_plain_function_of_its_input():
    with ThreadPoolExecutor() as pool:
        with pytest.raises(InvalidInput, match=r'worker "call".*takes only its input'):
            giving("call", executor=pool)
        with pytest.raises(InvalidInput, match="takes only its input"):
            worker("call", executor=pool)(lambda given, work: given)
    with pytest.raises(InvalidInput, match=r'executor of worker "square".*Executor'):
        worker("call", executor=ThreadPoolExecutor)(offloaded.square)
