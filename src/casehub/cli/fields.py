"""A form's fields: how each is asked for, and what a typed answer means."""

from dataclasses import dataclass

from casehub import InvalidInput
from casehub.cli.inputs.arguments import parse_value
from casehub.values import Json, show

_BOOLEANS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_HINTS = {"boolean": "y/n", "integer": "whole number", "number": "number"}
_DEEPEST_REFERENCE = 20


@dataclass(frozen=True)
class Field:
    name: str
    schema: dict[str, Json]
    required: bool
    form: Json
    """A form of this field alone, to check an answer by."""

    @property
    def prompt(self) -> str:
        schema = self.schema
        choices = " / ".join(_spelled(choice) for choice in schema.get("enum", ()))
        kind = choices or schema.get("format") or _HINTS.get(self._type)
        if self._type in ("array", "object"):
            kind = "JSON, or words with commas between" if self._lists_text else "JSON"
        absent = f"default {show(schema['default'])}" if "default" in schema else "optional"
        if self.required and "default" not in schema:
            absent = ""
        hints = "; ".join(filter(None, [schema.get("description"), kind, absent]))
        return f"{schema.get('title', self.name)}" + (f" ({hints})" if hints else "")

    def read(self, typed: str) -> dict[str, Json]:
        """The data that this answer adds."""
        if typed:
            return {self.name: self._value(typed)}
        return {self.name: self.schema["default"]} if "default" in self.schema else {}

    def _value(self, typed: str) -> Json:
        for choice in self.schema.get("enum", ()):
            if _spelled(choice) == typed:
                return choice
        if self._type == "string":
            return typed
        if self._type == "boolean":
            return _BOOLEANS.get(typed.lower(), typed)
        if self._lists_text and not typed.startswith("["):
            return [word.strip() for word in typed.split(",")]
        try:
            return parse_value(typed, "That")
        except InvalidInput:
            if self._type in ("array", "object"):
                raise
            return typed  # Checking it against the form says what was wanted instead.

    @property
    def _type(self) -> str:
        stated = self.schema.get("type", "")
        kinds = [stated] if isinstance(stated, str) else [k for k in stated if k != "null"]
        return kinds[0] if len(kinds) == 1 else ""

    @property
    def _lists_text(self) -> bool:
        items = self.schema.get("items")
        return self._type == "array" and isinstance(items, dict) and items.get("type") == "string"


def fields_of(form: Json) -> list[Field]:
    """None for a form that does not list its fields plainly, which is then asked for as JSON."""
    form = form if isinstance(form, dict) else {}
    schema = _resolved(form, form)
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not schema.keys().isdisjoint(("allOf", "anyOf", "oneOf", "if")):
        return []
    shared = {key: form[key] for key in ("$schema", "$defs", "definitions") if key in form}
    fields = []
    for name in dict.fromkeys([*properties, *required]):
        field = _resolved(properties.get(name), form)
        alone = {"type": "object", "properties": {name: field}, **shared}
        if name in required:
            alone["required"] = [name]
        fields.append(Field(name, field, name in required, alone))
    return fields


def _resolved(schema: Json, root: Json) -> dict[str, Json]:
    """With what its `$ref` points to, which the loader has made sure is in the same form."""
    resolved = dict(schema) if isinstance(schema, dict) else {}
    for _ in range(_DEEPEST_REFERENCE):
        reference = resolved.pop("$ref", "")
        if not reference.startswith("#/"):
            break
        target = root
        for key in reference[2:].split("/"):
            key = key.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, dict) else None
        resolved = {**target, **resolved} if isinstance(target, dict) else resolved
    return resolved


def _spelled(choice: Json) -> str:
    return choice if isinstance(choice, str) else show(choice)
