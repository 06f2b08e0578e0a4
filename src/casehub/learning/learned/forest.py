"""A random forest as flat arrays. It predicts by a vote of the precedents in a case's leaves."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from casehub.learning.index import Floats

Ints: TypeAlias = NDArray[np.int32]
Singles: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Lists:
    """A list for each node, end to end."""

    starts: Ints
    values: Ints

    def places(self, nodes: Ints) -> NDArray[np.intp]:
        """Where the values of these nodes are."""
        starts = self.starts[nodes]
        lengths = self.starts[nodes + 1] - starts
        offsets = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        places: NDArray[np.intp] = offsets + np.arange(len(offsets))
        return places


@dataclass(frozen=True, slots=True)
class Forest:
    """The nodes of all trees are numbered through. A leaf is both of its own children."""

    roots: Ints
    children: Ints
    columns: Ints
    thresholds: Floats
    gains: Singles
    """How much each node's split tells the solutions apart."""
    sizes: Ints
    """How many precedents each leaf holds."""
    solutions: Lists
    votes: Singles
    """Beside `solutions.values`: each one's part of its leaf."""
    newest: Lists
    """The latest precedents of each leaf, which are the ones that can be shown."""
    leaves: NDArray[np.uint16]
    """By precedent and tree, its leaf, counted from the root."""
    lessons: Ints
    """For each of its precedents, the place among all of the model's."""

    def paths(self, row: Singles) -> Ints:
        """By depth and tree, the nodes that a case passes. The last are its leaves."""
        path = [self.roots]
        while True:
            nodes = path[-1]
            goes_right = row[self.columns[nodes]] > self.thresholds[nodes]
            below = self.children[nodes, goes_right.astype(np.intp)]
            if np.array_equal(below, nodes):
                return np.array(path)
            path.append(below)

    def vote(self, leaves: Ints, solutions: int) -> Floats:
        places = self.solutions.places(leaves)
        sums = np.bincount(self.solutions.values[places], self.votes[places], solutions)
        return np.asarray(sums / len(leaves), dtype=np.float64)

    def nearest(self, leaves: Ints, count: int) -> list[tuple[int, Floats]]:
        """The precedents that weigh most, each with what it weighs in each tree.

        One that shares every leaf weighs 1 in all. Among equals, the newest comes first.
        """
        candidates = np.unique(self.newest.values[self.newest.places(leaves)])[::-1]
        weights = 1 / self.sizes[leaves]
        shared = (self.leaves[candidates] == leaves - self.roots) * (weights / weights.sum())
        order = np.argsort(-shared.sum(axis=1), kind="stable")[:count]
        return [(int(self.lessons[candidates[each]]), shared[each]) for each in order]

    def reasons(self, paths: Ints, features: NDArray[np.intp], count: int) -> Floats:
        """By tree and feature, the part that the feature had in leading a case to its leaf."""
        trees = len(self.roots)
        cells = np.arange(trees) * count + features[self.columns[paths]]
        gains = np.bincount(cells.ravel(), self.gains[paths].ravel(), trees * count)
        # In a tree with no split, all features have the same part.
        parts = gains.reshape(trees, count) + 1e-12
        return np.asarray(parts / parts.sum(axis=1, keepdims=True), dtype=np.float64)
