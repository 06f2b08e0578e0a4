"""When a memory holds, by its attributes `valid-from` and `valid-until`."""

from datetime import UTC, datetime

from casehub.memory.records import Memory
from casehub.times import read_time

_LONGEST_DATE = len("2026-01-31")


def is_valid_at(now: datetime, memory: Memory) -> bool:
    """`now` is in UTC. A date alone includes the whole of its day."""
    since, until = memory.attributes.get("valid-from"), memory.attributes.get("valid-until")
    if since and (start := _in_a_zone(since)) and now < start:
        return False
    if until and (end := _in_a_zone(until)):
        return now.date() <= end.date() if len(until) <= _LONGEST_DATE else now < end
    return True


def _in_a_zone(text: str) -> datetime | None:
    time = read_time(text)
    return time and time.replace(tzinfo=time.tzinfo or UTC)
