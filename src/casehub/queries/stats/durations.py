"""Exact percentiles of many durations, with no long sort to hold up the event loop."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

_RUN = 4096


class Durations:
    """In microseconds. They are kept in short sorted runs, at eight bytes each."""

    def __init__(self) -> None:
        self._runs: list[Sequence[int]] = []
        self._latest: list[int] = []

    def add(self, duration: int) -> None:
        self._latest.append(duration)
        if len(self._latest) == _RUN:
            self._runs.append(array("q", sorted(self._latest)))
            self._latest = []

    def seconds_at(self, percent: int) -> float | None:
        """Between two durations it interpolates, as a spreadsheet's PERCENTILE does."""
        runs = [*self._runs, sorted(self._latest)] if self._latest else self._runs
        if not runs:
            return None
        rank, beyond = divmod((sum(map(len, runs)) - 1) * percent, 100)
        below, above = _at_rank(runs, rank), _at_rank(runs, rank + bool(beyond))
        return (below * 100 + (above - below) * beyond) / 100_000_000


def _at_rank(runs: Sequence[Sequence[int]], rank: int) -> int:
    """The least duration that more than `rank` of them do not exceed."""

    def up_to(duration: int) -> int:
        return sum(bisect_right(run, duration) for run in runs)

    return bisect_left(range(max(run[-1] for run in runs) + 1), rank + 1, key=up_to)
