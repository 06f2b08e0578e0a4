"""A form at a terminal: the prompt for each field, and what a typed answer means."""

from casehub import InvalidInput
from casehub.cli.inputs.arguments import parse_value
from casehub.forms import Field, form_of
from casehub.values import Json, show

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_HINTS = {"boolean": "y/n", "integer": "whole number", "number": "number"}
_TYPED_AS_JSON = ("array", "object")


def fields_to_ask(schema: Json) -> list[Field]:
    """There are none where fields cannot be checked one by one. Such a form is asked as JSON."""
    form = form_of(schema)
    return [] if form.has_branches else form.members


def prompt_for(field: Field) -> str:
    hints = "; ".join(filter(None, [field.description, _what_to_type(field), _if_blank(field)]))
    return (field.title or field.key) + (f" ({hints})" if hints else "")


def read_answer(field: Field, typed: str) -> dict[str, Json]:
    """The data that this answer adds."""
    if typed:
        return {field.key: _value(field, typed)}
    return {field.key: field.default} if field.has_default else {}


def _what_to_type(field: Field) -> str:
    if field.type in _TYPED_AS_JSON:
        return "JSON, or words with commas between" if _lists_text(field) else "JSON"
    return " / ".join(map(_spelled, field.choices)) or field.format or _HINTS.get(field.type, "")


def _if_blank(field: Field) -> str:
    if field.has_default:
        return f"default {show(field.default)}"
    return "" if field.required else "optional"


def _value(field: Field, typed: str) -> Json:
    for choice in field.choices:
        if _spelled(choice) == typed:
            return choice
    if field.type == "string":
        return typed
    if field.type == "boolean":
        return _BOOLEANS.get(typed.lower(), typed)
    if _lists_text(field) and not typed.startswith("["):
        return [word.strip() for word in typed.split(",")]
    try:
        return parse_value(typed, "That")
    except InvalidInput:
        if field.type in _TYPED_AS_JSON:
            raise
        return typed  # Checking it against the form says what was wanted instead.


def _lists_text(field: Field) -> bool:
    return field.type == "array" and field.element.type == "string"


def _spelled(choice: Json) -> str:
    return choice if isinstance(choice, str) else show(choice)
