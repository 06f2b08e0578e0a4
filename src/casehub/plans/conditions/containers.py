"""Python's `in`, `len`, indexing, slicing and iteration."""

from dataclasses import replace
from typing import NamedTuple

from casehub.plans.conditions.comparisons import among_constants, as_number, check_choice, equal
from casehub.plans.conditions.terms import (
    VARIES,
    Term,
    bound,
    checked,
    fault,
    solid,
    unless_null,
)
from casehub.plans.kinds import ANY, BOOL, INT, SEQUENCES, TEXT, Kind, container
from casehub.plans.mistakes import Mistake, beyond_conditions, suggestion

_LETTERS = "explode[] | [.] | implode"
_NO_CONTAINER = fault("a value is not a list, a dict or a str")


class Stream(NamedTuple):
    """Values that are computed one by one, and only as far as they are asked for."""

    jq: str
    kind: Kind
    """Of each."""


def stream_of(term: Term) -> Stream:
    kind, whole = term.kind, solid(term).jq
    if kind.sort in SEQUENCES:
        return Stream(f"{whole}[]", kind.element or ANY)
    if kind.sort == "dict":
        return Stream(f"({whole} | keys_unsorted[] | {key_from_text(kind)})", kind.key or TEXT)
    if kind.sort == "text":
        return Stream(f"({whole} | {_LETTERS})", TEXT)
    if kind.sort == "any":
        return Stream(f"({whole} | {_by_type('.[]', 'keys_unsorted[]', _LETTERS)})", ANY)
    raise Mistake(f"a value of type {kind.name} has no elements.")


def key_from_text(mapping: Kind) -> str:
    """JSON's keys are text."""
    key = mapping.key or TEXT
    if key.sort == "int":
        return "tonumber"
    if key.sort == "text" or (key.enum and all(type(each.value) is str for each in key.enum)):
        return "."
    raise beyond_conditions(f"a dict with keys of type {key.name}")


def _by_type(of_list: str, of_dict: str, of_text: str) -> str:
    return (
        f'if type == "array" then {of_list} elif type == "object" then {of_dict} '
        f'elif type == "string" then {of_text} else {_NO_CONTAINER} end'
    )


def length(term: Term) -> Term:
    if term.kind.sort == "any":
        return solid(term).piped(_by_type("length", "length", "length"), INT)
    if term.kind.sort not in (*SEQUENCES, "dict", "text"):
        raise Mistake(f"a value of type {term.kind.name} has no len().")
    return solid(term).piped("length", INT)


def contains(needle: Term, haystack: Term) -> Term:
    if haystack.constant is not VARIES and haystack.kind.sort in (*SEQUENCES, "dict"):
        return among_constants(needle, haystack)
    return bound([needle, haystack], _contains)


def _contains(needle: Term, haystack: Term) -> Term:
    def as_a_part() -> str:
        return f"contains({as_text(needle).jq})"

    if haystack.kind.sort == "text":
        return solid(haystack).piped(as_a_part(), BOOL)
    elements = stream_of(haystack)
    test = equal(needle, Term("$member", elements.kind))
    as_a_member = f"any({elements.jq} as $member | {test.jq}; .)"
    if haystack.kind.sort == "any" and needle.kind.sort in ("text", "any"):
        return haystack.piped(
            f'if type == "string" then {as_a_part()} else {as_a_member} end', BOOL
        )
    return Term(as_a_member, BOOL)


def as_text(term: Term) -> Term:
    if term.kind.sort not in ("text", "any"):
        raise Mistake(f"this needs a str, not {term.kind}.")
    return checked(term, TEXT)


def _as_index(term: Term) -> Term:
    if term.kind.sort not in ("int", "bool", "any"):
        raise Mistake(f"an index is an int, not {term.kind}.")
    return as_number(checked(term, INT))


def indexed(whole: Term, index: Term) -> Term:
    kind = whole.kind
    if kind.sort == "any":
        by_name = index.kind.sort in ("text", "any")
        whole = checked(whole, container("dict" if by_name else "list", ANY))
    if whole.kind.sort == "dict":
        missing = fault(
            f"a dict has no key {index.constant!r}"
            if index.constant is not VARIES
            else "a dict lacks a key"
        )
        return looked_up(whole, index, Term(missing, member_kind(whole.kind, index)))
    if whole.kind.sort not in ("list", "tuple", "text"):
        hint = " Read its fields as attributes." if kind.sort == "record" else ""
        raise Mistake(f"a value of type {kind.name} cannot be indexed.{hint}")
    return bound([whole, index], _at_position)


def _at_position(whole: Term, index: Term) -> Term:
    kind, at = whole.kind, _as_index(index).jq
    element = TEXT if kind.sort == "text" else kind.element or ANY
    if (
        kind.parts
        and type(index.constant) is int
        and -len(kind.parts) <= index.constant < len(kind.parts)
    ):
        element = kind.parts[index.constant]
    found = f"[explode[{at}]] | implode" if kind.sort == "text" else f".[{at}]"
    beyond = fault("an index is out of range")
    return solid(whole).piped(
        f"if {at} < length and {at} >= -length then {found} else {beyond} end", element
    )


def member_kind(mapping: Kind, key: Term) -> Kind:
    fields = mapping.fields
    if not fields or not isinstance(key.constant, str):
        return mapping.element or ANY
    if key.constant not in fields:
        raise Mistake(
            f'{mapping.name} has no key "{key.constant}". {suggestion(key.constant, fields)}'
        )
    return fields[key.constant].kind


def looked_up(mapping: Term, key: Term, otherwise: Term) -> Term:
    """`otherwise` is evaluated only if the key is missing, and gives the result its kind."""
    keys = mapping.kind.key or TEXT
    check_choice(keys, key)
    if key.kind.sort not in (keys.sort, "any"):
        raise Mistake(f"the keys of {mapping.kind.name} are of type {keys}, not {key.kind}.")
    is_number = key_from_text(mapping.kind) == "tonumber"

    def build(members: Term, name: Term) -> Term:
        text = unless_null(name, "tostring", TEXT).jq if is_number else name.jq
        has = f"has({text})"
        if name.kind.may_be_null:
            has = f'({text} | type) == "string" and {has}'
        return solid(members).piped(
            f"if {has} then .[{text}] else {otherwise.jq} end", otherwise.kind
        )

    return bound([mapping, key], build)


def sliced(whole: Term, start: Term, end: Term) -> Term:
    if whole.kind.sort not in ("list", "tuple", "text"):
        raise beyond_conditions(f"a slice of a value of type {whole.kind.name}")
    for each in (start, end):
        if each.kind.sort not in ("int", "bool", "none"):
            raise Mistake(f"a slice ends at an int, not {each.kind}.")
    kind = TEXT if whole.kind.sort == "text" else replace(whole.kind.solid, parts=None)
    return bound(
        [whole, as_number(start), as_number(end)],
        lambda it, a, b: solid(it).piped(f".[{a.jq}:{b.jq}]", kind),
    )
