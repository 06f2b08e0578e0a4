"""What is wrong with one field's value, in words for whoever typed it.

The same validator as at completion decides. It is asked only about the field's own keywords, since
the fields inside it have been checked by then.
"""

from collections.abc import Mapping

from casehub.definition.report import listing
from casehub.forms.numbers import spoken
from casehub.forms.samples import sample_of
from casehub.forms.schema import Schema
from casehub.forms.words import label_of
from casehub.values import Json

_NOT_ALLOWED = "This is not allowed here."
_DEMANDS = {
    "minimum": "Enter {} or more.",
    "maximum": "Enter {} or less.",
    "exclusiveMinimum": "Enter more than {}.",
    "exclusiveMaximum": "Enter less than {}.",
    "multipleOf": "Enter a multiple of {}.",
    "minLength": "Use at least {} characters.",
    "maxLength": "Use at most {} characters.",
    "minItems": "Give at least {}.",
    "maxItems": "Give at most {}.",
    "minProperties": "Fill in at least {} of these.",
    "maxProperties": "Fill in at most {} of these.",
}
_SENTENCES = {
    "uniqueItems": "Two of these are the same.",
    **dict.fromkeys(("contains", "minContains"), "One that is needed is not among these."),
    "maxContains": "There are too many of one kind.",
    "not": _NOT_ALLOWED,
}
_FORMATS = {
    "email": "Enter an email address, such as name@example.org.",
    "uuid": "Enter a UUID, such as 123e4567-e89b-12d3-a456-426614174000.",
}
_OWN = frozenset({*_DEMANDS, *_SENTENCES, "pattern", "format"})


def problem_with(schema: Schema, value: Json, labels: Mapping[str, str] | None = None) -> str:
    """Or "" if there is none. `labels` are those of an object's members."""
    for part in schema.parts:
        own = {word: rule for word, rule in part.items() if word in _OWN}
        if own and (keyword := schema.document.broken_keyword(own, value)):
            return _sentence(schema, own, keyword, value)
    for part, keyword in schema.forks:
        if not schema.document.fits({keyword: part[keyword]}, value):
            return _choose_among(schema, part[keyword], keyword, labels or {})
    return ""


def _sentence(schema: Schema, part: dict[str, Json], keyword: str, value: Json) -> str:
    if keyword == "pattern":
        return _write_like(schema, [part[keyword]])
    if keyword == "format":
        return _FORMATS.get(part[keyword], _NOT_ALLOWED)
    if keyword not in _DEMANDS:
        return _SENTENCES.get(keyword, _NOT_ALLOWED)
    # In draft 4, a bound is made exclusive by a flag beside it.
    exclusive = f"exclusive{keyword.capitalize()}"
    demand = _DEMANDS[exclusive if part.get(exclusive) is True else keyword]
    so_far = f" This has {spoken(len(value))}." if keyword.endswith("Length") else ""
    return demand.format(spoken(part[keyword])) + so_far


def _write_like(schema: Schema, patterns: list[str]) -> str:
    for pattern in patterns:
        for example in (*schema.get("examples", ()), sample_of(pattern)):
            if example and schema.document.fits({"type": "string", "pattern": pattern}, example):
                return f"Write it like {label_of(example)}."
    return "This is not written in the way that is needed."


def _choose_among(
    schema: Schema, forks: list[Json], keyword: str, labels: Mapping[str, str]
) -> str:
    branches = [Schema(schema.document).meeting(each) for each in forks]
    if patterns := [pattern for each in branches for pattern in each.every("pattern")]:
        return _write_like(schema, patterns)
    if not all(each.required for each in branches):
        return _NOT_ALLOWED
    sets = (" with ".join(labels.get(key, key) for key in each.required) for each in branches)
    return f"Fill in {listing(sets)}" + (", and only one of them." if keyword == "oneOf" else ".")
