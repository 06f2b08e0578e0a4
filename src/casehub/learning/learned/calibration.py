"""From the experts' opinions of held-out precedents: their weights, and how sure they may be."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaincinv

from casehub.learning.index import Floats
from casehub.learning.learned.forest import Ints
from casehub.learning.learned.model import Ceiling, pooled

_RISK = 0.2
_SUPPOSED_WRONG = 1
"""Beyond those seen, which matters only while there are few. With the two, a ceiling of 0.95 takes
about 60 right answers and no wrong one."""


def fit_weights(evidence: Floats, labels: Ints, usual: Floats) -> Floats:
    """Those that make the true solutions likeliest. With few precedents they stay near `usual`."""
    rows = np.arange(len(labels))

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        chances, apart = pooled(evidence, weights), weights - usual
        loss = -np.log(chances[rows, labels] + 1e-300).sum() + 2 * apart @ apart
        chances[rows, labels] -= 1
        return loss, np.tensordot(chances, evidence, 2) + 4 * apart

    found = minimize(loss_and_slope, usual, jac=True, bounds=[(0, None)] * len(usual))
    return np.asarray(found.x)


def fit_ceiling(chances: Floats, labels: Ints, least: float) -> Ceiling:
    """For each probability, the Clopper-Pearson lower bound on how often those that reach it, or
    any lower one, are right."""
    sureness = chances.max(axis=1)
    order = np.argsort(sureness, kind="stable")
    is_right = (chances.argmax(axis=1) == labels)[order]
    probabilities, firsts = np.unique(sureness[order], return_index=True)
    right, asked = np.cumsum(is_right[::-1])[::-1][firsts], len(labels) - firsts
    wrong = asked - right + _SUPPOSED_WRONG
    bounds = np.nan_to_num(betaincinv(right, wrong + 1, _RISK)) * (right > 0)
    return Ceiling(np.append(0.0, probabilities), np.maximum.accumulate(np.append(least, bounds)))
