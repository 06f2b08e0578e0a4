"""From any thread to the event loop that owns a hub, a memory or an agent's session."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import wait
from typing import Any, TypeVar

T = TypeVar("T")

_LOOP_CHECK_SECONDS = 0.5


def run_on(
    loop: asyncio.AbstractEventLoop | None,
    start: Callable[[], Awaitable[T]],
    *,
    stopped: BaseException,
    would_deadlock: Exception,
) -> T:
    """Await `start()` on `loop`, and block this thread until it is done.

    Raises `stopped` if the loop does not run that long, and `would_deadlock` on its own thread.
    """
    if loop is None or not loop.is_running():
        raise stopped
    if loop is _running_loop():
        raise would_deadlock

    async def run() -> T:
        return await start()

    future = asyncio.run_coroutine_threadsafe(run(), loop)
    try:
        # A loop that stops tells nobody.
        while loop.is_running() and not future.done():
            wait([future], timeout=_LOOP_CHECK_SECONDS)
        if future.cancelled() or not future.done():
            raise stopped
        return future.result()
    finally:
        if not loop.is_closed():
            future.cancel()


def await_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
    """`work`, run by `loop` even where the caller has another, as `asyncio.run` in a thread has."""
    if asyncio.get_running_loop() is loop or loop.is_closed():
        return work
    return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
