"""Features of any shape, as a row of numbers."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from casehub.learning.index import PROBLEM, Floats, is_number, key_of, members_of, words_of
from casehub.values import Json

_MOST_MARKS = 100
"""Of one feature. Rarer values get no column."""
_LARGEST = 1e30
"""Trees hold numbers in single precision."""
_MISSING, _MEMBER = "missing", "member"


@dataclass(frozen=True, slots=True)
class Columns:
    """A feature has a column for its number, if it is ever one, and one for each common *mark*:
    a value that is no number, a member of a list, or the fact that it is missing."""

    names: list[str]
    numbers: dict[str, int]
    marks: dict[tuple[str, Hashable], int]
    blank: Floats
    """The row before anything is filled in. A missing number is the median."""
    features: NDArray[np.intp]
    """For each column, its feature's place in `names`."""

    def row(self, features: Mapping[str, Json]) -> NDArray[np.float32]:
        row = self.blank.astype(np.float32)
        for name in self.names:
            value = features.get(name)
            if is_number(value) and name in self.numbers:
                row[self.numbers[name]] = _bounded(value)
            for mark in _marks(value):
                if (column := self.marks.get((name, mark))) is not None:
                    row[column] = 1
        return row

    def unfamiliar(self, features: Mapping[str, Json]) -> NDArray[np.bool_]:
        """For each of `names`, whether the precedents have nothing like this value."""
        return np.array([self._is_unfamiliar(name, features.get(name)) for name in self.names])

    def _is_unfamiliar(self, name: str, value: Json) -> bool:
        if is_number(value):
            return name not in self.numbers
        marks = list(_marks(value))
        return bool(marks) and all((name, mark) not in self.marks for mark in marks)


def columns_for(names: Sequence[str], precedents: Sequence[Mapping[str, Json]]) -> Columns:
    numbers: dict[str, int] = {}
    marks: dict[tuple[str, Hashable], int] = {}
    # A constant comes first, so that there is a column even where no feature has one.
    blank, features = [0.0], [0]
    for place, name in enumerate(names):
        values = [each.get(name) for each in precedents]
        if found := [_bounded(value) for value in values if is_number(value)]:
            numbers[name] = len(blank)
            blank.append(float(np.median(found)))
        counts = Counter(mark for value in values for mark in _marks(value))
        for mark, count in counts.most_common(_MOST_MARKS):
            if count > 1:
                marks[name, mark] = len(blank)
                blank.append(0.0)
        features += [place] * (len(blank) - len(features))
    return Columns(list(names), numbers, marks, np.array(blank), np.array(features))


def features_of(
    features: Mapping[str, Json], problem: str, names: Sequence[str]
) -> Mapping[str, Json]:
    """Where the problem counts, it is one more feature: the list of its words."""
    return {**features, PROBLEM: words_of(problem)} if PROBLEM in names else features


def _marks(value: Json) -> Iterable[Hashable]:
    if value is None:
        return [(_MISSING, None)]
    if type(value) is list:
        # In an order of their own, since that of a set differs from process to process.
        return [(_MEMBER, member) for member in sorted(members_of(value), key=repr)]
    return () if is_number(value) else [key_of(value)]


def _bounded(number: Json) -> float:
    return max(-_LARGEST, min(float(number), _LARGEST))
