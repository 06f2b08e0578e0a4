"""A hub under a clock that is moved by hand."""

import asyncio
import time
from collections.abc import Callable, Collection

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Kind
from casehub.jobs.work.pacer import Pacer
from casehub.storage.storage import Storage
from casehub.wakeup import Wakeup

_GRACE_SECONDS = 2.0
_PAGE = 1000


class ClockFollower:
    def __init__(
        self,
        storage: Storage,
        addresses: Collection[str],
        pacers: Collection[Pacer],
        committed: Wakeup,
        now: Callable[[], Instant],
    ) -> None:
        self._queue = storage.queue
        self._addresses = addresses
        self._pacers = pacers
        self._committed = committed
        self._now = now

    async def run_due(self) -> None:
        """Until nothing is due. A worker that stays busy for seconds is left to it."""
        self._queue.wake()
        known: set[tuple[int, str]] = set()
        patient_until = 0.0
        while True:
            commits = self._committed.count
            due = await self._queue.due(self._addresses, self._now(), _PAGE)
            if not due and not any([await pacer.call_up() for pacer in self._pacers]):
                return
            if not due or due != known:
                known, patient_until = due, time.monotonic() + _GRACE_SECONDS
            users_code = all(name.startswith((Kind.WORK, Kind.OBSERVE)) for _, name in due)
            if users_code and time.monotonic() > patient_until:
                return
            await self._committed.wait(commits, 0.002)
            await asyncio.sleep(0)

    async def next_due(self) -> Instant | None:
        now = self._now()
        times = [await self._queue.next_due(self._addresses, now)]
        times += [pacer.next_turn for pacer in self._pacers]
        return min((each for each in times if each is not None and each > now), default=None)
