"""jq's dates. Python's own functions look at the locale and the time zone, and these never do.

A broken-down time is `[year, month from 0, day, hour, minute, second, weekday, day of the year]`.
"""

# mypy: allow-untyped-calls

import math
import re
from datetime import UTC, datetime, timedelta

from purejq import JqError

from casehub.expr.builtins.arithmetic import is_number, number, tidy
from casehub.times import read_time
from casehub.values import Json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_SHORTHANDS = {"F": "%Y-%m-%d", "T": "%H:%M:%S", "D": "%m/%d/%y", "R": "%H:%M", "h": "%b"}
_NUMERIC = frozenset("YmdeHIMSjyCuwGVUW%")
_DIRECTIVE = re.compile(r"%(-?)(.?)", re.S)

# How many digits each takes at most, and what they may amount to.
_FIELDS = {
    "Y": (4, range(10_000)),
    "y": (2, range(100)),
    "m": (2, range(1, 13)),
    "d": (2, range(1, 32)),
    "e": (2, range(1, 32)),
    "H": (2, range(24)),
    "I": (2, range(1, 13)),
    "M": (2, range(60)),
    "S": (2, range(62)),
}
# Blanks are never given back, and a zone is short and read once, so a match takes linear time.
_PATTERNS = {
    **{name: rf"\s*+(?P<{name}>\d{{1,{digits}}}+)" for name, (digits, _) in _FIELDS.items()},
    **dict.fromkeys("bB", f"(?P<b>(?i:{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in _MONTHS)}))"),
    **dict.fromkeys("aA", f"(?i:{'|'.join(f'{day[:3]}(?:{day[3:]})?' for day in _DAYS)})"),
    "p": "(?P<p>(?i:[ap]m))",
    "z": r"\s*+(?:Z|[+-]\d\d(?::?[0-5]\d)?)",
    "Z": r"\s*+(?P<Z>\S{0,64})",
    "%": "%",
}


def gmtime(seconds: Json) -> list[Json]:
    moment = _EPOCH + timedelta(seconds=int(number(seconds)))
    year, month, day, hour, minute, second, weekday, day_of_year, _ = moment.timetuple()
    second = tidy(second + (seconds - math.floor(seconds)))
    return [year, month - 1, day, hour, minute, second, (weekday + 1) % 7, day_of_year - 1]


def mktime(broken: Json) -> int:
    return (_moment(broken) - _EPOCH) // timedelta(seconds=1)


def fromdate(text: Json) -> Json:
    """jq reads only whole seconds in UTC. This also reads fractions and offsets, and keeps them."""
    moment = read_time(text) if isinstance(text, str) else None
    if moment and moment.tzinfo:
        return tidy((moment - _EPOCH).total_seconds())
    return mktime(strptime(text, "%Y-%m-%dT%H:%M:%SZ"))


def strftime(time: Json, layout: Json) -> str:
    moment = _moment(gmtime(time) if is_number(time) else time)
    day, month = _DAYS[moment.weekday()], _MONTHS[moment.month - 1]
    words = {
        "A": day,
        "a": day[:3],
        "B": month,
        "b": month[:3],
        "Z": "GMT",
        "z": "+0000",
        "p": "AM" if moment.hour < 12 else "PM",
        "s": str((moment - _EPOCH) // timedelta(seconds=1)),
    }

    def spell(directive: re.Match[str]) -> str:
        unpadded, name = directive.groups()
        if name in words:
            return words[name]
        if name not in _NUMERIC:
            raise JqError(f"strftime does not know {directive[0]}")
        text = moment.strftime(f"%{name}")
        return text.lstrip("0 ") or "0" if unpadded else text

    return _DIRECTIVE.sub(spell, _spelled_out(layout))


def strptime(text: Json, layout: Json) -> list[Json]:
    """Like jq, it reads an offset (`%z`) and does not apply it."""
    if not isinstance(text, str):
        raise JqError("strptime requires string inputs")
    found = _reader(layout).fullmatch(text)
    words = found.groupdict() if found else {}
    read = {name: int(digits) for name, digits in words.items() if name in _FIELDS}
    if not found or any(value not in _FIELDS[name][1] for name, value in read.items()):
        raise JqError(f'date "{text}" does not match format "{layout}"')
    if "y" in read:
        read["Y"] = read["y"] + (1900 if read["y"] >= 69 else 2000)
    if "b" in words:
        read["m"] = 1 + [month[:3] for month in _MONTHS].index(words["b"][:3].title())
    if "I" in read:
        read["H"] = read["I"] % 12 + 12 * (words.get("p", "").lower() == "pm")
    date = [read.get("Y", 1900), read.get("m", 1) - 1, read.get("d", read.get("e", 0))]
    time = [read.get(name, 0) for name in "HMS"]
    rest = [words["rest"]] if words["rest"] else []
    if read.keys().isdisjoint("Ymde"):
        return [*date, *time, 8, 367, *rest]  # jq's marks for a day that is not known
    day = _moment(date)
    return [*date, *time, day.isoweekday() % 7, (day - _moment([date[0], 0, 1])).days, *rest]


def _reader(layout: Json) -> re.Pattern[str]:
    def pattern(piece: re.Match[str]) -> str:
        if piece[0].isspace():
            # The last blanks leave one to set the rest of the text apart.
            return r"\s*" if piece.end() == len(piece.string) else r"\s*+"
        if piece[0][0] != "%":
            return re.escape(piece[0])
        if piece[2] not in _PATTERNS:
            raise JqError(f"strptime does not know {piece[0]}")
        return _PATTERNS[piece[2]]

    whole = re.sub(rf"{_DIRECTIVE.pattern}|\s+|.", pattern, _spelled_out(layout), flags=re.S)
    try:
        return re.compile(rf"{whole}(?P<rest>\s.*)?", re.ASCII | re.DOTALL)
    except re.error:
        raise JqError(f'the format "{layout}" reads a field twice') from None


def _spelled_out(layout: Json) -> str:
    if not isinstance(layout, str):
        raise JqError("a date's format must be a string")
    return _DIRECTIVE.sub(lambda directive: _SHORTHANDS.get(directive[2], directive[0]), layout)


def _moment(broken: Json) -> datetime:
    """Fields out of range carry over: the 32nd of January is the 1st of February."""
    if not isinstance(broken, list) or not all(map(is_number, broken[:8])):
        raise JqError("a date must be a list of numbers, as gmtime and strptime give")
    fields = [*broken[:6], *(1900, 0, 0, 0, 0, 0)[len(broken) :]]
    year, month, day, hour, minute, second = map(int, fields)
    first = datetime(year + month // 12, month % 12 + 1, 1, tzinfo=UTC)
    return first + timedelta(days=day - 1, hours=hour, minutes=minute, seconds=second)
