"""What `Hub.stats` gives."""

from dataclasses import dataclass
from datetime import date

from casehub.case.model.state import Status
from casehub.learning.track_record import ConfidenceBand


@dataclass(frozen=True, slots=True, kw_only=True)
class BindingStats:
    """Each element of a fan-out counts by itself. Attempts, steps and undos are no firings."""

    fired: int
    completed: int
    """Results. One that a signal supplied counts even if the binding had not fired."""
    failed: int
    """How often a worker gave up or ran out of attempts, or a sub-case did not complete."""
    declined: int
    """How often a worker declined, or a person rejected the work at its gate."""
    retracted: int
    """Results, and work under way, that were taken back."""
    undone: int
    overdue: int
    """Tasks, gates and workers' questions that passed their deadline."""
    open: int
    """Firings that still wait for a result."""
    median_seconds: float | None
    """From firing to result. None while no firing has had one."""
    p90_seconds: float | None
    total_seconds: float
    """For how long cases had it open, up to now, whatever came of it. Overlaps count once."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """None if no worker has recorded one."""


@dataclass(frozen=True, slots=True, kw_only=True)
class MilestoneStats:
    """Numbers of cases. One that reached the milestone late counts in both."""

    reached: int
    missed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class WeekStats:
    """The cases that started in one week."""

    start: date
    """Its Monday, in UTC."""
    cases: int
    by_status: dict[Status, int]
    median_seconds: float | None
    p90_seconds: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """Erased and damaged cases count in `cases` and `by_status`, also by week, and nowhere else."""

    definition: str
    """As `namespace/name`. Cases of all its versions count."""
    cases: int
    erased: int
    damaged: int
    by_status: dict[Status, int]
    by_goal: dict[str, int]
    """In how many cases each holds."""
    median_seconds: float | None
    """From start to end, of the cases that have ended. None while none has."""
    p90_seconds: float | None
    bindings: dict[str, BindingStats]
    milestones: dict[str, MilestoneStats]
    input_tokens: int
    output_tokens: int
    cost: float | None
    weeks: list[WeekStats]
    """Those in which a case started, oldest first."""
    suggestions: list[ConfidenceBand]
    """The track record of learned suggestions that tasks show. No filter narrows it."""
