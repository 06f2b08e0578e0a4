"""The running totals, to which case after case is added."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from casehub.case.model.instants import CALENDAR, Instant
from casehub.case.model.state import Status
from casehub.definition import Definition
from casehub.learning.track_record import ConfidenceBand
from casehub.queries.stats.durations import Durations
from casehub.queries.stats.results import BindingStats, MilestoneStats, Stats, WeekStats
from casehub.values import Json

_DAY = 86_400_000_000
_A_MONDAY, _ITS_INSTANT = date(1969, 12, 29), -3 * _DAY


@dataclass(slots=True)
class BindingTotals:
    fired: int = 0
    completed: int = 0
    failed: int = 0
    declined: int = 0
    retracted: int = 0
    undone: int = 0
    overdue: int = 0
    open: int = 0
    to_result: Durations = field(default_factory=Durations)
    microseconds: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None

    def add_usage(self, usage: Json) -> None:
        """A worker may record anything, so only what is an amount counts."""
        if type(usage) is dict:
            amounts = {name: each for name, each in usage.items() if _is_amount(each)}
            self.input_tokens += int(amounts.get("input_tokens", 0))
            self.output_tokens += int(amounts.get("output_tokens", 0))
            if "cost" in amounts:
                self.cost = (self.cost or 0.0) + amounts["cost"]

    def result(self) -> BindingStats:
        return BindingStats(
            fired=self.fired,
            completed=self.completed,
            failed=self.failed,
            declined=self.declined,
            retracted=self.retracted,
            undone=self.undone,
            overdue=self.overdue,
            open=self.open,
            median_seconds=self.to_result.seconds_at(50),
            p90_seconds=self.to_result.seconds_at(90),
            total_seconds=self.microseconds / 1e6,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cost=_sum_of([self.cost]),
        )


@dataclass(slots=True)
class CaseTotals:
    """Of all cases, or of those of one week."""

    by_status: Counter[str] = field(default_factory=Counter)
    to_end: Durations = field(default_factory=Durations)


class Totals:
    def __init__(self) -> None:
        self.erased = self.damaged = 0
        self.bindings: defaultdict[str, BindingTotals] = defaultdict(BindingTotals)
        self.goals: Counter[str] = Counter()
        self.reached: Counter[str] = Counter()
        self.missed: Counter[str] = Counter()
        self._all = CaseTotals()
        self._weeks: defaultdict[int | None, CaseTotals] = defaultdict(CaseTotals)

    @property
    def cases(self) -> int:
        return self._all.by_status.total()

    def add_case(self, status: str, started: Instant, duration: int | None) -> None:
        """In the row of a damaged case, `status` and `started` can be anything."""
        is_dated = type(started) is int and started in CALENDAR
        week = (started - _ITS_INSTANT) // (7 * _DAY) if is_dated else None
        for totals in self._all, self._weeks[week]:
            totals.by_status[status] += 1
            if duration is not None:
                totals.to_end.add(duration)

    def weeks(self) -> Iterable[WeekStats]:
        for week in sorted(each for each in self._weeks if each is not None):
            totals = self._weeks[week]
            yield WeekStats(
                start=_A_MONDAY + timedelta(weeks=week),
                cases=totals.by_status.total(),
                by_status=_by_status(totals.by_status),
                median_seconds=totals.to_end.seconds_at(50),
                p90_seconds=totals.to_end.seconds_at(90),
            )

    def result(
        self,
        name: str,
        definition: Definition | None,
        weeks: list[WeekStats],
        suggestions: list[ConfidenceBand],
    ) -> Stats:
        """What `definition` has comes first, even with nothing to count. Older names follow."""
        goals = [each.name for each in definition.goals] if definition else []
        milestones = [each.name for each in definition.milestones] if definition else []
        declared = definition.bindings if definition else ()
        bindings = {each: self.bindings[each].result() for each in [*declared, *self.bindings]}
        return Stats(
            definition=name,
            cases=self.cases,
            erased=self.erased,
            damaged=self.damaged,
            by_status=_by_status(self._all.by_status),
            by_goal={each: self.goals[each] for each in [*goals, *sorted(self.goals)]},
            median_seconds=self._all.to_end.seconds_at(50),
            p90_seconds=self._all.to_end.seconds_at(90),
            bindings=bindings,
            milestones={
                each: MilestoneStats(reached=self.reached[each], missed=self.missed[each])
                for each in [*milestones, *sorted({*self.reached, *self.missed})]
            },
            input_tokens=sum(each.input_tokens for each in bindings.values()),
            output_tokens=sum(each.output_tokens for each in bindings.values()),
            cost=_sum_of(each.cost for each in bindings.values()),
            weeks=weeks,
            suggestions=suggestions,
        )


def _by_status(counts: Counter[str]) -> dict[Status, int]:
    return {status: counts[status] for status in Status if counts[status]}


def _is_amount(value: Json) -> bool:
    return type(value) in (int, float) and 0 <= value < 2**63


def _sum_of(costs: Iterable[float | None]) -> float | None:
    """Rounded, so that the order in which they were added does not show."""
    known = [each for each in costs if each is not None]
    return round(sum(known), 9) if known else None
