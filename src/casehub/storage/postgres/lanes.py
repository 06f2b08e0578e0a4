"""The jobs that this node is running, by address, and the room that it has for more."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.storage.held_jobs import HeldJobs

logger = logging.getLogger("casehub")

NEVER = 2**62
_PAUSE_AFTER_ERROR = 1.0

JobKey: TypeAlias = tuple[str, str]
"""A case's id and a job's name."""


def queue_of(job: Job) -> str:
    """Each tenant's tickets for an address wait apart. No name holds a line break."""
    return f"{job.address}\n{job.tenant}"


@dataclass(slots=True)
class Lane:
    address: str
    room: int
    """Its limit, less the jobs that are running and those that are being claimed."""
    queues: dict[str, int] = field(default_factory=dict)
    """About how many tickets wait to be claimed in each, in the order of their turns."""
    queued: int = 0
    """The sum of those."""
    next_due: Instant = NEVER
    """When a job next needs a ticket."""

    def count(self, queue: str, more: int) -> None:
        self.queued += more
        self.queues[queue] = self.queues.get(queue, 0) + more

    def end_turn(self, queue: str, fewer: int) -> None:
        self.queued -= fewer
        if left := self.queues.pop(queue) - fewer:
            self.queues[queue] = left


@dataclass(slots=True)
class _Delivery:
    ticket: int
    task: "asyncio.Task[None]"
    dropped: bool = False


class Lanes:
    """Until it is opened it has none, and takes no job."""

    def __init__(self) -> None:
        self.by_address: dict[str, Lane] = {}
        self.held = HeldJobs()
        self.spent: list[int] = []
        """Tickets to hand back."""
        self.needs_survey = True
        """Whether the tables may hold a job that no lane knows of."""
        self.wakeup = asyncio.Event()
        self.taking = False
        self._running: dict[JobKey, _Delivery] = {}
        self._reserved = 0

    def open(self, limits: Mapping[str, int], run: Callable[[Job], Awaitable[None]]) -> None:
        self.by_address = {address: Lane(address, limit) for address, limit in limits.items()}
        self._run, self.taking = run, True

    @property
    def tickets(self) -> list[int]:
        return [delivery.ticket for delivery in self._running.values()]

    def look_again(self) -> None:
        self.needs_survey = True
        self.wakeup.set()

    def expect(self, queued: Mapping[str, int], *, in_all: bool = False) -> None:
        """So many more tickets wait in these queues, or at least so many `in_all`."""
        for queue, count in queued.items():
            if lane := self.by_address.get(queue.partition("\n")[0]):
                if (more := count - lane.queues.get(queue, 0) if in_all else count) > 0:
                    lane.count(queue, more)
                self._wake_for(lane)

    def reserve(self, address: str) -> bool:
        """Keep room for a job that is about to be committed, unless older ones need it."""
        lane = self.by_address.get(address)
        if not (lane and self.taking and lane.room > lane.queued):
            return False
        lane.room -= 1
        self._reserved += 1
        return True

    def unreserve(self, address: str) -> None:
        lane = self.by_address[address]
        lane.room += 1
        self._reserved -= 1
        self._wake_for(lane)

    def start(self, job: Job, ticket: int) -> None:
        key = job.case_id, job.name
        if delivery := self._running.get(key):
            # Its lease lapsed, and has come back to the node that is still at it.
            if delivery.ticket != ticket:
                self.spent.append(delivery.ticket)
            delivery.ticket, delivery.dropped = ticket, False
        elif self.taking:
            lane = self.by_address[job.address]
            lane.room -= 1
            task = asyncio.create_task(self._deliver(job))
            task.add_done_callback(lambda _: self._end(lane, key))
            self._running[key] = _Delivery(ticket, task)
            self.held.add(job.case_id)
        else:
            self.spent.append(ticket)

    def note(self, keys: Iterable[JobKey], *, dropped: bool) -> None:
        """This node has dropped these jobs' rows, or has added them."""
        for key in keys:
            if delivery := self._running.get(key):
                delivery.dropped = dropped

    async def drain(self, seconds: float) -> None:
        self.taking = False
        if tasks := [delivery.task for delivery in self._running.values()]:
            await asyncio.wait(tasks, timeout=seconds)

    async def close(self, drain: float) -> None:
        await self.drain(drain)
        if late := [delivery.task for delivery in self._running.values()]:
            for task in late:
                task.cancel()
            await asyncio.wait(late)

    @property
    def awaits_commit(self) -> bool:
        return self._reserved > 0

    async def _deliver(self, job: Job) -> None:
        try:
            await self._run(job)
        except Exception:
            logger.exception("Job %s of case %s failed, and will run again.", job.name, job.case_id)
            await asyncio.sleep(_PAUSE_AFTER_ERROR)

    def _end(self, lane: Lane, key: JobKey) -> None:
        delivery = self._running.pop(key)
        self.held.remove(key[0])
        lane.room += 1
        self.spent.append(delivery.ticket)
        # Nothing waits for the ticket of a job that is gone, so it goes back with the next lot.
        if not delivery.dropped:
            self.look_again()
        self._wake_for(lane)

    def _wake_for(self, lane: Lane) -> None:
        if lane.queued and lane.room > 0:
            self.wakeup.set()
