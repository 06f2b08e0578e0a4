"""Trust at run time: the numbers that routing is handed."""

from msgspec.structs import replace

from casehub.case.model.instants import Instant
from casehub.case.model.jobs import worker_address
from casehub.case.rules.routing import Routes
from casehub.definition import Definition
from casehub.learning.trust import TrustScore, score
from casehub.storage.tables.trust import TrustTotals


async def scores(totals: TrustTotals, tenant: str, now: Instant) -> list[TrustScore]:
    return [score(total, now) for total in await totals.of_tenant(tenant)]


async def with_trust(
    totals: TrustTotals, routes: Routes, tenant: str, definition: Definition, now: Instant
) -> Routes:
    """`routes`, with the trust and load of the candidates that the definition routes by trust."""
    known = {(each.capability, each.worker): each for each in await scores(totals, tenant, now)}
    judged = dict(routes)
    for name, capability in definition.capabilities.items():
        if capability.routing is None:
            continue
        candidates = []
        for candidate in routes.get(name, ()):
            running = await totals.load(worker_address(name, candidate.name))
            if past := known.get((name, candidate.name)):
                candidate = replace(candidate, trust=past.trust, observations=past.observations)
            candidates.append(replace(candidate, running=running))
        judged[name] = candidates
    return judged
