"""After every change: retractions, milestones, goals, completion, bindings in file order, undos."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from casehub.case.rules import firing, goals, prerequisites, remember
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import assignees, tasks
from casehub.case.rules.reversal import retraction, undo
from casehub.errors import CasehubError

T = TypeVar("T")

_ROUNDS_WITHOUT_FIRING = 1000


def react(draft: Draft) -> None:
    """Act on what the command changed, until nothing more changes."""
    state, idle_rounds = draft.state, 0
    while not state.ended:
        revision, live, faulted = draft.revision, len(state.live), bool(state.faults)
        _round(draft)
        # A new fault halts the case, which the next round has to see.
        if draft.revision == revision and (state.suspended or bool(state.faults) == faulted):
            break
        idle_rounds += len(state.live) == live
        if idle_rounds > _ROUNDS_WITHOUT_FIRING + draft.definition.max_firings:
            draft.fault("The case never comes to rest: a goal or a milestone keeps undoing itself.")
    if state.owed:
        undo.open_next(draft)


def _round(draft: Draft) -> None:
    """One pass, which stops at a change that an earlier step has to see first."""
    definition, state = draft.definition, draft.state
    revision = draft.revision
    if definition.subjects or definition.recall or definition.remember:
        _each(draft, remember.note_subjects, [definition])
    # A halted case still retracts and withdraws, so that no stale answer is taken meanwhile.
    if definition.retractable:
        _each(draft, retraction.check_evidence, definition.retractable)
    if definition.has_stages and draft.revision != revision:
        # A guard may count on its prerequisites, so all that rests on one must go first.
        return
    if state.asking:
        _each(draft, tasks.withdraw_outdated, tasks.asking_bindings(draft))
        if state.assignees and (revision or draft.everything or state.outside_seq > draft.since):
            _each(draft, assignees.release_excluded, assignees.newly_in_doubt(draft))
    if definition.has_stages and draft.revision == revision:
        prerequisites.take_stock(draft)
    if draft.revision != revision:
        return
    if draft.went:
        _each(draft, goals.recheck_milestone, definition.milestones)
    if definition.milestones and not state.halted:
        _each(draft, goals.advance_milestone, definition.milestones)
    if definition.goals and not state.halted:
        _each(draft, goals.check_goal, definition.goals)
    if draft.revision != revision:
        return
    if not state.halted:
        _each(draft, goals.check_completion, [definition.completion])
    if state.ended:
        return
    for binding in firing.concerned(draft):
        try:
            firing.consider(draft, binding)
        except CasehubError as error:
            draft.memo.guards.pop(binding.name, None)
            _fault(draft, error, binding.name)
        if draft.revision != revision:
            return


def _each(draft: Draft, step: Callable[[Draft, T], None], subjects: Iterable[T]) -> None:
    for subject in subjects:
        try:
            step(draft, subject)
        except CasehubError as error:
            _fault(draft, error, None)


def _fault(draft: Draft, error: CasehubError, binding: str | None) -> None:
    # Going on from a halt looks at everything again, and so meets this error if it still stands.
    if not draft.state.halted:
        draft.fault(str(error), binding)
