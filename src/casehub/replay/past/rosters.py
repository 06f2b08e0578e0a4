"""Which workers there were to choose from. A log shows that only where it records a choice."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec import Struct

from casehub.case.model.records import Route
from casehub.case.model.state import Item
from casehub.case.rules.draft import Draft
from casehub.case.rules.routing import Candidate, Routes
from casehub.definition import Definition

DISTRUSTED = (Candidate("", trust=-1, observations=1e12),)
"""Stands for workers who were present, and of whom the log says only that none was eligible."""


def candidates_of(route: Route) -> tuple[Candidate, ...]:
    if not route.scores:
        return _alone(route.worker)
    # Scores are stored rounded, and of equals the first is chosen.
    scores = sorted(route.scores, key=lambda each: each["worker"] != route.worker)
    return tuple(
        Candidate(each["worker"], True, each["trust"], each["observations"], each["running"])
        for each in scores
    )


@lru_cache(maxsize=1024)
def _alone(worker: str) -> tuple[Candidate, ...]:
    return (Candidate(worker),) if worker else ()


def bring(
    capability: str, candidates: Sequence[Candidate], was: Callable[[], Definition], draft: Draft
) -> None:
    draft.routes = {
        **draft.routes,
        capability: _as_far_as_known(capability, candidates, was, draft),
    }


def _as_far_as_known(
    capability: str, candidates: Sequence[Candidate], was: Callable[[], Definition], draft: Draft
) -> Sequence[Candidate]:
    if candidates is not DISTRUSTED:
        return candidates
    then, now = (each.capabilities.get(capability) for each in (was(), draft.definition))
    return candidates if then and now and then.routing == now.routing else ()


class Takers(Struct, gc=False):
    """Who was there when a worker gave an item up, or was found to be absent."""

    capability: str
    was: Callable[[], Definition]
    candidates: Sequence[Candidate] = ()
    adopts: bool = False

    def routes(self, draft: Draft, item: Item, roster: Routes) -> Routes:
        """`roster` stands in where the real policy never asked who else there was."""
        candidates = _as_far_as_known(self.capability, self.candidates, self.was, draft)
        if not self.adopts:
            then = self.was().bindings[item.binding]
            now = draft.definition.bindings.get(item.binding, then)
            if not candidates and (then.policy, then.once) != (now.policy, now.once):
                candidates = roster.get(self.capability, ())
            assert item.route
            # The same decision may fire other items, which go to the first worker as before.
            first = [
                each
                for each in draft.routes.get(self.capability, ())
                if each.name in (*item.tried, item.route.worker)
            ]
            candidates = [*(first or _alone(item.route.worker)), *candidates]
        return {**draft.routes, self.capability: candidates}
