"""Conditions on fields: as a map, `{"amount": {">": 100}}`, and as text, `amount>100`."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

from msgspec import DecodeError

from casehub.case.explain.captions import Scalar
from casehub.definition.report import listing
from casehub.errors import InvalidInput
from casehub.storage.search.criteria import Comparison
from casehub.value_survey import TOO_LARGE
from casehub.values import check_name, decode_at_once, encode, identical, storable

Where: TypeAlias = Mapping[str, Any]

_BOUNDS = (">", ">=", "<", "<=")
_OPERATORS = ("=", *_BOUNDS, "in")
_MOST_VALUES = 1000
_MOST_FIELDS = 32
_MOST_CONDITIONS = _MOST_VALUES + _MOST_FIELDS * len(_OPERATORS)
"""As text: one for each value, and one for each operator on each field."""
_CONDITION = re.compile(r"([\w.-]+)\s*(>=|<=|>|<|==|=)\s*(?![=<>])(\S.*)", re.DOTALL)
_MISSPELT_NUMBER = re.compile(
    r"[-+]?(\d{1,3}([, _']\d{3})+([.,]\d+)?|\d+,\d+|\.\d+|\d+\.)|\+[\d.]+"
)


def checked_where(where: object) -> dict[str, dict[str, Any]]:
    """A copy in one spelling: by field, its bounds and a list under `in`."""
    if not isinstance(where, Mapping) or len(where) > _MOST_FIELDS:
        raise InvalidInput(
            f'"where" maps up to {_MOST_FIELDS} fields to values or comparisons, as in '
            f'{{"customer": "c26", "amount": {{">": 100}}}}. It is not {where!r:.80}.'
        )
    checked, room = {}, _MOST_VALUES
    for name, given in where.items():
        checked[name] = tests = _tests(check_name(name, "a field"), given, room)
        room -= len(tests.get("in", ()))
    return checked


def comparisons_in(where: Where) -> Iterator[Comparison]:
    """`where` has been checked."""
    for name, tests in where.items():
        if "in" in tests:
            yield Comparison(name, values=tests["in"])
        if bounds := {operator: tests[operator] for operator in _BOUNDS if operator in tests}:
            yield Comparison(name, bounds=bounds)


def read_where(conditions: Iterable[str]) -> Where:
    """Several `=` on one field mean any of those values."""
    where: dict[str, dict[str, Any]] = {}
    for count, condition in enumerate(conditions, 1):
        if count > _MOST_CONDITIONS:
            raise InvalidInput(
                f'"where" has too many conditions. It takes up to {_MOST_FIELDS} fields, '
                f"and {_MOST_VALUES:,} values in all."
            )
        if not (found := _CONDITION.fullmatch(storable(condition).strip())):
            raise InvalidInput(
                f"{condition!r:.80} is not a condition. Write a field, one of "
                f"{listing(('=', *_BOUNDS))}, and a value, as in amount>100."
            )
        name, operator, text = found.groups()
        tests = where.setdefault(name, {})
        if operator in ("=", "=="):
            tests.setdefault("in", []).extend(_meanings(text))
        elif operator in tests:
            raise InvalidInput(f'The field "{name:.80}" is compared by {operator} twice.')
        else:
            tests[operator] = _bound(name, text)
    return where


def write_where(where: Where) -> Iterator[str]:
    """`where` has been checked. `read_where` gives it back."""
    for name, tests in where.items():
        for operator, value in tests.items():
            if operator == "in":
                yield f"{name}={_spelling(value)}"
            else:
                yield f"{name}{operator}{encode(value).decode()}"


def _tests(name: str, given: object, room: int) -> dict[str, Any]:
    """`room` is how many values it may have. They are counted before any is looked at."""
    tests = dict(given) if isinstance(given, Mapping) else {"=": given}
    if not tests or not tests.keys() <= set(_OPERATORS) or tests.keys() >= {"=", "in"}:
        raise InvalidInput(
            f'The field "{name:.80}" cannot be compared by {list(tests)!r:.80}. '
            f'The operators are {listing(_BOUNDS, "and")}, and either = or "in".'
        )
    if "=" in tests:
        tests["in"] = [tests.pop("=")]
    checked: dict[str, Any] = {key: _scalar(name, tests[key]) for key in _BOUNDS if key in tests}
    kinds = {float if type(each) is int else type(each) for each in checked.values()}
    if bool in kinds or len(kinds) > 1:
        raise InvalidInput(f'The bounds of the field "{name:.80}" must be all numbers or all text.')
    if "in" in tests:
        values = tests["in"]
        if not isinstance(values, list | tuple | Set):
            raise InvalidInput(f'"in" on the field "{name:.80}" takes a list, not {values!r:.80}.')
        if len(values) > room:
            raise InvalidInput(
                f'"where" takes up to {_MOST_VALUES:,} values in all, '
                f'and the field "{name:.80}" brings it to {_MOST_VALUES - room + len(values):,}.'
            )
        checked["in"] = [_scalar(name, each) for each in values]
    return checked


def _scalar(name: str, value: object) -> Scalar:
    """A decimal, a date and an enum's member count as a plan's field holds them."""
    if isinstance(value, Enum):
        return _scalar(name, value.value)
    if isinstance(value, Decimal) and value.is_finite():
        return _scalar(name, float(value))
    if isinstance(value, date) and not isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bool):
        return value
    if isinstance(value, str) and storable(value) == value:
        return str.__str__(value)
    if isinstance(value, int) and abs(value) < TOO_LARGE:
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    kind = "this integer" if isinstance(value, int) else f"{value!r:.80}"
    raise InvalidInput(
        f'The field "{name:.80}" cannot be compared with {kind}. '
        'Give text, a number or a boolean, or several as {"in": [...]}.'
    )


def _as_json(text: str) -> Any:
    try:
        return decode_at_once(text)
    except (DecodeError, ValueError, RecursionError):
        return None


def _meanings(text: str) -> list[Any]:
    """Text has no types, so a bare `123` is the number and also the text. JSON says which."""
    value = _as_json(text)
    if isinstance(value, bool | int | float):
        return [value, text]
    return value if isinstance(value, list) else [value if isinstance(value, str) else text]


def _bound(name: str, text: str) -> Any:
    if _MISSPELT_NUMBER.fullmatch(text):
        raise InvalidInput(
            f'The field "{name:.80}" would be compared with {text!r:.80} as text. '
            "Write a number as in 1200.5, or text in double quotes."
        )
    value = _as_json(text)
    return text if value is None else value


def _spelling(values: list[Scalar]) -> str:
    last = values[-1] if values else None
    found = _CONDITION.fullmatch(f"a={last}".strip()) if isinstance(last, str) else None
    return found[3] if found and identical(_meanings(found[3]), values) else encode(values).decode()
