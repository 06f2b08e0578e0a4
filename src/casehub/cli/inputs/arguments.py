"""Checks on the arguments and the lines of data that a user gives."""

import re
from collections.abc import Sequence
from datetime import timedelta

from casehub import CasehubError, InvalidInput
from casehub.definition.datafile import parse_json
from casehub.definition.duration import parse_duration
from casehub.limits import DEFAULT_LIMITS
from casehub.values import Json, show

SHORT_AGE = re.compile(r"([0-9]+)([wdh])", re.IGNORECASE)

_MOST_REPORTED = 20


def parse_value(text: str, what: str) -> Json:
    return parse_json(text, what, DEFAULT_LIMITS)


def parse_object(text: str, option: str) -> dict[str, Json]:
    value = parse_value(text, option)
    if not isinstance(value, dict):
        raise InvalidInput(f"{option} takes a JSON object, not {show(value, 40)}.")
    return value


def parse_age(text: str, option: str) -> timedelta:
    if short := SHORT_AGE.fullmatch(text.strip()):
        text = f"P{'T' * (short[2] in 'hH')}{short[0]}"
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InvalidInput(f"{option}: {error} 90d, 12h and 2w also work.") from None


def refuse_lines(file: str, problems: Sequence[tuple[int | str, CasehubError]]) -> None:
    """Raise one error for all the bad lines of a file, if it has any. Text names another place."""
    name = "<stdin>" if file == "-" else file
    lines = [
        f"{name}:{place}: {error}" if isinstance(place, int) else f"{name}: {place}: {error}"
        for place, error in problems[:_MOST_REPORTED]
    ]
    if len(problems) > _MOST_REPORTED:
        lines.append(f"And {len(problems) - _MOST_REPORTED:,} more.")
    if lines:
        raise InvalidInput("\n".join(lines))
