"""Lengths of time: read as ISO 8601, shown as words."""

import re
from datetime import timedelta

from casehub.values import show, storable

_AMOUNT = r"[0-9]{1,12}(?:[.,][0-9]{1,9})?"
_DURATION = re.compile(
    rf"P(?!$)(?:(?P<weeks>{_AMOUNT})W)?(?:(?P<days>{_AMOUNT})D)?"
    rf"(?:T(?!$)(?:(?P<hours>{_AMOUNT})H)?(?:(?P<minutes>{_AMOUNT})M)?"
    rf"(?:(?P<seconds>{_AMOUNT})S)?)?"
)
_CALENDAR_UNITS = re.compile(r"P[^T]*[0-9][YM]")
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
# A deadline is now plus a duration, and that must still be a date.
_MOST_DAYS = 36_500


def parse_duration(text: str) -> timedelta:
    """Read weeks, days, hours, minutes and seconds. A day is always 24 hours."""
    written = text.strip().upper()
    quoted = show(storable(text))
    match = _DURATION.fullmatch(written)
    if match is None:
        hint = " Months and years vary in length." if _CALENDAR_UNITS.match(written) else ""
        raise ValueError(
            f"{quoted} is not a duration.{hint} Write weeks, days, hours, minutes or seconds "
            "as in ISO 8601: P2W, P3D, PT4H, PT30M, PT10S or P1DT12H."
        )
    seconds = sum(
        float(amount.replace(",", ".")) * _SECONDS[unit]
        for unit, amount in match.groupdict().items()
        if amount
    )
    if seconds > _MOST_DAYS * _SECONDS["days"]:
        raise ValueError(f"{quoted} is too long. The longest duration is P{_MOST_DAYS}D.")
    return timedelta(seconds=seconds)


def show_duration(duration: timedelta) -> str:
    """Exactly, as in "3 days" or "1 hour 30 minutes". The sign is left out."""
    duration = abs(duration)
    minutes, seconds = divmod(duration.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    amounts = {
        "day": str(duration.days),
        "hour": str(hours),
        "minute": str(minutes),
        "second": f"{seconds}.{duration.microseconds:06}".rstrip("0").rstrip("."),
    }
    words = [f"{n} {unit}{'' if n == '1' else 's'}" for unit, n in amounts.items() if n != "0"]
    return " ".join(words) or "0 seconds"
