"""What `@worker` and `@observer` both take, and how it is checked."""

import inspect
import re
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple, TypeAlias

from casehub.errors import InvalidInput
from casehub.values import check_name

Seconds: TypeAlias = float | timedelta

_LONGEST = timedelta(days=365_000).total_seconds()
_LONGEST_BACKOFF = 300.0

FIRST_STORAGE_PAUSE, LONGEST_STORAGE_PAUSE = 0.1, 2.0
"""Seconds between tries to store what a worker has done, while the database fails."""


_RATE = re.compile(r" *([1-9][0-9]{0,8}) */ *([smh]) *")
_PERIODS = {"s": 1, "m": 60, "h": 3600}


class Rate(NamedTuple):
    calls: int
    seconds: int


def pause_after(failures: int, backoff: float) -> timedelta:
    """Doubles with each failure, up to five minutes unless `backoff` itself is longer."""
    doubled = backoff * 2 ** min(failures - 1, 32)
    return timedelta(seconds=min(doubled, max(backoff, _LONGEST_BACKOFF)))


def name_of(function: object, name: str | None, what: str) -> str:
    if not callable(function):
        raise InvalidInput(f"Only a function can be {what}, not {function!r:.80}.")
    usual = getattr(function, "__name__", type(function).__name__)
    return check_name(usual if name is None else name, f"the name of {what}")


def takes_second(function: Callable[..., object], kind: str, complaint: str) -> bool:
    """Whether it wants a second argument, which would be of the class named `kind`."""
    signature = inspect.signature(function)
    for arguments in ((None, None), (None,)):
        try:
            bound = signature.bind(*arguments)
        except TypeError:
            continue
        last = signature.parameters[next(reversed(bound.arguments))]
        return len(arguments) == 2 and _is_meant_for(last, kind)
    raise InvalidInput(complaint)


def _is_meant_for(parameter: inspect.Parameter, kind: str) -> bool:
    """A default such as `ceiling=1000` shows that the parameter is the function's own business."""
    if parameter.default is None or parameter.default is parameter.empty:
        return True
    # By its text, since an annotation may name what only a type checker imports.
    return kind in re.findall(r"\w+", str(parameter.annotation))


def seconds(value: Seconds, what: str) -> float:
    number = value.total_seconds() if isinstance(value, timedelta) else value
    if not isinstance(number, int | float) or not 0 <= number <= _LONGEST:
        raise InvalidInput(f"{what} must be a number of seconds or a timedelta, not {value!r:.80}.")
    return number


def rate(value: str, what: str) -> Rate:
    if not (isinstance(value, str) and (parts := _RATE.fullmatch(value))):
        raise InvalidInput(
            f"{what} must be a whole number of calls, 1 or more, for each second, minute or hour, "
            f'as in "5/s", "30/m" or "1000/h", not {value!r:.80}.'
        )
    return Rate(int(parts[1]), _PERIODS[parts[2]])


def at_least_one(value: int, what: str) -> int:
    if type(value) is not int or value < 1:
        raise InvalidInput(f"{what} must be a whole number, 1 or more, not {value!r:.80}.")
    return value
