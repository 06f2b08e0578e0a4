"""Brings back what was put off while the clock was ahead.

Pauses before a retry, and schedules, are counted again from the corrected time. Deadlines and
delays stay as they are: the clock may as well be wrong now, and they must never come early.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from casehub.case.model import commands
from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job, Kind
from casehub.commit.committer import Committer
from casehub.errors import Conflict, Damaged, NotFound
from casehub.storage.tables.backlog import Backlog

_TOLERANCE = 5_000_000
"""Microseconds by which nodes' clocks may differ without anything being counted again."""
_AT_A_TIME = 200


class ClockRecovery:
    def __init__(self, committer: Committer, backlog: Backlog, now: Callable[[], Instant]) -> None:
        self._committer = committer
        self._backlog = backlog
        self._now = now

    async def sweep(self) -> None:
        while jobs := await self._backlog.set_after(self._now() + _TOLERANCE, _AT_A_TIME):
            await asyncio.gather(*map(self._recover, jobs))

    async def _recover(self, job: Job) -> None:
        is_timer = job.kind == Kind.TICK
        if is_timer:
            with suppress(NotFound, Conflict, Damaged):
                await self._committer.submit(job.tenant, job.case_id, commands.Tick())
        await self._backlog.set_again(job, self._now(), keep_time=is_timer)
