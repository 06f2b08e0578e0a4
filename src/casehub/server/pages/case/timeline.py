"""Events in words, each with what it changed."""

import re
from dataclasses import dataclass
from datetime import datetime

from casehub import Case, Event
from casehub.values import Json, show, show_path

_SENTENCES = {
    "CaseStarted": "Started by {actor}",
    "Signalled": "Signal from {actor}",
    "CaseSuspended": "Suspended by {actor}",
    "CaseResumed": "Resumed by {actor}",
    "CaseRetried": "Retried by {actor}",
    "CaseMigrated": "Moved to another definition by {actor}",
    "CaseFaulted": "faulted",
    "CaseEnded": "Ended as {status}",
    "CaseHeld": "Put on hold by {actor}",
    "CaseReleased": "Hold lifted by {actor}",
    "MemoryQueued": "Remembered about {entity}",
    "GoalReached": "Goal {goal} reached",
    "GoalLost": "Goal {goal} no longer holds",
    "MilestoneEntered": "Milestone {milestone} entered",
    "MilestoneReached": "Milestone {milestone} reached",
    "MilestoneLost": "Milestone {milestone} no longer holds",
    "MilestoneOverdue": "Milestone {milestone} is overdue",
    "BindingRetracted": "retracted",
    "PlanItemOpened": "began",
    "PlanItemCompleted": "completed by {actor}",
    "PlanItemDeclined": "declined by {actor}",
    "PlanItemFailed": "failed with {actor}",
    "PlanItemWithdrawn": "withdrawn",
    "AttemptFailed": "had an attempt by {actor} fail",
    "WorkPostponed": "put off by {actor}",
    "WorkAssigned": "given to {route[worker]}",
    "ReroutesExhausted": "has nobody left to try",
    "ResultKept": "has a result from {actor} that could not be merged",
    "ResultRefused": "refused a late result from {actor}",
    "TaskExpired": "is overdue",
    "TaskClaimed": "claimed by {actor}",
    "TaskAssigned": "assigned to {assignee} by {actor}",
    "TaskInherited": "stays with {assignee}",
    "TaskReleased": "released by {actor}",
    "Commented": "Comment by {actor}",
    "ChildStarted": "started a sub-case",
    "StepRecorded": "did the step {name}",
    "ScheduleStopped": "stops ticking until its guard holds",
    "LateWorkEnded": "has ended the call that was under way",
    "UndoOpened": "is being undone",
    "UndoCompleted": "undone by {actor}",
    "UndoFailed": "could not be undone by {actor}",
    "UndoParked": "has its undo parked until a retry",
    "ErasureDeferred": "To be erased once its work is undone",
}
_WAIT_SENTENCES = {
    ("WaitOpened", "receive"): "waits for a message",
    ("WaitOpened", "ask"): "asked: {offer[title]}",
    ("WaitOpened", "sleep"): "pauses",
    ("WaitOverdue", "receive"): "has waited as long as it will",
    ("WaitOverdue", "ask"): "has a question that is overdue",
    ("WaitCancelled", "receive"): "no longer waits for a message",
    ("WaitCancelled", "ask"): "withdrew a question",
    ("WaitCancelled", "sleep"): "cut a pause short",
    ("WaitEnded", "receive"): "received a message from {actor}",
    ("WaitEnded", "ask"): "was answered by {actor}",
    ("WaitEnded", "sleep"): "goes on after its pause",
}
_BOOKKEEPING = {"BindingRested", "EvidenceRead", "GuardDropped", "SubjectsNoted", "WorkerCalled"}
_BOOKKEEPING |= {"RunClaimed", "WorkerUnwound"}
_TROUBLE = re.compile("Fault|Fail|Overdue|Expired|Exhausted|Kept|Parked")
_MOST_CHANGES = 8
_EVENTS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class TimelineEntry:
    seq: int
    type: str
    at: datetime
    binding: str | None
    key: str
    """Of its item in a fan-out, if this page of the log tells."""
    text: str
    tone: str
    note: str
    given: str
    changes: list[tuple[str, str]]
    """Paths and their new values."""
    unshown: int
    panels: tuple[str, ...]
    child: str | None


@dataclass(frozen=True, slots=True)
class Timeline:
    moments: list[TimelineEntry]
    """Newest first, without the engine's notes to itself."""
    last: int
    earlier: int
    """The `seq` at which the page before this one ends, or 0."""


async def ending_at(case: Case, last: int) -> Timeline:
    earlier = max(last - _EVENTS, 0)
    events = await case.events(after=earlier, limit=last - earlier)
    shown = (each for each in events if each.changed_panels or each.type not in _BOOKKEEPING)
    keys = {each.seq: each.data.get("key", "") for each in events if each.type == "PlanItemOpened"}
    # The start of a sub-case says all that the opening of its item would.
    delegated = {each.data.get("item") for each in events if each.type == "ChildStarted"}
    moments = [
        _moment(event, event.data.get("key") or keys.get(event.data.get("item", 0), ""))
        for event in shown
        if event.changed_panels or event.seq not in delegated
    ]
    return Timeline(moments[::-1], last, earlier)


def _moment(event: Event, key: str) -> TimelineEntry:
    data, writes, text = event.data, _writes(event), _sentence(event)
    return TimelineEntry(
        seq=event.seq,
        type=event.type,
        at=event.at,
        binding=event.binding,
        key=key if event.binding else "",
        text=text if event.binding else text[:1].upper() + text[1:],
        tone=_tone(event),
        note=data.get("reason") or data.get("note") or data.get("text") or "",
        given=_given(event),
        changes=[(_place(path), show(value, 160)) for path, value in writes[:_MOST_CHANGES]],
        unshown=max(len(writes) - _MOST_CHANGES, 0),
        panels=event.changed_panels,
        child=data.get("child"),
    )


def _sentence(event: Event) -> str:
    data = event.data
    if event.type == "PlanItemOpened" and "offer" in data:
        return f"asked: {data['offer']['title']}"
    if event.type == "PlanItemOpened" and data.get("route", {}).get("worker"):
        return _SENTENCES["WorkAssigned"].format_map(data)
    if event.type == "TaskReleased" and "reason" in data:
        return f"taken from {data['assignee']}"
    if event.type == "EmptyListNoted" and data:
        return "has nothing to do" if data["is_empty"] else "is no longer done"
    if data.get("timed_out"):
        return "got no message in time"
    if sentence := _WAIT_SENTENCES.get((event.type, data.get("kind", ""))):
        return sentence.format_map(data)
    if event.type == "GateAnswered" and data:
        return f"{'approved' if data['approved'] else 'rejected'} at its gate by {data['actor']}"
    if event.type == "CaseEnded" and data.get("status") == "CANCELLED" and data.get("actor"):
        return f"Cancelled by {data['actor']}"
    if event.type == "CaseRevised" and data:
        return f"Marked {'right' if data['success'] else 'wrong'} by {data['actor']}"
    try:
        return _SENTENCES[event.type].format_map(data)
    except KeyError:
        # Its type says enough, or its data has been erased.
        return re.sub(r"(?<=.)(?=[A-Z])", " ", event.type).lower()


def _given(event: Event) -> str:
    """What a step or a wait gave its worker, or a revision its case. It is in no panel."""
    if event.type == "CaseRevised" and event.data.get("solution") is not None:
        return f"The right solution is {show(event.data['solution'], 160)}."
    field = {"StepRecorded": "result", "WaitEnded": "value"}.get(event.type)
    return show(event.data[field], 160) if field and field in event.data else ""


def _tone(event: Event) -> str:
    if event.type == "CaseEnded":
        return str(event.data.get("status", "")).lower()
    if event.type in ("PlanItemCompleted", "UndoCompleted", "GoalReached", "MilestoneReached"):
        return "done"
    return "stuck" if _TROUBLE.search(event.type) else ""


def _writes(event: Event) -> list[tuple[list[str], Json]]:
    data = event.data
    if event.type == "Signalled" and data:
        return [(data["path"], data["value"])]
    if event.type == "GateAnswered":
        return [([key], value) for key, value in data.get("data", {}).items()]
    written = data.get("input") or data.get("output") or data.get("context_write") or {}
    panel, skipped = data.get("panel", "working"), data.get("skipped", ())
    return [([panel, key], value) for key, value in written.items() if key not in skipped]


def _place(path: list[str]) -> str:
    return show_path(path[1:] if path[0] == "working" and len(path) > 1 else path)
