"""What an event means to process mining: an activity, and a step in that activity's life."""

from typing import NamedTuple

from casehub.case.model import facts

_OF_BINDINGS = {
    "PlanItemOpened": "start",
    "PlanItemCompleted": "complete",
    "PlanItemDeclined": "ate_abort",
    "PlanItemFailed": "ate_abort",
    "PlanItemWithdrawn": "withdraw",
    "ReroutesExhausted": "autoskip",
    "WorkAssigned": "reassign",
    "TaskClaimed": "assign",
    "TaskAssigned": "assign",
    "TaskInherited": "assign",
    # XES has no words for these.
    "TaskReleased": "release",
    "TaskExpired": "overdue",
    "GateAnswered": "answer",
    "BindingRetracted": "retract",
}
_TRANSITIONS = {
    **{kind: ("{binding}", transition) for kind, transition in _OF_BINDINGS.items()},
    "UndoOpened": ("{binding} (undo)", "start"),
    "UndoCompleted": ("{binding} (undo)", "complete"),
    "UndoFailed": ("{binding} (undo)", "ate_abort"),
    "CaseStarted": ("(started)", "complete"),
    "Signalled": ("(signalled)", "complete"),
    "CaseFaulted": ("(faulted)", "complete"),
    "CaseRetried": ("(retried)", "complete"),
    "CaseSuspended": ("(suspended)", "complete"),
    "CaseResumed": ("(resumed)", "complete"),
    "CaseMigrated": ("(migrated)", "complete"),
    "CaseEnded": ("(ended)", "complete"),
    "GoalReached": ("(goal {name})", "complete"),
    "GoalLost": ("(goal {name})", "retract"),
    "MilestoneReached": ("(milestone {name})", "complete"),
    "MilestoneLost": ("(milestone {name})", "retract"),
    "MilestoneOverdue": ("(milestone {name})", "overdue"),
}


NOBODY = "(none)"
"""Tools that follow work from one resource to the next fail on an empty cell."""


class Activity(NamedTuple):
    name: str
    transition: str
    resource: str
    instance: int | None
    """The plan item, which ties an end to its start."""


def activity_of(
    kind: str, seq: int, binding: str | None, fact: facts.Fact | None
) -> Activity | None:
    """None for the engine's bookkeeping. An erased event has no `fact`."""
    if kind not in _TRANSITIONS:
        return None
    pattern, transition = _TRANSITIONS[kind]
    name = pattern.format(binding=binding, name=_first(fact, "goal", "milestone") or "erased")
    if fact is None:
        return Activity(name, transition, NOBODY, None)
    route = getattr(fact, "route", None)
    resource = route.worker if route else _first(fact, "assignee", "actor")
    instance = getattr(fact, "item", None) or getattr(fact, "task", None)
    # A signalled result that no item was waiting for is an instance of its own.
    if isinstance(fact, facts.PlanItemOpened | facts.UndoOpened | facts.PlanItemCompleted):
        instance = instance or seq
    return Activity(name, transition, resource or NOBODY, instance)


def _first(fact: facts.Fact | None, *names: str) -> str | None:
    return next((getattr(fact, name) for name in names if hasattr(fact, name)), None)
