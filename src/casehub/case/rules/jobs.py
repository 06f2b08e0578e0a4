"""Which jobs a decision adds, and which it drops."""

from collections.abc import Iterator, Mapping, Sequence

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.jobs import (
    ENGINE,
    MEMORY,
    Job,
    Kind,
    at_once,
    in_line,
    observer_address,
    worker_address,
)
from casehub.case.model.state import Phase, State, Status
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.timers import next_due
from casehub.case.rules.items.work import may_run
from casehub.case.rules.reversal import undo


def plan(draft: Draft, observers: Mapping[str, Sequence[str]]) -> tuple[list[Job], list[str]]:
    """The jobs to add, and the names of those to drop. `observers` are names by event type."""
    before, after = draft.before, draft.state
    items = after.touched
    halt_changed = before.suspended != after.suspended or bool(before.faults) != bool(after.faults)
    if halt_changed:
        items = items | after.live.keys()
    added, dropped = [], []
    for item_id in sorted(items):
        had = _wanted_run(before, item_id) if item_id in before.live else None
        has = _wanted_run(after, item_id) if item_id in after.live else None
        if had == has:
            continue
        if had is not None:
            dropped.append(f"work/{item_id}/{had}")
        if has is not None:
            item = after.live[item_id]
            assert item.route
            address = worker_address(item.route.capability, item.route.worker)
            pauses = item.due > draft.now and (item.attempt > 1 or item.postponements)
            start = item.due if pauses else at_once(draft.now)
            added.append(Job(after.tenant, after.case_id, f"work/{item_id}/{has}", address, start))
    if before.aside is not after.aside:
        had_parked, has_parked = parked_undo(before), parked_undo(after)
        if had_parked != has_parked:
            dropped += [had_parked.name] if had_parked else []
            added += [has_parked] if has_parked else []
    timers_changed = before.timers is not after.timers or (after.timers and halt_changed)
    if timers_changed and (was := next_due(before)) != (due := next_due(after)):
        if was is not None:
            dropped.append(f"{Kind.TICK}/{was}")
        if due is not None:
            added.append(Job(after.tenant, after.case_id, f"{Kind.TICK}/{due}", ENGINE, due))
    for entry in () if after.erased else draft.entries:
        if type(entry.fact) in _CAUSES or observers:
            added.extend(_caused(after, entry, observers))
    closed_or_revised = after.ended is not before.ended or after.revision is not before.revision
    if closed_or_revised and draft.definition.cbr and after.ended is not Status.CANCELLED:
        name = f"{Kind.RETAIN}/{after.seq}"
        added.append(Job(after.tenant, after.case_id, name, MEMORY, at_once(draft.now)))
    return added, dropped


def parked_undo(state: State) -> Job | None:
    """It is never due, and the commit that adds it parks it."""
    item = undo.parked(state)
    if item is None:
        return None
    assert item.route
    name = f"{Kind.PARKED_UNDO}/{item.id}/{item.run}"
    address = worker_address(item.route.capability, item.route.worker)
    return Job(state.tenant, state.case_id, name, address, in_line(0))


def _wanted_run(state: State, item_id: int) -> int | None:
    """A job for work exists, like a tick, for as long as the state calls for it."""
    item = state.live[item_id]
    return item.run if item.phase is Phase.WORKING and may_run(state, item) else None


_CAUSES: dict[type[facts.Fact], tuple[Kind, str]] = {
    facts.ChildStarted: (Kind.START_CHILD, ENGINE),
    facts.ChildCancelled: (Kind.CANCEL_CHILD, ENGINE),
    facts.CaseEnded: (Kind.REPORT, ENGINE),
    facts.MemoryQueued: (Kind.REMEMBER, MEMORY),
    facts.WaitOverdue: (Kind.RECEIVE, ENGINE),
}


def _caused(state: State, entry: Entry, observers: Mapping[str, Sequence[str]]) -> Iterator[Job]:
    """Jobs that an event causes, and that stay until they are done."""
    if cause := _CAUSES.get(type(entry.fact)):
        kind, address = cause
        if isinstance(fact := entry.fact, facts.WaitOverdue):
            if fact.kind == "receive":
                name = f"{kind}/{fact.wait}/{fact.item}/late"
                yield Job(state.tenant, state.case_id, name, address, at_once(entry.at))
        elif kind is not Kind.REPORT or (state.parent and state.parent.waits):
            yield Job(
                state.tenant, state.case_id, f"{kind}/{entry.seq}", address, at_once(entry.at)
            )
    for observer in observers.get(type(entry.fact).__name__, ()):
        name = f"{Kind.OBSERVE}/{entry.seq}/{observer}"
        yield Job(state.tenant, state.case_id, name, observer_address(observer), at_once(entry.at))
