"""Python's `==`, `<` and `is`, and the mistakes that show in their operands' types."""

from enum import Enum

from casehub.definition.report import listing
from casehub.plans.conditions.constants import constant, elements_of
from casehub.plans.conditions.terms import (
    DECIMAL_PLACES,
    MEETS_NONE,
    VARIES,
    Term,
    bound,
    by_value,
    checked,
    fault,
    in_order,
    unless_null,
)
from casehub.plans.kinds import ANY, BOOL, FLOAT, INT, NUMBERS, Kind, as_json, is_plain
from casehub.plans.mistakes import Mistake, beyond_conditions, suggestion

ORDERED = (*NUMBERS, "decimal", "text", "moment", "day", "duration")

_COUNTED = "if . == true then 1 elif . == false then 0 end"


def equal(left: Term, right: Term, operator: str = "==") -> Term:
    def build(*operands: Term) -> Term:
        one, other = for_equality(*operands)
        return Term(f"({one.jq} {operator} {other.jq})", BOOL)

    return in_order([left, right], build)


def identical(left: Term, right: Term, operator: str) -> Term:
    if left.constant is not VARIES:
        left, right = right, left
    if isinstance(right.constant, Enum) and left.kind.enum:
        return equal(left, right, operator)
    is_flag = isinstance(right.constant, bool) and left.kind.sort in ("bool", "any", "none")
    if right.constant is not None and not is_flag:
        raise Mistake("`is` goes with None, True, False or a member of an enum. Write ==.")
    return Term(f"({left.jq} {operator} {right.jq})", BOOL)


def ordered(left: Term, right: Term, operator: str) -> Term:
    def build(one: Term, other: Term) -> Term:
        if one.kind.sort == other.kind.sort == "any":
            return bound([one, other], lambda *both: _ordered_untyped(operator, *both))
        one, other = on_one_scale(known_by(one, other), known_by(other, one))
        if not _is_one_family(one.kind, other.kind) or one.kind.sort not in ORDERED:
            raise beyond_conditions(f"`{operator}` between {left.kind} and {right.kind}")
        return Term(f"({one.jq} {operator} {other.jq})", BOOL)

    return in_order([left, right], build)


def _ordered_untyped(operator: str, left: Term, right: Term) -> Term:
    both = f"[{left.jq}, {right.jq}] | map({_COUNTED})"
    fits = 'map(type) | . == ["number", "number"] or . == ["string", "string"]'
    return Term(
        f"({both} | if any(. == null) then {MEETS_NONE} elif {fits} then .[0] {operator} .[1] "
        f"else {fault('two values have no order')} end)",
        BOOL,
    )


def known_by(term: Term, other: Term) -> Term:
    """An operand that may not be None. One with no declared type takes that of the other."""
    return checked(term, FLOAT if other.kind.sort in (*NUMBERS, "any") else other.kind)


def as_number(term: Term) -> Term:
    """In Python, True is 1."""
    if term.kind.sort != "bool":
        return term
    if term.constant is not VARIES:
        return constant(int(term.constant))
    return unless_null(term, "if . then 1 else 0 end", INT)


def on_one_scale(left: Term, right: Term) -> tuple[Term, Term]:
    left, right = by_value(as_number(left)), by_value(as_number(right))
    return _beside(left, right.kind), _beside(right, left.kind)


def _beside(term: Term, other: Kind) -> Term:
    if other.sort != "decimal" or term.kind.sort not in NUMBERS:
        return term
    if term.constant is not VARIES and term.constant == int(term.constant):
        return Term(f"({int(term.constant) * 10**DECIMAL_PLACES})", other.solid)
    if term.kind.sort == "float":
        raise Mistake('a float is not exact beside a Decimal. Write it as Decimal("0.1") is.')
    return unless_null(term, f". * {10**DECIMAL_PLACES}", other.solid)


def for_equality(left: Term, right: Term) -> tuple[Term, Term]:
    """The two in forms that are equal in jq just when they are in Python."""
    sorts = {left.kind.sort, right.kind.sort}
    if "none" in sorts or sorts == {"bool"}:
        return left, right
    check_choice(left.kind, right)
    check_choice(right.kind, left)
    if "any" in sorts and is_plain(left.kind) and is_plain(right.kind):
        if sorts <= {"any", *NUMBERS}:
            return _counted(left), _counted(right)
        return left, right
    one, other = on_one_scale(left, right)
    if not _is_one_family(one.kind, other.kind) and not sorts & {"any", "opaque"}:
        member = left.kind.enum or right.kind.enum
        hint = f" Compare it with a member of {member.__name__}." if member else ""
        raise Mistake(f"{left.kind} and {right.kind} are never equal.{hint}")
    if not (_has_equality(one.kind) and _has_equality(other.kind)) or "any" in sorts:
        raise beyond_conditions(f"`==` between {left.kind} and {right.kind}")
    return one, other


def _counted(term: Term) -> Term:
    return term.piped(_COUNTED, ANY) if term.kind.sort == "any" else as_number(term)


def _is_one_family(one: Kind, other: Kind) -> bool:
    if one.sort == "member":
        return one.enum is other.enum
    return one.sort == other.sort or (one.sort in NUMBERS and other.sort in NUMBERS)


def _has_equality(kind: Kind) -> bool:
    """A record may lack its defaults, and a set's order is chance."""
    if kind.sort in ("list", "tuple", "dict"):
        inner = kind.parts or [kind.element or ANY]
        return all(not each.as_text and _has_equality(each) for each in inner)
    return kind.sort not in ("record", "set", "opaque")


def check_choice(kind: Kind, other: Term) -> None:
    """Refuse a constant that a `Literal` or an enum does not have."""
    if kind.choices is None or other.constant is VARIES or other.constant is None:
        return
    value = as_json(other.constant)
    if value not in kind.choices:
        texts = [each for each in kind.choices if isinstance(each, str)]
        hint = f"It is one of {listing(map(repr, kind.choices))}."
        if texts and isinstance(value, str):
            hint = suggestion(value, texts)
        raise Mistake(f"the value is never {value!r}. {hint}")


def among_constants(needle: Term, haystack: Term) -> Term:
    pairs = [for_equality(needle, each) for each in elements_of(haystack.constant)]
    forms: dict[str, list[str]] = {}
    for form, each in pairs:
        forms.setdefault(form.jq, []).append(each.jq)
    tests = [f"({form} | IN({', '.join(values)}))" for form, values in forms.items()]
    if not tests:
        return needle.piped("false", BOOL)
    return Term(tests[0] if len(tests) == 1 else f"({' or '.join(tests)})", BOOL)
