"""What the facts about a binding's guard, timers and evidence do to the state."""

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold import undo
from casehub.case.model.fold.answerers import voided
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.ledger import Owner
from casehub.case.model.state import (
    Item,
    Phase,
    State,
    timer,
)

EFFECTS = Effects()

BINDING_MARKS = ("actionGateApproved", "actionGateRejected", "workItemEscalated")


@EFFECTS.add
def _rested(state: State, writer: PanelWriter, fact: facts.BindingRested) -> None:
    state.own_resting(writer.binding)[fact.key] = fact.input_digest


@EFFECTS.add
def _guard_held(state: State, writer: PanelWriter, fact: facts.GuardHeld) -> None:
    state.own_timers()[timer("after", writer.binding)] = fact.due


@EFFECTS.add
def _guard_dropped(state: State, writer: PanelWriter, fact: facts.GuardDropped) -> None:
    state.resting = {name: keys for name, keys in state.resting.items() if name != writer.binding}
    state.own_timers().pop(timer("after", writer.binding), None)
    state.delayed = tuple(name for name in state.delayed if name != writer.binding)


@EFFECTS.add
def _empty_list_noted(state: State, writer: PanelWriter, fact: facts.EmptyListNoted) -> None:
    owner = Owner(writer.binding, "", provisional=False)
    if fact.is_empty:
        writer.write(owner, fact.path, {})
    else:
        writer.take_back(owner.__eq__)


@EFFECTS.add
def _delay_elapsed(state: State, writer: PanelWriter, fact: facts.DelayElapsed) -> None:
    writer.ring(timer("after", writer.binding))
    state.delayed += (writer.binding,)


@EFFECTS.add
def _scheduled(state: State, writer: PanelWriter, fact: facts.Scheduled) -> None:
    name = timer("schedule", writer.binding)
    state.own_timers()[name] = fact.due
    if name in state.stopped_schedules:
        stopped = state.stopped_schedules.items()
        state.stopped_schedules = {each: at for each, at in stopped if each != name}


@EFFECTS.add
def _schedule_stopped(state: State, writer: PanelWriter, fact: facts.ScheduleStopped) -> None:
    name = timer("schedule", writer.binding)
    del state.own_timers()[name]
    if fact.last_tick is not None:
        state.stopped_schedules = {**state.stopped_schedules, name: fact.last_tick}


@EFFECTS.add
def _ticked(state: State, writer: PanelWriter, fact: facts.Ticked) -> None:
    writer.ring(timer("schedule", writer.binding))
    if fact.next_due is not None:
        state.own_timers()[timer("schedule", writer.binding)] = fact.next_due


@EFFECTS.add
def _evidence_read(state: State, writer: PanelWriter, fact: facts.EvidenceRead) -> None:
    item = state.items[writer.binding][fact.key]
    state.keep(replace(item, evidence=fact.evidence, evidence_seq=state.seq))


@EFFECTS.add
def _retraction_waived(state: State, writer: PanelWriter, fact: facts.RetractionWaived) -> None:
    item = state.items[writer.binding][fact.key]
    state.keep(replace(item, evidence=fact.evidence, evidence_seq=state.seq, stands=fact.listed))


@EFFECTS.add
def _retracted(state: State, writer: PanelWriter, fact: facts.BindingRetracted) -> None:
    keys = set(fact.keys)
    writer.take_back(lambda owner: owner.binding == writer.binding and owner.key in keys)
    for mark in BINDING_MARKS:
        writer.unmark_items(mark, keys)
    if state.deeds:
        own = (deed for deed in state.deeds.values() if deed.binding == writer.binding)
        undo.owe(state, fact.reason, (deed for deed in own if deed.key in keys))
    for key in fact.keys:
        item = state.items[writer.binding][key]
        undo.let_finish(state, item)
        blank = Item(item.id, item.binding, key, Phase.WITHDRAWN, item.streak)
        answerers = voided(state, item).answerers
        state.keep(replace(blank, stands=False, reason=fact.reason, answerers=answerers))
        wake(state, writer.binding, key)


def wake(state: State, binding: str, key: str) -> None:
    if key in state.resting.get(binding, ()):
        del state.own_resting(binding)[key]
