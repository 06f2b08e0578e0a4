"""The one way to change a case: a command goes in, and events come out.

A command that is refused raises before it has emitted anything, so a draft stays sound.
"""

from collections.abc import Callable
from typing import Any

from casehub.case.model import commands, facts
from casehub.case.model.commands import Command
from casehub.case.model.fold import first_panels
from casehub.case.model.state import Phase, Status
from casehub.case.rules import admission, goals, migration, remember, results, signals
from casehub.case.rules.draft import Draft
from casehub.case.rules.items import assignees, steps, subcases, tasks, timers, work
from casehub.case.rules.react import react
from casehub.case.rules.reversal import once, retraction, undo
from casehub.definition import SubCase
from casehub.errors import CasehubError, Conflict


def decide(draft: Draft, command: Command) -> None:
    draft.begin()
    _HANDLERS[type(command)](draft, command)
    if draft.state.seq > draft.since or draft.everything:
        react(draft)


def _start(draft: Draft, command: commands.Start) -> None:
    if draft.state.seq:
        return
    definition = draft.definition
    semantic = dict(definition.semantic)
    draft.require_room(
        command.size, {"working": command.input, "semantic": {**semantic, **command.overlay}}
    )
    started = facts.CaseStarted(
        definition.hash,
        command.actor,
        command.input,
        semantic,
        command.overlay,
        definition.panels,
        command.pins,
        command.parent,
        command.memory_status,
    )
    strict = definition.strict or command.strict
    if strict or definition.input is not None or definition.signals:
        admission.check_start(definition, first_panels(draft.state, started), strict=strict)
    draft.emit(started)
    draft.everything = True
    if command.cancelled:
        goals.end(draft, Status.CANCELLED, command.actor)


def _signal(draft: Draft, command: commands.Signal) -> None:
    _require_open(draft, "take a signal")
    signals.signal(draft, command)


def _suspend(draft: Draft, command: commands.Suspend) -> None:
    _require_open(draft, "be suspended")
    if not draft.state.suspended:
        draft.emit(facts.CaseSuspended(command.actor))


def _resume(draft: Draft, command: commands.Resume) -> None:
    _require_open(draft, "be resumed")
    if draft.state.suspended:
        draft.emit(facts.CaseResumed(command.actor))
        _catch_up(draft)


def _retry(draft: Draft, command: commands.Retry) -> None:
    state, parked = draft.state, undo.parked(draft.state)
    if parked is None:
        _require_open(draft, "be retried")
    if command.accepts is not None and not command.accepts.issuperset(once.faults(state)):
        raise Conflict(f"Case {state.case_id} has work marked once that someone has to check.")
    faulted = bool(state.faults)
    if faulted or parked:
        draft.emit(facts.CaseRetried(command.actor))
    if parked:
        work.assign(draft, parked)
    if faulted:
        _go_on_from_faults(draft)


def _go_on_from_faults(draft: Draft) -> None:
    state = draft.state
    _catch_up(draft)
    checked: dict[str, int] = {}
    for stuck in [
        item for item in state.live.values() if item.phase is Phase.STUCK and not item.aside
    ]:
        binding = draft.binding_of(stuck)
        try:
            # Merging a kept result reads the evidence anew, so a change has to be seen first.
            if checked.get(binding.name) != draft.revision:
                retraction.check_evidence(draft, binding)
                checked[binding.name] = draft.revision
        except CasehubError as error:
            draft.fault(str(error), binding.name)
            continue
        item = state.live.get(stuck.id)
        if item is None:
            continue
        if kept := item.kept:
            results.deliver(draft, item, kept.result, kept.actor, kept.via, kept.usage)
            subcases.check_group(draft, binding)
        elif isinstance(binding.action, SubCase):
            subcases.start(draft, item, binding.action)
        else:
            work.assign(draft, item)


def _catch_up(draft: Draft) -> None:
    """Act on all that has changed since the case was halted."""
    draft.everything = True
    draft.since = draft.state.halted_seq
    for name, items in draft.state.items.items():
        binding = draft.definition.bindings.get(name)
        if binding and binding.listen_panel:
            for item in items.values():
                draft.free(item, cut_short=item.phase is Phase.WITHDRAWN)


def _cancel(draft: Draft, command: commands.Cancel) -> None:
    if draft.state.ended is not Status.CANCELLED:
        _require_open(draft, "be cancelled")
        goals.end(draft, Status.CANCELLED, command.actor)


def _migrate(draft: Draft, command: commands.Migrate) -> None:
    _require_open(draft, "be migrated")
    migration.migrate(draft, command)


def _revise(draft: Draft, command: commands.Revise) -> None:
    state = draft.state
    if state.ended not in (Status.COMPLETED, Status.FAILED):
        raise Conflict(
            f"Case {state.case_id} is {state.status}. Only one that is COMPLETED or FAILED has an "
            "outcome to revise."
        )
    if command.revision != state.revision:
        draft.emit(command.revision)


def _hold(draft: Draft, command: commands.Hold) -> None:
    actor, reason = command.actor, command.reason
    if reason != draft.state.hold:
        draft.emit(facts.CaseHeld(actor, reason) if reason else facts.CaseReleased(actor))


def _comment(draft: Draft, command: commands.Comment) -> None:
    draft.emit(facts.Commented(command.actor, command.text))


def _erase(draft: Draft, command: commands.Erase) -> None:
    # Its children are left alone: the erasure reaches each in turn, unless it is under a hold.
    state = draft.state
    if state.hold is not None:
        return
    if not state.ended:
        draft.emit(facts.CaseEnded(Status.CANCELLED.value))
    if state.owed:
        undo.open_next(draft)
    if not state.is_undoing:
        draft.emit(facts.CaseErased())
    elif not state.awaits_erasure:
        draft.emit(facts.ErasureDeferred())


def _tick(draft: Draft, command: commands.Tick) -> None:
    for name in timers.all_due(draft):
        timers.fire(draft, name)
        react(draft)
        draft.begin()
    timers.recover_schedules(draft)


def _remember(draft: Draft, command: commands.Remember) -> None:
    remember.queue(draft, command.memories)


def _require_open(draft: Draft, what: str) -> None:
    if draft.state.ended:
        raise Conflict(f"Case {draft.state.case_id} is {draft.state.ended} and cannot {what}.")


_HANDLERS: dict[type[Command], Callable[[Draft, Any], None]] = {
    commands.Start: _start,
    commands.Signal: _signal,
    commands.CompleteTask: tasks.complete,
    commands.ClaimTask: assignees.claim,
    commands.AssignTask: assignees.assign,
    commands.ReleaseTask: assignees.release,
    commands.Comment: _comment,
    commands.Suspend: _suspend,
    commands.Resume: _resume,
    commands.Retry: _retry,
    commands.Cancel: _cancel,
    commands.Migrate: _migrate,
    commands.Revise: _revise,
    commands.Hold: _hold,
    commands.Erase: _erase,
    commands.Tick: _tick,
    commands.Remember: _remember,
    commands.Call: work.call,
    commands.Adopt: work.adopt,
    commands.Succeed: work.succeed,
    commands.Postpone: work.postpone,
    commands.Fail: work.fail,
    commands.ClaimRun: steps.claim,
    commands.RecordStep: steps.record,
    commands.OpenWait: steps.open_wait,
    commands.CancelWait: steps.cancel_wait,
    commands.Unwind: steps.unwind,
    commands.Receive: steps.receive,
    commands.EndChild: subcases.end,
}
