"""A way to sleep until something may have happened."""

import asyncio


class Wakeup:
    __slots__ = ("_sleepers", "rings")

    def __init__(self) -> None:
        self._sleepers: list[asyncio.Future[None]] = []
        self.rings = 0

    def ring(self) -> None:
        self.rings += 1
        while self._sleepers:
            _wake(self._sleepers.pop())

    async def wait(self, heard: int, at_most: float) -> None:
        """Return when it has rung more than `heard` times, or after `at_most` seconds."""
        if self.rings > heard:
            await asyncio.sleep(0)
            return
        loop = asyncio.get_running_loop()
        sleeper = loop.create_future()
        self._sleepers.append(sleeper)
        timer = loop.call_later(at_most, _wake, sleeper)
        try:
            await sleeper
        finally:
            timer.cancel()
            if sleeper in self._sleepers:
                self._sleepers.remove(sleeper)


def _wake(sleeper: "asyncio.Future[None]") -> None:
    if not sleeper.done():
        sleeper.set_result(None)
