"""How well each memory answers a question: by its words, its meaning, and its neighbours.

Word statistics come from the candidates alone. A database's own BM25 counts over the whole table,
so its cost grows with the table, and one tenant's memories would move another's scores.
"""

import heapq
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

# BM25's usual settings for short passages.
_SATURATION = 0.9
_LENGTH_PENALTY = 0.4

# A fact is often spread over memories stored together, such as a question and its answer. More
# weight than this hurts where the order of memories means nothing.
_NEIGHBOUR_WEIGHT = 0.3
_NEIGHBOURS = 2


class Candidate(NamedTuple):
    """A memory that passes the query's filters. `scope` stands for its entity."""

    scope: Hashable
    created_at: int
    id: int
    length: int


def rank(
    candidates: Iterable[Candidate],
    occurrences: Iterable[Mapping[int, int]],
    similarities: Mapping[int, float] | None,
    limit: int,
) -> dict[int, float]:
    """The best ids with their scores from 0 to 1, best first, and newest first among equals.

    `occurrences` has, for each term, how often each memory holds it. Without `similarities`, a
    memory that holds no term is no answer.
    """
    in_order = sorted(candidates)
    scores = _bm25({each.id: each.length for each in in_order}, occurrences)
    best = max(scores.values(), default=1.0)
    scores = {id: score / best for id, score in scores.items()}
    if similarities is not None:
        meaning = _scaled(similarities)
        scores = {
            each.id: (scores.get(each.id, 0.0) + meaning.get(each.id, 0.0)) / 2 for each in in_order
        }
    ranked = (
        (_with_neighbours(at, in_order, scores), each.created_at, each.id)
        for at, each in enumerate(in_order)
        if each.id in scores
    )
    return {id: score for score, _, id in heapq.nlargest(limit, ranked)}


def _bm25(lengths: Mapping[int, int], occurrences: Iterable[Mapping[int, int]]) -> dict[int, float]:
    scores: dict[int, float] = {}
    if not lengths:
        return scores
    average = sum(lengths.values()) / len(lengths)
    for of_term in occurrences:
        holders = of_term.keys() & lengths.keys()
        rarity = math.log(1 + (len(lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
        for id in holders:
            norm = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths[id] / average)
            scores[id] = scores.get(id, 0.0) + rarity * of_term[id] / (of_term[id] + norm)
    return scores


def _scaled(scores: Mapping[int, float]) -> dict[int, float]:
    low, high = min(scores.values(), default=0.0), max(scores.values(), default=0.0)
    return {id: (score - low) / (high - low) if high > low else 1.0 for id, score in scores.items()}


def _with_neighbours(at: int, in_order: Sequence[Candidate], scores: Mapping[int, float]) -> float:
    own = in_order[at]
    around = in_order[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
    neighbours = [
        scores.get(each.id, 0.0) for each in around if each is not own and each.scope == own.scope
    ]
    lift = _NEIGHBOUR_WEIGHT * max(neighbours, default=0.0)
    return (scores[own.id] + lift) / (1 + _NEIGHBOUR_WEIGHT)
