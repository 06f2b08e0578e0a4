"""A source of sessions, with a fixed number of slots."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from casehub import InvalidInput
from casehub.agents.conversation import AgentSessionInit, Conversation
from casehub.agents.errors import AgentBusy
from casehub.agents.events import TurnComplete
from casehub.agents.session import AgentSession


class AgentProvider(ABC):
    """A provider writes `connect`. Slots, time-outs and closing are the same for all."""

    def __init__(self, *, max_sessions: int = 4) -> None:
        if type(max_sessions) is not int or max_sessions < 1:
            raise InvalidInput(f"max_sessions must be 1 or more, not {max_sessions!r}.")
        self._slots = _Slots(max_sessions)

    @abstractmethod
    def connect(self, init: AgentSessionInit) -> AbstractAsyncContextManager[Conversation]:
        """Reach the model. One task enters this, runs every turn, and leaves it."""

    @property
    def max_sessions(self) -> int:
        return self._slots.limit

    @property
    def open_sessions(self) -> int:
        return self._slots.taken

    @asynccontextmanager
    async def open_session(
        self, init: AgentSessionInit, *, wait: bool = False
    ) -> AsyncIterator[AgentSession]:
        """With every slot taken, raise `AgentBusy`, or `wait` for one.

        Leaving the block lets an active turn drain. Leaving it by an exception aborts the turn.
        """
        connection = self.connect(init)
        await self._slots.take(wait)
        session = AgentSession(connection, init.timeout, self._slots.give_back)
        try:
            await session._opened()
            yield session
            await session.close()
        except BaseException:
            await session.close(max_wait=0)
            raise

    async def invoke(self, init: AgentSessionInit, prompt: str) -> TurnComplete:
        """One turn, in a session of its own."""
        async with self.open_session(init) as session:
            return await session.ask(prompt)


class _Slots:
    """A provider is often a module's global, so its slots belong to no one thread or event loop."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.taken = 0
        self._lock = threading.Lock()
        self._waiters: list[Future[None]] = []

    async def take(self, wait: bool) -> None:
        while True:
            with self._lock:
                if self.taken < self.limit:
                    self.taken += 1
                    return
                if not wait:
                    raise AgentBusy(
                        f"All {self.limit} of this provider's sessions are open. Close one, pass "
                        "wait=True, or raise the provider's max_sessions."
                    )
                freed: Future[None] = Future()
                self._waiters.append(freed)
            await asyncio.wrap_future(freed)

    def give_back(self) -> None:
        with self._lock:
            self.taken -= 1
            waiters, self._waiters = self._waiters, []
        # All are woken, oldest first, because the oldest may be cancelled before it runs.
        for freed in waiters:
            if freed.set_running_or_notify_cancel():
                freed.set_result(None)
