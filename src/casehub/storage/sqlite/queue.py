"""Delivers the jobs of the addresses whose locks this process holds.

A job that this process has just committed goes straight to its lane. The table is read only for
what is not known that way: at the start, after another process has written, and when a time comes.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.errors import StorageError
from casehub.storage.database import Commit, Row
from casehub.storage.held_jobs import HeldJobs
from casehub.storage.sqlite.locks import Locks
from casehub.storage.statements import Sql
from casehub.storage.tables import backlog

logger = logging.getLogger("casehub")

_NEVER = 2**62
_AT_ONCE = -_NEVER
_READY = 256
"""Jobs of one address that wait in memory. The rest wait in the table."""
_PAUSE_AFTER_ERROR = 1.0

_Key = tuple[str, str]


@dataclass(slots=True)
class _Lane:
    address: str
    limit: int
    running: dict[_Key, "asyncio.Future[None]"] = field(default_factory=dict)
    ready: dict[_Key, Job] = field(default_factory=dict)
    look_at: Instant = _AT_ONCE
    """From this time on, the table may hold a due job that the lane does not know."""


class SqliteQueue:
    def __init__(self, locks: Locks, read: Callable[[Sql, Sequence[Any]], Sequence[Row]]) -> None:
        self.held = HeldJobs()
        self._locks = locks
        self._read = read
        self._wanted: dict[str, int] = {}
        self._lanes: dict[str, _Lane] = {}
        self._undropped: dict[_Key, _Lane] = {}
        """Jobs, ready or running, whose rows no commit has dropped."""
        self._stopping = False

    async def serve(
        self,
        addresses: Mapping[str, int],
        run: Callable[[Job], Awaitable[None]],
        now: Callable[[], Instant],
    ) -> None:
        self._wanted, self._run, self._now = dict(addresses), run, now
        self.take_free_addresses()
        self.poll()

    async def present(self, addresses: Collection[str]) -> set[str]:
        return {each for each in addresses if each in self._wanted or self._locks.is_taken(each)}

    def wake(self) -> None:
        for lane in self._lanes.values():
            lane.look_at = _AT_ONCE
        self.poll()

    async def stop(self, drain: float) -> None:
        self._stopping = True
        if tasks := [task for lane in self._lanes.values() for task in lane.running.values()]:
            _, late = await asyncio.wait(tasks, timeout=drain)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        for lane in self._lanes.values():
            while lane.ready:
                self.held.remove(lane.ready.popitem()[1].case_id)
        self._wanted, self._lanes = {}, {}
        self._locks.release()

    def take_free_addresses(self) -> None:
        for address, limit in self._wanted.items():
            if address not in self._lanes and not self._stopping and self._locks.take(address):
                self._lanes[address] = _Lane(address, limit)

    def poll(self) -> None:
        for lane in self._lanes.values():
            self._pump(lane)

    def forget(self, case_ids: Collection[str]) -> None:
        """Another process has changed these cases. The table says which of their jobs remain."""
        for lane in self._lanes.values():
            for key in [key for key in lane.ready if key[0] in case_ids]:
                del lane.ready[key]
                self._undropped.pop(key, None)
                self.held.remove(key[0])

    def committed(self, commit: Commit) -> None:
        for name in commit.drop_jobs:
            lane = self._undropped.pop((commit.case_id, name), None)
            if lane and lane.ready.pop((commit.case_id, name), None):
                self.held.remove(commit.case_id)
        for job in commit.add_jobs:
            if lane := self._lanes.get(job.address):
                # A job does not jump the queue of those that wait in the table.
                if job.due <= commit.at < lane.look_at and len(lane.ready) < _READY:
                    self._admit(lane, job)
                else:
                    lane.look_at = min(lane.look_at, job.due)
                try:
                    self._pump(lane)
                except StorageError:
                    continue  # The next poll looks again, and reports it.

    def _admit(self, lane: _Lane, job: Job) -> None:
        key = job.case_id, job.name
        self._undropped[key] = lane
        if key not in lane.running and key not in lane.ready:
            lane.ready[key] = job
            self.held.add(job.case_id)

    def _pump(self, lane: _Lane) -> None:
        while len(lane.running) < lane.limit and not self._stopping:
            if not lane.ready and lane.look_at != _NEVER and lane.look_at <= self._now():
                self._look(lane)
            if not lane.ready:
                return
            key = next(iter(lane.ready))
            lane.running[key] = running = asyncio.ensure_future(self._run(lane.ready.pop(key)))
            running.add_done_callback(partial(self._ran, lane, key))

    def _look(self, lane: _Lane) -> None:
        now, limit = self._now(), len(lane.running) + _READY
        rows = self._read(backlog.SQL["at_address"], (lane.address, limit))
        lane.look_at = _AT_ONCE if len(rows) == limit else _NEVER
        for job in (Job(*row) for row in rows):
            if job.due > now:
                lane.look_at = job.due
                break
            if (job.case_id, job.name) not in lane.running:
                self._admit(lane, job)

    def _ran(self, lane: _Lane, key: _Key, ran: "asyncio.Future[None]") -> None:
        if not ran.cancelled() and (error := ran.exception()):
            logger.error("Job %s of case %s will run again.", key[1], key[0], exc_info=error)
            ran.get_loop().call_later(_PAUSE_AFTER_ERROR, self._free, lane, key)
        else:
            self._free(lane, key)

    def _free(self, lane: _Lane, key: _Key) -> None:
        del lane.running[key]
        self.held.remove(key[0])
        if self._undropped.pop(key, None):
            lane.look_at = _AT_ONCE
        if lane.ready or lane.look_at != _NEVER:
            self._pump(lane)
