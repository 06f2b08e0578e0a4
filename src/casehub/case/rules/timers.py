"""What happens when a case's timers fall due."""

from collections.abc import Iterator
from operator import itemgetter

from casehub.case.model import facts
from casehub.case.model.instants import Instant, instant, moment
from casehub.case.model.state import State, timer
from casehub.case.rules import steps, tasks
from casehub.case.rules.draft import Draft
from casehub.definition import Binding


def next_due(state: State) -> Instant | None:
    """Timers wait while a case is halted, and fire when it goes on."""
    return None if not state.timers or state.halted else min(state.timers.values())


def set_schedule(draft: Draft, binding: Binding) -> None:
    """Set its timer if it has none, or one that was set while the clock was ahead.

    That is one which would skip two ticks. To skip one is right where the clock has been set back
    to just before a tick that has fired.
    """
    schedule = binding.schedule
    assert schedule
    first = schedule.next_after(moment(draft.now), None)
    if first is None:
        return
    if (due := draft.state.timers.get(timer("schedule", binding.name))) is not None:
        second = due > instant(first) and schedule.next_after(first, None)
        if not second or due <= instant(second):
            return
    draft.emit(facts.Scheduled(instant(first)), binding.name)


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
        schedule = draft.definition.bindings[name].schedule
        assert schedule
        # Counting from now makes one tick of all that were missed.
        following = schedule.next_after(moment(draft.now), moment(due))
        draft.emit(facts.Ticked(instant(following) if following else None), name)
        draft.prompted.add(name)
