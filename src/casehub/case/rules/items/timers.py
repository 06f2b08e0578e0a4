"""What happens when a case's timers fall due."""

from collections.abc import Iterator
from operator import itemgetter

from casehub.case.model import facts
from casehub.case.model.instants import Instant, instant, moment
from casehub.case.model.reader import guard_holds
from casehub.case.model.stages import Stages
from casehub.case.model.state import State, timer
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import steps, tasks
from casehub.definition import Binding
from casehub.definition.schedule import Interval
from casehub.errors import CasehubError


def next_due(state: State) -> Instant | None:
    """Timers wait while a case is halted, and fire when it goes on."""
    return None if not state.timers or state.halted else min(state.timers.values())


def set_schedule(draft: Draft, binding: Binding) -> None:
    """Set its timer if it lacks one, or has one that was set while the clock was ahead.

    That is one which would skip two ticks. To skip one is right where the clock has been set back
    to just before a tick that has fired.
    """
    schedule = binding.schedule
    assert schedule
    first = schedule.next_after(moment(draft.now), None)
    if first is None:
        return
    if (due := draft.state.timers.get(timer("schedule", binding.name))) is None:
        if awaits_guard(draft.state, binding):
            return
    else:
        second = due > instant(first) and schedule.next_after(first, None)
        if not second or due <= instant(second):
            return
    draft.emit(facts.Scheduled(instant(first)), binding.name)


def awaits_guard(state: State, binding: Binding) -> bool:
    """Whether its schedule is stopped until its guard holds."""
    name = timer("schedule", binding.name)
    from_guard = _counts_from_guard(binding)
    return name not in state.timers and (from_guard or name in state.stopped_schedules)


def follow_guard(draft: Draft, binding: Binding, *, holds: bool) -> None:
    """A schedule that counts from the start is stopped only by a tick, in `_tick`.

    So a guard that comes and goes between two ticks logs nothing.
    """
    state, name = draft.state, timer("schedule", binding.name)
    if holds and awaits_guard(state, binding):
        if due := tick_on_waking(state, binding, draft.now):
            draft.emit(facts.Scheduled(due), binding.name)
    elif not holds and name in state.timers and _counts_from_guard(binding):
        draft.emit(facts.ScheduleStopped(), binding.name)


def tick_on_waking(state: State, binding: Binding, now: Instant) -> Instant | None:
    """When a stopped schedule would next tick, if its guard began to hold now."""
    assert binding.schedule
    # A last tick that is still to come was taken while the clock was ahead.
    last = min(state.stopped_schedules.get(timer("schedule", binding.name), now), now)
    due = binding.schedule.next_after(moment(now), moment(last))
    return instant(due) if due else None


def _counts_from_guard(binding: Binding) -> bool:
    return isinstance(binding.schedule, Interval) and binding.schedule.from_guard


def recover_schedules(draft: Draft) -> None:
    for binding in draft.definition.bindings.values():
        if binding.schedule and timer("schedule", binding.name) in draft.state.timers:
            set_schedule(draft, binding)


def all_due(draft: Draft) -> Iterator[str]:
    """The timers to fire, the earliest first. Firing one may set or clear others."""
    state = draft.state
    while (earliest := next_due(state)) is not None and earliest <= draft.now:
        passed = [each for each in state.timers.items() if each[1] <= draft.now]
        for name, at in sorted(passed, key=itemgetter(1)):
            if not state.halted and state.timers.get(name) == at:
                yield name


def fire(draft: Draft, due_timer: str) -> None:
    state, due = draft.state, draft.state.timers[due_timer]
    kind, _, name = due_timer.partition(":")
    if kind == "task":
        tasks.expire(draft, state.live[int(name)])
    elif kind == "wait":
        steps.fall_due(draft, name)
    elif kind == "milestone":
        draft.emit(facts.MilestoneOverdue(name))
    elif kind == "after":
        draft.emit(facts.DelayElapsed(), name)
        if draft.definition.bindings[name].schedule is None:
            draft.prompted.add(name)
    else:
        _tick(draft, draft.definition.bindings[name], due)


def _tick(draft: Draft, binding: Binding, due: Instant) -> None:
    assert binding.schedule
    if _is_idle(draft, binding):
        draft.emit(facts.ScheduleStopped(due), binding.name)
        return
    # Counting from now makes one tick of all that were missed.
    following = binding.schedule.next_after(moment(draft.now), moment(due))
    draft.emit(facts.Ticked(instant(following) if following else None), binding.name)
    draft.prompted.add(binding.name)


def _is_idle(draft: Draft, binding: Binding) -> bool:
    """Whether its guard is false, or its prerequisites are not met."""
    state = draft.state
    if binding.prerequisites:
        stages = Stages(draft.definition, state, draft.read)
        if binding.name not in stages.ready:
            return True
    try:
        return not guard_holds(binding, state.panels)
    except CasehubError:
        return False  # Considering the binding reports it.
