"""What outlives cases: memory, and trust in workers."""

from fastapi import APIRouter, Request, Response

from casehub import Definition, InvalidInput
from casehub.memory import MemoryQuery
from casehub.server.access import TheCaller
from casehub.server.pages.renderer import render

router = APIRouter()

_MEMORIES = 50


@router.get("/memory")
async def search_memory(
    request: Request, caller: TheCaller, entity: str = "", domain: str = "", question: str = ""
) -> Response:
    found, error = None, ""
    try:
        if entity and domain:
            query = MemoryQuery(
                entity_ids=[entity],
                domain=domain,
                tenant_id=caller.tenant,
                question=question,
                limit=_MEMORIES,
            )
            found = await caller.hub.memory.query(query)
    except InvalidInput as refusal:
        error = str(refusal)
    domains = _domains(caller.hub.definitions)
    return render(
        request,
        "memory.html",
        status=422 if error else 200,
        entity=entity,
        domain=domain or next(iter(domains), ""),
        question=question,
        domains=domains,
        found=found,
        most=_MEMORIES,
        error=error,
    )


@router.get("/trust")
async def show_trust(request: Request, caller: TheCaller) -> Response:
    scores = sorted(await caller.hub.trust(), key=lambda each: (each.capability, -each.trust))
    return render(request, "trust.html", scores=scores)


def _domains(definitions: list[Definition]) -> list[str]:
    uses = (use for each in definitions for use in (each.recall, *each.remember, each.cbr))
    return list(dict.fromkeys(use.domain for use in uses if use))
