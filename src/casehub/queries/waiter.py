"""Waiting for a case to end, or for its work to settle."""

import asyncio
from collections.abc import Awaitable, Callable, Collection

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import MEMORY, Job, Kind
from casehub.case.model.state import State, Status
from casehub.commit.cache import Cache
from casehub.commit.loader import Loader
from casehub.storage.storage import Storage
from casehub.storage.tables.log import Stored
from casehub.wakeup import Wakeup

_FIRST_POLL_SECONDS = 0.01
_SLOWEST_POLL_SECONDS = 0.2
_SAFETY_SECONDS = 2.0
_SECONDS_A_JOB = 0.0001
"""A look at a family reads all its jobs, so the more there are, the longer until the next."""


class Waiter:
    def __init__(
        self,
        storage: Storage,
        cache: Cache,
        loader: Loader,
        adopt: Callable[[Collection[Job]], Awaitable[bool]],
        now: Callable[[], Instant],
        *,
        clock_runs: bool,
    ) -> None:
        """`adopt` tries to move work to a worker that is present, and says whether it may have."""
        self._backlog = storage.backlog
        self._queue = storage.queue
        self._cache = cache
        self._loader = loader
        self._adopt = adopt
        self._now = now
        self._clock_runs = clock_runs

    async def until_over(self, tenant: str, case_id: str) -> Stored:
        """Until the case is final or faulted."""
        news = Wakeup()

        def watch(state: State | None) -> None:
            if state is None or _is_over(state):
                news.set_off()

        with self._cache.watching(tenant, case_id, watch) as case:
            # Of a case that this process is moving on, the watcher hears whatever comes next.
            if case.stored and case.just_committed and not _is_over(case.stored.state):
                await news.wait(0, _SAFETY_SECONDS)
                if case.stored and case.just_committed and _is_over(case.stored.state):
                    return case.stored
            while True:
                count = news.count
                stored = await self._loader.read(tenant, case_id)
                if _is_over(stored.state):
                    return stored
                await news.wait(count, _SAFETY_SECONDS)

    async def until_settled(self, tenant: str, case_id: str) -> Stored:
        """Until no job of the case or its descendants is running, due or awaiting a retry.

        Jobs that this process holds wake it when they end. Only those of others are polled.
        """
        news, held, pause = Wakeup(), self._queue.held, _FIRST_POLL_SECONDS

        def watch(state: State | None) -> None:
            if state is None or state.status is not Status.RUNNING:
                news.set_off()

        with self._cache.watching(tenant, case_id, watch) as case:
            # Another tenant's case does not exist, and so is not waited for.
            known = case.stored or await self._loader.read(tenant, case_id)
            busy = [case_id]
            while True:
                for each in busy:
                    await held.until_none(each, _SAFETY_SECONDS)
                if case.workers and case_id in held:
                    busy = [case_id]
                    continue
                if case.stored and case.stored.state.seq > known.state.seq:
                    known = case.stored
                count = news.count
                active = await self._active_jobs(tenant, case_id)
                if not active:
                    # The state must be no older than the look at the jobs, nor newer.
                    was, known = known, await self._loader.read(tenant, case_id)
                    if known.state.seq == was.state.seq:
                        return known
                if len(active) * _SECONDS_A_JOB > _FIRST_POLL_SECONDS:
                    await asyncio.sleep(len(active) * _SECONDS_A_JOB)
                busy = list({job.case_id for job in active if job.case_id in held})
                if active and not busy:
                    await news.wait(count, pause)
                    slower = min(pause * 1.5, _SLOWEST_POLL_SECONDS)
                    pause = _FIRST_POLL_SECONDS if news.count > count else slower

    async def _active_jobs(self, tenant: str, case_id: str) -> list[Job]:
        """The family's pending jobs, or none if no live process can run any of them."""
        rows = await self._backlog.of_family(case_id)
        now = self._now()
        jobs = (
            Job(tenant, row.case_id, row.name, row.address, row.due, row.failures)
            for row in rows
            if row.due is not None
        )
        pending = [job for job in jobs if job.due <= now or self._awaits_retry(job)]
        if pending and (
            await self._queue.present({job.address for job in pending})
            or await self._adopt([job for job in pending if job.kind == Kind.WORK])
        ):
            return pending
        return []

    def _awaits_retry(self, job: Job) -> bool:
        """A timer is not work yet, and a memory backend that is down never holds a case up."""
        return self._clock_runs and job.kind != Kind.TICK and job.address != MEMORY


def _is_over(state: State) -> bool:
    return state.ended is not None or bool(state.faults)
