"""What outlives cases: memory, and trust in workers."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from casehub import Hub, InvalidInput
from casehub.memory import Memory, MemoryQuery
from casehub.server.access import TheCaller
from casehub.server.pages.renderer import render

router = APIRouter()

_PAGE = 25


@dataclass(frozen=True, slots=True)
class _Known:
    """Of one entity."""

    domains: dict[str, int]
    memories: list[Memory]
    """A page, and one more if there is another."""
    cases: int


@router.get("/memory")
async def search_memory(
    request: Request,
    caller: TheCaller,
    entity: str = "",
    domain: str = "",
    question: str = "",
    page: Annotated[int, Query(ge=1, le=10_000)] = 1,
) -> Response:
    """With no `domain`, all of them."""
    entity, domain, question = entity.strip(), domain.strip(), question.strip()
    known, error = None, ""
    try:
        known = await _look_up(caller.hub, entity, domain, question, page) if entity else None
    except InvalidInput as refusal:
        error = str(refusal)
    return render(
        request,
        "memory.html",
        status=422 if error else 200,
        asked={"entity": entity, "domain": domain, "question": question},
        known=known,
        page=page,
        size=_PAGE,
        error=error,
    )


@router.get("/trust")
async def show_trust(request: Request, caller: TheCaller) -> Response:
    scores = sorted(await caller.hub.trust(), key=lambda each: (each.capability, -each.trust))
    return render(request, "trust.html", scores=scores)


async def _look_up(hub: Hub, entity: str, domain: str, question: str, page: int) -> _Known:
    """A query is of one domain and has no pages, so each is asked for all up to this page."""
    tenant, end = hub.principal.tenant, page * _PAGE + 1
    domains = await hub.memory.domains(entity, tenant_id=tenant)
    found: list[Memory] = []
    for each in [domain] if domain else domains:
        found += await hub.memory.query(
            MemoryQuery(
                entity_ids=[entity], domain=each, tenant_id=tenant, question=question, limit=end
            )
        )
    found.sort(key=lambda memory: (memory.score or 0, memory.created_at), reverse=True)
    return _Known(domains, found[end - _PAGE - 1 : end], await hub.count(subject=entity, limit=1))
