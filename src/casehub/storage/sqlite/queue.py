"""Delivers the jobs of the addresses whose locks this process holds.

A job that this process has just committed goes straight to its lane. The table is read only for
what is not known that way: at the start, after another process has written, and when a time comes.
"""

import asyncio
import json
import logging
import time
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
from casehub.storage.statements import Sql, Statement, named_statements

logger = logging.getLogger("casehub")

SQL = named_statements("casehub.storage.sqlite", "queue.sql")

_NEVER = 2**62
_LONG_AGO = -_NEVER
_READY = 256
"""Jobs of one tenant and address that wait in memory. The rest wait in the table."""
_PAUSE_AFTER_ERROR = 1.0
_QUICK_SURVEY_SECONDS = 0.001
_REST_PER_SURVEY = 10
"""A survey costs in line with the number of tenants, and may take a tenth of the time."""

_Key = tuple[str, str]


@dataclass(slots=True)
class _Share:
    """One tenant's part of a lane."""

    tenant: str
    ready: dict[_Key, Job]
    more: bool = False
    """The table may hold due jobs besides."""


@dataclass(slots=True)
class _Lane:
    address: str
    limit: int
    running: dict[_Key, "asyncio.Future[None]"] = field(default_factory=dict)
    shares: dict[str, _Share] = field(default_factory=dict)
    """Of the tenants that may have a job to start, in the order of their turns."""
    survey_at: Instant = _LONG_AGO
    """From this time on, the table may hold a due job that no share knows of."""
    rests_until: float = 0.0

    def share(self, tenant: str) -> _Share:
        if tenant not in self.shares:
            self.shares[tenant] = _Share(tenant, {})
        return self.shares[tenant]


class SqliteQueue:
    def __init__(
        self,
        locks: Locks,
        read: Callable[[Sql, Sequence[Any]], Sequence[Row]],
        write: Callable[[Statement], Awaitable[None]],
    ) -> None:
        self.held = HeldJobs()
        self._locks = locks
        self._read = read
        self._write = write
        self._wanted: dict[str, int] = {}
        self._lanes: dict[str, _Lane] = {}
        self._undropped: dict[_Key, _Share] = {}
        """Jobs, ready or running, whose rows no commit has dropped."""
        self._stopping = False

    async def serve(
        self,
        addresses: Mapping[str, int],
        run: Callable[[Job], Awaitable[None]],
        now: Callable[[], Instant],
    ) -> None:
        self._wanted, self._run, self._now = dict(addresses), run, now
        await self.take_free_addresses()
        self.poll()

    async def present(self, addresses: Collection[str]) -> set[str]:
        return {each for each in addresses if each in self._wanted or self._locks.is_taken(each)}

    async def lingers_elsewhere(self, case_id: str) -> bool:
        """Nothing records what another process runs. It has other workers than this one."""
        return False

    async def due(
        self, addresses: Collection[str], now: Instant, limit: int
    ) -> set[tuple[int, str]]:
        rows = self._read_shares("due_jobs", addresses, now, limit)
        return {(number, name) for number, name in rows}

    async def next_due(self, addresses: Collection[str], now: Instant) -> Instant | None:
        due: Instant | None = self._read_shares("next_due", addresses, now)[0][0]
        return due

    def _read_shares(self, name: str, addresses: Collection[str], *values: int) -> Sequence[Row]:
        sql = SQL[name].format(shares=SQL["shares"])
        return self._read(sql, (json.dumps([*addresses], ensure_ascii=False), *values))

    def wake(self) -> None:
        for lane in self._lanes.values():
            lane.survey_at = _LONG_AGO
        self.poll()

    async def drain(self, seconds: float) -> None:
        self._stopping = True
        if running := self._running():
            await asyncio.wait(running, timeout=seconds)

    async def stop(self, drain: float) -> None:
        await self.drain(drain)
        late = self._running()
        for task in late:
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)
        for lane in self._lanes.values():
            for share in lane.shares.values():
                while share.ready:
                    self.held.remove(share.ready.popitem()[1].case_id)
        self._wanted, self._lanes = {}, {}
        self._locks.release()

    def _running(self) -> list["asyncio.Future[None]"]:
        return [task for lane in self._lanes.values() for task in lane.running.values()]

    async def take_free_addresses(self) -> None:
        taken = [
            _Lane(address, limit)
            for address, limit in self._wanted.items()
            if address not in self._lanes and not self._stopping and self._locks.take(address)
        ]
        try:
            for lane in taken:
                if self._locks.was_left_by_death(lane.address):
                    await self._write((SQL["suspect"], (lane.address, self._now(), lane.limit)))
        finally:
            self._lanes.update((lane.address, lane) for lane in taken)

    def poll(self) -> None:
        for lane in self._lanes.values():
            self._pump(lane)

    def forget(self, case_ids: Collection[str]) -> None:
        """Another process has changed these cases. The table says which of their jobs remain."""
        for key in [key for key in self._undropped if key[0] in case_ids]:
            share = self._undropped[key]
            if share.ready.pop(key, None):
                share.more = True
                del self._undropped[key]
                self.held.remove(key[0])

    def committed(self, commit: Commit) -> None:
        for name in commit.drop_jobs:
            share = self._undropped.pop((commit.case_id, name), None)
            if share and share.ready and share.ready.pop((commit.case_id, name), None):
                self.held.remove(commit.case_id)
        for job in commit.add_jobs:
            if lane := self._lanes.get(job.address):
                if job.due > commit.at:
                    lane.survey_at = min(lane.survey_at, job.due)
                else:
                    share = lane.share(job.tenant)
                    # A job does not jump the queue of those that wait in the table.
                    if share.more or lane.survey_at <= commit.at or len(share.ready) >= _READY:
                        share.more = True
                    else:
                        self._admit(lane, share, job)
                try:
                    self._pump(lane)
                except StorageError:
                    continue  # The next poll looks again, and reports it.

    def _admit(self, lane: _Lane, share: _Share, job: Job) -> None:
        key = job.case_id, job.name
        if key not in self._undropped:
            self._undropped[key] = share
            if key not in lane.running:
                share.ready[key] = job
                self.held.add(job.case_id)

    def _pump(self, lane: _Lane) -> None:
        """Start one job of each tenant in turn, while there is room."""
        shares = lane.shares
        while not self._stopping:
            if (lane.survey_at == _NEVER and not shares) or len(lane.running) >= lane.limit:
                return
            if lane.survey_at != _NEVER and lane.survey_at <= self._now():
                self._survey(lane)
            if not shares:
                return
            share = shares[next(iter(shares))]
            if share.more and not share.ready:
                self._refill(lane, share)
            del shares[share.tenant]
            if share.ready:
                key = next(iter(share.ready))
                job = share.ready.pop(key)
                if share.ready or share.more:
                    shares[share.tenant] = share
                lane.running[key] = running = asyncio.ensure_future(self._run(job))
                running.add_done_callback(partial(self._ran, lane, key))

    def _survey(self, lane: _Lane) -> None:
        if (began := time.monotonic()) < lane.rests_until:
            return
        now, rows = self._now(), self._read_shares("survey", [lane.address])
        lane.survey_at = _NEVER
        for tenant, due in rows:
            if due <= now:
                lane.share(tenant).more = True
            else:
                lane.survey_at = min(lane.survey_at, due)
        excess = time.monotonic() - began - _QUICK_SURVEY_SECONDS
        lane.rests_until = began + min(excess * _REST_PER_SURVEY, 1.0)

    def _refill(self, lane: _Lane, share: _Share) -> None:
        now, limit = self._now(), len(lane.running) + _READY
        rows = self._read(SQL["of_tenant"], (lane.address, share.tenant, now, limit))
        due = []
        for job in (Job(*row) for row in rows):
            if job.due > now:
                lane.survey_at = min(lane.survey_at, job.due)
            else:
                due.append(job)
        share.more = len(due) >= limit
        for job in sorted(due, key=lambda job: job.since)[:limit]:
            if (job.case_id, job.name) not in lane.running:
                self._admit(lane, share, job)

    def _ran(self, lane: _Lane, key: _Key, ran: "asyncio.Future[None]") -> None:
        if not ran.cancelled() and (error := ran.exception()):
            logger.error("Job %s of case %s will run again.", key[1], key[0], exc_info=error)
            ran.get_loop().call_later(_PAUSE_AFTER_ERROR, self._free, lane, key)
        else:
            self._free(lane, key)

    def _free(self, lane: _Lane, key: _Key) -> None:
        del lane.running[key]
        self.held.remove(key[0])
        if share := self._undropped.pop(key, None):
            lane.share(share.tenant).more = True
        if lane.shares or lane.survey_at != _NEVER:
            self._pump(lane)
