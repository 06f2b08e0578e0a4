"""Who may answer a task or a gate."""

from collections.abc import Iterable
from typing import NamedTuple

from casehub.case.model.panels import Panels
from casehub.case.model.people.exclusions import Exclusion, Exclusions, Proposal, Seat
from casehub.case.model.reader import Reader, Unusable, Variables, names
from casehub.case.model.state import Item, State
from casehub.definition import HumanTask
from casehub.errors import CasehubError, InvalidInput
from casehub.identity import ADMIN, Principal, person_key
from casehub.values import check_name

ANYONE = "anyone"
ADMINS = "admins"

_RULED_OUT = "This case names you as someone who may not answer this task."


class Refusal(NamedTuple):
    """Why someone may not answer."""

    message: str
    """It names the rule, for whoever wrote the definition or the call."""
    plain: str
    """The same for that person."""
    taken: bool = False
    """Nothing is in the way but that someone else has the task."""


def users_of(task: HumanTask, panels: Panels, variables: Variables) -> tuple[str, ...]:
    """Those whom a task names as candidates, outright or by its expression."""
    expression = task.candidate_users_expression
    if expression is None:
        return task.candidate_users
    computed = names(expression, panels, variables)
    try:
        checked = [check_name(name, "a name") for name in computed]
    except InvalidInput:
        raise Unusable(expression, computed, "names of 1 to 512 printable characters") from None
    return tuple(dict.fromkeys([*task.candidate_users, *checked]))


def audiences_of_item(item: Item) -> list[str]:
    """Labels of those to whom an open task is offered. A person has labels of the same kind."""
    offer = item.offer
    assert offer
    return _audiences(offer.groups, offer.users, offer.escalate_to if item.overdue else ())


def audiences_of_person(person: Principal) -> list[str]:
    if person.has_role(ADMIN):
        return [ADMINS]
    return [ANYONE, f"user {person.id}", *(f"group {group}" for group in sorted(person.groups))]


def _audiences(groups: Iterable[str], users: Iterable[str], escalated: Iterable[str]) -> list[str]:
    named = [*(f"group {group}" for group in groups), *(f"user {user}" for user in users)]
    if not named:
        return [ADMINS, ANYONE]
    return list(dict.fromkeys([ADMINS, *named, *(f"group {group}" for group in escalated)]))


def is_held_back(state: State, item: Item) -> bool:
    """A fault holds back the questions of work that cannot be undone.

    A retraction cannot withdraw such work, and faults instead. An answer would let it act on
    evidence that no longer holds.
    """
    assert item.offer
    return bool(state.faults and item.offer.asker and state.live[item.offer.asker].once)


def refusal_of_open(exclusions: Exclusions, item: Item, person: Principal) -> Refusal | None:
    """Why `person` may not answer this open task, gate, or worker's question."""
    return (
        refusal_as_candidate(item, person.id, audiences_of_person(person))
        or refusal_as_excluded(exclusions, item, person.id)
        or _as_taken(_refused(item, person.id), exclusions.state.assignee_of(item.id), person.id)
    )


def refusal_as_candidate(item: Item, person: str, audiences: Iterable[str]) -> Refusal | None:
    """`audiences` are the person's."""
    return _as_stranger(_refused(item, person), audiences_of_item(item), audiences)


def refusal_as_excluded(exclusions: Exclusions, item: Item, person: str) -> Refusal | None:
    assert item.offer
    seat = Seat(exclusions.definition.bindings[item.binding], item.key)
    refused = _refused(item, person)
    if not item.offer.asker:
        return _as_excluded(refused, exclusions, seat, person, audiences_of_item(item))
    if person_key(person) in map(person_key, item.offer.excluded):
        return Refusal(f"{refused} the worker that asks it has excluded them.", _RULED_OUT)
    exclusion = exclusions.not_by(seat, {person})
    return exclusion and Refusal(f"{refused} {exclusion}.", _plainly(exclusion))


def refusal(
    exclusions: Exclusions, seat: Seat, person: Principal, proposal: Proposal
) -> Refusal | None:
    """Why `person` may not answer for this seat by a signal, whether or not a task is open."""
    refused = f'"{person.id}" may not answer for "{seat.binding.name}":'
    read, state = exclusions.read, exclusions.state
    offered, item = _audiences_of_seat(read, state, seat), state.item(seat.binding.name, seat.key)
    return (
        _as_stranger(refused, offered, audiences_of_person(person))
        or _as_excluded(refused, exclusions, seat, person.id, offered, proposal)
        or _as_taken(refused, state.assignee_of(item.id) if item else None, person.id)
    )


def _refused(item: Item, person: str) -> str:
    what = "this question" if item.offer and item.offer.asker else f'for "{item.binding}"'
    return f'"{person}" may not answer {what}:'


def _meant_for(audiences: list[str]) -> str:
    return " or ".join(audiences[1:] or audiences)


def _as_stranger(refused: str, offered: list[str], own: Iterable[str]) -> Refusal | None:
    if not set(offered).isdisjoint(own):
        return None
    meant = _meant_for(offered)
    return Refusal(f"{refused} it is for {meant}.", f"This task is for {meant}.")


def _as_excluded(
    refused: str,
    exclusions: Exclusions,
    seat: Seat,
    person: str,
    offered: list[str],
    proposal: Proposal | None = None,
) -> Refusal | None:
    try:
        exclusion = exclusions.reason(seat, person, proposal)
    except CasehubError as error:
        plain = "Nobody can answer this task until the case's data says who is ruled out."
        return Refusal(f"{refused} who is excluded cannot be told. {error}", plain)
    if exclusion is None:
        return None
    message = f"{refused} {exclusion}. Apart from them, it is for {_meant_for(offered)}."
    return Refusal(message, _plainly(exclusion))


def _plainly(exclusion: Exclusion) -> str:
    if exclusion.taken is None:
        return _RULED_OUT
    return f"You have answered {exclusion.taken}, so someone else has to answer this task."


def _as_taken(refused: str, assignee: str | None, person: str) -> Refusal | None:
    if assignee in (None, person):
        return None
    message = f'{refused} "{assignee}" has the task, until they or an operator release it.'
    return Refusal(message, f"{assignee} has this task.", taken=True)


def _audiences_of_seat(read: Reader, state: State, seat: Seat) -> list[str]:
    task, item = seat.binding.task, state.item(seat.binding.name, seat.key)
    if item and item.id in state.asking:
        return audiences_of_item(item)
    assert task
    try:
        users = users_of(task, state.panels, read.variables(seat.binding, seat.key, state.panels))
    except CasehubError:
        users = task.candidate_users
    if task.candidate_users_expression and not (users or task.candidate_groups):
        return [ADMINS]
    return _audiences(task.candidate_groups, users, ())
