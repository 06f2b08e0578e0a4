"""A case's bindings, milestones and goals, in layers by who feeds whom, each with a mark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from casehub import Definition
from casehub.definition import Binding, HumanTask, SubCase
from casehub.definition.analysis.flow import Flow
from casehub.expr import Path
from casehub.server.pages.case.layers import Layers, layered, window

Node: TypeAlias = tuple[str, str]
"""`binding`, `milestone` or `goal`, and a name."""
Direction: TypeAlias = Literal["across", "down"]

_HEIGHT, _MARGIN, _LANE, _GAP = 48, 4, 6, 12
_ARROW_ACROSS, _ARROW_DOWN = 44, 30
_LETTER, _PADDING = 7.4, 26
_NARROWEST, _LONGEST_NAME = 150, 26
_WIDEST_ACROSS = 1220
_BOXES_ABREAST = {"across": 4, "down": 2}
_LAYERS_DOWN = 5


class Mark(NamedTuple):
    """What a picture shows of one node."""

    state: str
    """Its `data-state`, which colours it."""
    note: str
    """A word or two under its name."""
    detail: str
    """For whoever points at it."""
    rank: int = 0
    """A picture that is cut keeps the nodes of the highest rank, and their surroundings."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Box:
    x: float
    y: float
    name: str
    label: str
    role: str
    mark: Mark


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    direction: Direction
    width: float
    height: float
    box_width: float
    box_height: float
    boxes: list[Box]
    arrows: list[str]
    """As SVG paths."""
    left_out: int
    """How many nodes have no box."""


class _Drawn(NamedTuple):
    name: str
    role: str
    mark: Mark


def draw(definition: Definition, marks: Mapping[Node, Mark], *, whole: bool) -> list[Picture]:
    """Across for a wide screen, and down for a narrow one. Unless `whole`, each is cut to fit."""
    roles = {("binding", name): _role(each) for name, each in definition.bindings.items()}
    roles.update({("milestone", each.name): "milestone" for each in definition.milestones})
    roles.update({("goal", each.name): f"{each.kind} goal" for each in definition.goals})
    # A migration may come between reading the marks and reading the definition.
    if not roles or not roles.keys() <= marks.keys():
        return []
    nodes = [_Drawn(node[1], role, marks[node]) for node, role in roles.items()]
    directions: tuple[Direction, ...] = ("across", "down")
    return [_picture(nodes, _layers(definition), each, whole=whole) for each in directions]


def _role(binding: Binding) -> str:
    if isinstance(binding.action, HumanTask):
        return "task"
    return "sub-case" if isinstance(binding.action, SubCase) else "worker"


@lru_cache(maxsize=64)
def _layers(definition: Definition) -> Layers:
    flow, numbers = Flow(definition), {name: n for n, name in enumerate(definition.bindings)}

    def feeders(paths: Iterable[Path]) -> set[int]:
        found: set[int] = set()
        for path in paths:
            if path[:1] == ("system",):
                found.update(numbers[name] for name in path[2:3] if name in numbers)
            elif len(path) > 1:
                found.update(numbers[name] for name in flow.writers(path))
        return found

    def awaited(binding: Binding) -> set[int]:
        first = binding.prerequisites
        return {numbers[name] for name in (*first.needs, *first.uses)} if first else set()

    return layered(
        [
            *(feeders(each.guard_reads) | awaited(each) for each in definition.bindings.values()),
            *(feeders(each.condition.reads) for each in definition.milestones),
            *(feeders(each.condition.reads) for each in definition.goals),
        ]
    )


def _picture(nodes: list[_Drawn], layers: Layers, direction: Direction, *, whole: bool) -> Picture:
    labels = [_shortened(node.name) for node in nodes]
    width = max(_NARROWEST, round(max(map(len, labels)) * _LETTER + _PADDING))
    if not whole:
        fitting = _WIDEST_ACROSS // (width + _ARROW_ACROSS)
        length = fitting if direction == "across" else _LAYERS_DOWN
        ranks = [node.mark.rank for node in nodes]
        layers = window(layers, ranks, length=length, breadth=_BOXES_ABREAST[direction])
    grid = _Grid(layers, len(nodes), width, across=direction == "across")
    boxes = []
    for number, (name, role, mark) in enumerate(nodes):
        if number in grid.places:
            x, y = grid.corner(number)
            boxes.append(Box(x=x, y=y, name=name, label=labels[number], role=role, mark=mark))
    return Picture(
        direction=direction,
        width=grid.extent[0],
        height=grid.extent[1],
        box_width=width,
        box_height=_HEIGHT,
        boxes=boxes,
        arrows=[grid.arrow(route) for route in layers.routes],
        left_out=len(nodes) - len(boxes),
    )


class _Grid:
    """Where each slot lies. It is laid out along the flow and athwart it, and turned at the end."""

    def __init__(self, layers: Layers, nodes: int, box_width: float, *, across: bool) -> None:
        self._across = across
        self._length, self._breadth = self._turned(box_width, _HEIGHT)
        step = self._length + (_ARROW_ACROSS if across else _ARROW_DOWN)
        sizes = [[self._breadth if n < nodes else _LANE for n in layer] for layer in layers.slots]
        spans = [sum(layer) + _GAP * (len(layer) - 1) for layer in sizes]
        self.places: dict[int, tuple[float, float]] = {}
        for depth, layer in enumerate(layers.slots):
            edge = _MARGIN + (max(spans) - spans[depth]) / 2
            for slot, size in zip(layer, sizes[depth], strict=True):
                self.places[slot] = _MARGIN + depth * step, edge + size / 2
                edge += size + _GAP
        along = (len(spans) - 1) * step + self._length
        self.extent = self._turned(along + 2 * _MARGIN, max(spans) + 2 * _MARGIN)

    def corner(self, node: int) -> tuple[float, float]:
        along, athwart = self.places[node]
        return self._turned(along, athwart - self._breadth / 2)

    def arrow(self, route: list[int]) -> str:
        curves = []
        for (start, here), (end, there) in pairwise(self.places[slot] for slot in route):
            leaves = start + self._length
            middle = (leaves + end) / 2
            points = [(leaves, here), (middle, here), (middle, there), (end - 1, there)]
            numbers = (number for point in points for number in self._turned(*point))
            curves.append("{},{} C{},{} {},{} {},{}".format(*numbers))
        return "M" + " L".join(curves)

    def _turned(self, along: float, athwart: float) -> tuple[float, float]:
        return (along, athwart) if self._across else (athwart, along)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
