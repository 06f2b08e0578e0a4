"""A quick first look at a large value: how large and how deep it is, and whether it is plain JSON.

Walking megabytes value by value takes seconds. This takes a thousand values of one kind at a time,
so that the loops run in C.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import countOf, indexOf
from typing import Any, NamedTuple

import msgspec

CONTAINERS = dict, list, tuple

_BATCH = 1000
_SURELY_STORABLE_BITS = 13_000
"""Somewhat under the 4,000 digits that an integer may have."""


class _Level(NamedTuple):
    """The members of some containers, which are all members of the level `above`."""

    containers: list[Any]
    members: Iterator[Any]
    depth: int
    above: "_Level | None"


class Survey:
    """It stops at the first excess, and passes over what is not of JSON's very own types."""

    def __init__(self, value: object, most_bytes: int, deepest: int) -> None:
        self.size = 0
        """Of its JSON, counted low."""
        self.too_deep_at: list[Any] | None = None
        self.is_plain = True
        """Nothing was met that would have to be converted or refused. Text is not looked into."""
        self._most_bytes = most_bytes
        pending = [_Level([], iter([value]), 0, None)]
        while pending and self.size <= most_bytes:
            level = pending[-1]
            if not (values := list(islice(level.members, _BATCH))):
                pending.pop()
            for kind, alike in _by_type(values):
                if kind not in CONTAINERS:
                    self._count_scalars(kind, alike)
                elif level.depth >= deepest:
                    self.too_deep_at = _path_to(alike[0], level)
                    return
                else:
                    pending.append(_Level(alike, self._open(kind, alike), level.depth + 1, level))

    def _count_scalars(self, kind: type, alike: list[Any]) -> None:
        if kind is str:
            self.size += sum(map(len, alike)) + 2 * len(alike)
        elif (
            kind in (bool, type(None))
            or (kind is int and max(map(int.bit_length, alike)) <= _SURELY_STORABLE_BITS)
            or (kind is float and all(map(math.isfinite, alike)))
        ):
            self.size += len(msgspec.json.encode(alike)) - len(alike) - 1
        else:
            self.is_plain = False

    def _open(self, kind: type, alike: list[Any]) -> Iterator[Any]:
        """Count the containers' punctuation and keys, and give their members."""
        lengths = list(map(len, alike))
        self.size += sum(lengths) * (2 if kind is dict else 1) + len(alike) + countOf(lengths, 0)
        if kind is not dict:
            return chain.from_iterable(alike)
        if self.size <= self._most_bytes:
            for key_kind, keys in _by_type(list(chain.from_iterable(alike))):
                self._count_scalars(key_kind, keys)
                self.is_plain &= key_kind is str
        return chain.from_iterable(map(dict.values, alike))


def _by_type(values: list[Any]) -> Iterable[tuple[type, list[Any]]]:
    kinds = dict.fromkeys(map(type, values))
    if len(kinds) == 1:
        return [(type(values[0]), values)]
    return [(kind, [each for each in values if type(each) is kind]) for kind in kinds]


def _path_to(member: object, level: _Level) -> list[Any]:
    path = []
    while level.above:
        step, member = _place_of(member, level.containers)
        path.append(step)
        level = level.above
    return path[::-1]


def _place_of(member: object, containers: list[Any]) -> tuple[Any, object]:
    """Its key or index, and the container that has it there."""
    for holder in containers:
        members = holder.values() if type(holder) is dict else holder
        if id(member) in map(id, members):
            position = indexOf(map(id, members), id(member))
            return list(holder)[position] if type(holder) is dict else position, holder
    raise RuntimeError("The value changed while it was being read.")
