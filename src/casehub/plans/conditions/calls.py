"""The built-in functions and the methods that a condition may call."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from casehub.plans.conditions.arithmetic import calculate, signed
from casehub.plans.conditions.comparisons import as_number, ordered
from casehub.plans.conditions.constants import constant, elements_of
from casehub.plans.conditions.containers import (
    Stream,
    as_text,
    key_from_text,
    length,
    looked_up,
    member_kind,
)
from casehub.plans.conditions.terms import (
    MICROSECONDS,
    VARIES,
    Term,
    alike,
    bound,
    by_value,
    checked,
    fault,
    solid,
    truth,
)
from casehub.plans.kinds import ANY, BOOL, FLOAT, INT, NUMBERS, TEXT, Kind, container, joined
from casehub.plans.mistakes import beyond_conditions

_NOTHING = constant(None)


def _quantified(name: str, values: Stream) -> Term:
    return Term(f"{name}({values.jq}; {truth(Term('(.)', values.kind)).jq})", BOOL)


def _sum(values: Stream, start: Term | None = None) -> Term:
    first = start or constant(0)
    is_decimal = values.kind.sort == "decimal" and first.kind.sort == "int"
    if is_decimal:
        first = calculate(first, "+", Term("0", replace(values.kind.solid, as_text=False)))
    first = by_value(as_number(solid(first)))
    total = calculate(Term("$total", first.kind), "+", Term("$next", values.kind))
    return Term(f"(reduce {values.jq} as $next ({first.jq}; . as $total | {total.jq}))", total.kind)


def _extreme(name: str, values: Stream, default: Term | None = None) -> Term:
    """Python compares nothing where there is one value, so a lone None is no error."""
    following, leading = Term("$next", values.kind), Term("$best", values.kind)
    better = ordered(following, leading, "<" if name == "min" else ">").jq
    step = f"if length == 0 or (.[0] as $best | {better}) then [$next] end"
    best = Term(f"(reduce {values.jq} as $next ([]; {step}))", ANY)

    def build(found: Term, otherwise: Term | None = None) -> Term:
        empty = otherwise or Term(fault(f"{name}() has no values"), values.kind)
        (one, none), kind = alike([Term(f"{found.jq}[0]", values.kind), empty])
        return Term(f"(if {found.jq} != [] then {one.jq} else {none.jq} end)", kind)

    if default is None:
        return bound([best], build)
    return bound([default, best], lambda otherwise, found: build(found, otherwise))


def _int(term: Term) -> Term:
    if term.kind.sort not in NUMBERS:
        raise beyond_conditions(f"int() of a value of type {term.kind.name}")
    return as_number(solid(term)).piped("trunc", INT)


def as_words(term: Term) -> Term:
    """Python's `str`, where jq writes the same."""
    kind = term.kind
    is_same = kind.sort in ("text", "int") or (kind.sort in ("uuid", "day") and kind.as_text)
    if not is_same or (kind.enum and kind.enum.__str__ not in (str.__str__, int.__repr__)):
        raise beyond_conditions(f"the text of a value of type {kind.name}")
    if kind.nullable:
        return term.piped('if . == null then "None" else tostring end', TEXT)
    return Term(term.jq, TEXT) if kind.sort == "text" else term.piped("tostring", TEXT)


def _collected(values: Stream) -> Term:
    return Term(f"[{values.jq}]", container("list", values.kind))


def as_set(values: Stream) -> Term:
    each = by_value(Term("(.)", values.kind))
    if each.kind.sort in ("record", "opaque", "list", "dict", "set"):
        raise beyond_conditions(f"a set of values of type {each.kind.name}")
    return Term(f"([{values.jq} | {each.jq}] | unique)", container("set", each.kind))


OF_VALUES: dict[Any, Callable[..., Term]] = {
    len: length,
    abs: lambda term: signed(term, "abs"),
    bool: truth,
    int: _int,
    str: as_words,
}
OF_STREAMS: dict[Any, Callable[..., Term]] = {
    any: partial(_quantified, "any"),
    all: partial(_quantified, "all"),
    sum: _sum,
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    list: _collected,
    set: as_set,
}
"""Their first argument is iterated."""


def _has_end(name: str, text: Term, part: Term) -> Term:
    is_several = part.constant is not VARIES and part.kind.sort == "tuple"
    parts = elements_of(part.constant) if is_several else [part]
    return text.piped(" or ".join(f"{name}({as_text(p).jq})" for p in parts) or "false", BOOL)


def _without_end(name: str, text: Term, part: Term) -> Term:
    return text.piped(f"{name}({as_text(part).jq})", TEXT)


def _split(text: Term, separator: Term = _NOTHING) -> Term:
    kind = container("list", TEXT)
    if separator.constant is None:
        return text.piped(r'[scan("\\S+")]', kind)
    if not isinstance(separator.constant, str) or not separator.constant:
        raise beyond_conditions("split() at anything but a constant")
    return text.piped(f'if . == "" then [""] else split({separator.jq}) end', kind)


def _joined(separator: Term, parts: Term) -> Term:
    if parts.kind.sort not in ("list", "tuple"):
        raise beyond_conditions(f"join() of a value of type {parts.kind.name}")
    each = as_text(Term("(.)", parts.kind.element or ANY))
    return solid(parts).piped(f"map({each.jq}) | join({separator.jq})", TEXT)


def _get(mapping: Term, key: Term, default: Term = _NOTHING) -> Term:
    found = Term("null", member_kind(mapping.kind, key))
    if found.kind.as_text and default.kind.sort != "none":
        raise beyond_conditions(f"a default beside values of type {found.kind.name}")
    return looked_up(mapping, key, Term(default.jq, joined([found.kind, default.kind])))


def _items(mapping: Term) -> Term:
    parts = (mapping.kind.key or TEXT, mapping.kind.element or ANY)
    pair = replace(container("tuple", joined(parts)), parts=parts)
    key = key_from_text(mapping.kind)
    return mapping.piped(f"to_entries | map([(.key | {key}), .value])", container("set", pair))


def _keys(mapping: Term) -> Term:
    jq = f"keys_unsorted | map({key_from_text(mapping.kind)})"
    return mapping.piped(jq, container("set", mapping.kind.key or TEXT))


def _fixed(jq: str, kind: Kind) -> Callable[..., Term]:
    return lambda term: by_value(term).piped(jq, kind)


_LEFT, _RIGHT = r'sub("\\A\\s+"; "")', r'sub("\\s+\\z"; "")'
_METHODS: dict[str, dict[str, Callable[..., Term]]] = {
    "text": {
        "startswith": partial(_has_end, "startswith"),
        "endswith": partial(_has_end, "endswith"),
        "removeprefix": partial(_without_end, "ltrimstr"),
        "removesuffix": partial(_without_end, "rtrimstr"),
        "lower": _fixed("downcase", TEXT),
        "upper": _fixed("upcase", TEXT),
        "strip": _fixed(f"{_LEFT} | {_RIGHT}", TEXT),
        "lstrip": _fixed(_LEFT, TEXT),
        "rstrip": _fixed(_RIGHT, TEXT),
        "isspace": _fixed(r'test("\\A\\s+\\z")', BOOL),
        "isdecimal": _fixed(r'test("\\A\\d+\\z")', BOOL),
        "split": _split,
        "join": _joined,
    },
    "dict": {
        "get": _get,
        "keys": _keys,
        "values": lambda it: it.piped("[.[]]", container("set", it.kind.element or ANY)),
        "items": _items,
    },
    "duration": {"total_seconds": _fixed(f". / {MICROSECONDS}", FLOAT)},
}


def method_of(owner: Term, name: str) -> tuple[Term, Callable[..., Term]]:
    """The owner as the method needs it, and the method, which is to be given variables."""
    if owner.kind.sort == "any":
        owner = checked(owner, TEXT if name in _METHODS["text"] else container("dict", ANY))
    method = _METHODS.get(owner.kind.sort, {}).get(name)
    if method is None:
        raise beyond_conditions(f"the method {name}() of {owner.kind.name}")
    return solid(owner), method
