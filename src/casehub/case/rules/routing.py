"""Which worker gets a plan item."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from casehub.case.model.records import Route
from casehub.definition import Capability, Routing

NEWCOMERS_SHARE = 0.2
LITTLE_KNOWN = 0.05
"""A worker with less than this part of another's observations shares with the newcomers. One that
began unluckily would otherwise never be seen again, not even when the favourite goes bad."""


class Candidate(Struct, frozen=True):
    """A worker on the roster, as the runtime sees it at the time of a decision."""

    name: str
    present: bool = True
    trust: float = 0.5
    observations: float = 0
    running: int = 0


Routes: TypeAlias = Mapping[str, Sequence[Candidate]]
"""By capability, in the order given."""


def first_route(capability: Capability, routes: Routes, lot: str) -> Route | None:
    """The best worker that is present. Failing that the item waits, for one that is absent or
    for nobody yet. None when workers are present but none of them is eligible."""
    candidates = routes.get(capability.name, ())
    for candidate in candidates:
        if candidate.present and not capability.routing:
            return Route(capability.name, candidate.name)
        if candidate.present:
            return next_route(capability, routes, (), lot)
    # Under trust routing it waits for nobody in particular, so that whoever comes is judged first.
    waits_for = candidates[0].name if candidates and not capability.routing else ""
    return Route(capability.name, waits_for)


def next_route(
    capability: Capability, routes: Routes, tried: Collection[str], lot: str
) -> Route | None:
    """The best worker that is present and has not been tried.

    `lot` differs from item to item, and stands in for chance.
    """
    candidates = routes.get(capability.name, ())
    left = [each for each in candidates if each.present and each.name not in tried]
    if capability.routing:
        return _by_trust(capability.name, capability.routing, left, lot)
    return Route(capability.name, left[0].name) if left else None


def _by_trust(capability: str, rule: Routing, left: list[Candidate], lot: str) -> Route | None:
    def is_new(candidate: Candidate) -> bool:
        return round(candidate.observations) < rule.min_observations

    def is_eligible(candidate: Candidate) -> bool:
        return rule.newcomers if is_new(candidate) else candidate.trust >= rule.threshold

    def rank(candidate: Candidate) -> float:
        return rule.blend * candidate.trust + (1 - rule.blend) / (1 + candidate.running)

    eligible = [each for each in left if is_eligible(each)]
    if not eligible:
        return None
    few = LITTLE_KNOWN * max(each.observations for each in eligible)
    newcomers = [each for each in eligible if is_new(each) or each.observations < few]
    if rule.newcomers and newcomers and _chance(lot) < NEWCOMERS_SHARE:
        chosen = min(newcomers, key=lambda each: each.observations + each.running)
    else:
        chosen = max(eligible, key=rank)
    scores = [
        {
            "worker": each.name,
            "trust": round(each.trust, 4),
            "observations": each.observations,
            "running": each.running,
            "score": round(rank(each), 4),
            "eligible": is_eligible(each),
            "newcomer": is_new(each),
        }
        for each in left
    ]
    return Route(capability, chosen.name, scores)


def _chance(lot: str) -> float:
    return int.from_bytes(hashlib.sha256(lot.encode()).digest()[:4]) / 2**32
