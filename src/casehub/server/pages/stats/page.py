"""How the cases of one definition ended, where their time went, and how that changes by week."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from casehub import CaseFilter, Definition, Hub, InvalidInput, NotFound, Stats, StorageError
from casehub.case.explain.figures import show_cost, show_seconds
from casehub.server.access import TheCaller
from casehub.server.pages.case.picture import Picture, draw
from casehub.server.pages.lists.query import ListQuery
from casehub.server.pages.renderer import render
from casehub.server.pages.stats import charts, heat

router = APIRouter()

_NEWEST_TRIED = 20


@router.get("/stats")
async def show_stats(request: Request, caller: TheCaller) -> Response:
    hub, stats, error, status = caller.hub, None, "", 200
    given = request.query_params.multi_items()
    pairs = [(name, text.strip()) for name, text in given if text.strip()]
    if "definition" not in dict(pairs) and (usual := await _usual_definition(hub)):
        pairs.append(("definition", usual))
    try:
        if "definition" in dict(pairs):
            stats = await hub.stats(filter=CaseFilter.from_query(pairs))
    except (InvalidInput, NotFound) as refusal:
        error, status = str(refusal), 404 if isinstance(refusal, NotFound) else 422
    return render(
        request,
        "stats.html",
        status=status,
        error=error,
        stats=stats,
        definitions=sorted({each.qualified_name for each in hub.definitions}),
        field_names=await hub.field_names(),
        pictures=await _pictures(hub, stats) if stats and stats.cases else [],
        shares=heat.shares(stats) if stats else {},
        weekly=charts.by_week(stats.weeks) if stats and stats.weeks else None,
        case_list=ListQuery(tuple(pairs)),
        roughly=show_seconds,
        cost=show_cost,
    )


async def _usual_definition(hub: Hub) -> str | None:
    """That of the newest case that is no sub-case, or else any that the hub has."""
    newest = await hub.summaries(limit=_NEWEST_TRIED)
    if case := min(newest, key=lambda each: each.parent_id is not None, default=None):
        return f"{case.namespace}/{case.definition}"
    return next((each.qualified_name for each in hub.definitions), None)


async def _pictures(hub: Hub, stats: Stats) -> list[Picture]:
    definition = await _definition(hub, stats.definition)
    return draw(definition, heat.marks(definition, stats), whole=True) if definition else []


async def _definition(hub: Hub, name: str) -> Definition | None:
    """The hub's own, or else that of a recent case."""
    with suppress(NotFound):
        return hub.definition(name)
    for case in await hub.summaries(definition=name, limit=_NEWEST_TRIED):
        with suppress(NotFound, StorageError):
            if found := await hub.case(case.id).definition():
                return found
    return None
