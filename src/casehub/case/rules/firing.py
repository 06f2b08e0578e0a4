"""When a binding fires, and what firing does."""

from collections.abc import Iterable, Iterator

from casehub.case.model import facts
from casehub.case.model.instants import later
from casehub.case.model.panels import merged
from casehub.case.model.records import Offer, Route
from casehub.case.model.stages import has_ended
from casehub.case.model.state import LIVE, REJECTED_AT_GATE, State, timer
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import assignees, subcases, tasks, timers, work
from casehub.case.rules.reversal import undo
from casehub.case.rules.routing import first_route
from casehub.definition import Binding, Capability, HumanTask, SubCase
from casehub.errors import CasehubError
from casehub.values import fingerprint


def concerned(draft: Draft) -> Iterator[Binding]:
    """In file order, the bindings for which the command may have changed something."""
    bindings = draft.definition.bindings.values()
    if draft.everything or draft.prompted or draft.state.resting:
        yield from bindings
        return
    guards, freed, changed = draft.memo.guards, draft.freed, draft.changed
    for binding in bindings:
        if binding.prerequisites and binding.name not in draft.stages.ready:
            # It cannot fire, but what was noted while it could has to be dropped.
            if binding.name in guards or binding.schedule or binding.after is not None:
                yield binding
        elif (
            binding.name in freed
            or binding.name not in guards
            or binding.listen_panel
            or binding.after is not None
            or changed.overlaps(binding.firing_reads)
        ):
            yield binding


def consider(draft: Draft, binding: Binding) -> None:
    """Fire each key of `binding` that is ready, looking only at what may have changed."""
    name, state, guards = binding.name, draft.state, draft.memo.guards
    if binding.schedule and draft.everything:
        timers.set_schedule(draft, binding)
    held = guards.get(name)
    if binding.prerequisites and name not in draft.stages.ready:
        guards.pop(name, None)
        holds = False
    elif held is None or draft.touches(binding.guard_reads):
        try:
            holds = guards[name] = draft.read.try_guard(binding, state.panels)
        except CasehubError:
            guards.pop(name, None)
            if _is_listening(draft, binding):
                raise
            return
    else:
        holds = held
    delays = holds and binding.after is not None and name not in state.delayed
    if delays and binding.after and timer("after", name) not in state.timers:
        draft.emit(facts.GuardHeld(later(draft.now, binding.after)), name)
    # Of two timers with one due time, the one that was set first fires first.
    if binding.schedule:
        timers.follow_guard(draft, binding, holds=holds)
    if not holds:
        if draft.prompted:
            draft.prompted.discard(name)
        if (state.resting or binding.after is not None) and _waits_for_a_drop(state, name):
            draft.emit(facts.GuardDropped(), name)
        return
    if delays:
        draft.prompted.discard(name)
        return
    keys = _keys_to_consider(draft, binding, newly=not held)
    if keys and binding.undo:
        keys = undo.keys_not_being_undone(state, name, keys)
    for key in keys:
        if state.halted:
            return
        if should_fire(draft, binding, key):
            _fire(draft, binding, key)


def should_fire(draft: Draft, binding: Binding, key: str) -> bool:
    """Given that its guard holds."""
    past = draft.state.item(binding.name, key)
    if past is None:
        return True
    if past.phase in LIVE or (binding.once and past.called):
        return False
    if binding.prerequisites and not binding.schedule:
        return not has_ended(binding, past)
    rests_on = draft.state.resting.get(binding.name, {}).get(key)
    if rests_on is None:
        return True
    if rests_on == REJECTED_AT_GATE:
        return False
    return rests_on != fingerprint(draft.read.input(binding, key, draft.state.panels), rests_on)


def _is_listening(draft: Draft, binding: Binding) -> bool:
    """In between, the guard of a binding with `listenPanel` is read only to re-arm it."""
    return (
        binding.listen_panel is None
        or draft.state.panel_seqs.get(binding.listen_panel, 0) > draft.since
        or binding.name in draft.freed
        or binding.name in draft.prompted
    )


def _waits_for_a_drop(state: State, name: str) -> bool:
    delaying = name in state.delayed or timer("after", name) in state.timers
    return delaying or bool(state.resting.get(name))


def _keys_to_consider(draft: Draft, binding: Binding, *, newly: bool) -> Iterable[str]:
    name, state = binding.name, draft.state
    if state.halted:
        return ()
    freed = draft.freed.pop(name, {})
    prompted = name in draft.prompted
    draft.prompted.discard(name)
    if binding.schedule:
        every = prompted
        # An item that was cut short is offered again at once. A finished one waits for a tick.
        some = [key for key in freed if freed[key]]
    elif binding.listen_panel:
        heard = state.panel_seqs.get(binding.listen_panel, 0)
        every = prompted or heard > draft.since
        some = [key for key in freed if freed[key] or heard > state.items[name][key].id]
    else:
        every = newly or prompted or draft.touches(binding.input_reads)
        some = list(freed)
        if every and binding.for_each and not (newly or prompted):
            keys = draft.touched_keys(binding.input_reads_by_key)
            every, some = keys is None, [*{*some, *(keys or ())}]
    if not (every or some):
        return ()
    elements = draft.read.elements(binding, state.panels)
    if every:
        return elements
    if len(some) > 1:
        wanted = set(some)
        return [key for key in elements if key in wanted]
    return [key for key in some if key in elements]


def _fire(draft: Draft, binding: Binding, key: str) -> None:
    """Evaluates all that can fail before it emits anything, so a fault leaves no half firing."""
    state, action, limit = draft.state, binding.action, draft.definition.max_firings
    past = state.item(binding.name, key)
    if past and past.id > state.outside_seq and past.streak >= limit:
        draft.fault(
            f'Binding "{binding.name}" has fired {limit} times (maxFirings) with no input from '
            "outside. Make its result turn its guard false, or raise spec.limits.maxFirings.",
            binding.name,
        )
        return
    panels = state.panels
    given = draft.read.input(binding, key, panels)
    route: Route | None = None
    offer: Offer | None = None
    nobody_eligible = False
    if isinstance(action, SubCase):
        subcases.check_start(draft, binding, action, given)
    elif binding.gate or isinstance(action, HumanTask):
        offer = tasks.offer_for(draft, binding, key)
    if isinstance(action, Capability) and offer is None:
        route = first_route(action, draft.routes, draft.lot)
        nobody_eligible = route is None
        route = route or Route(action.name)
    context_write = dict(binding.context_write)
    if context_write and binding.evidence:
        panels = merged(panels, "working", context_write, deep=True)
    evidence = draft.read.evidence(binding, key, panels)

    once, undoable = binding.once, binding.undo is not None
    opened = facts.PlanItemOpened(key, once, context_write, evidence, route, offer, undoable)
    draft.emit(opened, binding.name)
    item = state.live[state.seq]
    if past and past.id in state.assignees:
        assignees.inherit(draft, item, past.id)
    if isinstance(action, SubCase):
        subcases.start(draft, item, action)
    elif nobody_eligible:
        work.nobody_eligible(draft, item)
