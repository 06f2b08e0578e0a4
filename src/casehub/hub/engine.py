"""The parts of one open hub, put together. Every `Hub` and `Case` of it shares them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING

from casehub.case.model.jobs import ENGINE, MEMORY
from casehub.commit import telemetry
from casehub.commit.committer import Executor
from casehub.commit.memory import HubMemory, MemoryChoice
from casehub.commit.roster import Roster
from casehub.commit.starter import Starter
from casehub.hub.catalog import Catalog
from casehub.hub.clock import Clock, SteppedClock, reading_of
from casehub.hub.staff import Staff
from casehub.identity import OPERATOR, Principal
from casehub.jobs.adoption import Adoption
from casehub.jobs.dispatcher import Dispatch
from casehub.jobs.eraser import Eraser
from casehub.jobs.memory_writer import Recollection
from casehub.jobs.worker_runner import WorkerRunner
from casehub.learning.library import Library
from casehub.limits import Limits
from casehub.memory.store import Outbox
from casehub.queries.history import History
from casehub.queries.waiter import Follower
from casehub.storage.storage import Storage

if TYPE_CHECKING:
    from casehub.hub.hub import Hub

logger = logging.getLogger("casehub")

_ENGINE_CONCURRENCY = 200
_ERRAND_CONCURRENCY = 32
_SWEEP_SECONDS = 1.0
_ERASURE_SECONDS = 1.0
_LONGEST_PAUSE = 30.0


class Engine:
    def __init__(
        self,
        storage: Storage,
        catalog: Catalog,
        staff: Staff,
        memory: MemoryChoice,
        clock: Clock | None,
        limits: Limits,
    ) -> None:
        self.storage = storage
        self.catalog = catalog
        self.limits = limits
        self.loop = asyncio.get_running_loop()
        self.now = reading_of(clock)
        self.stepped = isinstance(clock, SteppedClock)
        self.memory = HubMemory(memory, storage.address, limits)
        self.directory = storage.directory
        self.inbox = storage.inbox
        self.backlog = storage.backlog
        self.roster = Roster(storage, staff.members)
        self.executor = Executor(storage, self.roster, self.now, limits)
        self.history = History(self.executor)
        self.library = Library(storage.precedents)
        self.recollection = Recollection(self.executor, self.library, self.memory, self.roster)
        self.starter = Starter(self.executor, self.directory, self.recollection)
        self.working = WorkerRunner(
            self.executor, self.roster, staff.workers, self._workers_hub, limits
        )
        self.adoption = Adoption(self.executor, self.roster, self.backlog, storage.queue)
        self.forgetting = Eraser(self)
        self._staff = staff
        self._clock = clock
        self._follower: Follower | None = None
        self._chores: list[asyncio.Task[None]] = []
        storage.feed.watch(self._others_committed)

    def hub_for(self, tenant: str, name: str, outbox: Outbox) -> "Hub":
        """The hub that a worker or an observer is handed."""
        from casehub.hub.hub import Hub

        return Hub(self, Principal(name, tenant=tenant, roles={OPERATOR}), outbox)

    def _workers_hub(self, tenant: str, name: str, case_id: str) -> "Hub":
        return self.hub_for(tenant, name, self.recollection.unless_erased(tenant, case_id))

    async def serve(self) -> None:
        """Join the roster, and begin to run jobs, those left by an earlier process included."""
        staff = self._staff
        telemetry.look_for_sdk()
        await self.executor.definitions.pin(self.catalog.definitions)
        await self.storage.members.enrol([*staff.members, *self.memory.members])
        await self.roster.refresh()
        addresses = {
            ENGINE: _ENGINE_CONCURRENCY,
            **{address: worker.concurrency for address, worker in staff.workers.items()},
            **dict.fromkeys(staff.observers, _ERRAND_CONCURRENCY),
        }
        if self.memory.is_primary(self.roster.members):
            addresses[MEMORY] = _ERRAND_CONCURRENCY
        await self.storage.queue.serve(addresses, Dispatch(self, staff.observers).run, self.now)
        if staff.workers:
            capabilities = {worker.capability for worker in staff.workers.values()}
            self._repeat(lambda: self.adoption.sweep(capabilities), _SWEEP_SECONDS)
        # An erasure that a crash cut short is finished before anything can be read.
        await self.forgetting.resume()
        self._repeat(self.forgetting.resume, _ERASURE_SECONDS, at_once=False)
        if isinstance(self._clock, SteppedClock):
            self._follower = Follower(self, list(addresses))
            self._clock.attach(self._follower)

    async def close(self, drain: float) -> None:
        if self._follower and isinstance(self._clock, SteppedClock):
            self._clock.detach(self._follower)
        for chore in self._chores:
            chore.cancel()
        try:
            await asyncio.gather(*self._chores, return_exceptions=True)
            await self.storage.queue.stop(drain)
            await self.working.stop()
            await self.executor.drain()
            await self.memory.close()
        finally:
            await self.storage.close()
            self._others_committed(None)  # Whoever still waits finds the hub closed.

    def _others_committed(self, case_ids: Collection[str] | None) -> None:
        self.executor.cache.doubt(case_ids)
        self.executor.committed.ring()

    def _repeat(
        self, chore: Callable[[], Awaitable[object]], seconds: float, *, at_once: bool = True
    ) -> None:
        """A chore that gives False is not getting anywhere, and is left for longer each time."""

        async def repeat() -> None:
            pause = 0 if at_once else seconds
            while True:
                await asyncio.sleep(pause)
                try:
                    stuck = await chore() is False
                except Exception as error:
                    stuck = True
                    logger.warning("Looking for unfinished work failed: %s", error)
                pause = min(max(pause * 1.5, seconds), _LONGEST_PAUSE) if stuck else seconds

        self._chores.append(self.loop.create_task(repeat()))
