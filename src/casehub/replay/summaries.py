"""What counts when two runs are compared, read from the events of either."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from casehub.case.model import facts
from casehub.case.model.facts import Entry
from casehub.case.model.state import State
from casehub.replay.family import Member
from casehub.replay.past.recording import Recording
from casehub.replay.results import RunSummary

_BEGINNINGS = facts.WorkerCalled, facts.ChildStarted


class Course(NamedTuple):
    """The events of one case of a family."""

    path: str
    entries: Sequence[Entry]


def real_courses(
    recording: Recording, recordings: Mapping[str, Recording], path: str = ""
) -> Iterator[Course]:
    yield Course(path, recording.entries)
    for entry in recording.entries if recording.children else ():
        if type(entry.fact) is facts.ChildStarted and (child := recordings.get(entry.fact.child)):
            yield from real_courses(child, recordings, f"{path}{entry.binding}/")


def replayed_courses(top: Member) -> Iterator[Course]:
    for member in top.members():
        yield Course(member.path, member.draft.entries)


def summary_of(state: State, courses: Iterable[Course]) -> RunSummary:
    if not state.seq:
        return RunSummary(status=None, goals=[], tasks=[], once=[], undone=[])
    found: dict[str, list[str]] = {"tasks": [], "once": [], "undone": []}
    for path, entries in courses:
        for (what, _), opening in _noteworthy(entries).items():
            found[what].append(path + name_of(opening))
    return RunSummary(
        status=state.status,
        goals=sorted(state.panels["episodic"]["goals"]),
        tasks=sorted(found["tasks"]),
        once=sorted(found["once"]),
        undone=sorted(found["undone"]),
    )


def _noteworthy(entries: Sequence[Entry]) -> dict[tuple[str, int], Entry]:
    """By what it is and by its id, the event that opened its item. Attempts count as one."""
    found = {}
    for entry in entries:
        fact: Any = entry.fact
        kind = type(fact)
        if kind is facts.PlanItemOpened:
            if fact.offer:
                found["tasks", entry.seq] = entry
        elif kind is facts.UndoOpened:
            found["undone", entry.seq] = entry
        elif kind is facts.WaitOpened and fact.offer:
            found["tasks", entry.seq] = entries[fact.item - 1]
        elif kind in _BEGINNINGS and getattr(entries[fact.item - 1].fact, "once", False):
            found["once", fact.item] = entries[fact.item - 1]
    return found


def name_of(entry: Entry) -> str:
    key = getattr(entry.fact, "key", "")
    return f"{entry.binding}[{key}]" if key else entry.binding or ""
