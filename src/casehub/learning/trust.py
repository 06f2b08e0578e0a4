"""Trust in a worker: a Beta(1, 1) prior over outcomes whose weight halves every 90 days.

The statement that adds an outcome, in `storage/sql/trust.sql`, also bounds what the past weighs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from casehub.case.model import facts
from casehub.case.model.facts import CaseRevised
from casehub.case.model.instants import Instant, instant, later
from casehub.case.rules.draft import Draft
from casehub.definition import Capability
from casehub.storage.database import Outcome

REVISION_WEIGHT = 5
"""A result that proved wrong says more than one that merely arrived."""

_REFERENCE = instant(datetime(2026, 1, 1, tzinfo=UTC))
_HALF_LIFE = later(0, timedelta(days=90))
_MOST_HALVINGS = 900  # About 220 years either way, which keeps every sum a finite float.


@dataclass(frozen=True, slots=True, kw_only=True)
class TrustScore:
    worker: str
    capability: str
    trust: float
    """From 0 to 1, and 0.5 when nothing is known."""
    observations: float
    """Its completions and failures, which fade like its outcomes."""


def score(total: Outcome, now: Instant) -> TrustScore:
    scale = _weight(now)
    good, bad = max(total.good / scale, 0.0), max(total.bad / scale, 0.0)
    return TrustScore(
        worker=total.worker,
        capability=total.capability,
        trust=(1 + good) / (2 + good + bad),
        observations=round(max(total.observations / scale, 0.0), 2),
    )


def outcomes(draft: Draft) -> list[Outcome]:
    """A completion counts for a worker, a failure against, and a decline not at all."""
    found = []
    for entry in draft.entries:
        fact = entry.fact
        if type(fact) is facts.PlanItemCompleted or type(fact) is facts.PlanItemFailed:
            action = draft.definition.bindings[entry.binding or ""].action
            if fact.via == "worker" and isinstance(action, Capability):
                weight = _weight(entry.at)
                good = weight if type(fact) is facts.PlanItemCompleted else 0.0
                found.append(Outcome(fact.actor, action.name, good, weight - good, weight, weight))
    before, after = draft.before, draft.state
    if after.revision and after.revision is not before.revision:
        unit = _weight(after.revised_at)
        found += _judged(after.revision, after.revised_at, 1, unit)
        if before.revision:
            # Only the latest counts.
            found += _judged(before.revision, before.revised_at, -1, unit)
    return found


def _judged(revision: CaseRevised, at: Instant, sign: int, unit: float) -> Iterator[Outcome]:
    """A revision to "right" leaves the completions as they stand."""
    against = sign * REVISION_WEIGHT * _weight(at)
    for worker, capability, completed_at in () if revision.success else revision.completions:
        yield Outcome(worker, capability, -sign * _weight(completed_at), against, 0.0, unit)


@lru_cache(maxsize=1)
def _weight(at: Instant) -> float:
    halvings = (at - _REFERENCE) / _HALF_LIFE
    return float(2 ** max(-_MOST_HALVINGS, min(halvings, _MOST_HALVINGS)))
