"""Gives each job to what runs it.

The job of a worker or a timer is deleted by the commit of its outcome. Any other is a delivery:
it is deleted here once it has succeeded, and postponed when it fails.
"""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from casehub.case.model import commands
from casehub.case.model.commands import Command
from casehub.case.model.instants import Instant, later
from casehub.case.model.jobs import Job, Kind, at_once
from casehub.commit import telemetry
from casehub.commit.committer import Committer
from casehub.commit.requests import Erased
from casehub.errors import Damaged, InvalidInput, NotFound
from casehub.jobs.observer import Observer
from casehub.jobs.options import pause_after
from casehub.jobs.quarantine import Quarantine
from casehub.jobs.work.calls import describe
from casehub.storage.tables.backlog import Backlog

logger = logging.getLogger("casehub")

Handler: TypeAlias = Callable[[Job], Awaitable[None]]

_BACKOFF = 0.25
_USERS_CODE = Kind.WORK, Kind.OBSERVE


class Dispatcher:
    def __init__(
        self,
        work: Handler,
        deliveries: Mapping[Kind, Handler],
        observers: Mapping[str, Observer[..., Any]],
        committer: Committer,
        backlog: Backlog,
        now: Callable[[], Instant],
        is_busy: Callable[[], bool],
    ) -> None:
        """`observers` are by address. `is_busy` says whether a worker or an observer is running."""
        self._quarantine = Quarantine(self._start, self._convict, is_busy, backlog)
        self._handlers: dict[str, Handler] = {Kind.WORK: work, Kind.TICK: self._tick}
        self._deliveries = deliveries
        self._observers = observers
        self._committer = committer
        self._backlog = backlog
        self._now = now
        self._context = contextvars.copy_context()

    def run(self, job: Job) -> "asyncio.Future[None]":
        """Every job starts from the context in which the hub was opened, whoever caused it."""
        if (job.deaths or self._quarantine.holds_all) and job.kind in _USERS_CODE:
            return self._context.run(asyncio.ensure_future, self._quarantine.enter(job))
        return self._context.run(self._start, job)

    def close(self) -> None:
        """Start no job that is being held back."""
        self._quarantine.close()

    def _start(self, job: Job) -> "asyncio.Future[None]":
        handler = self._handlers.get(job.kind, self._deliver)
        running = telemetry.job(job, handler) if telemetry.is_on() else handler(job)
        return running if type(running) is asyncio.Future else asyncio.ensure_future(running)

    async def _tick(self, job: Job) -> None:
        await self._submit(job, commands.Tick())

    async def _convict(self, job: Job, reason: str) -> None:
        if job.kind == Kind.WORK:
            await self._submit(job, commands.Fail(*job.item_and_run, "failed", reason))
        else:
            await self._backlog.postpone(job, None, reason)

    async def _submit(self, job: Job, command: Command) -> None:
        with suppress(NotFound, Erased):
            try:
                await self._committer.submit(job.tenant, job.case_id, command)
            except Damaged as damage:
                await self._backlog.park(job, damage)

    async def _deliver(self, job: Job) -> None:
        try:
            await self._deliveries[Kind(job.kind)](job)
        except Damaged as damage:
            await self._backlog.park(job, damage)
            return
        except Exception as error:
            if job.kind == Kind.OBSERVE or not isinstance(error, NotFound | Erased):
                await self._postpone(job, error)
                return
        await self._backlog.finish(job)

    async def _postpone(self, job: Job, error: Exception) -> None:
        """An observer is parked in the end. The engine's own jobs wait out any outage."""
        failures = job.failures + 1
        if observer := self._observers.get(job.address):
            backoff, hopeless = observer.backoff, failures >= observer.attempts
        else:
            backoff, hopeless = _BACKOFF, isinstance(error, InvalidInput)
        logger.log(
            logging.WARNING if hopeless or failures == 1 else logging.INFO,
            "Job %s of case %s %s. %s",
            job.name,
            job.case_id,
            "is parked" if hopeless else "will be tried again",
            describe(error),
        )
        now, pause = self._now(), pause_after(failures, backoff)
        if hopeless or not pause:
            await self._backlog.postpone(job, None if hopeless else at_once(now), describe(error))
        else:
            await self._backlog.postpone(job, later(now, pause), describe(error), set_at=now)
