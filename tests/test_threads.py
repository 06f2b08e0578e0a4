"""Threads are reused, and yet no call waits for another."""

import asyncio
import contextvars
import threading
import types

import pytest

from casehub.threads import call_plain, in_thread


async def test_calls_one_after_another_share_a_few_threads():
    threads = {await in_thread(threading.current_thread) for _ in range(200)}
    assert len(threads) < 10


async def test_calls_that_wait_for_each_other_all_run_at_once():
    barrier = threading.Barrier(40, timeout=30)
    arrivals = await asyncio.gather(*(in_thread(barrier.wait) for _ in range(40)))
    assert sorted(arrivals) == list(range(40))


@pytest.mark.parametrize("blocked", range(4))
async def test_a_call_that_blocks_holds_up_neither_earlier_results_nor_later_calls(blocked):
    release = threading.Event()
    calls = [in_thread(release.wait if number == blocked else int) for number in range(4)]
    stuck = calls.pop(blocked)
    assert await asyncio.gather(*calls) == [0, 0, 0]
    assert not stuck.done()
    release.set()
    assert await stuck


async def test_a_call_sees_its_callers_context_and_leaves_nothing_to_the_next():
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    await in_thread(tenant.set, "other")
    assert await in_thread(tenant.get) == "acme"


async def test_each_event_loop_gets_its_own_results():
    async def squares():
        return await asyncio.gather(*(in_thread(pow, number, 2) for number in range(300)))

    results = await asyncio.gather(*(in_thread(asyncio.run, squares()) for _ in range(4)))
    assert results == [[number**2 for number in range(300)]] * 4


@pytest.mark.parametrize("error", [StopIteration, SystemExit])
async def test_what_a_future_cannot_carry_becomes_an_ordinary_error(error):
    def fail():
        raise error

    with pytest.raises(RuntimeError, match=error.__name__):
        await in_thread(fail)


async def native():
    return "awaited"


@types.coroutine
def generator_based():
    yield
    return "awaited"


@pytest.mark.parametrize("function", [lambda: native(), generator_based])
async def test_a_coroutine_that_a_plain_function_hands_back_is_awaited(function):
    assert await call_plain(function) == "awaited"


async def test_an_ordinary_generator_is_handed_back_as_it_is():
    assert list(await call_plain(lambda: (each for each in "ab"))) == ["a", "b"]


async def test_a_call_does_not_find_the_event_loop_that_an_earlier_one_has_closed():
    def use_a_loop():
        with pytest.raises(RuntimeError):
            asyncio.get_event_loop()
        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)
        loop.close()

    for _ in range(20):
        await in_thread(use_a_loop)
