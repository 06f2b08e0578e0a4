"""Events, as observers, subscribers and readers of a log see them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from casehub.case.model.state import Status


@dataclass(frozen=True, kw_only=True)
class Event:
    """Something that happened to a case. Types with no class of their own are plain events."""

    type: str
    case_id: str
    tenant: str
    seq: int
    """From 1, in its case, with no gaps."""
    at: datetime
    binding: str | None
    changed_panels: tuple[str, ...]
    data: dict[str, Any] = field(repr=False)
    """What was logged, which depends on the type. Empty once the case has been erased."""
    cursor: str = field(default="", repr=False, compare=False)
    """Pass it as `after` to go on from here: in its tenant's stream if it came from that, and
    otherwise in its case."""


@dataclass(frozen=True, kw_only=True)
class PlanItemEvent(Event):
    binding: str
    capability: str | None
    """None for a task or a sub-case."""
    actor: str
    """The worker, the person, or the sub-case's id."""
    via: str
    """`worker`, `task`, `subcase` or `signal`."""
    input: Any = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class PlanItemCompleted(PlanItemEvent):
    output: dict[str, Any]
    """The result after its projection: what the binding writes to its panel."""
    usage: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class PlanItemDeclined(PlanItemEvent):
    reason: str


@dataclass(frozen=True, kw_only=True)
class PlanItemFailed(PlanItemEvent):
    """A worker has used up its attempts, or a sub-case has ended badly."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class CaseEnded(Event):
    status: Status
