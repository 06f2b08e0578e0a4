"""A session seen from another thread, for code that cannot await."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from casehub.agents.errors import AgentError
from casehub.agents.events import AgentEvent, TurnComplete

if TYPE_CHECKING:
    from casehub.agents.session import AgentSession, TurnStream

T = TypeVar("T")

_LOOP_CHECK_SECONDS = 0.5


class BlockingSession:
    """Each call runs on the session's event loop, while the calling thread waits."""

    def __init__(self, session: "AgentSession", loop: asyncio.AbstractEventLoop) -> None:
        self._session = session
        self._loop = loop

    def query(self, prompt: str) -> Iterator[AgentEvent]:
        async def start() -> "TurnStream":
            return self._session.query(prompt)

        stream = self._wait("query", start)
        return iter(lambda: self._wait("query", lambda: anext(stream, None)), None)

    def ask(self, prompt: str) -> TurnComplete:
        return self._wait("ask", lambda: self._session.ask(prompt))

    def interrupt(self) -> None:
        self._wait("interrupt", self._session.interrupt)

    def close(self, *, max_wait: float = 30) -> None:
        if not self._loop.is_closed():
            self._wait("close", lambda: self._session.close(max_wait=max_wait))

    def _wait(self, method: str, call: Callable[[], Awaitable[T]]) -> T:
        if _running_loop() is self._loop:
            raise AgentError(
                f"A blocking {method}() on the event loop's own thread would wait for ever, since "
                "the session needs that thread to do the work. Use the session's async methods "
                "here, or make this call from another thread."
            )

        async def run() -> T:
            return await call()

        self._require_loop()
        done = threading.Event()
        result = asyncio.run_coroutine_threadsafe(run(), self._loop)
        result.add_done_callback(lambda _: done.set())
        # A loop that stops tells nobody.
        while not done.wait(_LOOP_CHECK_SECONDS):
            self._require_loop()
        return result.result()

    def _require_loop(self) -> None:
        if not self._loop.is_running():
            raise AgentError("The event loop in which this session was opened is not running.")


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
