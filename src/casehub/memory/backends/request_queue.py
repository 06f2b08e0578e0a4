"""Requests to a memory service, which take turns and each have the whole deadline.

An operation may need any number of them, so a deadline for all would leave a large one half done.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from casehub.memory.guard import DeadlineMissed, missed_deadline

T = TypeVar("T")

_AT_A_TIME = 8
"""A service may answer one by one, and the wait in its own line counts against the deadline."""


class RequestQueue:
    def __init__(self, backend: str, deadline: float) -> None:
        self._backend = backend
        self._deadline = deadline
        self._turns = asyncio.Semaphore(_AT_A_TIME)
        self._answers = 0
        self._silences = 0
        """How often a request has missed its deadline while no other was answered either."""

    async def send(self, request: Callable[[], Awaitable[T]]) -> T:
        silences = self._silences
        async with self._turns:
            # A silent service would otherwise cost a whole deadline for every few in the line.
            if self._silences > silences:
                raise missed_deadline(self._backend, self._deadline)
            answers = self._answers
            try:
                answer = await self.in_time(request())
            except DeadlineMissed:
                if self._answers == answers:
                    self._silences += 1
                raise
            self._answers += 1
            return answer

    async def in_time(self, call: Awaitable[T]) -> T:
        """The deadline with no turn, for a wait that is not on the service itself."""
        timeout = asyncio.timeout(self._deadline)
        try:
            async with timeout:
                return await call
        except Exception:
            if not timeout.expired():
                raise
        raise missed_deadline(self._backend, self._deadline)
