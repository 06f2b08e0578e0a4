"""What `BlockingHub` and `BlockingCase` are made of. Each of their methods is one line."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from casehub import bridge
from casehub.bridge import blocking
from casehub.errors import CasehubError, StorageError
from casehub.hub.services import Served, Services
from casehub.storage.tables.tokens import Tokens

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound=Served)


class BlockingView(Generic[S]):
    """Stands for a `Hub` or a `Case`, and has the hub's event loop run its methods."""

    def __init__(self, target: S, services: Callable[[], Services]) -> None:
        """`services` is asked at every call, since each process has its own."""
        self._target = target
        self._services = services

    def _present(self) -> S:
        services = self._services()
        services.home.refuse_fork()
        self._target._services = services
        return self._target

    def _call(self, start: Callable[[S], Awaitable[T]]) -> T:
        target = self._present()
        return _run_on(target._services.home.loop, lambda: start(target))


def immediate(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[Any, P], T]:
    """For a method that needs no database, and so does not open one."""

    @functools.wraps(method)
    def call(view: BlockingView[S], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return method(view._target, *args, **kwargs)

    return call


def iterated(
    method: Callable[Concatenate[S, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    """For a method that gives an async generator."""

    @functools.wraps(method)
    def call(
        view: BlockingView[S], /, *args: P.args, **kwargs: P.kwargs
    ) -> Generator[T, None, None]:
        target = view._present()
        return _each(target._services.home, method(target, *args, **kwargs))

    return call


def _each(home: bridge.HomeLoop, values: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """The loop closes `values` when this lets go of it."""
    while True:
        home.refuse_fork()
        try:
            value = _run_on(home.loop, values.__anext__)
        except StopAsyncIteration:
            return
        yield value


def _run_on(loop: asyncio.AbstractEventLoop, start: Callable[[], Awaitable[T]]) -> T:
    return bridge.run_on(
        loop,
        start,
        stopped=StorageError("The hub is closed."),
        would_deadlock=CasehubError(
            "A blocking call on the thread of the hub's own event loop would deadlock. "
            "Await the hub itself here, or make the call from another thread."
        ),
    )


class BlockingTokens:
    """`Hub.tokens`, as plain calls."""

    def __init__(self, hub: BlockingView[Any]) -> None:
        self._hub = hub

    create = blocking(Tokens.create)
    create_link = blocking(Tokens.create_link)
    session_from_token = blocking(Tokens.session_from_token)
    session_from_link = blocking(Tokens.session_from_link)
    find = blocking(Tokens.find)
    stands = blocking(Tokens.stands)
    listed = blocking(Tokens.listed)
    named = blocking(Tokens.named)
    revoke = blocking(Tokens.revoke)

    def _call(self, start: Callable[[Tokens], Awaitable[T]]) -> T:
        return self._hub._call(lambda hub: start(hub.tokens))
