"""jq's order of values: null, false, true, numbers, text, lists, objects."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from casehub.budget.meter import CHARACTERS, METER, spend
from casehub.values import Json

Key: TypeAlias = tuple[Any, ...]

_NULL, _FALSE, _TRUE, _NAN, _NUMBER, _TEXT, _LIST, _OBJECT = range(8)


def compare(one: Json, other: Json) -> int:
    """Below, at or above zero. It looks no further than the first difference."""
    kind = type(one)
    if one is other:
        return 0
    if kind is not type(other) or (kind is not list and kind is not dict):
        left, right = _outline(one), _outline(other)
        return (left > right) - (left < right)
    if kind is dict:
        spend(6 + 2 * (len(one) + len(other)) + sum(map(len, one)) // CHARACTERS)
        keys, others = sorted(one), sorted(other)
        if keys != others:
            return -1 if keys < others else 1
        one, other = [one[key] for key in keys], [other[key] for key in keys]
    for left, right in zip(one, other, strict=False):
        spend(4)
        if order := compare(left, right):
            return order
    return len(one) - len(other)


def sort_keys(values: Sequence[Json]) -> list[Key]:
    """Keys that Python orders as jq does the values. One sort of them is paid for."""
    before = METER.left
    spend(2 * len(values))
    keys = list(map(_key, values))
    spend((before - METER.left) * len(values).bit_length() // 6)
    return keys


def _key(value: Json) -> Key:
    if type(value) is list:
        spend(4 + 2 * len(value))
        return _LIST, *map(_key, value)
    if type(value) is dict:
        spend(6 + 3 * len(value) + sum(map(len, value)) // CHARACTERS)
        names = sorted(value)
        return _OBJECT, tuple(names), *[_key(value[name]) for name in names]
    return _outline(value)


def _outline(value: Json) -> Key:
    """The whole key of a scalar, and the beginning of any other."""
    kind = type(value)
    if kind is str:
        if len(value) > CHARACTERS:
            spend(len(value) // (8 * CHARACTERS))
        return _TEXT, value
    if kind is int or kind is float:
        return (_NUMBER, value) if value == value else (_NAN,)
    if kind is bool:
        return (_TRUE if value else _FALSE,)
    return (_NULL if value is None else _LIST if kind is list else _OBJECT,)
