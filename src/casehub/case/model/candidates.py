"""Who may answer a task or a gate."""

from collections.abc import Iterable

from casehub.case.model.panels import Panels
from casehub.case.model.reader import Reader, names
from casehub.case.model.state import Item, State
from casehub.definition import Binding, HumanTask
from casehub.errors import CasehubError
from casehub.identity import ADMIN, Principal

ANYONE = "anyone"
ADMINS = "admins"


def task_of(binding: Binding) -> HumanTask | None:
    if isinstance(binding.action, HumanTask):
        return binding.action
    return binding.gate.task if binding.gate else None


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


def refusal(
    read: Reader,
    binding: Binding,
    key: str,
    state: State,
    person: Principal,
    proposed: Panels | None = None,
) -> str | None:
    """Why `person` may not answer for this binding and key, whether or not a task is open."""
    refused = f'"{person.id}" may not answer for "{binding.name}":'
    task, item = task_of(binding), state.item(binding.name, key)
    contexts = [state.panels, *([proposed] if proposed else [])]
    if item and item.id in state.asking:
        audiences = audiences_of_item(item)
        contexts.append(state.seen[item.id])
    else:
        assert task
        audiences = _audiences(task.candidate_groups, task.candidate_users, ())
    if set(audiences).isdisjoint(audiences_of_person(person)):
        return f"{refused} it is for {' or '.join(audiences[1:])}."
    if task is None or task.exclude_users is None:
        return None
    # Whoever was excluded when the question was put stays so, whatever has been written since.
    for panels in contexts:
        try:
            excluded = names(task.exclude_users, panels, read.variables(binding, key, panels))
        except CasehubError as error:
            if panels is state.panels:
                return f"{refused} who is excluded cannot be told. {error}"
            continue
        if person.id in excluded:
            return (
                f"{refused} they are excluded by excludeUsers ({task.exclude_users.source}). "
                f"Apart from them, it is for {' or '.join(audiences[1:])}."
            )
    return None
