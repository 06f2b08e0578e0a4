"""Who has a task: claiming it, assigning it, releasing it, and passing it to its replacement.

Having a task keeps others out. It lets nobody in who could not have answered anyway.
"""

from collections.abc import Iterator
from itertools import takewhile

from casehub.case.model import commands, facts
from casehub.case.model.people import candidates
from casehub.case.model.people.exclusions import Exclusions, Seat, rivals_of
from casehub.case.model.state import Item, slot_of
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import tasks
from casehub.errors import Conflict, PermissionDenied
from casehub.identity import OPERATOR, Principal, person_key

_ANSWERS = facts.PlanItemCompleted, facts.ResultKept, facts.GateAnswered, facts.WaitEnded


def claim(draft: Draft, command: commands.ClaimTask) -> None:
    person = command.person
    item, refusal = tasks.addressed(draft, command)
    if refusal and refusal.taken:
        raise Conflict(f'"{draft.state.assignee_of(item.id)}" already has {_called(item)}.')
    if refusal:
        raise PermissionDenied(refusal.message)
    if item.id not in draft.state.assignees:
        _require_no_rival(draft, item, person.id)
        own = candidates.audiences_of_person(person)
        shared = tuple(each for each in candidates.audiences_of_item(item) if each in own)
        draft.emit(facts.TaskClaimed(item.id, person.id, shared), item.binding)


def assign(draft: Draft, command: commands.AssignTask) -> None:
    person, assignee = command.person, command.assignee
    item = draft.state.asking.get(command.item)
    if item is None:
        raise tasks.TaskClosed
    _require_say(draft, item.id, person, "assign")
    if draft.state.assignee_of(item.id) == assignee:
        return
    known = tuple(candidates.audiences_of_person(person)) if assignee == person.id else ()
    if refusal := _refusal(draft, item, assignee, known):
        raise PermissionDenied(refusal.message)
    _require_no_rival(draft, item, assignee)
    draft.emit(facts.TaskAssigned(item.id, person.id, assignee), item.binding)


def release(draft: Draft, command: commands.ReleaseTask) -> None:
    """A withdrawn task can be released too, so that its replacement goes to nobody."""
    state, task = draft.state, command.item
    if task not in state.asking and (state.ended or task not in state.assignees):
        raise tasks.TaskClosed
    if had := state.assignees.get(task):
        _require_say(draft, task, command.person, "release")
        draft.emit(facts.TaskReleased(task, had.person, command.person.id), had.slot.binding)


def inherit(draft: Draft, opened: Item, withdrawn: int) -> None:
    """Give what has just been opened to whoever had the task that it replaces."""
    had = draft.state.assignees[withdrawn]
    if opened.offer is None:
        _let_go(draft, withdrawn, "the work goes ahead without a question")
    elif _refusal(draft, opened, had.person, had.audiences) or _rival(draft, opened, had.person):
        _let_go(draft, withdrawn, "they may not answer the task that replaces it")
    else:
        draft.emit(facts.TaskInherited(opened.id, withdrawn, had.person), opened.binding)


def inherit_question(draft: Draft, question: Item) -> None:
    """A worker's question replaces a withdrawn one of the same title."""
    state = draft.state
    for task, had in state.assignees.items():
        if task not in state.asking and had.slot == slot_of(question):
            return inherit(draft, question, task)
    return None


def newly_in_doubt(draft: Draft) -> list[int]:
    """The open tasks whose assignees this command may have excluded."""
    state, bindings = draft.state, draft.definition.bindings
    if draft.everything:
        return sorted(state.assignees.keys() & state.asking)
    doubted, answers = set[int](), set(_new_answers(draft))
    for binding in bindings.values():
        for item in draft.touched_items(binding, binding.exclusion_reads_by_key):
            doubted.add(item.id)
            # A rule holds in both directions, so it may now part these from their other tasks.
            answers.update((binding.name, by.person) for by in item.answerers)
    rivals = {name: rivals_of(draft.definition, bindings[name]) for name, _ in answers}
    ruled = {(rival, person_key(person)) for name, person in answers for rival in rivals[name]}
    for task, had in state.assignees.items() if ruled else ():
        if (had.slot.binding, person_key(had.person)) in ruled:
            doubted.add(task)
    return sorted(task for task in doubted if task in state.assignees and task in state.asking)


def _new_answers(draft: Draft) -> Iterator[tuple[str, str]]:
    """For which binding, and by whom."""
    for entry in takewhile(lambda each: each.seq > draft.since, reversed(draft.entries)):
        if isinstance(fact := entry.fact, facts.Signalled):
            yield from ((claim.binding, fact.actor) for claim in fact.claims)
            yield from ((signed.binding, signed.person) for signed in fact.signatures)
        elif isinstance(fact, _ANSWERS) and entry.binding and fact.actor:
            yield entry.binding, fact.actor


def release_excluded(draft: Draft, task: int) -> None:
    """A task must not wait for someone who can no longer answer it."""
    state = draft.state
    item, person = state.asking[task], state.assignees[task].person
    if candidates.refusal_as_excluded(_exclusions(draft), item, person):
        _let_go(draft, task, "they may no longer answer it")


def _let_go(draft: Draft, task: int, reason: str) -> None:
    had = draft.state.assignees[task]
    draft.emit(facts.TaskReleased(task, had.person, reason=reason), had.slot.binding)


def _refusal(
    draft: Draft, item: Item, person: str, known: tuple[str, ...]
) -> candidates.Refusal | None:
    """Someone whose audiences are not `known` may be in any group. Their answer will tell."""
    groups = (each for each in candidates.audiences_of_item(item) if each.startswith("group "))
    audiences = known or (*candidates.audiences_of_person(Principal(person)), *groups)
    return candidates.refusal_as_candidate(
        item, person, audiences
    ) or candidates.refusal_as_excluded(_exclusions(draft), item, person)


def _require_say(draft: Draft, task: int, person: Principal, verb: str) -> None:
    if draft.state.assignee_of(task) != person.id:
        person.require_role(OPERATOR, f"{verb} a task that is not their own")


def _require_no_rival(draft: Draft, item: Item, person: str) -> None:
    if rival := _rival(draft, item, person):
        raise PermissionDenied(
            f'"{person}" cannot have {_called(item)}: they have {_called(rival)}, '
            "and one person may not answer both."
        )


def _rival(draft: Draft, item: Item, person: str) -> Item | None:
    """Another open task of the person's, if they could answer only one of the two."""
    state, key = draft.state, person_key(person)
    exclusions, seat = _exclusions(draft), _seat(draft, item)
    rivals = rivals_of(draft.definition, seat.binding)
    for task, had in state.assignees.items() if rivals else ():
        is_own = had.slot.binding in rivals and person_key(had.person) == key
        other = state.asking.get(task) if is_own else None
        if other and exclusions.need_two_people(seat, _seat(draft, other)):
            return other
    return None


def _exclusions(draft: Draft) -> Exclusions:
    return Exclusions(draft.read, draft.definition, draft.state)


def _seat(draft: Draft, item: Item) -> Seat:
    return Seat(draft.binding_of(item), item.key)


def _called(item: Item) -> str:
    assert item.offer
    return f'the task "{item.offer.title}"'
