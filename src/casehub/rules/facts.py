"""Fact types, read from dataclasses, and what fits them.

Only what both engines hold exactly is let in, so a policy means the same in either.
"""

import dataclasses
import math
import sys
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from casehub import InvalidInput
from casehub.values import Json

Fact: TypeAlias = dict[str, Json]

_KINDS = {
    str: "text without NUL",
    int: "a whole number of at most 64 bits",
    float: "a number that a 64-bit float holds",
    bool: "true or false",
}


class FactMismatch(Exception):
    """A value that does not fit. Whoever catches it knows where the fact came from."""

    def __init__(self, path: tuple[str | int, ...], value: object, expected: str) -> None:
        self.path = path
        self.value = value
        self.expected = expected


@dataclass(frozen=True, slots=True)
class Field:
    """An `optional` field may be null or absent, and then it is `default`."""

    name: str
    kind: type
    many: bool
    optional: bool
    default: Json

    def fit(self, value: Any) -> Json:
        if value is None and self.optional:
            if self.default is None:
                return None
            value = self.default
        if not self.many:
            return self._scalar(value)
        if not isinstance(value, list):
            raise FactMismatch((self.name,), value, "a list")
        return [self._scalar(element, index) for index, element in enumerate(value)]

    def _scalar(self, value: Any, *index: int) -> Json:
        given = type(value)
        if self.kind is str:
            fits = given is str and "\0" not in value
        elif self.kind is bool:
            fits = given is bool
        elif given is not int and not (given is float and math.isfinite(value)):
            fits = False
        elif self.kind is int:
            fits = value == int(value) and -(2**63) <= value < 2**63
        else:
            fits = abs(value) <= sys.float_info.max and value == float(value)
        if not fits:
            raise FactMismatch((self.name, *index), value, _KINDS[self.kind])
        return self.kind(value)


@dataclass(frozen=True, slots=True)
class FactType:
    name: str
    fields: tuple[Field, ...]

    @classmethod
    def of(cls, declared: type) -> "FactType":
        if not (isinstance(declared, type) and dataclasses.is_dataclass(declared)):
            raise InvalidInput(f"A fact type is a dataclass, not {declared!r}.")
        hints = typing.get_type_hints(declared)
        name = declared.__name__
        fields = [_field(name, field, hints[field.name]) for field in dataclasses.fields(declared)]
        return cls(name, tuple(fields))

    def fit(self, value: object) -> Fact:
        """A copy of just the fields that this type names."""
        if not isinstance(value, Mapping):
            raise FactMismatch((), value, "an object")
        return {field.name: field.fit(value.get(field.name)) for field in self.fields}


def _field(owner: str, declared: dataclasses.Field[Any], hint: Any) -> Field:
    where = f"{owner}.{declared.name}"
    if not where.isascii():
        raise InvalidInput(f"{where} needs a name in ASCII, for the rule languages' sake.")
    kind, nullable, many = hint, False, False
    arguments = typing.get_args(hint)
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        others = [argument for argument in arguments if argument is not types.NoneType]
        kind, nullable = (others[0] if len(others) == 1 else hint), True
    elif typing.get_origin(hint) is list:
        kind, many = arguments[0], True
    if kind not in _KINDS:
        raise InvalidInput(
            f"{where} is {hint}, but a fact's field is str, int, float or bool: plain, with "
            '"| None", or in a list. Make nested data into facts of its own.'
        )
    default = None
    if declared.default_factory is not dataclasses.MISSING:
        default = declared.default_factory()
    elif declared.default is not dataclasses.MISSING:
        default = declared.default
    field = Field(declared.name, kind, many, nullable or default is not None, default)
    try:
        if default is not None:
            field.fit(default)
    except FactMismatch as misfit:
        raise InvalidInput(f"The default of {where} must be {misfit.expected}.") from None
    return field
