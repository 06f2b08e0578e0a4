"""A case's bindings, milestones and goals, in layers by who feeds whom, each in its state."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from casehub import Definition, Explanation
from casehub.case.explain.explanation import Standing
from casehub.definition import Binding, HumanTask, SubCase
from casehub.definition.analysis.flow import Flow
from casehub.expr import Path
from casehub.server.pages.case.layers import Layers, layered

_HEIGHT, _MARGIN, _LANE = 48, 4, 6
_LETTER, _PADDING = 7.4, 26
_NARROWEST, _LONGEST_NAME = 150, 26


@dataclass(frozen=True, slots=True, kw_only=True)
class Box:
    x: float
    y: float
    label: str
    role: str
    standing: Standing


@dataclass(frozen=True, slots=True, kw_only=True)
class Picture:
    direction: str
    width: float
    height: float
    box_width: float
    box_height: float
    boxes: list[Box]
    arrows: list[str]
    """As SVG paths."""


def draw(definition: Definition, why: Explanation) -> list[Picture]:
    """Across for a wide screen, and down for a narrow one."""
    bindings = definition.bindings
    roles = {("binding", name): _role(binding) for name, binding in bindings.items()}
    roles.update({("milestone", each.name): "milestone" for each in definition.milestones})
    roles.update({("goal", each.name): f"{each.kind} goal" for each in definition.goals})
    kinds = {"binding": why.bindings, "milestone": why.milestones, "goal": why.goals}
    standings = {(kind, each.name): each for kind, some in kinds.items() for each in some}
    # A migration may come between reading the explanation and reading the definition.
    if not roles or not roles.keys() <= standings.keys():
        return []
    nodes = [(role, standings[key]) for key, role in roles.items()]
    return [_picture(nodes, _layers(definition), direction) for direction in ("across", "down")]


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

    return layered(
        [
            *(feeders(binding.guard_reads) for binding in definition.bindings.values()),
            *(feeders(each.condition.reads) for each in definition.milestones),
            *(feeders(each.condition.reads) for each in definition.goals),
        ]
    )


def _picture(nodes: list[tuple[str, Standing]], layers: Layers, direction: str) -> Picture:
    """It is laid out along the flow and athwart it, and turned at the end."""
    labels = [_shortened(standing.name) for _, standing in nodes]
    width = max(_NARROWEST, round(max(map(len, labels)) * _LETTER + _PADDING))
    across = direction == "across"
    length, breadth, step = (
        (width, _HEIGHT, width + 44) if across else (_HEIGHT, width, _HEIGHT + 30)
    )

    def turned(along: float, athwart: float) -> tuple[float, float]:
        return (along, athwart) if across else (athwart, along)

    sizes = [[breadth if slot < len(nodes) else _LANE for slot in layer] for layer in layers.slots]
    spans = [sum(layer) + 12 * (len(layer) - 1) for layer in sizes]
    places: dict[int, tuple[float, float]] = {}
    for depth, layer in enumerate(layers.slots):
        edge = _MARGIN + (max(spans) - spans[depth]) / 2
        for slot, size in zip(layer, sizes[depth], strict=True):
            places[slot] = _MARGIN + depth * step, edge + size / 2
            edge += size + 12

    def arrow(route: list[int]) -> str:
        points = []
        for (start, here), (end, there) in pairwise(places[slot] for slot in route):
            middle = (start + length + end) / 2
            curve = [(start + length, here), (middle, here), (middle, there), (end - 1, there)]
            points.append(
                "{},{} C{},{} {},{} {},{}".format(*(n for p in curve for n in turned(*p)))
            )
        return "M" + " L".join(points)

    boxes = []
    for number, (role, standing) in enumerate(nodes):
        x, y = turned(places[number][0], places[number][1] - breadth / 2)
        boxes.append(Box(x=x, y=y, label=labels[number], role=role, standing=standing))
    extent = turned((len(spans) - 1) * step + length + 2 * _MARGIN, max(spans) + 2 * _MARGIN)
    return Picture(
        direction=direction,
        width=extent[0],
        height=extent[1],
        box_width=width,
        box_height=_HEIGHT,
        boxes=boxes,
        arrows=[arrow(route) for route in layers.routes],
    )


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
