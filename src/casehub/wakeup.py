"""A way to sleep until something may have happened."""

import asyncio


class Wakeup:
    """Read `count`, look around, then `wait` with that count: nothing in between is missed."""

    __slots__ = ("_sleepers", "count")

    def __init__(self) -> None:
        self._sleepers: dict[asyncio.Future[None], None] = {}
        self.count = 0

    def set_off(self) -> None:
        self.count += 1
        if self._sleepers:
            sleepers, self._sleepers = self._sleepers, {}
            for sleeper in sleepers:
                _wake(sleeper)

    async def wait(self, count: int, at_most: float) -> None:
        """Return once it has gone off more than `count` times, or after `at_most` seconds."""
        if self.count > count:
            await asyncio.sleep(0)
            return
        loop = asyncio.get_running_loop()
        sleeper = loop.create_future()
        self._sleepers[sleeper] = None
        timer = loop.call_later(at_most, _wake, sleeper)
        try:
            await sleeper
        finally:
            timer.cancel()
            self._sleepers.pop(sleeper, None)


def _wake(sleeper: "asyncio.Future[None]") -> None:
    if not sleeper.done():
        sleeper.set_result(None)
