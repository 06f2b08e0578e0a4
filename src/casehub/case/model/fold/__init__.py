"""state = fold(events). Live and recovered state both come from here.

Folding needs no definition and evaluates no expression, so a later release reads an old log the
same way.
"""

from collections.abc import Iterable

from casehub.case.model.facts import Entry
from casehub.case.model.fold import bindings, calls, items, lifecycle, people, undo
from casehub.case.model.fold.lifecycle import first_panels
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.state import State
from casehub.expr import Path

__all__ = ["apply", "first_panels", "fold"]

_EFFECTS = {
    fact: effect
    for part in (lifecycle, bindings, items, calls, people, undo)
    for fact, effect in part.EFFECTS.items()
}


def fold(state: State, entries: Iterable[Entry]) -> State:
    state = state.copy()
    for entry in entries:
        apply(state, entry)
    return state


def apply(state: State, entry: Entry) -> list[Path]:
    """Change `state` in place, and return the paths whose values changed."""
    state.seq = entry.seq
    state.updated_at = entry.at
    writer = PanelWriter(state, entry.binding or "")
    _EFFECTS[type(entry.fact)](state, writer, entry.fact)
    for path in writer.changed:
        state.panel_seqs[path[0]] = entry.seq
    return writer.changed
