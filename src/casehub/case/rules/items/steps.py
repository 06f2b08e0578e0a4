"""What a worker records and waits for while it runs."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from casehub.case.model import commands, facts
from casehub.case.model.instants import later, moment
from casehub.case.model.progress import OpenWait, Progress
from casehub.case.model.state import Item, State, waits_of
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import assignees
from casehub.case.rules.items.work import awaited
from casehub.case.rules.reversal import undo
from casehub.errors import Conflict

_WOULD_WAIT = "It came to a wait."


class RunReplaced(Conflict):
    """The item has gone on without this run, or is no longer wanted."""


class CaseOver(RunReplaced):
    """The case has ended under the run."""


def claim(draft: Draft, command: commands.ClaimRun) -> None:
    """Of two runs that began from the same lease, only the first to claim goes on."""
    item = _awaited(draft.state, command)
    lease = item.progress.lease if item.progress else ""
    if lease not in (command.previous, command.lease):
        raise RunReplaced("Another process has taken this work over.")
    if lease != command.lease:
        draft.emit(facts.RunClaimed(item.id, command.lease), item.binding)


def record(draft: Draft, command: commands.RecordStep) -> None:
    item, progress = _leased(draft.state, command)
    key = "step", command.name, command.occurrence
    if not (command.repeated and any(each.key == key for each in progress.records)):
        recorded = facts.StepRecorded(item.id, command.name, command.occurrence, command.result)
        draft.emit(recorded, item.binding)


def open_wait(draft: Draft, command: commands.OpenWait) -> None:
    item, progress = _leased(draft.state, command)
    key = command.kind, command.name, command.occurrence
    if key in [each.key for each in progress.waits] + [each.key for each in progress.records]:
        return
    if item.is_late:
        undo.end_late_work(draft, item, _WOULD_WAIT)
        return
    until, offer, due = command.until, command.offer, None
    if isinstance(until, datetime):
        until = max(until - moment(draft.now), timedelta())
    if until is not None:
        due = later(draft.now, until)
    offer = offer and replace(offer, definition=draft.definition.hash, asker=item.id, due=due)
    draft.emit(facts.WaitOpened(item.id, *key, due, offer), item.binding)
    if offer and draft.state.assignees:
        assignees.inherit_question(draft, draft.state.asking[draft.state.seq])


def cancel_wait(draft: Draft, command: commands.CancelWait) -> None:
    """One that has ended meanwhile stays as it ended."""
    item, progress = _leased(draft.state, command)
    key = command.kind, command.name, command.occurrence
    if key not in progress.cancelled and all(each.key != key for each in progress.records):
        draft.emit(facts.WaitCancelled(item.id, *key), item.binding)


def unwind(draft: Draft, command: commands.Unwind) -> None:
    item = awaited(draft.state, command.item, command.run)
    if not (item and item.progress and item.progress.lease == command.lease):
        return
    if item.is_late and command.waits:
        undo.end_late_work(draft, item, _WOULD_WAIT)
    else:
        still_open = {wait.id for wait in item.progress.waits}
        at_once = not (command.waits and still_open.issuperset(command.waits))
        draft.emit(facts.WorkerUnwound(item.id, at_once), item.binding)


def receive(draft: Draft, command: commands.Receive) -> None:
    if found := find_wait(draft.state, command.item, command.wait):
        item, wait = found
        if command.sender is not None:
            ended = facts.WaitEnded(item.id, wait.id, "receive", command.value, command.sender)
            draft.emit(ended, item.binding)
        elif wait.overdue:
            draft.emit(facts.WaitEnded(item.id, wait.id, "receive", timed_out=True), item.binding)


def fall_due(draft: Draft, timer_name: str) -> None:
    found = find_wait(draft.state, *map(int, timer_name.split("/")))
    assert found
    item, wait = found
    if wait.kind == "sleep":
        draft.emit(facts.WaitEnded(item.id, wait.id, "sleep"), item.binding)
    else:
        overdue = facts.WaitOverdue(item.id, wait.id, "ask" if wait.offer else "receive")
        draft.emit(overdue, item.binding)


def find_wait(state: State, item_id: int, wait_id: int) -> tuple[Item, OpenWait] | None:
    item = state.live.get(item_id)
    wait = next((each for each in waits_of(item) if each.id == wait_id), None)
    return (item, wait) if item and wait else None


def _awaited(state: State, command: commands.InRun) -> Item:
    item = awaited(state, command.item, command.run)
    if item is None and state.ended:
        raise CaseOver(f"Case {state.case_id} has ended.")
    if item is None:
        raise RunReplaced("This run of the worker is no longer wanted.")
    return item


def _leased(state: State, command: commands.InRun) -> tuple[Item, Progress]:
    item = _awaited(state, command)
    if item.progress is None or item.progress.lease != command.lease:
        raise RunReplaced("Another process has taken this work over.")
    return item, item.progress
