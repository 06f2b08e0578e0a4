"""What a fit hands back, and how it answers a new case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from casehub.learning.index import Floats, Match
from casehub.learning.learned.columns import Columns
from casehub.learning.learned.forest import Forest, Singles
from casehub.values import Json, copy

_LEAST_CHANCE = 0.005
"""Added to every probability before pooling, so that no one opinion can rule a solution out."""
_FARTHEST = 5
"""In standard deviations. A straight line is not followed beyond the precedents."""


class Advice(NamedTuple):
    solution: Json
    confidence: float
    matches: list[Match]


@dataclass(frozen=True, slots=True)
class Scale:
    centres: Singles
    spreads: Singles

    def of(self, rows: Singles) -> Singles:
        return np.clip((rows - self.centres) / self.spreads, -_FARTHEST, _FARTHEST)


@dataclass(frozen=True, slots=True)
class Line:
    """A logistic regression. It sees the smooth trends that a forest needs many precedents for."""

    scale: Scale
    slopes: Floats
    intercepts: Floats

    def chances(self, rows: Singles) -> Floats:
        return softmax(self.scale.of(rows) @ self.slopes.T + self.intercepts)


@dataclass(frozen=True, slots=True)
class Ceiling:
    """The most that may be claimed at each probability, by how often held-out precedents that
    were at least as sure proved right."""

    probabilities: Floats
    ceilings: Floats

    def confidence(self, probability: float) -> float:
        ceiling = float(np.interp(probability, self.probabilities, self.ceilings))
        # A trace of the excess stays, so that surer cases still rank higher.
        return min(probability, ceiling) + max(probability - ceiling, 0) / 100


@dataclass(frozen=True, slots=True)
class Model:
    case_ids: NDArray[np.bytes_]
    solutions: list[Json]
    """The commonest first. The experts know one more, which stands for all that are rarer."""
    columns: Columns
    experts: list[Forest | Line]
    weights: Floats
    shown: Forest
    """The forest with the greatest weight."""
    ceiling: Ceiling

    def advise(self, features: Mapping[str, Json], count: int) -> Advice:
        row, names = self.columns.row(features), self.columns.names
        paths = self.shown.paths(row)
        opinions = [self._opinion(expert, row, paths[-1]) for expert in self.experts]
        chances = pooled(evidence(opinions), self.weights)[:-1]
        best = int(chances.argmax())
        reasons = self.shown.reasons(paths, self.columns.features, len(names))

        # Held-out precedents say nothing of a case that lacks what they all had.
        confidence = self.ceiling.confidence(float(chances[best]))
        unfounded = float(reasons.mean(axis=0) @ self.columns.unfamiliar(features))
        confidence -= unfounded * max(confidence - by_chance(len(self.solutions)), 0)

        matches = [
            Match(
                self.case_ids[lesson].decode(),
                round(float(weights.sum()), 6),
                dict(zip(names, (weights @ reasons).round(6).tolist(), strict=True)),
            )
            for lesson, weights in self.shown.nearest(paths[-1], count)
        ]
        return Advice(copy(self.solutions[best]), round(confidence, 6), matches)

    def _opinion(self, expert: Forest | Line, row: Singles, shown: NDArray[np.int32]) -> Floats:
        if isinstance(expert, Line):
            return expert.chances(row)
        leaves = shown if expert is self.shown else expert.paths(row)[-1]
        return expert.vote(leaves, len(self.solutions) + 1)


def by_chance(solutions: int) -> float:
    return 1 / max(solutions, 2)


def evidence(opinions: Sequence[Floats]) -> Floats:
    """The experts' opinions in the form in which they are added. The last axis is theirs."""
    stacked = np.stack(opinions, axis=-1)
    return np.asarray(np.log(stacked + _LEAST_CHANCE / stacked.shape[-2]))


def pooled(evidence: Floats, weights: Floats) -> Floats:
    return softmax(evidence @ weights)


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
