"""A quick first look at a large value: how large and how deep it is, and whether it is plain JSON.

Walking megabytes value by value takes seconds. This takes a thousand values of one kind at a time,
so that the loops run in C.
"""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from operator import countOf, indexOf
from typing import Any, NamedTuple

import msgspec

CONTAINERS = dict, list, tuple
# Python refuses to read longer integers from text, so they could be stored but never loaded.
TOO_LARGE = 10**4000

_BATCH = 1000


class Misfit(NamedTuple):
    """A container that lies too deep, or a number that cannot be stored."""

    part: object
    path: list[Any]


class _Level(NamedTuple):
    """The members of some containers, which are all members of the level `above`."""

    containers: list[Any]
    members: Iterator[Any]
    depth: int
    above: "_Level | None"


class Survey:
    """It stops at the first excess or misfit, and passes over what is not of JSON's own types."""

    def __init__(self, value: object, most_bytes: int, deepest: int) -> None:
        self.size = 0
        """Of its JSON, counted low."""
        self.misfit: Misfit | None = None
        self.is_plain = True
        """Nothing was met that would have to be converted or refused. Text is not looked into."""
        self._most_bytes = most_bytes
        pending = [_Level([], iter([value]), 0, None)]
        while pending and self.size <= most_bytes:
            level = pending[-1]
            if not (values := list(islice(level.members, _BATCH))):
                pending.pop()
            for kind, alike in _by_type(values):
                if misfits := _misfits(kind, alike, room=deepest - level.depth):
                    self.misfit = Misfit(misfits[0], _path_to(misfits[0], level))
                    return
                if kind in CONTAINERS:
                    pending.append(_Level(alike, self._open(kind, alike), level.depth + 1, level))
                else:
                    self._count_scalars(kind, alike)

    def _count_scalars(self, kind: type, alike: list[Any]) -> None:
        if kind is str:
            self.size += sum(map(len, alike)) + 2 * len(alike)
        elif kind in (int, float, bool, type(None)):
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
                if key_kind is str:
                    self._count_scalars(str, keys)
                else:
                    self.is_plain = False
        return chain.from_iterable(map(dict.values, alike))


def _misfits(kind: type, alike: list[Any], room: int) -> list[Any]:
    if kind is float:
        return list(filterfalse(math.isfinite, alike))
    if kind is int and max(map(abs, alike)) >= TOO_LARGE:
        return [each for each in alike if abs(each) >= TOO_LARGE]
    return alike if kind in CONTAINERS and room < 1 else []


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
