"""What the facts about a case as a whole do to its state."""

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold import undo
from casehub.case.model.fold.answerers import answered
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.instants import iso
from casehub.case.model.ledger import Owner
from casehub.case.model.panels import ABSENT, Panels, lookup, without
from casehub.case.model.state import (
    Deed,
    Item,
    Phase,
    State,
    Status,
    timer,
)

EFFECTS = Effects()

_ENDINGS = {
    Status.COMPLETED: "the case completed without it",
    Status.FAILED: "the case failed",
    Status.CANCELLED: "the case was cancelled",
}


@EFFECTS.add
def _started(state: State, writer: PanelWriter, fact: facts.CaseStarted) -> None:
    state.definition = fact.definition
    state.pins = fact.pins
    state.parent = fact.parent
    state.overlay = fact.overlay
    state.created_at = state.updated_at
    state.panels = first_panels(state, fact)
    writer.changed = [(name,) for name in state.panels]


def first_panels(state: State, fact: facts.CaseStarted) -> Panels:
    return {
        "working": fact.input,
        "semantic": {**fact.semantic, **fact.overlay},
        "episodic": {
            "workers": [],
            "milestones": [],
            "goals": [],
            "memory": [],
            "memoryStatus": fact.memory_status,
            "precedents": [],
            "suggestion": None,
            **state.recalled,
        },
        "system": {"caseId": state.case_id, "tenant": state.tenant},
        **{name: {} for name in fact.panels},
    }


@EFFECTS.add
def _signalled(state: State, writer: PanelWriter, fact: facts.Signalled) -> None:
    state.outside_seq = state.seq
    depth = len(fact.path)
    rest = fact.value
    for claim in fact.claims:
        rest = without(rest, claim.path[depth:])
    before = state.panels
    if all(claim.path != fact.path for claim in fact.claims):
        writer.write(None, fact.path, rest)
    for claim in fact.claims:
        owner = Owner(claim.binding, claim.key, provisional=False)
        writer.write(owner, claim.path, lookup(fact.value, claim.path[depth:]))
        item = state.item(claim.binding, claim.key)
        item = item or Item(0, claim.binding, claim.key, Phase.WITHDRAWN)
        item = answered(state, item, fact.actor, signalled=True)
        state.keep(replace(item, stands=True, has_result=True))
    for signed in fact.signatures:
        owner = Owner(signed.binding, signed.key, provisional=False)
        writer.write(owner, signed.path, signed.value)
        item = state.items[signed.binding][signed.key]
        state.keep(answered(state, item, signed.person, signalled=True))
    writer.changed_since(before, [fact.path, *(signed.path for signed in fact.signatures)])


@EFFECTS.add
def _suspended(state: State, writer: PanelWriter, fact: facts.CaseSuspended) -> None:
    if not state.halted:
        state.halted_seq = state.seq
    state.suspended = True


@EFFECTS.add
def _resumed(state: State, writer: PanelWriter, fact: facts.CaseResumed) -> None:
    state.suspended = False


@EFFECTS.add
def _faulted(state: State, writer: PanelWriter, fact: facts.CaseFaulted) -> None:
    state.faults += (fact.reason,)
    if fact.item is not None:
        state.keep(replace(state.live[fact.item], phase=Phase.STUCK))
    if fact.undecided_since is not None:
        state.halted_seq = fact.undecided_since


@EFFECTS.add
def _retried(state: State, writer: PanelWriter, fact: facts.CaseRetried) -> None:
    state.faults = ()
    state.outside_seq = state.seq


@EFFECTS.add
def _migrated(state: State, writer: PanelWriter, fact: facts.CaseMigrated) -> None:
    state.definition = fact.definition
    state.pins = fact.pins
    state.outside_seq = state.seq
    writer.set(("semantic",), {**fact.semantic, **state.overlay})
    for name in fact.panels:
        if name not in state.panels:
            writer.set((name,), {})
    # As at the start, every binding is considered, whichever panel it listens to.
    state.panel_seqs = dict.fromkeys(state.panels, state.seq)
    for name in fact.dropped_timers:
        state.own_timers().pop(name, None)
    stopped = state.stopped_schedules.items()
    state.stopped_schedules = {name: at for name, at in stopped if name not in fact.dropped_timers}


@EFFECTS.add
def _ended(state: State, writer: PanelWriter, fact: facts.CaseEnded) -> None:
    state.ended = Status(fact.status)
    state.suspended, state.faults = False, ()
    if state.deeds:
        ended_badly = state.ended is not Status.COMPLETED
        lost = (deed for deed in state.deeds.values() if ended_badly or _is_unused(state, deed))
        undo.owe(state, _ENDINGS[state.ended], lost)
    for item in list(state.live.values()):
        if not item.aside:
            undo.let_finish(state, item)
            state.keep(replace(item, phase=Phase.WITHDRAWN, reason="the case ended"))
    if state.timers:
        # The only waits that are left are those of an undo.
        state.timers = {name: at for name, at in state.timers.items() if name.startswith("wait:")}


def _is_unused(state: State, deed: Deed) -> bool:
    """Whether its item is still open or was given up, so that the case has had no result of it."""
    item = state.items[deed.binding][deed.key]
    return item.id == deed.item and item.phase is not Phase.COMPLETED


@EFFECTS.add
def _revised(state: State, writer: PanelWriter, fact: facts.CaseRevised) -> None:
    state.revision, state.revised_at = fact, state.updated_at


@EFFECTS.add
def _hold_changed(
    state: State, writer: PanelWriter, fact: facts.CaseHeld | facts.CaseReleased
) -> None:
    state.hold = fact.reason if isinstance(fact, facts.CaseHeld) else None


@EFFECTS.add
def _erased(state: State, writer: PanelWriter, fact: facts.CaseErased) -> None:
    state.erased = True


@EFFECTS.add
def _subjects_noted(state: State, writer: PanelWriter, fact: facts.SubjectsNoted) -> None:
    state.subjects += fact.entities


@EFFECTS.add
def _goal_changed(
    state: State, writer: PanelWriter, fact: facts.GoalReached | facts.GoalLost
) -> None:
    writer.enlist("goals", fact.goal, isinstance(fact, facts.GoalReached))


@EFFECTS.add
def _milestone_entered(state: State, writer: PanelWriter, fact: facts.MilestoneEntered) -> None:
    state.entered += (fact.milestone,)
    writer.mark("milestoneOverdue", fact.milestone, ABSENT)
    if fact.due is not None:
        state.own_timers()[timer("milestone", fact.milestone)] = fact.due


@EFFECTS.add
def _milestone_reached(state: State, writer: PanelWriter, fact: facts.MilestoneReached) -> None:
    writer.enlist("milestones", fact.milestone, True)
    state.own_timers().pop(timer("milestone", fact.milestone), None)


@EFFECTS.add
def _milestone_lost(state: State, writer: PanelWriter, fact: facts.MilestoneLost) -> None:
    writer.enlist("milestones", fact.milestone, False)
    state.entered = tuple(name for name in state.entered if name != fact.milestone)


@EFFECTS.add
def _milestone_overdue(state: State, writer: PanelWriter, fact: facts.MilestoneOverdue) -> None:
    writer.ring(timer("milestone", fact.milestone))
    writer.mark("milestoneOverdue", fact.milestone, {"at": iso(state.updated_at)})


@EFFECTS.add
def _for_the_record(
    state: State, writer: PanelWriter, fact: facts.MemoryQueued | facts.ChildCancelled
) -> None:
    pass
