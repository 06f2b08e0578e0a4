"""Workers' results, failures and reroutes."""

import re

from casehub.case.model import commands, facts
from casehub.case.model.instants import later
from casehub.case.model.records import Route
from casehub.case.model.state import Item, Phase, State
from casehub.case.rules import results
from casehub.case.rules.draft import Draft
from casehub.case.rules.reversal import undo
from casehub.case.rules.routing import first_route, next_route
from casehub.definition import Capability

NO_RUN = -1
"""No item has this run, so a result that names it is refused."""

_TIME_OUT = re.compile(r"It timed out after \S+ s\.")


def time_out_reason(seconds: float) -> str:
    return f"It timed out after {seconds:g} s."


def is_time_out(reason: str) -> bool:
    """The log tells a worker that timed out from one that failed only by these words."""
    return _TIME_OUT.match(reason) is not None


def awaited(state: State, item_id: int, run: int) -> Item | None:
    """The item that waits for this very run. Any other answer is late."""
    item = state.live.get(item_id)
    return item if item and item.phase is Phase.WORKING and item.run == run else None


def may_run(state: State, item: Item) -> bool:
    """Suspension holds all work back. A fault holds back only what cannot be undone."""
    return not (state.suspended or (state.faults and item.once and _is_at_a_pause(item)))


def _is_at_a_pause(item: Item) -> bool:
    """It has not begun, or its run follows a pause. Holding it stops no call that is under way."""
    has_paused = item.resumed_run == item.run or item.postponements > 0 or item.attempt > 1
    return has_paused or not item.called


def needs_logging(item: Item) -> bool:
    """Whether the log has yet to say that this run begins."""
    return not item.is_under_way if item.undoable else item.once and not item.called


def assign(draft: Draft, item: Item) -> None:
    """Give an item to a worker, with fresh attempts."""
    capability = _capability_of(draft, item)
    if item.once and item.called and item.route:
        route: Route | None = item.route
    else:
        route = first_route(capability, draft.routes, draft.lot)
    draft.emit(
        facts.WorkAssigned(item.id, route or Route(capability.name), fresh=True),
        item.binding,
    )
    if route is None:
        nobody_eligible(draft, draft.state.live[item.id])


def _capability_of(draft: Draft, item: Item) -> Capability:
    binding = draft.binding_of(item)
    capability = binding.undo if item.undoes else binding.action
    assert isinstance(capability, Capability)
    return capability


def nobody_eligible(draft: Draft, item: Item) -> None:
    if item.undoes:
        undo.park_untaken(draft, item)
        return
    policy = draft.binding_of(item).policy
    stated = policy.on_failure or policy.on_decline
    results.exhaust(draft, item, stated, "no worker is trusted enough to take it.")


def call(draft: Draft, command: commands.Call) -> None:
    item = awaited(draft.state, command.item, command.run)
    if item and needs_logging(item) and may_run(draft.state, item):
        draft.emit(facts.WorkerCalled(item.id), item.binding)


def adopt(draft: Draft, command: commands.Adopt) -> None:
    item = draft.state.live.get(command.item)
    if not item or item.phase is not Phase.WORKING or (item.once and item.called):
        return
    if item.is_late:
        return  # Only the worker that began it can say what it did.
    capability = _capability_of(draft, item)
    assert item.route
    present = [each.name for each in draft.routes.get(capability.name, ()) if each.present]
    if item.route.worker in present or not set(present) - set(item.tried):
        return
    if route := next_route(capability, draft.routes, item.tried, draft.lot):
        draft.emit(facts.WorkAssigned(item.id, route), item.binding)
    elif not item.route.worker:
        nobody_eligible(draft, item)


def succeed(draft: Draft, command: commands.Succeed) -> None:
    item = awaited(draft.state, command.item, command.run)
    if item is None:
        late = facts.ResultRefused(command.item, command.worker, command.result)
        draft.emit(late, command.binding)
    elif item.aside:
        undo.succeed(draft, item, command)
    else:
        results.deliver(draft, item, command.result, command.worker, "worker", command.usage)


def postpone(draft: Draft, command: commands.Postpone) -> None:
    item = awaited(draft.state, command.item, command.run)
    if item and item.is_late:
        undo.end_late_work(draft, item, command.reason)
    elif item and item.route:
        due = later(draft.now, command.pause)
        postponed = facts.WorkPostponed(item.id, item.route.worker, command.reason, due)
        draft.emit(postponed, item.binding)


def fail(draft: Draft, command: commands.Fail) -> None:
    item = awaited(draft.state, command.item, command.run)
    if item is None:
        return
    if item.is_late:
        undo.end_late_work(draft, item, command.reason)
        return
    assert item.route
    binding, worker = draft.binding_of(item), item.route.worker
    if command.retry_in is not None:
        due = later(draft.now, command.retry_in)
        draft.emit(facts.AttemptFailed(item.id, worker, command.reason, due), binding.name)
        return
    if item.undoes:
        draft.emit(facts.UndoFailed(item.id, worker, command.reason), binding.name)
        if not _reroute(draft, draft.state.live[item.id]):
            undo.park(draft, item, command.reason)
        return

    policy = binding.policy
    if command.how == "declined":
        stated, reason = policy.on_decline, f'worker "{worker}" declined: {command.reason}'
        draft.emit(facts.PlanItemDeclined(item.id, worker, command.reason), binding.name)
    else:
        stated = (command.how == "expired" and policy.on_expired) or policy.on_failure
        reason = f'worker "{worker}", attempt {item.attempt}: {command.reason}'
        draft.emit(facts.PlanItemFailed(item.id, worker, command.reason), binding.name)
    item = draft.state.live[item.id]
    if stated == "FAULT" or item.once or not _reroute(draft, item):
        results.exhaust(draft, item, stated, reason)


def _reroute(draft: Draft, item: Item) -> bool:
    """Give an item to a worker that has not tried it. False if there is none, or may be none."""
    if len(item.tried) > draft.binding_of(item).policy.max_reroutes:
        return False
    if route := next_route(_capability_of(draft, item), draft.routes, item.tried, draft.lot):
        draft.emit(facts.WorkAssigned(item.id, route), item.binding)
    return route is not None
