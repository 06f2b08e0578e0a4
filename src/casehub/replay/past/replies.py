"""The commands that came for a plan item, made again for the item that a replay has opened.

Each function takes the draft, that item as it was when it asked, and what was recorded.
"""

from collections.abc import Callable, Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from casehub.case.model import commands, facts
from casehub.case.model.commands import Command
from casehub.case.model.instants import Instant
from casehub.case.model.panels import ABSENT, Panels
from casehub.case.model.people import candidates
from casehub.case.model.progress import CallKey, OpenWait
from casehub.case.model.raw_results import raw_result
from casehub.case.model.state import Item, waits_of
from casehub.case.rules.draft import Draft
from casehub.case.rules.items.work import NO_RUN, is_time_out
from casehub.definition import Definition
from casehub.identity import ADMIN, Principal
from casehub.replay.past import lost_results
from casehub.replay.past.recording import NoCommand
from casehub.values import Json, encode

_ENDED_WAIT = 0


class Result(Struct, gc=False):
    fact: facts.PlanItemCompleted | facts.ResultKept | facts.ResultRefused | facts.UndoCompleted
    was: Callable[[], Definition] | None = None
    seen: Panels | None = None

    def raw(self, draft: Draft, item: Item) -> Json:
        fact = self.fact
        if not isinstance(fact, facts.PlanItemCompleted):
            return fact.result
        if (raw := raw_result(fact)) is not ABSENT:
            return raw
        assert self.was
        assert self.seen
        then = self.was().bindings[item.binding]
        return lost_results.recover(fact, then, draft.binding_of(item), self.seen)


def never_came(draft: Draft, item: Item, detail: None) -> NoCommand:
    return NoCommand.NEVER_CAME


# From a worker


def begin(draft: Draft, item: Item, detail: None) -> None:
    """Whether that is logged is for the definition of the replay to say."""


def succeed(draft: Draft, item: Item, result: Result) -> Command:
    fact = result.fact
    usage = getattr(fact, "usage", None)
    raw = result.raw(draft, item)
    return commands.Succeed(item.id, item.run, item.binding, fact.actor, raw, usage)


def outlast_time_out(draft: Draft, item: Item, result: Result) -> Command:
    return succeed(draft, replace(item, run=NO_RUN), result)


def end_late_work(draft: Draft, item: Item, fact: facts.LateWorkEnded) -> Command | NoCommand:
    """The log does not say whether the worker would have tried again, had it been wanted."""
    if not draft.state.live.get(item.id, item).is_late:
        return NoCommand.NEVER_CAME
    return commands.Fail(item.id, item.run, "failed", fact.reason)


def give_up(
    draft: Draft, item: Item, fact: facts.PlanItemDeclined | facts.PlanItemFailed | facts.UndoFailed
) -> Command:
    if type(fact) is facts.PlanItemDeclined:
        return commands.Fail(item.id, item.run, "declined", fact.reason)
    if is_time_out(fact.reason):
        return commands.Fail(item.id, item.run, "expired", fact.reason)
    return commands.Fail(item.id, item.run, "failed", fact.reason)


def pause(
    draft: Draft, item: Item, detail: tuple[facts.AttemptFailed | facts.WorkPostponed, Instant]
) -> Command:
    fact, at = detail
    length = timedelta(microseconds=fact.next_due - at)
    if type(fact) is facts.WorkPostponed:
        return commands.Postpone(item.id, item.run, fact.reason, length)
    return commands.Fail(item.id, item.run, "failed", fact.reason, length)


def adopt(draft: Draft, item: Item, detail: None) -> Command:
    return commands.Adopt(item.id)


def claim_run(draft: Draft, item: Item, fact: facts.RunClaimed) -> Command:
    return commands.ClaimRun(item.id, item.run, fact.lease, _lease(draft, item))


def record_step(draft: Draft, item: Item, fact: facts.StepRecorded) -> Command:
    lease = _lease(draft, item)
    return commands.RecordStep(item.id, item.run, lease, fact.name, fact.occurrence, fact.result)


def open_wait(draft: Draft, item: Item, detail: tuple[facts.WaitOpened, Instant]) -> Command:
    fact, at = detail
    until = None if fact.due is None else timedelta(microseconds=fact.due - at)
    call = fact.kind, fact.name, fact.occurrence
    return commands.OpenWait(item.id, item.run, _lease(draft, item), *call, until, fact.offer)


def cancel_wait(draft: Draft, item: Item, fact: facts.WaitCancelled) -> Command:
    call = fact.kind, fact.name, fact.occurrence
    return commands.CancelWait(item.id, item.run, _lease(draft, item), *call)


def unwind(draft: Draft, item: Item, awaited: Sequence[CallKey]) -> Command:
    waits = [_wait(draft, item, key) for key in awaited]
    ids = tuple(wait.id if wait else _ENDED_WAIT for wait in waits)
    return commands.Unwind(item.id, item.run, _lease(draft, item), ids)


def _lease(draft: Draft, item: Item) -> str:
    progress = draft.state.live.get(item.id, item).progress
    return progress.lease if progress else ""


def _wait(draft: Draft, item: Item, key: CallKey) -> OpenWait | None:
    return next((each for each in waits_of(draft.state.live.get(item.id)) if each.key == key), None)


# From people, and from whoever sends a message


def end_wait(
    draft: Draft, item: Item, detail: tuple[CallKey, facts.WaitEnded]
) -> Command | NoCommand | None:
    key, fact = detail
    wait = _wait(draft, item, key)
    if wait is None:
        return None
    if fact.kind == "receive":
        if fact.timed_out and not wait.overdue:
            return NoCommand.NOT_YET
        return commands.Receive(item.id, wait.id, fact.actor, fact.value)
    if candidates.is_held_back(draft.state, draft.state.asking[wait.id]):
        return NoCommand.NOT_YET
    return _completion(Principal(fact.actor or "", roles=[ADMIN]), wait.id, fact.value)


def complete_task(draft: Draft, item: Item, detail: tuple[Item, Result]) -> Command | None:
    real, result = detail
    if item.id not in draft.state.asking:
        return None
    person = _person_for(draft.state.asking[item.id], real, result.fact.actor)
    return _completion(person, item.id, result.raw(draft, item))


def answer_gate(
    draft: Draft, item: Item, detail: tuple[Item, facts.GateAnswered]
) -> Command | None:
    real, fact = detail
    if item.id not in draft.state.asking:
        return None
    person = _person_for(draft.state.asking[item.id], real, fact.actor)
    outcome = "APPROVED" if fact.approved else "REJECTED"
    return commands.CompleteTask(person, item.id, outcome, fact.data, len(encode(fact.data)))


def _person_for(task: Item, real: Item, name: str) -> Principal:
    """Someone who acted on the `real` task, as far as the log shows what they may do.

    It has no groups or roles. They get in if the task is for all whom the real one was for, or
    names them.
    """
    now, then = (set(candidates.audiences_of_item(each)) for each in (task, real))
    return Principal(name, roles=[ADMIN] if then <= now or candidates.ANYONE in now else [])


def _completion(person: Principal, task: int, answer: dict[str, Json]) -> Command:
    data = {key: answer[key] for key in answer if key not in ("outcome", "completedBy")}
    return commands.CompleteTask(person, task, answer.get("outcome"), data, len(encode(data)))
