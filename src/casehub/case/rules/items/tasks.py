"""Tasks and gates: putting a question to people, withdrawing it, and taking the answer."""

from datetime import timedelta

from casehub.case.model import commands, facts
from casehub.case.model.instants import Instant, later, moment
from casehub.case.model.panels import Panels, put
from casehub.case.model.people import candidates
from casehub.case.model.people.candidates import Refusal
from casehub.case.model.people.seats import Seats
from casehub.case.model.reader import (
    Unusable,
    Variables,
    before_context_write,
    guard_holds,
    names,
    text_of,
)
from casehub.case.model.records import Offer
from casehub.case.model.state import Item
from casehub.case.rules import admission, results
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import work
from casehub.definition import Binding, HumanTask
from casehub.definition.duration import parse_duration
from casehub.definition.forms import check_form
from casehub.definition.model import is_priority
from casehub.errors import Conflict, InvalidInput, PermissionDenied
from casehub.expr import Expression, PathSet
from casehub.times import read_time
from casehub.values import Json, show


class TaskClosed(Conflict):
    """The task is no longer open. The log knows why."""


def offer_for(draft: Draft, binding: Binding, key: str) -> Offer | None:
    """The question that firing puts to people, if it puts one."""
    task = binding.task
    if task is None:
        return None
    panels = draft.state.panels
    variables = draft.read.variables(binding, key, panels)
    gate = binding.gate
    if gate and gate.when and not gate.when.holds(panels, variables):
        return None
    if task.exclude_users:
        names(task.exclude_users, panels, variables)  # Fail now, not when someone answers.
    parts = [_value(part, panels, variables) for part in task.title]
    scope = _value(task.scope, panels, variables)
    return Offer(
        definition=draft.definition.hash,
        title="".join(part or "" for part in parts),
        input_digest=draft.read.offer_digest(
            binding, key, before_context_write(binding, draft.state, binding.input_reads)
        ),
        gate=gate is not None,
        outcomes=task.outcomes,
        form=task.form,
        groups=task.candidate_groups,
        users=_users(task, panels, variables),
        escalate_to=task.escalate_to,
        due=_due(task, draft.now, panels, variables),
        scope=scope,
        types=task.types,
        priority=_priority(task, panels, variables),
    )


def _users(task: HumanTask, panels: Panels, variables: Variables) -> tuple[str, ...]:
    users, expression = (
        candidates.users_of(task, panels, variables),
        task.candidate_users_expression,
    )
    if expression and not (users or task.candidate_groups):
        # A task without candidates is open to anyone.
        raise Unusable(expression, expression.value(panels, variables), "at least one name")
    return users


def _priority(task: HumanTask, panels: Panels, variables: Variables) -> float:
    if not isinstance(task.priority, Expression):
        return task.priority
    value = task.priority.value(panels, variables)
    if value is not None and not is_priority(value):
        raise Unusable(task.priority, value, "a number")
    return float(value or 0)


def _value(part: str | Expression | None, panels: Panels, variables: Variables) -> str | None:
    value = part.value(panels, variables) if isinstance(part, Expression) else part
    return None if value is None else text_of(value)


def _due(task: HumanTask, now: Instant, panels: Panels, variables: Variables) -> Instant | None:
    if task.expires_in is None:
        return None
    if isinstance(task.expires_in, timedelta):
        return later(now, task.expires_in)
    value = task.expires_in.value(panels, variables)
    if value is None:
        return None
    if (deadline := read_time(text_of(value))) and deadline.tzinfo:
        return later(now, max(deadline - moment(now), timedelta()))
    try:
        return later(now, parse_duration(text_of(value)))
    except ValueError:
        wanted = "a time such as 2026-01-31T09:00:00Z, or an ISO 8601 duration such as PT4H"
        raise Unusable(task.expires_in, value, wanted) from None


def asking_bindings(draft: Draft) -> list[Binding]:
    counts = draft.state.asking_counts
    return [binding for binding in draft.definition.bindings.values() if binding.name in counts]


def withdraw_outdated(draft: Draft, binding: Binding) -> None:
    """Nobody should answer a question whose reason or whose facts have changed."""
    # A write that repeats its `contextWrite` changes no value, and yet changes what lies under it.
    ledger, was = draft.state.ledger, draft.before.ledger
    roots = [("working", key) for key in binding.context_write]
    masked = any(ledger.get(root) is not was.get(root) for root in roots)
    masked = masked and binding.firing_reads.overlaps(PathSet(roots))
    if not (masked or draft.touches(binding.firing_reads)):
        return
    panels = before_context_write(binding, draft.state, binding.firing_reads)
    holds = guard_holds(binding, panels)
    if holds and not (masked or draft.touches(binding.input_reads)):
        return
    asking = draft.state.asking
    if holds and not masked:
        touched = draft.touched_items(binding, binding.input_reads_by_key)
        items = [
            asking[number] for number in sorted(each.id for each in touched) if number in asking
        ]
    else:
        items = [item for item in asking.values() if item.binding == binding.name]
    for item in items:
        assert item.offer
        if item.offer.asker:
            continue  # Like the work that asks it, it goes only with a retraction.
        asked = item.offer.input_digest
        if not holds:
            draft.withdraw(item, "its guard no longer holds")
        elif asked != draft.read.offer_digest(binding, item.key, panels, asked):
            draft.withdraw(item, "its input has changed")


def expire(draft: Draft, item: Item) -> None:
    """The task stays open. Expiry never writes a result."""
    assert item.offer
    draft.emit(facts.TaskExpired(item.id, _fan_out_key(draft, item)), item.binding)
    if draft.binding_of(item).policy.on_expired == "FAULT":
        draft.fault(
            f'The task "{item.offer.title}" of binding "{item.binding}" has passed its deadline. '
            "It can still be completed; retry lets the case go on.",
            item.binding,
        )


def _fan_out_key(draft: Draft, item: Item) -> str | None:
    return item.key if draft.binding_of(item).for_each else None


def check_answer(task: Offer | HumanTask, called: str, outcome: Json, data: Json) -> None:
    unusable = outcome is not None and type(outcome) is not str
    if unusable or (task.outcomes and outcome not in task.outcomes):
        given = "no outcome" if outcome is None else f"the outcome {show(outcome)}"
        allowed = f"Its outcomes are {', '.join(task.outcomes) or 'any text'}."
        raise InvalidInput(f"{called} cannot be completed with {given}. {allowed}")
    check_form(task.form, outcome, data)


def addressed(
    draft: Draft, command: commands.CompleteTask | commands.ClaimTask
) -> tuple[Item, Refusal | None]:
    """The task that a command is for, and why its sender may not answer that."""
    state, person = draft.state, command.person
    seats = Seats(draft.read, draft.definition, state, person)
    if item := state.asking.get(command.item):
        return seats.for_open(item)
    if free := command.closed and seats.in_place_of(command.closed):
        return free, None
    raise TaskClosed


def complete(draft: Draft, command: commands.CompleteTask) -> None:
    state, person = draft.state, command.person
    item, refusal = addressed(draft, command)
    offer = item.offer
    assert offer
    if refusal:
        raise PermissionDenied(refusal.message)
    if candidates.is_held_back(state, item):
        raise Conflict(
            f'The question "{offer.title}" cannot be answered until the case is retried: '
            f'the case has a fault, and binding "{item.binding}" is marked once.'
        )
    check_answer(offer, f'The task "{offer.title}"', command.outcome, command.data)
    draft.require_room(command.size, put(state.panels, ("system", "answer"), command.data))

    # A task with no outcomes may have a field of that name in its form.
    outcome = command.data.get("outcome") if command.outcome is None else command.outcome
    answer = {**command.data, "outcome": outcome, "completedBy": person.id}
    if offer.asker:
        draft.emit(facts.WaitEnded(offer.asker, item.id, "ask", answer, person.id), item.binding)
        return
    if not offer.gate:
        if draft.definition.strict:
            binding = draft.binding_of(item)
            variables = draft.read.variables(binding, item.key, state.seen[item.id])
            admission.check_answer(draft.definition, binding, answer, variables)
        results.deliver(draft, item, answer, person.id, "task")
        return
    approved = command.outcome == "APPROVED"
    key = _fan_out_key(draft, item)
    draft.emit(facts.GateAnswered(item.id, person.id, approved, command.data, key), item.binding)
    if approved:
        work.assign(draft, item)
