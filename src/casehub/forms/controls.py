"""The control for a single value: what kind it is, what it holds at first, and what that means."""

import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial

from casehub.case.model.panels import ABSENT
from casehub.forms import numbers, times
from casehub.forms.fields import Control, ControlKind, Group, Option, Typed
from casehub.forms.places import Place
from casehub.forms.problems import problem_with
from casehub.forms.readings import Reading, Unreadable
from casehub.forms.schema import Schema
from casehub.forms.words import label_of, told_apart
from casehub.values import Json, show

_LONGEST_LINE = 200
_FORMATS: dict[str, ControlKind] = {
    "date": "date",
    "time": "time",
    "duration": "duration",
    "email": "email",
    "password": "password",
}
_READERS: dict[ControlKind, Callable[[str], Reading]] = {
    "integer": numbers.read_integer,
    "number": numbers.read_number,
    "date": times.read_date,
    "time": times.read_clock,
    "zone": times.read_zone,
    "duration": times.read_duration,
    "email": Reading,
}
# Text that is blank, or ends in a line break, goes between quotes. Otherwise that would be dropped.
_NEEDS_QUOTES = re.compile(r'["\s]*|.*\n"*', re.DOTALL)
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,99}(\.[0-9]{1,99})?")


def scalar(schema: Schema, place: Place, typed: Typed) -> Control:
    kind = _kind(schema)
    blank_is_empty = isinstance(place.default, str) and place.when_blank is ABSENT
    initial = "" if blank_is_empty and place.preset == "" else _written(place.preset)
    control = _control(kind, place, typed, initial, ":secret" if kind == "password" else "")
    if kind in _READERS or schema.get("format") in ("uuid", "uri"):
        _read(control, place, lambda text: _READERS.get(kind, Reading)(text.strip()))
    else:
        _read(control, place, _read_text)
        if blank_is_empty and not control.text.strip() and not problem_with(schema, ""):
            control.value, control.problem = "", ""
    control.may_be_negative = kind in ("integer", "number") and _may_be_negative(schema)
    return _checked(control, schema)


def decimal(number: Schema, text: Schema, place: Place, typed: Typed) -> Control:
    """A number or text. Pydantic writes `Decimal` so, in some releases with a pattern."""
    control = _control("decimal", place, typed, _written_number_or_text(place.preset))
    control.may_be_negative = _may_be_negative(number)
    _read(control, place, _read_number_or_text)
    if control.problem or not control.text.strip():
        return control
    if not control.reading:
        return _checked(control, text)
    digits = f"{Decimal(str(control.value)):f}"
    nearest = float(digits) if isinstance(control.value, str) else control.value
    control.problem = problem_with(number, nearest) or (
        problem_with(text, digits) and "That has too many digits."
    )
    return control


def choice(values: list[tuple[Json, str]], place: Place, typed: Typed) -> Control:
    """`values` each come with their title, if they have one."""
    by_text = {_spelled(value): (value, title) for value, title in values}
    labels = told_apart(
        [title or label_of(value) for value, title in by_text.values()],
        [f"{title} {show(value, 200)}".lstrip() for value, title in by_text.values()],
    )
    preset = "" if place.preset is ABSENT else _spelled(place.preset)
    control = _control("choice", place, typed, preset if preset in by_text else "", ":is")
    control.options = [Option(*each) for each in zip(by_text, labels, strict=True)]
    if control.text not in by_text:
        control.text = ""
    _read(control, place, lambda text: Reading(by_text[text][0]))
    return control


def moment(schema: Schema, place: Place, typed: Typed) -> Group:
    when, zone = times.split_zone(place.preset) if isinstance(place.preset, str) else ("", "UTC")
    zone_place = Place(name=f"{place.name}:zone", label="Time zone", required=False)
    where = _control("zone", zone_place, typed, zone)
    _read(where, zone_place, lambda text: times.read_zone(text.strip()))
    control = _control("date-time", place, typed, when)
    read = partial(times.read_moment, zone=where.value or "")
    _read(control, place, lambda text: read(text.strip()))
    _checked(control, schema)
    if where.problem:
        control.reading = ""
    name = f"{place.name}:moment"
    return Group(
        name=name, **place.heading, kind="moment", fields=[control, where], value=control.value
    )


def _kind(schema: Schema) -> ControlKind:
    if schema.type != "string":
        return "integer" if schema.type == "integer" else "number"
    if kind := _FORMATS.get(schema.get("format")):
        return kind
    is_short = schema.get("maxLength", _LONGEST_LINE + 1) <= _LONGEST_LINE
    return "line" if is_short or schema.every("format") or schema.every("pattern") else "text"


def _control(
    kind: ControlKind, place: Place, typed: Typed, initial: str, suffix: str = ""
) -> Control:
    name = place.name + suffix
    return Control(name=name, **place.heading, kind=kind, text=typed.get(name, initial))


def _read(control: Control, place: Place, read: Callable[[str], Reading]) -> None:
    if not control.text.strip():
        control.value = place.when_blank
        if place.needs_answer:
            control.problem = "Choose one." if control.kind == "choice" else "Fill this in."
        return
    try:
        control.value, control.reading = read(control.text)
    except Unreadable as unreadable:
        control.problem, control.meanings = str(unreadable), unreadable.meanings


def _checked(control: Control, schema: Schema) -> Control:
    if control.text.strip() and not control.problem:
        control.problem = problem_with(schema, control.value)
    return control


def _read_text(text: str) -> Reading:
    """In a box for several lines, people press Enter from habit, and an id would get that too."""
    text = text.rstrip("\n")
    return Reading(text[1:-1] if _is_quoted(text) and _NEEDS_QUOTES.fullmatch(text) else text)


def _read_number_or_text(text: str) -> Reading:
    return Reading(text[1:-1]) if _is_quoted(text) else numbers.read_decimal(text)


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] == '"'


def _written(preset: Json) -> str:
    if isinstance(preset, str):
        return f'"{preset}"' if _NEEDS_QUOTES.fullmatch(preset) else preset
    return numbers.written(preset) if type(preset) in (int, float) else ""


def _written_number_or_text(preset: Json) -> str:
    if not isinstance(preset, str):
        return _written(preset)
    return numbers.written(Decimal(preset)) if _PLAIN_DECIMAL.fullmatch(preset) else f'"{preset}"'


def _spelled(value: Json) -> str:
    """In ASCII, which reaches the server as it left."""
    return json.dumps(value, sort_keys=True)


def _may_be_negative(schema: Schema) -> bool:
    bounds = [*schema.every("minimum"), *schema.every("exclusiveMinimum")]
    return all(bound < 0 for bound in bounds if not isinstance(bound, bool))
