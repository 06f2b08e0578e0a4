"""Arranging a graph in layers, so that every arrow points onward and passes behind no node."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple


class Layers(NamedTuple):
    slots: list[list[int]]
    """A number past the last node's is a lane, kept free for an arrow that passes through."""
    routes: list[list[int]]
    """The slots that each arrow visits."""


def layered(feeders: Sequence[set[int]]) -> Layers:
    """`feeders[n]` are the nodes that feed node `n`."""
    sources, ancestors = _without_cycles(feeders)
    # An arrow that a longer way implies would only add clutter.
    direct = [some.difference(*(ancestors[each] for each in some)) for some in sources]
    depths = [0] * len(feeders)
    for node in sorted(range(len(feeders)), key=lambda node: len(ancestors[node])):
        depths[node] = max((depths[source] + 1 for source in direct[node]), default=0)

    routes = []
    for node, some in enumerate(direct):
        for source in sorted(some):
            passed = range(depths[source] + 1, depths[node])
            routes.append([source, *range(len(depths), len(depths) + len(passed)), node])
            depths += passed
    return Layers(_ordered(depths, routes), routes)


def window(layers: Layers, ranks: Sequence[int], *, length: int, breadth: int) -> Layers:
    """At most `length` layers of `breadth` nodes, around the last node of the highest rank."""
    depths = {slot: depth for depth, layer in enumerate(layers.slots) for slot in layer}
    centre = max(range(len(ranks)), key=lambda node: (ranks[node], depths[node]))
    first = max(min(depths[centre] - length // 2, len(layers.slots) - length), 0)
    near = {end for route in layers.routes if centre in route for end in (route[0], route[-1])}

    kept: set[int] = set()
    for layer in layers.slots[first : first + length]:
        nodes = [slot for slot in layer if slot < len(ranks)]
        nodes.sort(key=lambda node: (node != centre, node not in near, -ranks[node]))
        kept.update(nodes[:breadth])
    routes = [route for route in layers.routes if {route[0], route[-1]} <= kept]
    kept.update(*routes)
    slots = [[slot for slot in layer if slot in kept] for layer in layers.slots]
    return Layers([layer for layer in slots if layer], routes)


def _without_cycles(feeders: Sequence[set[int]]) -> tuple[list[set[int]], list[set[int]]]:
    """Of a cycle, the arrow that points back in the order of the file is left out."""
    sources = [{each for each in some if each < node} for node, some in enumerate(feeders)]
    ancestors: list[set[int]] = []
    for some in sources:
        ancestors.append(some.union(*(ancestors[each] for each in some)))
    for node, some in enumerate(feeders):
        for source in sorted(some):
            if source > node and node not in ancestors[source]:
                sources[node].add(source)
                for other, above in enumerate(ancestors):
                    if other == node or node in above:
                        above |= {source, *ancestors[source]}
    return sources, ancestors


def _ordered(depths: list[int], routes: list[list[int]]) -> list[list[int]]:
    """Each slot goes near the mean of those that feed it, which spares most crossings."""
    before: dict[int, list[int]] = {}
    for route in routes:
        for source, slot in pairwise(route):
            before.setdefault(slot, []).append(source)
    layers: list[list[int]] = [[] for _ in range(max(depths) + 1)]
    for slot, depth in enumerate(depths):
        layers[depth].append(slot)
    for upper, layer in pairwise(layers):
        ranks = {slot: rank for rank, slot in enumerate(upper)}
        means = {slot: fmean(ranks[source] for source in before[slot]) for slot in layer}
        layer.sort(key=means.__getitem__)
    return layers
