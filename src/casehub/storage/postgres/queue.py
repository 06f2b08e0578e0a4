"""Delivers jobs to this node, and keeps its leases and its presence alive.

The `jobs` table is the truth, and a due job has a ticket in pgqueuer's. A commit issues the tickets
of its own jobs, already claimed where this node has room. All else happens here, in rounds on one
connection: jobs that fall due get tickets, tickets are claimed, and spent ones are handed back.
"""

import asyncio
import hashlib
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING
from uuid import UUID

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.errors import StorageError
from casehub.storage.database import Row
from casehub.storage.postgres.connection import FAILURES, Connection, failure
from casehub.storage.postgres.lanes import NEVER, Lane, Lanes
from casehub.storage.postgres.link import SQL, Link, Outage
from casehub.storage.postgres.notices import Notice
from casehub.storage.postgres.url import Url

if TYPE_CHECKING:
    from casehub.storage.postgres.tickets import Tickets

logger = logging.getLogger("casehub")

_POLL_SECONDS = 0.5
_SHORTEST_SLEEP = 0.005
_BEATS_PER_TAKEOVER = 4
_LEAVING_SECONDS = 5
_SHORTEST_WAIT = 2


class PostgresQueue:
    _tickets: "Tickets"

    def __init__(
        self, url: Url, node: UUID, lanes: Lanes, fetch: Callable[..., Awaitable[Sequence[Row]]]
    ) -> None:
        self.held = lanes.held
        self._url = url
        self._node = node
        self._lanes = lanes
        self._fetch = fetch
        self._link = Link(url, self._announce_presence)
        self._rounds: asyncio.Task[None] | None = None
        self._leaving = False
        self._beat_seconds = url.takeover / _BEATS_PER_TAKEOVER
        self._beat_at = self._survey_at = 0.0

    async def serve(
        self,
        addresses: Mapping[str, int],
        run: Callable[[Job], Awaitable[None]],
        now: Callable[[], Instant],
    ) -> None:
        # pgqueuer is slow to import, and a process that only looks does without.
        from casehub.storage.postgres.tickets import Tickets

        self._tickets, self._now = Tickets(self._link, self._node, self._url.takeover), now
        self._lanes.open(addresses, run)
        try:
            await self._link.connection()
        except FAILURES as error:
            raise failure(self._url, "reached", error) from None
        self._rounds = asyncio.create_task(self._run_rounds())

    async def present(self, addresses: Collection[str]) -> set[str]:
        own = self._lanes.by_address.keys() & addresses if self._rounds else set()
        if others := set(addresses) - own:
            present = {key for [key] in await self._fetch(SQL["present"])}
            return own | {address for address in others if _lock_key(address) in present}
        return own

    async def lingers_elsewhere(self, case_id: str) -> bool:
        return bool(await self._fetch(SQL["lingering"], case_id, self._node))

    async def due(
        self, addresses: Collection[str], now: Instant, limit: int
    ) -> set[tuple[int, str]]:
        rows = await self._fetch(SQL["due_jobs"], list(addresses), now, limit)
        return {(number, name) for number, name in rows}

    async def next_due(self, addresses: Collection[str], now: Instant) -> Instant | None:
        due: Instant | None = (await self._fetch(SQL["next_due"], list(addresses), now))[0][0]
        return due

    def wake(self) -> None:
        self._lanes.look_again()

    async def drain(self, seconds: float) -> None:
        await self._lanes.drain(seconds)

    async def stop(self, drain: float) -> None:
        await self._lanes.close(drain)
        rounds, self._rounds, self._leaving = self._rounds, None, True
        try:
            if rounds:
                self._lanes.wakeup.set()
                # What cannot be handed back now is taken over later.
                with suppress(StorageError, *FAILURES):
                    await asyncio.wait_for(rounds, _LEAVING_SECONDS)
        finally:
            self._link.cut()

    async def _announce_presence(self, connection: Connection) -> None:
        """The server frees these locks the moment that it loses the connection."""
        # A connection that falls silent is replaced before the leases run out.
        connection.seconds = min(connection.seconds, max(self._beat_seconds, _SHORTEST_WAIT))
        await connection.execute(
            SQL["announce_presence"].text, list(map(_lock_key, self._lanes.by_address))
        )

    async def _run_rounds(self) -> None:
        outage = None
        while not self._leaving:
            self._lanes.wakeup.clear()
            try:
                await self._round()
            except Exception as error:
                self._link.is_broken_by(error)
                self._lanes.needs_survey = True
                if not outage:
                    outage = Outage(self._url)
                    logger.warning("Looking for work failed: %s", failure(self._url, "used", error))
                await outage.pause()
            else:
                outage = None
                await self._rest()
        await self._leave()

    async def _round(self) -> None:
        lanes = self._lanes
        await self._keep_leases()
        if lanes.taking and (lanes.needs_survey or time.monotonic() >= self._survey_at):
            await self._survey()
        for lane in lanes.by_address.values():
            if lanes.taking and lane.next_due <= self._now():
                lane.next_due = NEVER
                if issued := await self._tickets.issue(lane.address, self._now()):
                    lanes.expect(issued)
                    lanes.look_again()
            await self._share_out(lane)

    async def _keep_leases(self) -> None:
        if time.monotonic() >= self._beat_at:
            began = time.monotonic()
            if held := self._lanes.tickets:
                await self._tickets.renew(held)
            self._beat_at = began + self._beat_seconds
        if spent := self._lanes.spent[:]:
            await self._tickets.hand_back(spent)
            del self._lanes.spent[: len(spent)]

    async def _survey(self) -> None:
        lanes = self._lanes
        # A job that has just ended may have left a ticket that this round has not handed back.
        lanes.needs_survey = lanes.wakeup.is_set() and lanes.needs_survey
        self._survey_at = time.monotonic() + min(_POLL_SECONDS, self._beat_seconds)
        survey = await self._tickets.survey(list(lanes.by_address))
        lanes.expect(survey.queued, in_all=True)
        for address, due in survey.next_due.items():
            lanes.by_address[address].next_due = NEVER if due is None else due
        if survey.any_lapsed:
            lanes.expect(await self._tickets.take_over())

    async def _share_out(self, lane: Lane) -> None:
        """Tenants take turns at the lane's room, and each gets an equal part."""
        queues = list(islice(lane.queues, max(lane.room, 0)))
        for left, queue in zip(range(len(queues), 0, -1), queues, strict=True):
            if self._lanes.taking and lane.room > 0:
                await self._claim(lane, queue, max(lane.room // left, 1))

    async def _claim(self, lane: Lane, queue: str, most: int) -> None:
        # Asking for one more than is known shows whether there are more.
        known = lane.queues[queue]
        asked = min(most, known + 1)
        lane.room -= asked
        try:
            claimed = await self._tickets.claim(queue, asked)
            try:
                jobs = await self._tickets.jobs(claimed, self._now())
            except BaseException:
                self._lanes.spent += claimed.keys() - set(self._lanes.tickets)
                raise
        finally:
            lane.room += asked
        lane.end_turn(queue, known)
        if len(claimed) == asked:
            lane.count(queue, known - asked if known > asked else 2 * asked)
            self._lanes.wakeup.set()
        for ticket, job in jobs.items():
            self._lanes.start(job, ticket)
        if needless := claimed.keys() - jobs.keys() - set(self._lanes.tickets):
            self._lanes.spent += needless
            self._lanes.look_again()

    async def _rest(self) -> None:
        lanes = self._lanes
        seconds = self._beat_at - time.monotonic()
        if lanes.taking:
            due = min((lane.next_due for lane in lanes.by_address.values()), default=NEVER)
            seconds = min(seconds, self._survey_at - time.monotonic(), (due - self._now()) / 1e6)
        loop = asyncio.get_running_loop()
        timer = loop.call_later(max(seconds, _SHORTEST_SLEEP), lanes.wakeup.set)
        await lanes.wakeup.wait()
        timer.cancel()

    async def _leave(self) -> None:
        if not self._link.is_up:
            return
        while self._lanes.awaits_commit:
            await asyncio.sleep(_SHORTEST_SLEEP)
        await self._keep_leases()
        connection = await self._link.connection()
        await connection.execute(SQL["leave"].text, Notice(self._node.hex, []).encode())


async def is_announced(connection: Connection, address: str) -> bool:
    """Whether any live node serves it."""
    return _lock_key(address) in {key for [key] in await connection.fetch(SQL["present"].text)}


def _lock_key(address: str) -> int:
    return int.from_bytes(hashlib.sha256(f"casehub {address}".encode()).digest()[:8]) >> 1
