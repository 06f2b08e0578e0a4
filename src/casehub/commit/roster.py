"""Who can be given work, and who must be told of events, as this process last saw it."""

import asyncio
import time
from collections.abc import Sequence

from casehub.case.rules.routing import Candidate, Routes
from casehub.storage.database import JobQueue
from casehub.storage.tables.roster import Member, Members

_PRESENCE_SECONDS = 0.25


class Roster:
    """Its members are exact, since a commit names its epoch. Their presence is recent."""

    def __init__(self, table: Members, queue: JobQueue, own: Sequence[Member]) -> None:
        self._table = table
        self._queue = queue
        self._own = {member.address: rank for rank, member in enumerate(own)}
        self._fresh_until = 0.0
        self._reading = asyncio.Lock()
        self._readings = self._good_reading = 0
        self.epoch = 0
        self.members: list[Member] = []
        self.routes: Routes = {}
        self.observers: dict[str, list[str]] = {}

    def is_good_for(self, epoch: int) -> bool:
        return epoch <= self.epoch and time.monotonic() < self._fresh_until

    async def refresh(self) -> None:
        """Callers that wait together share one reading, begun after each of them asked."""
        asked = self._readings
        async with self._reading:
            if self._good_reading <= asked:
                self._readings += 1
                await self._read()
                self._good_reading = self._readings

    async def _read(self) -> None:
        epoch, members = await self._table.read()
        # This process's own order holds among its own workers, and they come first.
        members.sort(key=lambda member: self._own.get(member.address, len(self._own)))
        others = [member.address for member in members if member.address not in self._own]
        present = {*self._own, *(await self._queue.present(others) if others else ())}
        routes: dict[str, list[Candidate]] = {}
        observers: dict[str, list[str]] = {}
        for member in members:
            if member.kind == "worker":
                candidate = Candidate(member.name, member.address in present)
                routes.setdefault(member.offers, []).append(candidate)
            for event_type in member.observes.split():
                observers.setdefault(event_type, []).append(member.name)
        self.epoch, self.members, self.routes, self.observers = epoch, members, routes, observers
        self._fresh_until = time.monotonic() + _PRESENCE_SECONDS
