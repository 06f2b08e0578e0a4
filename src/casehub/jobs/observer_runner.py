"""Tells one observer of one event."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from casehub.case.model.jobs import Job
from casehub.commit.loader import Loader
from casehub.errors import NotFound
from casehub.jobs.observer import Observer
from casehub.jobs.work.calls import describe, is_own_cancellation
from casehub.queries.history import History
from casehub.threads import Quota, call_plain

CONCURRENCY = 32


class ObserverRunner:
    def __init__(
        self,
        observers: Mapping[str, Observer[..., Any]],
        loader: Loader,
        history: History,
        hub_for: Callable[[Job], object],
        cleanup: float,
    ) -> None:
        """`observers` are by address. `hub_for` makes an observer's second argument.

        A call that is cancelled gets `cleanup` seconds to end.
        """
        self.calls: set[asyncio.Task[None]] = set()
        """Those that are under way."""
        self._cleanup = cleanup
        self._quotas = {observer.name: Quota(CONCURRENCY) for observer in observers.values()}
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
        # A task of its own, since a function may ignore its cancellation.
        call = asyncio.create_task(self._call(observer, arguments))
        self.calls.add(call)
        call.add_done_callback(self._forget)
        try:
            in_time, _ = await asyncio.wait([call], timeout=observer.timeout)
        finally:
            if call.cancel():
                await asyncio.wait([call], timeout=self._cleanup)
        if not in_time:
            raise TimeoutError
        call.result()

    def _forget(self, call: "asyncio.Task[None]") -> None:
        self.calls.discard(call)
        if not call.cancelled():
            call.exception()  # Nobody else asks for that of a call which ends late.

    async def _call(self, observer: Observer[..., Any], arguments: list[Any]) -> None:
        try:
            if observer._threaded:
                await call_plain(observer._function, *arguments, quota=self._quotas[observer.name])
            else:
                await observer._function(*arguments)
        except (SystemExit, asyncio.CancelledError) as error:
            if is_own_cancellation(error):
                raise
            raise RuntimeError(describe(error)) from error
