"""What a worker's steps and waits do to the state."""

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold.answerers import answered
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
from casehub.case.model.progress import OpenWait, Progress, Recorded
from casehub.case.model.state import (
    Item,
    Phase,
    State,
)

EFFECTS = Effects()


def _progress(state: State, item_id: int) -> tuple[Item, Progress]:
    item = state.live[item_id]
    assert item.progress
    return item, item.progress


@EFFECTS.add
def _run_claimed(state: State, writer: PanelWriter, fact: facts.RunClaimed) -> None:
    item = state.live[fact.item]
    assert item.route
    progress = item.progress or Progress(item.route.worker, "")
    state.keep(replace(item, progress=replace(progress, lease=fact.lease)))


@EFFECTS.add
def _step_recorded(state: State, writer: PanelWriter, fact: facts.StepRecorded) -> None:
    item, progress = _progress(state, fact.item)
    recorded = Recorded(("step", fact.name, fact.occurrence), fact.result)
    records = progress.records + (recorded,)  # noqa: RUF005 - unpacking would copy them twice
    state.keep(replace(item, progress=replace(progress, records=records)))


@EFFECTS.add
def _wait_opened(state: State, writer: PanelWriter, fact: facts.WaitOpened) -> None:
    item, progress = _progress(state, fact.item)
    wait = OpenWait(state.seq, (fact.kind, fact.name, fact.occurrence), fact.due, offer=fact.offer)
    cancelled = tuple(key for key in progress.cancelled if key != wait.key)
    progress = replace(progress, waits=(*progress.waits, wait), cancelled=cancelled)
    state.keep(replace(item, progress=progress))


@EFFECTS.add
def _wait_cancelled(state: State, writer: PanelWriter, fact: facts.WaitCancelled) -> None:
    item, progress = _progress(state, fact.item)
    key = fact.kind, fact.name, fact.occurrence
    waits = tuple(each for each in progress.waits if each.key != key)
    progress = replace(progress, waits=waits, cancelled=(*progress.cancelled, key))
    state.keep(replace(item, progress=progress))


@EFFECTS.add
def _wait_overdue(state: State, writer: PanelWriter, fact: facts.WaitOverdue) -> None:
    item, progress = _progress(state, fact.item)
    waits = (
        replace(each, overdue=True) if each.id == fact.wait else each for each in progress.waits
    )
    state.keep(replace(item, progress=replace(progress, waits=tuple(waits))))


@EFFECTS.add
def _wait_ended(state: State, writer: PanelWriter, fact: facts.WaitEnded) -> None:
    item, progress = _progress(state, fact.item)
    wait = progress.wait(fact.wait)
    assert wait
    records = (*progress.records, Recorded(wait.key, fact.value, fact.timed_out))
    waits = tuple(each for each in progress.waits if each is not wait)
    item = replace(item, progress=replace(progress, records=records, waits=waits))
    if wait.offer and fact.actor:
        item = answered(state, item, fact.actor)
    state.keep(_run_again(state, item) if item.phase is Phase.WAITING else item)
    state.outside_seq = state.seq


@EFFECTS.add
def _unwound(state: State, writer: PanelWriter, fact: facts.WorkerUnwound) -> None:
    item = state.live[fact.item]
    state.keep(_run_again(state, item) if fact.at_once else replace(item, phase=Phase.WAITING))


def _run_again(state: State, item: Item) -> Item:
    run = item.run + 1
    return replace(item, phase=Phase.WORKING, run=run, resumed_run=run, due=state.updated_at)
