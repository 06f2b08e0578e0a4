"""The marks that colour a definition's picture by where its cases spend their time."""

from math import ceil

from casehub import Definition, Stats
from casehub.case.explain.figures import show_seconds
from casehub.server.pages.case.picture import Mark, Node

_SHADES = 4
"""As many as stats.css has."""
_UNUSED = Mark("idle", "never", "in none of these cases")


def shares(stats: Stats) -> dict[str, float]:
    """Each binding's part of the time that all were open."""
    whole = sum(each.total_seconds for each in stats.bindings.values()) or 1
    return {name: each.total_seconds / whole for name, each in stats.bindings.items()}


def marks(definition: Definition, stats: Stats) -> dict[Node, Mark]:
    found: dict[Node, Mark] = {("binding", name): _UNUSED for name in definition.bindings}
    parts = shares(stats)
    largest = max(parts.values(), default=0) or 1
    for name, binding in stats.bindings.items():
        if binding.fired:
            shade = ceil(round(parts[name] / largest, 2) * _SHADES)
            detail = f"fired {binding.fired:,}, open for {show_seconds(binding.total_seconds)}"
            found["binding", name] = Mark(f"heat {shade}", f"{parts[name]:.0%} of time", detail)
    for goal in definition.goals:
        found["goal", goal.name] = _reached(stats.by_goal.get(goal.name, 0))
    for milestone in definition.milestones:
        counts = stats.milestones.get(milestone.name)
        found["milestone", milestone.name] = _reached(counts.reached if counts else 0)
    return found


def _reached(cases: int) -> Mark:
    return Mark("counted", f"{cases:,}", f"reached in {cases:,} of the cases") if cases else _UNUSED
