"""What a case waits for, each in a sentence that says what would move it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from casehub.case.explain.explanation import Wait, counted, listed
from casehub.case.explain.stalls import expected_signals
from casehub.case.model.ids import task_id
from casehub.case.model.instants import Instant, moment
from casehub.case.model.jobs import Job, Kind
from casehub.case.model.people.candidates import is_held_back
from casehub.case.model.state import Deed, Item, Phase, State, timer
from casehub.case.rules.items.timers import tick_on_waking
from casehub.case.rules.items.work import may_run
from casehub.case.rules.reversal import undo
from casehub.case.rules.routing import Routes
from casehub.definition import Definition
from casehub.definition.duration import show_duration
from casehub.expr import Path
from casehub.values import show_path

_UNITS = (timedelta(days=1), timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1))


class StoredJob(NamedTuple):
    """A stored job, and how it has fared."""

    job: Job
    parked: bool
    error: str
    served: bool
    """A live process runs the jobs of its address."""


class Surroundings(NamedTuple):
    """What an explanation needs to know that is not in the case's log."""

    now: Instant
    routes: Routes
    jobs: Sequence[StoredJob]
    in_line: Collection[int]
    """The ids of the items that wait for a turn at their worker's rate."""
    children: Mapping[str, str]
    """By id, the status of each live sub-case that has started."""
    timers_run: bool
    """A live process fires timers."""


def waits_of(definition: Definition, state: State, around: Surroundings) -> list[Wait]:
    jobs = [wait for each in around.jobs if (wait := _job(each, around.now))]
    return [
        *_halts(state),
        *(wait for item in state.live.values() if (wait := _item(item, state, around))),
        *(wait for item in state.live.values() for wait in _inside(item, state, around)),
        *_undos_to_come(state),
        *_timers(state, around),
        *(() if state.ended else _resting_schedules(definition, state, around.now)),
        *(() if state.ended else _signals(definition, state)),
        *jobs,
    ]


def when(due: Instant, now: Instant) -> str:
    """As in "in 3 days (2026-01-04 09:00 UTC)"."""
    distance = timedelta(microseconds=abs(due - now))
    unit = next((unit for unit in _UNITS if distance >= 2 * unit), _UNITS[-1])
    rough = show_duration(round(distance / unit) * unit)
    relative = "now" if distance < unit else f"in {rough}" if due > now else f"{rough} ago"
    return f"{relative} ({moment(due):%Y-%m-%d %H:%M} UTC)"


def as_written(path: Path, state: State) -> str:
    """A panel-first path, the way that an expression would name it."""
    bare = path[:1] == ("working",) and state.panels.keys().isdisjoint(path[1:2])
    return show_path(path[1:] if bare else path)


def _halts(state: State) -> Iterator[Wait]:
    if state.suspended:
        yield Wait(kind="suspension", text="Someone to resume it.")
    for fault in dict.fromkeys(state.faults):
        yield Wait(kind="fault", text=f"A retry, once this is mended: {fault}")


def _item(item: Item, state: State, around: Surroundings) -> Wait | None:
    name = _name_of(item)
    if item.phase is Phase.ASKING:
        return _task(item, state, around.now)
    if item.phase is Phase.WORKING:
        return _work(item, name, state, around)
    if item.phase is Phase.STUCK and item.undoes:
        text = f"A retry of {name}, which is parked. Its last attempt ended: {item.reason}"
        return Wait(kind="parked undo", text=text, binding=item.binding)
    if item.phase is Phase.DELEGATED and item.child:
        status = around.children.get(item.child.id, "about to start")
        text = f"Sub-case {item.child.id} of {name}, which is {status}."
        return Wait(kind="child", text=text, binding=item.binding, id=item.child.id)
    return None


def _inside(item: Item, state: State, around: Surroundings) -> Iterator[Wait]:
    """What the item's worker waits for."""
    name = _name_of(item)
    for wait in item.progress.waits if item.progress else ():
        if wait.offer:
            yield _task(state.asking[wait.id], state, around.now)
            continue
        due = None if wait.due is None else moment(wait.due)
        until = "" if wait.due is None else when(wait.due, around.now)
        if wait.kind == "sleep":
            text = f"The end of a pause in {name}, {until}."
            yield Wait(kind="sleep", text=text, binding=item.binding, due=due)
        else:
            text = f"A message to {name}, sent to the reference that its worker gave."
            text += f" It times out {until}." if until else ""
            yield Wait(kind="message", text=text, binding=item.binding, due=due)


def _undos_to_come(state: State) -> Iterator[Wait]:
    for deed in undo.outstanding(state):
        if deed.item in state.owed or deed.item in state.unwanted:
            turn = "in its turn" if deed.finished else "once its work has given a result"
            text = f"The undo of {_name_of(deed)}, {turn}, since {deed.reason}."
            yield Wait(kind="undo", text=text, binding=deed.binding)


def _name_of(work: Item | Deed) -> str:
    name = f'"{work.binding}"' + (f" [{work.key}]" if work.key else "")
    return f"the undo of {name}" if isinstance(work, Item) and work.undoes else name


def _task(item: Item, state: State, now: Instant) -> Wait:
    offer, task = item.offer, task_id(state.case_id, item.id)
    assert offer
    escalated = offer.escalate_to if item.overdue and (offer.groups or offer.users) else ()
    groups = list(dict.fromkeys((*offer.groups, *escalated)))
    people = [f"Someone in {listed(groups, 'or')}"] * bool(groups) + list(offer.users)
    if assignee := state.assignee_of(item.id):
        people = [f"{assignee}, who has the task,"]
    verb = "approve or reject" if offer.gate else "answer"
    text = f'{listed(people, "or") or "Anyone"} to {verb} "{offer.title}" (task {task}).'
    if offer.due is not None:
        text += f" It {'is' if offer.due > now else 'was'} due {when(offer.due, now)}."
    if is_held_back(state, item):
        text += " It cannot be answered until the case is retried."
    due = None if offer.due is None else moment(offer.due)
    return Wait(kind="task", text=text, binding=item.binding, id=task, due=due)


def _work(item: Item, name: str, state: State, around: Surroundings) -> Wait:
    assert item.route
    capability, worker = item.route.capability, item.route.worker
    present = [each.name for each in around.routes.get(capability, ()) if each.present]
    kind, due = "work", None
    if not worker and not present:
        kind = "no worker"
        text = f'A worker for {name}: no process has brought one that offers "{capability}".'
    elif not worker:
        text = f'{name[:1].upper()}{name[1:]} to be taken up by "{present[0]}".'
    elif worker not in present:
        kind = "absent worker"
        text = f'Worker "{worker}" to do {name}, but no running process has that worker.'
    elif not may_run(state, item):
        text = f'Worker "{worker}" to do {name}, once the case goes on.'
        text += " It has been called before, and may be at it now." if item.called else ""
    elif item.id in around.in_line:
        kind = "rate"
        text = f'A turn for {name}: worker "{worker}" is keeping to its rate.'
    elif item.attempt > 1 or item.postponements:
        kind, due = "retry", moment(item.due)
        text = f'Attempt {item.attempt} of worker "{worker}" at {name}'
        text += f", {when(item.due, around.now)}." if item.due > around.now else "."
    else:
        text = f'Worker "{worker}" to finish {name}.'
    if item.reason and (item.attempt > 1 or item.tried or item.postponements):
        text += f" The last attempt ended: {item.reason}"
    return Wait(kind=kind, text=text, binding=item.binding, id=worker or None, due=due)


def _timers(state: State, around: Surroundings) -> Iterator[Wait]:
    for key, due in sorted(state.timers.items(), key=lambda each: each[1]):
        kind, _, name = key.partition(":")
        if kind in ("task", "wait"):
            continue  # Its task or its wait tells of it.
        what = {"milestone": "deadline of milestone", "after": "delay of"}.get(kind, "next tick of")
        text = f'The {what} "{name}", due {when(due, around.now)}.'
        if state.halted:
            text += " It fires only once the case goes on."
        elif not around.timers_run:
            text += " No process is running to fire it."
        binding = None if kind == "milestone" else name
        yield Wait(kind="timer", text=text, binding=binding, due=moment(due))


def _resting_schedules(definition: Definition, state: State, now: Instant) -> Iterator[Wait]:
    for binding in definition.bindings.values():
        rests = timer("schedule", binding.name) in state.stopped_schedules
        if rests and (due := tick_on_waking(state, binding, now)):
            text = f'The next tick of "{binding.name}", {when(due, now)}, if its guard then holds.'
            yield Wait(kind="timer", text=text, binding=binding.name, due=moment(due))


def _signals(definition: Definition, state: State) -> Iterator[Wait]:
    for signal in expected_signals(definition, state):
        path = as_written(signal.path, state)
        yield Wait(kind="signal", text=f"A signal at {path}.", id=path)


def _job(stored: StoredJob, now: Instant) -> Wait | None:
    job, name = stored.job, None
    if job.kind == Kind.OBSERVE:
        kind, name = "observer", job.detail
        text = f'Observer "{name}" to be told of event {job.number}.'
    elif job.kind == Kind.REMEMBER:
        kind, text = "memory", f"The memory of event {job.number} to be written."
    elif job.failures:
        kind, text = "engine", f'The engine to do its job "{job.name}".'
    else:
        return None
    failures = counted(job.failures, "failure")
    if stored.parked:
        text += f" It is parked after {failures}, until the case is retried."
    elif not stored.served:
        text += " No running process can do that."
    elif job.failures:
        text += f" After {failures}, the next attempt is {when(job.since, now)}."
    if stored.error and job.failures:
        text += f" The last one: {stored.error}"
    return Wait(kind=kind, text=text, id=name, due=None if stored.parked else moment(job.since))
