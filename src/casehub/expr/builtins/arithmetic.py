"""jq's numbers: doubles that never raise, and integers that stay exact."""

# mypy: allow-untyped-calls

import math
import operator
from collections.abc import Callable

from purejq import JqError, ops

from casehub.budget.meter import CHARACTERS, breadth, spend
from casehub.budget.ordering import compare
from casehub.expr.builtins.prices import pay_for_split
from casehub.expr.builtins.sorting import difference
from casehub.value_survey import TOO_LARGE
from casehub.values import Json

_EXACT = 2.0**53
_NUMBERS = (int, float)


class NonFinite:
    """`latest` is replaced whenever a NaN or an infinity is computed.

    If it is the same after an evaluation as before, the result holds none and need not be
    searched, however large it is. Another thread can only cause a needless search.
    """

    latest = object()


def tidy(value: Json) -> Json:
    """Every computed number passes through here. jq writes `1.5 * 2` as 3, not 3.0."""
    if type(value) is float:
        if value.is_integer():
            return int(value) if -_EXACT <= value <= _EXACT else value
        if not math.isfinite(value):
            NonFinite.latest = object()
    elif type(value) is int and abs(value) >= TOO_LARGE:
        raise JqError("an integer grew past 4,000 digits")
    return value


def is_number(value: Json) -> bool:
    return type(value) in _NUMBERS


def number(value: Json) -> int | float:
    if type(value) is int or type(value) is float:
        return value
    raise JqError(f"{ops.describe(value)} number required")


def double(value: Json) -> float:
    try:
        return float(number(value))
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _calculating(
    calculate: Callable[[Json, Json], Json], paying: Callable[[Json, Json], Json] | None = None
) -> Callable[[Json, Json], Json]:
    """`paying` takes the place of `calculate` where the operands' breadth is not the whole cost."""

    def apply(left: Json, right: Json) -> Json:
        numbers = type(left) in _NUMBERS and type(right) in _NUMBERS
        if not (numbers and -_EXACT < left < _EXACT and -_EXACT < right < _EXACT):
            spend(2 + breadth(left) + breadth(right))
            if paying and not numbers:
                return paying(left, right)
        try:
            return tidy(calculate(left, right))
        except OverflowError:
            return tidy(calculate(double(left), double(right)))

    return apply


def _subtract(left: Json, right: Json) -> Json:
    if type(left) is list and type(right) is list:
        return difference(left, right)
    return ops.sub_values(left, right)


def _multiply(left: Json, right: Json) -> Json:
    if type(left) is dict and type(right) is dict:
        spend(16 + breadth(left) + 2 * len(right))
        both = [key for key in right if type(right[key]) is dict and type(left.get(key)) is dict]
        return left | right | {key: _multiply(left[key], right[key]) for key in both}
    text, times = (left, right) if type(left) is str else (right, left)
    if type(text) is str and is_number(times) and 0 < times < math.inf:
        if not text:
            return text
        spend(len(text) * int(times) // CHARACTERS)
    return ops.mul_values(left, right)


def _divide(left: Json, right: Json) -> Json:
    pay_for_split(left, right)
    return ops.div_values(left, right)


def _comparing(test: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    def apply(left: Json, right: Json) -> bool:
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            if left == left and right == right:
                return test(left, right)
            # To jq, NaN is below every number, itself included.
            return test(-1 if left != left else 1, 0)
        # Only a long text has anything to pay.
        if type(left) is str and type(right) is str and not right[256:257]:
            return test(left, right)
        return test(compare(left, right), 0)

    return apply


COMPARISONS = {
    "==": _comparing(operator.eq),
    "!=": _comparing(operator.ne),
    "<": _comparing(operator.lt),
    "<=": _comparing(operator.le),
    ">": _comparing(operator.gt),
    ">=": _comparing(operator.ge),
}
OPERATORS: dict[str, Callable[[Json, Json], Json]] = {
    "+": _calculating(ops.add_values),
    "-": _calculating(ops.sub_values, _subtract),
    "*": _calculating(ops.mul_values, _multiply),
    "/": _calculating(ops.div_values, _divide),
    "%": _calculating(ops.mod_values),
    **COMPARISONS,
}


def _rounding(to_integer: Callable[[float], int]) -> Callable[[Json], Json]:
    def apply(value: Json) -> Json:
        exact = type(number(value)) is int or not abs(value) < _EXACT
        return value if exact else to_integer(value)

    return apply


def _half_away_from_zero(value: float) -> int:
    fraction, whole = math.modf(value)
    return int(whole + math.trunc(2 * fraction))


def _real(function: Callable[[float], float], at_zero: float = math.nan) -> Callable[[Json], Json]:
    """Where Python raises, C gives NaN or an infinity."""

    def apply(value: Json) -> Json:
        try:
            return tidy(function(double(value)))
        except OverflowError:
            return tidy(math.inf)
        except ValueError:
            return tidy(at_zero if value == 0 else math.nan)

    return apply


def power(base: Json, exponent: Json) -> Json:
    x, y = double(base), double(exponent)
    whole = type(base) is int and type(exponent) is int and exponent >= 0
    if whole and base.bit_length() * exponent < TOO_LARGE.bit_length():
        spend(base.bit_length() * exponent // 32)
        return tidy(base**exponent)
    try:
        return tidy(math.pow(x, y))
    except OverflowError:
        return tidy(-math.inf if x < 0 and y % 2 == 1 else math.inf)
    except ValueError:
        return tidy(math.inf if x == 0 else math.nan)


MATH: dict[str, Callable[[Json], Json]] = {
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "trunc": _rounding(math.trunc),
    "round": _rounding(_half_away_from_zero),
    "fabs": lambda value: tidy(abs(number(value))),
    "exp2": lambda value: power(2.0, value),
    "exp10": lambda value: power(10.0, value),
    **{name: _real(getattr(math, name), -math.inf) for name in ("log", "log2", "log10")},
    **{
        name: _real(getattr(math, name))
        for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "tanh")
    },
}
