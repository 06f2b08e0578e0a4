"""Checks on the arguments and the lines of data that a user gives."""

from collections.abc import Sequence

from casehub import CasehubError, InvalidInput
from casehub.definition.datafile import parse_json
from casehub.limits import DEFAULT_LIMITS
from casehub.values import Json, show

_MOST_REPORTED = 20


def parse_value(text: str, what: str) -> Json:
    return parse_json(text, what, DEFAULT_LIMITS)


def parse_object(text: str, option: str) -> dict[str, Json]:
    value = parse_value(text, option)
    if not isinstance(value, dict):
        raise InvalidInput(f"{option} takes a JSON object, not {show(value, 40)}.")
    return value


def refuse_lines(file: str, problems: Sequence[tuple[int, CasehubError]]) -> None:
    """Raise one error for all the bad lines of a file, if it has any."""
    name = "<stdin>" if file == "-" else file
    lines = [f"{name}:{line}: {error}" for line, error in problems[:_MOST_REPORTED]]
    if len(problems) > _MOST_REPORTED:
        lines.append(f"And {len(problems) - _MOST_REPORTED:,} more.")
    if lines:
        raise InvalidInput("\n".join(lines))
