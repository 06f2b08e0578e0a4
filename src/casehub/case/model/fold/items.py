"""What the facts about a plan item do to the state."""

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold import undo
from casehub.case.model.fold.answerers import answered, voided
from casehub.case.model.fold.bindings import BINDING_MARKS, wake
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.instants import iso
from casehub.case.model.ledger import Owner
from casehub.case.model.raw_results import raw_result
from casehub.case.model.records import Route
from casehub.case.model.state import (
    REJECTED_AT_GATE,
    Child,
    Item,
    Phase,
    State,
    timer,
)

EFFECTS = Effects()


@EFFECTS.add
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
            undoable=fact.undoable,
        )
    )
    state.seen[state.seq] = state.panels
    if state.resting:
        wake(state, writer.binding, fact.key)
    if fact.context_write:
        writer.write_context(Owner(writer.binding, fact.key, True), fact.context_write)
    if offer:
        for mark in BINDING_MARKS:
            writer.unmark_items(mark, [fact.key])
        if offer.due is not None:
            state.own_timers()[timer("task", state.seq)] = offer.due


@EFFECTS.add
def _rebased(state: State, writer: PanelWriter, fact: facts.PlanItemRebased) -> None:
    item = state.live[fact.item]
    offer = item.offer
    if offer and fact.input_digest:
        offer = replace(offer, input_digest=fact.input_digest)
    # Work that has just become `once` may have been called without a record.
    called = item.called or (fact.once and not item.once and item.phase is not Phase.ASKING)
    state.keep(replace(item, once=fact.once, called=called, offer=offer, undoable=fact.undoable))


@EFFECTS.add
def _completed(state: State, writer: PanelWriter, fact: facts.PlanItemCompleted) -> None:
    if fact.via != "signal":
        output = fact.output
        if fact.skipped:
            output = {key: value for key, value in output.items() if key not in fact.skipped}
        writer.merge(Owner(writer.binding, fact.key, False), fact.panel, output, deep=fact.deep)
    item = state.items[writer.binding][fact.key]
    if fact.via == "worker":
        writer.count_run(fact.actor, "COMPLETED")
        if item.undoable and not item.kept:
            undo.note_result(state, item, raw_result(fact))
    elif fact.via == "signal":
        undo.let_finish(state, item)
    elif fact.via == "task":
        state.outside_seq = state.seq
        item = answered(state, item if fact.skipped else voided(state, item), fact.actor)
    _close(state, item, Phase.COMPLETED, fact.evidence)


@EFFECTS.add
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


@EFFECTS.add
def _gave_up(
    state: State, writer: PanelWriter, fact: facts.PlanItemDeclined | facts.PlanItemFailed
) -> None:
    item = state.live[fact.item]
    if item.route:
        writer.count_run(fact.actor, "FAILED" if type(fact) is facts.PlanItemFailed else "DECLINED")
    state.keep(replace(item, tried=(*item.tried, fact.actor), reason=fact.reason, child=None))


@EFFECTS.add
def _withdrawn(state: State, writer: PanelWriter, fact: facts.PlanItemWithdrawn) -> None:
    item = state.live[fact.item]
    writer.take_back_context_write(Owner(item.binding, item.key, True))
    if item.offer and item.offer.gate:
        writer.unmark_items("actionGateApproved", [item.key])
    if deed := state.deeds.get(item.id):
        undo.owe(state, fact.reason, [deed])
        undo.let_finish(state, item)
    if not item.has_result:
        item = voided(state, item)
    state.keep(replace(item, phase=Phase.WITHDRAWN, reason=fact.reason, kept=None, child=None))


@EFFECTS.add
def _kept(state: State, writer: PanelWriter, fact: facts.ResultKept) -> None:
    item = state.live[fact.item]
    if fact.via == "task":
        item = answered(state, item, fact.actor)
    if item.undoable and not item.kept:
        undo.note_result(state, item, fact.result)
    state.keep(replace(item, kept=fact, child=None))


@EFFECTS.add
def _refused(state: State, writer: PanelWriter, fact: facts.ResultRefused) -> None:
    undo.note_late_result(state, fact.item, fact.result)
    if state.ended:
        state.finished_after_end += (fact.item,)


@EFFECTS.add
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


def _goes_on(item: Item, route: Route) -> bool:
    """Whether the worker that has recorded for `item` is the one to go on with it."""
    if item.progress is None or item.route is None:
        return False
    return route.capability == item.route.capability and route.worker in ("", item.progress.worker)


@EFFECTS.add
def _called(state: State, writer: PanelWriter, fact: facts.WorkerCalled) -> None:
    item = state.live[fact.item]
    if item.undoable:
        undo.note_call(state, item)
        item = replace(item, called_run=item.run)
    state.keep(replace(item, called=True))


@EFFECTS.add
def _attempt_failed(state: State, writer: PanelWriter, fact: facts.AttemptFailed) -> None:
    item = state.live[fact.item]
    state.keep(
        replace(
            item, attempt=item.attempt + 1, run=item.run + 1, due=fact.next_due, reason=fact.reason
        )
    )


@EFFECTS.add
def _postponed(state: State, writer: PanelWriter, fact: facts.WorkPostponed) -> None:
    item = state.live[fact.item]
    waits = replace(item, run=item.run + 1, due=fact.next_due, reason=fact.reason)
    state.keep(replace(waits, postponements=item.postponements + 1))


@EFFECTS.add
def _task_expired(state: State, writer: PanelWriter, fact: facts.TaskExpired) -> None:
    writer.ring(timer("task", fact.item))
    writer.mark_item("workItemEscalated", fact.key, {"at": iso(state.updated_at)})
    state.keep(replace(state.live[fact.item], overdue=True))


@EFFECTS.add
def _gate_answered(state: State, writer: PanelWriter, fact: facts.GateAnswered) -> None:
    item = answered(state, voided(state, state.live[fact.item]), fact.actor)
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


@EFFECTS.add
def _child_started(state: State, writer: PanelWriter, fact: facts.ChildStarted) -> None:
    item = state.live[fact.item]
    child = Child(fact.child, state.seq)
    state.tallies = {**state.tallies, item.binding: state.tally(item.binding)}
    state.keep(replace(item, phase=Phase.DELEGATED, child=child, called=True, run=item.run + 1))


@EFFECTS.add
def _child_released(state: State, writer: PanelWriter, fact: facts.ChildReleased) -> None:
    item = state.live[fact.item]
    assert item.child
    state.keep(replace(item, child=replace(item.child, released=True)))
