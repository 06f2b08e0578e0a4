"""A time-out that another task can bring forward, before, while or after it is enforced."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Deadline:
    def __init__(self) -> None:
        self.passed = False
        self._when: float | None = None
        self._scope: asyncio.Timeout | None = None

    @property
    def is_set(self) -> bool:
        return self._when is not None

    def at_most(self, seconds: float) -> "Deadline":
        when = asyncio.get_running_loop().time() + seconds
        if self._when is None or when < self._when:
            self._when = when
            if self._scope and not self._scope.expired():
                self._scope.reschedule(when)
        return self

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Cancel the block at the deadline, and go on after it with `passed` set."""
        scope = asyncio.timeout_at(self._when)
        try:
            async with scope:
                self._scope = scope
                yield
        except TimeoutError:
            if not scope.expired():
                raise
            self.passed = True
        finally:
            self._scope = None
