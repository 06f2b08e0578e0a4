"""Dates, times and durations as people write them. `3/4/2026` is two dates, and is not guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from casehub.forms.fields import Option
from casehub.forms.readings import Reading, Unreadable

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?"
_OFFSET = r"Z|[+-][0-9]{2}:[0-9]{2}"
_MOMENT = re.compile(rf"({_DAY})[T ]({_CLOCK}) ?({_OFFSET})?")
_AMOUNT = r"[0-9]{1,9}(?:\.[0-9]{1,6})?"
_ISO_DAYS = "".join(f"([0-9]+{unit})?" for unit in "YMWD")
_ISO_HOURS = "".join(f"({_AMOUNT}{unit})?" for unit in "HMS")
_ISO_DURATION = re.compile(rf"-?P(?=.){_ISO_DAYS}(T(?=.){_ISO_HOURS})?")
_LONGEST_DURATION = 200
_ZONE_OFFSET = re.compile(r"[+-][0-9]{2}(:?[0-5][0-9])?")
# `ZoneInfo` takes a name for a path, and then for a module to import.
_ZONE_NAME = re.compile(r"[A-Z][\w+-]*(/[A-Z][\w+-]*){0,2}", re.ASCII | re.IGNORECASE)
_SPAN = re.compile(rf"({_AMOUNT}) *([a-z]+),? *")
_UNITS = {
    **dict.fromkeys(("w", "week", "weeks"), "weeks"),
    **dict.fromkeys(("d", "day", "days"), "days"),
    **dict.fromkeys(("h", "hour", "hours"), "hours"),
    **dict.fromkeys(("m", "min", "minute", "minutes"), "minutes"),
    **dict.fromkeys(("s", "sec", "second", "seconds"), "seconds"),
}


def read_date(text: str) -> Reading:
    try:
        day = date.fromisoformat(text if re.fullmatch(_DAY, text) else "")
    except ValueError:
        raise Unreadable("Enter a date that exists, year first, such as 2026-01-31.") from None
    return Reading(day.isoformat(), _in_words(day))


def read_clock(text: str) -> Reading:
    padded = re.sub(r"^(?=[0-9]:)", "0", text.upper())
    try:
        clock = time.fromisoformat(padded if re.fullmatch(f"{_CLOCK}({_OFFSET})?", padded) else "")
    except ValueError:
        raise Unreadable("Enter a time of day, such as 14:30.") from None
    return Reading(clock.isoformat())


def read_zone(text: str) -> Reading:
    _zone(text)
    return Reading(text)


def read_moment(text: str, zone: str) -> Reading:
    """An offset in the text counts before `zone`. With neither, the value has none."""
    parts = _MOMENT.fullmatch(text.upper())
    try:
        moment = datetime.fromisoformat("{}T{}{}".format(*parts.groups("")) if parts else "")
    except ValueError:
        raise Unreadable("Enter a date and a time, such as 2026-01-31 14:30.") from None
    if zone and not moment.tzinfo:
        moment = _in_zone(moment, zone)
    clock = moment.time().isoformat().removesuffix(":00")
    return Reading(moment.isoformat(), f"{_in_words(moment)}, {clock} {_offset(moment)}")


def split_zone(text: str) -> tuple[str, str]:
    """A date and time as the texts of its two controls."""
    parts = _MOMENT.fullmatch(text.upper())
    if not parts:
        return text, ""
    day, clock, offset = parts.groups("")
    return f"{day}T{clock}", "UTC" if offset in ("Z", "+00:00") else offset


def read_duration(text: str) -> Reading:
    if _ISO_DURATION.fullmatch(text.upper()):
        return Reading(text.upper())
    sign, words = "-" * text.startswith("-"), text.lower().removeprefix("-")
    spans = _SPAN.findall(words) if len(words) <= _LONGEST_DURATION else []
    if not spans or _SPAN.sub("", words) or any(unit not in _UNITS for _, unit in spans):
        raise Unreadable("Enter a length of time, such as 2 days or 1 h 30 min.")
    try:
        length = sum((timedelta(**{_UNITS[unit]: float(n)}) for n, unit in spans), timedelta())
    except OverflowError:
        raise Unreadable("That is too long a time.") from None
    return Reading(sign + _iso(length), f"{sign}{length}")


def _iso(length: timedelta) -> str:
    minutes, seconds = divmod(length.seconds, 60)
    fraction = f".{length.microseconds:06}".rstrip("0.")
    amounts = (minutes // 60, "H"), (minutes % 60, "M"), (f"{seconds}{fraction}", "S")
    clock = "".join(f"{amount}{unit}" for amount, unit in amounts if str(amount) != "0")
    if not length.days:
        return f"PT{clock or '0S'}"
    return f"P{length.days}D" + (f"T{clock}" if clock else "")


def _zone(text: str) -> tzinfo:
    if text.upper() in ("UTC", "Z"):
        return UTC
    with suppress(KeyError, OSError, ValueError):
        if _ZONE_OFFSET.fullmatch(text):
            return time.fromisoformat(f"00:00{text}").tzinfo or UTC
        if _ZONE_NAME.fullmatch(text):
            return ZoneInfo(text)
    raise Unreadable("Enter a time zone, such as Europe/Paris, UTC or +02:00.")


def _in_zone(naive: datetime, zone: str) -> datetime:
    """When the clocks change, an hour comes twice or not at all."""
    offsets = [naive.replace(tzinfo=_zone(zone), fold=fold).utcoffset() for fold in (0, 1)]
    # RFC 3339 has no seconds in an offset, and zones had them before standard time.
    first, second = (
        naive.replace(tzinfo=timezone(timedelta(minutes=round(each.total_seconds() / 60))))
        for each in offsets
        if each is not None
    )
    if offsets[0] != offsets[1]:
        meanings = [Option(each.isoformat(), _offset(each)) for each in (first, second)]
        raise Unreadable(f"The clocks change in {zone} at that time. Which is meant?", meanings)
    return first


def _offset(moment: datetime) -> str:
    return moment.tzname() or "in no time zone"


def _in_words(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B} {day.year}"
