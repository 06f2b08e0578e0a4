"""A piece of a translated condition, and what Python does with any value: test it, or meet None."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from casehub.plans.kinds import BOOL, NO_DEFAULT, NUMBERS, SEQUENCES, Field, Kind, joined
from casehub.plans.mistakes import beyond_conditions
from casehub.values import Json

VARIES: Any = object()
"""The `constant` of a term that has none."""

MEETS_NONE = 'error("None")'
"""Where Python would raise on None. The whole condition catches it."""

DECIMAL_PLACES = 40
MICROSECONDS = 1_000_000

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TEMPORARY = re.compile(r"\$v(\d+)")
_VARIABLE = re.compile(r"\$\w+")
_TEXT_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"|[()]')

# Whole numbers, which stay exact in jq, stand for dates and decimals.
_BY_VALUE = {
    "moment": f'(fromdate? // (. + "Z" | fromdate)) * {MICROSECONDS} | round',
    "day": f'(. + "T00:00:00Z" | fromdate) * {MICROSECONDS}',
    "uuid": "ascii_downcase",
    "decimal": (
        r'tostring | capture("^(?<w>[^.eE]*)[.]?(?<f>[0-9]*)[eE]?(?<e>.*)") | (.w + .f | tonumber)'
        f" * pow(10; {DECIMAL_PLACES} + (.e | tonumber? // 0) - (.f | length))"
    ),
}
_TO_TEXT = {
    "moment": f". / {MICROSECONDS} | todate",
    "day": f'. / {MICROSECONDS} | strftime("%Y-%m-%d")',
    "duration": f'"PT" + (. / {MICROSECONDS} | tostring) + "S"',
    "decimal": f". / {10**DECIMAL_PLACES} | tostring",
}
_FALSE_VALUES = {"int": "0", "float": "0", "text": '""', "dict": "{}", "decimal": "0"}
_FALSE_VALUES |= {"duration": "0", **dict.fromkeys(SEQUENCES, "[]")}


@dataclass(frozen=True)
class Term:
    jq: str
    """It gives one value, and can stand as an operand without brackets."""
    kind: Kind
    constant: Any = VARIES
    watch: str | None = None
    """For a fact or a field of one: jq that reads it and cannot fail, to serve as evidence."""

    def piped(self, jq: str, kind: Kind) -> "Term":
        return Term(f"({self.jq} | {jq})", kind)


def literal(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return f"({text})" if text.startswith("-") else text


def bare(jq: str) -> str:
    """Without the brackets around all of it."""
    depth = 0
    for token in _TEXT_OR_BRACKET.finditer(jq if jq.startswith("(") else ""):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return jq[1:-1] if token.end() == len(jq) else jq
    return jq


def step(key: str) -> str:
    return f".{key}" if _NAME.fullmatch(key) else f".{literal(key)}"


def read_field(parent: str, field: Field) -> str:
    """JSON from outside may lack a field that has a default. An empty `parent` is `working`."""
    plain = parent + step(field.key)
    if field.default is NO_DEFAULT or field.default is None:
        return plain
    default = literal(field.default)
    if not field.kind.may_be_null:
        return f"({plain} | if . == null then {default} end)"
    choice = f"if has({literal(field.key)}) then {step(field.key)} else {default} end"
    return f"({parent} | if . != null then {choice} end)" if parent else f"({choice})"


def fault(message: str) -> str:
    """Where Python would raise for any other cause than None, the case faults."""
    return f"error({literal(message)})"


def solid(term: Term) -> Term:
    """For where Python would raise if it were None."""
    if not term.kind.may_be_null:
        return term
    return term.piped(f"if . == null then {MEETS_NONE} end", term.kind.solid)


def by_value(term: Term) -> Term:
    """In the form in which jq's order and equality are Python's."""
    kind = term.kind
    if not kind.as_text:
        return term
    if kind.sort not in _BY_VALUE:
        raise beyond_conditions(f"a field of type {kind.name}")
    return unless_null(term, _BY_VALUE[kind.sort], replace(kind, as_text=False))


def as_stored(term: Term) -> Term:
    """The way back from `by_value`, for a value that leaves its expression."""
    kind = term.kind
    if kind.as_text or kind.sort not in _TO_TEXT:
        return term
    return unless_null(term, _TO_TEXT[kind.sort], replace(kind, as_text=True))


def unless_null(term: Term, jq: str, kind: Kind) -> Term:
    if term.kind.nullable:
        return term.piped(f"if . != null then {jq} end", replace(kind, nullable=True))
    return term.piped(jq, kind)


def truth(term: Term) -> Term:
    """Python's `bool`. To jq, only `false` and `null` are false."""
    sort = term.kind.sort
    if term.constant is not VARIES:
        return Term(literal(bool(term.constant)), BOOL)
    if sort == "bool":
        return (
            Term(f"({term.jq} == true)", BOOL) if term.kind.nullable else replace(term, kind=BOOL)
        )
    if sort == "opaque":
        raise beyond_conditions(f"the truth of a value of type {term.kind.name}")
    if sort == "any":
        return term.piped('IN(null, false, 0, "", [], {}) | not', BOOL)
    if sort not in _FALSE_VALUES:
        return Term(f"({term.jq} != null)", BOOL)
    if term.kind.nullable:
        return by_value(term).piped(f". != null and . != {_FALSE_VALUES[sort]}", BOOL)
    return Term(f"({by_value(term).jq} != {_FALSE_VALUES[sort]})", BOOL)


def checked(term: Term, wanted: Kind) -> Term:
    """For where only one kind will do. A value with no declared type is looked at when it comes."""
    if term.kind.sort != "any":
        return solid(term)
    name = "number" if wanted.sort in NUMBERS else "array" if wanted.sort in SEQUENCES else None
    name = name or {"text": "string", "dict": "object"}.get(wanted.sort)
    if name is None:
        raise beyond_conditions(f"a value with no declared type, beside a {wanted.name},")
    refusal = fault(f"a value is not of type {wanted.name}")
    counted = "elif . == true then 1 elif . == false then 0 " * (name == "number")
    test = f'if . == null then {MEETS_NONE} {counted}elif type != "{name}" then {refusal} end'
    return term.piped(test, wanted.solid)


def alike(terms: Sequence[Term]) -> tuple[list[Term], Kind]:
    """Values that take each other's place, as in a list or the branches of `if`."""
    if len({term.kind.as_text for term in terms if term.kind.sort != "none"}) > 1:
        terms = [by_value(term) for term in terms]
    return list(terms), joined(term.kind for term in terms)


def bound(terms: Sequence[Term], build: Callable[..., Term]) -> Term:
    """Evaluate `terms` once and in order, for a `build` that repeats them or moves `.`.

    `build` is given variables in their place, and may use no other term.
    """
    number = max((int(n) for term in terms for n in _TEMPORARY.findall(term.jq)), default=0)
    bindings, variables = "", []
    for term in terms:
        if term.constant is VARIES and not _VARIABLE.fullmatch(term.jq):
            number += 1
            bindings += f"{term.jq} as $v{number} | "
            variables.append(Term(f"$v{number}", term.kind))
        else:
            variables.append(term)
    built = build(*variables)
    return Term(f"({bindings}{bare(built.jq)})", built.kind) if bindings else built


def in_order(terms: Sequence[Term], build: Callable[..., Term]) -> Term:
    """jq begins with the right operand, which matters only if one of them can fault."""
    can_fault = any("error(" in term.jq.replace(MEETS_NONE, "") for term in terms)
    return bound(terms, build) if can_fault else build(*terms)
