"""What each event of a case adds to the totals.

No case is folded. This follows only which plan items are open, and which goals and milestones hold.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from casehub.case.model import facts
from casehub.case.model.instants import Instant
from casehub.queries.stats.totals import BindingTotals, Totals
from casehub.storage.search.traces import Detail, TracedCommit


class _Busy(Struct, gc=False):
    """A binding that has open items."""

    totals: BindingTotals
    since: Instant
    fired_at: dict[str | None, Instant]
    """By key."""


class CaseTally:
    """Adds one case. Give it all the case's commits in order, and then call `finish`."""

    def __init__(self, totals: Totals, started: Instant) -> None:
        self.definition = ""
        """The hash of the one that the case has come to."""
        self._totals = totals
        self._bindings = totals.bindings
        self._started = self._at = started
        self._seq = 0
        self._duration: int | None = None
        self._busy: dict[str, _Busy] = {}
        self._keys: dict[int | None, str] = {}
        """By item, for the elements of fan-outs."""
        self._kept: set[int | None] = set()
        self._goals: set[str] = set()
        self._reached: set[str] = set()
        self._missed: set[str] = set()

    def follow(self, commits: Iterable[TracedCommit]) -> None:
        for self._seq, at, outlines, details in commits:
            # A clock that was set back gives no negative time.
            self._at = at if at > self._at else self._at
            for (kind, binding, _), detail in zip(outlines, details, strict=True):
                if kind in _EFFECTS:
                    _EFFECTS[kind](self, binding or "", detail)
                self._seq += 1

    def finish(self, status: str, now: Instant) -> None:
        totals = self._totals
        totals.add_case(status, self._started, self._duration)
        for busy in self._busy.values():
            busy.totals.open += len(busy.fired_at)
            busy.totals.microseconds += max(now, self._at) - busy.since
        for goal in self._goals:
            totals.goals[goal] += 1
        for milestone in self._reached:
            totals.reached[milestone] += 1
        for milestone in self._missed:
            totals.missed[milestone] += 1

    def _defined(self, _: str, detail: Detail) -> None:
        self.definition = detail.definition

    def _ended(self, _: str, detail: Detail) -> None:
        self._duration = self._at - self._started
        for busy in self._busy.values():
            busy.totals.microseconds += self._at - busy.since
        self._busy.clear()

    def _opened(self, binding: str, detail: Detail) -> None:
        totals = self._bindings[binding]
        totals.fired += 1
        if detail.key:
            self._keys[self._seq] = detail.key
        if binding in self._busy:
            self._busy[binding].fired_at[detail.key] = self._at
        else:
            self._busy[binding] = _Busy(totals, self._at, {detail.key: self._at})

    def _completed(self, binding: str, detail: Detail) -> None:
        totals = self._bindings[binding]
        totals.completed += 1
        if (fired_at := self._close(binding, detail.key)) is not None:
            totals.to_result.add(self._at - fired_at)
        if detail.usage and detail.item not in self._kept:
            totals.add_usage(detail.usage)

    def _result_kept(self, binding: str, detail: Detail) -> None:
        """Each retry logs the same usage again."""
        if detail.item not in self._kept:
            self._kept.add(detail.item)
            self._bindings[binding].add_usage(detail.usage)

    def _abandoned(self, binding: str, detail: Detail) -> None:
        self._close(binding, self._keys.get(detail.item, ""))

    def _failed(self, binding: str, detail: Detail) -> None:
        """The item stays open, for another worker or a retry."""
        self._bindings[binding].failed += 1

    def _declined(self, binding: str, detail: Detail) -> None:
        self._bindings[binding].declined += 1

    def _gate_answered(self, binding: str, detail: Detail) -> None:
        if not detail.approved:
            self._declined(binding, detail)
            self._abandoned(binding, detail)

    def _retracted(self, binding: str, detail: Detail) -> None:
        self._bindings[binding].retracted += len(detail.keys)
        for key in detail.keys:
            self._close(binding, key)

    def _undone(self, binding: str, detail: Detail) -> None:
        self._bindings[binding].undone += 1
        self._bindings[binding].add_usage(detail.usage)

    def _task_expired(self, binding: str, detail: Detail) -> None:
        self._bindings[binding].overdue += 1

    def _wait_overdue(self, binding: str, detail: Detail) -> None:
        if detail.kind == "ask":
            self._task_expired(binding, detail)

    def _close(self, binding: str, key: str | None) -> Instant | None:
        """Gives when the item fired, if it was open."""
        if binding not in self._busy:
            return None
        busy = self._busy[binding]
        fired_at = busy.fired_at.pop(key, None)
        if not busy.fired_at:
            busy.totals.microseconds += self._at - busy.since
            del self._busy[binding]
        return fired_at


_BY_FACT: dict[type[facts.Fact], Callable[[CaseTally, str, Detail], None]] = {
    facts.CaseStarted: CaseTally._defined,
    facts.CaseMigrated: CaseTally._defined,
    facts.CaseEnded: CaseTally._ended,
    facts.PlanItemOpened: CaseTally._opened,
    facts.PlanItemCompleted: CaseTally._completed,
    facts.ResultKept: CaseTally._result_kept,
    facts.PlanItemWithdrawn: CaseTally._abandoned,
    facts.ReroutesExhausted: CaseTally._abandoned,
    facts.PlanItemFailed: CaseTally._failed,
    facts.PlanItemDeclined: CaseTally._declined,
    facts.GateAnswered: CaseTally._gate_answered,
    facts.BindingRetracted: CaseTally._retracted,
    facts.UndoCompleted: CaseTally._undone,
    facts.TaskExpired: CaseTally._task_expired,
    facts.WaitOverdue: CaseTally._wait_overdue,
    facts.GoalReached: lambda tally, _, detail: tally._goals.add(detail.goal),
    facts.GoalLost: lambda tally, _, detail: tally._goals.discard(detail.goal),
    facts.MilestoneReached: lambda tally, _, detail: tally._reached.add(detail.milestone),
    facts.MilestoneLost: lambda tally, _, detail: tally._reached.discard(detail.milestone),
    facts.MilestoneOverdue: lambda tally, _, detail: tally._missed.add(detail.milestone),
}
_EFFECTS = {fact.__name__: effect for fact, effect in _BY_FACT.items()}
