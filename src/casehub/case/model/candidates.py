"""Who may answer a task or a gate."""

from collections.abc import Iterable

from casehub.case.model.exclusions import Exclusions, Proposal, Seat
from casehub.case.model.panels import Panels
from casehub.case.model.reader import Reader, Unusable, Variables, names
from casehub.case.model.state import Item, State
from casehub.definition import Definition, HumanTask
from casehub.errors import CasehubError, InvalidInput
from casehub.identity import ADMIN, Principal, person_key
from casehub.values import check_name

ANYONE = "anyone"
ADMINS = "admins"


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


def refusal_of_open(
    read: Reader, definition: Definition, state: State, item: Item, person: Principal
) -> str | None:
    """Why `person` may not answer this open task, gate, or worker's question."""
    assert item.offer
    seat = Seat(definition.bindings[item.binding], item.key)
    if not item.offer.asker:
        return refusal(read, definition, state, seat, person)
    refused, audiences = f'"{person.id}" may not answer this question:', audiences_of_item(item)
    if set(audiences).isdisjoint(audiences_of_person(person)):
        return f"{refused} it is for {' or '.join(audiences[1:])}."
    if person_key(person.id) in map(person_key, item.offer.excluded):
        return f"{refused} the worker that asks it has excluded them."
    reason = Exclusions(read, definition, state).not_by(seat, {person.id})
    return reason and f"{refused} {reason}."


def refusal(
    read: Reader,
    definition: Definition,
    state: State,
    seat: Seat,
    person: Principal,
    proposal: Proposal | None = None,
) -> str | None:
    """Why `person` may not answer for this seat, whether or not a task is open."""
    refused = f'"{person.id}" may not answer for "{seat.binding.name}":'
    audiences = _audiences_of_seat(read, state, seat)
    meant = " or ".join(audiences[1:] or audiences)
    if set(audiences).isdisjoint(audiences_of_person(person)):
        return f"{refused} it is for {meant}."
    try:
        reason = Exclusions(read, definition, state).reason(seat, person.id, proposal)
    except CasehubError as error:
        return f"{refused} who is excluded cannot be told. {error}"
    return reason and f"{refused} {reason}. Apart from them, it is for {meant}."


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
