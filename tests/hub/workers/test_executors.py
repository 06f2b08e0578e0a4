"""A worker may run on an executor."""

import asyncio
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from casehub import InvalidInput, worker
from tests.definitions import case_with, work
from tests.hub.programs import offloaded
from tests.hub.stage import giving, in_memory, soon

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


@in_memory
async def test_a_cancelled_call_that_waits_in_the_executor_is_never_made(stage):
    loop, submitted = asyncio.get_running_loop(), asyncio.Event()
    called, release = [], threading.Event()

    class Watched(ThreadPoolExecutor):
        def submit(self, *arguments):
            future = super().submit(*arguments)
            loop.call_soon_threadsafe(submitted.set)
            return future

    with Watched(1) as pool:
        ThreadPoolExecutor.submit(pool, release.wait)
        try:
            case = await stage.start(ONE_STEP, {}, worker("call", executor=pool)(called.append))
            await soon(submitted.wait())
            await case.cancel()
            await case.settled()
        finally:
            release.set()
    assert called == []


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
