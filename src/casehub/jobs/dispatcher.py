"""Gives each job to what runs it, and settles those that no commit settles."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from casehub.case.model import commands
from casehub.case.model.instants import later
from casehub.case.model.jobs import Job, Kind
from casehub.commit import telemetry
from casehub.commit.committer import Erased
from casehub.errors import InvalidInput, NotFound
from casehub.jobs.calls import call, describe, is_own_cancellation
from casehub.jobs.observer import Observer
from casehub.jobs.subcases import Family
from casehub.jobs.worker import pause_after

if TYPE_CHECKING:
    from casehub.hub.engine import Engine

logger = logging.getLogger("casehub")

_BACKOFF = 0.25


class Dispatch:
    def __init__(self, engine: "Engine", observers: Mapping[str, Observer[..., Any]]) -> None:
        """`observers` are by address."""
        self._engine = engine
        self._observers = observers
        family = Family(engine.executor, engine.starter)
        self._errands: dict[str, Callable[[Job], Awaitable[None]]] = {
            Kind.START_CHILD: family.start_child,
            Kind.CANCEL_CHILD: family.start_child,
            Kind.REPORT: family.report,
            Kind.OBSERVE: self._observe,
            Kind.REMEMBER: engine.recollection.remember,
            Kind.RETAIN: engine.recollection.retain,
        }

    def run(self, job: Job) -> Awaitable[None]:
        return telemetry.job(job, self._run) if telemetry.is_on() else self._run(job)

    def _run(self, job: Job) -> Awaitable[None]:
        kind = job.kind
        if kind == Kind.WORK:
            return self._engine.working.run(job)
        return self._tick(job) if kind == Kind.TICK else self._run_errand(job)

    async def _tick(self, job: Job) -> None:
        with suppress(NotFound, Erased):
            await self._engine.executor.submit(job.tenant, job.case_id, commands.Tick())

    async def _run_errand(self, job: Job) -> None:
        engine = self._engine
        try:
            await self._errands[job.kind](job)
        except Exception as error:
            if job.kind == Kind.OBSERVE or not isinstance(error, NotFound | Erased):
                await self._postpone(job, error)
                return
        await engine.backlog.finish(job)

    async def _postpone(self, job: Job, error: Exception) -> None:
        """An observer is parked in the end. The engine's own errands wait out any outage."""
        failures = job.failures + 1
        if observer := self._observers.get(job.address):
            backoff, hopeless = observer.backoff, failures >= observer.attempts
        else:
            backoff, hopeless = _BACKOFF, isinstance(error, InvalidInput)
        due = None if hopeless else later(self._engine.now(), pause_after(failures, backoff))
        logger.log(
            logging.WARNING if hopeless or failures == 1 else logging.INFO,
            "Job %s of case %s %s. %s",
            job.name,
            job.case_id,
            "is parked" if hopeless else "will be tried again",
            describe(error),
        )
        await self._engine.backlog.postpone(job, due, describe(error))

    async def _observe(self, job: Job) -> None:
        engine, observer = self._engine, self._observers[job.address]
        try:
            stored = await engine.executor.read(job.tenant, job.case_id)
            events = [] if stored.erased else await engine.history.events(stored, job.number - 1, 1)
        except NotFound:
            return
        for event in events:
            arguments: list[Any] = [event]
            if observer._takes_hub:
                outbox = engine.recollection.outbox(job)
                arguments.append(engine.hub_for(job.tenant, observer.name, outbox))
            try:
                async with asyncio.timeout(observer.timeout):
                    await call(observer._function, arguments, threaded=observer._threaded)
            except (SystemExit, asyncio.CancelledError) as error:
                if is_own_cancellation(error):
                    raise
                raise RuntimeError(describe(error)) from error
