"""The model as JSON data, and back, by the types of its fields.

A value that JSON lacks is a map with its class's name under `$type`, so a field's type can be
widened to a union later. A field that the data lacks takes its default.
"""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import timedelta
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints
from zoneinfo import ZoneInfo

from casehub.expr import Expression, compile_expression
from casehub.values import Json, show

_TYPE = "$type"


class UnknownData(Exception):
    """The data has a field, a class or a value that the model has no place for."""


class _Form(NamedTuple):
    """How a class that is no dataclass is stored: as the arguments that make one."""

    arguments: Callable[[Any], dict[str, Json]]
    make: Callable[..., Any]


def _expression(expression: Expression) -> dict[str, Json]:
    return {
        "source": expression.source,
        "panels": None if expression.panels is None else sorted(expression.panels),
        "variables": sorted(expression.variables),
        "label": expression.label,
    }


_FORMS: dict[type, _Form] = {
    Expression: _Form(_expression, compile_expression),
    timedelta: _Form(lambda span: {"microseconds": span // timedelta.resolution}, timedelta),
    ZoneInfo: _Form(lambda zone: {"key": zone.key}, ZoneInfo),
}


def to_data(value: Any) -> Json:
    kind: type = type(value)
    if kind in _FORMS:
        return {_TYPE: kind.__name__, **_FORMS[kind].arguments(value)}
    if dataclasses.is_dataclass(value):
        fields = {name: to_data(getattr(value, name)) for name in _field_types(kind)}
        return {_TYPE: kind.__name__, **fields}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: to_data(member) for key, member in value.items()}
    if isinstance(value, tuple | list):
        return [to_data(element) for element in value]
    if isinstance(value, str | int | float | NoneType):
        return value
    raise TypeError(f"A {kind.__name__} has no stored form.")


def from_data(data: Json, annotation: Any) -> Any:
    """`annotation` is the type of the value that `to_data` was given."""
    is_union = get_origin(annotation) in (Union, UnionType)
    for kind in get_args(annotation) if is_union else (annotation,):
        if _fits(data, kind):
            return _build(data, kind)
    raise UnknownData(f"the value {show(data)}")


def _fits(data: Json, annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    if kind is Any:
        return True
    if kind is Literal:
        return data in get_args(annotation)
    if kind in _FORMS or dataclasses.is_dataclass(kind):
        return isinstance(data, dict) and data.get(_TYPE) == kind.__name__
    if issubclass(kind, Enum):
        return any(data == member.value for member in kind)
    if kind is float:
        return type(data) in (int, float)
    return type(data) is {tuple: list, Mapping: dict}.get(kind, kind)


def _build(data: Json, annotation: Any) -> Any:
    kind: Any = get_origin(annotation) or annotation
    inner = get_args(annotation)
    if kind is tuple:
        types = inner[:1] * len(data) if inner[-1] is ... else inner
        return tuple(from_data(*pair) for pair in zip(data, types, strict=True))
    if kind in (Mapping, dict):
        return {key: from_data(member, inner[1]) for key, member in data.items()}
    if kind in _FORMS:
        return _FORMS[kind].make(**_untagged(data))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return _instance(kind, _untagged(data))
    return kind(data) if isinstance(kind, type) and issubclass(kind, Enum) else data


def _instance(kind: type, fields: dict[str, Json]) -> Any:
    types = _field_types(kind)
    if unknown := sorted(fields.keys() - types.keys()):
        raise UnknownData(f"the field {kind.__name__}.{unknown[0]}")
    return kind(**{name: from_data(value, types[name]) for name, value in fields.items()})


def _untagged(data: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in data.items() if name != _TYPE}


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}
