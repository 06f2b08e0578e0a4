"""Fitting a forest and a line, each with its opinion of precedents that it was not shown."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from casehub.learning.index import Floats
from casehub.learning.learned.forest import Forest, Ints, Lists, Singles
from casehub.learning.learned.model import Line, Scale

_LEAST_TREES, _MOST_TREES = 20, 200
"""Between them, there are two for each precedent."""
_LEAF = 3
_MOST_DRAWS = 10_000
"""For one tree. It bounds the time of a fit, and keeps a tree's nodes within 16 bits."""
_NEWEST = 10
_FOLDS = 5
_NEVER = -30.0
"""The score of a solution that a line has not seen."""


class Sample(NamedTuple):
    """What an expert learns from. Its last `judged` precedents are those that it is judged on."""

    lessons: Ints
    rows: Singles
    labels: Ints
    solutions: int
    judged: int


def fit_forest(sample: Sample) -> tuple[Forest, Floats]:
    """A precedent is judged by the trees that did not draw it."""
    chance, size = np.random.default_rng(0), len(sample.labels)
    judged = slice(size - sample.judged, size)
    opinions = np.full((sample.judged, sample.solutions), 1e-9)
    trees, leaves, votes = [], [], []
    for seed in range(max(_LEAST_TREES, min(2 * size, _MOST_TREES))):
        draws = np.bincount(chance.integers(size, size=min(size, _MOST_DRAWS)), minlength=size)
        drawn, unseen = draws > 0, draws[judged] == 0
        grown = DecisionTreeClassifier(
            max_features="sqrt", min_samples_leaf=_LEAF, criterion="entropy", random_state=seed
        ).fit(sample.rows[drawn], sample.labels[drawn], draws[drawn], check_input=False)
        leaf = grown.tree_.apply(sample.rows)
        vote = _votes(leaf[drawn], sample.labels[drawn], draws[drawn], grown.tree_, sample)
        opinions[unseen] += vote[leaf[judged][unseen]].toarray()
        trees.append(_nodes(grown.tree_))
        leaves.append(leaf.astype(np.uint16))
        votes.append(vote)
    forest = _flattened(trees, leaves, votes, sample.lessons)
    return forest, opinions / opinions.sum(axis=1, keepdims=True)


def _votes(leaves: Ints, labels: Ints, draws: Any, tree: Any, sample: Sample) -> Any:
    """By node and solution. It is sparse, since there may be very many of both."""
    parts = draws / tree.weighted_n_node_samples[leaves]
    return csr_array((parts, (leaves, labels)), shape=(tree.node_count, sample.solutions))


class _Nodes(NamedTuple):
    children: Ints
    columns: Ints
    thresholds: Floats
    gains: Floats


def _nodes(tree: Any) -> _Nodes:
    children = np.column_stack([tree.children_left, tree.children_right])
    is_leaf = tree.children_left < 0
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    disorder = tree.impurity * tree.weighted_n_node_samples
    gains = np.maximum(disorder - disorder[children].sum(axis=1), 0)
    return _Nodes(children, np.maximum(tree.feature, 0), tree.threshold.copy(), gains)


def _flattened(trees: list[_Nodes], leaves: list[Any], votes: list[Any], lessons: Ints) -> Forest:
    counts = [len(tree.columns) for tree in trees]
    roots = np.cumsum([0, *counts[:-1]], dtype=np.int32)
    sizes = [np.bincount(leaf, minlength=count) for leaf, count in zip(leaves, counts, strict=True)]
    return Forest(
        roots=roots,
        children=_ints([tree.children + root for tree, root in zip(trees, roots, strict=True)]),
        columns=_ints([tree.columns for tree in trees]),
        thresholds=np.concatenate([tree.thresholds for tree in trees]),
        gains=np.concatenate([tree.gains for tree in trees], dtype=np.float32),
        sizes=_ints(sizes),
        solutions=_lists([np.diff(each.indptr) for each in votes], [e.indices for e in votes]),
        votes=np.concatenate([each.data for each in votes], dtype=np.float32),
        newest=_lists([each.clip(max=_NEWEST) for each in sizes], [*map(_newest, leaves, sizes)]),
        leaves=np.column_stack(leaves),
        lessons=lessons,
    )


def _newest(leaves: Any, sizes: Any) -> Any:
    """The last few precedents of each leaf, leaf by leaf."""
    order = np.argsort(leaves, kind="stable")
    return order[np.cumsum(sizes)[leaves[order]] - np.arange(len(order)) <= _NEWEST]


def _lists(lengths: list[Any], values: list[Any]) -> Lists:
    return Lists(np.cumsum(_ints([[0], *lengths]), dtype=np.int32), _ints(values))


def _ints(parts: list[Any]) -> Ints:
    return np.concatenate(parts, dtype=np.int32)


def fit_line(sample: Sample, numbers: list[int]) -> tuple[Line, Floats]:
    """A precedent is judged by a line that was fitted without its fold."""
    spreads = np.ones(sample.rows.shape[1], dtype=np.float32)
    spreads[numbers] = sample.rows[:, numbers].std(axis=0, dtype=np.float64)
    spreads[spreads == 0] = 1
    scale = Scale(sample.rows.mean(axis=0, dtype=np.float64).astype(np.float32), spreads)
    scaled, size = scale.of(sample.rows), len(sample.labels)

    def line_from(shown: Any) -> Line:
        return Line(scale, *_regression(scaled[shown], sample.labels[shown], sample.solutions))

    folds = np.random.default_rng(0).permutation(size) % _FOLDS
    first = size - sample.judged
    opinions = np.empty((sample.judged, sample.solutions))
    for fold in range(_FOLDS):
        if (held := folds[first:] == fold).any():
            opinions[held] = line_from(folds != fold).chances(sample.rows[first:][held])
    return line_from(slice(None)), opinions


def _regression(rows: Singles, labels: Ints, solutions: int) -> tuple[Floats, Floats]:
    slopes, intercepts = np.zeros((solutions, rows.shape[1])), np.full(solutions, _NEVER)
    seen = np.unique(labels)
    intercepts[seen] = 0
    if len(seen) > 1:
        fitted = LogisticRegression(max_iter=200).fit(rows, labels)
        # Of two solutions, only the second is scored.
        scored = seen[-len(fitted.intercept_) :]
        slopes[scored], intercepts[scored] = fitted.coef_, fitted.intercept_
    return slopes, intercepts
