"""When a scheduled binding ticks: at an interval, or by a cron line."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from casehub.definition.duration import show_duration
from casehub.values import show

_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_NUMBERED_WEEKDAY = re.compile(r"(?<![#/0-9])[0-9]")


class Schedule(Protocol):
    def next_after(self, now: datetime, previous: datetime | None) -> datetime | None:
        """The first tick strictly after `now`, in UTC. `previous` is when the last one was due."""


@dataclass(frozen=True)
class Interval:
    every: timedelta
    from_guard: bool = False
    """Whether it counts from when its binding's guard began to hold, and not from the start."""

    def next_after(self, now: datetime, previous: datetime | None) -> datetime:
        # Counting from the last tick keeps a late one from shifting all that follow.
        origin = (previous or now).astimezone(UTC)
        return origin + self.every * (max((now - origin) // self.every, 0) + 1)

    def __str__(self) -> str:
        origin = " from when its guard holds" if self.from_guard else ""
        return f"every {show_duration(self.every)}{origin}"


@dataclass(frozen=True)
class Cron:
    line: str
    """As `parse_cron` returns it."""
    zone: ZoneInfo

    def next_after(self, now: datetime, previous: datetime | None) -> datetime | None:
        after = max(now.astimezone(UTC), previous or now)
        # cronsim fires once across a daylight-saving change only for five fields, so it picks
        # the minutes and the seconds are added here.
        seconds = sorted(CronSim(self.line, after).seconds)
        start = (after - timedelta(minutes=1)).astimezone(self.zone)
        for minute in CronSim(" ".join(self.line.split()[-5:]), start):
            for second in seconds:
                tick = minute.astimezone(UTC) + timedelta(seconds=second)
                if tick > after:
                    return tick
        return None

    def __str__(self) -> str:
        words = CronSim(self.line, _ANY_DAY).explain()
        return f"{words[:1].lower()}{words[1:]} ({self.zone.key})"


def parse_cron(text: str) -> str:
    """Check a cron line. Quartz's `?`, which Java users write, is read as `*`."""
    line = " ".join(text.replace("?", "*").split())
    try:
        next(CronSim(line, _ANY_DAY))
    except StopIteration:
        raise ValueError(f"{show(text)} names a day that never comes.") from None
    except (CronSimError, ValueError, TypeError) as error:
        cause = f" ({str(error).lower()})" if isinstance(error, CronSimError) else ""
        raise ValueError(
            f"{show(text)} is not a cron line{cause}. Write five fields: minute (0-59), "
            "hour (0-23), day of the month (1-31), month (1-12) and day of the week (0-7 or "
            'SUN-SAT), as in "30 9 * * MON-FRI". A sixth, for seconds, may come first.'
        ) from None
    if "?" in text and _NUMBERED_WEEKDAY.search(line.split()[-1]):
        raise ValueError(
            f"{show(text)} is ambiguous: day 1 is Sunday in Quartz and Monday in cron. "
            "Write the days of the week by name, as in MON-FRI."
        )
    return line


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError):
        raise ValueError(
            f"{show(name)} is not a time zone. Write an IANA name, such as Europe/Paris or UTC."
        ) from None
