"""The log: in pages, and as a stream that can be resumed."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query

from casehub import Event
from casehub.server.access import TheCaller
from casehub.server.api.stream import EventStream
from casehub.server.api.wire import Json, Limit, Page
from casehub.server.page_size import fitting

router = APIRouter(tags=["events"])

LastEventId = Annotated[str | None, Header(description="Takes the place of `after`.")]

_STREAM: dict[int | str, dict[str, Any]] = {
    200: {"description": "Server-sent events.", "content": {EventStream.media_type: {}}}
}


@router.get("/cases/{id}/events", response_model=Page[Event])
async def list_events(
    caller: TheCaller, id: str, limit: Limit = 100, after: Annotated[int, Query(ge=0)] = 0
) -> Json:
    """Oldest first. `after` is an event's `seq`."""
    found = await caller.hub.case(id).events(limit=limit + 1, after=after)
    items = fitting(found, limit)
    return Json(Page(items, str(found[len(items) - 1].seq) if len(found) > len(items) else None))


@router.get("/cases/{id}/stream", status_code=200, response_class=EventStream, responses=_STREAM)
async def stream_case(
    caller: TheCaller,
    id: str,
    panel: str | None = None,
    after: str | None = None,
    last_event_id: LastEventId = None,
) -> EventStream:
    """One case's events, from its start to its end."""
    await caller.hub.case(id).view()
    cursor = last_event_id or after or "0"
    return EventStream(caller, caller.hub.subscribe(case_id=id, panel=panel, after=cursor), cursor)


@router.get("/stream", status_code=200, response_class=EventStream, responses=_STREAM)
async def stream_tenant(
    caller: TheCaller,
    panel: str | None = None,
    after: str | None = None,
    last_event_id: LastEventId = None,
) -> EventStream:
    """The events of all the tenant's cases: from now on, or with `after=0` from the first."""
    cursor = last_event_id or after or caller.hub.cursor()
    return EventStream(caller, caller.hub.subscribe(panel=panel, after=cursor), cursor)
