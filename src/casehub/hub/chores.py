"""Work that an open hub looks for by itself, again and again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

logger = logging.getLogger("casehub")

_SHORTEST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0
"""For a chore that is stuck."""


class Chores:
    def __init__(self) -> None:
        self._tasks: list[asyncio.Task[None]] = []

    def repeat(
        self, chore: Callable[[], Awaitable[object]], seconds: float, *, at_once: bool = True
    ) -> None:
        """A chore that gives False is not getting anywhere, and is left for longer each time."""

        async def repeat() -> None:
            pause = 0 if at_once else seconds
            while True:
                await asyncio.sleep(pause)
                try:
                    stuck = await chore() is False
                except Exception as error:
                    stuck = True
                    logger.warning("Looking for unfinished work failed: %s", error)
                longer = max(pause * 1.5, seconds, _SHORTEST_PAUSE)
                pause = min(longer, _LONGEST_PAUSE) if stuck else seconds

        self._tasks.append(asyncio.create_task(repeat()))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
