"""How the state follows work that has an `undo`, from its first call until it has been undone."""

from collections.abc import Callable

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold.effects import Effects
from casehub.case.model.panel_writer import PanelWriter
from casehub.case.model.state import Deed, Item, Phase, State
from casehub.values import Json

EFFECTS = Effects()


def note_call(state: State, item: Item) -> Deed:
    """The item's deed, whose input is derived under the present definition."""
    deed = state.deeds.get(item.id) or Deed(item.id, item.binding, item.key)
    deed = state.own_deeds()[item.id] = replace(deed, definition=state.definition)
    return deed


def note_result(state: State, item: Item, result: Json) -> None:
    # Work that gained its `undo` by a migration may have been called without a record.
    deed = state.deeds.get(item.id) or note_call(state, item)
    state.own_deeds()[item.id] = replace(deed, result=result, finished=state.seq)


def note_late_result(state: State, item_id: int, result: Json) -> None:
    """All attempts share one idempotency key, so the first result stands for any other."""
    deed = state.deeds.get(item_id) or state.owed.get(item_id)
    if deed and not deed.finished:
        deeds = state.own_deeds() if deed.reason is None else state.own_owed()
        deeds[item_id] = replace(deed, result=result, finished=state.seq)


def owe(state: State, reason: str, which: Callable[[Deed], bool]) -> None:
    for deed in [each for each in state.deeds.values() if which(each)]:
        del state.own_deeds()[deed.item]
        state.own_owed()[deed.item] = replace(deed, reason=reason)


def let_finish(state: State, item: Item) -> None:
    """The item is about to end. A call that is under way goes on, but waits for nothing more."""
    if item.is_under_way:
        progress = item.progress and replace(item.progress, waits=())
        state.keep(replace(item, aside=True, progress=progress))


@EFFECTS.add
def _late_work_ended(state: State, writer: PanelWriter, fact: facts.LateWorkEnded) -> None:
    state.keep(replace(state.live[fact.item], phase=Phase.WITHDRAWN))


@EFFECTS.add
def _opened(state: State, writer: PanelWriter, fact: facts.UndoOpened) -> None:
    deed = state.own_owed().pop(fact.of)
    item = Item(state.seq, deed.binding, deed.key, Phase.WORKING, aside=True, undoes=deed)
    state.keep(replace(item, route=fact.route, due=state.updated_at))
    state.seen[state.seq] = state.panels


@EFFECTS.add
def _completed(state: State, writer: PanelWriter, fact: facts.UndoCompleted) -> None:
    undo = state.live[fact.item]
    assert undo.undoes
    state.keep(replace(undo, phase=Phase.COMPLETED))
    latest = state.items[undo.binding][undo.key]
    if latest.id == undo.undoes.item:
        state.keep(replace(latest, undone=True))


@EFFECTS.add
def _failed(state: State, writer: PanelWriter, fact: facts.UndoFailed) -> None:
    undo = state.live[fact.item]
    state.keep(replace(undo, tried=(*undo.tried, fact.actor), reason=fact.reason))


@EFFECTS.add
def _parked(state: State, writer: PanelWriter, fact: facts.UndoParked) -> None:
    state.keep(replace(state.live[fact.item], phase=Phase.STUCK, reason=fact.reason))


@EFFECTS.add
def _erasure_deferred(state: State, writer: PanelWriter, fact: facts.ErasureDeferred) -> None:
    state.awaits_erasure = True
