"""Time as it is stored: whole microseconds since 1970, in UTC."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import TypeAlias

Instant: TypeAlias = int

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)
_LAST = (datetime(9999, 1, 1, tzinfo=UTC) - _EPOCH) // _TICK

CALENDAR = range((datetime.min.replace(tzinfo=UTC) - _EPOCH) // _TICK, _LAST + 1)
"""The instants that can be shown."""


def instant(moment: datetime) -> Instant:
    return (moment - _EPOCH) // _TICK


def moment(at: Instant) -> datetime:
    return _EPOCH + timedelta(0, 0, at)


def later(at: Instant, delay: timedelta) -> Instant:
    """Never past the calendar's end, so that any deadline can be shown."""
    return min(at + delay // _TICK, _LAST)


@lru_cache(maxsize=1)
def iso(at: Instant) -> str:
    """As `datetime.isoformat` gives it, which is slow enough to show in every step."""
    seconds, microseconds = divmod(at, 1_000_000)
    fraction = f".{microseconds:06}" if microseconds else ""
    return f"{_iso_second(seconds)}{fraction}+00:00"


@lru_cache(maxsize=1)
def _iso_second(seconds: int) -> str:
    return moment(seconds * 1_000_000).replace(tzinfo=None).isoformat()
