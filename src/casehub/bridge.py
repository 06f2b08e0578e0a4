"""From any thread to the event loop that owns a hub, a memory or an agent's session."""

import asyncio
import functools
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import wait
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from casehub.errors import CasehubError

P = ParamSpec("P")
T = TypeVar("T")

_LOOP_CHECK_SECONDS = 0.5


class View(Protocol):
    """Offers the async methods of another object as plain calls."""

    def _call(self, start: Callable[[Any], Awaitable[T]]) -> T:
        """Await `start(that object)` on its event loop, with `run_on`."""


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[View, P], T]:
    """A view's method, with the signature, the types and the docstring of the async one."""

    @functools.wraps(method)
    def call(view: View, /, *args: P.args, **kwargs: P.kwargs) -> T:
        positional: Any = [_settled(value) for value in args]
        named: Any = {name: _settled(value) for name, value in kwargs.items()}
        return view._call(lambda target: method(target, *positional, **named))

    return call


def _settled(argument: object) -> object:
    """A generator is the caller's code, which may block, so it runs on the caller's thread."""
    return list(argument) if isinstance(argument, Iterator) else argument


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


class HomeLoop:
    """The event loop and the process in which a hub was opened."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self._pid = os.getpid()

    @property
    def is_inherited(self) -> bool:
        """This process is a fork of that one."""
        return os.getpid() != self._pid

    def refuse_fork(self) -> None:
        if self.is_inherited:
            raise CasehubError(
                f"This hub was opened in process {self._pid}, and cannot be used in a fork of it. "
                "Open a hub in each process, after the fork."
            )

    def run(self, work: Coroutine[Any, Any, T]) -> Coroutine[Any, Any, T]:
        """`work`, run at home even where the caller has another loop, as `asyncio.run` has."""
        if os.getpid() == self._pid and asyncio.get_running_loop() is self.loop:
            return work
        return self._run_from_afar(work)

    def call(self, function: Callable[[], T]) -> T:
        """`run`, for a plain function that returns at once."""
        self.refuse_fork()
        if _running_loop() is self.loop or not self.loop.is_running():
            return function()

        async def start() -> T:
            return function()

        stopped = CasehubError("The event loop on which this hub was opened has stopped.")
        return run_on(self.loop, start, stopped=stopped, would_deadlock=stopped)

    async def iterate(self, values: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
        """`run`, for each step of a generator."""

        async def step() -> list[T]:
            async for value in values:
                return [value]
            return []

        try:
            while following := await self.run(step()):
                yield following[0]
        finally:
            # A step that has just been cancelled from afar is closing it already.
            if not (self.is_inherited or values.ag_running):  # type: ignore[attr-defined]
                await self.run(values.aclose())

    async def _run_from_afar(self, work: Coroutine[Any, Any, T]) -> T:
        loop = self.loop
        if loop.is_closed() and not self.is_inherited:
            return await work  # It finds the hub closed, and says so.
        try:
            self.refuse_fork()
            self._refuse_standstill()
        except CasehubError:
            work.close()
            raise
        future = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(work), loop))
        try:
            while not (await asyncio.wait([future], timeout=_LOOP_CHECK_SECONDS))[0]:
                self._refuse_standstill()
            return future.result()
        finally:
            if not loop.is_closed():
                future.cancel()

    def _refuse_standstill(self) -> None:
        if not self.loop.is_running():
            raise CasehubError(
                "The event loop on which this hub was opened is not running. Use the hub on that "
                "loop, or keep the loop running in a thread."
            )


async def _awaited(work: Awaitable[T]) -> T:
    return await work


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
