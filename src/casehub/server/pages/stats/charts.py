"""Bar charts by week. Places are percentages, so a chart fits any width with unscaled text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import NamedTuple

from casehub import Status, WeekStats
from casehub.case.explain.figures import show_seconds
from casehub.case.model.state import FINAL

_FEWEST_SLOTS, _MOST_SLOTS = 6, 52
_MOST_DATES = 4
_BAR_IN_SLOT = 0.7
_TIME_UNITS = 86400, 3600, 60, 1, 0.001
_ENDINGS = Status.COMPLETED, Status.FAILED, Status.CANCELLED


class Span(NamedTuple):
    """A part of a bar, in the chart's own unit."""

    state: str
    low: float
    high: float
    detail: str


class Bar(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    state: str
    detail: str


@dataclass(frozen=True, slots=True)
class Chart:
    bars: list[Bar]
    levels: list[tuple[float, str]]
    """The grid's lines, from the top."""
    dates: list[tuple[float, str]]


@dataclass(frozen=True, slots=True)
class Weekly:
    cases: Chart
    times: Chart
    weeks_left_out: int


def by_week(weeks: Sequence[WeekStats]) -> Weekly:
    """The year up to the last of `weeks`. A week with no cases keeps its place."""
    shown = [each for each in weeks if _weeks_between(each.start, weeks[-1].start) < _MOST_SLOTS]
    longest = max(each.p90_seconds or 0 for each in shown)
    unit = next((each for each in _TIME_UNITS if longest >= 2 * each), _TIME_UNITS[-1])
    most = max(each.cases for each in shown)
    return Weekly(
        _chart(shown, _by_outcome, _round_up(most), "{:,.0f}".format),
        _chart(shown, _to_end, _round_up(longest / unit) * unit, show_seconds),
        len(weeks) - len(shown),
    )


def _by_outcome(week: WeekStats) -> Iterator[Span]:
    counts = {status.lower(): week.by_status.get(status, 0) for status in _ENDINGS}
    counts["running"] = sum(n for status, n in week.by_status.items() if status not in FINAL)
    low = 0
    for state, cases in counts.items():
        if cases:
            word = "still open" if state == "running" else state
            yield Span(state, low, low + cases, f"{cases:,} {word}")
            low += cases


def _to_end(week: WeekStats) -> Iterator[Span]:
    median, p90 = week.median_seconds, week.p90_seconds
    if median is not None and p90 is not None:
        yield Span("median", 0, median, f"half ended within {show_seconds(median)}")
        yield Span("p90", median, p90, f"9 in 10 ended within {show_seconds(p90)}")


def _chart(
    weeks: Sequence[WeekStats],
    spans: Callable[[WeekStats], Iterator[Span]],
    top: float,
    label: Callable[[float], str],
) -> Chart:
    first = weeks[0].start
    slots = _weeks_between(first, weeks[-1].start) + 1
    slot = 100 / max(slots, _FEWEST_SLOTS)
    bars = [
        Bar(
            x=round((_weeks_between(first, week.start) + (1 - _BAR_IN_SLOT) / 2) * slot, 2),
            y=round(100 - 100 * span.high / top, 2),
            width=round(slot * _BAR_IN_SLOT, 2),
            height=round(100 * (span.high - span.low) / top, 2),
            state=span.state,
            detail=f"Week of {week.start}: {span.detail}",
        )
        for week in weeks
        for span in spans(week)
    ]
    dates = [
        (round((each + 0.5) * slot, 2), _day(date.fromordinal(first.toordinal() + 7 * each)))
        for each in range(0, slots, -(-slots // _MOST_DATES))
    ]
    return Chart(bars, [(0, label(top)), (50, label(top / 2)), (100, "0")], dates)


def _round_up(amount: float) -> float:
    """To a round number whose half is whole."""
    steps = (step * 10**power for power in count() for step in (2, 4, 6, 8, 10))
    return float(next(each for each in steps if each >= amount))


def _weeks_between(earlier: date, later: date) -> int:
    return (later - earlier).days // 7


def _day(day: date) -> str:
    return f"{day.day} {day:%b}"
