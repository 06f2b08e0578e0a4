"""Sub-cases, alone and in groups."""

from casehub.case.model import commands, facts
from casehub.case.model.ids import derived_id
from casehub.case.model.reader import Unusable
from casehub.case.model.records import Parent
from casehub.case.model.state import Item, State, Status, Tally
from casehub.case.rules import results
from casehub.case.rules.draft import Draft
from casehub.definition import Binding, Definition, Group, SubCase
from casehub.errors import CasehubError, Conflict
from casehub.values import Json

PARENT = "parent"
"""The actor who starts and cancels a sub-case."""


def start_command(
    definition: Definition, parent: State, started: facts.ChildStarted, given: Json
) -> commands.Start:
    """For the child. `definition` is the parent's, as it was at `started`."""
    above = lineage(definition.name, parent.parent)
    link = Parent(parent.case_id, started.item, started.waits, above)
    return commands.Start(PARENT, given, pins=parent.pins, parent=link, strict=definition.strict)


def end_command(child: State) -> commands.EndChild:
    """For the parent."""
    assert child.parent
    assert child.ended
    return commands.EndChild(child.parent.item, child.case_id, child.ended, child.panels["working"])


def refusal_command(started: facts.ChildStarted, refusal: CasehubError) -> commands.EndChild:
    """For the parent of a child that could not start."""
    return commands.EndChild(started.item, started.child, Status.FAILED, {}, str(refusal))


def lineage(name: str, parent: Parent | None) -> tuple[str, ...]:
    """The names of the definitions above a child of this case."""
    return (*(parent.lineage if parent else ()), name)


def check_start(draft: Draft, binding: Binding, sub_case: SubCase, given: Json) -> None:
    if type(given) is not dict:
        raise Unusable(binding.input, given, "an object, as the input of a case")
    depth = lineage(draft.definition.name, draft.state.parent).count(sub_case.name)
    if depth > sub_case.max_depth:
        raise Conflict(
            f'Binding "{binding.name}" would nest "{sub_case.name}" in itself {depth} deep, '
            f"past its maxRecursionDepth of {sub_case.max_depth}."
        )


def start(draft: Draft, item: Item, sub_case: SubCase) -> None:
    state = draft.state
    child = derived_id(state.case_id, "child", item.id, item.run)
    definition = state.pins[sub_case.reference]
    draft.emit(facts.ChildStarted(item.id, child, definition, sub_case.wait), item.binding)
    if not sub_case.wait:
        seen = state.seen[item.id]
        done = facts.PlanItemCompleted(
            item.id, child, {}, "subcase", item.key, evidence=item.evidence
        )
        draft.emit(done, item.binding)
        results.rest(draft, item, seen, {}, deep=False)
        # It has written nothing, and yet those that wait for it are due another look.
        draft.revision += draft.binding_of(item).prerequisites is not None


def end(draft: Draft, command: commands.EndChild) -> None:
    item = draft.state.live.get(command.item)
    if item is None or item.child is None or item.child.id != command.child:
        return
    binding = draft.binding_of(item)
    assert isinstance(binding.action, SubCase)
    group = binding.action.group
    if command.status is Status.COMPLETED:
        results.deliver(draft, item, command.working, command.child, "subcase")
        check_group(draft, binding)
        return

    reason = f"its sub-case {command.child} ended {command.status}."
    if command.refusal:
        reason = f"its sub-case could not start. {command.refusal}"
    draft.emit(facts.PlanItemFailed(item.id, command.child, reason, "subcase"), item.binding)
    item = draft.state.live[item.id]
    if group and binding.policy.on_failure is None and _can_spare_one(draft, group):
        results.give_up(draft, item, {})
    else:
        results.exhaust(draft, item, binding.policy.on_failure, reason)


def check_group(draft: Draft, binding: Binding) -> None:
    """Once enough children have delivered, the rest are kept or cancelled."""
    group = binding.action.group if isinstance(binding.action, SubCase) else None
    if group is None:
        return
    names = _bindings_in(draft, group)
    tallies = [draft.state.tally(name) for name in names]
    is_enough = sum(tally.completed for tally in tallies) >= _required(group, tallies)
    if not (is_enough and any(tally.awaited for tally in tallies)):
        return
    for item in [item for name in names for item in draft.state.items.get(name, {}).values()]:
        if not item.stands or item.child is None or item.child.released:
            continue
        if group.cancel_rest and not item.once:
            seen = draft.state.seen[item.id]
            draft.withdraw(item, f'the group "{group.id}" has enough results')
            results.rest(draft, item, seen, {}, deep=False)
        else:
            draft.emit(facts.ChildReleased(item.id), item.binding)


def _bindings_in(draft: Draft, group: Group) -> list[str]:
    return [
        binding.name
        for binding in draft.definition.bindings.values()
        if isinstance(binding.action, SubCase)
        and binding.action.group
        and binding.action.group.id == group.id
    ]


def _required(group: Group, tallies: list[Tally]) -> int:
    return group.required or group.total or sum(tally.standing for tally in tallies)


def _can_spare_one(draft: Draft, group: Group) -> bool:
    tallies = [draft.state.tally(name) for name in _bindings_in(draft, group)]
    members = group.total or sum(tally.standing for tally in tallies)
    return members - 1 - sum(tally.lost for tally in tallies) >= _required(group, tallies)
