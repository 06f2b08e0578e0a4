"""state = fold(events). Live and recovered state both come from here.

Folding needs no definition and evaluates no expression, so a later release reads an old log the
same way.
"""

from collections.abc import Callable, Iterable
from typing import Any, get_type_hints

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.facts import Entry, Fact
from casehub.case.model.instants import iso
from casehub.case.model.ledger import Owner
from casehub.case.model.panel_writer import PanelWriter
from casehub.case.model.panels import ABSENT, Panels, lookup, without
from casehub.case.model.progress import OpenWait, Progress, Recorded
from casehub.case.model.state import (
    REJECTED_AT_GATE,
    Answerer,
    Child,
    Item,
    Phase,
    State,
    Status,
    timer,
)
from casehub.expr import Path

_Step = Callable[[State, PanelWriter, Any], None]
_STEPS: dict[type[Fact], _Step] = {}

_BINDING_MARKS = ("actionGateApproved", "actionGateRejected", "workItemEscalated")


def fold(state: State, entries: Iterable[Entry]) -> State:
    state = state.copy()
    for entry in entries:
        apply(state, entry)
    return state


def apply(state: State, entry: Entry) -> list[Path]:
    """Change `state` in place, and return the paths whose values changed."""
    state.seq = entry.seq
    state.updated_at = entry.at
    writer = PanelWriter(state, entry.binding or "")
    _STEPS[type(entry.fact)](state, writer, entry.fact)
    for path in writer.changed:
        state.panel_seqs[path[0]] = entry.seq
    return writer.changed


def _step(function: _Step) -> _Step:
    """Register a function for the facts that its annotation names."""
    annotation = get_type_hints(function)["fact"]
    for kind in getattr(annotation, "__args__", (annotation,)):
        _STEPS[kind] = function
    return function


@_step
def _for_the_record(
    state: State, writer: PanelWriter, fact: facts.MemoryQueued | facts.ChildCancelled
) -> None:
    pass


# The case as a whole


@_step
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


@_step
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
        item = _answered(state, item, fact.actor, signalled=True)
        state.keep(replace(item, stands=True, has_result=True))
    for signed in fact.signatures:
        owner = Owner(signed.binding, signed.key, provisional=False)
        writer.write(owner, signed.path, signed.value)
        item = state.items[signed.binding][signed.key]
        state.keep(_answered(state, item, signed.person, signalled=True))
    writer.changed_since(before, [fact.path, *(signed.path for signed in fact.signatures)])


def _answered(state: State, item: Item, person: str, *, signalled: bool = False) -> Item:
    """Each person is kept once, with the time of their first answer."""
    given = min((by.given for by in item.answerers if by.person == person), default=state.seq)
    others = tuple(by for by in item.answerers if by.person != person)
    return replace(item, answerers=(*others, Answerer(person, given, signalled=signalled)))


def _voided(state: State, item: Item) -> Item:
    """The item, with none of the answers that it has had still standing."""
    if not item.answerers:
        return item
    voided = tuple(replace(by, voided=by.voided or state.seq) for by in item.answerers)
    return replace(item, answerers=voided)


@_step
def _suspended(state: State, writer: PanelWriter, fact: facts.CaseSuspended) -> None:
    if not state.halted:
        state.halted_seq = state.seq
    state.suspended = True


@_step
def _resumed(state: State, writer: PanelWriter, fact: facts.CaseResumed) -> None:
    state.suspended = False


@_step
def _faulted(state: State, writer: PanelWriter, fact: facts.CaseFaulted) -> None:
    state.faults += (fact.reason,)
    if fact.item is not None:
        state.keep(replace(state.live[fact.item], phase=Phase.STUCK))
    if fact.undecided_since is not None:
        state.halted_seq = fact.undecided_since


@_step
def _retried(state: State, writer: PanelWriter, fact: facts.CaseRetried) -> None:
    state.faults = ()
    state.outside_seq = state.seq


@_step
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
        del state.own_timers()[name]


@_step
def _ended(state: State, writer: PanelWriter, fact: facts.CaseEnded) -> None:
    state.ended = Status(fact.status)
    state.faults = ()
    state.timers = {}
    for item in list(state.live.values()):
        state.keep(replace(item, phase=Phase.WITHDRAWN, reason="the case ended"))


@_step
def _revised(state: State, writer: PanelWriter, fact: facts.CaseRevised) -> None:
    state.revision, state.revised_at = fact, state.updated_at


@_step
def _hold_changed(
    state: State, writer: PanelWriter, fact: facts.CaseHeld | facts.CaseReleased
) -> None:
    state.hold = fact.reason if isinstance(fact, facts.CaseHeld) else None


@_step
def _erased(state: State, writer: PanelWriter, fact: facts.CaseErased) -> None:
    state.erased = True


@_step
def _subjects_noted(state: State, writer: PanelWriter, fact: facts.SubjectsNoted) -> None:
    state.subjects += fact.entities


@_step
def _goal_changed(
    state: State, writer: PanelWriter, fact: facts.GoalReached | facts.GoalLost
) -> None:
    writer.enlist("goals", fact.goal, isinstance(fact, facts.GoalReached))


@_step
def _milestone_entered(state: State, writer: PanelWriter, fact: facts.MilestoneEntered) -> None:
    state.entered += (fact.milestone,)
    writer.mark("milestoneOverdue", fact.milestone, ABSENT)
    if fact.due is not None:
        state.own_timers()[timer("milestone", fact.milestone)] = fact.due


@_step
def _milestone_reached(state: State, writer: PanelWriter, fact: facts.MilestoneReached) -> None:
    writer.enlist("milestones", fact.milestone, True)
    state.own_timers().pop(timer("milestone", fact.milestone), None)


@_step
def _milestone_lost(state: State, writer: PanelWriter, fact: facts.MilestoneLost) -> None:
    writer.enlist("milestones", fact.milestone, False)
    state.entered = tuple(name for name in state.entered if name != fact.milestone)


@_step
def _milestone_overdue(state: State, writer: PanelWriter, fact: facts.MilestoneOverdue) -> None:
    writer.ring(timer("milestone", fact.milestone))
    writer.mark("milestoneOverdue", fact.milestone, {"at": iso(state.updated_at)})


# Bindings


@_step
def _rested(state: State, writer: PanelWriter, fact: facts.BindingRested) -> None:
    state.own_resting(writer.binding)[fact.key] = fact.input_digest


@_step
def _guard_held(state: State, writer: PanelWriter, fact: facts.GuardHeld) -> None:
    state.own_timers()[timer("after", writer.binding)] = fact.due


@_step
def _guard_dropped(state: State, writer: PanelWriter, fact: facts.GuardDropped) -> None:
    state.resting = {name: keys for name, keys in state.resting.items() if name != writer.binding}
    state.own_timers().pop(timer("after", writer.binding), None)
    state.delayed = tuple(name for name in state.delayed if name != writer.binding)


@_step
def _delay_elapsed(state: State, writer: PanelWriter, fact: facts.DelayElapsed) -> None:
    writer.ring(timer("after", writer.binding))
    state.delayed += (writer.binding,)


@_step
def _scheduled(state: State, writer: PanelWriter, fact: facts.Scheduled) -> None:
    state.own_timers()[timer("schedule", writer.binding)] = fact.due


@_step
def _ticked(state: State, writer: PanelWriter, fact: facts.Ticked) -> None:
    writer.ring(timer("schedule", writer.binding))
    if fact.next_due is not None:
        state.own_timers()[timer("schedule", writer.binding)] = fact.next_due


@_step
def _evidence_read(state: State, writer: PanelWriter, fact: facts.EvidenceRead) -> None:
    item = state.items[writer.binding][fact.key]
    state.keep(replace(item, evidence=fact.evidence, evidence_seq=state.seq))


@_step
def _retraction_waived(state: State, writer: PanelWriter, fact: facts.RetractionWaived) -> None:
    item = state.items[writer.binding][fact.key]
    state.keep(replace(item, evidence=fact.evidence, evidence_seq=state.seq, stands=fact.listed))


@_step
def _retracted(state: State, writer: PanelWriter, fact: facts.BindingRetracted) -> None:
    keys = set(fact.keys)
    writer.take_back(lambda owner: owner.binding == writer.binding and owner.key in keys)
    for mark in _BINDING_MARKS:
        writer.unmark_items(mark, keys)
    for key in fact.keys:
        item = state.items[writer.binding][key]
        blank = Item(item.id, item.binding, key, Phase.WITHDRAWN, item.streak)
        answerers = _voided(state, item).answerers
        state.keep(replace(blank, stands=False, reason=fact.reason, answerers=answerers))
        _wake(state, writer.binding, key)


def _wake(state: State, binding: str, key: str) -> None:
    if key in state.resting.get(binding, ()):
        del state.own_resting(binding)[key]


# Plan items


@_step
def _opened(state: State, writer: PanelWriter, fact: facts.PlanItemOpened) -> None:
    past = state.item(writer.binding, fact.key)
    offer = fact.offer
    state.keep(
        Item(
            state.seq,
            writer.binding,
            fact.key,
            Phase.ASKING if offer else Phase.WORKING if fact.route else Phase.DELEGATED,
            streak=past.streak + 1 if past and past.id > state.outside_seq else 1,
            once=fact.once,
            has_result=past is not None and past.has_result,
            evidence=fact.evidence,
            evidence_seq=state.seq,
            route=fact.route,
            due=state.updated_at,
            offer=offer,
            answerers=past.answerers if past else (),
        )
    )
    state.seen[state.seq] = state.panels
    if state.resting:
        _wake(state, writer.binding, fact.key)
    if fact.context_write:
        writer.write_context(Owner(writer.binding, fact.key, True), fact.context_write)
    if offer:
        for mark in _BINDING_MARKS:
            writer.unmark_items(mark, [fact.key])
        if offer.due is not None:
            state.own_timers()[timer("task", state.seq)] = offer.due


@_step
def _rebased(state: State, writer: PanelWriter, fact: facts.PlanItemRebased) -> None:
    item = state.live[fact.item]
    offer = item.offer
    if offer and fact.input_digest:
        offer = replace(offer, input_digest=fact.input_digest)
    # Work that has just become `once` may have been called without a record.
    called = item.called or (fact.once and not item.once and item.phase is not Phase.ASKING)
    state.keep(replace(item, once=fact.once, called=called, offer=offer))


@_step
def _completed(state: State, writer: PanelWriter, fact: facts.PlanItemCompleted) -> None:
    if fact.via != "signal":
        output = fact.output
        if fact.skipped:
            output = {key: value for key, value in output.items() if key not in fact.skipped}
        writer.merge(Owner(writer.binding, fact.key, False), fact.panel, output, deep=fact.deep)
    item = state.items[writer.binding][fact.key]
    if fact.via == "worker":
        writer.count_run(fact.actor, "COMPLETED")
    elif fact.via == "task":
        state.outside_seq = state.seq
        item = _answered(state, item if fact.skipped else _voided(state, item), fact.actor)
    _close(state, item, Phase.COMPLETED, fact.evidence)


@_step
def _exhausted(state: State, writer: PanelWriter, fact: facts.ReroutesExhausted) -> None:
    item = state.live[fact.item]
    writer.merge(Owner(item.binding, item.key, False), fact.panel, fact.output, deep=True)
    _close(state, item, Phase.EXHAUSTED, fact.evidence)


def _close(state: State, item: Item, phase: Phase, evidence: str | None) -> None:
    state.keep(
        Item(
            item.id,
            item.binding,
            item.key,
            phase,
            item.streak,
            called=True,
            stands=item.stands,
            has_result=True,
            evidence=evidence,
            evidence_seq=state.seq,
            route=item.route,
            reason=item.reason if phase is Phase.EXHAUSTED else None,
            answerers=item.answerers,
        )
    )


@_step
def _gave_up(
    state: State, writer: PanelWriter, fact: facts.PlanItemDeclined | facts.PlanItemFailed
) -> None:
    item = state.live[fact.item]
    if item.route:
        writer.count_run(fact.actor, "FAILED" if type(fact) is facts.PlanItemFailed else "DECLINED")
    state.keep(replace(item, tried=(*item.tried, fact.actor), reason=fact.reason, child=None))


@_step
def _withdrawn(state: State, writer: PanelWriter, fact: facts.PlanItemWithdrawn) -> None:
    item = state.live[fact.item]
    writer.take_back_context_write(Owner(item.binding, item.key, True))
    if item.offer and item.offer.gate:
        writer.unmark_items("actionGateApproved", [item.key])
    if not item.has_result:
        item = _voided(state, item)
    state.keep(replace(item, phase=Phase.WITHDRAWN, reason=fact.reason, kept=None, child=None))


@_step
def _kept(state: State, writer: PanelWriter, fact: facts.ResultKept) -> None:
    item = state.live[fact.item]
    if fact.via == "task":
        item = _answered(state, item, fact.actor)
    state.keep(replace(item, kept=fact, child=None))


@_step
def _refused(state: State, writer: PanelWriter, fact: facts.ResultRefused) -> None:
    if state.ended:
        state.finished_after_end += (fact.item,)


@_step
def _assigned(state: State, writer: PanelWriter, fact: facts.WorkAssigned) -> None:
    item = state.live[fact.item]
    state.keep(
        replace(
            item,
            phase=Phase.WORKING,
            route=fact.route,
            progress=item.progress if _goes_on(item, fact.route) else None,
            tried=() if fact.fresh else item.tried,
            attempt=1,
            postponements=0,
            run=item.run + 1,
            due=state.updated_at,
        )
    )


def _goes_on(item: Item, route: facts.Route) -> bool:
    """Whether the worker that has recorded for `item` is the one to go on with it."""
    if item.progress is None or item.route is None:
        return False
    return route.capability == item.route.capability and route.worker in ("", item.progress.worker)


@_step
def _called(state: State, writer: PanelWriter, fact: facts.WorkerCalled) -> None:
    state.keep(replace(state.live[fact.item], called=True))


@_step
def _attempt_failed(state: State, writer: PanelWriter, fact: facts.AttemptFailed) -> None:
    item = state.live[fact.item]
    state.keep(
        replace(
            item, attempt=item.attempt + 1, run=item.run + 1, due=fact.next_due, reason=fact.reason
        )
    )


@_step
def _postponed(state: State, writer: PanelWriter, fact: facts.WorkPostponed) -> None:
    item = state.live[fact.item]
    waits = replace(item, run=item.run + 1, due=fact.next_due, reason=fact.reason)
    state.keep(replace(waits, postponements=item.postponements + 1))


@_step
def _task_expired(state: State, writer: PanelWriter, fact: facts.TaskExpired) -> None:
    writer.ring(timer("task", fact.item))
    writer.mark_item("workItemEscalated", fact.key, {"at": iso(state.updated_at)})
    state.keep(replace(state.live[fact.item], overdue=True))


@_step
def _gate_answered(state: State, writer: PanelWriter, fact: facts.GateAnswered) -> None:
    item = _answered(state, _voided(state, state.live[fact.item]), fact.actor)
    state.keep(item)
    state.outside_seq = state.seq
    answer = {"by": fact.actor, "at": iso(state.updated_at), "data": fact.data}
    if fact.approved:
        writer.mark_item("actionGateApproved", fact.key, answer)
        return
    writer.mark_item("actionGateRejected", fact.key, answer)
    writer.take_back_context_write(Owner(item.binding, item.key, True))
    state.keep(replace(item, phase=Phase.REJECTED, reason=f"{fact.actor} rejected it"))
    state.own_resting(item.binding)[item.key] = REJECTED_AT_GATE


@_step
def _child_started(state: State, writer: PanelWriter, fact: facts.ChildStarted) -> None:
    item = state.live[fact.item]
    child = Child(fact.child, state.seq)
    state.tallies = {**state.tallies, item.binding: state.tally(item.binding)}
    state.keep(replace(item, phase=Phase.DELEGATED, child=child, called=True, run=item.run + 1))


@_step
def _child_released(state: State, writer: PanelWriter, fact: facts.ChildReleased) -> None:
    item = state.live[fact.item]
    assert item.child
    state.keep(replace(item, child=replace(item.child, released=True)))


# Inside a worker


def _progress(state: State, item_id: int) -> tuple[Item, Progress]:
    item = state.live[item_id]
    assert item.progress
    return item, item.progress


@_step
def _run_claimed(state: State, writer: PanelWriter, fact: facts.RunClaimed) -> None:
    item = state.live[fact.item]
    assert item.route
    progress = item.progress or Progress(item.route.worker, "")
    state.keep(replace(item, progress=replace(progress, lease=fact.lease)))


@_step
def _step_recorded(state: State, writer: PanelWriter, fact: facts.StepRecorded) -> None:
    item, progress = _progress(state, fact.item)
    recorded = Recorded(("step", fact.name, fact.occurrence), fact.result)
    state.keep(replace(item, progress=replace(progress, records=(*progress.records, recorded))))


@_step
def _wait_opened(state: State, writer: PanelWriter, fact: facts.WaitOpened) -> None:
    item, progress = _progress(state, fact.item)
    wait = OpenWait(state.seq, (fact.kind, fact.name, fact.occurrence), fact.due, offer=fact.offer)
    state.keep(replace(item, progress=replace(progress, waits=(*progress.waits, wait))))


@_step
def _wait_overdue(state: State, writer: PanelWriter, fact: facts.WaitOverdue) -> None:
    item, progress = _progress(state, fact.item)
    waits = (
        replace(each, overdue=True) if each.id == fact.wait else each for each in progress.waits
    )
    state.keep(replace(item, progress=replace(progress, waits=tuple(waits))))


@_step
def _wait_ended(state: State, writer: PanelWriter, fact: facts.WaitEnded) -> None:
    item, progress = _progress(state, fact.item)
    wait = progress.wait(fact.wait)
    assert wait
    records = (*progress.records, Recorded(wait.key, fact.value, fact.timed_out))
    waits = tuple(each for each in progress.waits if each is not wait)
    item = replace(item, progress=replace(progress, records=records, waits=waits))
    if wait.offer and fact.actor:
        item = _answered(state, item, fact.actor)
    state.keep(_run_again(state, item) if item.phase is Phase.WAITING else item)
    state.outside_seq = state.seq


@_step
def _unwound(state: State, writer: PanelWriter, fact: facts.WorkerUnwound) -> None:
    item = state.live[fact.item]
    state.keep(_run_again(state, item) if fact.at_once else replace(item, phase=Phase.WAITING))


def _run_again(state: State, item: Item) -> Item:
    return replace(item, phase=Phase.WORKING, run=item.run + 1, due=state.updated_at)
