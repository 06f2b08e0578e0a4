"""What a replay finds."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from casehub.case.model.state import Status
from casehub.values import show


@dataclass(frozen=True, slots=True, kw_only=True)
class Happening:
    """An event of either run, in a few words."""

    at: datetime
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSummary:
    """Where one run of a case has led. A sub-case's binding is written `parent's/own`."""

    status: Status | None
    """None if the case would not have been allowed to start."""
    goals: list[str]
    tasks: list[str]
    """The binding of each task, gate or question that was put to people, with its `[key]`."""
    once: list[str]
    """Likewise, of the work marked `once` that was begun."""
    undone: list[str]
    """Likewise, of the work whose undo was begun."""
    events: list[Happening] = field(default_factory=list, compare=False, repr=False)
    """Only `Case.replay` fills it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Parting:
    """The first point at which two runs differ."""

    at: datetime
    before: str | None
    """What really came next, if anything did."""
    after: str | None
    clause: str | None = None
    """The part of a condition that holds in one run and not in the other."""
    values: dict[str, Any] = field(default_factory=dict)
    """By path, what that clause read in the replay."""

    def __str__(self) -> str:
        if self.clause:
            read = " and ".join(show(value, 40) for value in self.values.values())
            return f"{self.clause}, with {read}" if read else self.clause
        return f"{self.after or 'nothing more'}, in place of {self.before or 'nothing more'}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """One case as it really ran, and as it would have."""

    case_id: str
    before: RunSummary
    after: RunSummary
    changed: bool
    needs: list[str]
    """The bindings that asked something to which no answer was to be had."""
    parting: Parting | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Replay:
    """What `Hub.replay` gives."""

    total: int
    """Unchanged, changed and skipped cases together."""
    unchanged: int
    changed: list[Comparison]
    skipped: dict[str, str]
    """By id, why a case cannot be replayed."""
    needs: dict[str, int]
    """By binding, in how many cases it lacked an answer, whether or not they changed."""
    tasks_before: int
    tasks_after: int
