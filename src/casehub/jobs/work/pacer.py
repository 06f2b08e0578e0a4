"""Keeps a worker to its rate, across all processes.

Each call takes a *turn* from the database, which counts for one period from when the call began.
A job that finds none free joins a *line* in the table of jobs. There it holds no slot or memory,
until a process that has the worker sees a free turn and calls it up.
"""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import Job
from casehub.errors import StorageError
from casehub.jobs.options import Rate
from casehub.storage.tables.turns import Turns

_TO_BEGIN = 5_000_000
"""Microseconds for a call to begin in. Its turn counts for that much longer until it has."""
_UNDER_WAY_SECONDS = 0.05
"""A call has begun once it has returned, or has had this long to get onto its thread."""
_SHORTEST_SLEEP, _LONGEST_SLEEP = 0.02, 0.25
_MOST_CALLED_UP = 256
_EVERYONE = 2**31 - 1


class Turn:
    """The right to begin one call. Make the call inside `with turn`."""

    def __init__(self, is_good: Callable[[], bool], note_begun: Callable[[], None]) -> None:
        self.is_good = is_good
        """False once it is too late to begin."""
        self._note_begun = note_begun
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_UNDER_WAY_SECONDS, self._begun)

    def __exit__(self, *_: object) -> None:
        self._begun()

    def _begun(self) -> None:
        if timer := self._timer:
            self._timer = None
            timer.cancel()
            self._note_begun()


class Pacer:
    def __init__(self, address: str, rate: Rate, turns: Turns, now: Callable[[], Instant]) -> None:
        self.next_turn: Instant | None = None
        """While there is a line, when it can next move, as of the latest `call_up`."""
        self._address = address
        self._calls, self._period = rate.calls, rate.seconds * 1_000_000
        self._turns = turns
        self._now = now
        self._has_line = False
        self._front = 0
        self._last_places: dict[str, int] = {}
        self._notes: set[asyncio.Task[None]] = set()

    async def turn(self, job: Job) -> Turn | None:
        """With None the job has joined the line."""
        place = job.place
        if place is not None or not self._has_line:
            now = self._now()
            latest = now + _TO_BEGIN
            holder = await self._turns.take(self._address, self._calls, now, latest + self._period)
            if holder:
                return Turn(lambda: self._now() < latest, lambda: self._note_begun(holder))
        self._has_line = True
        await self._turns.join_line(job, place or self._next_place(job.tenant))
        return None

    async def call_up(self) -> bool:
        """A job for each free turn. False if none is. One that comes too late keeps its place."""
        if self._notes:
            await asyncio.wait(self._notes)
        front, free, next_turn = await self._turns.front(self._address), 0, None
        if front is not None:
            self._front, now = front, self._now()
            free, next_turn = await self._turns.free(
                self._address, self._calls, now, _MOST_CALLED_UP
            )
            next_turn = next_turn and await self._within_a_period(next_turn)
            if free:
                await self._turns.call_up(self._address, free)
                front, next_turn = await self._turns.front(self._address), next_turn or now
        self._has_line = front is not None
        self.next_turn = next_turn if self._has_line else None
        if not self._has_line:
            self._front = max([self._front, *self._last_places.values()])
            self._last_places.clear()
        return free > 0

    async def keep_line_moving(self) -> None:
        """A chore, which includes the pause until it is next needed."""
        await self.call_up()
        pause = _LONGEST_SLEEP if self.next_turn is None else (self.next_turn - self._now()) / 1e6
        await asyncio.sleep(min(pause, _LONGEST_SLEEP) if pause > 0 else _SHORTEST_SLEEP)

    async def _within_a_period(self, next_turn: Instant) -> Instant:
        """Turns that were taken by a clock that was ahead, or at a slower rate, count no longer."""
        longest = self._now() + _TO_BEGIN + self._period
        if next_turn > longest:
            await self._turns.shorten(self._address, longest)
        return min(next_turn, longest)

    def _next_place(self, tenant: str) -> int:
        """Tenants take turns: each one's jobs get the places from the front on, one each."""
        place = self._last_places[tenant] = max(self._front, self._last_places.get(tenant, 0)) + 1
        return place

    def _note_begun(self, holder: str) -> None:
        note = asyncio.create_task(self._count_until(holder, self._now() + self._period))
        self._notes.add(note)
        note.add_done_callback(self._notes.discard)

    async def _count_until(self, holder: str, until: Instant) -> None:
        with suppress(StorageError):  # The turn then counts for a little longer.
            await self._turns.count_until(holder, until)


async def dissolve_lines(turns: Turns, addresses: Collection[str]) -> None:
    """Let all go that stand in line for these workers, which no longer have a rate."""
    for address in await turns.lines():
        if address in addresses:
            await turns.call_up(address, _EVERYONE)
