"""Cases, events and tasks in words."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

import msgspec

from casehub import CaseSummary, CaseView, Event, Task
from casehub.case.model.event_times import with_times
from casehub.case.model.instants import moment
from casehub.cli.output.terminal import one_line
from casehub.values import Json, encode, hundredths, show

_WIDTH = 100
_IDS_SHOWN = 3
_BOOKKEEPING = frozenset({"definition", "pins", "evidence", "input_digest", "undecided_since"})


def status_of(view: CaseView | CaseSummary) -> str:
    held = view.held if isinstance(view, CaseSummary) else view.hold is not None
    marks = {"stalled": view.stalled, "erased": view.erased, "held": held}
    notes = ", ".join(mark for mark, applies in marks.items() if applies)
    return f"{view.status} ({notes})" if notes else str(view.status)


def outcome_of(view: CaseView) -> str:
    """One line: the workers that ran, and where that led."""
    if view.fault:
        return one_line(view.fault)
    steps = ", ".join(each["name"] for each in view.episodic.get("workers", ()))
    goals = ", ".join(view.episodic.get("goals", ()))
    return one_line(" -> ".join(filter(None, [steps, goals])))


def time_of(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S}"


def some_of(ids: Sequence[str]) -> str:
    return ", ".join([each[:8] for each in ids[:_IDS_SHOWN]] + ["..."] * (len(ids) > _IDS_SHOWN))


def audience_of(task: Task) -> str:
    if task.assignee:
        return f"{task.assignee} (assignee)"
    return ", ".join([*task.candidate_groups, *task.candidate_users]) or "anyone"


def suggestion_of(task: Task) -> str:
    if task.suggestion is None:
        return "-"
    suggestion, record = task.suggestion, task.suggestion.record
    tally = f"{record.agreed} of {record.checked} agreed" if record.checked else "none checked"
    return one_line(
        f"{show(suggestion.solution)}, {hundredths(suggestion.confidence)} sure "
        f"(from {hundredths(record.low)} to {hundredths(record.high)}, {tally})"
    )


def due_of(task: Task) -> str:
    return "-" if task.due is None else time_of(task.due) + " (overdue)" * task.overdue


def description_of(view: CaseView) -> Iterator[str]:
    yield f"{view.id}  {status_of(view)}"
    about = {
        "label": view.label,
        "definition": f"{view.namespace}/{view.definition} {view.version}".rstrip(),
        "started": f"{time_of(view.created_at)} UTC",
        "updated": f"{time_of(view.updated_at)} UTC",
        "parent": view.parent_id,
        "hold": view.hold,
        "fault": view.fault,
    }
    yield from (f"  {key}: {one_line(value)}" for key, value in about.items() if value)
    panels = {"working": view.working, **view.panels, "semantic": view.semantic}
    for name, panel in {**panels, "episodic": view.episodic, "system": view.system}.items():
        if panel:
            yield f"\n{name}"
            yield from members(panel)


def members(data: Mapping[str, Json], indent: str = "  ") -> Iterator[str]:
    """A key a line, and more lines for a value that needs them. Nothing is left out."""
    for key, value in data.items():
        line = f"{indent}{one_line(key)}: {show(value, 10 * _WIDTH)}"
        if len(line) <= _WIDTH:
            yield line
        elif isinstance(value, dict):
            yield f"{indent}{one_line(key)}:"
            yield from members(value, indent + "  ")
        elif isinstance(value, list):
            yield f"{indent}{one_line(key)}:"
            yield from (f"{indent}  - {_whole(element)}" for element in value)
        else:
            yield f"{indent}{one_line(key)}: {_whole(value)}"


def detail_of(event: Event) -> str:
    """What an event says, for the log. Its `--json` has all of it."""
    data = with_times(event.data, lambda at: time_of(moment(at)))
    said = {key: value for key, value in data.items() if key not in _BOOKKEEPING}
    if offer := said.pop("offer", None):
        said["asks"] = offer["title"]
        if "due" in offer:
            said["due"] = offer["due"]
    if route := said.pop("route", None):
        said["worker"] = route.get("worker")
    return ", ".join(f"{key} {show(value, 70)}" for key, value in said.items())


def progress_of(event: Event) -> str | None:
    """A line for an event that someone who watches a case would want to hear of."""
    data = event.data
    name = (event.binding or "") + (f" [{data['key']}]" if data.get("key") else "")
    actor, reason = data.get("actor"), data.get("reason")
    match event.type:
        case "PlanItemOpened" | "WaitOpened" if "offer" in data:
            text = f"{name}: asks {show(data['offer']['title'])}"
        case "PlanItemOpened" | "WorkAssigned" if "route" in data:
            worker = data["route"].get("worker")
            text = f"{name}: given to {worker}" if worker else f"{name}: has no worker"
        case "StepRecorded":
            text = f"{name}: step {data.get('name')}: {show(data.get('result'), 70)}"
        case "WaitOpened":
            text = f"{name}: {'pauses' if data.get('kind') == 'sleep' else 'waits for a message'}"
        case "WaitEnded" if data.get("timed_out"):
            text = f"{name}: got no message in time"
        case "WaitEnded" if actor:
            text = f"{name}: from {actor}: {show(data.get('value'), 70)}"
        case "ChildStarted":
            text = f"{name}: started sub-case {data.get('child')}"
        case "PlanItemCompleted":
            text = f"{name}: done by {actor}: {show(data.get('output'), 70)}"
        case "AttemptFailed" | "WorkPostponed":
            text = f"{name}: {actor} will try again, after: {reason}"
        case "PlanItemFailed" | "PlanItemDeclined":
            text = f"{name}: {actor} {event.type.removeprefix('PlanItem').lower()}: {reason}"
        case "PlanItemWithdrawn" | "BindingRetracted":
            text = f"{name}: taken back: {reason}"
        case "UndoOpened":
            text = f"{name}: is being undone, since {reason}"
        case "UndoCompleted":
            text = f"{name}: undone by {actor}"
        case "UndoFailed":
            text = f"{name}: {actor} could not undo it: {reason}"
        case "UndoParked":
            text = f"{name}: its undo is parked until the case is retried"
        case "ReroutesExhausted":
            text = f"{name}: nobody is left to try"
        case "GateAnswered":
            text = f"{name}: {'approved' if data.get('approved') else 'rejected'} by {actor}"
        case "TaskClaimed" | "TaskAssigned" | "TaskInherited":
            text = f"{name}: {data.get('assignee', actor)} has the task"
        case "TaskReleased":
            text = f"{name}: {data.get('assignee')} no longer has the task"
        case "Commented":
            text = f"{actor} says: {show(data.get('text'), 70)}"
        case "TaskExpired":
            text = f"{name}: overdue"
        case "GoalReached" | "GoalLost":
            text = f"goal {data.get('goal')}: {event.type.removeprefix('Goal').lower()}"
        case "MilestoneReached" | "MilestoneLost" | "MilestoneOverdue":
            how = event.type.removeprefix("Milestone").lower()
            text = f"milestone {data.get('milestone')}: {how}"
        case _:
            return None
    return one_line(text)


def _whole(value: Json) -> str:
    return msgspec.json.format(encode(value), indent=0).decode()
