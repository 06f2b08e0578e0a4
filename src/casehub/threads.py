"""Calling a blocking function without letting it hold anything else up.

Threads are reused, but no call ever waits for one: a function that never returns uses up no pool,
and does not keep the process from ending. A `Quota` bounds how many threads it can keep.
"""

import asyncio
import contextvars
import inspect
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")

SPARE_THREADS = 32
"""How many calls of one function may be left to run, beyond those that anyone still waits for."""

_IDLE_SECONDS = 10.0
_QUOTA_POLL_SECONDS = 0.02


async def call(
    function: Callable[..., T | Awaitable[T]], *arguments: object, quota: "Quota | None" = None
) -> T:
    """Call a user's function, plain or async, without blocking the event loop."""
    if inspect.iscoroutinefunction(function):
        answer: T = await function(*arguments)
        return answer
    return await call_plain(function, *arguments, quota=quota)


async def call_plain(
    function: Callable[..., T | Awaitable[T]], *arguments: object, quota: "Quota | None" = None
) -> T:
    """In a thread, once there is room in `quota`."""
    if quota and quota.is_used_up:
        await quota.until_free()
    answer = await in_thread(function, *arguments, quota=quota)
    # A plain function that wraps an async one hands back its coroutine.
    return await answer if inspect.isawaitable(answer) else answer


def in_thread(
    function: Callable[..., T], *arguments: object, quota: "Quota | None" = None
) -> "asyncio.Future[T]":
    """Run it in a copy of the present context. Cancelling the future does not stop it."""
    done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    _pool.submit(_Call(function, arguments, contextvars.copy_context(), done, quota))
    return done


async def in_executor(
    executor: Executor | None, function: Callable[..., T], *arguments: object
) -> T:
    """`run_in_executor`, also from `atexit`. Executors take no work then, so it runs right here."""
    try:
        running = asyncio.get_running_loop().run_in_executor(executor, function, *arguments)
    except RuntimeError:
        return function(*arguments)
    return await running


class Quota:
    """Bounds the threads that one function is on, whether or not anyone still waits for them."""

    def __init__(self, concurrency: int) -> None:
        self.most = concurrency + SPARE_THREADS
        self.calls: set[_Call] = set()

    @property
    def is_used_up(self) -> bool:
        return len(self.calls) >= self.most

    async def until_free(self) -> None:
        # Polling serves callers on any event loop, and happens only while calls hang.
        while self.is_used_up:
            await asyncio.sleep(_QUOTA_POLL_SECONDS)


@dataclass(slots=True, eq=False)
class _Call:
    function: Callable[..., Any]
    arguments: tuple[object, ...]
    context: contextvars.Context
    done: "asyncio.Future[Any]"
    quota: Quota | None
    value: object = None
    error: BaseException | None = None

    def run(self) -> None:
        try:
            self.value = self.context.run(self.function, *self.arguments)
        except BaseException as error:
            # A future cannot carry StopIteration, and SystemExit would end the event loop.
            plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
            self.error = error if plain else RuntimeError(repr(error))
        if self.quota:
            self.quota.calls.discard(self)
        asyncio.set_event_loop(None)  # The next call finds the thread as a new one would be.


def _report(calls: list[_Call]) -> None:
    """From a thread, wake each event loop once."""
    by_loop: dict[asyncio.AbstractEventLoop, list[_Call]] = {}
    for call in calls:
        by_loop.setdefault(call.done.get_loop(), []).append(call)
    for loop, own in by_loop.items():
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(_settle, own)


def _settle(calls: list[_Call]) -> None:
    for call in calls:
        if call.done.cancelled():
            continue
        if call.error is None:
            call.done.set_result(call.value)
        else:
            call.done.set_exception(call.error)


class _Pool:
    """While calls wait, exactly one more thread is summoned to them.

    Quick calls are all run by the first thread, which keeps the GIL and reports them together. If
    one blocks or takes long, the summoned thread gets the GIL, reports what has finished, takes
    the next call, and summons another.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[_Call] = deque()
        self._finished: list[_Call] = []
        self._sleepers: list[threading.Lock] = []
        """Each idle thread waits for a lock of its own."""
        self._summoned = False

    def submit(self, call: _Call) -> None:
        with self._lock:
            self._summon()
            self._waiting.append(call)
            if call.quota:
                call.quota.calls.add(call)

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
            self._run_all(alarm)
            if not alarm.acquire(timeout=_IDLE_SECONDS) and self._retire(alarm):
                return

    def _run_all(self, alarm: "threading.Lock") -> None:
        call = self._next(None, alarm)
        while call:
            call.run()
            call = self._next(call, alarm)

    def _next(self, last: _Call | None, alarm: "threading.Lock") -> _Call | None:
        """The next call of a thread that has run `last`, or has just been summoned."""
        with self._lock:
            if last:
                self._finished.append(last)
            else:
                self._summoned = False
            call = self._waiting.popleft() if self._waiting else None
            if call is None:
                self._sleepers.append(alarm)
            elif self._waiting:
                # Where the system allows no more threads, those that there are share the calls.
                with suppress(RuntimeError):
                    self._summon()
            if last and call and self._summoned:
                return call
            finished, self._finished = self._finished, []
        _report(finished)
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
