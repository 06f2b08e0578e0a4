"""The parts of a condition that read no fact. They are worked out once, and fixed into the jq."""

import ast
import math
from collections.abc import Collection, Mapping, Set
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any
from uuid import UUID

from casehub.case.model.instants import instant
from casehub.plans.conditions.terms import DECIMAL_PLACES, VARIES, Term, literal
from casehub.plans.kinds import Kind, Sort, as_json, container, joined, kind_of
from casehub.plans.mistakes import Mistake, beyond_conditions

# These give the same value in every process. `datetime.now()` would not.
_CONSTRUCTORS = (date, datetime, timedelta, Decimal, UUID, range, frozenset, set, tuple, list)
_PURE = (
    ast.Constant | ast.Name | ast.Attribute | ast.Subscript | ast.Tuple | ast.List | ast.Set
    | ast.Dict | ast.BinOp | ast.UnaryOp | ast.Call | ast.keyword | ast.Starred
    | ast.operator | ast.unaryop | ast.Load
)  # fmt: skip
_MOST_ELEMENTS = 10_000


def value_of(node: ast.expr, outside: dict[str, Any], variables: Collection[str]) -> Any:
    """`VARIES` unless it is made only of literals, and of names from `outside` the condition."""
    parts = list(ast.walk(node))
    if not all(isinstance(part, _PURE) for part in parts):
        return VARIES
    if any(p.id in variables or p.id not in outside for p in parts if isinstance(p, ast.Name)):
        return VARIES
    for call in (part for part in parts if isinstance(part, ast.Call)):
        called = value_of(call.func, outside, variables)
        is_enum = isinstance(called, type) and issubclass(called, Enum)
        if not (is_enum or any(called is each for each in _CONSTRUCTORS)):
            return VARIES
    try:
        return eval(compile(ast.Expression(node), "<condition>", "eval"), {}, outside)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".rstrip(".?")
        raise Mistake(f"`{ast.unparse(node)}` raises {cause}.") from None


def constant(value: Any) -> Term:
    if isinstance(value, Mapping):
        return _mapping(value)
    if isinstance(value, list | tuple | Set | range):
        return _collection(value)
    kind = replace(kind_of(type(value)), as_text=False, choices=None)
    if kind.sort in ("record", "opaque", "any"):
        raise beyond_conditions(f"a value of type {type(value).__name__}")
    return Term(literal(_scalar(value, kind)), kind, value)


def _scalar(value: Any, kind: Kind) -> Any:
    if kind.sort in ("float", "decimal") and not math.isfinite(value):
        raise beyond_conditions(f"the number {value}")
    match kind.sort:
        case "decimal":
            scaled = Fraction(value) * 10**DECIMAL_PLACES
            return int(scaled) if scaled.denominator == 1 else float(scaled)
        case "moment":
            return instant(value.replace(tzinfo=value.tzinfo or UTC))
        case "day":
            return instant(datetime.combine(value, time(), UTC))
        case "duration":
            return value // timedelta.resolution
    return as_json(value)


def _collection(value: Collection[Any]) -> Term:
    if len(value) > _MOST_ELEMENTS:
        raise beyond_conditions(f"a constant of more than {_MOST_ELEMENTS:,} elements")
    sort: Sort = "set" if isinstance(value, Set) else "list" if isinstance(value, list) else "tuple"
    elements = elements_of(value)
    kind = container(sort, joined(each.kind for each in elements))
    if sort == "tuple":
        kind = replace(kind, parts=tuple(each.kind for each in elements))
    return Term(f"[{', '.join(each.jq for each in elements)}]", kind, value)


def elements_of(value: Collection[Any]) -> list[Term]:
    """A set's are sorted, so that every process writes the same definition."""
    elements = [constant(each) for each in value]
    return sorted(elements, key=lambda each: each.jq) if isinstance(value, Set) else elements


def _mapping(value: Mapping[Any, Any]) -> Term:
    keys, members = elements_of(list(value)), elements_of(list(value.values()))
    kind = container("dict", joined(each.kind for each in members))
    if keys:
        kind = replace(kind, key=joined(each.kind for each in keys))
    names = as_json(dict.fromkeys(value))
    pairs = (f"{literal(name)}: {each.jq}" for name, each in zip(names, members, strict=True))
    return Term(f"{{{', '.join(pairs)}}}", kind, value)
