"""What follows for a binding from how far those before it have come."""

from casehub.case.model import facts
from casehub.case.model.ledger import Owner
from casehub.case.model.stages import BLOCKED, DONE, Stages, has_result
from casehub.case.model.state import LIVE, Item, Phase
from casehub.case.rules.draft import Draft
from casehub.case.rules.reversal import retraction
from casehub.definition import Binding


def take_stock(draft: Draft) -> None:
    draft.stages = Stages(draft.definition, draft.state, draft.read)
    for binding, _ in draft.definition.dependents:
        if (binding.once or binding.gate) and binding.name not in draft.stages.ready:
            _hold_back(draft, binding)
        if binding.for_each and draft.stages.of[binding.name] is not BLOCKED:
            revision = draft.revision
            retraction.give_up_on_list(draft, binding)
            if draft.revision != revision:
                return  # The stages are out of date.
            _note_empty_list(draft, binding)


def _hold_back(draft: Draft, binding: Binding) -> None:
    """What cannot be taken back must not begin while its input may yet change."""
    for item in list(draft.state.items.get(binding.name, {}).values()):
        if item.phase in LIVE and _is_yet_to_act(item):
            draft.withdraw(item, "something that it waits for is no longer settled")
            draft.revision += 1


def _is_yet_to_act(item: Item) -> bool:
    return item.phase is Phase.ASKING or (item.once and not item.called)


def _note_empty_list(draft: Draft, binding: Binding) -> None:
    """A fan-out that is done without any result leaves `{}` where its results would be."""
    stage, state = draft.stages.of[binding.name], draft.state
    is_empty = stage is DONE and not has_result(state.items.get(binding.name, {}).values())
    for *stem, last in binding.output.places:
        if stem and last is None and None not in stem:
            path = (binding.output_panel, *map(str, stem))
            # An element whose key is empty has the same owner, and writes a result there.
            layer = (Owner(binding.name, "", False), path)
            is_noted = state.ledger.get(path[:2], {}).get(layer) == {}
            if is_empty != is_noted:
                draft.emit(facts.EmptyListNoted(path, is_empty), binding.name)
