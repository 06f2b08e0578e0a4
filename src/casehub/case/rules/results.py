"""How a plan item ends: its result is merged, or kept for `retry`, or there is none to be had."""

from contextlib import suppress
from typing import NamedTuple

from casehub.case.model import facts, raw_results
from casehub.case.model.panels import ABSENT, Panels, merged, put
from casehub.case.model.reader import Unusable, before_context_write, guard_holds
from casehub.case.model.records import Via
from casehub.case.model.state import Item
from casehub.case.rules import remember
from casehub.case.rules.draft import Draft, fault_subject
from casehub.definition import Binding, Merge, Policy
from casehub.errors import CasehubError, Conflict
from casehub.values import Json, encode, fingerprint, same, show


class Projected(NamedTuple):
    """Stands for a result of which only the output is known, as in a replay of format 1."""

    output: dict[str, Json]


def deliver(
    draft: Draft, item: Item, result: Json, actor: str, via: Via, usage: Json = None
) -> None:
    """Project and merge a result. Where that fails the result is kept, and the case faults."""
    binding, state = draft.binding_of(item), draft.state
    seen, panel, deep = state.seen[item.id], binding.output_panel, binding.merge is Merge.DEEP_MERGE
    try:
        output = _project(draft, binding, item, result)
        skipped = _taken_keys(draft, binding, output)
        written = {key: output[key] for key in output if key not in skipped} if skipped else output
        size, evidence, memories = len(encode(written)), None, []
        # Most results need no look at the context that they are about to make.
        remembers = binding.name in draft.definition.remembers_after
        if binding.evidence or remembers or not draft.surely_has_room(size):
            after = merged(state.panels, panel, written, deep=deep)
            draft.require_room(size, after)
            evidence = draft.read.evidence(binding, item.key, after)
            memories = remember.memories(draft, binding.name, after)
    except CasehubError as error:
        draft.emit(facts.ResultKept(item.id, actor, result, via, usage), binding.name)
        draft.fault(str(error), binding.name, item.id)
        return
    # A sub-case's result stays in its own log, and so goes when that case is erased.
    raw_at = None if via == "subcase" else raw_results.locate(result, output)
    raw = result if raw_at is None and via != "subcase" else ABSENT
    completed = facts.PlanItemCompleted(
        item.id, actor, output, via, item.key, panel, deep, skipped, evidence, usage, raw_at, raw
    )
    draft.emit(completed, binding.name)
    if memories:
        remember.queue(draft, memories)
    rest(draft, item, seen, written, deep=deep)


def _project(draft: Draft, binding: Binding, item: Item, result: Json) -> dict[str, Json]:
    if type(result) is Projected:
        return result.output
    variables = draft.read.variables(binding, item.key, draft.state.seen[item.id])
    output = binding.output.value(result, variables)
    if output is None:
        return {}
    if type(output) is not dict:
        raise Unusable(binding.output, output, "an object, such as {name: .} does")
    return output


def _taken_keys(draft: Draft, binding: Binding, output: dict[str, Json]) -> tuple[str, ...]:
    """The keys that the merge strategy leaves to an earlier writer."""
    if binding.merge not in (Merge.FIRST_WRITER_WINS, Merge.FAIL):
        return ()
    present = before_context_write(binding, draft.state)[binding.output_panel]
    taken = tuple(key for key in output if present.get(key) is not None)
    if binding.merge is Merge.FIRST_WRITER_WINS:
        return taken
    for key in taken:
        if not same(present[key], output[key]):
            raise Conflict(
                f'The result of binding "{binding.name}" would replace "{key}", which holds '
                f"{show(present[key])}, and its conflictResolverStrategy is FAIL."
            )
    return ()


def exhaust(draft: Draft, item: Item, policy: Policy | None, reason: str) -> None:
    """Nobody is left to try. Only a binding that says REROUTE goes on from here."""
    binding = draft.binding_of(item)
    if policy != "REROUTE":
        draft.fault(f"{fault_subject(item)} failed: {reason}", binding.name, item.id)
        return
    place = (binding.output.first_key or binding.name, *([item.key] if binding.for_each else []))
    give_up(draft, item, put({}, place, {"status": "REROUTES_EXHAUSTED"}))


def give_up(draft: Draft, item: Item, output: dict[str, Json]) -> None:
    """End a failed item without faulting the case."""
    binding, seen = draft.binding_of(item), draft.state.seen[item.id]
    evidence = item.evidence
    with suppress(CasehubError):  # The check of evidence that follows reports it.
        after = merged(draft.state.panels, binding.output_panel, output, deep=True)
        evidence = draft.read.evidence(binding, item.key, after)
    exhausted = facts.ReroutesExhausted(item.id, output, binding.output_panel, evidence)
    draft.emit(exhausted, binding.name)
    rest(draft, item, seen, output, deep=True)


def rest(draft: Draft, item: Item, seen: Panels, written: dict[str, Json], *, deep: bool) -> None:
    """An item has ended. If nothing calls for another, log what would have to change.

    Most results turn their own guard false, and then there is nothing to log.
    """
    binding, panels = draft.binding_of(item), draft.state.panels
    draft.free(item)
    if binding.schedule or binding.once or binding.prerequisites:
        return
    try:
        if not guard_holds(binding, panels):
            return
    except CasehubError:
        pass  # Considering the binding reports it.
    if binding.input.is_whole:
        # Its own writes do not count as a change of input.
        seen = merged(seen, "working", binding.context_write, deep=True)
        seen = merged(seen, binding.output_panel, written, deep=deep)
    try:
        past = draft.read.input(binding, item.key, seen)
    except CasehubError:
        return  # A new definition cannot read the old context, so the input is not the same.
    with suppress(CasehubError):
        fires_now = not (binding.listen_panel or draft.state.halted)
        if fires_now and not same(past, draft.read.input(binding, item.key, panels)):
            return
    draft.emit(facts.BindingRested(fingerprint(past), item.key), binding.name)
