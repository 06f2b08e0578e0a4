"""From a task's JSON Schema to fields that a person fills in, and from those back to data.

What no plain field can hold is asked for as JSON. The hub checks the data against the schema.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from casehub import InvalidInput, Limits, Task
from casehub.definition.datafile import parse_json
from casehub.definition.forms import form_for
from casehub.values import Json, encode, same

Kind: TypeAlias = Literal["line", "text", "date", "email", "number", "choice", "json"]

_NUMBER = re.compile(r"([+-]?)([0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_LONGEST_LINE = 200
_SENT_AS_JSON = ("number", "choice", "json")


@dataclass(frozen=True, slots=True, kw_only=True)
class Field:
    name: str
    """In the page. It is made up, since browsers rewrite some characters in names."""
    key: str | None
    """In the data. None for a field that holds all of it."""
    label: str
    kind: Kind
    hint: str = ""
    required: bool = False
    choices: tuple[tuple[str, str], ...] = ()
    """Each as its JSON and its label."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class Form:
    outcomes: list[str]
    fields: list[Field]


def forms_of(task: Task, typed: Mapping[str, str] | None = None) -> list[Form]:
    """One for each group of outcomes that ask the same. `typed` is an answer that was refused."""
    groups: list[tuple[Json, list[str]]] = (
        [] if task.outcomes else [(form_for(task.form, None), [])]
    )
    for outcome in task.outcomes:
        schema = form_for(task.form, outcome)
        if alike := next((outcomes for other, outcomes in groups if same(other, schema)), None):
            alike.append(outcome)
        else:
            groups.append((schema, [outcome]))
    forms = []
    for schema, outcomes in groups:
        fields = _fields(schema)
        if typed and (len(groups) == 1 or typed.get("outcome") in outcomes):
            fields = [replace(field, text=typed.get(field.name, "")) for field in fields]
        forms.append(Form(outcomes, fields))
    return forms


def data_of(task: Task, outcome: str | None, typed: Mapping[str, str], limits: Limits) -> Json:
    """A field that is left empty is left out."""
    data = {}
    for field in _fields(form_for(task.form, outcome)):
        if (text := typed.get(field.name, "")).strip():
            value = _value(field, text, limits)
            if field.key is None:
                return value
            data[field.key] = value
    return data


def _fields(schema: Json) -> list[Field]:
    schema = _resolved(schema, schema)
    properties, required = schema.get("properties", {}), schema.get("required", [])
    is_composed = any(keyword in schema for keyword in ("allOf", "anyOf", "oneOf", "if", "$ref"))
    if is_composed and _asks_beyond(schema, set(properties)):
        return [Field(name="data", key=None, label="Data", kind="json", hint="A JSON object.")]
    return [
        _field(f"field{number}", key, _resolved(properties.get(key), schema), key in required)
        for number, key in enumerate(dict.fromkeys([*properties, *required]))
    ]


def _asks_beyond(schema: Json, known: set[str]) -> bool:
    """Whether some branch of the schema may want a key that has no field."""
    if not isinstance(schema, dict):
        return False
    branches = [each for word in ("allOf", "anyOf", "oneOf") for each in schema.get(word, [])]
    branches += [schema.get("then"), schema.get("else")]
    named = {*schema.get("properties", {}), *schema.get("required", [])}
    return "$ref" in schema or bool(named - known) or any(_asks_beyond(b, known) for b in branches)


def _resolved(schema: Json, root: Json) -> dict[str, Json]:
    if not isinstance(schema, dict):
        return {}
    target = root.get("$defs", {}).get(schema.get("$ref", "").removeprefix("#/$defs/"))
    if not isinstance(target, dict):
        return schema
    return {**target, **{word: value for word, value in schema.items() if word != "$ref"}}


def _field(name: str, key: str, schema: dict[str, Json], required: bool) -> Field:
    kind = _kind(schema)
    values = schema.get("enum") or ([schema["const"]] if "const" in schema else [True, False])
    default = schema.get("default")
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda m: f" {m[0].lower()}", key).replace("_", " ")
    is_text = kind in ("line", "text", "date", "email") and isinstance(default, str)
    return Field(
        name=name,
        key=key,
        label=schema.get("title") or words[:1].upper() + words[1:],
        kind=kind,
        hint=schema.get("description") or ("As JSON." if kind == "json" else ""),
        required=required,
        choices=tuple((_json(each), _label(each)) for each in values) if kind == "choice" else (),
        text=str(default) if is_text else "" if default is None else _json(default),
    )


def _kind(schema: dict[str, Json]) -> Kind:
    stated = schema.get("type", [])
    types = [each for each in ([stated] if isinstance(stated, str) else stated) if each != "null"]
    if schema.get("enum") or "const" in schema or types == ["boolean"]:
        return "choice"
    if types in (["integer"], ["number"]):
        return "number"
    if types != ["string"] and schema.keys() - {"title", "description"}:
        return "json"
    if schema.get("format") in ("date", "email"):
        return "date" if schema["format"] == "date" else "email"
    is_short = schema.get("maxLength", _LONGEST_LINE + 1) <= _LONGEST_LINE
    return "line" if is_short or "pattern" in schema or "format" in schema else "text"


def _value(field: Field, text: str, limits: Limits) -> Json:
    if field.kind == "number":
        match = _NUMBER.fullmatch(text.strip())
        if not match or not (match[2] or match[3]):
            raise InvalidInput(f"{field.label} must be a number such as 1200.5, not {text!r:.80}.")
        sign, whole, fraction, exponent = match.groups("")
        text = f"{sign.strip('+')}{whole.lstrip('0') or 0}{fraction}{exponent}"
    return parse_json(text, field.label, limits) if field.kind in _SENT_AS_JSON else text


def _json(value: Json) -> str:
    return encode(value).decode()


def _label(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value if isinstance(value, str) else _json(value)
