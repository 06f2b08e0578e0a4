"""The parts of one open hub, put together. Every `Hub` and `Case` of it shares them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from typing import TYPE_CHECKING

from casehub.case.jobs import ENGINE, MEMORY
from casehub.identity import OPERATOR, Principal
from casehub.learning.library import Library
from casehub.limits import Limits
from casehub.memory.store import Outbox
from casehub.runtime import telemetry
from casehub.runtime.adoption import Adoption
from casehub.runtime.catalog import Catalog
from casehub.runtime.clock import Clock, SteppedClock, reading_of
from casehub.runtime.dispatch import Dispatch
from casehub.runtime.executor import Executor
from casehub.runtime.forgetting import Forgetting
from casehub.runtime.history import History
from casehub.runtime.hub_memory import HubMemory, MemoryChoice
from casehub.runtime.recollection import Recollection
from casehub.runtime.roster import Roster
from casehub.runtime.staff import Staff
from casehub.runtime.starting import Starter
from casehub.runtime.waiting import Follower
from casehub.runtime.working import Working
from casehub.storage.backlog import Backlog
from casehub.storage.directory import Directory
from casehub.storage.inbox import Inbox
from casehub.storage.port import Database
from casehub.storage.roster import enrol

if TYPE_CHECKING:
    from casehub.runtime.hub import Hub

logger = logging.getLogger("casehub")

_ENGINE_CONCURRENCY = 200
_ERRAND_CONCURRENCY = 32
_SWEEP_SECONDS = 1.0
_ERASURE_SECONDS = 1.0
_LONGEST_PAUSE = 30.0


class Engine:
    def __init__(
        self,
        database: Database,
        catalog: Catalog,
        staff: Staff,
        memory: MemoryChoice,
        clock: Clock | None,
        limits: Limits,
    ) -> None:
        self.database = database
        self.catalog = catalog
        self.limits = limits
        self.loop = asyncio.get_running_loop()
        self.now = reading_of(clock)
        self.stepped = isinstance(clock, SteppedClock)
        self.memory = HubMemory(memory, database.address, limits)
        self.directory = Directory(database)
        self.inbox = Inbox(database)
        self.backlog = Backlog(database)
        self.roster = Roster(database, staff.members)
        self.executor = Executor(database, self.roster, self.now, limits)
        self.history = History(self.executor)
        self.library = Library(database)
        self.recollection = Recollection(self.executor, self.library, self.memory, self.roster)
        self.starter = Starter(self.executor, self.directory, self.recollection)
        self.working = Working(self.executor, self.roster, staff.workers, self._workers_hub, limits)
        self.adoption = Adoption(self.executor, self.roster, self.backlog, database.queue)
        self.forgetting = Forgetting(self)
        self._staff = staff
        self._clock = clock
        self._follower: Follower | None = None
        self._chores: list[asyncio.Task[None]] = []
        database.watch(self._others_committed)

    def hub_for(self, tenant: str, name: str, outbox: Outbox) -> "Hub":
        """The hub that a worker or an observer is handed."""
        from casehub.runtime.hub import Hub

        return Hub(self, Principal(name, tenant=tenant, roles={OPERATOR}), outbox)

    def _workers_hub(self, tenant: str, name: str, case_id: str) -> "Hub":
        return self.hub_for(tenant, name, self.recollection.unless_erased(tenant, case_id))

    async def serve(self) -> None:
        """Join the roster, and begin to run jobs, those left by an earlier process included."""
        staff = self._staff
        telemetry.look_for_sdk()
        await self.executor.definitions.pin(self.catalog.definitions)
        await enrol(self.database, [*staff.members, *self.memory.members])
        await self.roster.refresh()
        addresses = {
            ENGINE: _ENGINE_CONCURRENCY,
            **{address: worker.concurrency for address, worker in staff.workers.items()},
            **dict.fromkeys(staff.observers, _ERRAND_CONCURRENCY),
        }
        if self.memory.is_the_one_meant(self.roster.members):
            addresses[MEMORY] = _ERRAND_CONCURRENCY
        await self.database.queue.serve(addresses, Dispatch(self, staff.observers).run, self.now)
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
            await self.database.queue.stop(drain)
            await self.working.stop()
            await self.executor.drain()
            await self.memory.close()
        finally:
            await self.database.close()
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
