"""A hub or a memory on an event loop of its own, for a program that has none.

Each process opens it for itself, at its first use, and closes it at exit. A fork inherits no
thread, and shares its sockets and files with the parent, so it never uses what the parent opened.
"""

import asyncio
import atexit
import ctypes
import os
import selectors
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from contextvars import Context, copy_context
from enum import Enum, auto
from functools import cache
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from casehub.errors import CasehubError

T = TypeVar("T")

_CAN_FORK = hasattr(os, "register_at_fork")
_THREAD_END_SECONDS = 1.0


class AtFork(Enum):
    """What a fork does to something that is open."""

    LEAVE = auto()
    """The parent goes on with it, and the child opens another."""
    REOPEN = auto()
    """The child could not open another, so the parent closes it first and opens it again after.

    Only the main thread does so. Any other may be running the very work that closing waits for.
    """
    REFUSE = auto()
    """The parent goes on with it, and the child gets an error."""


class OwnLoop(Generic[T]):
    def __init__(
        self,
        opener: Callable[[], AbstractAsyncContextManager[T]],
        *,
        name: str,
        at_fork: AtFork = AtFork.LEAVE,
    ) -> None:
        self._opener = opener
        self._name = name
        self._at_fork = at_fork
        self._context = copy_context()
        """Of whoever made it, and never of whoever happens to use it first."""
        self._lock = threading.Lock()
        self._opening: _Opening[T] | None = None
        self._closed = False
        self._refused = False
        _watch_forks()
        _all.add(self)

    def locate(self) -> tuple[T, asyncio.AbstractEventLoop] | None:
        """What is open in this process, and its loop. None after `close`."""
        # Closing holds the lock while it waits for work, and that work may come here.
        opening = self._opening or self._open()
        if opening is None:
            return None
        try:
            return opening.result()
        except Exception:
            if opening.has_failed and self._opening is opening:
                self._opening = None  # The next use tries again.
            raise

    def close(self) -> None:
        if opening := self._opening:
            opening.refuse_own_thread()
        with self._lock:
            self._closed = True
            atexit.unregister(self.close)
            self._end()

    def _open(self) -> "_Opening[T] | None":
        with self._lock:
            if self._refused and not self._closed:
                raise CasehubError(
                    f"This {self._name} was in use when the process forked, and the fork cannot "
                    "share its database. Fork before its first use, or spawn the process instead."
                )
            if not (self._opening or self._closed):
                # Registered last, it runs first, while what the work needs is still there.
                atexit.unregister(self.close)
                atexit.register(self.close)
                self._opening = _Opening(self._opener, self._name, self._context.copy())
            return self._opening

    def _end(self) -> None:
        try:
            if self._opening:
                self._opening.end()
        finally:
            self._opening = None

    def _leave_to_parent(self) -> None:
        self._lock = threading.Lock()
        if self._opening:
            self._opening.disown()
            self._opening, self._refused = None, self._at_fork is not AtFork.LEAVE


class _Opening(Generic[T]):
    """One thread, whose loop enters the context and stays in it until `end`."""

    def __init__(
        self, opener: Callable[[], AbstractAsyncContextManager[T]], name: str, context: Context
    ) -> None:
        self._name = name
        self._context = context
        self._selector = selectors.DefaultSelector()
        self._loop = (
            asyncio.SelectorEventLoop(self._selector) if _CAN_FORK else asyncio.new_event_loop()
        )
        self._entered: Future[T] = Future()
        self._left: Future[None] = Future()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(
            target=self._run, args=(opener,), name=f"casehub-{name}", daemon=True
        )
        self._thread.start()

    @property
    def has_failed(self) -> bool:
        return self._entered.done() and self._entered.exception() is not None

    def result(self) -> tuple[T, asyncio.AbstractEventLoop]:
        if not self._entered.done():
            self.refuse_own_thread()
        return self._entered.result(), self._loop

    def end(self) -> None:
        with suppress(RuntimeError):  # It could not be entered, and the loop has closed.
            self._loop.call_soon_threadsafe(self._stop.set)
        try:
            self._left.result()
        finally:
            # The loop waits for tasks and threads that users' code has left behind.
            self._thread.join(_THREAD_END_SECONDS)

    def refuse_own_thread(self) -> None:
        if threading.current_thread() is self._thread:
            raise CasehubError(f"Waiting for a {self._name} on its own event loop would deadlock.")

    def disown(self) -> None:
        """In a fork, let go of the parent's connections without a word to their other ends."""
        # Finalizers would say goodbye on them, so they must not run, even when the child exits.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self))
        # While a copy of a socket is open, its server does not notice that the parent has died.
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            for descriptor in self._selector.get_map() or ():
                os.dup2(nothing.fileno(), descriptor, inheritable=False)  # type: ignore[arg-type]

    def _run(self, opener: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        # At exit, a loop cannot start the thread with which it would end its executor.
        with suppress(RuntimeError), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(self._stay_in(opener), context=self._context)
            except BaseException as error:
                (self._left if self._entered.done() else self._entered).set_exception(error)
            if not self._left.done():
                self._left.set_result(None)

    async def _stay_in(self, opener: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        async with opener() as value:
            self._entered.set_result(value)
            await self._stop.wait()


_all: WeakSet[OwnLoop[Any]] = WeakSet()
_held: list[OwnLoop[Any]] = []
"""Those that nobody may open until the main thread has forked."""
_paused: list[OwnLoop[Any]] = []


@cache
def _watch_forks() -> None:
    """Not on import: the hook that is registered last runs first, and closing needs locks that the
    hooks of logging, executors and SQLite memory take."""
    if _CAN_FORK:
        os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_begin_child)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _pause() -> None:
    if _on_main_thread():
        for own in [each for each in _all if each._at_fork is AtFork.REOPEN]:
            own._lock.acquire()
            _held.append(own)
            if own._opening:
                _paused.append(own)
                own._end()


def _resume() -> None:
    if _on_main_thread():
        while _held:
            _held.pop()._lock.release()
        while _paused:
            _paused.pop().locate()


def _begin_child() -> None:
    _held.clear()
    _paused.clear()
    for own in _all:
        own._leave_to_parent()
