"""From a shelf's rows to a model. The same rows always give the same model."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

import msgspec
import numpy as np

from casehub.learning.index import Floats
from casehub.learning.learned.calibration import fit_ceiling, fit_weights
from casehub.learning.learned.columns import columns_for, features_of
from casehub.learning.learned.drift import last_change
from casehub.learning.learned.experts import Sample, fit_forest, fit_line
from casehub.learning.learned.forest import Forest, Ints
from casehub.learning.learned.model import Line, Model, by_chance, evidence, pooled
from casehub.learning.precedent import Precedent
from casehub.storage.tables.precedents import ShelfRow
from casehub.values import Json, fingerprint

_MOST_JUDGED = 10_000
_MOST_SOLUTIONS = 1000
_MOST_SOLUTIONS_OF_A_LINE = 50

_decode = msgspec.json.Decoder(Precedent).decode


def fit(names: Sequence[str], rows: Sequence[ShelfRow]) -> Model | None:
    """`rows` come oldest first. Those that teach something are the *lessons*."""
    change = last_change((row.confidence, row.agreed == 0) for row in rows)
    decoded = ((place, _decode(row.data)) for place, row in enumerate(rows) if row.data)
    lessons = {place: each for place, each in decoded if _teaches(each)}
    if not lessons:
        return None
    features = [features_of(each.features, each.problem, names) for each in lessons.values()]
    columns = columns_for(names, features)
    table = np.array([columns.row(each) for each in features])
    solutions, labels = _labels([each.solution for each in lessons.values()])
    current = sum(place >= change for place in lessons)
    judged = min(current, _MOST_JUDGED)

    fitted: list[tuple[Forest | Line, Floats]] = []
    for chosen in _samples(len(lessons), current):
        sample = Sample(chosen, table[chosen], labels[chosen], len(solutions) + 1, judged)
        latest: list[tuple[Forest | Line, Floats]] = [fit_forest(sample)]
        if len(solutions) <= _MOST_SOLUTIONS_OF_A_LINE:
            latest.append(fit_line(sample, list(columns.numbers.values())))
        fitted += latest
    experts, opinions = zip(*fitted, strict=True)

    usual = np.zeros(len(experts))
    usual[-len(latest) :] = 1 / len(latest)
    held_out, truth = evidence(opinions), labels[len(labels) - judged :]
    weights = fit_weights(held_out, truth, usual)
    forests = [(w, each) for w, each in zip(weights, experts, strict=True) if type(each) is Forest]
    return Model(
        case_ids=np.array([rows[place].case_id for place in lessons], dtype=np.bytes_),
        solutions=solutions,
        columns=columns,
        experts=list(experts),
        weights=weights,
        shown=max(reversed(forests), key=lambda pair: pair[0])[1],
        ceiling=fit_ceiling(pooled(held_out, weights), truth, by_chance(len(solutions))),
    )


def _teaches(precedent: Precedent) -> bool:
    return precedent.solution is not None and precedent.confidence > 0


def _labels(values: Sequence[Json]) -> tuple[list[Json], Ints]:
    """The commonest solutions, and each value's place among them, or else the next place."""
    keys = [fingerprint(value) for value in values]
    by_key = dict(zip(keys, values, strict=True))
    places = {key: at for at, (key, _) in enumerate(Counter(keys).most_common(_MOST_SOLUTIONS))}
    labels = np.array([places.get(key, len(places)) for key in keys], dtype=np.int32)
    return [by_key[key] for key in places], labels


def _samples(lessons: int, current: int) -> list[Ints]:
    """All lessons; and after a change, also those since, with a thin scatter of the older ones.

    The first lessons after a change are mostly corrections, which lie where the truth has moved.
    They outvote the scatter there, and elsewhere it keeps them from being taken for the rule.
    """
    everything, old = np.arange(lessons, dtype=np.int32), lessons - current
    if not (old and current):
        return [everything]
    scatter = np.linspace(0, old - 1, min(old, round(3 * sqrt(current))), dtype=np.int32)
    return [everything, np.append(scatter, everything[old:])]
