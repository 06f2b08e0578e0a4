"""Tells one observer of one event."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from casehub.case.model.jobs import Job
from casehub.commit.loader import Loader
from casehub.errors import NotFound
from casehub.jobs.calls import describe, invoke, is_own_cancellation
from casehub.jobs.observer import Observer
from casehub.queries.history import History


class ObserverRunner:
    def __init__(
        self,
        observers: Mapping[str, Observer[..., Any]],
        loader: Loader,
        history: History,
        hub_for: Callable[[Job], object],
    ) -> None:
        """`observers` are by address. `hub_for` makes an observer's second argument."""
        self._observers = observers
        self._loader = loader
        self._history = history
        self._hub_for = hub_for

    async def run(self, job: Job) -> None:
        try:
            stored = await self._loader.read(job.tenant, job.case_id)
            if stored.erased:
                return
            [event] = await self._history.events(stored, job.number - 1, 1)
        except NotFound:
            return
        observer = self._observers[job.address]
        arguments = [event, self._hub_for(job)] if observer._takes_hub else [event]
        try:
            async with asyncio.timeout(observer.timeout):
                await invoke(observer._function, arguments, threaded=observer._threaded)
        except (SystemExit, asyncio.CancelledError) as error:
            if is_own_cancellation(error):
                raise
            raise RuntimeError(describe(error)) from error
