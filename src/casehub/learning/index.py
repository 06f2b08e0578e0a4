"""Similar cases, found by one vectorised pass over each feature of all precedents of a kind."""

import re
from array import array
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from casehub.learning.precedent import Situation
from casehub.values import Json, fingerprint

Floats: TypeAlias = NDArray[np.float64]

PROBLEM = "(problem)"
"""Stands for the problem's text among the shares of a similarity."""

_LARGEST = 1e300
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")
_ABSENT, _NUMBER, _LIST = 0, 1, 2


class Match(NamedTuple):
    case_id: str
    similarity: float
    shares: dict[str, float]
    """Each feature's part of the similarity. They add up to it."""


class _Column:
    """One feature of every precedent. Rows where it is missing are padded when it is next used."""

    def __init__(self) -> None:
        self._kinds = array("i")
        """One of the three constants, or a code that equal values share."""
        self._numbers = array("d")
        """The number, or a list's length."""
        self._codes: dict[Hashable, int] = {}
        self._rows_with: dict[Hashable, array[int]] = {}
        self._counts = {_ABSENT: 0, _NUMBER: 0}
        self._low, self._high = _LARGEST, -_LARGEST

    def add(self, row: int, value: Json) -> None:
        self._pad(row)
        if is_number(value):
            kind, number = _NUMBER, value
            self._low, self._high = min(self._low, value), max(self._high, value)
            self._counts[_NUMBER] += 1
        elif type(value) is list:
            members = members_of(value)
            kind, number = _LIST, len(members)
            for member in members:
                self._rows_with.setdefault(member, array("q")).append(row)
        else:
            kind, number = self._codes.setdefault(key_of(value), len(self._codes) + _LIST + 1), 0
        self._kinds.append(kind)
        self._numbers.append(number)

    def compare(self, value: Json, rows: int) -> tuple[Floats, NDArray[np.bool_] | None]:
        """Each row's likeness to `value`, from 0 to 1; and which rows have any, if not all do."""
        self._pad(rows)
        kinds = np.frombuffer(self._kinds, dtype=np.intc)
        numbers = np.frombuffer(self._numbers, dtype=np.float64)
        if is_number(value):
            spread = max(self._high, value) - min(self._low, value)
            likeness: Floats = np.subtract(numbers, float(value))
            np.abs(likeness, out=likeness)
            likeness /= -(spread or 1)
            likeness += 1
            if self._counts[_NUMBER] < rows:
                likeness[kinds != _NUMBER] = 0
        elif type(value) is list:
            likeness = self._overlap(members_of(value), kinds == _LIST, numbers)
        else:
            likeness = (kinds == self._codes.get(key_of(value), -1)).astype(np.float64)
        return likeness, kinds != _ABSENT if self._counts[_ABSENT] else None

    def _overlap(self, members: set[Hashable], lists: NDArray[np.bool_], lengths: Floats) -> Floats:
        """What two lists share, over what they have between them."""
        if not members:
            return np.where(lists & (lengths == 0), 1.0, 0.0)
        shared: Floats = np.zeros(len(lengths))
        for member in members & self._rows_with.keys():
            shared[np.frombuffer(self._rows_with[member], dtype=np.int64)] += 1
        np.divide(shared, lengths + len(members) - shared, out=shared, where=lists)
        return shared

    def _pad(self, rows: int) -> None:
        if missing := rows - len(self._kinds):
            self._kinds.extend([_ABSENT] * missing)
            self._numbers.extend([0.0] * missing)
            self._counts[_ABSENT] += missing


class PrecedentIndex:
    """The precedents of one tenant, domain and case type."""

    def __init__(self, generation: int, *, with_problems: bool) -> None:
        self.generation = generation
        self.with_problems = with_problems
        self.position = 0
        """Of the last precedent that has been read."""
        self._case_ids: list[str] = []
        self._columns: dict[str, _Column] = {}
        self._problems = _Column()

    def add(self, case_id: str, situation: Situation) -> None:
        row = len(self._case_ids)
        self._case_ids.append(case_id)
        for name, value in situation.features.items():
            if name not in self._columns:
                self._columns[name] = _Column()
            self._columns[name].add(row, value)
        if self.with_problems:
            self._problems.add(row, words_of(situation.problem))

    def nearest(
        self,
        situation: Situation,
        weights: Mapping[str, float],
        *,
        count: int,
        least: float,
        problem_weight: float,
    ) -> list[Match]:
        """By the weighted mean over the features that both sides have. Among equals, the newest."""
        rows = len(self._case_ids)
        if not rows:
            return []
        parts: dict[str, Floats] = {}
        similarity = np.zeros(rows)
        in_common: float | Floats = 0.0
        for name, value in situation.features.items():
            if name in self._columns and (weight := weights[name]):
                parts[name], present = self._columns[name].compare(value, rows)
                if weight != 1:
                    parts[name] *= weight
                similarity += parts[name]
                in_common = in_common + (weight if present is None else present * weight)
        scale = (1 - problem_weight) / np.where(np.greater(in_common, 0), in_common, np.inf)
        similarity *= scale
        if problem_weight:
            wording = self._problems.compare(words_of(situation.problem), rows)[0] * problem_weight
            similarity += wording
        elif np.ndim(in_common) or not in_common:
            similarity[np.broadcast_to(scale == 0, rows)] = -1  # Nothing could be compared.

        matches = []
        for row in _best(similarity, count, least):
            factor = scale[row] if scale.ndim else scale
            shares = {name: round(float(part[row] * factor), 6) for name, part in parts.items()}
            if problem_weight:
                shares[PROBLEM] = round(float(wording[row]), 6)
            matches.append(Match(self._case_ids[row], round(float(similarity[row]), 6), shares))
        return matches


def _best(similarity: Floats, count: int, least: float) -> Iterable[int]:
    # The best of a sample bounds the best of all from below, which spares sorting most rows.
    sample = similarity[:: max(1, len(similarity) // (200 * count))]
    floor = np.partition(sample, -count)[-count] if len(sample) >= count else 0.0
    rows = np.flatnonzero(similarity >= max(floor, least - 1e-9))
    order = np.argsort(similarity[rows], kind="stable")[: -count - 1 : -1]
    return map(int, rows[order])


def is_number(value: Json) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST


def key_of(value: Json) -> Hashable:
    return value if type(value) in (str, int, float) else (fingerprint(value),)


def members_of(values: list[Json]) -> set[Hashable]:
    return set(map(key_of, values))


def words_of(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so there each character counts as a word."""
    return _WORD.findall(text.casefold())
