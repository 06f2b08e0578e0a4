"""Taking back work whose result no longer counts.

The fold says which results are owed an undo. A case undoes them one at a time, the latest first.
An undo is a live item like any other work, and so has attempts, steps and waits.
"""

from collections.abc import Iterable

from casehub.case.model import commands, facts
from casehub.case.model.records import Route
from casehub.case.model.state import Deed, Item, Phase, State
from casehub.case.rules.draft import Draft
from casehub.case.rules.reversal import once
from casehub.case.rules.routing import first_route
from casehub.definition import Capability


def open_next(draft: Draft) -> None:
    """Nothing is undone beside an undo, or beside late work, whose result would be the latest."""
    state = draft.state
    if state.aside:
        return
    deed = next(reversed(state.owed.values()))
    assert deed.reason is not None
    capability = _capability(draft, deed.binding)
    route = first_route(capability, draft.routes, draft.lot)
    opened = facts.UndoOpened(deed.item, route or Route(capability.name), deed.reason, deed.key)
    draft.emit(opened, deed.binding)
    if route is None:
        park_untaken(draft, state.live[state.seq])


def can_take_back(state: State, item: Item) -> bool:
    """Whether its work has a result to undo, or is on its way to one."""
    deed = state.deeds.get(item.id)
    return deed is not None and bool(deed.finished or item.is_under_way or item.id in state.aside)


def outstanding(state: State) -> list[Deed]:
    """What is being undone or has yet to be, in that order."""
    return [*_deeds_aside(state), *reversed(state.owed.values())]


def keys_not_being_undone(state: State, binding: str, keys: Iterable[str]) -> list[str]:
    """Only these may fire, lest an undo take back what the new work has done."""
    owed = state.owed_counts.get(binding, {})
    aside = {deed.key for deed in _deeds_aside(state) if deed.binding == binding}
    return [key for key in keys if key not in owed and key not in aside]


def _deeds_aside(state: State) -> list[Deed]:
    """That of the undo, and those of late work whose result will be owed."""
    deeds = (item.undoes or state.unwanted.get(item.id) for item in state.aside.values())
    return [deed for deed in deeds if deed]


def parked(state: State) -> Item | None:
    first = next(iter(state.aside.values()), None)
    return first if first and first.phase is Phase.STUCK else None


def park_untaken(draft: Draft, undo: Item) -> None:
    park(draft, undo, "No worker is trusted enough to take it.")


def park(draft: Draft, undo: Item, reason: str) -> None:
    """Nobody is left to try, so a person has to look."""
    draft.emit(facts.UndoParked(undo.id, reason), undo.binding)


def succeed(draft: Draft, item: Item, command: commands.Succeed) -> None:
    """For an undo, or for late work."""
    if item.undoes:
        done = facts.UndoCompleted(item.id, command.worker, command.result, item.key, command.usage)
        draft.emit(done, item.binding)
        _free(draft, item)
    else:
        draft.emit(facts.ResultRefused(item.id, command.worker, command.result), item.binding)
        end_late_work(draft, item)


def end_late_work(draft: Draft, item: Item, reason: str = "") -> None:
    """Late work gets no further call. `reason` says why this one gave no result."""
    draft.emit(facts.LateWorkEnded(item.id, reason), item.binding)
    _free(draft, item)
    if item.once and item.id in draft.state.unwanted and not draft.state.ended:
        once.fault(
            draft,
            item,
            f"had begun when it was taken back, but gave no result to undo: {reason} "
            "Check what it did; retry lets it fire again.",
        )


def _free(draft: Draft, item: Item) -> None:
    draft.free(item, cut_short=draft.binding_of(item).schedule is None)


def _capability(draft: Draft, binding: str) -> Capability:
    capability = draft.definition.bindings[binding].undo
    assert capability, "a migration keeps the undo of a binding that has deeds"
    return capability
