"""Where a hub gets the time."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Protocol, runtime_checkable

from casehub.case.model.instants import Instant, instant
from casehub.errors import InvalidInput


class Clock(Protocol):
    def now(self) -> datetime:
        """With a time zone."""


class Follower(Protocol):
    """A hub, as a clock that is moved by hand sees it."""

    async def run_due(self) -> None: ...

    async def next_due(self) -> Instant | None: ...


@runtime_checkable
class SteppedClock(Clock, Protocol):
    """A clock that stands still until it is moved. Waiting for it to reach a time is futile."""

    def attach(self, follower: Follower) -> None: ...

    def detach(self, follower: Follower) -> None: ...


def check_clock(clock: Clock | None) -> None:
    if clock is None:
        return
    now = clock.now() if callable(getattr(clock, "now", None)) else None
    if not isinstance(now, datetime) or now.utcoffset() is None:
        raise InvalidInput(
            f"clock= takes an object whose now() gives a time with a zone, not {clock!r:.80}."
        )


def reading_of(clock: Clock | None) -> Callable[[], Instant]:
    if clock is None:
        return lambda: time.time_ns() // 1000
    return lambda: instant(clock.now())
