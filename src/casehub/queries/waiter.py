"""Waiting: for a case to end, for its work to settle, and for what a moved clock makes due."""

import asyncio
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import MEMORY, Job, Kind
from casehub.case.model.state import State
from casehub.storage.tables.backlog import JobRow
from casehub.storage.tables.log import Stored
from casehub.wakeup import Wakeup

if TYPE_CHECKING:
    from casehub.hub.engine import Engine

_POLL_SECONDS = 0.01
_SLOWEST_POLL_SECONDS = 0.2
_SAFETY_SECONDS = 2.0
_GRACE_SECONDS = 2.0
_PAGE = 1000


def _is_over(state: State) -> bool:
    return state.ended is not None or bool(state.faults)


async def until_over(engine: "Engine", tenant: str, case_id: str) -> Stored:
    """Until the case is final or faulted."""
    executor, bell = engine.executor, Wakeup()

    latest: State | None = None

    def watch(state: State | None) -> None:
        nonlocal latest
        latest = state
        if state is None or _is_over(state):
            bell.ring()

    case = executor.cache.hold(tenant, case_id)
    case.watchers.append(watch)
    try:
        # With work just sent out it is under way, and the watcher hears whatever comes next.
        under_way = case.announced and case.stored and not _is_over(case.stored.state)
        while True:
            heard = bell.rings
            if not under_way:
                stored = await executor.read(tenant, case_id)
                if _is_over(stored.state):
                    return stored
            await bell.wait(heard, _SAFETY_SECONDS)
            under_way = False
            if case.stored and case.stored.state is latest and _is_over(case.stored.state):
                return case.stored
    finally:
        case.watchers.remove(watch)
        executor.cache.release(case)


async def until_settled(engine: "Engine", tenant: str, case_id: str) -> Stored:
    """Until no job of the case or its descendants is running, due or awaiting a retry."""
    executor, bell = engine.executor, Wakeup()

    def watch(state: State | None) -> None:
        if state is None or state.status != "RUNNING":
            bell.ring()

    case = executor.cache.hold(tenant, case_id)
    case.watchers.append(watch)
    try:
        pause = _POLL_SECONDS
        while True:
            heard = bell.rings
            if not engine.working.is_busy(case):
                stored = await executor.read(tenant, case_id)
                jobs = await engine.backlog.of_family(case_id)
                if not await _any_active(engine, tenant, jobs):
                    # The state must be no older than the look at the jobs, nor newer.
                    if (await executor.read(tenant, case_id)).state.seq == stored.state.seq:
                        return stored
                    continue
            await bell.wait(heard, pause)
            pause = 0.001 if bell.rings > heard else min(pause * 1.5, _SLOWEST_POLL_SECONDS)
    finally:
        case.watchers.remove(watch)
        executor.cache.release(case)


async def _any_active(engine: "Engine", tenant: str, rows: Collection[JobRow]) -> bool:
    now = engine.now()
    jobs = [
        Job(tenant, row.case_id, row.name, row.address, row.due, row.failures)
        for row in rows
        if row.due is not None
    ]
    pending = [job for job in jobs if _is_pending(job, now, engine.stepped)]
    if not pending:
        return False
    if await engine.storage.queue.present({job.address for job in pending}):
        return True
    return await engine.adoption.offer([job for job in pending if job.kind == Kind.WORK])


def _is_pending(job: Job, now: Instant, stepped: bool) -> bool:
    if job.due <= now:
        return True
    # A timer is not work yet, and a memory backend that is down never holds a case up.
    return not (stepped or job.kind == Kind.TICK or job.address == MEMORY)


class Follower:
    """A hub under a clock that is moved by hand."""

    def __init__(self, engine: "Engine", addresses: Collection[str]) -> None:
        self._engine = engine
        self._addresses = addresses

    async def run_due(self) -> None:
        """Until nothing is due. A worker that stays busy for seconds is left to it."""
        engine = self._engine
        engine.storage.queue.wake()
        known: set[tuple[int, str]] = set()
        patient_until = 0.0
        while True:
            heard = engine.executor.committed.rings
            due = await engine.backlog.due(self._addresses, engine.now(), _PAGE)
            if not due:
                return
            if due != known:
                known, patient_until = due, time.monotonic() + _GRACE_SECONDS
            users_code = all(name.startswith((Kind.WORK, Kind.OBSERVE)) for _, name in due)
            if users_code and time.monotonic() > patient_until:
                return
            await engine.executor.committed.wait(heard, 0.002)
            await asyncio.sleep(0)

    async def next_due(self) -> Instant | None:
        return await self._engine.backlog.next_due(self._addresses, self._engine.now())
