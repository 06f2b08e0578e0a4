"""The lifecycle that every provider shares: idle → active → idle, and at last closed.

A session's conversation lives in a task of its own, which copies each turn's events into a queue
that belongs to that turn. The task never waits for a reader, so closing cannot deadlock on one,
and one turn's output cannot appear in another.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from casehub import CasehubError, InvalidInput
from casehub.agents.conversation import Conversation
from casehub.agents.deadline import Deadline
from casehub.agents.errors import AgentBusy, AgentError, AgentTimeout
from casehub.agents.events import AgentEvent, TextDelta, TurnComplete
from casehub.agents.failures import as_casehub_error
from casehub.bridge import run_on

T = TypeVar("T")

_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Turn:
    prompt: str
    events: asyncio.Queue[AgentEvent | CasehubError] = field(default_factory=asyncio.Queue)
    interruption: Deadline = field(default_factory=Deadline)


class AgentSession:
    """A conversation with a model, one turn at a time. `AgentProvider.open_session` makes one."""

    def __init__(
        self,
        connection: AbstractAsyncContextManager[Conversation],
        timeout: float,
        on_end: Callable[[], None],
    ) -> None:
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()
        self._turns: asyncio.Queue[_Turn | None] = asyncio.Queue()
        self._active: _Turn | None = None
        self._closed = False
        self._abort = Deadline()
        self._failure: CasehubError = AgentError("The session was closed before the turn ended.")
        self._opening_over = asyncio.Event()
        self._owner = self._loop.create_task(self._own(connection), name="casehub agent session")
        # A callback runs even for a task that is cancelled before its first step.
        self._owner.add_done_callback(lambda _: self._end(on_end))

    @property
    def state(self) -> Literal["idle", "active", "closed"]:
        """A turn is active until its reader has had `TurnComplete`."""
        return "closed" if self._closed else "active" if self._active else "idle"

    def query(self, prompt: str) -> "TurnStream":
        """Start a turn. Dropping the stream before `TurnComplete` closes the session."""
        if not isinstance(prompt, str):
            raise InvalidInput(f"A prompt is text, not {type(prompt).__name__}.")
        if self._closed:
            raise AgentError("The session is closed. Open a new one.")
        if self._active:
            raise AgentBusy("A turn is active. Read it to its end before the next query.")
        self._active = _Turn(prompt)
        self._turns.put_nowait(self._active)
        return TurnStream(self, self._active)

    async def ask(self, prompt: str) -> TurnComplete:
        """Run a turn, and return only its end."""
        stream = self.query(prompt)
        while not isinstance(event := await anext(stream), TurnComplete):
            pass
        return event

    async def interrupt(self) -> None:
        """Cut the active turn short, unless it ends first. The session stays open."""
        if self._active:
            self._active.interruption.at_most(0)

    async def close(self, *, max_wait: float = 30) -> None:
        """Give an active turn `max_wait` seconds to end, abort it, and free the slot."""
        self._begin_closing(max_wait)
        try:
            await asyncio.wait([self._owner])
        finally:
            # A caller who is cancelled leaves nobody to wait for the turn.
            self._abort.at_most(0)

    def blocking(self) -> "BlockingSession":
        """This session for a thread other than its event loop's."""
        return BlockingSession(self, self._loop)

    async def _opened(self) -> None:
        await self._opening_over.wait()
        if self._owner.done():
            raise self._failure

    def _begin_closing(self, max_wait: float) -> None:
        self._abort.at_most(max_wait)
        self._closed = True
        self._turns.put_nowait(None)

    def _abandon(self) -> None:
        """The garbage collector calls this, on any thread."""
        self._closed = True
        with suppress(RuntimeError):  # The loop is closed, and the session has ended with it.
            self._loop.call_soon_threadsafe(self._begin_closing, 0)

    async def _own(self, connection: AbstractAsyncContextManager[Conversation]) -> None:
        # Disconnecting lies outside every deadline, since half of it could leave a process behind.
        try:
            async with AsyncExitStack() as stack:
                try:
                    async with self._abort.enforced():
                        await self._converse(connection, stack)
                except Exception as error:
                    self._failure = as_casehub_error(error)
                finally:
                    self._closed = True
        except Exception:
            _log.warning("An agent session did not disconnect cleanly.", exc_info=True)

    async def _converse(
        self, connection: AbstractAsyncContextManager[Conversation], stack: AsyncExitStack
    ) -> None:
        deadline = Deadline().at_most(self._timeout)
        async with deadline.enforced():
            conversation = await stack.enter_async_context(connection)
            self._opening_over.set()
        if deadline.passed:
            raise AgentTimeout(
                f"The model or one of its MCP servers was not ready within {self._timeout:g} s."
            )
        while not deadline.passed and (turn := await self._turns.get()):
            deadline = Deadline().at_most(self._timeout)
            async with deadline.enforced():
                turn.events.put_nowait(await _run(turn, conversation))
        if deadline.passed:
            raise AgentTimeout(f"The model did not finish within {self._timeout:g} s.")

    def _end(self, on_end: Callable[[], None]) -> None:
        # The slot is free before anyone hears of a failure, so that a retry finds room.
        self._closed = True
        on_end()
        self._opening_over.set()
        if self._active:
            self._active.events.put_nowait(self._failure)


async def _run(turn: _Turn, conversation: Conversation) -> TurnComplete:
    if turn.interruption.is_set:
        return TurnComplete(text="", interrupted=True)
    said = []
    async with turn.interruption.enforced(), aclosing(conversation.turn(turn.prompt)) as events:
        async for event in events:
            if isinstance(event, TurnComplete):
                return event
            if isinstance(event, TextDelta):
                said.append(event.text)
            turn.events.put_nowait(event)
    if not turn.interruption.passed:
        raise AgentError("The model's stream ended without a result.")
    await conversation.recover()
    return TurnComplete(text="".join(said), interrupted=True)


class TurnStream:
    """One turn's events.

    This is no generator, because a generator that is dropped says so only later, and one that was
    never started does not say so at all.
    """

    def __init__(self, session: AgentSession, turn: _Turn) -> None:
        self._session = session
        self._events = turn.events
        self._over = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> AgentEvent:
        if self._over:
            raise StopAsyncIteration
        try:
            event = await self._events.get()
        except asyncio.CancelledError:
            self._over = True
            self._session._begin_closing(0)
            raise
        if isinstance(event, TurnComplete | CasehubError):
            self._over = True
            self._session._active = None
        if isinstance(event, CasehubError):
            raise event
        return event

    async def aclose(self) -> None:
        if not self._over:
            self._over = True
            await self._session.close(max_wait=0)

    def __del__(self) -> None:
        if not self._over:
            self._session._abandon()


class BlockingSession:
    """A session for code that cannot await. Each call runs on its loop, while the caller waits."""

    def __init__(self, session: AgentSession, loop: asyncio.AbstractEventLoop) -> None:
        self._session = session
        self._loop = loop

    def query(self, prompt: str) -> Iterator[AgentEvent]:
        async def start() -> TurnStream:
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
        return run_on(
            self._loop,
            call,
            stopped=AgentError("The event loop in which this session was opened is not running."),
            would_deadlock=AgentError(
                f"A blocking {method}() on the event loop's own thread would wait for ever, since "
                "the session needs that thread to do the work. Use the session's async methods "
                "here, or make this call from another thread."
            ),
        )
