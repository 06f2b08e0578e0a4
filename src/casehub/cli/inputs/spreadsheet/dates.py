"""Dates as spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime, time

_NUMERIC = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4})")
_SHORT_YEAR = re.compile(r"\d\d?/\d\d?/\d\d|\d\d([.-])\d\d\1\d\d|\d\d?[ -][A-Za-z]{3}[ -]\d\d")
_CLOCK = re.compile(r"(.+?),? (\d\d?):(\d\d)(?::(\d\d))?(?:\s?([AP])M)?", re.IGNORECASE)
_SPELT = ("%Y/%m/%d", "%Y.%m.%d", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")


def looks_like_date(text: str) -> bool:
    """Also one that does not exist, or whose year has two digits. ISO 8601 needs no reading."""
    day, _ = _split(text)
    return bool(_NUMERIC.fullmatch(day) or _SHORT_YEAR.fullmatch(day) or _spelt(day))


def dates_by_order(text: str) -> dict[str, str]:
    """In ISO 8601, what it means with the `day` first and with the `month` first."""
    day, clock = _split(text)
    if spelt := _spelt(day):
        return dict.fromkeys(("day", "month"), _iso(spelt, clock))
    found = {}
    if parts := _NUMERIC.fullmatch(day):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        for order, (month, of_month) in {"day": (second, first), "month": (first, second)}.items():
            with suppress(ValueError):
                found[order] = _iso(date(year, month, of_month), clock)
    return found


def _split(text: str) -> tuple[str, time | None]:
    if parts := _CLOCK.fullmatch(text):
        hour, minute, second = (int(each or 0) for each in parts.groups()[1:4])
        if parts[5] and hour <= 12:
            hour = hour % 12 + 12 * (parts[5].upper() == "P")
        with suppress(ValueError):
            return parts[1], time(hour, minute, second)
    return text, None


def _spelt(text: str) -> date | None:
    for pattern in _SPELT if re.search(r"^\d{4}[./]|[ -]\d{4}$", text) else ():
        with suppress(ValueError):
            return datetime.strptime(text, pattern).date()  # noqa: DTZ007 - a day has no zone
    return None


def _iso(day: date, clock: time | None) -> str:
    return (day if clock is None else datetime.combine(day, clock)).isoformat()
