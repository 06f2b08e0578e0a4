"""Python's arithmetic, on numbers, decimals, dates and text."""

from dataclasses import replace

from casehub.plans.conditions.comparisons import as_number, known_by, on_one_scale
from casehub.plans.conditions.terms import (
    MICROSECONDS,
    VARIES,
    Term,
    bound,
    by_value,
    checked,
    fault,
    in_order,
)
from casehub.plans.kinds import FLOAT, INT, NUMBERS, Kind, joined
from casehub.plans.mistakes import beyond_conditions

DAY = 86_400 * MICROSECONDS

_DURATION = Kind("duration", "timedelta")
_SIGNED = ("int", "float", "decimal", "duration")
_TAKEN_BY = {"+": (*_SIGNED, "text", "list"), "-": _SIGNED}
_LARGEST_POWER = 64


def calculate(left: Term, operator: str, right: Term) -> Term:
    def build(one: Term, other: Term) -> Term:
        is_join = operator == "+"
        one, other = (
            known_by(each, beside) if is_join else checked(each, FLOAT)
            for each, beside in ((one, other), (other, one))
        )
        result = _OPERATIONS[operator](operator, as_number(one), as_number(other))
        if result is None:
            raise beyond_conditions(f"`{operator}` between {left.kind} and {right.kind}")
        return result

    # An operand that is None comes before a division by zero.
    divides = operator in ("/", "//", "%") and right.constant in (VARIES, 0)
    return (bound if divides else in_order)([left, right], build)


def signed(term: Term, jq: str) -> Term:
    """`jq` is `-.`, `.` or `abs`."""
    term = by_value(as_number(checked(term, FLOAT)))
    if term.kind.sort not in _SIGNED:
        raise beyond_conditions(f"the sign of a value of type {term.kind.name}")
    return term.piped(jq, _computed(term.kind))


def _computed(*kinds: Kind) -> Kind:
    """A sum of two members of a `Literal` is no member of it."""
    kind = joined(kinds)
    return {"int": INT, "float": FLOAT}.get(kind.sort) or replace(kind, choices=None, enum=None)


def _add(operator: str, left: Term, right: Term) -> Term | None:
    one, other = on_one_scale(left, right)
    if operator == "+" and one.kind.sort == "duration":
        one, other = other, one
    sorts = (one.kind.sort, other.kind.sort)
    if sorts == ("day", "duration"):
        other = floor_divided(other, Term(str(DAY), INT, DAY)).piped(f". * {DAY}", _DURATION)
    if sorts in (("moment", "duration"), ("day", "duration")):
        kind = one.kind
    elif operator == "-" and sorts in (("moment", "moment"), ("day", "day")):
        kind = _DURATION
    elif set(sorts) <= set(NUMBERS) or (sorts[0] == sorts[1] and sorts[0] in _TAKEN_BY[operator]):
        kind = _computed(one.kind, other.kind)
    else:
        return None
    return Term(f"({one.jq} {operator} {other.jq})", kind)


def _multiply(operator: str, left: Term, right: Term) -> Term | None:
    scaled, factor = (right, left) if left.kind.sort == "int" else (left, right)
    if left.kind.sort in NUMBERS and right.kind.sort in NUMBERS:
        return Term(f"({left.jq} * {right.jq})", _computed(left.kind, right.kind))
    if scaled.kind.sort in ("decimal", "duration") and factor.kind.sort == "int":
        scaled = by_value(scaled)
        return Term(f"({scaled.jq} * {factor.jq})", scaled.kind)
    return None


def _divide(operator: str, left: Term, right: Term) -> Term | None:
    if not {left.kind.sort, right.kind.sort} <= set(NUMBERS if operator == "/" else ["int"]):
        return None

    def build(one: Term, other: Term) -> Term:
        if other.constant in (VARIES, 0):
            other = other.piped(f"if . == 0 then {fault('division by zero')} end", other.kind)
        if operator == "/":
            return Term(f"({one.jq} / {other.jq})", FLOAT)
        return (floor_divided if operator == "//" else _remainder)(one, other)

    return bound([left, right], build) if right.constant in (VARIES, 0) else build(left, right)


def _remainder(left: Term, right: Term) -> Term:
    """Python's has the sign of the divisor, and jq's that of the dividend."""
    return bound([left, right], lambda a, b: Term(f"(({a.jq} % {b.jq} + {b.jq}) % {b.jq})", INT))


def floor_divided(left: Term, right: Term) -> Term:
    return bound(
        [left, right], lambda a, b: Term(f"(({a.jq} - {_remainder(a, b).jq}) / {b.jq})", INT)
    )


def _raise(operator: str, left: Term, right: Term) -> Term | None:
    is_small = type(right.constant) is int and 0 <= right.constant <= _LARGEST_POWER
    if left.kind.sort in NUMBERS and is_small:
        return Term(f"pow({left.jq}; {right.jq})", _computed(left.kind))
    return None


_OPERATIONS = {"+": _add, "-": _add, "*": _multiply, "**": _raise}
_OPERATIONS |= dict.fromkeys(("/", "//", "%"), _divide)
