"""Milestones, goals, and the end of a case."""

from casehub.case.model import facts
from casehub.case.model.instants import later
from casehub.case.model.panels import Panels
from casehub.case.model.state import Status
from casehub.case.rules import remember
from casehub.case.rules.draft import Draft
from casehub.definition import Completion, Goal, GoalSet, Milestone
from casehub.expr import PathSet


def recheck_milestone(draft: Draft, milestone: Milestone) -> None:
    """A milestone stays reached, unless a retraction makes it false."""
    panels = draft.state.panels
    if (
        milestone.name in panels["episodic"]["milestones"]
        and milestone.condition.reads.overlaps(PathSet(draft.went))
        and not milestone.condition.holds(panels)
    ):
        draft.emit(facts.MilestoneLost(milestone.name))


def advance_milestone(draft: Draft, milestone: Milestone) -> None:
    state, name = draft.state, milestone.name
    if name in state.panels["episodic"]["milestones"]:
        return
    entering = (milestone.entry or milestone.sla) and name not in state.entered
    if entering:
        if milestone.entry and not milestone.entry.holds(state.panels):
            return
        due = later(draft.now, milestone.sla) if milestone.sla else None
        draft.emit(facts.MilestoneEntered(name, due))
    condition = milestone.condition
    if (entering or draft.touches(condition.reads)) and condition.holds(state.panels):
        draft.emit(facts.MilestoneReached(name))


def check_goal(draft: Draft, goal: Goal) -> None:
    """A goal counts only while its condition holds."""
    waits = goal.prerequisites
    if waits or draft.touches(goal.condition.reads):
        panels = draft.state.panels
        holds = (not waits or draft.stages.are_met(waits)) and goal.condition.holds(panels)
        if holds != (goal.name in panels["episodic"]["goals"]):
            draft.emit(facts.GoalReached(goal.name) if holds else facts.GoalLost(goal.name))


def check_completion(draft: Draft, completion: Completion) -> None:
    panels = draft.state.panels
    reached, done = panels["episodic"]["goals"], completion.done_when
    if reached and _is_met(completion.failure, reached):
        end(draft, Status.FAILED)
    elif completion.settled:
        is_busy = draft.stages.unsettled or draft.state.live or draft.state.owed
        if not is_busy and _succeeds(completion, panels):
            end(draft, Status.COMPLETED)
    elif (reached and _is_met(completion.success, reached)) or (
        done and draft.touches(done.reads) and done.holds(panels)
    ):
        end(draft, Status.COMPLETED)


def _succeeds(completion: Completion, panels: Panels) -> bool:
    if completion.success:
        return _is_met(completion.success, panels["episodic"]["goals"])
    return completion.done_when is None or completion.done_when.holds(panels)


def _is_met(wanted: GoalSet | None, reached: list[str]) -> bool:
    if wanted is None or not wanted.goals:
        return False
    quantifier = all if wanted.mode == "allOf" else any
    return quantifier(goal in reached for goal in wanted.goals)


def end(draft: Draft, status: Status, actor: str | None = None) -> None:
    """Ending cancels live work, tasks, timers, and the children that the case waits for."""
    cancelled = status is Status.CANCELLED
    if not cancelled:
        remember.queue(draft, remember.memories(draft, None, draft.state.panels))
    for item in draft.state.live.values():
        if item.child and (cancelled or not item.child.released):
            draft.cancel_child(item)
    draft.emit(facts.CaseEnded(status.value, actor))
