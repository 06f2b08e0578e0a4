"""A case's caption: its label and its fields. It never raises, whatever the data."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from casehub.case.model.panels import Panels
from casehub.case.model.reader import text_of
from casehub.definition import Definition
from casehub.errors import CasehubError
from casehub.expr import Expression, Path
from casehub.values import Json, storable

LONGEST_LABEL = 300
LONGEST_TEXT = 1000
LONGEST_LIST = 100

Scalar: TypeAlias = str | int | float | bool
FieldValue: TypeAlias = Scalar | list[Scalar] | None

_TOO_LARGE = 10**150
_RECALLED = ("memory", "precedents", "suggestion")


class Caption(NamedTuple):
    label: str | None
    fields: dict[str, FieldValue]


def caption_of(definition: Definition, panels: Panels) -> Caption:
    if not (definition.label or definition.fields):
        return Caption(None, {})
    own = _own(panels)
    fields = {name: _field(_value(each, own)) for name, each in definition.fields.items()}
    return Caption(case_label(definition, panels), fields)


def case_label(definition: Definition, panels: Panels) -> str | None:
    own = _own(panels)
    label = " ".join("".join(_inserted(part, own) for part in definition.label).split())
    return _cut(label, LONGEST_LABEL) or None


def may_differ(definition: Definition, before: Panels, after: Panels) -> bool:
    """Panels share what a write has left alone, so this takes no evaluation."""
    return any(
        _at(before, path) is not _at(after, path)
        for expression in definition.caption_expressions
        for path in expression.reads
    )


def scalars_in(value: FieldValue) -> list[Scalar]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_stored(text: str) -> str:
    """Text as a field holds it."""
    return _cut(text, LONGEST_TEXT)


def _own(panels: Panels) -> Panels:
    """What a case has recalled is others' data, and their erasure would not reach a copy here."""
    episodic = {key: value for key, value in panels["episodic"].items() if key not in _RECALLED}
    return {**panels, "episodic": episodic}


def _value(expression: Expression, panels: Panels) -> Json:
    try:
        return expression.value(panels)
    except CasehubError:
        return None


def _inserted(part: str | Expression, panels: Panels) -> str:
    value = part if isinstance(part, str) else _value(part, panels)
    try:
        return "" if value is None else text_of(value)
    except (ValueError, RecursionError):  # jq can make a value that JSON cannot spell.
        return ""


def _field(value: Json) -> FieldValue:
    if isinstance(value, list):
        return [each for each in map(_scalar, value[:LONGEST_LIST]) if each is not None]
    return _scalar(value)


def _scalar(value: Json) -> Scalar | None:
    if isinstance(value, str):
        return as_stored(value)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < _TOO_LARGE):
        return value
    return None


def _cut(text: str, longest: int) -> str:
    return storable(text if len(text) <= longest else text[: longest - 1] + "…")


def _at(value: Json, path: Path) -> Json:
    for key in path:
        if not isinstance(value, Mapping):
            break
        value = value.get(key)
    return value
