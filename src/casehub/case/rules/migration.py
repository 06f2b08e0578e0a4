"""Moving an open case to another definition."""

from casehub.case.model import commands, facts
from casehub.case.model.panels import Panels
from casehub.case.model.reader import before_context_write
from casehub.case.model.state import Item, Phase, State
from casehub.case.rules import admission
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import work
from casehub.case.rules.reversal import undo
from casehub.definition import Binding, Capability, Definition
from casehub.errors import CasehubError, Conflict
from casehub.values import same


def evidence_seqs(state: State) -> set[int]:
    """The events whose contexts a migration needs."""
    items = (item for keyed in state.items.values() for item in keyed.values())
    return {item.evidence_seq for item in items if item.stands and item.evidence_seq}


def migrate(draft: Draft, command: commands.Migrate) -> None:
    old, new, state = draft.definition, command.definition, draft.state
    if old.hash == new.hash and state.pins == command.pins:
        return
    for item in state.live.values():
        _check_live(item, old.bindings[item.binding], new)
    _check_undos(state, new)
    admission.check_migration(new, state)
    timers = [*state.timers, *state.stopped_schedules]
    dropped = tuple(name for name in timers if not _keeps_timer(name, old, new))
    draft.emit(
        facts.CaseMigrated(
            command.actor, new.hash, dict(new.semantic), new.panels, command.pins, dropped
        )
    )
    draft.definition = new
    draft.everything = True

    for goal in state.panels["episodic"]["goals"]:
        if all(goal != kept.name for kept in new.goals):
            draft.emit(facts.GoalLost(goal))
    for binding in new.bindings.values():
        for item in list(state.items.get(binding.name, {}).values()):
            if item.stands:
                then = command.contexts.get(item.evidence_seq, state.panels)
                _reread_evidence(draft, binding, item, {**state.panels, **then})
            if item.id not in state.live or item.id in state.aside:
                continue
            if _outgrows_approval(draft, old.bindings[binding.name], binding, item):
                draft.withdraw(item, "its input is no longer the one that was approved")
            else:
                _rebase(draft, binding, state.live[item.id])
    for item in [item for item in state.aside.values() if item.undoes]:
        _redirect(draft, item, new.bindings[item.binding].undo)


def _check_undos(state: State, new: Definition) -> None:
    deeds = (*state.deeds.values(), *state.unwanted.values(), *undo.outstanding(state))
    for name in dict.fromkeys(deed.binding for deed in deeds):
        if name not in new.bindings or new.bindings[name].undo is None:
            raise Conflict(
                f'Binding "{name}" has done work that may have to be undone, and {new.file} gives '
                "it no undo. Keep the binding, with an undo."
            )


def _check_live(item: Item, was: Binding, new: Definition) -> None:
    binding = new.bindings.get(item.binding)
    if binding is None:
        change = "has no such binding"
    elif type(binding.action) is not type(was.action):
        change = "gives it another kind of work"
    elif (binding.for_each is None) != (was.for_each is None):
        change = "adds or removes its forEach"
    else:
        return
    raise Conflict(
        f'Binding "{item.binding}" has a live item, and {new.file} {change}. '
        "Keep the binding as it is until that item has ended."
    )


def _keeps_timer(timer: str, old: Definition, new: Definition) -> bool:
    kind, _, name = timer.partition(":")
    binding = new.bindings.get(name)
    if kind == "milestone":
        return any(milestone.name == name for milestone in new.milestones)
    if kind == "after":
        return binding is not None and binding.after is not None
    if kind == "schedule":
        return binding is not None and str(binding.schedule) == str(old.bindings[name].schedule)
    return True


def _reread_evidence(draft: Draft, binding: Binding, item: Item, then: Panels) -> None:
    """Read the new evidence where the old was read.

    So rewording it retracts nothing, and adding it retracts a result that has since gone stale.
    """
    try:
        evidence = draft.read.evidence(binding, item.key, then, item.evidence)
    except CasehubError:
        evidence = None  # What the result was about cannot be told, so it will not count.
    if evidence != item.evidence:
        draft.emit(facts.EvidenceRead(evidence, item.key), binding.name)


def _outgrows_approval(draft: Draft, was: Binding, binding: Binding, item: Item) -> bool:
    """Further attempts would see the input as the new definition projects it."""
    approved = item.offer and item.offer.gate and item.phase is not Phase.ASKING
    if not approved or item.kept or (item.once and item.called):
        return False
    seen = draft.state.seen[item.id]
    try:
        return not same(*(draft.read.input(each, item.key, seen) for each in (was, binding)))
    except CasehubError:
        return True


def _rebase(draft: Draft, binding: Binding, item: Item) -> None:
    """An open task stays open, though its input is now put in other words."""
    digest = None
    if item.phase is Phase.ASKING:
        assert item.offer
        try:
            panels = before_context_write(binding, draft.state)
            digest = draft.read.offer_digest(binding, item.key, panels, item.offer.input_digest)
        except CasehubError:
            digest = None  # Looking for outdated tasks reports it.
        if digest == item.offer.input_digest or item.offer.gate:
            digest = None  # A gate approves one input, so another input is asked about anew.
    undoable = binding.undo is not None
    if digest or (item.once, item.undoable) != (binding.once, undoable):
        draft.emit(facts.PlanItemRebased(item.id, binding.once, digest, undoable), binding.name)
    _redirect(draft, item, binding.action)


def _redirect(draft: Draft, item: Item, action: object) -> None:
    """Work goes to the capability that the new definition names, unless it must not be cut off."""
    moved = item.route and isinstance(action, Capability) and item.route.capability != action.name
    stays = item.is_under_way or (item.once and item.called)
    if moved and item.phase in (Phase.WORKING, Phase.WAITING) and not stays:
        work.assign(draft, draft.state.live[item.id])
