"""A task's form on a page: a control for each field, and from what was typed back to data.

What no plain control can hold is asked for as JSON. The hub checks the data against the schema.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from casehub import InvalidInput, Limits, Task
from casehub.definition.datafile import parse_json
from casehub.definition.forms import form_for
from casehub.forms import Field, form_of
from casehub.values import Json, encode, same

Kind: TypeAlias = Literal["line", "text", "date", "email", "number", "choice", "json"]

_NUMBER = re.compile(r"([+-]?)([0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_LONGEST_LINE = 200
_SENT_AS_JSON = ("number", "choice", "json")


@dataclass(frozen=True, slots=True, kw_only=True)
class Control:
    name: str
    """In the page. It is made up, since browsers rewrite some characters in names."""
    key: str | None
    """In the data. None for a control that holds all of it."""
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
    controls: list[Control]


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
        controls = _controls(schema)
        if typed and (len(groups) == 1 or typed.get("outcome") in outcomes):
            controls = [replace(each, text=typed.get(each.name, "")) for each in controls]
        forms.append(Form(outcomes, controls))
    return forms


def data_of(task: Task, outcome: str | None, typed: Mapping[str, str], limits: Limits) -> Json:
    """A field that is left empty is left out."""
    data = {}
    for control in _controls(form_for(task.form, outcome)):
        if (text := typed.get(control.name, "")).strip():
            value = _value(control, text, limits)
            if control.key is None:
                return value
            data[control.key] = value
    return data


def _controls(schema: Json) -> list[Control]:
    form = form_of(schema)
    if form.asks_beyond_members:
        return [Control(name="data", key=None, label="Data", kind="json", hint="A JSON object.")]
    return [_control(f"field{number}", field) for number, field in enumerate(form.members)]


def _control(name: str, field: Field) -> Control:
    kind, default = _kind(field), field.default
    values = (field.choices or [True, False]) if kind == "choice" else []
    is_text = kind not in _SENT_AS_JSON and isinstance(default, str)
    return Control(
        name=name,
        key=field.key,
        label=field.title or _in_words(field.key),
        kind=kind,
        hint=field.description or ("As JSON." if kind == "json" else ""),
        required=field.required,
        choices=tuple((_json(each), _label(each)) for each in values),
        text=str(default) if is_text else "" if default is None else _json(default),
    )


def _kind(field: Field) -> Kind:
    if field.choices or field.type == "boolean":
        return "choice"
    if field.type in ("integer", "number"):
        return "number"
    if field.type != "string" and not field.takes_anything:
        return "json"
    if field.format in ("date", "email"):
        return "date" if field.format == "date" else "email"
    is_short = field.schema.get("maxLength", _LONGEST_LINE + 1) <= _LONGEST_LINE
    return "line" if is_short or field.format or "pattern" in field.schema else "text"


def _in_words(key: str) -> str:
    words = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda m: f" {m[0].lower()}", key).replace("_", " ")
    return words[:1].upper() + words[1:]


def _value(control: Control, text: str, limits: Limits) -> Json:
    if control.kind == "number":
        match = _NUMBER.fullmatch(text.strip())
        if not match or not (match[2] or match[3]):
            raise InvalidInput(
                f"{control.label} must be a number such as 1200.5, not {text!r:.80}."
            )
        sign, whole, fraction, exponent = match.groups("")
        text = f"{sign.strip('+')}{whole.lstrip('0') or 0}{fraction}{exponent}"
    return parse_json(text, control.label, limits) if control.kind in _SENT_AS_JSON else text


def _json(value: Json) -> str:
    return encode(value).decode()


def _label(value: Json) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value if isinstance(value, str) else _json(value)
