"""The virtual clock of one replay: what is still to happen, in order."""

import asyncio
from collections.abc import Awaitable, Callable
from heapq import heappop, heappush
from typing import Any, TypeAlias

from msgspec import Struct

from casehub.case.model.instants import Instant

Action: TypeAlias = Callable[..., Awaitable[None] | None]

_ACTIONS_IN_A_PASS = 200
"""Of the event loop, which has other work to do."""


class Moment(Struct, frozen=True, gc=False):
    """When something happens, and its place among all else that happens then."""

    at: Instant
    turn: Instant
    """The same, unless the clock had been set back. It never falls along a log."""
    order: float = 0
    """The `seq` of the event that recorded it. What no event recorded comes first."""
    last: bool = False
    """After everything else at that time, in any case of the family."""

    def shifted(self, by: int) -> "Moment":
        return Moment(self.turn + by, self.turn + by, self.order, self.last) if by else self


class Agenda:
    """For a case and all its sub-cases. At one time, a sub-case goes before its parent."""

    def __init__(self, start: Moment, horizon: Instant) -> None:
        self.at, self.turn = start.at, start.turn
        self.horizon = horizon
        """Nothing happens after this."""
        self._coming: list[tuple[Any, ...]] = []
        self._count = 0

    @property
    def now(self) -> Moment:
        return Moment(self.at, self.turn)

    def add(self, when: Moment, depth: int, action: Action, *arguments: Any) -> None:
        self._count += 1
        heappush(
            self._coming,
            (when.turn, when.last, -depth, when.order, self._count, when.at, action, arguments),
        )

    async def run(self, most: int) -> bool:
        """False if there was more to do after `most` actions."""
        coming, done = self._coming, 0
        while (has_more := bool(coming) and coming[0][0] <= self.horizon) and done < most:
            turn, _, _, _, _, at, action, arguments = heappop(coming)
            if turn >= self.turn:
                self.at, self.turn = at, turn
            if unfinished := action(*arguments):
                await unfinished
            done += 1
            if not done % _ACTIONS_IN_A_PASS:
                await asyncio.sleep(0)
        coming.clear()
        return not has_more
