"""Which worker gets a plan item."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct

from casehub.case.facts import Route
from casehub.definition import Capability


class Candidate(Struct, frozen=True):
    """A worker on the roster, as the runtime sees it at the time of a decision."""

    name: str
    present: bool = True


Routes: TypeAlias = Mapping[str, Sequence[Candidate]]
"""By capability, in the order given."""


def first_route(capability: Capability, routes: Routes, lot: str) -> Route | None:
    """The best worker that is present. Failing that the item waits, for one that is absent or
    for nobody yet. None when workers are present but none of them is eligible."""
    candidates = routes.get(capability.name, ())
    if any(candidate.present for candidate in candidates):
        return next_route(capability, routes, (), lot)
    return Route(capability.name, candidates[0].name if candidates else "")


def next_route(
    capability: Capability, routes: Routes, tried: Collection[str], lot: str
) -> Route | None:
    """The best worker that is present and has not been tried.

    `lot` differs from item to item, and stands in for chance.
    """
    for candidate in routes.get(capability.name, ()):
        if candidate.present and candidate.name not in tried:
            return Route(capability.name, candidate.name)
    return None
