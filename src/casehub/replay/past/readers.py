"""What each kind of fact tells of the world outside its case.

A fact came from outside and has a reader, or it is a consequence that the rules will draw again,
or it is an aside. One that is none of these makes its case unreplayable, and fails a test.
"""

from functools import partial
from typing import get_type_hints

from casehub.case.model import commands, facts
from casehub.case.model.facts import Fact
from casehub.case.model.state import Item, Status, waits_of
from casehub.case.rules.items.subcases import PARENT
from casehub.case.rules.routing import Candidate
from casehub.replay.past import inputs, replies, rosters
from casehub.replay.past.recorder import Reader, Recorder
from casehub.replay.past.recording import Reply, Response, Unreplayable

_CONSEQUENCES = (
    facts.BindingRested,
    facts.ChildReleased,
    facts.EmptyListNoted,
    facts.EvidenceRead,
    facts.GoalLost,
    facts.GoalReached,
    facts.GuardDropped,
    facts.GuardHeld,
    facts.MilestoneEntered,
    facts.MilestoneLost,
    facts.MilestoneReached,
    facts.PlanItemRebased,
    facts.RetractionWaived,
    facts.SubjectsNoted,
)
ASIDES = (
    facts.CaseErased,
    facts.CaseHeld,
    facts.CaseReleased,
    facts.CaseRevised,
    facts.Commented,
    facts.MemoryQueued,
    facts.TaskAssigned,
    facts.TaskClaimed,
    facts.TaskInherited,
    facts.TaskReleased,
)
"""These cannot change a case's course. An answer that a claim kept out is not in the log."""

READERS: dict[type[Fact], Reader | None] = dict.fromkeys(_CONSEQUENCES + ASIDES)

_TICK = partial(inputs.as_it_was, commands.Tick())
_STEERING = {
    facts.CaseSuspended: commands.Suspend,
    facts.CaseResumed: commands.Resume,
    facts.CaseRetried: commands.Retry,
}


def _reads(function: Reader) -> Reader:
    """Register a function for the facts that its annotation names."""
    annotation = get_type_hints(function)["fact"]
    for kind in getattr(annotation, "__args__", (annotation,)):
        READERS[kind] = function
    return function


# The case as a whole


@_reads
def _started(recorder: Recorder, fact: facts.CaseStarted) -> None:
    recorder.recording.definitions += fact.definition, *fact.pins.values()


@_reads
def _signalled(recorder: Recorder, fact: facts.Signalled) -> None:
    was = recorder.definition_now()
    recorder.came(partial(inputs.signal, fact, was))


@_reads
def _steered(
    recorder: Recorder, fact: facts.CaseSuspended | facts.CaseResumed | facts.CaseRetried
) -> None:
    if type(fact) is not facts.CaseSuspended:
        recorder.went_on = recorder.entry.at
    recorder.came(partial(inputs.as_it_was, _STEERING[type(fact)](fact.actor)))


@_reads
def _migrated(recorder: Recorder, fact: facts.CaseMigrated) -> None:
    recorder.recording.definitions += fact.definition, *fact.pins.values()
    recorder.recording.migrations.append((recorder.moment(), fact))
    recorder.count_command()


@_reads
def _ended(recorder: Recorder, fact: facts.CaseEnded) -> None:
    recording = recorder.recording
    if fact.actor == PARENT and recorder.state.parent:
        recording.cancelled_by_parent = recorder.moment()
    else:
        recording.ended = recorder.entry.at
        if fact.status == Status.CANCELLED:
            recorder.came(partial(inputs.as_it_was, commands.Cancel(fact.actor or "")))
    for item_id in recorder.state.live:
        recorder.withdraw(item_id)


@_reads
def _timer_fired(
    recorder: Recorder,
    fact: facts.DelayElapsed
    | facts.MilestoneOverdue
    | facts.TaskExpired
    | facts.Ticked
    | facts.WaitOverdue,
) -> None:
    """What falls due is for the rules to say. That a process looked at the clock is not."""
    recorder.came(_TICK)


@_reads
def _scheduled(recorder: Recorder, fact: facts.Scheduled) -> None:
    if recorder.entry is recorder.commit[0]:  # A tick mends what was set by a clock that was ahead.
        recorder.came(_TICK)


@_reads
def _schedule_stopped(recorder: Recorder, fact: facts.ScheduleStopped) -> None:
    if fact.last_tick is not None:
        recorder.came(_TICK)


@_reads
def _being_erased(recorder: Recorder, fact: facts.ErasureDeferred) -> None:
    raise Unreplayable("It is being erased.")


# Plan items


@_reads
def _requested(
    recorder: Recorder, fact: facts.PlanItemOpened | facts.UndoOpened | facts.ChildStarted
) -> None:
    """The recorder begins an exchange once the fact is applied."""


@_reads
def _completed(recorder: Recorder, fact: facts.PlanItemCompleted) -> None:
    item = recorder.state.live.get(fact.item or 0)
    if item is None or item.kept:
        return
    if fact.via == "signal":
        recorder.withdraw(item.id)
    else:
        was = recorder.definition_now()
        _result_came(recorder, item, replies.Result(fact, was, recorder.state.seen[item.id]))


@_reads
def _kept(recorder: Recorder, fact: facts.ResultKept) -> None:
    item = recorder.state.live[fact.item]
    if not item.kept:  # Else a retry has only tried to merge it again.
        _result_came(recorder, item, replies.Result(fact))


def _result_came(recorder: Recorder, item: Item, result: replies.Result) -> None:
    if relay := recorder.open[item.id].relay:
        relay.reported = recorder.moment()
        if not recorder.follows(facts.ChildStarted):
            recorder.recording.completed_children.append(relay.child)
        recorder.count_command()
    elif item.route:
        recorder.reply(item, replies.succeed, result)
    else:
        recorder.reply(item, replies.complete_task, (item, result))
    recorder.finish(item)


@_reads
def _refused(recorder: Recorder, fact: facts.ResultRefused) -> None:
    """A late result is an answer all the same, for a replay in which its item is still there."""
    result, item = replies.Result(fact), recorder.state.live.get(fact.item)
    if item and item.is_late:
        recorder.reply(item, replies.succeed, result)
    elif response := recorder.cut.pop(fact.item, None):
        response.replies[-1] = Reply(recorder.moment(), replies.succeed, result)
    elif runs := recorder.latest[fact.item].runs:
        runs[max(runs)].replies.append(Reply(recorder.moment(), replies.outlast_time_out, result))


@_reads
def _gate_answered(recorder: Recorder, fact: facts.GateAnswered) -> None:
    item = recorder.state.live[fact.item]
    recorder.reply(item, replies.answer_gate, (item, fact))
    recorder.finish(item)


@_reads
def _gave_up(
    recorder: Recorder, fact: facts.PlanItemDeclined | facts.PlanItemFailed | facts.UndoFailed
) -> None:
    item = recorder.state.live[fact.item]
    if relay := recorder.open[item.id].relay:
        relay.reported, relay.failed = recorder.moment(), True
        recorder.count_command()
    else:
        assert item.route
        was = recorder.definition_now()
        recorder.failure = reply = recorder.reply(item, replies.give_up, fact)
        reply.takers = rosters.Takers(item.route.capability, was)
    recorder.finish(item)


@_reads
def _assigned(recorder: Recorder, fact: facts.WorkAssigned) -> None:
    item = recorder.state.live[fact.item]
    if not fact.fresh:
        candidates = rosters.candidates_of(fact.route)
        if item.id in recorder.open:
            _adopted(recorder, item, fact.route.capability, candidates)
        else:
            assert recorder.failure
            assert recorder.failure.takers
            recorder.failure.takers.candidates = candidates
    recorder.cut_short(item)


def _adopted(
    recorder: Recorder, item: Item, capability: str, candidates: tuple[Candidate, ...]
) -> None:
    was = recorder.definition_now()
    recorder.reply(item, replies.adopt).takers = rosters.Takers(
        capability, was, candidates, adopts=True
    )


@_reads
def _nobody_left(
    recorder: Recorder, fact: facts.CaseFaulted | facts.ReroutesExhausted | facts.UndoParked
) -> None:
    """These are consequences, except that they show when no worker was trusted enough."""
    item = recorder.state.live.get(fact.item or 0)
    if item and item.route and not item.route.worker and item.id in recorder.open:
        if recorder.follows(facts.PlanItemOpened, facts.UndoOpened, facts.WorkAssigned):
            recorder.met(item.route.capability, rosters.DISTRUSTED)
        else:
            _adopted(recorder, item, item.route.capability, rosters.DISTRUSTED)
        recorder.cut_short(item)


@_reads
def _paused(recorder: Recorder, fact: facts.AttemptFailed | facts.WorkPostponed) -> None:
    recorder.reply(recorder.state.live[fact.item], replies.pause, (fact, recorder.entry.at))


@_reads
def _called(recorder: Recorder, fact: facts.WorkerCalled) -> None:
    recorder.reply(recorder.state.live[fact.item], replies.begin)


@_reads
def _withdrawn(recorder: Recorder, fact: facts.PlanItemWithdrawn) -> None:
    recorder.withdraw(fact.item)


@_reads
def _retracted(recorder: Recorder, fact: facts.BindingRetracted) -> None:
    for key in fact.keys:
        if item := recorder.state.item(recorder.entry.binding or "", key):
            recorder.withdraw(item.id)


@_reads
def _child_cancelled(recorder: Recorder, fact: facts.ChildCancelled) -> None:
    recorder.relays[fact.child].cancelled = recorder.entry.at


@_reads
def _undone(recorder: Recorder, fact: facts.UndoCompleted) -> None:
    _result_came(recorder, recorder.state.live[fact.item], replies.Result(fact))


@_reads
def _late_work_ended(recorder: Recorder, fact: facts.LateWorkEnded) -> None:
    if not recorder.follows(facts.ResultRefused):
        recorder.reply(recorder.state.live[fact.item], replies.end_late_work, fact)
    del recorder.open[fact.item]


# Inside a worker


@_reads
def _run_claimed(recorder: Recorder, fact: facts.RunClaimed) -> None:
    recorder.reply(recorder.state.live[fact.item], replies.claim_run, fact)


@_reads
def _step_recorded(recorder: Recorder, fact: facts.StepRecorded) -> None:
    recorder.reply(recorder.state.live[fact.item], replies.record_step, fact)


@_reads
def _wait_opened(recorder: Recorder, fact: facts.WaitOpened) -> None:
    at, key = recorder.entry.at, (fact.kind, fact.name, fact.occurrence)
    recorder.reply(recorder.state.live[fact.item], replies.open_wait, (fact, at))
    recorder.open[fact.item].waits[key] = Response(at, at)


@_reads
def _wait_cancelled(recorder: Recorder, fact: facts.WaitCancelled) -> None:
    recorder.reply(recorder.state.live[fact.item], replies.cancel_wait, fact)


@_reads
def _wait_ended(recorder: Recorder, fact: facts.WaitEnded) -> None:
    if fact.kind == "sleep":
        recorder.came(_TICK)
    else:
        recorder.reply_to_wait(recorder.state.live[fact.item], fact.wait, replies.end_wait, fact)


@_reads
def _unwound(recorder: Recorder, fact: facts.WorkerUnwound) -> None:
    item = recorder.state.live[fact.item]
    awaited = [] if fact.at_once else [wait.key for wait in waits_of(item)]
    recorder.reply(item, replies.unwind, awaited)
