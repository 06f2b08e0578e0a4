"""How the state follows work that has an `undo`, from its first call until it has been undone."""

from collections.abc import Iterable

from msgspec.structs import replace

from casehub.case.model import facts
from casehub.case.model.fold.effects import Effects
from casehub.case.model.fold.panel_writer import PanelWriter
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
    if item_id in state.unwanted:
        deed = state.own_unwanted().pop(item_id)
        _add_owed(state, replace(deed, result=result, finished=state.seq))
    elif (counting := state.deeds.get(item_id)) and not counting.finished:
        state.own_deeds()[item_id] = replace(counting, result=result, finished=state.seq)


def owe(state: State, reason: str, deeds: Iterable[Deed]) -> None:
    """These no longer count."""
    before = len(state.owed)
    for deed in [replace(each, reason=reason) for each in deeds]:
        del state.own_deeds()[deed.item]
        if deed.finished:
            _add_owed(state, deed)
        else:
            state.own_unwanted()[deed.item] = deed
    if len(state.owed) > before:
        state.owed = dict(sorted(state.owed.items(), key=lambda pair: pair[1].finished))


def _add_owed(state: State, deed: Deed) -> None:
    state.own_owed()[deed.item] = deed
    counts = state.owed_counts.setdefault(deed.binding, {})
    counts[deed.key] = counts.get(deed.key, 0) + 1


def _take_owed(state: State, item_id: int) -> Deed:
    deed = state.own_owed().pop(item_id)
    counts = state.owed_counts[deed.binding]
    if left := counts.pop(deed.key) - 1:
        counts[deed.key] = left
    return deed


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
    deed = _take_owed(state, fact.of)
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
