"""A result counts only for the evidence that it is about."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from casehub.case.model import facts, ledger
from casehub.case.model.panels import ABSENT, lookup
from casehub.case.model.reader import guard_holds
from casehub.case.model.state import LIVE, Item
from casehub.case.rules.draft import Draft
from casehub.case.rules.reversal import once, undo
from casehub.definition import Binding, HumanTask
from casehub.definition.report import listing
from casehub.errors import CasehubError
from casehub.expr import Path, PathSet
from casehub.values import Json, show_path

_LEFT_THE_LIST = "it has left the list"


def check_evidence(draft: Draft, binding: Binding) -> None:
    """Retract the keys of `binding` that have left its list, or whose evidence has changed."""
    items = draft.state.items.get(binding.name)
    if not items or not draft.touches(binding.evidence_reads):
        return
    touched = draft.touched_items(binding, binding.evidence_reads_by_key)
    standing = [item for item in touched if item.stands]
    if not standing:
        return
    panels = draft.state.panels
    elements = _elements(draft, binding)
    gone = [item for item in standing if item.key not in elements]
    if not elements and _has_lost_only_its_list(draft, binding):
        # Live work goes all the same, since it could act on an element that will not come back.
        gone = [item for item in gone if item.phase in LIVE]
    evidence = {
        item.key: draft.read.evidence(binding, item.key, panels, item.evidence)
        for item in standing
        if item.key in elements and binding.evidence
    }
    stale = [item for item in standing if evidence.get(item.key, item.evidence) != item.evidence]
    retract(draft, binding, gone, _LEFT_THE_LIST, {})
    retract(draft, binding, stale, evidence_changed(binding), evidence)


def _has_lost_only_its_list(draft: Draft, binding: Binding) -> bool:
    """Its list is being worked out anew, so the elements that have results may well come back."""
    return (
        binding.prerequisites is not None
        and binding.for_each is not None
        and binding.for_each.reads.overlaps(PathSet(draft.went))
        and not (binding.evidence and draft.touches(binding.evidence.reads))
    )


def give_up_on_list(draft: Draft, binding: Binding) -> None:
    """Retract the results that were kept for a list, if that has not come back."""
    with suppress(CasehubError):  # Considering the binding reports it.
        items = draft.state.items.get(binding.name)
        if items and not draft.read.elements(binding, draft.state.panels):
            retract(draft, binding, list(items.values()), _LEFT_THE_LIST, {})


def evidence_changed(binding: Binding) -> str:
    evidence = binding.evidence
    told = evidence and evidence.source
    if evidence and binding.prerequisites and not binding.for_each:
        # A plan's author has never seen this jq, and knows the facts that it reads.
        read = {path[1:2] if path[:1] == ("working",) else path[:2] for path in evidence.reads}
        if read and all(read):
            told = listing(sorted(map(show_path, read)))
    return f"its evidence, {told}, has changed"


def _elements(draft: Draft, binding: Binding) -> Mapping[str, Json]:
    try:
        return draft.read.elements(binding, draft.state.panels)
    except CasehubError:
        # A guard is there to say when the list makes sense.
        if guard_holds(binding, draft.state.panels):
            raise
        return {}


def retract(
    draft: Draft,
    binding: Binding,
    items: Sequence[Item],
    reason: str,
    evidence: Mapping[str, str | None],
) -> None:
    """Take back `items`, and whatever leaned on them. `evidence` is what now holds, by key."""
    keys = []
    for stale in items:
        # An earlier retraction may have reached this item already.
        item = draft.state.items[binding.name][stale.key]
        if not item.stands:
            continue
        if binding.once and item.called and not undo.can_take_back(draft.state, item):
            waived = facts.RetractionWaived(evidence.get(item.key), item.key, item.key in evidence)
            draft.emit(waived, binding.name)
            _cannot_undo(draft, item, reason)
            continue
        draft.cancel_child(item)
        draft.free(item, cut_short=item.phase in LIVE or binding.schedule is None)
        keys.append(item.key)
    if keys:
        # A result that was wiped by the write that brought new evidence went all the same.
        written = ledger.results_of(draft.state.ledger, binding.name, set(keys))
        wiped = [path for path in written if lookup(draft.state.panels, path) is ABSENT]
        went = draft.emit(facts.BindingRetracted(reason, tuple(keys)), binding.name)
        _cascade(draft, binding, went + wiped)


def _cascade(draft: Draft, source: Binding, paths: list[Path]) -> None:
    """Cancel every live item, and take back every person's answer, that read what went."""
    if not paths:
        return
    went = PathSet(paths)
    draft.went += paths
    for binding in draft.definition.bindings.values():
        if binding is source or not binding.firing_reads.overlaps(went):
            continue
        if binding.prerequisites and binding.evidence and binding.evidence_reads.overlaps(went):
            continue  # Its evidence tells, key by key, whether it rested on what went.
        read = next(path for path in paths if binding.firing_reads.overlaps(PathSet([path])))
        reason = f'it read {show_path(read)}, which was taken back from "{source.name}"'
        items = list(draft.state.items.get(binding.name, {}).values())
        if isinstance(binding.action, HumanTask):
            leaning = [item for item in items if item.has_result or item.phase in LIVE]
            retract(draft, binding, leaning, reason, {item.key: item.evidence for item in leaning})
            continue
        for item in items:
            if item.id not in draft.state.live or item.id in draft.state.aside:
                continue
            if not (binding.once and item.called):
                _cascade(draft, binding, draft.withdraw(item, reason))
            elif undo.can_take_back(draft.state, item):
                retract(draft, binding, [item], reason, {})
            else:
                _cannot_undo(draft, item, reason)


def _cannot_undo(draft: Draft, item: Item, reason: str) -> None:
    advice = (
        "It has not finished. Check what it did; retry lets it go on with its old input."
        if item.phase in LIVE and not item.kept
        else "Its result is kept and it will not run again. Check what it did; retry accepts it."
    )
    once.fault(draft, item, f"has already acted, but {reason}. {advice}")
