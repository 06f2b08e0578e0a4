"""Finding cases, and acting on all that are found."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import StrictBool

from casehub import BulkResult, CaseFilter, CasehubError, CaseSummary, CaseView, FaultGroup
from casehub.server.access import TheCaller
from casehub.server.api.filters import TheFilter, filter_beside
from casehub.server.api.wire import Count, Items, Json, JsonRoute, Limit, Page, RequestBody, page
from casehub.server.bulk import bulk_steps
from casehub.server.problems import problem_of
from casehub.values import encode

router = APIRouter(prefix="/cases", tags=["cases"], route_class=JsonRoute)

_LINES = "application/x-ndjson"


class Bulk(RequestBody):
    action: Literal["retry", "cancel", "suspend", "resume"]
    dry_run: StrictBool = False


@router.get("", response_model=Page[CaseView])
async def list_cases(
    caller: TheCaller,
    wanted: Annotated[CaseFilter, Depends(filter_beside("limit", "after", lenient=True))],
    limit: Limit = 50,
    after: str | None = None,
) -> Json:
    """Newest first, with all their data."""
    found = await caller.hub.cases(wanted, limit=limit + 1, after=after)
    return page(found, limit, lambda view: view.id)


@router.get("/summaries", response_model=Page[CaseSummary])
async def list_summaries(
    caller: TheCaller,
    wanted: Annotated[CaseFilter, Depends(filter_beside("limit", "after"))],
    limit: Limit = 50,
    after: str | None = None,
) -> Json:
    """Newest first, as rows for a list."""
    found = await caller.hub.summaries(wanted, limit=limit + 1, after=after)
    return page(found, limit, lambda summary: summary.id)


@router.get("/count", response_model=Count)
async def count_cases(
    caller: TheCaller,
    wanted: Annotated[CaseFilter, Depends(filter_beside("limit"))],
    limit: Annotated[int | None, Query(ge=1, description="Stop counting here.")] = None,
) -> Json:
    return Json(Count(await caller.hub.count(wanted, limit=limit)))


@router.get("/faults", response_model=Items[FaultGroup])
async def group_faults(caller: TheCaller, wanted: TheFilter) -> Json:
    """The faults of the cases that match, counted by cause."""
    return Json(Items(await caller.hub.fault_groups(wanted)))


@router.get("/fields", response_model=Items[str])
async def list_fields(caller: TheCaller) -> Json:
    """The names that `where` takes."""
    return Json(Items(await caller.hub.field_names()))


@router.post("/bulk", response_model=BulkResult)
async def act_on_cases(
    caller: TheCaller,
    wanted: TheFilter,
    body: Bulk,
    accept: Annotated[str, Header(description=f"`{_LINES}` gives a line for each batch.")] = "",
) -> Response:
    """Act on all that match. It takes at least one filter, and needs `operator`."""
    if _LINES not in accept:
        return Json(await caller.hub.act_on_cases(body.action, wanted, dry_run=body.dry_run))
    steps = bulk_steps(caller, body.action, wanted, dry_run=body.dry_run)
    lines = _lines(await anext(steps), steps)
    return StreamingResponse(lines, media_type=_LINES, headers={"X-Accel-Buffering": "no"})


async def _lines(first: BulkResult, rest: AsyncIterator[BulkResult]) -> AsyncIterator[bytes]:
    yield encode(first) + b"\n"
    try:
        async for step in rest:
            yield encode(step) + b"\n"
    except (CasehubError, HTTPException) as error:
        yield encode(problem_of(error)) + b"\n"
