"""The one reader of times that come as text."""

import re
from datetime import datetime, timedelta

_LEAP_SECOND = re.compile(r"(?<=[T ]\d\d:\d\d:)60")


def read_time(text: str) -> datetime | None:
    """Any time of RFC 3339, and most dates and times of ISO 8601. Not all of those name a zone."""
    # Python reads neither a small "z" nor a leap second, and RFC 3339 allows both.
    usual, leaps = _LEAP_SECOND.subn("59", text.upper())
    try:
        return datetime.fromisoformat(usual) + timedelta(seconds=leaps)
    except (ValueError, OverflowError):
        return None
