"""Taking back work whose result no longer counts.

The fold says which results are owed an undo. A case undoes them one at a time, the latest first.
An undo is a live item like any other work, and so has attempts, steps and waits.
"""

from math import inf
from operator import attrgetter

from casehub.case.model import commands, facts
from casehub.case.model.facts import Route
from casehub.case.model.state import Deed, Item, Phase, State
from casehub.case.rules.draft import Draft
from casehub.case.rules.routing import first_route, next_route
from casehub.definition import Capability

_FINISHED = attrgetter("finished")


def open_next(draft: Draft) -> None:
    """Nothing is undone beside an undo, or beside late work, whose result would be the latest."""
    state = draft.state
    if state.aside:
        return
    deed = max(state.owed.values(), key=_FINISHED)
    if deed.finished:
        assert deed.reason is not None
        capability = _capability(draft, deed.binding)
        route = first_route(capability, draft.routes, draft.lot)
        opened = facts.UndoOpened(deed.item, route or Route(capability.name), deed.reason, deed.key)
        draft.emit(opened, deed.binding)
        if route is None:
            park(draft, state.live[state.seq], "No worker is trusted enough to take it.")


def can_take_back(state: State, item: Item) -> bool:
    """Whether its work has a result to undo, or is on its way to one."""
    deed = state.deeds.get(item.id)
    return deed is not None and (bool(deed.finished) or item.is_under_way)


def outstanding(state: State) -> list[Deed]:
    """What is being undone or has yet to be, in that order."""
    begun = [item.undoes for item in state.aside.values() if item.undoes]
    owed = [deed for deed in state.owed.values() if deed.finished or deed.item in state.aside]
    return [*begun, *sorted(owed, key=lambda deed: deed.finished or inf, reverse=True)]


def keys_being_undone(state: State, binding: str) -> set[str]:
    """These do not fire, lest an undo take back what the new work has done."""
    return {deed.key for deed in outstanding(state) if deed.binding == binding}


def parked(state: State) -> Item | None:
    return next((item for item in state.aside.values() if item.phase is Phase.STUCK), None)


def park(draft: Draft, undo: Item, reason: str) -> None:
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


def fail(draft: Draft, undo: Item, reason: str) -> None:
    """Its worker has no attempts left. The next one is tried, and then a person has to look."""
    assert undo.route
    worker = undo.route.worker
    draft.emit(facts.UndoFailed(undo.id, worker, reason), undo.binding)
    capability, tried = _capability(draft, undo.binding), (*undo.tried, worker)
    reroutes = len(tried) <= draft.binding_of(undo).policy.max_reroutes
    if reroutes and (route := next_route(capability, draft.routes, tried, draft.lot)):
        draft.emit(facts.WorkAssigned(undo.id, route), undo.binding)
    else:
        park(draft, undo, reason)


def end_late_work(draft: Draft, item: Item, reason: str = "") -> None:
    """Late work gets no further call. `reason` says why this one gave no result."""
    draft.emit(facts.LateWorkEnded(item.id, reason), item.binding)
    _free(draft, item)
    deed = draft.state.owed.get(item.id)
    if item.once and deed and not deed.finished and not draft.state.ended:
        which = f' for "{item.key}"' if item.key else ""
        draft.fault(
            f'Binding "{item.binding}"{which} is marked once and had begun when it was taken back, '
            f"but gave no result to undo: {reason} Check what it did; retry lets it fire again.",
            item.binding,
        )


def _free(draft: Draft, item: Item) -> None:
    draft.free(item, cut_short=draft.binding_of(item).schedule is None)


def _capability(draft: Draft, binding: str) -> Capability:
    capability = draft.definition.bindings[binding].undo
    assert capability, "a migration keeps the undo of a binding that has deeds"
    return capability
