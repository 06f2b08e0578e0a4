"""Calling a blocking function without letting it hold anything else up.

Threads are reused, but no call ever waits for one: a function that never returns uses up no pool,
and does not keep the process from ending.
"""

import asyncio
import contextvars
import inspect
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 10.0


async def call(function: Callable[..., T | Awaitable[T]], *arguments: object) -> T:
    """Call a user's function, plain or async, without blocking the event loop."""
    if inspect.iscoroutinefunction(function):
        answer: T = await function(*arguments)
        return answer
    return await call_plain(function, *arguments)


async def call_plain(function: Callable[..., T | Awaitable[T]], *arguments: object) -> T:
    answer = await in_thread(function, *arguments)
    # A plain function that wraps an async one hands back its coroutine.
    return await answer if inspect.isawaitable(answer) else answer


def in_thread(function: Callable[..., T], *arguments: object) -> "asyncio.Future[T]":
    """Run it in a copy of the present context. Cancelling the future does not stop it."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    context = contextvars.copy_context()

    def run() -> None:
        value = error = None
        try:
            value = context.run(function, *arguments)
        except BaseException as raised:
            # A future cannot carry StopIteration, and SystemExit would end the event loop.
            plain = isinstance(raised, Exception) and not isinstance(raised, StopIteration)
            error = raised if plain else RuntimeError(repr(raised))
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(_settle, done, value, error)

    _pool.submit(run)
    return done


def _settle(done: "asyncio.Future[Any]", value: object, error: BaseException | None) -> None:
    if done.cancelled():
        return
    if error is None:
        done.set_result(value)
    else:
        done.set_exception(error)


class _Pool:
    """While calls wait, exactly one more thread is on its way to them.

    So a burst of quick calls is run by one or two threads, and not by one each, which would all
    fight for the GIL. A call that blocks frees the GIL, and the next thread takes the next call.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._calls: deque[Callable[[], None]] = deque()
        self._lock = threading.Lock()
        self._sleepers: list[threading.Lock] = []
        """Each idle thread waits for a lock of its own."""
        self._summoned = False

    def submit(self, call: Callable[[], None]) -> None:
        with self._lock:
            self._summon()
            self._calls.append(call)

    def _summon(self) -> None:
        if self._summoned:
            return
        if self._sleepers:
            self._sleepers.pop().release()
        else:
            threading.Thread(target=self._serve, name="casehub-worker", daemon=True).start()
        self._summoned = True

    def _serve(self) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        while True:
            with self._lock:
                self._summoned = False
            while call := self._take(alarm):
                call()
            if not alarm.acquire(timeout=_IDLE_SECONDS) and self._retire(alarm):
                return

    def _take(self, alarm: "threading.Lock") -> Callable[[], None] | None:
        """The next call. With none, the thread counts as asleep."""
        with self._lock:
            if not self._calls:
                self._sleepers.append(alarm)
                return None
            call = self._calls.popleft()
            if self._calls:
                # Where the system allows no more threads, those that there are share the calls.
                with suppress(RuntimeError):
                    self._summon()
            return call

    def _retire(self, alarm: "threading.Lock") -> bool:
        """False if the thread was summoned just as its patience ran out."""
        with self._lock:
            if alarm.acquire(blocking=False):
                return False
            self._sleepers.remove(alarm)
            return True


_pool = _Pool()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.reset)
