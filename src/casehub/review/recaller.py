"""What memory knows of a change's contributor and modules, before its review starts."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from casehub.memory import Memory, MemoryQuery, MemoryStore
from casehub.review.change import PullRequest
from casehub.review.emitter import DOMAIN, contributor_entity, module_entity
from casehub.review.events import ReviewOutcome

logger = logging.getLogger("casehub")

_WINDOW = timedelta(days=90)
_CONTRIBUTOR_FACTS = 10
_MODULE_FACTS = 15
_MOST_MODULES = 25


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryContext:
    EMPTY: ClassVar["MemoryContext"]
    """What recall gives when it fails."""

    contributor: Sequence[Memory] = ()
    modules: Sequence[Memory] = ()
    available: bool = field(default=True, compare=False)

    def has_risk_signals(self) -> bool:
        return any(_is_risk(fact) for fact in (*self.contributor, *self.modules))

    def to_json(self) -> dict[str, Any]:
        """`.memory` in a case."""
        return {
            "available": self.available,
            "risk": self.has_risk_signals(),
            "contributor": [_summary(fact) for fact in self.contributor],
            "modules": [_summary(fact) for fact in self.modules],
        }


MemoryContext.EMPTY = MemoryContext(available=False)


async def recall(
    memory: MemoryStore, pr: PullRequest, *, tenant: str, timeout: float = 5
) -> MemoryContext:
    """The 90 days before `pr.date`, or before now. Memory never keeps a review from starting."""

    async def facts(entities: list[str], limit: int) -> tuple[Memory, ...]:
        if not entities:
            return ()
        since = (pr.date or datetime.now(UTC)) - _WINDOW
        query = MemoryQuery(
            entity_ids=entities, domain=DOMAIN, tenant_id=tenant, since=since, limit=limit
        )
        return await _newest_until(memory, query, pr.date)

    modules = [module_entity(pr.repo, module) for module in pr.modules[:_MOST_MODULES]]
    try:
        async with asyncio.timeout(timeout):
            return MemoryContext(
                contributor=await facts([contributor_entity(pr.contributor)], _CONTRIBUTOR_FACTS),
                modules=await facts(modules, _MODULE_FACTS),
            )
    except Exception as error:
        cause = str(error) or f"No answer came in {timeout:g} s."
        logger.warning("The review of %.12s starts without its memory. %s", pr.head_sha, cause)
        return MemoryContext.EMPTY


async def _newest_until(
    memory: MemoryStore, query: MemoryQuery, until: datetime | None
) -> tuple[Memory, ...]:
    """A query has no upper bound in time, so it is widened until it reaches past later facts."""
    wanted = query.limit
    while True:
        found = await memory.query(query)
        earlier = [fact for fact in found if until is None or fact.created_at <= until]
        if len(earlier) >= wanted or len(found) < query.limit:
            return tuple(earlier[:wanted])
        query = replace(query, limit=query.limit * 8)


def _is_risk(fact: Memory) -> bool:
    """Fails closed: what is not known to be harmless is a risk."""
    outcome, detail = fact.attributes.get("outcome"), fact.attributes.get("outcome-detail")
    if outcome == ReviewOutcome.DECLINED:
        return False
    return not (outcome == ReviewOutcome.COMPLETED and detail in ("approved", "passed"))


def _summary(fact: Memory) -> dict[str, Any]:
    kind, _, name = fact.entity_id.partition(":")
    return {
        "about": name if kind == "module" else "the contributor",
        "text": fact.text,
        "risk": _is_risk(fact),
        "createdAt": fact.created_at.isoformat(),
    }
